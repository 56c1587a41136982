//! From the word that a person typed to the worktree that it means.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::discover::{self, DiscoveredWorktree, Discovery};
use super::label::{REMARKS, endings};
use super::locate::{enclosing, locate};
use super::{LocatedWorktree, Repository, canonical, sequence, worktree_around};
use crate::context::Context;
use crate::error::{Code, Error, Result, contain};
use crate::git::WorktreeRecord;
use crate::model::text::{printable, shell_word};
use crate::model::{DiskPath, Oid, RawText, RefName};
use crate::os::files;
use crate::store::AgentRow;

/// The directory that each word means. A word is a worktree's path, or any name that `list` prints for
/// it. The current repository's names come first, and a word that could mean two worktrees means neither.
pub fn resolve_all(context: &Context, words: &[RawText]) -> Result<Vec<PathBuf>> {
    resolve(context, words, |path| Ok(locate(context, path)?.dir))
}

/// As `resolve_all`, but a path may also be that of a folder in the worktree.
pub fn resolve_within(context: &Context, word: &RawText) -> Result<PathBuf> {
    Ok(resolve(context, std::slice::from_ref(word), |path| enclosing(context, path))?.remove(0))
}

/// As `resolve_within`, or else the one worktree that has `word` in its name, in any letter case. Only for a
/// command that changes nothing.
pub fn resolve_part(context: &Context, word: &RawText) -> Result<PathBuf> {
    let is_a_path =
        !matches!(context.home.expand(word.path()).components().next(), Some(Component::Normal(_)));
    if is_a_path {
        return resolve_within(context, word);
    }
    for repo in [Some(Path::new(".")), None] {
        let known = Known::read(context, discover::within(context, repo))?;
        let whole = known.named(word);
        if whole.is_empty() {
            known.refuse_if_deleted(word, word.path())?;
        }
        let ways =
            [whole, known.in_folder(word.path()), known.with_part(word, false), known.with_part(word, true)];
        let Some(mut meanings) = ways.into_iter().find(|meanings| !meanings.is_empty()) else { continue };
        if meanings.len() > 1 {
            let names: Vec<String> = meanings.iter().map(|dir| known.describe(dir)).collect();
            return Err(Code::InvalidArgument.with(format!("'{word}' could mean {}", names.join(" or "))));
        }
        return Ok(meanings.pop_first().unwrap_or_default());
    }
    resolve_all(context, std::slice::from_ref(word)).map(|mut dirs| dirs.remove(0)).map_err(|error| {
        match is_a_branch(context, word) {
            true => error,
            false => {
                error.code.with(format!("no worktree has '{word}' in its name; `komrad list` shows them"))
            }
        }
    })
}

/// The folder of the worktree at `dir` that matches the current one, if that is in the same repository. Else `dir`.
pub fn same_folder_in(dir: &Path) -> PathBuf {
    let repository_of = |top: &Path| Some(LocatedWorktree::read(top).ok()?.common_dir()?.to_owned());
    let twin = || {
        let current = canonical(Path::new(".")).ok()?;
        let top = worktree_around(&current).filter(|top| repository_of(top) == repository_of(dir))?;
        let twin = canonical(&dir.join(current.strip_prefix(top).ok()?)).ok()?;
        // A link may lead out of the worktree, and a folder may be another worktree.
        (twin.is_dir() && worktree_around(&twin) == Some(dir)).then_some(twin)
    };
    twin().unwrap_or_else(|| dir.to_owned())
}

pub enum Target {
    Worktree(PathBuf),
    /// One that no worktree has checked out, and its tip.
    Branch(Arc<Repository>, RefName, Oid),
}

/// For `shop:fix`, as `clean --all` prints it: the one known repository in a folder called `shop`, and `fix`.
fn in_named_repository(context: &Context, word: &RawText) -> Result<Option<(Repository, RefName)>> {
    let Some((folder, name)) = word.bytes().rsplit_once_str(":") else { return Ok(None) };
    let known = context.store.repositories()?.into_iter();
    let known = known.filter_map(|it| {
        Repository::at(context, it.git_dir.path(), it.checkout.as_ref().map(DiskPath::path)).ok()?
    });
    let mut fitting = Vec::from_iter(known.filter(|it| is_called(it, folder)));
    Ok(fitting.pop().filter(|_| fitting.is_empty()).map(|repository| (repository, RefName::from_bytes(name))))
}

