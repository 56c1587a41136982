//! Who may import whom. The layers are those of the table in docs/architecture.md.
//!
//! 1. Each top-level module is in one layer, and imports from no layer above it. Where a layer's row says
//!    "none imports another", its modules do not import each other either.
//! 2. Imports among the files and subfolders of a folder, `src` included, make no circle. A `mod.rs` and
//!    its children may use each other, but a name that it only passes on counts for the file that defines it.
//!    `os/unix` and `os/windows` hold halves of the files of `os`, and count as children of those.
//! 3. `model` and `verdict` do no I/O.
//! 4. Only `os` names one system's interface.
//! 5. The doors take nothing from `report` and `cleanup` but the answers that they draw.
//!
//! Unit tests are exempt.

mod source;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use source::{Path, Source};
use walkdir::WalkDir;

/// These import only each other and `error`.
const PURE: [&str; 2] = ["verdict", "model"];
const IO: [&str; 14] = [
    "std::env",
    "std::fs",
    "std::io",
    "std::net",
    "std::process",
    "println",
    "eprintln",
    ".canonicalize",
    ".exists",
    ".metadata",
    ".read_dir",
    ".read_link",
    ".symlink_metadata",
    ".try_exists",
];
const OF_ONE_SYSTEM: [&str; 10] = [
    "std::os::unix",
    "std::os::linux",
    "std::os::fd",
    "tokio::signal::unix",
    "libc",
    "rustix",
    "signal_hook",
    "std::os::windows",
    "windows_sys",
    // On Windows it gives `\\?\C:\dev`. `files::canonical` does not.
    ".canonicalize",
];

const HALVES: [&str; 2] = ["os::unix", "os::windows"];

const DOORS: [&str; 2] = ["cli", "server"];
const BEHIND_OPERATIONS: [&str; 2] = ["report", "cleanup"];
/// The types of those modules that operations answer with.
const ANSWERS: [&str; 4] = ["Cleaned", "Finished", "Plan", "Report"];

struct Layer {
    modules: Vec<String>,
    is_side_by_side: bool,
}

/// Top layer first.
fn layers(page: &str) -> Vec<Layer> {
    let table = page.lines().skip_while(|line| !line.starts_with("| Layer | Modules |")).skip(2);
    let layer = |row: &str| Layer {
        modules: row.split('|').nth(2).unwrap().split('`').skip(1).step_by(2).map(String::from).collect(),
        is_side_by_side: row.to_lowercase().contains("none imports another"),
    };
    table.take_while(|line| line.starts_with('|')).map(layer).collect()
}

/// Each file by its module's path, which is empty for `main.rs`.
struct Crate(BTreeMap<Path, Source>);

impl Crate {
    /// From each file's name within `src`, and its text.
    fn parse(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> Crate {
        let module = |name: &str| {
            let parts = name.trim_end_matches(".rs").split(['/', '\\']);
            Path::from_iter(parts.filter(|part| !["mod", "main"].contains(part)).map(String::from))
        };
        let mut files = BTreeMap::from_iter(
            files.iter().map(|(name, text)| (module(name.as_ref()), Source::parse(text.as_ref()))),
        );
        let tests: Vec<Path> = files
            .iter()
            .flat_map(|(parent, source)| {
                source.test_modules.iter().map(|name| [&parent[..], std::slice::from_ref(name)].concat())
            })
            .collect();
        files.retain(|module, _| !tests.iter().any(|test| module.starts_with(test)));
        Crate(files)
    }

    /// The files through which `path`, written in `module`, leads. The last one defines what it names.
    fn route(&self, module: &Path, path: &[String]) -> Vec<Path> {
        let mut at = module.clone();
        for (number, segment) in path.iter().enumerate() {
            match segment.as_str() {
                "crate" => at.clear(),
                "super" => drop(at.pop()),
                "self" => {}
                _ if self.0.contains_key(&[&at[..], &path[number..=number]].concat()) => {
                    at.push(segment.clone())
                }
                _ => {
                    let passed_on = self.0[&at].imports.get(segment).filter(|_| at != *module);
                    let onward =
                        passed_on.map(|import| self.route(&at, &[import, &path[number + 1..]].concat()));
                    return [vec![at], onward.unwrap_or_default()].concat();
                }
            }
        }
        vec![at]
    }

    fn violations(&self, layers: &[Layer]) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        let rank = |top: &String| layers.iter().position(|layer| layer.modules.contains(top));
        for top in layers.iter().flat_map(|layer| &layer.modules) {
            if !self.0.contains_key(std::slice::from_ref(top)) {
                found.insert(format!("the table has {top}, which is no module"));
            }
        }
        let mut among_siblings: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (module, source) in &self.0 {
            let Some(top) = module.first() else { continue };
            let Some(own_rank) = rank(top) else {
                found.insert(format!("{top} is in no layer"));
                continue;
            };
            for path in &source.paths {
                let text = path.join("::");
                let mut complain = |what: &str| found.insert(format!("{} {what}: {text}", module.join("::")));
                // After `use std::os;`, `os::unix` is `std::os::unix`.
                let in_full = source
                    .imports
                    .get(&path[0])
                    .filter(|_| path.len() > 1)
                    .map_or(text.clone(), |import| [import, &path[1..]].concat().join("::"));
                let is_among = |list: &[&str]| {
                    list.iter().any(|name| {
                        in_full
                            .strip_prefix(name)
                            .is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
                    })
                };
                let is_pure = PURE.contains(&&**top);
                if is_pure && is_among(&IO) {
                    complain("does I/O");
                }
                if top != "os" && is_among(&OF_ONE_SYSTEM) {
                    complain("names one system's interface");
                }

                if path.len() == 1 {
                    continue;
                }
                let route = self.route(module, &in_full.split("::").map(String::from).collect::<Path>());
                for target in &route {
                    if let Some(fork) = module.iter().zip(target).position(|(ours, theirs)| ours != theirs)
                        && !HALVES.contains(&&*module[..=fork].join("::"))
                    {
                        let [from, to] = [module, target].map(|side| side[..=fork].join("::"));
                        among_siblings.entry(from).or_default().insert(to);
                    }
                }
                let Some(other) = route[0].first().filter(|other| *other != top) else { continue };
                if rank(other).is_some_and(|rank| rank < own_rank) {
                    complain("imports upward");
                }
                if rank(other) == Some(own_rank) && layers[own_rank].is_side_by_side {
                    complain("imports sideways");
                }
                if is_pure && !PURE.contains(&&**other) && other != "error" {
                    complain("imports what can do I/O");
                }
                let is_answer = in_full.split("::").any(|segment| ANSWERS.contains(&segment));
                if DOORS.contains(&&**top) && BEHIND_OPERATIONS.contains(&&**other) && !is_answer {
                    complain("goes round the operations");
                }
            }
        }
        found.extend(circles(&among_siblings));
        found
    }
}

