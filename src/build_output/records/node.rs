//! `node_modules`. Its installers list packages and not files, so within a listed package the times decide.
//!
//! A record is written anew by every install, also by one that leaves a patched package alone. So it is not
//! enough that a file is older than the record: it must have arrived together with its package.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::node_lists::{self, PackageList, package_at};
use super::{joined, name_of};
use crate::build_output::findings::{Findings, Origin};
use crate::build_output::recognize::start_of;
use crate::build_output::times::{self, Finish, Runs};
use crate::disk::FileEntry;

const NPM: &str = ".package-lock.json";
const YARN_CLASSIC: &str = ".yarn-integrity";
const PACKAGE_MAP: &str = ".package-map.json";
type Parser = fn(&str) -> Option<PackageList>;
/// Each record, and a file whose birth shows when the packages were all unpacked, however long the pauses. npm and
/// Yarn write over theirs in place. Yarn 1 makes its own anew, but only after it has checked every file.
const LISTS: [(&str, Parser, Option<&str>); 5] = [
    (NPM, node_lists::npm, Some(NPM)),
    (".pnpm/lock.yaml", node_lists::pnpm, None),
    (".modules.yaml", node_lists::pnpm_hoisted, None),
    (YARN_CLASSIC, node_lists::yarn_classic, Some(YARN_CLASSIC)),
    (".yarn-state.yml", node_lists::yarn, Some(PACKAGE_MAP)),
];
/// pnpm makes its record anew in each install. These stay, and so the oldest of them dates the first.
const MADE_AFTER_PACKAGES: [&str; 3] = [".bin", ".pnpm/node_modules", ".modules.yaml"];
/// What else an installer writes about an install. While pnpm's are there, `pnpm install` may do nothing.
const STATES: [&str; 3] = [".pnpm-workspace-state.json", ".pnpm-workspace-state-v1.json", PACKAGE_MAP];

/// The record of a workspace's `node_modules` is in that of the project above it.
pub fn read<'a>(findings: &mut Findings<'a>, top: &'a Path) -> bool {
    let records_in = |project: &Path| -> Vec<FileEntry<'a>> {
        let names = LISTS.iter().map(|(name, ..)| name).chain(&STATES);
        names.filter_map(|name| findings.inventory.file(&project.join("node_modules").join(name))).collect()
    };
    let nearest = top
        .ancestors()
        .skip(1)
        .map(|project| (project, records_in(project)))
        .find(|(_, found)| !found.is_empty());
    let Some((project, records)) = nearest else { return false };
    let Some(finish) = findings.finish(records.iter().map(|(_, file)| &file.stat)) else { return false };
    if top.parent() == Some(project) {
        if !read_lists(findings, project, finish) {
            return true;
        }
        findings.mark_all(records, Origin::Record);
    }
    // Links and scripts are made a moment after some records.
    let end = findings.runs().end(finish.changed);
    let is_link =
        |entry: &FileEntry| entry.1.stat.changed <= end && is_installers_link(findings, *entry, finish);
    let links: Vec<FileEntry> = findings
        .folders(top)
        .filter(|folder| may_hold_links(&folder.path))
        .flat_map(|folder| folder.each_file())
        .filter(is_link)
        .collect();
    findings.mark_all(links, Origin::Installed);
    true
}

/// False if no list could be understood.
fn read_lists(findings: &mut Findings, project: &Path, finish: Finish) -> bool {
    let mut is_understood = false;
    for (name, parse, born_last) in LISTS {
        let Some(record) = findings.inventory.file(&project.join("node_modules").join(name)) else {
            continue;
        };
        let Some(listing) = findings.read(record).and_then(|text| parse(&text)) else { continue };
        let first_install =
            born_last.and_then(|name| findings.born_at(&project.join("node_modules").join(name)));
        let has_store = name != NPM && name != YARN_CLASSIC;
        let (mut packages, inventory) = (packages(findings, project, listing), findings.inventory);
        let made_after = MADE_AFTER_PACKAGES.into_iter().filter(|_| has_store).chain([name]);
        let births = made_after.filter_map(|name| findings.born_at(&project.join("node_modules").join(name)));
        keep_dated(findings, &mut packages, births.chain(first_install).min(), finish, name == NPM);
        // An installer unpacks many packages at once, so one package's pause is none of the install's.
        let unpacking = LazyCell::new(|| {
            let folders = packages.iter().flat_map(|package| inventory.within(package));
            Runs::of_writing(folders.flat_map(|folder| &folder.files).map(|file| &file.stat))
        });
        for package in &packages {
            prove_package(findings, package, finish, first_install, has_store, |time| unpacking.end(time));
        }
        is_understood = true;
    }
    is_understood
}

