//! Notices an operation that has stopped part-way. Several of them leave `git status` clean.

use std::path::Path;

use crate::error::Result;
use crate::git::Git;
use crate::model::RefName;
use crate::os::files;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sequence {
    Rebase,
    Am,
    Merge,
    CherryPick,
    Revert,
    /// Conflicts with no operation on record, as `merge --squash` and `stash pop` leave them.
    Conflict,
    Bisect,
}

/// The first that exists decides. `REBASE_HEAD` is not among them: it outlives its rebase.
const TRACES: [(&str, Sequence); 6] = [
    ("rebase-merge", Sequence::Rebase),
    ("rebase-apply/applying", Sequence::Am),
    ("rebase-apply", Sequence::Rebase),
    ("MERGE_HEAD", Sequence::Merge),
    ("CHERRY_PICK_HEAD", Sequence::CherryPick),
    ("REVERT_HEAD", Sequence::Revert),
];

impl Sequence {
    pub fn in_progress(git: &Git, git_dir: &Path, conflicted: bool) -> Result<Option<Sequence>> {
        for (trace, sequence) in TRACES {
            if files::exists(&git_dir.join(trace))? {
                return Ok(Some(sequence));
            }
        }
        // Between two commits of a series there is a to-do list and no `*_HEAD`.
        if let Some(todo) = files::read_small(&git_dir.join("sequencer/todo"))? {
            return Ok(Some(if todo.starts_with(b"revert") {
                Sequence::Revert
            } else {
                Sequence::CherryPick
            }));
        }
        // A reftable keeps these two among the refs, and not as files.
        if files::exists(&git_dir.join("reftable"))? {
            for (name, sequence) in &TRACES[4..] {
                if git.commit_named(&RefName::new(name))?.is_some() {
                    return Ok(Some(*sequence));
                }
            }
        }
        if conflicted {
            return Ok(Some(Sequence::Conflict));
        }
        Ok(files::exists(&git_dir.join("BISECT_START"))?.then_some(Sequence::Bisect))
    }

    pub fn advice(self) -> &'static str {
        match self {
            Sequence::Rebase => "a rebase is part-way; finish it, or run `git rebase --abort`",
            Sequence::Am => "`git am` is part-way; finish it, or run `git am --abort`",
            Sequence::Merge => "a merge is part-way; commit it, or run `git merge --abort`",
            Sequence::CherryPick => "a cherry-pick is part-way; finish it, or run `git cherry-pick --abort`",
            Sequence::Revert => "a revert is part-way; finish it, or run `git revert --abort`",
            Sequence::Conflict => "a merge has left conflicts; resolve them, or run `git reset --merge`",
            Sequence::Bisect => "a bisect is part-way; end it with `git bisect reset`",
        }
    }
}

/// The branches that a paused rebase or bisect will return to. HEAD is detached meanwhile.
pub fn branches_awaited(git_dir: &Path) -> Result<Vec<RefName>> {
    let mut branches = Vec::new();
    for note in ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"] {
        let name = files::read_small(&git_dir.join(note))?.map(|text| RefName::from_bytes(text.trim_ascii()));
        branches.extend(name.map(|name| name.strip_prefix("refs/heads/").unwrap_or(name)));
    }
    Ok(branches)
}
