//! Hears Ctrl-C and Ctrl-Break, the only ways in which Windows asks a program to end.

use std::io;
use std::sync::Mutex;

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;

use crate::os::parallel::lock;
use crate::os::process;

type Reaction = Box<dyn Fn(Ending) + Send>;

static REACTIONS: Mutex<Vec<Reaction>> = Mutex::new(Vec::new());

/// A key that has asked komrad to end.
#[derive(Clone, Copy)]
pub struct Ending;

impl Ending {
    pub fn is_from_a_key(self) -> bool {
        true
    }

    pub fn is_interrupt(self) -> bool {
        true
    }

    pub fn is_quit(self) -> bool {
        false
    }

    pub fn carry_out(self) {
        process::kill_all();
        std::process::exit(STATUS_CONTROL_C_EXIT);
    }
}

pub fn handle(react: impl Fn(Ending) + Send + 'static) -> io::Result<()> {
    let mut reactions = lock(&REACTIONS);
    if reactions.is_empty() {
        ctrlc::set_handler(|| lock(&REACTIONS).iter().for_each(|react| react(Ending)))
            .map_err(io::Error::other)?;
    }
    reactions.push(Box::new(react));
    Ok(())
}
