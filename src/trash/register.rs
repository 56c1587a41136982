//! Gives a repository back the registration of a removed worktree.

use std::fs;
use std::path::{Path, PathBuf};

use super::Item;
use super::manifest::GitState;
use crate::disk;
use crate::error::{IoContext, Result};
use crate::git::{Git, SPECIAL_REFS};
use crate::model::text::{path_for_git, path_from_bytes};
use crate::model::{Exact, RefName};
use crate::os::entries::{self, rename_new};
use crate::os::{Deadline, files};

impl Item {
    /// Under another name, if the old one has been taken.
    pub(super) fn register(&self, state: &GitState) -> Result<PathBuf> {
        if let Some(git_dir) = self.marked_registration(state)? {
            return Ok(git_dir);
        }
        let mut git_dir = state.git_dir.path().to_owned();
        if files::exists(&git_dir)? {
            git_dir.as_mut_os_string().push(format!("-{}", self.manifest.id));
        }
        let staged = self.in_repository(state);
        disk::delete_tree(&staged)?;
        disk::copy_tree(&self.registration(), &staged, &[])?;
        let uses_reftable = state.uses_reftable();
        if staged.join("reftable").exists() != uses_reftable {
            convert_refs(&staged, state, uses_reftable)?;
        }
        // A link that is relative stays so.
        let (back_link, dot_git) = (staged.join("gitdir"), self.dir().join(".git"));
        let recorded = path_from_bytes(files::read_small(&back_link)?.unwrap_or_default().trim_ascii_end());
        if files::resolve(&git_dir.join(recorded)) != dot_git {
            fs::write(&back_link, [&path_for_git(&dot_git), &b"\n"[..]].concat())
                .cannot("write", &back_link)?;
        }
        entries::sync_tree(&staged).cannot("write", &staged)?;
        fs::create_dir_all(git_dir.parent().unwrap_or(&git_dir)).cannot("create", &git_dir)?;
        rename_new(&staged, &git_dir).cannot("create", &git_dir)?;
        Ok(git_dir)
    }
}

/// The repository has been migrated or cloned anew, and stores refs another way than the registration does.
fn convert_refs(staged: &Path, state: &GitState, to_reftable: bool) -> Result<()> {
    let stored = ["HEAD", "logs", "refs", "reftable"].iter().chain(&SPECIAL_REFS);
    stored.map(|name| staged.join(name)).try_for_each(|path| disk::delete_tree(&path))?;
    let link = staged.join("commondir");
    let prepare = || {
        // Git takes a folder for a registration only once it has a HEAD, and finds the repository from it.
        fs::write(staged.join("HEAD"), "ref: refs/heads/.invalid\n")?;
        fs::write(&link, "..\n")?;
        fs::create_dir(staged.join("refs"))?;
        if to_reftable {
            fs::create_dir(staged.join("reftable"))?;
            fs::write(staged.join("refs/heads"), "this repository uses the reftable format\n")?;
        } else {
            fs::write(staged.join("HEAD"), "ref: refs/heads/komrad-unborn\n")?;
        }
        std::io::Result::Ok(())
    };
    prepare().cannot("write in", staged)?;

    let (git, head) = (Git::in_git_dir(staged, &Deadline::default()), RefName::new("HEAD"));
    git.replay_reflog(&head, &state.head_reflog)?;
    match (&state.branch, state.head) {
        (Some(Exact(branch)), _) => git.attach_head(branch)?,
        (None, Some(commit)) => git.set_ref(&head, commit)?,
        (None, None) => {}
    }
    state.own_refs.iter().try_for_each(|(name, target)| git.set_ref(&name.0, *target))?;
    fs::write(&link, "../..\n").cannot("write", &link)
}
