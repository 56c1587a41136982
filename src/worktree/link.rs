//! How a directory is tied to its repository, read off the `.git` link and the link back.
//!
//! Git checks neither direction for us. It lists a worktree whose repository has moved as healthy,
//! and inside a `cp -r` copy it answers with the original's HEAD and index.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::paths::MAX_PATH_BYTES;
use crate::error::{IoContext, Result};
use crate::model::Oid;
use crate::model::text::{path_for_git, path_from_bytes};
use crate::os::files;

#[derive(Clone, Debug)]
pub struct LocatedWorktree {
    /// Canonical.
    pub dir: PathBuf,
    pub link: Link,
}

#[derive(Clone, Debug)]
pub enum Link {
    Own(Registration),
    /// The registration is that of `owner`, which still uses it.
    Borrowed {
        registration: Registration,
        owner: PathBuf,
    },
    /// `.git` names a git directory that is not there, or that git cannot use.
    Lost {
        git_dir: PathBuf,
    },
    /// There is no `.git`, or it names nothing.
    Absent,
}

#[derive(Clone, Debug)]
pub struct Registration {
    /// Where this checkout's HEAD and index are.
    pub git_dir: PathBuf,
    /// Where the repository's objects and refs are.
    pub common_dir: PathBuf,
    /// The path that `git worktree list` shows, which after a move is the old one.
    pub listed_as: Option<PathBuf>,
}

impl Registration {
    pub fn is_primary(&self) -> bool {
        self.git_dir == self.common_dir
    }

    /// The reason given to `git worktree lock`, which may be empty.
    pub fn lock_reason(&self) -> Result<Option<String>> {
        Ok(files::read_small(&self.git_dir.join("locked"))?
            .map(|reason| reason.trim_ascii().to_str_lossy().into()))
    }

    /// The registration in `git_dir`, if that is a whole one.
    pub fn at(git_dir: &Path) -> Result<Option<Registration>> {
        let pointer = |name| Ok(files::read_small(&git_dir.join(name))?.and_then(|text| path_in(&text)));
        let common_dir = pointer("commondir")?
            .map_or_else(|| git_dir.to_owned(), |path| files::resolve(&git_dir.join(path)));
        if !files::exists(&git_dir.join("HEAD"))? || !files::exists(&common_dir.join("objects"))? {
            return Ok(None);
        }
        if common_dir != git_dir && !is_usable_head(&git_dir.join("HEAD"))? {
            return Ok(None);
        }
        let back_link = if common_dir == git_dir { None } else { pointer("gitdir")? };
        let listed_as =
            back_link.and_then(|dot_git: PathBuf| Some(absolute_from(git_dir, dot_git.parent()?)));
        Ok(Some(Registration { git_dir: git_dir.to_owned(), common_dir, listed_as }))
    }
}

/// By git's own test, which a crash or a full disk can leave a registration failing.
fn is_usable_head(head: &Path) -> Result<bool> {
    if !head.is_file() {
        return Ok(head.is_symlink());
    }
    let text = files::read_small(head)?.unwrap_or_default();
    let names_a_ref = text.strip_prefix(b"ref:").is_some_and(|name| name.trim_ascii().starts_with(b"refs/"));
    Ok(names_a_ref || text.get(..40).and_then(Oid::from_hex).is_some() || head.is_symlink())
}

/// A path may hold a newline, so only those at the end are cut.
fn path_in(text: &[u8]) -> Option<PathBuf> {
    let end = text.iter().rposition(|byte| !b"\r\n".contains(byte)).map_or(0, |last| last + 1);
    (end <= MAX_PATH_BYTES).then(|| path_from_bytes(&text[..end]))
}

/// Older gits list a relative back link as it is written, which is from the registration.
pub fn listed_path(common_dir: &Path, printed: &Path) -> PathBuf {
    absolute_from(&common_dir.join("worktrees/any"), printed)
}

fn absolute_from(dir: &Path, path: &Path) -> PathBuf {
    if path.is_absolute() { files::as_on_disk(path) } else { files::resolve(&dir.join(path)) }
}

