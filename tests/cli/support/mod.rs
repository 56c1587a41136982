//! What the tests share.

mod meddling;
mod page;
mod server;
mod snapshot;
mod template;
mod world;

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use insta::assert_snapshot;
use proptest::test_runner::{Config, RngSeed};
pub use serde_json::{Value, json};
pub use server::{Server, WORKTREES};
pub use world::{Run, World};

/// Every key of `expected` has that value in `answer`, and a null there means that it is left out.
#[track_caller]
pub fn has(answer: &Value, expected: Value) {
    for (key, wanted) in expected.as_object().unwrap() {
        match (answer.get(key), wanted) {
            (found, Value::Null) => assert_eq!(found, None, "{key} should be left out of {answer:#}"),
            (Some(found), Value::Object(_)) => has(found, wanted.clone()),
            (found, _) => assert_eq!(found, Some(wanted), "{key} in {answer:#}"),
        }
    }
}

#[track_caller]
pub fn mentions(text: impl ToString, words: &str) {
    let text = text.to_string();
    assert!(text.contains(words), "no {words:?} in:\n{text}");
}

/// One field of each item of a list.
pub fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(30), "never happened: {what}");
        // A look can cost a process or two, so the longer the wait, the rarer the looks.
        std::thread::sleep(
            (start.elapsed() / 4).clamp(Duration::from_millis(10), Duration::from_millis(250)),
        );
    }
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|dir| dir.join(program)).find(|path| path.is_file())
}

/// Whether the test must be skipped for want of something. It says so by name; in CI it fails.
pub fn lacks(what: &str, present: bool) -> bool {
    assert!(present || std::env::var_os("CI").is_none(), "CI must provide {what}");
    if !present {
        // Past the harness's capture of `eprintln!`, which would hide it.
        let line =
            format!("skipped {}: it needs {what}\n", std::thread::current().name().unwrap_or_default());
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    !present
}

pub fn lacks_program(program: &str) -> bool {
    lacks(program, on_path(program).is_some())
}

/// Whether the long loops run their full length.
pub fn is_complete() -> bool {
    std::env::var_os("COMPLETE").is_some()
}

/// The turns at which a test interrupts a command: one in `stride`, or with `COMPLETE` set, every one.
pub fn turns(stride: usize) -> impl Iterator<Item = usize> {
    (1..).step_by(if is_complete() { 1 } else { stride })
}

/// The same cases on every run: the first third of them, unless `COMPLETE` is set. `PROPTEST_CASES` asks for more.
pub fn seeded(cases: u32) -> Config {
    let cases = if is_complete() { cases } else { cases.div_ceil(3) };
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..Config::default()
    }
}
