//! A session that is or may be running, as every program's records come down to it.

use std::path::{Path, PathBuf};

use crate::model::{AgentState, SessionId, Timestamp};

#[derive(Clone, Debug)]
pub struct Running {
    /// `None` where a damaged record has lost it.
    pub id: Option<SessionId>,
    pub place: Place,
    /// The error says why it cannot be told whether the session runs at all.
    pub activity: Result<Activity, String>,
    /// What only the running program knows. The record fills in the rest.
    pub title: Option<String>,
    pub used_at: Option<Timestamp>,
    pub subagents: Vec<Subagent>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Known(PathBuf),
    /// Nothing names its directory yet. Its process stands here, if that says anything.
    Unrecorded(Option<PathBuf>),
    /// What would name it cannot be read, for this reason. It could be anywhere.
    Unreadable(String),
}

#[derive(Clone, Debug)]
pub struct Activity {
    pub state: AgentState,
    /// What it asks while it waits, and the start of its last answer while it is idle.
    pub last_message: Option<String>,
    /// Whether the program itself said so. Otherwise its screen may know better.
    pub is_exact: bool,
    /// Whether a state of waiting comes from signs that a turn at work shows too.
    pub waiting_is_a_guess: bool,
    /// The process that runs it. `None` if that serves others too, or cannot be told.
    pub pid: Option<i32>,
    /// For one that goes on with no terminal, the arguments that open it in one.
    pub attach: Option<Vec<String>>,
    /// Whether it may be what `/clear` left a moment ago, which its daemon is about to drop.
    pub may_be_cleared: bool,
}

/// A conversation that a session has started for a part of its work.
#[derive(Clone, Debug)]
pub struct Subagent {
    pub id: String,
    pub title: Option<String>,
    /// `None` if it works where its session does.
    pub dir: Option<PathBuf>,
    pub has_ended: bool,
}

impl Activity {
    pub fn inferred(state: AgentState, pid: Option<i32>) -> Activity {
        Activity {
            state,
            last_message: None,
            is_exact: false,
            waiting_is_a_guess: false,
            pid,
            attach: None,
            may_be_cleared: false,
        }
    }
}

impl Running {
    pub fn new(id: SessionId, place: Place, activity: Activity) -> Running {
        Running { activity: Ok(activity), ..Running::doubtful(Some(id), place, String::new()) }
    }

    /// Something that may be a running session.
    pub fn doubtful(id: Option<SessionId>, place: Place, cause: String) -> Running {
        Running { id, place, activity: Err(cause), title: None, used_at: None, subagents: Vec::new() }
    }

    pub fn dir(&self) -> Option<&Path> {
        match &self.place {
            Place::Known(dir) | Place::Unrecorded(Some(dir)) => Some(dir),
            _ => None,
        }
    }

    /// For programs that record a subagent as a session. Each comes with its parent's id, if it has one, and
    /// becomes part of that parent. One whose parent is not running stays a session.
    pub fn with_subagents_joined(mut all: Vec<(Running, Option<SessionId>)>) -> Vec<Running> {
        loop {
            let is_parent =
                |one: &Running| all.iter().any(|(_, parent)| parent.is_some() && *parent == one.id);
            let parent_of = |(child, parent): &(Running, Option<SessionId>)| {
                // Where it cannot be told what or where it is, it must go on being reported.
                let can_join = child.activity.is_ok() && !matches!(child.place, Place::Unreadable(_));
                parent.as_ref().filter(|_| can_join && !is_parent(child))?;
                all.iter().position(|(other, _)| other.id == *parent)
            };
            let next = all.iter().enumerate().find_map(|(child, pair)| Some((child, parent_of(pair)?)));
            let Some((child, parent)) = next else { return all.into_iter().map(|(one, _)| one).collect() };
            let joining = all[child].0.clone();
            all[parent].0.join(joining);
            all.remove(child);
        }
    }

    /// A session works while a subagent does, and waits when one asks.
    fn join(&mut self, child: Running) {
        let dir = child.dir().filter(|dir| Some(*dir) != self.dir()).map(Path::to_owned);
        // An idle one can be given more to do, so a directory of its own stays in use.
        let has_ended =
            dir.is_none() && child.activity.as_ref().is_ok_and(|own| own.state == AgentState::Idle);
        if let (Ok(own), Ok(theirs)) = (&mut self.activity, child.activity)
            && matches!(
                (own.state, theirs.state),
                (AgentState::Idle, AgentState::Thinking)
                    | (AgentState::Idle | AgentState::Thinking, AgentState::Waiting)
            )
        {
            (own.state, own.last_message) = (theirs.state, theirs.last_message);
        }
        let below = child.subagents.into_iter().map(|one| Subagent { dir: one.dir.or(dir.clone()), ..one });
        self.subagents.extend(below);
        let id = child.id.map(|id| id.to_string()).unwrap_or_default();
        self.subagents.push(Subagent { id, title: child.title, dir, has_ended });
    }
}
