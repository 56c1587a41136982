//! What deleting a directory would destroy or disturb. Each check reads what the report has gathered, and
//! one that cannot be made becomes an `unchecked` risk, never silence.

mod commits;
mod copies;
mod hidden_edits;
mod ignored;
mod in_use;
mod live_sessions;
mod nested;
mod registration;
mod uncommitted;
mod unreadable;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use self::commits::modules_in;
pub use self::copies::{CopyIndex, is_still_a_copy};
use self::ignored::Ignored;
use self::nested::Nested;
pub use self::nested::Submodule;
pub use self::registration::standing_lock;
use crate::context::Context;
use crate::disk::Walk;
use crate::error::{Result, contain};
use crate::git::{Git, Index, Status, Tracked};
use crate::model::{RepoPath, Risk, RiskKind};
use crate::presence::{Occasion, Presence};
use crate::status;
use crate::worktree::{LocatedWorktree, OpenedWorktree};

/// What is known of the worktree.
pub struct RiskInput<'a> {
    pub located: &'a LocatedWorktree,
    /// `None` where the directory has no registration of its own.
    pub opened: Option<&'a OpenedWorktree>,
    /// `None` where git has no index to compare the files with.
    pub tracked: Option<&'a Tracked>,
    pub walk: &'a Walk,
    pub presence: &'a Presence,
    /// Whether the commits of HEAD have. It is seldom asked.
    pub has_landed: &'a dyn Fn() -> Result<bool>,
}

/// What the risks depend on, beside the worktree itself.
pub struct RiskOptions<'a> {
    pub occasion: Occasion,
    /// Worktrees that a dry run has taken already, and that count as gone.
    pub gone: &'a BTreeSet<PathBuf>,
    pub copies: &'a CopyIndex,
}

#[derive(Default)]
pub struct Assessment {
    /// In the order of `RiskKind`.
    pub risks: Vec<Risk>,
    /// Whether one of them is there because git or the disk failed.
    pub failed: bool,
    /// Whole only when removing.
    pub ignored: Ignored,
    pub submodules: Vec<Submodule>,
}

/// The worktree itself or one of its submodules: a set of files with an index of its own.
struct Scope<'a> {
    /// Relative to the worktree.
    prefix: RepoPath,
    git: &'a Git,
    git_dir: PathBuf,
    status: &'a Status,
    index: &'a Index,
}

