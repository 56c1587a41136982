//! Reads the references in one folder. The answer is cached until something that it read changes,
//! since every call asks about the `node_modules` of every worktree.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fs::{self, DirEntry};
use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::links::{references, unfollowed};
use super::scripts::{paths_in, relative_paths_in, with_home};
use super::{Reference, ReferenceKind};
use crate::cache::{Cache, Moment, Stamp, kinds};
use crate::model::DiskPath;
use crate::model::text::path_from_bytes;
use crate::os::files;

const SCRIPT_START: u64 = 8 << 10;
/// Every call looks at each folder that was searched for projects.
const MOST_SEARCHED: usize = 200;
const MANIFESTS: [&str; 4] = ["package.json", "pyproject.toml", "setup.py", "requirements.txt"];
/// The settings by which git reads a file or runs a program. Others, such as `safe.directory`, only speak of a place.
const GIT_KEYS: [&str; 10] = [
    "path",
    "attributesfile",
    "excludesfile",
    "template",
    "driver",
    "clean",
    "smudge",
    "process",
    "textconv",
    "command",
];

#[derive(Clone, Copy, Serialize)]
pub enum FolderKind {
    Programs,
    NodeModules,
    /// A virtual environment, or another prefix with a `lib/python*`.
    Python,
    /// What an installer puts in a `bin` folder.
    Scripts,
    /// A program's settings, which may be links into a repository of dotfiles.
    Settings,
    /// Not a folder, but one of git's config files.
    GitConfig,
}

#[derive(Default)]
struct ReferenceScan {
    found: Vec<Reference>,
    /// Each folder and file that was read.
    inputs: Vec<DiskPath>,
}

impl FolderKind {
    pub fn read(self, dir: &Path, cache: &Cache) -> Vec<Reference> {
        scanned(cache, &(self, DiskPath::new(dir)), |scan| match self {
            FolderKind::Programs => scan.programs(dir),
            FolderKind::NodeModules => scan.node_modules(dir),
            FolderKind::Python => scan.python(dir),
            FolderKind::Scripts => scan.scripts(dir),
            FolderKind::Settings => scan.settings(dir),
            FolderKind::GitConfig => scan.git_config(dir),
        })
    }
}

/// `top` is where git runs them.
pub fn hooks(dir: &Path, top: &Path, cache: &Cache) -> Vec<Reference> {
    scanned(cache, &("hooks", DiskPath::new(dir), DiskPath::new(top)), |scan| scan.hooks(dir, top))
}

/// `read` gives its answer, and the files and folders that this rests on.
fn cached<T: Serialize + DeserializeOwned>(
    cache: &Cache,
    key: &impl Serialize,
    read: impl FnOnce() -> (T, Vec<DiskPath>),
) -> T {
    if let Some((answer, inputs, digest)) = cache.get::<(T, Vec<DiskPath>, u128)>(kinds::REFERENCES, key)
        && Stamp::of(&inputs).digest() == digest
    {
        return answer;
    }
    let began = Moment::now();
    let (answer, inputs) = read();
    if let Some(digest) = Stamp::of(&inputs).settled_by(began) {
        cache.put(kinds::REFERENCES, key, &(&answer, &inputs, digest));
    }
    answer
}

fn scanned(cache: &Cache, key: &impl Serialize, read: impl FnOnce(&mut ReferenceScan)) -> Vec<Reference> {
    cached(cache, key, || {
        let mut scan = ReferenceScan::default();
        read(&mut scan);
        (scan.found, scan.inputs)
    })
}

pub fn may_be_an_environment(name: &str) -> bool {
    name.contains("env") || name.trim_start_matches('.').starts_with("py")
}

/// The folders one or two below `checkout` that have a project of their own, as `web` and `packages/ui` may.
pub fn projects_in(checkout: &Path, cache: &Cache) -> Vec<DiskPath> {
    cached(cache, &("projects", DiskPath::new(checkout)), || search_for_projects(checkout))
}

fn search_for_projects(checkout: &Path) -> (Vec<DiskPath>, Vec<DiskPath>) {
    let (mut waiting, mut projects) = (VecDeque::from([(PathBuf::new(), 0)]), Vec::new());
    let mut inputs = Vec::new();
    while let Some((folder, depth)) = waiting.pop_front().filter(|_| inputs.len() < MOST_SEARCHED) {
        let dir = checkout.join(&folder);
        inputs.push(DiskPath::new(&dir));
        let has = |name: &str| dir.join(name).exists();
        if depth > 0 && has(".git") {
            continue;
        } else if depth > 0 && MANIFESTS.into_iter().any(has) {
            projects.push(DiskPath::new(&folder));
        } else if depth < 2 {
            let entries = fs::read_dir(&dir).into_iter().flatten().flatten();
            let names =
                entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir())).map(|it| it.file_name());
            let names =
                names.filter(|name| name != "node_modules" && !name.as_encoded_bytes().starts_with(b"."));
            waiting.extend(names.map(|name| (folder.join(name), depth + 1)));
        }
    }
    (projects, inputs)
}

