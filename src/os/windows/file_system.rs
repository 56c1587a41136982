//! Which file systems have reliable change times.

use std::path::Path;

/// None has. A program can set a change time, and that of an open file may lag until it is closed.
pub fn records_every_change(_path: &Path) -> bool {
    false
}
