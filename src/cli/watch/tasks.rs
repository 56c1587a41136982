//! What the view asks for, each on a thread of its own.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::changes::{self, Change, Proposal};
use super::events::{Answer, Event, Request};
use super::refresh::Refresher;
use super::scope::WatchScope;
use super::screen;
use crate::cli::draw::{Page, plain};
use crate::cli::reading::show_page;
use crate::context::Context;
use crate::error::{Code, IoContext, Result};
use crate::model::{DiskPath, RawText};
use crate::ops::Operation;
use crate::ops::agent::by_name::Named;
use crate::ops::worktree::GetWorktree;
use crate::os::terminal;
use crate::os::{Deadline, process};

/// A row that the cursor only passes is not read.
const DWELL: Duration = Duration::from_millis(60);
/// For a program that has the terminal to put it right.
const GRACE_OF_A_GUEST: Duration = Duration::from_secs(5);
const TICK: Duration = Duration::from_millis(50);

/// A thread that can be asked to stop.
struct Task<T> {
    thread: JoinHandle<T>,
    is_to_stop: Arc<AtomicBool>,
}

impl<T: Send + 'static> Task<T> {
    fn start(work: impl FnOnce(&dyn Fn() -> bool) -> T + Send + 'static) -> Task<T> {
        let is_to_stop = Arc::new(AtomicBool::new(false));
        let told = is_to_stop.clone();
        Task { thread: thread::spawn(move || work(&|| told.load(Ordering::SeqCst))), is_to_stop }
    }

    fn ask_to_stop(&self) {
        self.is_to_stop.store(true, Ordering::SeqCst);
    }

    /// `None` if it panicked.
    fn finish(self) -> Option<T> {
        self.ask_to_stop();
        self.thread.join().ok()
    }
}

/// A read, which is given up when this is dropped.
struct RunningRead(Task<()>, Deadline);

impl Drop for RunningRead {
    fn drop(&mut self) {
        self.0.ask_to_stop();
        self.1.abandon();
    }
}

pub struct Tasks {
    scope: WatchScope,
    events: Sender<Event>,
    refresher: Arc<Refresher>,
    pane: Option<RunningRead>,
    question: Option<RunningRead>,
    change: Option<Task<Result<Proposal>>>,
    /// The program that has the terminal.
    guest: Option<Task<()>>,
}

impl Tasks {
    pub fn start(scope: WatchScope, events: Sender<Event>) -> Tasks {
        let refresher = Refresher::start(scope.clone(), events.clone());
        Tasks { scope, events, refresher, pane: None, question: None, change: None, guest: None }
    }

    pub fn sender(&self) -> Sender<Event> {
        self.events.clone()
    }

    pub fn show(&mut self, dir: DiskPath) {
        let (refresher, base) = (self.refresher.clone(), self.scope.base.clone());
        self.pane = Some(self.read(move |deadline| {
            thread::sleep(DWELL);
            let page = deadline.check().and_then(|()| {
                let context = refresher.context(deadline)?;
                let answer =
                    GetWorktree { dir: dir.clone(), fetch: false, base, conflicts: true }.call(&context)?;
                Ok(show_page(&answer))
            });
            Event::Answer(Answer::Pane(dir, page))
        }));
    }

    pub fn run(&mut self, request: Request) {
        let scope = self.scope.clone();
        self.question = match request {
            Request::FindWayIn(dir) => Some(self.read(move |deadline| {
                let way_in = Context::open(deadline)
                    .and_then(|context| Named::find(&context, &RawText::new(&dir))?.way_in(&context));
                match way_in.and_then(|way_in| process::find_program(&way_in.words[0].to_string_lossy())) {
                    Ok(_) => Event::WayIn(dir),
                    Err(error) => Event::Answer(Answer::Refusal(error)),
                }
            })),
            Request::PlanCleanup(only) => {
                Some(self.plan(move |context| changes::plan_cleanup(context, &scope, &only)))
            }
            Request::PlanDrop(dirs, kill) => {
                Some(self.plan(move |context| changes::plan_drop(context, &dirs, kill)))
            }
            Request::PlanUndo => Some(self.plan(changes::plan_undo)),
            Request::Carry(change) => {
                self.change = Some(self.carry_out(change));
                None
            }
            Request::Stop => {
                self.change.iter().for_each(Task::ask_to_stop);
                None
            }
        };
    }

