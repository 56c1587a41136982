//! inotify. The kernel queues an event before the call that caused it returns, so whoever empties the
//! queue has heard of every earlier change. A library that reads it on a thread cannot promise that.

use std::collections::BTreeSet;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::{Id, News};
use crate::model::text::path_from_bytes;

/// What is written through a memory map is heard of only when the file is closed.
const CONTENT: WatchFlags = WatchFlags::MODIFY
    .union(WatchFlags::CLOSE_WRITE)
    .union(WatchFlags::CREATE)
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::DELETE_SELF)
    .union(WatchFlags::MOVE_SELF);

const WRITES: ReadFlags = ReadFlags::MODIFY.union(ReadFlags::CLOSE_WRITE).union(ReadFlags::ATTRIB);

/// A writer that is faster than the reader must not hold it for ever.
const MOST_EVENTS_AT_ONCE: usize = 1 << 16;

pub struct Source {
    queue: OwnedFd,
    allowance: usize,
}

impl Source {
    pub const IS_PROMPT: bool = true;

    pub fn open() -> Option<Source> {
        let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
        Some(Source {
            queue: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?,
            // The limit is for all of a user's programs, and editors need watches too.
            allowance: limit.trim().parse::<usize>().ok()? / 2,
        })
    }

    pub fn allowance(&self) -> usize {
        self.allowance
    }

    pub fn add(&self, path: &Path, content_only: bool) -> Option<Id> {
        let events = if content_only { CONTENT } else { CONTENT | WatchFlags::ATTRIB };
        inotify::add_watch(&self.queue, path, events | WatchFlags::DONT_FOLLOW | WatchFlags::MASK_ADD).ok()
    }

    pub fn remove(&self, id: Id) {
        // The kernel has already dropped the watch of a deleted entry.
        let _ = inotify::remove_watch(&self.queue, id);
    }

    pub fn take_news(&self) -> News {
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let (mut reader, mut events) = (inotify::Reader::new(&self.queue, &mut buffer), BTreeSet::new());
        for _ in 0..MOST_EVENTS_AT_ONCE {
            match reader.next() {
                Ok(event) if !event.events().contains(ReadFlags::QUEUE_OVERFLOW) => {
                    let name = event.file_name().filter(|_| WRITES.contains(event.events()));
                    events.insert((event.wd(), name.map(|name| path_from_bytes(name.to_bytes()))))
                }
                Err(Errno::AGAIN) => return News::About(events),
                _ => break,
            };
        }
        News::Lost
    }

    pub fn wait(&self, limit: Duration) {
        let limit = Timespec::try_from(limit).ok();
        let _ = poll(&mut [PollFd::new(&self.queue, PollFlags::IN)], limit.as_ref());
    }
}
