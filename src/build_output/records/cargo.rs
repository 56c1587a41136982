//! Cargo's `target`. Each thing that cargo compiles or runs is a *unit*, with a hash. When a unit is done, cargo
//! writes its fingerprint, and the unit's files have that hash in their names:
//!
//! ```text
//! debug/.fingerprint/serde-HASH/lib-serde.json
//! debug/deps/libserde-HASH.rlib
//! debug/build/serde-HASH/out/…
//! ```
//!
//! In cargo's newer layout, all of a unit is in `debug/build/serde/HASH`, beside its `fingerprint`.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::name_of;
use crate::build_output::findings::{Findings, Origin, relative};
use crate::build_output::recognize::is_program;
use crate::build_output::times::{self, Finish};
use crate::disk::{File, FileEntry, Folder};
use crate::os::Stat;

/// rustc writes these when it ends a session of incremental compilation.
const SESSION_RECORDS: [&str; 4] =
    ["work-products.bin", "query-cache.bin", "dep-graph.bin", "dep-graph.part.bin"];

const RUSTC_ENDINGS: [&str; 16] = [
    "", "a", "d", "dll", "dll.a", "dll.exp", "dll.lib", "dwp", "dylib", "exe", "lib", "pdb", "rlib", "rmeta",
    "so", "wasm",
];

pub fn read<'a>(findings: &mut Findings<'a>, top: &'a Path, own: &mut Vec<&'a Path>) -> bool {
    let mut profiles: HashMap<&Path, HashMap<&str, Unit>> = HashMap::new();
    for folder in findings.inventory.within(top) {
        if let Some((profile, hash)) = fingerprinted(&folder.path) {
            profiles.entry(profile).or_default().extend(Unit::of(findings, folder).map(|unit| (hash, unit)));
        }
    }
    for (profile, units) in &profiles {
        for (name, origin) in [
            (".fingerprint", Origin::Record),
            ("deps", Origin::Installed),
            ("build", Origin::Installed),
            ("examples", Origin::Built),
        ] {
            prove_units(findings, &profile.join(name), units, origin);
        }
        prove_sessions(findings, &profile.join("incremental"));
        let folders = [".fingerprint", "deps", "build", "incremental"]
            .map(|name| findings.inventory.within(&profile.join(name)).first());
        own.extend(folders.into_iter().flatten().map(|folder| folder.path.as_path()));
    }
    // `debug/app` is a second name of `debug/deps/app-HASH`.
    let linked = findings.files(top).filter(|(_, file)| file.stat.links > 1);
    let (proved, others): (Vec<FileEntry>, Vec<FileEntry>) =
        linked.partition(|(_, file)| findings.origin(file).is_proved());
    let inodes: HashSet<u64> = proved.iter().map(|(_, file)| file.stat.inode).collect();
    findings
        .mark_all(others.into_iter().filter(|(_, file)| inodes.contains(&file.stat.inode)), Origin::Built);
    !profiles.is_empty()
}

/// If `folder` holds a unit's fingerprint: the folder of the profile, such as `debug`, and the unit's hash.
fn fingerprinted(folder: &Path) -> Option<(&Path, &str)> {
    let above = |levels| folder.ancestors().nth(levels);
    match name_of(folder) {
        "fingerprint" if name_of(above(3)?) == "build" => Some((above(4)?, unit_hash(name_of(above(1)?))?)),
        name if name_of(above(1)?) == ".fingerprint" => Some((above(2)?, unit_hash(name)?)),
        _ => None,
    }
}

struct Unit<'a> {
    finish: Finish,
    /// Written when cargo last began to build it.
    start: Option<&'a Stat>,
    /// Such as `test-lib-my_app`.
    name: &'a str,
}

