//! What `show` gives for the row at the cursor. It costs a walk of the disk, so it is asked for sparingly.

use std::time::{Duration, Instant};

use super::rest::Rest;
use super::rows::Rows;
use crate::cli::draw::Page;
use crate::model::DiskPath;

const WHEN_CHANGED: Rest = Rest(Duration::ZERO, 5);
const WHEN_UNCHANGED: Rest = Rest(Duration::from_secs(60), 1000);

#[derive(Default)]
pub struct DetailPane {
    dir: DiskPath,
    /// Those of its row, when it was asked for.
    facts: String,
    asked_at: Option<Instant>,
    /// `None` until the answer has come.
    took: Option<Duration>,
    page: Option<Page>,
}

impl DetailPane {
    pub fn page(&self, rows: &Rows) -> Option<&Page> {
        self.page.as_ref().filter(|_| rows.current() == Some(&self.dir))
    }

    /// The worktree that should be read now. It counts as asked for from here on.
    pub fn due(&mut self, rows: &Rows) -> Option<DiskPath> {
        let (dir, facts) = (rows.current()?, rows.current_facts()?);
        if *dir == self.dir {
            let rest = if facts == self.facts { WHEN_UNCHANGED } else { WHEN_CHANGED };
            if self.asked_at?.elapsed() < rest.after(self.took?) {
                return None;
            }
        }
        let page = self.page.take().filter(|_| *dir == self.dir);
        *self = DetailPane { dir: dir.clone(), facts, asked_at: Some(Instant::now()), took: None, page };
        Some(dir.clone())
    }

    pub fn take(&mut self, dir: &DiskPath, page: Page) {
        if *dir == self.dir {
            (self.took, self.page) = (self.asked_at.map(|at| at.elapsed()), Some(page));
        }
    }
}
