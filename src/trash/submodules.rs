//! A worktree has its own clone of each submodule, in its registration. Where the primary checkout has one too,
//! the item keeps only what that clone's base does not hold, by the same rule as for the repository itself.

use std::path::{Path, PathBuf};

use super::keep::hashes_in;
use super::manifest::{GitState, SubmodulePaths};
use super::objects::{base_of, shallow_commits};
use super::{Committed, Item};
use crate::context::Context;
use crate::disk;
use crate::error::{Code, IoContext, Result};
use crate::git::{Git, Range};
use crate::model::{Exact, Oid, RefName, RepoPath};
use crate::os::{Deadline, Stat, entries, files};
use crate::risks;
use crate::worktree::Repository;

/// The files of each submodule's HEAD, by their paths in the worktree.
pub(super) fn committed(
    registration: &Path,
    submodules: &[SubmodulePaths],
    deadline: &Deadline,
) -> Result<Vec<Committed>> {
    let mut committed = Vec::new();
    for (path, git_dir) in submodules {
        let files = Git::in_git_dir(&registration.join(git_dir.path()), deadline).files_of("HEAD")?;
        committed.extend(files.into_iter().map(|(file, blob, length)| (path.0.join(&file), blob, length)));
    }
    Ok(committed)
}

/// How one submodule's repository can be made smaller.
pub(super) struct Reduction {
    git: Git,
    /// What it must go on holding. The primary checkout's clone holds the rest.
    own: Range,
    /// The files in its `objects/pack` that then go.
    packs: Vec<PathBuf>,
}

impl Reduction {
    /// `None` where nothing proves that `lasting` holds a part of `git_dir`.
    pub(super) fn plan(context: &Context, git_dir: &Path, lasting: &Path) -> Result<Option<Reduction>> {
        let Some(repository) = Repository::at(context, lasting, None)? else { return Ok(None) };
        if !is_as_whole(lasting, git_dir)?
            || is_partial(git_dir)?
            || git_dir.join("objects/info/alternates").exists()
        {
            return Ok(None);
        }
        let mut packs = pack_files(git_dir)?;
        // Loose objects and cruft packs stay, since that is where git leaves what no ref reaches.
        packs.retain(|path| !path.with_extension("mtimes").exists());
        let Some(base) = base_of(context, &repository, None)?.filter(|_| !packs.is_empty()) else {
            return Ok(None);
        };

        let git = Git::in_git_dir(git_dir, &context.deadline);
        let mut asked = Vec::from([&base.to_string(), "refs/remotes/origin/HEAD", "HEAD"].map(RefName::new));
        asked.extend(hashes_in(git_dir)?);
        let found = git.objects_named(&asked)?;
        if !git.staged_paths(found[2])?.is_empty() {
            return Ok(None);
        }
        // Either clone may have been fetched later than the other.
        for shared in found[..3].iter().flatten() {
            if *shared == base || repository.git.precedes(*shared, base)? {
                let wanted = found.iter().flatten().copied().collect();
                return Ok(Some(Reduction {
                    git,
                    own: Range { wanted, with_refs: true, base: Some(*shared) },
                    packs,
                }));
            }
        }
        Ok(None)
    }

    pub(super) fn frees_bytes(&self) -> Result<i64> {
        let packs = self.packs.iter().filter_map(|path| Stat::of(path).ok()).filter(|stat| stat.links == 1);
        Ok(packs.map(|stat| stat.bytes).sum::<i64>() - self.git.disk_usage(&self.own)?)
    }
}

fn pack_files(git_dir: &Path) -> Result<Vec<PathBuf>> {
    files::children(&git_dir.join("objects/pack"))
}

fn is_partial(git_dir: &Path) -> Result<bool> {
    Ok(pack_files(git_dir)?.iter().any(|path| path.extension().is_some_and(|end| end == "promisor")))
}

/// Whether a commit in `git_dir` comes with all the history and all the files that it has in `other`.
fn is_as_whole(git_dir: &Path, other: &Path) -> Result<bool> {
    let stops = shallow_commits(git_dir)?;
    Ok(!is_partial(git_dir)? && (stops.is_empty() || stops == shallow_commits(other)?))
}