impl<'a> Unit<'a> {
    /// A fingerprint is a pair of files, `NAME` and `NAME.json`.
    fn of(findings: &Findings, fingerprint: &'a Folder) -> Option<Unit<'a>> {
        let pairs = Vec::from_iter(fingerprint.files.iter().filter_map(|file| {
            let name = file.name.to_str()?.strip_suffix(".json")?;
            fingerprint.file(name.as_ref()).map(|_| (name, &file.stat))
        }));
        Some(Unit {
            finish: findings.finish(pairs.iter().map(|(_, stat)| *stat))?,
            start: fingerprint.file("invoked.timestamp".as_ref()).map(|(_, file)| &file.stat),
            name: pairs[0].0,
        })
    }

    /// A build that failed leaves the files of the one before. Those are told from a person's copy, such as
    /// `app-HASH.old`, by the names that rustc gives.
    fn may_have_written(&self, file: &File) -> bool {
        let name = file.name.to_str().unwrap_or_default();
        let (stem, ending) = name.split_once('.').unwrap_or((name, ""));
        let target = stem.rsplit_once('-').map_or(stem, |(target, _)| target);
        let is_target = |target: &str| self.name.replace('-', "_").ends_with(&format!("_{target}"));
        self.start.is_none_or(|start| times::is_since(&file.stat, start))
            || ((is_target(target) || target.strip_prefix("lib").is_some_and(is_target))
                && (RUSTC_ENDINGS.contains(&ending) || ending.contains(".rcgu.")))
    }
}

pub fn unit_hash(name: &str) -> Option<&str> {
    let hash = name.split('.').next()?.rsplit('-').next()?;
    (hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(hash)
}

fn prove_units(findings: &mut Findings, top: &Path, units: &HashMap<&str, Unit>, origin: Origin) {
    for folder in findings.inventory.within(top) {
        let unit_of = |name: &std::ffi::OsStr| units.get(unit_hash(name.to_str()?)?);
        let around =
            folder.path.strip_prefix(top).ok().and_then(|path| path.iter().take(2).find_map(unit_of));
        let start = script_start(findings, top, &folder.path);
        let is_proved = |entry @ (_, file): &FileEntry| match (around, unit_of(&file.name)) {
            (Some(Unit { finish, .. }), _) => {
                is_cargos(relative(&folder.path_of(file), top))
                    && finish.covers(&file.stat)
                    && start.is_none_or(|start| times::is_since(&file.stat, start))
            }
            // A program's change time moves when a newer one takes its second name, `debug/app`.
            (None, Some(unit @ Unit { finish, .. })) if unit.may_have_written(file) => {
                finish.covers(&file.stat)
                    || (file.stat.modified <= finish.modified && is_program(&findings.path_on_disk(*entry)))
            }
            (None, _) => false,
        };
        let proved: Vec<FileEntry> = folder.each_file().filter(is_proved).collect();
        findings.mark_all(proved, origin);
    }
}

/// Cargo empties no unit's folder, so an older file there is its own only by name. `path` starts at that folder.
fn is_cargos(path: &Path) -> bool {
    let mut names = path.iter().map(|name| name.to_str().unwrap_or_default());
    let (Some(unit), Some(name)) = (names.next(), names.next()) else { return true };
    let kinds = ["lib-", "bin-", "test-", "bench-", "example-", "build-script-", "build_script_"];
    // On macOS, `app-HASH.dSYM` is a folder too.
    unit_hash(unit).is_none_or(|hash| !unit.ends_with(hash))
        || ["out", "output", "root-output", "stderr", "invoked.timestamp"].contains(&name)
        || kinds.iter().any(|kind| name.contains(kind))
}

/// When the build script last began to write to `folder`. Cargo does not empty `out` first, so what is older may be
/// a person's.
fn script_start<'a>(findings: &Findings<'a>, top: &Path, folder: &Path) -> Option<&'a Stat> {
    let outs = folder.ancestors().take_while(|above| *above != top).filter(|above| name_of(above) == "out");
    let stamps = outs
        .flat_map(|out| ["invoked.timestamp", "run/invoked.timestamp"].map(|name| out.with_file_name(name)));
    stamps.filter_map(|stamp| findings.inventory.file(&stamp)).last().map(|(_, file)| &file.stat)
}

/// `incremental/CRATE/s-…` is one session, and an empty `s-….lock` lies beside it.
fn prove_sessions(findings: &mut Findings, top: &Path) {
    for folder in findings.inventory.within(top) {
        let records =
            folder.files.iter().filter(|file| SESSION_RECORDS.iter().any(|name| file.name == *name));
        let finish = findings.finish(records.map(|file| &file.stat));
        let is_lock = |name: &str| name.starts_with("s-") && name.ends_with(".lock");
        // An object had a second name until it was linked, and losing that moved its change time.
        let is_object = |name: &str| {
            name.strip_suffix(".o")
                .is_some_and(|unit| unit.len() == 25 && unit.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        };
        let is_proved = |(_, file): &FileEntry| match finish {
            Some(finish) if file.name.to_str().is_some_and(is_object) => {
                file.stat.modified <= finish.modified
            }
            Some(finish) => finish.covers(&file.stat),
            None => file.stat.length == 0 && file.name.to_str().is_some_and(is_lock),
        };
        findings.mark_all(folder.each_file().filter(is_proved), Origin::Installed);
    }
}