fn is_called(repository: &Repository, folder: &[u8]) -> bool {
    repository.dir().is_ok_and(|dir| dir.file_name().is_some_and(|name| name.as_encoded_bytes() == folder))
}

/// `drop` accepts nearly every risk, so in a repository a bare name never means a worktree of another. `.` is the
/// worktree around the current folder.
pub fn to_drop(context: &Context, word: &RawText) -> Result<Target> {
    let target = worktree_or_branch(context, word, |word| {
        if word.bytes() == b"." {
            return resolve_within(context, word);
        }
        let dir = resolve_all(context, std::slice::from_ref(word))?.remove(0);
        let says_where = context.home.expand(word.path()).is_dir() || word.bytes().contains(&b':');
        let theirs = LocatedWorktree::read(&dir)?;
        match Repository::around(context, Path::new(".")) {
            Ok(here) if !says_where && theirs.common_dir().is_some_and(|it| it != here.common_dir) => {
                Err(Code::NotFound.with(format!(
                    "this repository has no '{word}'; for another's, run `komrad drop {}`",
                    shell_word(&dir)
                )))
            }
            _ => Ok(dir),
        }
    });
    match target {
        Err(error) if error.code == Code::NotFound => branch_left_behind(context, word).ok_or(error),
        target => target,
    }
}

/// The branch of this repository's one agent of that name or id, if its worktree is gone and no other has it.
fn branch_left_behind(context: &Context, word: &RawText) -> Option<Target> {
    let (here, mut agents) =
        (Repository::around(context, Path::new(".")).ok()?, context.store.agents().ok()?);
    agents.retain(|it| it.git_dir.path() == here.common_dir && is_named(it, word));
    let agent = agents.pop().filter(|agent| agents.is_empty() && !agent.dir.path().exists())?;
    worktree_or_branch(context, &RawText::new(agent.branch), |_| Err(Code::NotFound.with("it is in use")))
        .ok()
}

fn is_named(agent: &AgentRow, word: &RawText) -> bool {
    spells(word, &agent.name) || word.bytes() == agent.id.as_bytes()
}

/// A paused rebase or bisect detaches HEAD, and git still keeps the branch for that worktree.
pub fn holds(listed: &WorktreeRecord, branch: &RefName) -> bool {
    match &listed.head.branch {
        Some(own) => own == branch,
        None => LocatedWorktree::read(&listed.path).is_ok_and(|located| awaited(&located).contains(branch)),
    }
}

fn awaited(located: &LocatedWorktree) -> Vec<RefName> {
    located.registration().and_then(|it| sequence::branches_awaited(&it.git_dir).ok()).unwrap_or_default()
}

/// A branch of the current repository comes before a worktree of another.
pub fn worktree_or_branch(
    context: &Context,
    word: &RawText,
    as_worktree: impl Fn(&RawText) -> Result<PathBuf>,
) -> Result<Target> {
    let named = in_named_repository(context, word)?;
    let here =
        || Some((Repository::around(context, Path::new(".")).ok()?, RefName::from_bytes(word.bytes())));
    let Some((repository, name)) = named.or_else(here) else {
        return as_worktree(word).map(Target::Worktree);
    };
    let Some(tip) = repository.refs()?.branch(&name) else { return as_worktree(word).map(Target::Worktree) };
    let mut holders = repository.worktrees()?.iter().filter(|listed| holds(listed, &name));
    if !holders.any(|listed| listed.path.exists()) {
        return Ok(Target::Branch(Arc::new(repository), name, tip));
    }
    // A branch called `docs` comes before the folder `docs`, unless that is a worktree too.
    let is_a_mere_folder = word.path().is_dir() && locate(context, word.path()).is_err();
    Ok(Target::Worktree(match is_a_mere_folder {
        true => resolve_all(context, std::slice::from_ref(word))?.remove(0),
        false => as_worktree(word)?,
    }))
}