/// The shortest way from each module back to itself, if there is one.
fn circles(imports: &BTreeMap<String, BTreeSet<String>>) -> impl Iterator<Item = String> {
    imports.keys().filter_map(|start| {
        let (mut ways, mut seen) = (VecDeque::from([vec![start.as_str()]]), BTreeSet::new());
        while let Some(way) = ways.pop_front() {
            // A circle is told once, from the first of its names.
            for next in imports.get(way[way.len() - 1]).into_iter().flatten().filter(|next| *next >= start) {
                if next == start {
                    return Some(format!("a circle: {} -> {start}", way.join(" -> ")));
                }
                if seen.insert(next) {
                    ways.push_back([&way[..], &[next]].concat());
                }
            }
        }
        None
    })
}

#[test]
fn the_source_keeps_to_the_architecture_page() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let src = root.join("src");
    let files: Vec<(String, String)> = WalkDir::new(&src)
        .into_iter()
        .map(|entry| entry.unwrap().path().to_owned())
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
        .map(|path| {
            (path.strip_prefix(&src).unwrap().display().to_string(), std::fs::read_to_string(&path).unwrap())
        })
        .collect();
    let page = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let found = Crate::parse(&files).violations(&layers(&page));
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn each_rule_can_be_broken_but_not_by_comments_strings_or_tests() {
    let page = "\
| Layer | Modules | Job |
| --- | --- | --- |
| Doors | `cli` | |
| Changes | `cleanup`, `launcher` | none imports another |
| Facts | `verdict`, `git`, `os`, `gone` | |
";
    let files = [
        ("main.rs", "#[cfg(test)] mod testing;"),
        ("testing.rs", "use crate::cli;"),
        ("stray.rs", ""),
        ("cli.rs", "use crate::cleanup::{Plan, steps::apply as run};"),
        ("cleanup/mod.rs", "pub use plan::Plan; pub struct Shared;"),
        ("cleanup/plan.rs", "use super::Shared; fn f() { super::steps::apply() }"),
        ("cleanup/steps.rs", "use super::{Plan, Shared};"),
        ("launcher.rs", "use crate::{cleanup, git};"),
        ("verdict.rs", "use std::{fmt, fs}; use crate::os::Stat; fn f() { path.metadata(); }"),
        ("git.rs", "use std::os; use os::unix::Ext; fn f() { format!(\"{}\", crate::launcher::NAME) }"),
        (
            "os.rs",
            "use rustix::fs; /** crate::cli */ const A: &str = \"crate::cli\"; #[cfg(test)] mod tests { use crate::cli; }",
        ),
    ];
    let expected = [
        "a circle: cleanup::plan -> cleanup::steps -> cleanup::plan",
        "a circle: git -> launcher -> git",
        "cli goes round the operations: crate::cleanup::steps::apply",
        "git imports upward: crate::launcher::NAME",
        "git names one system's interface: os::unix::Ext",
        "launcher imports sideways: crate::cleanup",
        "stray is in no layer",
        "the table has gone, which is no module",
        "verdict does I/O: .metadata",
        "verdict does I/O: std::fs",
        "verdict imports what can do I/O: crate::os::Stat",
    ];
    assert_eq!(Vec::from_iter(Crate::parse(&files).violations(&layers(page))), expected);
}
