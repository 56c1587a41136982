//! The lines under a table that say why a value is unknown. A cause that rows share is said once.

use std::collections::BTreeMap;

use crate::cli::draw::{Page, WARN, plain, styled};

pub struct Notes {
    /// What the rows are, in the plural.
    rows: &'static str,
    names_by_cause: BTreeMap<String, Vec<String>>,
}

impl Notes {
    pub fn counting(rows: &'static str) -> Notes {
        Notes { rows, names_by_cause: BTreeMap::new() }
    }

    pub fn add(&mut self, name: &str, cause: &str) {
        if !cause.is_empty() {
            self.names_by_cause.entry(cause.to_owned()).or_default().push(name.to_owned());
        }
    }

    pub fn draw(self, page: &mut Page) {
        for (cause, names) in self.names_by_cause {
            let whose =
                if names.len() > 2 { format!("{} {}", names.len(), self.rows) } else { names.join(", ") };
            page.sentence(styled(WARN, "? "), plain(format!("{whose}: {cause}")));
        }
    }
}