/// What leads out of `checkout` from the dependencies of these projects in it.
pub fn in_projects(checkout: &Path, projects: &[DiskPath], cache: &Cache) -> Vec<Reference> {
    if projects.is_empty() {
        return Vec::new();
    }
    scanned(cache, &("in projects", DiskPath::new(checkout), projects), |scan| {
        for entry in Vec::from_iter(projects.iter().flat_map(|it| scan.entries(&checkout.join(it.path())))) {
            let name = entry.file_name();
            if entry.file_type().is_ok_and(|kind| !kind.is_dir()) {
                scan.link(&entry, checkout, ReferenceKind::Symlink);
            } else if name == "node_modules" {
                scan.node_modules(&entry.path());
            } else if may_be_an_environment(&name.to_string_lossy()) {
                scan.python(&entry.path());
            }
        }
        scan.found.retain(|one| !one.target.path().starts_with(checkout));
    })
}

impl ReferenceScan {
    fn entries(&mut self, dir: &Path) -> Vec<DirEntry> {
        self.inputs.push(DiskPath::new(dir));
        fs::read_dir(dir).into_iter().flatten().flatten().collect()
    }

    fn text(&mut self, file: &Path) -> Vec<u8> {
        self.inputs.push(DiskPath::new(file));
        files::read_small(file).ok().flatten().unwrap_or_default()
    }

    fn named(&mut self, file: &Path, target: &Path, kind: ReferenceKind) {
        self.found.extend(references(file, target, kind));
    }

