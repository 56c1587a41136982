//! Copies the ignored files that `.worktreeinclude` names. The list and the files are the primary checkout's, so a
//! branch cannot ask for a secret.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use super::Notes;
use super::installs::{Source, Sources};
use super::relocate::{Relocation, joined};
use super::staging::{Staging, is_reached_without_links, twice_if_being_written};
use crate::context::{Context, ProgressEvent};
use crate::disk::CloneRules;
use crate::error::{Code, IoContext, Result};
use crate::git::Git;
use crate::model::RepoPath;
use crate::model::text::counted;
use crate::os::files;
use crate::os::temporary::PrivateDir;
use crate::worktree::Repository;

const FILE: &str = ".worktreeinclude";

pub struct IncludeList {
    /// In the syntax of `.gitignore`.
    patterns: String,
    /// The file or the setting that they come from.
    origin: &'static str,
    /// Whether it reaches into folders of dependencies.
    is_for_output: bool,
}

impl IncludeList {
    /// Fails for a list that cannot be read, or that names a path outside the repository.
    pub fn of(repository: &Repository) -> Result<IncludeList> {
        let list = |patterns| Ok(IncludeList { patterns, origin: FILE, is_for_output: false });
        let Some(primary) = Sources::primary_of(repository)? else { return list(String::new()) };
        let text = files::read_text(&primary.join(FILE))?.unwrap_or_default();
        let lines: Vec<&str> = text.lines().map(without_padding).collect();
        if let Some((line, number)) = lines.iter().zip(1..).find(|(line, _)| leads_outside(line, &primary)) {
            return Err(Code::InvalidArgument.with(format!(
                "{}, line {number}: '{line}' is outside the repository; name paths from its top folder",
                primary.join(FILE).display()
            )));
        }
        list(lines.into_iter().map(as_git_spells_it).collect::<Vec<_>>().join("\n"))
    }

    /// Husky has git look for hooks in an ignored folder of each worktree, which only an install makes. Where that is
    /// missing, git commits unchecked and says nothing.
    pub(super) fn of_hooks(git: &Git, dir: &Path) -> Result<IncludeList> {
        let origin = "core.hooksPath";
        let folder = git.config_value(origin)?.filter(|it| it.path().is_relative());
        let folder =
            folder.and_then(|it| joined(Path::new(""), it.path())).filter(|it| !dir.join(it).exists());
        let folder = folder.map(RepoPath::from_relative).transpose()?;
        Ok(IncludeList {
            patterns: folder.map(|it| format!("/{it}/")).unwrap_or_default(),
            origin,
            is_for_output: false,
        })
    }

    /// The lines that spell out what is saved beside cargo's builds, such as the key in `target/deploy`.
    pub(super) fn for_output(&self) -> IncludeList {
        let is_output = |line: &&str| {
            let mut names = line.split('/').skip_while(|name| *name != "target").skip(1);
            line.starts_with('!') || names.next().is_some_and(|name| name.starts_with(char::is_alphanumeric))
        };
        let patterns = Vec::from_iter(self.patterns.lines().filter(is_output)).join("\n");
        IncludeList { patterns, origin: self.origin, is_for_output: true }
    }

    pub(super) fn copy(&self, context: &Context, sources: &Sources, notes: &Notes) -> Result<()> {
        let Some(primary) = sources.primary().filter(|_| !self.patterns.trim().is_empty()) else {
            return Ok(());
        };
        let (dir, mut named) = (sources.dir, self.named_in(context, primary, sources)?);
        named.retain(|path| path.on_disk(dir).symlink_metadata().is_err());
        let (mut named, mut refused): (Vec<_>, Vec<_>) =
            named.into_iter().partition(|path| is_reached_without_links(dir, &path.on_disk("")));
        // A file that this branch does not ignore would be committed with the next `git add -A`.
        let ignored = Git::in_checkout(dir, &context.deadline).ignored_among(&named)?;
        let self_ignoring: Vec<RepoPath> = named
            .iter()
            .filter(|path| path.file_name() == b".gitignore")
            .filter_map(RepoPath::parent)
            .collect();
        let is_exposed = |path: &mut RepoPath| {
            !ignored.contains(path) && !self_ignoring.iter().any(|folder| path.starts_with(folder))
        };
        refused.extend(named.extract_if(.., is_exposed));
        if !refused.is_empty() {
            notes.add(format!(
                "did not copy {}: on this branch it would not be an ignored file",
                some_of(&refused)
            ));
        }
        if named.is_empty() {
            return Ok(());
        }
        context.report(ProgressEvent::Step(&format!("copying what {} names", self.origin)));
        let rules = Included {
            paths: named.iter().flat_map(RepoPath::ancestors).map(|path| path.on_disk("")).collect(),
            source: primary.dir.clone(),
            relocation: sources.relocation(&primary.dir),
        };
        twice_if_being_written(|| {
            let staging = Staging::open(context, dir)?;
            staging.copy(&primary.dir, Path::new(""), &rules)?;
            staging.publish(Path::new(""))
        })?;
        notes.add(format!("copied {}, as {} says", some_of(&named), self.origin));
        Ok(())
    }

