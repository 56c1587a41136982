use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The size of a change, as `git diff --numstat` counts it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DiffStat {
    /// Files that are new, changed, renamed or deleted.
    pub files: u32,
    /// Lines added. A binary file has none.
    pub added: u32,
    /// Lines deleted.
    pub deleted: u32,
}

impl std::ops::Add for DiffStat {
    type Output = DiffStat;

    fn add(self, other: DiffStat) -> DiffStat {
        DiffStat {
            files: self.files + other.files,
            added: self.added + other.added,
            deleted: self.deleted + other.deleted,
        }
    }
}
