//! `komrad watch`. One thread owns the `view` and the `screen`, and never waits for git. `refresh` and
//! `tasks` ask the operations on threads of their own, and all that they learn comes back as an `Event`.

mod changes;
mod events;
mod paint;
mod pane;
mod refresh;
mod rest;
mod rows;
mod scope;
mod screen;
mod tasks;
#[cfg(test)]
mod tests;
mod view;

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use clap::Args;

use self::events::{Answer, Event};
use self::scope::WatchScope;
use self::screen::FullScreen;
use self::tasks::Tasks;
use self::view::{KeyAction, View};
use super::example;
use super::output::Exit;
use super::shell::Retreat;
use crate::context::Context;
use crate::error::{Code, IoContext, Result};
use crate::model::{DiskPath, RefName, Span};
use crate::ops::worktree::ListWorktrees;
use crate::os::signals::{self, Ending};
use crate::os::terminal;
use crate::os::{Deadline, process};
use crate::worktree::Repository;

/// How often the terminal is looked for when nothing happens.
const TICK: Duration = Duration::from_secs(1);
/// What comes this close together is drawn at once.
const FRAME: Duration = Duration::from_millis(40);

/// Watch all worktrees on a full screen that keeps itself up to date
///
/// Those with a session that is waiting for you are on top, and a pane shows what `show` gives for the one
/// at the cursor. Keys attach, filter, select, clean, drop and undo; `?` lists them.
#[derive(Default, Args)]
#[command(after_help = example("komrad watch --all"))]
pub struct WatchArgs {
    /// Cover every known repository, as it does outside one
    #[arg(long)]
    all: bool,
    /// Measure against this branch or revision
    #[arg(long)]
    base: Option<RefName>,
    /// In a clean-up, keep a finished worktree or branch that was used more recently than this [default: 1d]
    #[arg(long, value_name = "TIME")]
    idle: Option<Span>,
    /// In a clean-up, delete the build output of worktrees that stay, once unused for this long [default: 7d]
    #[arg(long, value_name = "TIME")]
    stale: Option<Span>,
}

/// The first panic of any thread. It is told once the terminal is fit to show it.
static PANIC: OnceLock<String> = OnceLock::new();

impl WatchArgs {
    pub fn run(self, timeout: Duration) -> Result<Exit> {
        screen::require_a_terminal("watch", "`komrad list` prints the same table once")?;
        let retreat = Retreat::prepare(&Context::open(Deadline::after(timeout))?);
        let ended = attend_to(View::new(self.scope(timeout)?));
        retreat.if_needed().and(ended).map(|_| Exit::Success)
    }

    fn scope(self, timeout: Duration) -> Result<WatchScope> {
        let WatchArgs { all, base, idle, stale } = self;
        // By its own path, since the folder that this runs in may be removed meanwhile.
        let here = Repository::around(&Context::open(Deadline::after(timeout))?, Path::new("."));
        let repo = here.ok().filter(|_| !all).map(|repository| repository.dir()).transpose()?;
        Ok(WatchScope { repo: repo.map(DiskPath::new), base, idle, stale, timeout })
    }
}

/// The same screen, on which typing narrows the rows and Enter chooses one.
pub fn pick(timeout: Duration) -> Result<Option<DiskPath>> {
    screen::require_a_terminal("with no name, cd", "name a worktree")?;
    let scope = WatchArgs::default().scope(timeout)?;
    // The rows are there before the first key, which may have been typed ahead.
    let request = ListWorktrees { repo: scope.repo.clone(), ..ListWorktrees::default() };
    let outline = request.read_from_here(&Context::open(Deadline::after(timeout))?, None)?.1;
    attend_to(View::for_picking(scope, outline))
}

/// Gives the worktree that was picked, if one was.
fn attend_to(mut view: View) -> Result<Option<DiskPath>> {
    let (sender, events) = mpsc::channel();
    let signals = sender.clone();
    signals::on_ending(move |signal| drop(signals.send(Event::Signal(signal))))
        .cannot("handle", "signals")?;
    panic::set_hook(Box::new(|panic| drop(PANIC.set(panic.to_string()))));

    let mut tasks = Tasks::start(view.rows.scope.clone(), sender);
    let ended = panic::catch_unwind(AssertUnwindSafe(|| attend(&mut view, &mut tasks, &events)));
    let finished = tasks.finish();
    if let Ok(Ok(Some(signal))) = ended {
        signal.carry_out();
    }
    process::kill_all();
    match PANIC.get() {
        Some(panic) => Err(Code::Internal.with(panic)),
        None => ended.unwrap_or(Ok(None)).and(finished).map(|()| view.picked),
    }
}

/// Runs until it is told to end, and gives the signal that did so, if one did.
fn attend(view: &mut View, tasks: &mut Tasks, events: &Receiver<Event>) -> Result<Option<Ending>> {
    // `None` while another program has the terminal.
    let mut screen = Some(FullScreen::enter(tasks.sender())?);
    let (mut is_drawn, mut next_frame) = (false, Instant::now());
    while PANIC.get().is_none() && screen::is_there() {
        let mut patience = TICK;
        if let Some(screen) = &mut screen {
            is_drawn &= !view.rows.has_aged();
            if !is_drawn && Instant::now() >= next_frame {
                screen.draw(|frame| paint::frame(frame, view))?;
                (is_drawn, next_frame) = (true, Instant::now() + FRAME);
            }
            if !is_drawn {
                patience = next_frame.saturating_duration_since(Instant::now());
            } else if let Some(dir) = view.pane.due(&view.rows) {
                tasks.show(dir);
            }
        }
        let Ok(event) = events.recv_timeout(patience) else { continue };
        is_drawn = false;
        match event {
            Event::Resized => {}
            Event::Answer(answer) => view.take(answer),
            Event::Changed => {
                tasks.outcome().into_iter().for_each(|outcome| view.take(Answer::Changed(outcome)))
            }
            Event::Signal(signal) if screen.is_none() && signal.is_from_a_key() => {}
            Event::Signal(signal) => return Ok(Some(signal)),
            Event::WayIn(dir) if screen.is_some() && view.is_browsing() => {
                screen = None;
                tasks.attach(dir);
            }
            Event::WayIn(_) => {}
            Event::Returned => screen = Some(FullScreen::enter(tasks.sender())?),
            Event::Key(_) if screen.is_none() => {}
            Event::Key(key) => match view.press(key) {
                None => {}
                Some(KeyAction::Quit) => break,
                Some(KeyAction::Suspend) => {
                    drop(screen.take());
                    terminal::suspend();
                    screen = Some(FullScreen::enter(tasks.sender())?);
                }
                Some(KeyAction::Request(request)) => tasks.run(request),
            },
        }
    }
    Ok(None)
}
