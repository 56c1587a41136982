//! Who else is changing the file that a session is about to edit.
//!
//! This runs before every edit, so it runs no `git status` over any worktree. It reads that one file in
//! each, and asks git only about the copies that differ from the session's own.

mod versions;

use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde::Serialize;

use self::versions::{OnDisk, Versions};
use super::lineage::Lineage;
use super::work::unknown;
use crate::cache::kinds;
use crate::context::Context;
use crate::error::{Result, contain};
use crate::git::tree_merge::LineRange;
use crate::model::{DiskPath, Oid, RefName, RepoPath};
use crate::os::{files, parallel};
use crate::worktree::base::Base;
use crate::worktree::{LocatedWorktree, OpenedWorktree, Repository, detail, discover, row, worktree_around};

const RANGES_SHOWN: usize = 12;

/// Another worktree whose work changes the same file.
#[derive(Debug, Serialize, JsonSchema)]
pub struct FileEdit {
    pub dir: DiskPath,
    /// Empty when HEAD is detached.
    pub branch: RefName,
    /// The file, from the top of either worktree.
    pub path: RepoPath,
    pub deleted: bool,
    /// In that worktree's copy. Empty where the file is deleted, or is not text.
    pub lines: Vec<LineRange>,
}

impl Display for FileEdit {
    /// One sentence, for a person or a model. It is not yet `printable`.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let range = |LineRange { first, last }: &LineRange| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        };
        let ranges = Vec::from_iter(self.lines.iter().take(RANGES_SHOWN).map(range)).join(", ");
        let deed = match &self.lines[..] {
            _ if self.deleted => "deletes or moves".to_owned(),
            [] => "also changes".to_owned(),
            [only] if only.first == only.last => format!("also changes line {ranges} of"),
            all if all.len() > RANGES_SHOWN => format!("also changes lines {ranges} and more of"),
            _ => format!("also changes lines {ranges} of"),
        };
        let branch =
            if self.branch.is_empty() { String::new() } else { format!(" (branch {})", self.branch) };
        write!(formatter, "The worktree {}{branch} {deed} {}.", self.dir, self.path)
    }
}

struct Suspect {
    opened: OpenedWorktree,
    head: Oid,
    copy: OnDisk,
    /// The commit since which a change to the file is its own work, and not the base's or the session's.
    start: Oid,
}

/// The other worktrees whose unlanded or uncommitted work changes `file`, an absolute path that need not
/// exist. With a `session`, each is returned only once for that file. One that cannot be judged is left out.
pub fn edits_to(context: &Context, session: Option<&str>, file: &Path) -> Result<Vec<FileEdit>> {
    let file = files::resolve(file);
    let Some(dir) = file.parent().and_then(worktree_around) else { return Ok(Vec::new()) };
    let located = LocatedWorktree::read(dir)?;
    let (Some(registration), Ok(path), Some(own_copy)) =
        (located.registration(), file.strip_prefix(dir), OnDisk::read(&file))
    else {
        return Ok(Vec::new());
    };
    let (repository, path) =
        (Arc::new(Repository::through(context, dir, registration)), RepoPath::from_relative(path)?);
    let told = |other: &Path| (session, DiskPath::new(&file), DiskPath::new(other));

    let is_news =
        |other: &Path| session.is_none() || context.cache.get::<()>(kinds::EDIT_TOLD, &told(other)).is_none();

    let others = discover::registered_dirs(&repository.common_dir).chain([repository.dir()?]);
    let mut differing: Vec<(PathBuf, OnDisk)> = others
        .filter_map(|other| files::canonical(&other).ok().filter(|other| other != dir))
        .filter_map(|other| OnDisk::read(&path.on_disk(&other)).map(|copy| (other, copy)))
        .filter(|(other, copy)| *copy != own_copy && is_news(other))
        .collect();
    differing.sort_by(|one, other| one.0.cmp(&other.0));
    if differing.is_empty() {
        return Ok(Vec::new());
    }
    // Each is a git, and all three will be asked for.
    parallel::both(
        || drop(repository.worktrees()),
        || parallel::both(|| drop(repository.refs()), || drop(repository.settings())),
    );
    let Some(own) = OpenedWorktree::within(context, &located, repository)? else { return Ok(Vec::new()) };

    let mut versions = Versions::new(context, &own.repository.git, &path);
    let suspects = suspects(context, &own, differing, &mut versions)?;
    let file_edits = confirm(&own, &suspects, &versions, &path)?;
    for file_edit in file_edits.iter().filter(|_| session.is_some()) {
        context.cache.put(kinds::EDIT_TOLD, &told(file_edit.dir.path()), &());
    }
    Ok(file_edits)
}

