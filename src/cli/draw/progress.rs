use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::model::text::printable;

/// A line on standard error that says what is taking the time, if that is a terminal. It is wiped
/// when this is dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn start(activity: &str) -> Progress {
        let line = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        line.set_style(
            ProgressStyle::with_template("{spinner} {wide_msg}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner()),
        );
        line.enable_steady_tick(Duration::from_millis(120));
        let progress = Progress(line);
        progress.say(activity);
        progress
    }

    pub fn say(&self, activity: &str) {
        self.0.set_message(printable(activity));
    }
}
