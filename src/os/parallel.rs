//! Scoped threads for work that blocks on git or the disk.
//!
//! There is no shared pool: one call's long walk must not hold up another's, and threads inherit
//! the priority of the one that starts them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ScopedJoinHandle};

pub fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(16));
    *CORES
}

/// A panic on another thread is passed on when that thread is joined, so poisoning adds nothing.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn result_of<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub fn both<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), result_of(second))
    })
}

/// Runs `work` on `count` threads, of which the caller's is one.
fn on_threads<R: Send>(count: usize, work: impl Fn() -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let others: Vec<_> = (1..count).map(|_| scope.spawn(&work)).collect();
        let own = work();
        others.into_iter().map(result_of).chain([own]).collect()
    })
}

/// Maps in order. Twice as many threads as cores keep the cores busy while children start and exit.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    map_on(2 * cores(), items, work)
}

/// As `map`, on so many threads.
pub fn map_on<'a, T: Sync, R: Send>(
    threads: usize,
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        items.get(index).map(|item| (index, work(item)))
    };
    let shares = on_threads(items.len().min(threads), || std::iter::from_fn(take).collect::<Vec<_>>());
    let mut results: Vec<_> = shares.into_iter().flatten().collect();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

struct Backlog<J> {
    jobs: Vec<J>,
    working: usize,
    waiting: usize,
}

/// Works off jobs that beget jobs, newest first, and returns the state that each thread built up.
pub fn drain<J: Send, S: Default + Send>(
    jobs: Vec<J>,
    work: impl Fn(J, &mut S, &mut Vec<J>) + Sync,
) -> Vec<S> {
    drain_on(cores(), jobs, work)
}

/// As `drain`, on so many threads.
pub fn drain_on<J: Send, S: Default + Send>(
    threads: usize,
    jobs: Vec<J>,
    work: impl Fn(J, &mut S, &mut Vec<J>) + Sync,
) -> Vec<S> {
    let backlog = Mutex::new(Backlog { jobs, working: threads, waiting: 0 });
    let changed = Condvar::new();
    let exchange = |begotten: &mut Vec<J>| {
        let mut backlog = lock(&backlog);
        backlog.jobs.append(begotten);
        backlog.working -= 1;
        while backlog.jobs.is_empty() && backlog.working > 0 {
            backlog.waiting += 1;
            backlog = changed.wait(backlog).unwrap_or_else(PoisonError::into_inner);
            backlog.waiting -= 1;
        }
        let job = backlog.jobs.pop();
        backlog.working += usize::from(job.is_some());
        if backlog.waiting > 0 && (job.is_none() || !backlog.jobs.is_empty()) {
            changed.notify_all();
        }
        job
    };
    on_threads(threads, || {
        let (mut state, mut begotten) = (S::default(), Vec::new());
        while let Some(job) = exchange(&mut begotten) {
            work(job, &mut state, &mut begotten);
        }
        state
    })
}