    /// Dependencies are left to their own rules, since a plain copy would run the primary checkout's code.
    fn named_in(&self, context: &Context, primary: &Source, sources: &Sources) -> Result<Vec<RepoPath>> {
        let scratch = PrivateDir::new()?;
        let patterns = scratch.path().join("patterns");
        std::fs::write(&patterns, &self.patterns).cannot("write", &patterns)?;
        let mut folders = Vec::new();
        for folder in primary.installs(context)?.iter().flat_map(|install| &install.folders) {
            match self.is_for_output && folder.ends_with("target") {
                true => folders.extend(cargo_builds(&primary.dir, folder)),
                false => folders.push(folder.clone()),
            }
        }
        let folders = folders.iter().map(PathBuf::as_path);
        let nested = sources.worktrees.iter().filter_map(|worktree| worktree.strip_prefix(&primary.dir).ok());
        let skipped = RepoPath::from_each(folders.chain(nested).filter(|path| *path != Path::new("")))?;
        let git = Git::in_checkout(&primary.dir, &context.deadline);
        let mut matching = git.untracked_matching(&patterns, &skipped)?;
        // A repository inside it is listed as a folder.
        matching.retain(|path| !path.bytes().ends_with(b"/"));
        Ok(git.ignored_among(&matching)?.into_iter().collect())
    }
}

/// A profile is `debug`, or with `--target` it is `TRIPLE/debug`. Cargo has a lock in each.
fn cargo_builds(worktree: &Path, target: &Path) -> Vec<PathBuf> {
    let near = walkdir::WalkDir::new(worktree.join(target)).max_depth(2).into_iter().flatten();
    let profiles =
        near.filter(|entry| entry.file_type().is_dir() && entry.path().join(".cargo-lock").exists());
    profiles.filter_map(|entry| Some(entry.path().strip_prefix(worktree).ok()?.to_owned())).collect()
}

/// Git would take leading blanks and trailing tabs for part of the name.
fn without_padding(line: &str) -> &str {
    if line.ends_with("\\ ") { line.trim_start() } else { line.trim() }
}

/// To git, `./.env` and `config\local.json` would match nothing. A letter needs no escape, so that backslash is
/// Windows' separator.
fn as_git_spells_it(line: &str) -> String {
    let line = ["./", ".\\"]
        .iter()
        .find_map(|here| line.strip_prefix(here))
        .map_or_else(|| line.to_owned(), |rest| format!("/{rest}"));
    let (mut spelled, mut characters) = (String::new(), line.chars());
    while let Some(character) = characters.next() {
        match (character == '\\').then(|| characters.next()).flatten() {
            Some(next) if next.is_alphanumeric() => spelled.extend(['/', next]),
            escaped => spelled.extend([character].into_iter().chain(escaped)),
        }
    }
    spelled
}

/// A leading `/` means the top of the repository, unless the path is plainly one of the machine's.
fn leads_outside(line: &str, primary: &Path) -> bool {
    let path = Path::new(line);
    let is_machines = |inner: &Path| {
        let first = inner.iter().next().map(|name| primary.join(name));
        inner.iter().count() > 1 && first.is_some_and(|first| !first.exists()) && path.exists()
    };
    !line.starts_with(['#', '!'])
        && (path.components().any(|part| part == Component::ParentDir)
            || ["~/", "$HOME/", "~\\", "..\\"].iter().any(|start| line.starts_with(start))
            || matches!(line.as_bytes(), [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic())
            || path.strip_prefix("/").is_ok_and(is_machines))
}

fn some_of(paths: &[RepoPath]) -> String {
    let first = paths.iter().take(3).map(RepoPath::to_string).collect::<Vec<_>>().join(", ");
    match paths.len().saturating_sub(3) {
        0 => first,
        more => format!("{first} and {}", counted(more, "other file")),
    }
}

struct Included {
    /// The files, and the folders above them.
    paths: BTreeSet<PathBuf>,
    source: PathBuf,
    relocation: Relocation,
}

impl CloneRules for Included {
    fn takes(&self, path: &Path) -> bool {
        self.paths.contains(path)
    }

    fn retarget(&self, path: &Path, target: PathBuf) -> PathBuf {
        // A link to a file that is not copied goes on leading to the primary checkout's.
        let Some(original) = joined(self.source.join(path).parent().unwrap_or(path), &target) else {
            return target;
        };
        let is_there = |inner: &Path| self.takes(inner) || self.relocation.to().join(inner).exists();
        match self.relocation.within(&original) {
            Some(inner) if !is_there(inner) && original.exists() => original,
            _ => self.relocation.link(path, target),
        }
    }
}
