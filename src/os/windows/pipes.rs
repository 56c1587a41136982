//! The pipes to and from a child. Windows cannot wait for several, so they are looked at in turns.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::windows::io::AsRawHandle;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use windows_sys::Win32::System::Pipes::{CreatePipe, PeekNamedPipe};

use super::{check, own};

/// Room for what a child writes between two looks. The usual size is 4 KiB.
const CAPACITY: u32 = 1 << 20;
const LONGEST_PAUSE: Duration = Duration::from_millis(2);

pub fn new() -> io::Result<(PipeReader, PipeWriter)> {
    let (mut reader, mut writer) = (null_mut(), null_mut());
    // SAFETY: once the call has succeeded, both handles are new.
    unsafe {
        check(CreatePipe(&mut reader, &mut writer, null(), CAPACITY))?;
        Ok((own(reader)?.into(), own(writer)?.into()))
    }
}

/// No child inherits a pipe here unless it is given it.
pub fn hold_off_new_ones() -> impl Sized {}

/// What a child is to read. A thread sends it, and ends with the child at the latest.
pub struct Input;

impl Input {
    /// The reader is the child's end.
    pub fn new(bytes: Vec<u8>) -> io::Result<(PipeReader, Input)> {
        let (childs_end, mut pipe) = io::pipe()?;
        if !bytes.is_empty() {
            // If the child stops reading, its exit status will say why.
            std::thread::Builder::new().spawn(move || pipe.write_all(&bytes))?;
        }
        Ok((childs_end, Input))
    }
}

/// Waits up to `limit`, and says which of `outputs` can be read at once.
pub fn ready(
    _input: &mut Input,
    outputs: [&Option<PipeReader>; 2],
    limit: Duration,
) -> io::Result<[bool; 2]> {
    let (start, mut pause) = (Instant::now(), Duration::from_micros(50));
    loop {
        let found = outputs.map(|pipe| pipe.as_ref().is_some_and(is_readable));
        if found.contains(&true) || start.elapsed() >= limit {
            return Ok(found);
        }
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

/// So is one that has closed, or has an error to give.
fn is_readable(pipe: &PipeReader) -> bool {
    let mut waiting = 0;
    // SAFETY: the handle is open, and the call is given only a number to write.
    let peeked =
        unsafe { PeekNamedPipe(pipe.as_raw_handle(), null_mut(), 0, null_mut(), &mut waiting, null_mut()) };
    peeked == 0 || waiting > 0
}
