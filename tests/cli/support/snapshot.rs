//! Everything about a worktree that a removal and a restore must leave as it was.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::World;

/// For each path: its mode, and its bytes or the target of its link.
pub type Files = BTreeMap<PathBuf, (u32, String)>;

#[derive(Debug, PartialEq)]
pub struct Snapshot {
    files: Files,
    git: String,
}

impl World {
    pub fn files(&self, dir: impl AsRef<Path>) -> Files {
        let top = self.root.join(dir);
        let describe = |path: &Path| {
            let metadata = path.symlink_metadata().unwrap();
            let link = std::fs::read_link(path).map(|target| target.into_os_string().into_encoded_bytes());
            let content =
                if metadata.is_file() { std::fs::read(path).unwrap() } else { link.unwrap_or_default() };
            (
                path.strip_prefix(&top).unwrap().to_owned(),
                (metadata.mode(), content.escape_ascii().to_string()),
            )
        };
        WalkDir::new(&top).into_iter().map(|entry| describe(entry.unwrap().path())).collect()
    }

    /// It leaves out `node_modules` at the top, which is not meant to come back.
    pub fn snapshot(&self, dir: &str) -> Snapshot {
        let git = self.sh(&format!(
            "cd {dir}; export GIT_OPTIONAL_LOCKS=0; git status --porcelain=v2 --branch -uall; git status | head -3
             git ls-files -sv; git diff --cached --binary; git reflog --format='%H %s' 2> /dev/null || true"
        ));
        let mut files = self.files(dir);
        files.retain(|path, _| !path.starts_with("node_modules"));
        Snapshot { files, git }
    }

    pub fn collect_garbage(&self) {
        self.sh("cd repo; git reflog expire --expire=now --all; git worktree prune; git gc -q --prune=now");
    }

    /// Removes `tree`, lets git drop all that it can, restores it, and finds it the same.
    #[track_caller]
    pub fn round_trip(&self, flags: &str) {
        let before = self.snapshot("tree");
        super::has(
            &self.remove(&format!("tree {flags}")),
            super::json!({ "removed": [self.path("tree")], "refused": [] }),
        );
        assert!(!self.exists("tree") && !self.exists("repo/.git/worktrees/tree"));
        self.collect_garbage();
        super::has(&self.rpc("restore-worktrees --dirs tree"), super::json!({ "refused": [], "notes": [] }));
        assert_eq!(self.snapshot("tree"), before);
        self.assert_sound("tree");
        assert_eq!(self.sh("git -C tree for-each-ref refs/komrad"), "");
    }

    /// `git fsck` passes, and has no complaint.
    #[track_caller]
    pub fn assert_sound(&self, dir: &str) {
        let said =
            self.sh(&format!("git -C {dir} -c advice.sparseIndexExpanded=false fsck --no-dangling 2>&1"));
        assert!(said.lines().all(|line| line.starts_with("notice:")), "{said}");
    }
}
