//! Reads the references in one folder. The answer is cached until something that it read changes,
//! since every call asks about the `node_modules` of every worktree.

use std::collections::VecDeque;
use std::fs::{self, DirEntry};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bstr::ByteSlice;
use percent_encoding::percent_decode_str;
use regex::bytes::Regex;
use serde::Serialize;
use serde::de::DeserializeOwned;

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

    /// A path such as `.venv/bin/python` is needed where it is, and where its link leads too.
    fn named(&mut self, file: &Path, target: &Path, kind: ReferenceKind) {
        let target = file.with_file_name("").join(target);
        let targets = [unfollowed(&target), files::resolve(&target)].map(DiskPath::new);
        self.found.extend(targets.map(|target| Reference { target, path: DiskPath::new(file), kind }));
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
        for entry in self.entries(dir) {
            // Git runs no `*.sample`, but pre-commit runs the `*.legacy` hook that it replaced.
            let hook = entry.path();
            if hook.extension().is_none_or(|ending| ending == "legacy") {
                self.link(&entry, dir, ReferenceKind::Hook);
                let text = with_home(&self.text(&hook));
                // A script may start from its own folder, as with `$(dirname "$0")/../x`.
                let relative = relative_paths_in(&text).flat_map(|path| [top.join(&path), dir.join(&path)]);
                paths_in(&text)
                    .chain(relative)
                    .for_each(|path| self.named(&hook, &path, ReferenceKind::Hook));
            }
        }
    }

    fn git_config(&mut self, file: &Path) {
        let text = with_home(&self.text(file));
        for (key, value) in text.lines().filter_map(|line| line.split_once_str("=")) {
            if GIT_KEYS.iter().any(|known| key.trim_ascii().eq_ignore_ascii_case(known.as_bytes())) {
                // A path with a space needs no quotes there.
                let whole = Some(path_from_bytes(value.trim_ascii())).filter(|path| path.is_absolute());
                paths_in(value)
                    .chain(whole)
                    .for_each(|path| self.named(file, &path, ReferenceKind::GitSetting));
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
                self.found.extend(paths_in(&with_home(&start)).map(|target| Reference {
                    target: DiskPath::new(unfollowed(&target)),
                    path: DiskPath::new(&file),
                    kind: ReferenceKind::Command,
                }));
            }
        }
    }

    fn node_modules(&mut self, dir: &Path) {
        for entry in self.entries(dir) {
            self.link(&entry, dir, ReferenceKind::Package);
            if entry.file_name().as_encoded_bytes().starts_with(b"@") {
                let scoped = self.entries(&entry.path());
                scoped.iter().for_each(|entry| self.link(entry, dir, ReferenceKind::Package));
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

/// Where a symlink leads, whether or not anything is there.
pub fn target_of(link: &Path) -> Option<PathBuf> {
    Some(files::resolve(&link.parent()?.join(fs::read_link(link).ok()?)))
}

pub fn link(path: &Path, kind: ReferenceKind) -> Option<Reference> {
    Some(Reference { target: DiskPath::new(target_of(path)?), path: DiskPath::new(path), kind })
}

/// Resolves all but the last name.
fn unfollowed(path: &Path) -> PathBuf {
    path.parent()
        .zip(path.file_name())
        .map_or_else(|| path.to_owned(), |(dir, name)| files::resolve(dir).join(name))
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

/// Spells out the home folder.
fn with_home(script: &[u8]) -> Vec<u8> {
    let home = std::env::home_dir().unwrap_or_default().into_os_string().into_encoded_bytes();
    let names = [("", "$HOME"), ("", "${HOME}"), (" ", "~"), ("=", "~")];
    names.iter().fold(script.to_vec(), |text, (before, name)| {
        text.replace(format!("{before}{name}/"), [before.as_bytes(), &home, b"/"].concat())
    })
}

fn code_lines(script: &[u8]) -> impl Iterator<Item = &[u8]> {
    script.lines().filter(|line| !line.trim_ascii_start().starts_with(b"#") || line.starts_with(b"#!"))
}

/// The other words with a slash, less what a shell would put at their start.
fn relative_paths_in(script: &[u8]) -> impl Iterator<Item = PathBuf> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)(?:\$\w+|[)}`])"?/([^\s"';)]+)|(?:^|[\s="'(])([\w.][^\s"';)=]*/[^\s"';)]+)"#)
            .unwrap()
    });
    let found = code_lines(script).flat_map(|line| WORD.captures_iter(line));
    found.filter_map(|word| Some(path_from_bytes(word.get(1).or(word.get(2))?.as_bytes())))
}

/// The absolute paths that a script names outside its comments, bare or in quotes.
fn paths_in(script: &[u8]) -> impl Iterator<Item = PathBuf> {
    code_lines(script).flat_map(|line| {
        (0..line.len()).filter_map(move |start| {
            let root = root_length(&line[start..])?;
            let ends: &[u8] = match line[..start].last() {
                Some(b'"') => b"\"",
                Some(b'\'') => b"'",
                None | Some(b' ' | b'\t' | b'=' | b'(' | b'!' | b':') => b" \t;:)\"'",
                _ => return None,
            };
            let rest = &line[start..];
            Some(path_from_bytes(
                &rest[..rest[root..].find_byteset(ends).map_or(rest.len(), |end| root + end)],
            ))
        })
    })
}

/// Of the `/`, or on Windows the `C:\`, with which an absolute path starts.
fn root_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'/', ..] if cfg!(unix) => Some(1),
        [drive, b':', b'/' | b'\\', ..] if cfg!(windows) && drive.is_ascii_alphabetic() => Some(3),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_script_names_a_path_in_code_and_not_in_a_comment(bare in "(/[a-zé.]{1,5}){1,3}", quoted in "(/[a-z ]{0,4}z){1,3}") {
            let script = format!("# see /old\nPYTHON={bare}; x=$top/bin\nexec '{quoted}' \"{quoted}\"\r\n");
            let found: Vec<PathBuf> = paths_in(script.as_bytes()).collect();
            prop_assert_eq!(found, [&bare, &quoted, &quoted].map(PathBuf::from));
        }

        #[test]
        fn a_relative_path_is_found_after_whatever_a_shell_puts_before_it(path in "[a-z.]{1,3}(/[a-zé.]{1,5}){1,3}") {
            let script = format!("# {path}\n{path} /bin/sh \"$top\"/{path} \"$(pwd)/{path}\"; x='{path}'\r\n");
            let found: Vec<PathBuf> = relative_paths_in(script.as_bytes()).collect();
            prop_assert_eq!(found, [&path; 4].map(PathBuf::from));
        }
    }
}