/// Those whose copy is not known to be the one that they started from.
fn suspects(
    context: &Context,
    own: &OpenedWorktree,
    differing: Vec<(PathBuf, OnDisk)>,
    versions: &mut Versions,
) -> Result<Vec<Suspect>> {
    let (agents, repository) = (context.store.agents()?, &own.repository);
    let mut by_base: BTreeMap<Oid, Vec<Suspect>> = BTreeMap::new();
    for (dir, copy) in differing {
        let open = || -> Result<_> {
            let located = LocatedWorktree::read(&dir)?;
            let ours = located.common_dir() == Some(&repository.common_dir);
            let opened = OpenedWorktree::within(context, &located, repository.clone())?;
            let Some(opened) = opened.filter(|opened| ours && !opened.bare) else { return Ok(None) };
            let owner = row::owner(agents.iter().filter(|agent| agent.dir.path() == opened.dir));
            let base = detail::base_of(context, &opened, owner, None, false)?.map_err(unknown)?;
            let Some(head) = opened.head.commit else { return Ok(None) };
            let base = if detail::is_to_land(context, &opened, &base)? { base.commit } else { head };
            Ok(Some((Suspect { opened, head, copy, start: head }, base)))
        };
        if let Ok(Some((suspect, base))) = contain(open())? {
            by_base.entry(base).or_default().push(suspect);
        }
    }

    let mut suspects = Vec::new();
    for (base, group) in by_base {
        let heads: Vec<Oid> = group.iter().map(|suspect| suspect.head).chain(own.head.commit).collect();
        let lineages = Lineage::of_each(repository, &heads, base)?;
        let shared: HashSet<Oid> =
            lineages[group.len()..].iter().flat_map(|it| &it.commits).map(|it| it.id).collect();
        let start = |lineage: &Lineage| {
            let newest_shared = lineage.commits.iter().map(|commit| commit.id).find(|id| shared.contains(id));
            newest_shared.or(lineage.fork().ok())
        };
        versions.load(lineages.iter().filter_map(start).chain(heads))?;

        for (suspect, lineage) in group.into_iter().zip(lineages) {
            let Some(by_hash) = start(&lineage) else { continue };
            // What has landed is costly to learn, and matters only where commits change the file.
            let unlanded = || -> Result<_> {
                let branch = suspect.opened.head.branch.as_ref();
                let position =
                    detail::position_of(context, repository, branch, suspect.head, Ok(Base::at(base)))?;
                let (_, comparison) = position.map_err(unknown)?;
                Ok(start(&lineage.without_landed(repository, base, &comparison)?))
            };
            let start = match versions.blob(by_hash) == versions.blob(suspect.head) {
                true => Some(by_hash),
                false => contain(unlanded())?.ok().flatten(),
            };
            suspects.extend(start.map(|start| Suspect { start, ..suspect }));
        }
    }
    versions.load(suspects.iter().map(|suspect| suspect.start))?;
    suspects.retain(|suspect| !versions.matches(suspect.start, &suspect.copy));
    suspects.sort_by(|one, other| one.opened.dir.cmp(&other.opened.dir));
    Ok(suspects)
}

/// A copy can differ from git's without being work: it may be ignored, filtered, or outside a sparse checkout.
fn confirm(
    own: &OpenedWorktree,
    suspects: &[Suspect],
    versions: &Versions,
    path: &RepoPath,
) -> Result<Vec<FileEdit>> {
    let ignored = LazyLock::new(|| own.git.ignores(path));
    let converted = LazyLock::new(|| own.git.converts(path));
    let is_work = |suspect: &Suspect| -> Result<bool> {
        let (at_start, at_head) = (versions.blob(suspect.start), versions.blob(suspect.head));
        if at_start != at_head {
            return Ok(true);
        }
        if at_head.is_none() {
            return ignored.clone().map(|ignored| !ignored);
        }
        if suspect.copy.text().is_some() && !converted.clone()? {
            return Ok(true);
        }
        suspect.opened.git.is_uncommitted(path)
    };
    let mut confirmed = Vec::new();
    for (suspect, is_work) in suspects.iter().zip(parallel::map(suspects, is_work)) {
        if contain(is_work)?.unwrap_or(false) {
            confirmed.push(suspect);
        }
    }
    let comparable = !confirmed.is_empty() && !converted.clone()?;
    let edits: Vec<_> =
        confirmed.iter().map(|it| (it.start, it.copy.text().filter(|_| comparable))).collect();
    let file_edit = |(suspect, lines): (&&Suspect, Vec<LineRange>)| {
        let is_sparse = suspect.opened.registration.git_dir.join("info/sparse-checkout").exists();
        FileEdit {
            dir: DiskPath::new(&suspect.opened.dir),
            branch: suspect.opened.head.branch.clone().unwrap_or_default(),
            path: path.clone(),
            deleted: suspect.copy == OnDisk::Absent && (!is_sparse || versions.blob(suspect.head).is_none()),
            lines,
        }
    };
    Ok(confirmed.iter().zip(versions.changed_lines(&edits)?).map(file_edit).collect())
}