fn resolve(
    context: &Context,
    words: &[RawText],
    as_path: impl Fn(&Path) -> Result<PathBuf>,
) -> Result<Vec<PathBuf>> {
    let everywhere = LazyCell::new(|| Known::read(context, discover::everywhere(context)));
    let nearby = LazyCell::new(|| match Repository::around(context, Path::new(".")) {
        Ok(_) => Known::read(context, discover::in_repository(context, Path::new("."))).map(Some),
        Err(_) => Ok(None),
    });
    let resolve_one = |word: &RawText| {
        let path = context.home.expand(word.path());
        let dir = contain(as_path(&path))?;
        let is_plainly_a_path = !matches!(path.components().next(), Some(Component::Normal(_)));
        if dir.as_ref().map_or_else(|error| error.code == Code::InvalidArgument, |_| is_plainly_a_path) {
            return dir;
        }
        let nearby = nearby.as_ref().map_err(Error::clone)?.as_ref();
        let everywhere = || everywhere.as_ref().map_err(Error::clone);
        let first = nearby.map_or_else(everywhere, Ok)?;
        let mut meanings = first.named(word);
        meanings.extend(dir.as_ref().ok().cloned());
        // Neither a folder here nor a worktree that is gone passes its name on to another worktree.
        if meanings.is_empty() && !path.is_dir() {
            first.refuse_if_deleted(word, &path)?;
            meanings = first.in_folder(&path);
            if meanings.is_empty() {
                meanings = everywhere()?.named(word);
            }
            if meanings.is_empty() {
                everywhere()?.refuse_if_deleted(word, &path)?;
                meanings = everywhere()?.in_folder(&path);
            }
        }
        match (meanings.pop_first(), dir) {
            (Some(only), _) if meanings.is_empty() => Ok(only),
            (Some(one), _) => Err(ambiguous(word, [one].into_iter().chain(meanings))),
            (None, Err(error)) if is_a_branch(context, word) => Err(error.code.with(format!(
                "the branch {word} has no worktree; `komrad new {0}` makes one, and `komrad drop {0}` deletes it",
                shell_word(word)
            ))),
            (None, Err(error)) if !is_plainly_a_path && !path.is_dir() => Err(error.code.with(format!(
                "{}, and no worktree has a branch, a folder or an agent of that name",
                error.message
            ))),
            (None, dir) => dir,
        }
    };
    words.iter().map(resolve_one).collect()
}

fn is_a_branch(context: &Context, word: &RawText) -> bool {
    let refs = Repository::around(context, Path::new(".")).and_then(|repository| repository.refs());
    refs.is_ok_and(|refs| refs.branch(&RefName::from_bytes(word.bytes())).is_some())
}

fn ambiguous(word: &RawText, meanings: impl Iterator<Item = PathBuf>) -> Error {
    let meanings: Vec<String> = meanings.map(|dir| dir.display().to_string()).collect();
    Code::InvalidArgument.with(format!("'{word}' could mean {}; give the full path", meanings.join(" or ")))
}

struct Known {
    discovery: Discovery,
    agents: Vec<AgentRow>,
}

impl Known {
    fn read(context: &Context, discovery: Result<Discovery>) -> Result<Known> {
        Ok(Known { discovery: contain(discovery)?.unwrap_or_default(), agents: context.store.agents()? })
    }

    fn dirs(&self, wanted: impl Fn(&DiscoveredWorktree) -> bool) -> BTreeSet<PathBuf> {
        self.discovery
            .found
            .iter()
            .filter(|found| wanted(found))
            .map(|found| found.located.dir.clone())
            .collect()
    }

