//! The pipes to and from a child.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::sync::RwLock;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// macOS makes a pipe and marks it close-on-exec in two steps. A child that another thread started in between
/// would hold it open, and its reader would never see the end.
static PIPING: RwLock<()> = RwLock::new(());

pub fn new() -> io::Result<(PipeReader, PipeWriter)> {
    let _alone = cfg!(target_vendor = "apple").then(|| PIPING.write());
    io::pipe()
}

pub fn hold_off_new_ones() -> impl Sized {
    PIPING.read()
}

/// What a child is to read.
pub struct Input {
    pipe: Option<PipeWriter>,
    unsent: io::Cursor<Vec<u8>>,
}

impl Input {
    /// The reader is the child's end.
    pub fn new(bytes: Vec<u8>) -> io::Result<(PipeReader, Input)> {
        let (childs_end, pipe) = new()?;
        rustix::io::ioctl_fionbio(&pipe, true)?;
        Ok((childs_end, Input { pipe: (!bytes.is_empty()).then_some(pipe), unsent: io::Cursor::new(bytes) }))
    }

    fn feed(&mut self) {
        let Some(pipe) = &mut self.pipe else { return };
        let sent = self.unsent.position() as usize;
        let rest = &self.unsent.get_ref()[sent..];
        match pipe.write(rest) {
            Ok(written) if written < rest.len() => self.unsent.set_position((sent + written) as u64),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            // All is sent, or the child has stopped reading and its exit status will say why.
            _ => self.pipe = None,
        }
    }
}

/// Sends what it can of `input`, waits up to `limit`, and says which of `outputs` can be read at once.
pub fn ready(input: &mut Input, outputs: [&Option<PipeReader>; 2], limit: Duration) -> io::Result<[bool; 2]> {
    let [first, second] = outputs.map(|pipe| pipe.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::IN)));
    let pipes = [input.pipe.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::OUT)), first, second];
    let mut open: Vec<PollFd> = pipes.iter().flatten().cloned().collect();
    let limit = Timespec { tv_sec: 0, tv_nsec: limit.subsec_nanos().into() };
    rustix::io::retry_on_intr(|| poll(&mut open, Some(&limit)))?;
    let mut events = open.iter().map(|pipe| !pipe.revents().is_empty());
    let [has_room, first, second] = pipes.map(|pipe| pipe.is_some() && events.next() == Some(true));
    if has_room {
        input.feed();
    }
    Ok([first, second])
}
