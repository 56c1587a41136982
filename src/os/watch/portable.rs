//! Elsewhere, events come late. They wake a waiter, and prove nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::{Id, News};
use crate::os::parallel::lock;

const NAP: Duration = Duration::from_millis(50);

#[derive(Default)]
struct Heard {
    /// An id is a place in this list.
    roots: Vec<Option<PathBuf>>,
    events: BTreeSet<(Id, Option<PathBuf>)>,
    lost: bool,
}

impl Heard {
    fn root_of(&self, path: &Path) -> Option<Id> {
        let holds = |root: &Option<PathBuf>| root.as_ref().is_some_and(|root| path.starts_with(root));
        self.roots.iter().position(holds).map(|place| place as Id)
    }

    fn note(&mut self, event: notify::Result<Event>) {
        match event {
            Ok(event) if event.kind.is_access() => {}
            Ok(event) if !event.need_rescan() => {
                let is_write =
                    matches!(event.kind, EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_)));
                for path in event.paths {
                    let Some(id) = self.root_of(&path) else { continue };
                    let below =
                        self.roots[id as usize].as_ref().and_then(|root| path.strip_prefix(root).ok());
                    self.events.insert((id, below.filter(|_| is_write).map(PathBuf::from)));
                }
            }
            _ => self.lost = true,
        }
    }
}

pub struct Source {
    watcher: Mutex<RecommendedWatcher>,
    heard: Arc<Mutex<Heard>>,
}

impl Source {
    pub const IS_PROMPT: bool = false;

    pub fn open() -> Option<Source> {
        let heard = Arc::new(Mutex::new(Heard::default()));
        let listener = heard.clone();
        let watcher = notify::recommended_watcher(move |event| lock(&listener).note(event)).ok()?;
        Some(Source { watcher: watcher.into(), heard })
    }

    pub fn allowance(&self) -> usize {
        usize::MAX
    }

    /// On macOS a whole tree costs one watch, and each new watch restarts them all.
    pub fn add(&self, path: &Path, _content_only: bool) -> Option<Id> {
        if let Some(id) = lock(&self.heard).root_of(path) {
            return Some(id);
        }
        lock(&self.watcher).watch(path, RecursiveMode::Recursive).ok()?;
        let mut heard = lock(&self.heard);
        heard.roots.push(Some(path.to_owned()));
        heard.root_of(path)
    }

    pub fn remove(&self, id: Id) {
        let root = lock(&self.heard).roots[id as usize].take();
        if let Some(root) = root {
            let _ = lock(&self.watcher).unwatch(&root);
        }
    }

    pub fn take_news(&self) -> News {
        let mut heard = lock(&self.heard);
        let events = std::mem::take(&mut heard.events);
        if std::mem::take(&mut heard.lost) { News::Lost } else { News::About(events) }
    }

    pub fn wait(&self, limit: Duration) {
        std::thread::sleep(limit.min(NAP));
    }
}
