//! Adds the worktree, with all that git keeps elsewhere: submodules, large files and encrypted ones.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::Notes;
use crate::context::{Context, ProgressEvent};
use crate::error::{Code, IoContext, Result};
use crate::git::Git;
use crate::model::{Oid, RefName, RepoPath};
use crate::os::lock::Lock;
use crate::os::{entries, files};
use crate::worktree::{LocatedWorktree, Registration, Repository, discover};

/// A file in the registration, from the checkout until the set-up has succeeded.
const UNREADY: &str = "komrad-unready";
/// Where git-crypt keeps its keys. It looks in each worktree's own git directory.
const GIT_CRYPT: &str = "git-crypt";

/// Two `git worktree add` at once can each die on the other's half-written registration.
pub fn lock_repository(context: &Context, common_dir: &Path) -> Result<Option<Lock>> {
    super::lock_on(context, "repository", common_dir)
}

/// Makes an empty folder such as `shop-fix-cart` in komrad's own, so that no other call can choose the same.
pub fn reserve_folder(context: &Context, repository: &Repository, branch: &RefName) -> Result<PathBuf> {
    let project = repository.dir()?.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let name = [plain(&project, 40), plain(&branch.to_string(), 60)].join("-");
    let name = Some(name.trim_matches(['-', '.'])).filter(|name| !name.is_empty()).unwrap_or("worktree");
    files::create_private_dir(&context.home.worktrees())?;
    let (parent, agents) = (files::resolve(&context.home.worktrees()), context.store.agents()?);
    let registered = repository.worktrees()?;
    let is_claimed = |dir: &Path| {
        agents.iter().any(|agent| agent.dir.path() == dir)
            || registered.iter().any(|listed| listed.path == dir)
    };
    let mut dir = parent.join(name);
    for number in 2.. {
        match if is_claimed(&dir) { Err(ErrorKind::AlreadyExists.into()) } else { fs::create_dir(&dir) } {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                dir = parent.join(format!("{name}-{number}"))
            }
            created => return created.cannot("create", &dir).map(|()| dir),
        }
    }
    Ok(dir)
}

/// At most `most` bytes, with nothing that a shell or a script's first line would need quoted.
fn plain(name: &str, most: usize) -> String {
    let words = name.split(|character: char| !character.is_alphanumeric() && !"._".contains(character));
    let joined = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    joined[..joined.floor_char_boundary(most)].to_owned()
}

/// With `start`, the branch is made there first. The caller holds `lock_repository`.
pub fn check_out(
    context: &Context,
    repository: &Repository,
    dir: &Path,
    branch: &RefName,
    start: Option<Oid>,
) -> Result<()> {
    context.report(ProgressEvent::Step(&format!("checking out {branch}")));
    let git = repository.git.with_deadline(&context.uninterruptible().deadline);
    start.map_or(Ok(()), |start| git.create_ref(&branch.with_prefix("refs/heads/"), start))?;
    keep_out_of_status(context, repository, dir)?;
    let keys = Some(repository.common_dir.join(GIT_CRYPT)).filter(|keys| keys.is_dir());
    let added =
        if keys.is_some() { git.add_empty_worktree(dir, branch) } else { git.add_worktree(dir, branch) };
    // A hook that fails leaves a whole checkout.
    let Some(git_dir) = git_dir_of(dir)? else { return added };
    fs::write(git_dir.join(UNREADY), "").cannot("write in", &git_dir)?;
    added?;
    let Some(keys) = keys else { return Ok(()) };
    // By a link, so that `git-crypt lock` leaves no key behind.
    entries::symlink(keys, git_dir.join(GIT_CRYPT)).cannot("write in", &git_dir)?;
    Git::in_checkout(dir, git.deadline()).fill_worktree(&git)
}

/// A worktree inside the primary checkout would be staged by its `git add -A`.
fn keep_out_of_status(context: &Context, repository: &Repository, dir: &Path) -> Result<()> {
    let primary = repository.dir()?;
    let Ok(inner) = dir.strip_prefix(&primary) else { return Ok(()) };
    let folder = RepoPath::from_relative(inner.parent().unwrap_or(inner))?;
    let ignoring = || Git::in_checkout(&primary, &context.deadline).ignoring_everything(vec![folder.clone()]);
    if repository.is_bare()? || ignoring().is_ok_and(|folders| !folders.is_empty()) {
        return Ok(());
    }
    let (info, line) = (repository.common_dir.join("info"), [b"\n/", folder.bytes(), b"/\n"].concat());
    let append = || {
        fs::create_dir_all(&info)?;
        fs::File::options().create(true).append(true).open(info.join("exclude"))?.write_all(&line)
    };
    append().cannot("write", info.join("exclude"))
}

fn git_dir_of(dir: &Path) -> Result<Option<PathBuf>> {
    Ok(LocatedWorktree::read(dir)?.registration().map(|registration| registration.git_dir.clone()))
}

/// Whether komrad made it, and has not yet got to the end of its set-up.
pub fn is_unready(dir: &Path) -> Result<bool> {
    git_dir_of(dir)?.map_or(Ok(false), |git_dir| files::exists(&git_dir.join(UNREADY)))
}

pub fn mark_ready(dir: &Path) -> Result<()> {
    let Some(mark) = git_dir_of(dir)?.map(|git_dir| git_dir.join(UNREADY)) else { return Ok(()) };
    files::optional(fs::remove_file(&mark)).map(drop).cannot("delete", &mark)
}

/// Whether a git was killed while it checked out `dir`. If so, the lock that it held is taken away, so that the
/// caller can move what is there to the trash. Git writes the index last.
pub fn unlock_if_cut_short(common_dir: &Path, dir: &Path) -> Result<bool> {
    let Some(registration) = discover::registration_of(common_dir, dir) else { return Ok(false) };
    let Registration { git_dir, .. } = &registration;
    if files::exists(&git_dir.join("index"))? {
        return Ok(false);
    }
    if registration.lock_reason()?.as_deref() != Some("initializing") {
        return files::exists(&git_dir.join(UNREADY));
    }
    fs::remove_file(git_dir.join("locked")).cannot("unlock", dir).map(|()| true)
}

/// Fills the submodules that are empty, and says where a filter is missing.
pub fn complete(context: &Context, git: &Git, dir: &Path, notes: &Notes) -> Result<()> {
    let attributes = files::read_small(&dir.join(".gitattributes")).ok().flatten().unwrap_or_default();
    for (filter, remedy) in [("lfs", "git lfs install && git lfs pull"), (GIT_CRYPT, "git-crypt unlock")] {
        if attributes.contains_str(format!("filter={filter}"))
            && git.config_value(&format!("filter.{filter}.smudge"))?.is_none()
        {
            notes.add(format!("git has no {filter} filter, so its files are not readable; run `{remedy}`"));
        }
    }
    if !files::exists(&dir.join(".gitmodules"))? {
        return Ok(());
    }
    let is_empty =
        |path: &RepoPath| fs::read_dir(path.on_disk(dir)).is_ok_and(|mut all| all.next().is_none());
    let empty: Vec<RepoPath> = git.index()?.submodules.into_iter().filter(is_empty).collect();
    if empty.is_empty() {
        return Ok(());
    }
    context.report(ProgressEvent::Step("checking out its submodules"));
    match git.check_out_submodules(&empty) {
        Err(error) if error.code != Code::DeadlineExceeded => notes.add(format!(
            "a submodule is still empty; run `git submodule update --init --recursive` ({})",
            error.message
        )),
        other => other?,
    }
    Ok(())
}
