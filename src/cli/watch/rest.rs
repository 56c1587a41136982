//! Keeps a slow question from being asked all the time.

use std::time::Duration;

/// How long to leave a question alone: at least so long, and at least so many times what it took.
pub struct Rest(pub Duration, pub u32);

impl Rest {
    pub fn after(&self, took: Duration) -> Duration {
        self.0.max(took * self.1)
    }
}