    fn plan(&self, plan: impl FnOnce(&Context) -> Result<Proposal> + Send + 'static) -> RunningRead {
        self.read(|deadline| {
            Event::Answer(Answer::Proposal(Context::open(deadline).and_then(|context| plan(&context))))
        })
    }

    fn read(&self, ask: impl FnOnce(Deadline) -> Event + Send + 'static) -> RunningRead {
        let deadline = Deadline::after(self.scope.timeout);
        let (events, own_deadline) = (self.sender(), deadline.clone());
        let task = Task::start(move |is_given_up| {
            let event = ask(own_deadline);
            if !is_given_up() {
                let _ = events.send(event);
            }
        });
        RunningRead(task, deadline)
    }

    fn carry_out(&self, change: Change) -> Task<Result<Proposal>> {
        let (events, scope) = (self.sender(), self.scope.clone());
        Task::start(move |is_to_stop| {
            let before = |step| {
                let _ = events.send(Event::Answer(Answer::Step(step)));
                if is_to_stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let context = Context::open(Deadline::after(scope.timeout));
            let outcome = context.and_then(|context| changes::carry_out(&context, change, &before));
            let _ = events.send(Event::Changed);
            outcome
        })
    }

    /// Of the change, once it has ended the step that it is in.
    pub fn outcome(&mut self) -> Option<Result<Proposal>> {
        self.refresher.hurry();
        self.change.take()?.finish()
    }

    /// Runs `komrad attach` on the terminal, which the view has left.
    pub fn attach(&mut self, dir: DiskPath) {
        let events = self.sender();
        self.guest = Some(Task::start(move |is_to_stop| {
            screen::wait_for_the_keyboard();
            if let Err(error) = be_attached(&dir, is_to_stop) {
                let _ = events.send(Event::Answer(Answer::Refusal(error)));
            }
            let _ = events.send(Event::Returned);
        }));
    }

    /// Ends all that is under way, and prints what a change has done.
    pub fn finish(mut self) -> Result<()> {
        (self.pane, self.question) = (None, None);
        self.refresher.end();
        self.guest.take().and_then(Task::finish);
        if let Some(change) = &self.change {
            change.ask_to_stop();
            let mut page = Page::new();
            page.line(&[plain("Ending the step that is under way…")]);
            page.print_as_error();
        }
        self.outcome().map_or(Ok(()), |outcome| outcome?.page.print())
    }
}

fn be_attached(dir: &DiskPath, is_to_stop: &dyn Fn() -> bool) -> Result<()> {
    let komrad = std::env::current_exe().cannot("find", "komrad")?;
    let child = process::start(&process::command(&komrad, &["attach".as_ref(), dir.path()]))
        .cannot("run", &komrad)?;
    let mut asked_at: Option<Instant> = None;
    loop {
        match child.try_wait().cannot("wait for", &komrad)?.map(|output| output.status) {
            Some(status) if status.success() => return Ok(()),
            Some(status) => {
                return Err(Code::FailedPrecondition.with(format!("`komrad attach` ended with {status}")));
            }
            None => thread::sleep(TICK),
        }
        match asked_at {
            Some(at) if at.elapsed() > GRACE_OF_A_GUEST => return child.kill().cannot("end", &komrad),
            None if is_to_stop() => {
                terminal::ask_to_end(&child);
                asked_at = Some(Instant::now());
            }
            _ => {}
        }
    }
}
