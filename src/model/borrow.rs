use schemars::JsonSchema;
use serde::Serialize;

use super::DiskPath;

/// A way in which a test that is run in one worktree would execute the code of another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Borrow {
    /// The directory of the other worktree.
    pub from: DiskPath,
    /// The link, or the file or folder that has the setting.
    pub path: DiskPath,
    pub kind: BorrowKind,
    /// A shell command that mends it.
    pub fix: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BorrowKind {
    /// node_modules or a virtual environment is a symlink.
    LinkedFolder,
    /// A package in node_modules is a symlink.
    LinkedPackage,
    /// Node finds packages in a folder above the worktree.
    InheritedPackages,
    EditableInstall,
    /// A script starts the other worktree's Python, or gives Node its packages.
    Script,
    /// The caller's PYTHONPATH or NODE_PATH leads there, or its active virtual environment is that worktree's.
    Environment,
    /// Cargo's target folder is shared, or holds the other worktree's build.
    CargoTarget,
}

impl Borrow {
    /// As in "`path` is a link into `from`".
    fn relation(&self) -> &'static str {
        match self.kind {
            BorrowKind::LinkedFolder | BorrowKind::LinkedPackage => "is a link into",
            BorrowKind::InheritedPackages => "is where Node finds packages, and belongs to",
            BorrowKind::EditableInstall => "has Python import from",
            BorrowKind::Script => "runs code of",
            BorrowKind::Environment => "is in this shell's environment, and belongs to",
            BorrowKind::CargoTarget => "lets cargo run a build of",
        }
    }

    /// One sentence for each fix, however many links or scripts it mends.
    pub fn sentences(borrows: &[Borrow]) -> Vec<String> {
        let mut sorted: Vec<&Borrow> = borrows.iter().collect();
        sorted.sort_by_key(|borrow| (&borrow.fix, &borrow.from, borrow.kind));
        let sentence = |alike: &[&Borrow]| {
            let (first @ Borrow { path, from, fix, .. }, more) = (alike[0], alike.len() - 1);
            let more = if more == 0 { String::new() } else { format!(" (and {more} more)") };
            format!("{path}{more} {} {from}; run `{fix}`", first.relation())
        };
        sorted
            .chunk_by(|one, other| (&one.fix, &one.from) == (&other.fix, &other.from))
            .map(sentence)
            .collect()
    }
}