fn packages(findings: &Findings, project: &Path, listing: PackageList) -> Vec<PathBuf> {
    let found_in = |top: &Path, is_listed: &dyn Fn(&str, &Path) -> bool| -> Vec<PathBuf> {
        let folders = findings.inventory.within(top).iter().map(|folder| &folder.path);
        folders
            .filter(|path| package_at(path).is_some_and(|(name, modules)| is_listed(&name, modules)))
            .cloned()
            .collect()
    };
    match listing {
        PackageList::Folders(folders) => {
            let within = folders.iter().filter_map(|folder| joined(findings, project, folder));
            within.filter(|folder| package_at(folder).is_some()).collect()
        }
        PackageList::Names { names, mut within } => {
            within.dedup();
            let tops = within.iter().filter_map(|top| joined(findings, project, top));
            tops.flat_map(|top| found_in(&top, &|name, _| names.contains(name))).collect()
        }
        PackageList::VirtualStore(names) => {
            let store = project.join("node_modules/.pnpm");
            found_in(&store, &|name, modules| {
                modules.ancestors().nth(2) == Some(&store) && names.contains(name)
            })
        }
    }
}

/// Only the first install and the last can be dated. A package that came between them may be a person's copy, put
/// in the place of the listed one. npm makes all of an install's folders at its start, which bridges its pauses.
fn keep_dated(
    findings: &Findings,
    packages: &mut Vec<PathBuf>,
    first_end: Option<i64>,
    finish: Finish,
    makes_folders_first: bool,
) {
    // A link into a store has no time of arrival, and needs none.
    let arrival = |package: &PathBuf| {
        let stat = findings.inventory.file(&package.join("package.json"))?.1.stat;
        (stat.links == 1).then_some(stat.changed)
    };
    let first_run = || Some(findings.runs().end(packages.iter().filter_map(arrival).min()?));
    let Some(first_end) = first_end.or_else(first_run) else { return };
    let is_in_last_run = |time: i64| time > first_end && findings.runs().end(time) >= finish.changed;
    let last_start = (packages.iter())
        .filter(|package| makes_folders_first && arrival(package).is_some_and(is_in_last_run))
        .filter_map(|package| findings.born_at(package).filter(|born| *born > first_end))
        .min();
    packages.retain(|package| {
        arrival(package).is_none_or(|time| {
            time <= first_end || is_in_last_run(time) || last_start.is_some_and(|start| start <= time)
        })
    });
}

fn prove_package(
    findings: &mut Findings,
    package: &Path,
    finish: Finish,
    first_install: Option<i64>,
    has_store: bool,
    busy_until: impl Fn(i64) -> i64,
) {
    // The packages inside it have entries of their own, but for those that pnpm unpacks with it.
    let (inner, in_store) = (package.join("node_modules"), package.iter().any(|name| name == ".pnpm"));
    let own = package.ancestors().filter(|above| name_of(above) == "node_modules").last().unwrap_or(package);
    let files = findings.unmoved(package, own, first_install).into_iter();
    let files = files
        .filter(|(folder, file)| (in_store || !folder.path.starts_with(&inner)) && finish.covers(&file.stat));
    let manifest = findings.inventory.file(&package.join("package.json"));
    // An installer links all of a package or none, from a store that had the files before the folder was made.
    let unpacked = if has_store && manifest.is_some_and(|(_, file)| file.stat.links > 1) {
        let made = findings.born_at(package).unwrap_or(i64::MAX);
        files.filter(|entry| times::is_from_store(entry) && entry.1.stat.modified <= made).collect()
    } else {
        let end =
            |first| first_install.filter(|end| first < *end).unwrap_or_else(|| findings.runs().end(first));
        times::first_arrivals(files.collect(), end, busy_until)
    };
    // An installer takes a folder with a package.json for a whole package. If that file is kept, all must be.
    if manifest.is_some_and(|(_, manifest)| unpacked.iter().any(|(_, file)| std::ptr::eq(*file, manifest))) {
        findings.mark_all(unpacked, Origin::Installed);
    }
}

fn may_hold_links(folder: &Path) -> bool {
    let name = name_of(folder);
    name == "node_modules"
        || ((name == ".bin" || name.starts_with('@'))
            && folder.parent().is_some_and(|above| name_of(above) == "node_modules"))
}

/// A link to a package or its program elsewhere in the worktree, or the script that pnpm writes in its place.
fn is_installers_link(findings: &Findings, entry @ (folder, file): FileEntry, finish: Finish) -> bool {
    let (path, is_program) = (findings.path_on_disk(entry), name_of(&folder.path) == ".bin");
    if file.stat.is_symlink() {
        let target = std::fs::read_link(path).ok().and_then(|target| joined(findings, &folder.path, target));
        return target.is_some_and(|target| {
            is_program || finish.covers(&file.stat) || target.iter().any(|name| name == ".pnpm")
        });
    }
    is_program && start_of(&path) == *b"#!/bin/sh\nbasedir=$(dirname "
}
