//! What deleting a directory would destroy or disturb. Each check reads the call's own survey, and
//! one that cannot be made becomes an `unchecked` risk, never silence.

mod commits;
mod hidden_edits;
mod ignored;
mod in_use;
mod live_sessions;
mod nested;
mod rebuildable;
mod registration;
mod uncommitted;
mod unreadable;

use std::path::{Path, PathBuf};

use self::nested::Nested;
pub use self::nested::Submodule;
use crate::context::Context;
use crate::error::{Result, contain};
use crate::git::{Git, Status};
use crate::model::{OsText, Risk, RiskKind};
use crate::presence::{Occasion, Presence};
use crate::worktree::{LocatedWorktree, OpenedWorktree, Survey, Tracked};

#[derive(Default)]
pub struct Assessment {
    /// In the order of `RiskKind`.
    pub risks: Vec<Risk>,
    /// What a build brings back, relative to the directory. Whole only when removing.
    pub rebuildable: Vec<PathBuf>,
    pub submodules: Vec<Submodule>,
}

/// The worktree itself or one of its submodules: a set of files with an index of its own.
struct Scope<'a> {
    /// Relative to the worktree.
    prefix: &'a Path,
    git: &'a Git,
    git_dir: PathBuf,
    tracked: &'a Tracked,
}

impl Scope<'_> {
    fn within(&self, path: &OsText) -> OsText {
        OsText::new(self.prefix.join(path))
    }
}

pub fn assess(
    context: &Context,
    located: &LocatedWorktree,

    survey: &Survey,
    presence: &Presence,
    _base: Option<&OsText>,
    occasion: Occasion,
) -> Result<Assessment> {
    let mut assessment = Assessment::default();
    let dir = &located.dir;
    let mut checks = vec![
        registration::check(context, located),
        Ok(in_use::agents(&presence.agents)),
        Ok(live_sessions::check(&presence.sessions)),
        in_use::processes(presence),
        unreadable::check(dir, survey),
    ];
    match contain(Nested::find(context, located, survey))? {
        Err(error) => checks.push(Err(error)),
        Ok(nested) => {
            checks.push(Ok(nested.risks()));
            if let (Some(opened), Some(tracked)) = (&survey.opened, &survey.tracked) {
                let git_dir = &opened.registration.git_dir;
                let mut scopes = vec![Scope {
                    prefix: Path::new(""),
                    git: &opened.git,
                    git_dir: git_dir.clone(),
                    tracked,
                }];
                scopes.extend(nested.submodules.iter().map(|(at, git, tracked)| Scope {
                    prefix: &at.path,
                    git,
                    git_dir: git_dir.join(&at.git_dir),
                    tracked,
                }));
                checks.extend([
                    uncommitted::paths(dir, &scopes),
                    hidden_edits::check(dir, &scopes),
                    commits::check(opened),
                    uncommitted::sequences(&scopes),
                ]);
                let sorted =
                    ignored::sort(context, opened, &scopes, &survey.walk.landmarks, &nested, occasion);
                checks.push(sorted.map(|(risks, rebuildable)| {
                    assessment.rebuildable = rebuildable;
                    risks
                }));
            }
            assessment.submodules = nested.submodules.into_iter().map(|(submodule, ..)| submodule).collect();
        }
    }
    for check in checks {
        let risks =
            contain(check)?.unwrap_or_else(|error| vec![RiskKind::Unchecked.with(error.message, Vec::new())]);
        assessment.risks.extend(risks);
    }
    assessment.risks.sort_by_key(|risk| risk.kind);
    Ok(assessment)
}

/// The risks that are known with no walk of the disk. They alone decide whether a worktree is finished.
pub fn without_walk(
    context: &Context,
    located: &LocatedWorktree,
    opened: Option<&OpenedWorktree>,
    status: Option<&Status>,
    presence: &Presence,
) -> Result<Vec<Risk>> {
    let mut risks = [
        registration::check(context, located)?,
        in_use::agents(&presence.agents),
        in_use::processes(presence)?,
        live_sessions::check(&presence.sessions),
    ]
    .concat();
    if let Some((opened, status)) = opened.zip(status) {
        let tracked = Tracked { status: status.clone(), index: Default::default() };
        let git_dir = opened.registration.git_dir.clone();
        let scopes = [Scope { prefix: Path::new(""), git: &opened.git, git_dir, tracked: &tracked }];
        risks.extend([uncommitted::paths(&located.dir, &scopes)?, uncommitted::sequences(&scopes)?].concat());
    }
    risks.sort_by_key(|risk| risk.kind);
    Ok(risks)
}

/// No risk if there are no paths. `describe` is given the first few, as words.
fn about(
    kind: RiskKind,
    mut paths: Vec<OsText>,
    describe: impl FnOnce(usize, String) -> String,
) -> Vec<Risk> {
    paths.sort();
    paths.dedup();
    let mut examples: Vec<String> = paths.iter().take(3).map(OsText::to_string).collect();
    examples.extend((paths.len() > 3).then(|| "…".to_owned()));
    let message = describe(paths.len(), examples.join(", "));
    if paths.is_empty() { Vec::new() } else { vec![kind.with(message, paths)] }
}
