//! Times contenders in turns, so that a slow moment of the machine falls on them all.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::stage::Stage;

pub struct Contender<'a> {
    name: &'a str,
    stage: &'a Stage,
    words: Vec<&'a str>,
    dir: &'a str,
    variable: Option<(&'a str, PathBuf)>,
    prepare: Box<dyn Fn() + 'a>,
}

impl<'a> Contender<'a> {
    pub fn new(name: &'a str, stage: &'a Stage, words: &[&'a str]) -> Contender<'a> {
        Contender {
            name,
            stage,
            words: words.to_vec(),
            dir: "repo",
            variable: None,
            prepare: Box::new(|| ()),
        }
    }

    pub fn within(self, dir: &'a str) -> Contender<'a> {
        Contender { dir, ..self }
    }

    pub fn with(self, variable: &'a str, value: PathBuf) -> Contender<'a> {
        Contender { variable: Some((variable, value)), ..self }
    }

    /// `prepare` runs before each turn, off the clock.
    pub fn after(self, prepare: impl Fn() + 'a) -> Contender<'a> {
        Contender { prepare: Box::new(prepare), ..self }
    }

    /// Seconds, and the peak bytes of the largest of its processes. `None` if it is not installed.
    fn turn(&self) -> Option<(f64, u64)> {
        (self.prepare)();
        let this = std::env::current_exe().unwrap();
        let report = self
            .stage
            .command(&[&[this.to_str().unwrap(), STOPWATCH], &self.words[..]].concat())
            .current_dir(self.stage.path(self.dir))
            .envs(self.variable.clone())
            .output()
            .unwrap();
        assert!(
            report.status.success(),
            "{:?} failed: {}",
            self.words,
            String::from_utf8_lossy(&report.stderr)
        );
        let (seconds, peak) = str::from_utf8(&report.stdout).unwrap().trim().split_once(' ')?;
        Some((seconds.parse().unwrap(), peak.parse().unwrap()))
    }
}

pub const STOPWATCH: &str = "--stopwatch";

/// Runs one command and prints its time and peak. This is a process of its own because a child's peak
/// starts at its parent's, and building the workloads makes the benchmark large.
pub fn stopwatch(words: &[String]) {
    let start = Instant::now();
    let mut child = match Command::new(&words[0]).args(&words[1..]).stdout(Stdio::null()).spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => return,
        child => child.unwrap(),
    };
    let usage = child.wait4().unwrap();
    assert!(usage.status.success());
    println!("{} {}", start.elapsed().as_secs_f64(), usage.rusage.maxrss);
}

/// Ratios are to the first contender. One unrecorded round warms the caches, unless the work is so long
/// that it is done only once.
pub fn race<const N: usize>(title: &str, rounds: usize, contenders: [Contender; N]) {
    let warm_up = usize::from(rounds > 1);
    let turns: Vec<_> = (0..warm_up + rounds).map(|_| contenders.each_ref().map(Contender::turn)).collect();
    let summary = |index: usize| {
        let (mut seconds, peaks): (Vec<f64>, Vec<u64>) =
            turns[warm_up..].iter().map(|round| round[index]).collect::<Option<_>>()?;
        seconds.sort_by(f64::total_cmp);
        Some((seconds[rounds / 2], peaks.into_iter().max()?))
    };
    println!("{title} (median of {rounds})");
    for (index, Contender { name, .. }) in contenders.iter().enumerate() {
        match summary(index) {
            None => println!("  {name:20} is not on PATH"),
            Some((seconds, peak)) => {
                let ratio =
                    summary(0).map_or("-".into(), |(reference, _)| format!("{:.3}", seconds / reference));
                println!(
                    "  {name:20} {:9.1} ms  ratio {ratio:>6}  peak {:5.1} MB",
                    seconds * 1e3,
                    peak as f64 / 1e6
                );
            }
        }
    }
}