    /// By branch, by the label of one that has no branch, or by agent.
    fn named(&self, word: &RawText) -> BTreeSet<PathBuf> {
        // An occupant that has been archived is printed nowhere.
        let shown = self.agents.iter().filter(|agent| agent.is_live() || !agent.occupant);
        let of_agents: BTreeSet<&Path> =
            shown.filter(|agent| is_named(agent, word)).map(|agent| agent.dir.path()).collect();
        self.dirs(|found| {
            let dir = found.located.dir.as_path();
            let word = match word.bytes().rsplit_once_str(":").zip(found.opened()) {
                Some(((folder, name), opened)) if is_called(&opened.repository, folder) => {
                    &RawText::from_bytes(name)
                }
                _ => word,
            };
            let text = word.to_string();
            let folder =
                REMARKS.iter().find_map(|it| text.strip_suffix(it)).map_or(word.clone(), RawText::new);
            of_agents.contains(dir)
                || match found.opened().and_then(|opened| opened.head.branch.as_ref()) {
                    Some(branch) => spells(word, branch),
                    None => {
                        ends_in(dir, &folder) || awaited(&found.located).iter().any(|it| spells(word, it))
                    }
                }
        })
    }

    /// By its branch or its agent; `or_folder` adds the folder's name, much of which its neighbours share.
    fn with_part(&self, word: &RawText, or_folder: bool) -> BTreeSet<PathBuf> {
        let part = word.to_string().to_lowercase();
        let has_it = |name: String| !part.is_empty() && name.to_lowercase().contains(&part);
        let of_agents = self.agents.iter().filter(|agent| agent.is_live() && has_it(agent.name.clone()));
        let of_agents: BTreeSet<&Path> = of_agents.map(|agent| agent.dir.path()).collect();
        self.dirs(|found| {
            let (dir, branch) =
                (&found.located.dir, found.opened().and_then(|opened| opened.head.branch.as_ref()));
            let folder = dir.file_name().filter(|_| or_folder || branch.is_none());
            of_agents.contains(dir.as_path())
                || branch.is_some_and(|branch| has_it(branch.to_string()))
                || (branch.is_none() && awaited(&found.located).iter().any(|it| has_it(it.to_string())))
                || folder.is_some_and(|folder| has_it(folder.display().to_string()))
        })
    }

    fn describe(&self, dir: &Path) -> String {
        let found = self.discovery.found.iter().find(|found| found.located.dir == dir);
        match found.and_then(|found| found.opened()?.head.branch.as_ref()) {
            Some(branch) => format!("{branch} ({})", dir.display()),
            None => dir.display().to_string(),
        }
    }

    /// By the end of the directory, or the whole of it as a narrow table cuts it.
    fn in_folder(&self, path: &Path) -> BTreeSet<PathBuf> {
        let word = &RawText::new(path);
        self.dirs(|found| ends_in(&found.located.dir, word) || spells(word, &found.located.dir))
    }

    fn refuse_if_deleted(&self, word: &RawText, path: &Path) -> Result<()> {
        let path = files::resolve(path);
        let mut deleted = self.discovery.deleted.iter();
        let Some(gone) = deleted.find(|gone| {
            gone.path == path || gone.head.branch.as_ref().map(RefName::bytes) == Some(word.bytes())
        }) else {
            return Ok(());
        };
        Err(Code::NotFound.with(format!(
            "the worktree {} is gone; `komrad clean` drops its registration once idle, or if it was \
             moved, run `git worktree repair` where it is now",
            shell_word(&gone.path)
        )))
    }
}

fn ends_in(dir: &Path, word: &RawText) -> bool {
    dir.ends_with(word) && !word.is_empty() || endings(dir).into_iter().any(|ending| spells(word, ending))
}

/// Whether `word` is `name`, as it is or as a table prints it: escaped, and perhaps with `…` for its middle.
fn spells(word: &RawText, name: impl AsRef<OsStr>) -> bool {
    let (typed, printed) = (word.to_string(), printable(name.as_ref().display()));
    let is_cut = typed.split_once('…').is_some_and(|(start, end)| {
        !start.is_empty() && printed.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
    });
    word.bytes() == name.as_ref().as_encoded_bytes() || typed == printed || is_cut
}
