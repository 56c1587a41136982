//! The terminal while the view has it. Dropping the `FullScreen` puts it right, so that any way out does.

use std::io::{self, BufWriter, IsTerminal, Stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, KeyEventKind};
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};
use ratatui::{Frame, Terminal};

use super::events::Event;
use crate::error::{Code, IoContext, Result};
use crate::os::parallel::lock;
use crate::os::terminal::{MutedErrors, mute_errors};

/// How soon the reader of keys notices that it is to stop.
const KEY_WAIT: Duration = Duration::from_millis(200);

/// Held by whoever reads the keys.
static KEYBOARD: Mutex<()> = Mutex::new(());

pub fn is_there() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

pub fn require_a_terminal(command: &str, instead: &str) -> Result<()> {
    let lack = match std::env::var_os("TERM") {
        _ if !is_there() => "a terminal on standard input and output",
        Some(term) if term == "dumb" => "a terminal that can move its cursor, and TERM is dumb",
        _ => return Ok(()),
    };
    Err(Code::FailedPrecondition.with(format!("{command} needs {lack}; {instead}")))
}

/// Returns once a `FullScreen` that has been dropped takes no more keys.
pub fn wait_for_the_keyboard() {
    drop(lock(&KEYBOARD));
}

pub struct FullScreen {
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    is_left: Arc<AtomicBool>,
    /// A warning would be written across the view.
    _muted: Option<MutedErrors>,
}

impl FullScreen {
    pub fn enter(events: Sender<Event>) -> Result<FullScreen> {
        let enter = || {
            let screen = FullScreen {
                terminal: Terminal::new(CrosstermBackend::new(BufWriter::new(io::stdout())))?,
                is_left: Arc::default(),
                _muted: io::stderr().is_terminal().then(mute_errors).transpose()?,
            };
            terminal::enable_raw_mode()?;
            execute!(io::stdout(), EnterAlternateScreen, terminal::Clear(terminal::ClearType::All))?;
            io::Result::Ok(screen)
        };
        let screen = enter().cannot("take over", "the terminal")?;
        let is_left = screen.is_left.clone();
        // Once the terminal has hung up, crossterm never returns, so this must not be the view's thread.
        std::thread::spawn(move || read_keys(&events, &is_left));
        Ok(screen)
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame)) -> Result<()> {
        self.terminal.draw(paint).map(drop).cannot("draw on", "the terminal")
    }
}

impl Drop for FullScreen {
    fn drop(&mut self) {
        self.is_left.store(true, Ordering::SeqCst);
        let _ = execute!(self.terminal.backend_mut(), LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

fn read_keys(events: &Sender<Event>, is_left: &AtomicBool) -> io::Result<()> {
    let _keyboard = lock(&KEYBOARD);
    while !is_left.load(Ordering::SeqCst) {
        if !event::poll(KEY_WAIT)? {
            continue;
        }
        let _ = match event::read()? {
            event::Event::Key(key) if key.kind != KeyEventKind::Release => events.send(Event::Key(key)),
            event::Event::Resize(..) => events.send(Event::Resized),
            _ => Ok(()),
        };
    }
    Ok(())
}