    /// Most links stay within the folder that they are in, or its installation. Those are passed over.
    fn link(&mut self, entry: &DirEntry, within: &Path, kind: ReferenceKind) {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_symlink())
            && let Ok(target) = fs::read_link(&path)
            && !unfollowed(&path.with_file_name("").join(&target)).starts_with(within)
        {
            self.named(&path, &target, kind);
        }
    }

    fn hooks(&mut self, dir: &Path, top: &Path) {
        // Git runs no `*.sample`, but pre-commit runs the `*.legacy` hook that it replaced, and some hooks
        // run all that is in `NAME.d`.
        let mut hooks = Vec::new();
        for entry in self.entries(dir) {
            match entry.path().extension().map(OsStr::as_encoded_bytes) {
                None | Some(b"legacy") => hooks.push(entry),
                Some(b"d") => {
                    hooks.extend(self.entries(&entry.path()));
                    self.link(&entry, dir, ReferenceKind::Hook);
                }
                Some(_) => {}
            }
        }
        for entry in hooks {
            let hook = entry.path();
            self.link(&entry, dir, ReferenceKind::Hook);
            let text = with_home(&self.text(&hook));
            // A script may start from its own folder, as with `$(dirname "$0")/../x`.
            let relative = relative_paths_in(&text).flat_map(|path| [top.join(&path), dir.join(&path)]);
            paths_in(&text).chain(relative).for_each(|path| self.named(&hook, &path, ReferenceKind::Hook));
        }
    }

    fn git_config(&mut self, file: &Path) {
        let text = with_home(&self.text(file));
        for (key, value) in text.lines().filter_map(|line| line.split_once_str("=")) {
            let (key, value) = (key.trim_ascii(), value.trim_ascii());
            let is_alias = value.starts_with(b"!") || value.starts_with(b"\"!");
            if is_alias || GIT_KEYS.iter().any(|known| key.eq_ignore_ascii_case(known.as_bytes())) {
                // A path with a space needs no quotes there. An include counts from the file, and others from
                // the checkout above it.
                let whole = [path_from_bytes(value), Path::new("..").join(path_from_bytes(value))];
                paths_in(value)
                    .chain(whole)
                    .for_each(|path| self.named(file, &path, ReferenceKind::GitSetting));
            }
        }
    }

    fn settings(&mut self, top: &Path) {
        let mut waiting = VecDeque::from([(top.to_owned(), 0)]);
        while let Some((dir, depth)) = waiting.pop_front().filter(|_| self.inputs.len() < MOST_SEARCHED) {
            for entry in self.entries(&dir) {
                self.link(&entry, top, ReferenceKind::Symlink);
                let is_searched = depth < 2 && entry.file_type().is_ok_and(|kind| kind.is_dir());
                waiting.extend(is_searched.then(|| (entry.path(), depth + 1)));
            }
        }
    }

    fn programs(&mut self, dir: &Path) {
        self.entries(dir).iter().for_each(|entry| self.link(entry, dir, ReferenceKind::Command));
    }

    /// An installer writes its paths into a script's first lines. An interpreter that one leads to is nobody's code.
    fn scripts(&mut self, dir: &Path) {
        for entry in self.entries(dir) {
            let (file, name) = (entry.path(), entry.file_name());
            if name.as_encoded_bytes().starts_with(b"python") {
                continue;
            }
            self.link(&entry, dir, ReferenceKind::Command);
            if !entry.file_type().is_ok_and(|kind| kind.is_file()) {
                continue;
            }
            let mut start = Vec::new();
            let _ = fs::File::open(&file).and_then(|file| file.take(SCRIPT_START).read_to_end(&mut start));
            self.inputs.push(DiskPath::new(&file));
            if start.starts_with(b"#!") || name == "activate" {
                let named =
                    |target: PathBuf| Reference::new(&file, &unfollowed(&target), ReferenceKind::Command);
                self.found.extend(paths_in(&with_home(&start)).map(named));
            }
        }
    }

    fn node_modules(&mut self, dir: &Path) {
        for entry in self.entries(dir) {
            self.link(&entry, dir, ReferenceKind::Package);
            if entry.file_name().as_encoded_bytes().starts_with(b"@") {
                let scoped = self.entries(&entry.path());
                scoped.iter().for_each(|entry| self.link(entry, dir, ReferenceKind::Package));
            } else if entry.file_name() == ".bin" {
                // An installer's own are relative, and lead to a package beside the folder.
                let may_lead_out = |entry: &DirEntry| {
                    fs::read_link(entry.path()).is_ok_and(|to| to.is_absolute() || to.starts_with("../.."))
                };
                for program in self.entries(&entry.path()).into_iter().filter(may_lead_out) {
                    self.link(&program, dir, ReferenceKind::Command);
                }
            }
        }
    }

    fn python(&mut self, prefix: &Path) {
        let is_python = |entry: &DirEntry| entry.file_name().as_encoded_bytes().starts_with(b"python");
        let config = prefix.join("pyvenv.cfg");
        if let Some(home) = setting(&self.text(&config).to_str_lossy(), "home") {
            self.named(&config, Path::new(home), ReferenceKind::Interpreter);
            for entry in self.entries(&prefix.join("bin")).into_iter().filter(is_python) {
                self.link(&entry, prefix, ReferenceKind::Interpreter);
            }
        }
        if cfg!(windows) {
            return self.site_packages(&prefix.join("Lib").join("site-packages"));
        }
        for version in self.entries(&prefix.join("lib")).into_iter().filter(is_python) {
            // The second is Debian's name.
            for name in ["site-packages", "dist-packages"] {
                self.site_packages(&version.path().join(name));
            }
        }
    }

    fn site_packages(&mut self, dir: &Path) {
        for entry in self.entries(dir) {
            // As `flit install --symlink` makes.
            self.link(&entry, dir, ReferenceKind::EditableInstall);
            let (mut file, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            let targets: Vec<PathBuf> = if name.ends_with(".pth") || name.ends_with(".egg-link") {
                let named = |line: &[u8]| match line.trim_ascii_end() {
                    [] | [b'#', ..] => Vec::new(),
                    code if code.starts_with(b"import ") => paths_in(code).collect(),
                    path => vec![path_from_bytes(path)],
                };
                self.text(&file).lines().flat_map(named).collect()
            } else if name.contains("editable") && name.ends_with(".py") {
                // The import hook of setuptools, Hatch, PDM, scikit-build-core or meson-python.
                paths_in(&self.text(&file)).collect()
            } else if name.ends_with(".dist-info") && file.join("direct_url.json").exists() {
                file.push("direct_url.json");
                editable_source(&self.text(&file)).into_iter().collect()
            } else {
                continue;
            };
            targets.iter().for_each(|target| self.named(&file, target, ReferenceKind::EditableInstall));
        }
    }
}

/// The value in a line `key = value`.
pub fn setting<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    pairs.filter(|(name, _)| name.trim() == key).map(|(_, value)| value.trim()).next_back()
}

/// A package that was only copied from a folder has a `direct_url.json` too, and needs nothing there.
fn editable_source(direct_url: &[u8]) -> Option<PathBuf> {
    let record: serde_json::Value = serde_json::from_slice(direct_url).ok()?;
    let url = record["url"].as_str().filter(|_| record["dir_info"]["editable"] == true)?;
    let path = url.strip_prefix(if cfg!(windows) { "file:///" } else { "file://" })?;
    Some(path_from_bytes(&Vec::from_iter(percent_decode_str(path))))
}
