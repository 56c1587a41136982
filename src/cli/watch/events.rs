//! What passes between the view's thread and the others.

use std::collections::HashMap;

use ratatui::crossterm::event::KeyEvent;

use super::changes::{Change, Proposal};
use crate::cache::Measurement;
use crate::cli::draw::Page;
use crate::error::{Error, Result};
use crate::model::{Conflicts, DiskPath, RawText};
use crate::ops::worktree::Listing;
use crate::os::signals::Ending;

/// What the view asks of `tasks`.
#[derive(Debug, PartialEq)]
pub enum Request {
    FindWayIn(DiskPath),
    /// For these targets, or with none for all.
    PlanCleanup(Vec<RawText>),
    /// With whether to end the processes in them.
    PlanDrop(Vec<RawText>, bool),
    PlanUndo,
    Carry(Change),
    /// Gives up a plan that is being made, or stops a change before its next step.
    Stop,
}

pub enum Event {
    Key(KeyEvent),
    Resized,
    Signal(Ending),
    Answer(Answer),
    /// The change that was under way has ended.
    Changed,
    /// The worktree can be attached to.
    WayIn(DiskPath),
    /// The program that had the terminal has ended.
    Returned,
}

pub enum Answer {
    /// Rows that lack their details.
    Outline(Listing),
    Listing(Result<Listing>),
    Conflicts(HashMap<DiskPath, Conflicts>),
    Size(DiskPath, Measurement),
    Pane(DiskPath, Result<Page>),
    Proposal(Result<Proposal>),
    /// What a change is doing now.
    Step(String),
    /// What came of a change.
    Changed(Result<Proposal>),
    Refusal(Error),
}
