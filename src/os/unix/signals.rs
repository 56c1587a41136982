//! Hears the signals that ask komrad to end.

use std::ffi::c_int;
use std::io;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::os::process;

/// A signal that has asked komrad to end.
#[derive(Clone, Copy)]
pub struct Ending(c_int);

impl Ending {
    /// Whether a key can have sent it, which is then meant for whatever program has the terminal.
    pub fn is_from_a_key(self) -> bool {
        [SIGINT, SIGQUIT].contains(&self.0)
    }

    pub fn is_interrupt(self) -> bool {
        self.0 == SIGINT
    }

    pub fn is_quit(self) -> bool {
        self.0 == SIGQUIT
    }

    pub fn carry_out(self) {
        process::kill_all();
        let _ = signal_hook::low_level::emulate_default_handler(self.0);
    }
}

pub fn handle(react: impl Fn(Ending) + Send + 'static) -> io::Result<()> {
    // `nohup` starts a command with SIGHUP ignored, and a script's `&` does the same for SIGQUIT.
    let wanted = [SIGHUP, SIGQUIT].into_iter().filter(|signal| !is_ignored(*signal));
    let mut signals = Signals::new(wanted.chain([SIGINT, SIGTERM]))?;
    std::thread::spawn(move || signals.forever().map(Ending).for_each(react));
    Ok(())
}

/// To be asked before the signal has a handler.
#[expect(unsafe_code, reason = "neither std, rustix nor signal-hook tells what a signal is set to")]
fn is_ignored(number: c_int) -> bool {
    const SIG_IGN: usize = 1;
    unsafe extern "C" {
        fn signal(number: c_int, action: usize) -> usize;
    }
    // SAFETY: this is C's `signal`, and it is given only SIG_IGN and the action that it returned.
    unsafe {
        let inherited = signal(number, SIG_IGN);
        signal(number, inherited);
        inherited == SIG_IGN
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;
    use std::time::Duration;

    use signal_hook::low_level::raise;

    use super::*;
    use crate::os::signals::{defer_interrupts, take_children_along};

    /// It ends a process, so it runs itself again in one of its own.
    #[test]
    fn a_first_interrupt_is_only_noted_and_a_second_ends_the_process() {
        if std::env::var_os("TO_BE_INTERRUPTED").is_some() {
            take_children_along();
            let deferred = defer_interrupts();
            assert!(!deferred.interrupted());
            raise(SIGINT).unwrap();
            while !deferred.interrupted() {
                std::thread::sleep(Duration::from_millis(5));
            }
            println!("still running");
            raise(SIGINT).unwrap();
            return std::thread::sleep(Duration::from_secs(30));
        }
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.args(["a_first_interrupt_is_only_noted", "--nocapture"]).env("TO_BE_INTERRUPTED", "1");
        let output = again.output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("still running"), "{output:?}");
        assert_eq!(output.status.signal(), Some(SIGINT));
    }
}
