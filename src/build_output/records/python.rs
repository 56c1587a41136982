//! What pip, uv and the like install, and the bytecode that Python caches.
//!
//! An installed project has a folder `NAME-VERSION.dist-info` in `site-packages`. The installer writes its
//! `RECORD` last: a CSV file with the path, the hash and the size of each file.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use percent_encoding::percent_decode_str;

use super::{name_of, named, sha256};
use crate::build_output::findings::{Findings, Origin};
use crate::build_output::recognize::start_of;
use crate::build_output::times;
use crate::disk::{FileEntry, Folder};
use crate::os::Stat;

pub fn read_wheels<'a>(findings: &mut Findings<'a>, site_packages: &[&'a Path]) -> bool {
    let mut has_record = false;
    for top in site_packages {
        let is_info = |folder: &&Folder| {
            folder.path.parent() == Some(top) && name_of(&folder.path).ends_with(".dist-info")
        };
        let projects: Vec<&Folder> = findings.folders(top).filter(is_info).collect();
        if projects.is_empty() {
            continue;
        }
        has_record = true;
        for info in projects {
            prove_project(findings, top, info);
        }
        read_bytecode(findings, top);
        if let Some(environment) = top.ancestors().nth(3) {
            read_environment(findings, environment);
        }
    }
    has_record
}

fn prove_project<'a>(findings: &mut Findings<'a>, site_packages: &Path, info: &'a Folder) -> Option<()> {
    let record = findings.inventory.file(&info.path.join("RECORD"))?;
    let text = findings.read(record).filter(|_| source_is_there(findings, info))?;
    let mut rows = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut unchanged = vec![record];
    for (path, hash, size) in rows.deserialize::<(String, String, Option<u64>)>().flatten() {
        let found = named(findings, site_packages, path).filter(|(_, file)| Some(file.stat.length) == size);
        unchanged.extend(found.filter(|entry| is_unchanged(findings, *entry, &hash, &record.1.stat)));
    }
    // An installer takes a dist-info folder for a whole project. If any of that is kept, all must be.
    let (infos, others): (Vec<FileEntry>, _) =
        unchanged.into_iter().partition(|(folder, _)| folder.path.starts_with(&info.path));
    if infos.len() < findings.files(&info.path).count() {
        return None;
    }
    // An environment that stays needs its pip to install the rest again.
    let is_pip = name_of(&info.path).starts_with("pip-");
    findings.mark_all(infos, if is_pip { Origin::Built } else { Origin::Record });
    findings.mark_all(others, if is_pip { Origin::Built } else { Origin::Installed });
    Some(())
}

/// A file is read only where its times leave a doubt.
fn is_unchanged(findings: &Findings, entry @ (_, file): FileEntry, hash: &str, record: &Stat) -> bool {
    let is_older =
        file.stat.modified < record.modified && (file.stat.links > 1 || file.stat.changed < record.changed);
    let has_hash =
        |recorded: &str| sha256(findings, entry).is_some_and(|hash| URL_SAFE_NO_PAD.encode(hash) == recorded);
    (times::is_as_written(record) && is_older) || hash.strip_prefix("sha256=").is_some_and(has_hash)
}

/// False for a project that was installed from a local file or folder which has gone since.
fn source_is_there(findings: &Findings, info: &Folder) -> bool {
    let Some(entry) = findings.inventory.file(&info.path.join("direct_url.json")) else { return true };
    let origin: Option<serde_json::Value> =
        findings.read(entry).and_then(|text| serde_json::from_str(&text).ok());
    origin.as_ref().and_then(|origin| origin["url"].as_str()).is_some_and(|url| {
        url.strip_prefix("file://")
            .is_none_or(|path| Path::new(&*percent_decode_str(path).decode_utf8_lossy()).exists())
    })
}

fn read_environment(findings: &mut Findings, environment: &Path) {
    let file = |name| findings.inventory.file(&environment.join(name));
    let (stamp, script, twin) = (file(".tox-info.json"), file("bin/activate"), file("bin/activate.fish"));
    // tox installs nothing while this is there.
    findings.mark_all(stamp, Origin::Record);
    // People add their variables to this script. Until then it is as old as its twins.
    let is_edited = |(_, script): &FileEntry| {
        twin.is_none_or(|(_, twin)| script.stat.modified > twin.stat.modified + 1_000_000_000)
    };
    findings.mark_all(script.filter(is_edited), Origin::Output);
}

/// `__pycache__/NAME.TAG.pyc` is made from the `NAME.py` beside that folder.
pub fn read_bytecode(findings: &mut Findings, top: &Path) -> bool {
    let caches = findings.folders(top).filter(|folder| name_of(&folder.path) == "__pycache__");
    let files: Vec<FileEntry> = caches.flat_map(Folder::each_file).collect();
    for entry @ (folder, file) in files {
        let name = file.name.to_str().and_then(|name| name.strip_suffix(".pyc")?.split_once('.'));
        // Its magic number ends in a carriage return and a line feed.
        if let Some((module, _)) =
            name.filter(|_| matches!(start_of(&findings.path_on_disk(entry)), [_, _, b'\r', b'\n']))
        {
            let has_source = named(findings, &folder.path, format!("../{module}.py")).is_some();
            findings.mark(entry, if has_source { Origin::Installed } else { Origin::Housekeeping });
        }
    }
    true
}
