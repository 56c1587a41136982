//! What a worktree is called where people read it. `names` takes each of these back.

use std::collections::HashMap;
use std::path::Path;

use crate::model::Worktree;

/// What follows the label of a worktree that has no branch.
pub(super) const REMARKS: [&str; 3] = [" (broken)", " (orphan)", " (no branch)"];

/// Its branch; where it has none, its folder and why.
pub fn label(worktree: &Worktree) -> String {
    labels(&[worktree]).concat()
}

/// As `label`, with as many folders as it takes to tell these worktrees apart.
pub fn labels(worktrees: &[&Worktree]) -> Vec<String> {
    let mut bearers: HashMap<&Path, usize> = HashMap::new();
    for worktree in worktrees {
        let names = if worktree.branch.is_empty() {
            endings(worktree.dir.path())
        } else {
            vec![Path::new(&worktree.branch)]
        };
        names.into_iter().for_each(|name| *bearers.entry(name).or_default() += 1);
    }
    let label = |worktree: &&Worktree| {
        if !worktree.branch.is_empty() {
            return worktree.branch.to_string();
        }
        let dir = worktree.dir.path();
        // Codex names each worktree after the repository, and tells them apart by the folder above.
        let is_namesake = !worktree.primary && dir.file_name() == worktree.repo_dir.path().file_name();
        let own = endings(dir).into_iter().skip(usize::from(is_namesake)).find(|ending| bearers[ending] == 1);
        format!("{}{}", own.unwrap_or(dir).display(), remark(worktree))
    };
    worktrees.iter().map(label).collect()
}

fn remark(worktree: &Worktree) -> &'static str {
    let [broken, orphan, detached] = REMARKS;
    match worktree {
        Worktree { error: Some(_), .. } => broken,
        Worktree { readable: false, .. } => orphan,
        _ => detached,
    }
}

/// For `/a/b/c`: `c`, `b/c` and `a/b/c`.
pub(super) fn endings(dir: &Path) -> Vec<&Path> {
    dir.ancestors().skip(1).filter_map(|above| dir.strip_prefix(above).ok()).collect()
}