impl Item {
    /// For a dropped registration, whose directory could not be looked at. Each repository names its checkout.
    pub(super) fn find_submodules(&self, state: &GitState) -> Result<Vec<SubmodulePaths>> {
        let (registration, mut found) = (self.registration(), Vec::new());
        for (_, git_dir) in risks::modules_in(&registration.join("modules"), Path::new(""))? {
            let named = Git::in_git_dir(&git_dir, &Deadline::default()).config_value("core.worktree")?;
            let (Some(named), Ok(within)) = (named, git_dir.strip_prefix(&registration)) else { continue };
            let checkout = files::resolve(&state.git_dir.path().join(within).join(named));
            if let Ok(path) = checkout.strip_prefix(self.dir()) {
                found.push((Exact(RepoPath::from_relative(path)?), Exact::of(within)));
            }
        }
        Ok(found)
    }

    pub(super) fn reduce_submodules(&mut self, context: &Context) -> Result<()> {
        let Some(state) = &self.manifest.git else { return Ok(()) };
        let common_dir = state.common_dir.path().to_owned();
        for (_, within) in state.submodules.clone() {
            let (git_dir, lasting) =
                (self.registration().join(within.path()), common_dir.join(within.path()));
            // A clone that git cannot read proves nothing, and this one then stays whole.
            let Ok(Some(Reduction { git, own, mut packs })) = Reduction::plan(context, &git_dir, &lasting)
            else {
                continue;
            };
            let Some(base) = own.base else { continue };
            self.manifest.git.iter_mut().for_each(|state| state.submodule_bases.push((within.clone(), base)));
            self.save()?;
            Git::in_git_dir(&lasting, &context.deadline).set_ref(&self.anchor_ref(), base)?;
            let pack = self.pack_in(&git_dir, "own");
            if git.pack(&own, &pack)? {
                git.index_pack(&pack)?;
                entries::sync_tree(&git_dir.join("objects/pack")).cannot("write", &pack)?;
            }
            // Git finds a pack by its index, so those go first.
            packs.sort_by_key(|path| path.extension().is_some_and(|end| end != "idx"));
            packs.iter().try_for_each(|path| disk::delete_tree(path))?;
        }
        Ok(())
    }

    /// Makes them whole again, from the primary checkout's clone or, where that is gone, from their remote.
    pub(super) fn refill_submodules(&self, state: &GitState) -> Result<()> {
        for (within, base) in &state.submodule_bases {
            let git_dir = self.registration().join(within.path());
            let (git, pack) =
                (Git::in_git_dir(&git_dir, &Deadline::default()), self.pack_in(&git_dir, "base"));
            if pack.with_extension("idx").exists() {
                continue;
            }
            let lasting = state.common_dir.path().join(within.path());
            let source = self.source_of(&git_dir, &lasting, *base).map_err(|error| {
                error.prefixed(format!(
                    "a submodule needs the commit {base}; run `git submodule update --init --recursive` in the primary checkout"
                ))
            })?;
            source.pack(&Range { wanted: vec![*base], ..Range::default() }, &pack)?;
            git.index_pack(&pack)?;
            disk::delete_tree(&self.partial())?;
        }
        Ok(())
    }

    /// A repository that has as much of the history of `base` as `submodule` had.
    fn source_of(&self, submodule: &Path, lasting: &Path, base: Oid) -> Result<Git> {
        let open = |git_dir: &Path| Git::in_git_dir(git_dir, &Deadline::default());
        let holder = |git_dir: &Path| {
            Some(open(git_dir)).filter(|git| git.present([base]).is_ok_and(|found| !found.is_empty()))
        };
        if is_as_whole(lasting, submodule)?
            && let Some(git) = holder(lasting)
        {
            return Ok(git);
        }
        let lacking = |whose: &str| Code::FailedPrecondition.with(format!("{whose} does not have it"));
        let url =
            open(submodule).config_value("remote.origin.url")?.ok_or_else(|| lacking("this repository"))?;
        disk::delete_tree(&self.partial())?;
        Git::around(&self.folder, &Deadline::default()).clone_bare(&url, &self.partial())?;
        holder(&self.partial()).ok_or_else(|| lacking("its remote"))
    }

    /// A ref that stays names only what a base held, so a clone that has gone or is damaged is no failure.
    pub(super) fn release_submodules(&self, state: &GitState) {
        for (within, _) in &state.submodule_bases {
            let lasting = Git::in_git_dir(&state.common_dir.path().join(within.path()), &Deadline::default());
            let _ = lasting.delete_ref(&self.anchor_ref(), None);
        }
    }
}
