//! The signals that end komrad. Each takes komrad's children along.

use std::ffi::c_int;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use super::process;

/// How many `DeferredInterrupts` are alive.
static DEFERRALS: AtomicUsize = AtomicUsize::new(0);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static KEYS_ARE_ANOTHERS: AtomicBool = AtomicBool::new(false);

/// From here on, Ctrl-C and Ctrl-\ are meant for a child that shares the terminal, such as a pager.
pub fn hand_over_keys() {
    KEYS_ARE_ANOTHERS.store(true, Ordering::SeqCst);
}

/// For a command: a signal ends it at once, except for a first Ctrl-C that is deferred.
pub fn take_children_along() {
    // Without a handler a signal still ends komrad, so the command can go on.
    let _ = handle(|signal| {
        if KEYS_ARE_ANOTHERS.load(Ordering::SeqCst) && Ending(signal).is_from_a_key() {
            return;
        }
        let is_deferred = signal == SIGINT && DEFERRALS.load(Ordering::SeqCst) > 0;
        if !is_deferred || INTERRUPTED.swap(true, Ordering::SeqCst) {
            die_of(signal);
        }
    });
}

/// For a server: a signal calls `stop`, and the server winds down. Only SIGQUIT ends it at once.
pub fn on_request_to_stop(stop: impl Fn() + Send + 'static) -> io::Result<()> {
    handle(move |signal| if signal == SIGQUIT { die_of(signal) } else { stop() })
}

/// A signal that has asked komrad to end.
#[derive(Clone, Copy)]
pub struct Ending(c_int);

impl Ending {
    /// Whether a key can have sent it, which is then meant for whatever program has the terminal.
    pub fn is_from_a_key(self) -> bool {
        [SIGINT, SIGQUIT].contains(&self.0)
    }

    pub fn carry_out(self) {
        die_of(self.0);
    }
}

/// For a full-screen command, which has the terminal to put right: a signal is only reported.
pub fn on_ending(report: impl Fn(Ending) + Send + 'static) -> io::Result<()> {
    handle(move |signal| report(Ending(signal)))
}

/// While this lives, a first Ctrl-C is only noted, and children keep running. A second ends komrad.
#[must_use]
pub struct DeferredInterrupts(());

/// For long work that should stop between its steps.
pub fn defer_interrupts() -> DeferredInterrupts {
    DEFERRALS.fetch_add(1, Ordering::SeqCst);
    DeferredInterrupts(())
}

impl DeferredInterrupts {
    pub fn interrupted(&self) -> bool {
        INTERRUPTED.load(Ordering::SeqCst)
    }
}

impl Drop for DeferredInterrupts {
    fn drop(&mut self) {
        if DEFERRALS.fetch_sub(1, Ordering::SeqCst) == 1 {
            INTERRUPTED.store(false, Ordering::SeqCst);
        }
    }
}

fn handle(react: impl Fn(c_int) + Send + 'static) -> io::Result<()> {
    // `nohup` starts a command with SIGHUP ignored, and a script's `&` does the same for SIGQUIT.
    let wanted = [SIGHUP, SIGQUIT].into_iter().filter(|signal| !is_ignored(*signal));
    let mut signals = Signals::new(wanted.chain([SIGINT, SIGTERM]))?;
    std::thread::spawn(move || signals.forever().for_each(react));
    Ok(())
}

fn die_of(signal: c_int) {
    process::kill_all();
    let _ = signal_hook::low_level::emulate_default_handler(signal);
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