impl<'a> Scope<'a> {
    fn of(opened: &'a OpenedWorktree, status: &'a Status, index: &'a Index) -> Scope<'a> {
        Scope {
            prefix: RepoPath::default(),
            git: &opened.git,
            git_dir: opened.registration.git_dir.clone(),
            status,
            index,
        }
    }

    fn within(&self, path: &RepoPath) -> RepoPath {
        self.prefix.join(path)
    }

    /// As a walk of the worktree spells it.
    fn relative(&self, path: &RepoPath) -> PathBuf {
        self.within(path).on_disk("")
    }
}

/// The risks that are known with no walk of the disk. They alone decide whether a worktree is finished.
pub fn without_walk(
    context: &Context,
    located: &LocatedWorktree,
    opened: Option<&OpenedWorktree>,
    status: Option<&Status>,
    presence: &Presence,
) -> Result<Vec<Risk>> {
    let mut checks = of_presence(presence, opened, &BTreeSet::new());
    checks.push(registration::check(context, located));
    checks.extend(opened.zip(status).map(|(opened, status)| under_way(context, opened, status)));
    Ok(gather(checks)?.risks)
}

/// Those of them that are about work which is uncommitted or part-way.
pub fn under_way(context: &Context, opened: &OpenedWorktree, status: &Status) -> Result<Vec<Risk>> {
    let checks = match status::unwatched_entries(context, opened) {
        Ok(index) => of_work_under_way(&opened.dir, &[Scope::of(opened, status, &index)]).into(),
        Err(error) => vec![Err(error)],
    };
    Ok(gather(checks)?.risks)
}

/// Every risk. A new one is a `RiskKind`, a file here, and a line among these checks.
pub fn assess(context: &Context, input: &RiskInput, options: &RiskOptions) -> Result<Assessment> {
    let RiskInput { located, presence, walk, .. } = *input;
    let dir = &located.dir;
    let mut checks = of_presence(presence, input.opened, options.gone);
    checks.extend([
        registration::check(context, located),
        Ok(in_use::writers_by_another_name(presence, &walk.shared)),
        unreadable::check(dir, walk),
    ]);
    let mut nested = match Nested::find(context, input) {
        Ok(nested) => nested,
        Err(error) => return gather(checks.into_iter().chain([Err(error)]).collect()),
    };
    let mut ignored = Ignored::default();
    if let (Some(opened), Some(tracked)) = (input.opened, input.tracked) {
        let mut scopes = vec![Scope::of(opened, &tracked.status, &tracked.index)];
        scopes.extend(nested.submodules.iter().map(|(at, git, tracked)| Scope {
            prefix: at.path.clone(),
            git,
            git_dir: opened.registration.git_dir.join(&at.git_dir),
            status: &tracked.status,
            index: &tracked.index,
        }));
        checks.extend(of_work_under_way(dir, &scopes));
        checks.push(commits::check(opened, input.has_landed));
        match ignored::sort(context, opened, &scopes, &nested, options) {
            Ok(sorted) => ignored = sorted,
            Err(error) => checks.push(Err(error)),
        }
        checks.push(Ok(ignored.risks()));
        checks.push(nested.excuse_dependencies(context, dir, &ignored.output).map(|()| Vec::new()));
    }
    checks.push(nested.risks(dir, options.gone));
    let submodules = nested.submodules.into_iter().map(|(submodule, ..)| submodule).collect();
    Ok(Assessment { ignored, submodules, ..gather(checks)? })
}

/// The risks of who and what uses it, once the worktrees at `gone` are gone.
pub fn of_use(
    presence: &Presence,
    opened: Option<&OpenedWorktree>,
    gone: &BTreeSet<PathBuf>,
) -> Result<Vec<Risk>> {
    Ok(gather(of_presence(presence, opened, gone))?.risks)
}

/// Those of `of_use` that remain when every process in sight has ended.
pub fn of_unseen_use(
    presence: &Presence,
    opened: Option<&OpenedWorktree>,
    gone: &BTreeSet<PathBuf>,
) -> Result<Vec<Risk>> {
    let doubts = in_use::processes(presence)?.into_iter().filter(|risk| risk.is_doubt);
    Ok(doubts.chain(in_use::references(presence, opened, gone)?).collect())
}

fn of_presence(
    presence: &Presence,
    opened: Option<&OpenedWorktree>,
    gone: &BTreeSet<PathBuf>,
) -> Vec<Result<Vec<Risk>>> {
    vec![
        Ok(in_use::agents(&presence.agents)),
        Ok(live_sessions::check(&presence.sessions)),
        in_use::processes(presence),
        in_use::references(presence, opened, gone),
    ]
}

fn of_work_under_way(dir: &Path, scopes: &[Scope]) -> [Result<Vec<Risk>>; 3] {
    [uncommitted::paths(dir, scopes), hidden_edits::check(dir, scopes), uncommitted::sequences(scopes)]
}

fn gather(checks: Vec<Result<Vec<Risk>>>) -> Result<Assessment> {
    let mut assessment = Assessment::default();
    for check in checks {
        match contain(check)? {
            Ok(risks) => assessment.risks.extend(risks),
            Err(error) => {
                assessment.failed = true;
                assessment.risks.push(RiskKind::Unchecked.with(error.message, Vec::new()));
            }
        }
    }
    assessment.risks.sort_by_key(|risk| risk.kind);
    Ok(assessment)
}

/// No risk if there are no paths. `describe` is given their number, and the first few as words.
fn about(
    kind: RiskKind,
    mut paths: Vec<RepoPath>,
    describe: impl FnOnce(usize, String) -> String,
) -> Vec<Risk> {
    paths.sort();
    paths.dedup();
    let mut examples: Vec<String> = paths.iter().take(3).map(RepoPath::to_string).collect();
    examples.extend((paths.len() > 3).then(|| "…".to_owned()));
    let message = describe(paths.len(), examples.join(", "));
    if paths.is_empty() { Vec::new() } else { vec![kind.with(message, paths)] }
}

/// Whether `path` is a symlink to something outside `dir`. It holds nothing that is not elsewhere.
fn leads_out(dir: &Path, path: &Path) -> bool {
    crate::presence::target_of(&dir.join(path)).is_some_and(|target| !target.starts_with(dir))
}
