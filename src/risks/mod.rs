//! What deleting a directory would destroy or disturb. Each check reads the call's own survey, and
//! one that cannot be made becomes an `unchecked` risk, never silence.

mod commits;
mod hidden;
mod ignored;
mod nested;
mod processes;
mod rebuildable;

use std::path::{Path, PathBuf};

use self::nested::Nested;
pub use self::nested::Submodule;
use crate::context::Context;
use crate::error::{IoContext, Result, contain};
use crate::git::Git;
use crate::model::text::{counted, shell_word};
use crate::model::{Name, Risk, RiskKind};
use crate::os::{files, platform};
use crate::store::AgentRow;
use crate::worktree::sequence::Sequence;
use crate::worktree::{Checkout, Link, Survey, Tracked, Working, discover};

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Reading,
    Removing,
}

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
    fn within(&self, path: &Name) -> Name {
        Name::new(self.prefix.join(path))
    }
}

/// `agents` are those whose directory this is.
pub fn assess(
    context: &Context,
    checkout: &Checkout,
    working: Option<&Working>,
    survey: &Survey,
    agents: &[AgentRow],
    occasion: Occasion,
) -> Result<Assessment> {
    let mut assessment = Assessment::default();
    let dir = &checkout.dir;
    let mut checks = vec![
        registration(context, checkout),
        Ok(occupied(agents)),
        processes::check(dir, occasion),
        out_of_sight(dir, survey),
    ];
    match contain(Nested::find(context, checkout, survey))? {
        Err(error) => checks.push(Err(error)),
        Ok(nested) => {
            checks.push(Ok(nested.risks()));
            if let (Some(working), Some(tracked)) = (working, &survey.tracked) {
                let git_dir = &working.registration.git_dir;
                let mut scopes = vec![Scope {
                    prefix: Path::new(""),
                    git: &working.git,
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
                    uncommitted(dir, &scopes),
                    hidden::check(dir, &scopes),
                    commits::check(working),
                    sequences(&scopes),
                ]);
                let sorted =
                    ignored::sort(context, working, &scopes, &survey.walk.landmarks, &nested, occasion);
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

/// No risk if there are no paths. `describe` is given the first few, as words.
fn about(kind: RiskKind, mut paths: Vec<Name>, describe: impl FnOnce(usize, String) -> String) -> Vec<Risk> {
    paths.sort();
    paths.dedup();
    let mut examples: Vec<String> = paths.iter().take(3).map(Name::to_string).collect();
    examples.extend((paths.len() > 3).then(|| "…".to_owned()));
    let message = describe(paths.len(), examples.join(", "));
    if paths.is_empty() { Vec::new() } else { vec![kind.with(message, paths)] }
}

fn registration(context: &Context, checkout: &Checkout) -> Result<Vec<Risk>> {
    let unverifiable = |cause: String| {
        vec![
            RiskKind::Unverifiable
                .with(format!("{cause}, so git cannot say what is committed; look through it"), Vec::new()),
        ]
    };
    let (mut risks, lock) = match &checkout.link {
        Link::Own(registration)
            if registration.common_dir.starts_with(&checkout.dir) || registration.is_primary() =>
        {
            let message = "this is the repository itself, which komrad never removes";
            (vec![RiskKind::Primary.with(message, Vec::new())], None)
        }
        Link::Own(registration) => (Vec::new(), registration.lock_reason()?),
        Link::Borrowed { owner, .. } => {
            (unverifiable(format!("its registration belongs to {}", owner.display())), None)
        }
        Link::Lost { git_dir } => {
            (unverifiable(format!("its git directory {} is gone", git_dir.display())), None)
        }
        Link::Absent => (
            unverifiable("it has no .git that names a repository".into()),
            discover::lock_on(context, &checkout.dir)?,
        ),
    };
    risks.extend(lock.map(|reason| {
        let reason = if reason.is_empty() { reason } else { format!(" ({reason})") };
        let message =
            format!("it is locked{reason}; run `git worktree unlock {}`", shell_word(&checkout.dir));
        RiskKind::Locked.with(message, Vec::new())
    }));
    Ok(risks)
}

fn occupied(agents: &[AgentRow]) -> Vec<Risk> {
    let risk = |AgentRow { id, name, .. }: &AgentRow| {
        let message =
            format!("the agent '{name}' works here; archive it with `komrad rpc archive-agents --ids {id}`");
        RiskKind::Occupied.with(message, Vec::new())
    };
    agents.iter().filter(|agent| agent.is_live()).map(risk).collect()
}

/// What the walk could not read or did not enter may hold anything.
fn out_of_sight(dir: &Path, survey: &Survey) -> Result<Vec<Risk>> {
    let mounts = platform::mounts_under(dir).cannot("list the mounts in", dir)?;
    let mounted =
        mounts.iter().filter_map(|point| point.strip_prefix(dir).ok()).filter(|path| *path != Path::new(""));
    let foreign = survey.walk.landmarks.foreign.iter().filter(|path| dir.join(path).is_dir());
    let paths = mounted.map(Name::new).chain(foreign.map(Name::new)).collect();
    let mut risks = about(RiskKind::Unchecked, paths, |_, examples| {
        format!("a file system is mounted at {examples}; unmount it")
    });
    if let Err(failure) = &survey.walk.usage {
        risks.push(RiskKind::Unchecked.with(format!("{failure}; make it readable"), Vec::new()));
    }
    Ok(risks)
}

fn uncommitted(dir: &Path, scopes: &[Scope]) -> Result<Vec<Risk>> {
    let (mut paths, mut risks) = (Vec::new(), Vec::new());
    for scope in scopes {
        let Tracked { status, index } = scope.tracked;
        paths.extend(status.modified.iter().chain(&status.untracked).map(|path| scope.within(path)));
        // Git does not look into the folder of a submodule that is not checked out.
        for submodule in index.submodules.iter().map(|path| scope.within(path)) {
            let folder = dir.join(&submodule);
            if !folder.join(".git").exists() && !files::children(&folder)?.is_empty() {
                paths.push(submodule);
            }
        }
        risks.extend(status.incomplete.iter().map(|gap| RiskKind::Unchecked.with(gap, Vec::new())));
    }
    risks.extend(about(RiskKind::Uncommitted, paths, |count, examples| {
        format!("{} not committed ({examples}); commit, stash or discard the work", counted(count, "path"))
    }));
    Ok(risks)
}

fn sequences(scopes: &[Scope]) -> Result<Vec<Risk>> {
    let mut risks = Vec::new();
    for Scope { prefix, git, git_dir, tracked } in scopes {
        let submodule = Some(Name::new(prefix)).filter(|path| !path.is_empty());
        if let Some(sequence) = Sequence::in_progress(git, git_dir, tracked.status.conflicted)? {
            let place = submodule.as_ref().map(|path| format!("in {path}, ")).unwrap_or_default();
            risks.push(RiskKind::Sequence.with(place + sequence.advice(), submodule.into_iter().collect()));
        }
    }
    Ok(risks)
}