/// The git directory that the `.git` in `dir` is or names, whether or not it exists.
fn git_dir_of(dir: &Path) -> Result<Option<PathBuf>> {
    let dot_git = dir.join(".git");
    let Some(metadata) = files::optional(dot_git.metadata()).cannot("look at", &dot_git)? else {
        return Ok(None);
    };
    if metadata.is_dir() {
        return Ok(Some(files::resolve(&dot_git)));
    }
    Ok(target_of(&files::read_small(&dot_git)?.unwrap_or_default(), dir))
}

/// The git directory that a `.git` file with this text names, when it is in `dir`.
pub fn target_of(text: &[u8], dir: &Path) -> Option<PathBuf> {
    Some(files::resolve(&dir.join(path_in(text.strip_prefix(b"gitdir: ")?)?)))
}

pub fn write_link(dot_git: &Path, git_dir: &Path) -> Result<()> {
    files::write_atomically(dot_git, &[&b"gitdir: "[..], &path_for_git(git_dir), b"\n"].concat())
}

/// The git directory that the worktree at `top` shares with the others of its repository.
pub fn repository_of(top: &Path) -> Option<PathBuf> {
    Some(LocatedWorktree::read(top).ok()?.common_dir()?.to_owned())
}

impl LocatedWorktree {
    /// `dir` is canonical.
    pub fn read(dir: &Path) -> Result<LocatedWorktree> {
        Ok(LocatedWorktree { dir: dir.to_owned(), link: LocatedWorktree::link_of(dir)? })
    }

    fn link_of(dir: &Path) -> Result<Link> {
        let Some(git_dir) = git_dir_of(dir)? else { return Ok(Link::Absent) };
        let Some(registration) = Registration::at(&git_dir)? else { return Ok(Link::Lost { git_dir }) };
        let elsewhere = registration.listed_as.as_deref().filter(|listed| *listed != dir).map(files::resolve);
        // If the listed directory no longer uses the registration, this one is it, moved.
        Ok(match elsewhere.filter(|owner| owner != dir) {
            Some(owner) if git_dir_of(&owner).map_or(true, |theirs| theirs == Some(git_dir)) => {
                Link::Borrowed { registration, owner }
            }
            _ => Link::Own(registration),
        })
    }

    pub fn registration(&self) -> Option<&Registration> {
        match &self.link {
            Link::Own(registration) => Some(registration),
            _ => None,
        }
    }

    pub fn is_primary(&self) -> bool {
        self.registration().is_some_and(Registration::is_primary)
    }

    /// The repository's common git directory, or where it used to be.
    pub fn common_dir(&self) -> Option<&Path> {
        match &self.link {
            Link::Own(registration) | Link::Borrowed { registration, .. } => Some(&registration.common_dir),
            Link::Lost { git_dir } => Some(
                git_dir
                    .parent()
                    .filter(|parent| parent.ends_with("worktrees"))
                    .and_then(Path::parent)
                    .unwrap_or(git_dir),
            ),
            Link::Absent => None,
        }
    }

    /// What is wrong with the git directory that `.git` names, and the remedy.
    pub fn damage(&self) -> Option<String> {
        let (Link::Lost { git_dir }, Some(common_dir)) = (&self.link, self.common_dir()) else { return None };
        let repository = folder_of(common_dir).display();
        Some(if git_dir.exists() {
            format!("its git directory {} is damaged; check the HEAD there", git_dir.display())
        } else if !self.is_linked() {
            format!("its git directory {} is gone; look through it", git_dir.display())
        } else if common_dir.exists() {
            format!("{repository} has no record of it, so git cannot say what is committed; look through it")
        } else {
            format!(
                "its repository is no longer at {repository}; if that has moved, go there and run \
                 `git worktree repair`, adding the path of any worktree that moved with it"
            )
        })
    }

    /// Whether this is, or was, a worktree added to a repository, and not a clone or a submodule.
    pub fn is_linked(&self) -> bool {
        match &self.link {
            Link::Own(registration) | Link::Borrowed { registration, .. } => !registration.is_primary(),
            Link::Lost { git_dir } => self.common_dir() != Some(git_dir),
            Link::Absent => false,
        }
    }
}

/// The checkout that a common git directory belongs to, going by its name alone.
pub fn folder_of(common_dir: &Path) -> &Path {
    common_dir.parent().filter(|_| common_dir.ends_with(".git")).unwrap_or(common_dir)
}
