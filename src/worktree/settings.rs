//! Whose settings apply. Git is asked once for a repository, unless its worktrees can differ.

use std::path::Path;

use bstr::ByteSlice;

use super::{OpenedWorktree, Repository};
use crate::error::Result;
use crate::git::{Git, Settings};
use crate::os::files;

impl Repository {
    /// Those of the place where it was entered.
    pub fn settings(&self) -> Result<&Settings> {
        self.settings.get_or_init(|| self.git.settings()).as_ref().map_err(Clone::clone)
    }

    /// Those of the repository itself, wherever it was entered.
    pub fn common_settings(&self) -> Result<Settings> {
        if self.may_differ_in(&self.common_dir)? {
            return Git::in_git_dir(&self.common_dir, self.git.deadline()).settings();
        }
        self.settings().cloned()
    }

    fn may_differ_in(&self, git_dir: &Path) -> Result<bool> {
        if git_dir == self.entrance {
            return Ok(false);
        }
        let settings = self.settings()?;
        if settings.has_private || settings.conditions.iter().any(|one| can_tell_apart(one, &self.common_dir))
        {
            return Ok(true);
        }
        // A sparse checkout has such a file too, with nothing in it that matters here.
        let own =
            files::read_small(&git_dir.join("config.worktree"))?.unwrap_or_default().to_ascii_lowercase();
        let is_routine =
            |line: &[u8]| matches!(line, b"" | b"[core]" | b"[index]") || Settings::is_routine(line);
        Ok(!own.lines().map(<[u8]>::trim_ascii).all(is_routine))
    }
}

impl OpenedWorktree {
    pub fn settings(&self) -> Result<&Settings> {
        let own = self.own_settings.get_or_init(|| {
            let may_differ = self.repository.may_differ_in(&self.registration.git_dir)?;
            may_differ.then(|| self.git.settings()).transpose()
        });
        match own {
            Ok(Some(own)) => Ok(own),
            Ok(None) => self.repository.settings(),
            Err(error) => Err(error.clone()),
        }
    }
}

/// Whether an `includeIf` condition may hold in one worktree of a repository and not in another. The
/// usual one names a folder above the git directory, and holds for all or for none.
fn can_tell_apart(condition: &str, common_dir: &Path) -> bool {
    let condition = condition.to_lowercase();
    let Some(pattern) = condition.strip_prefix("gitdir:").or_else(|| condition.strip_prefix("gitdir/i:"))
    else {
        return !condition.starts_with("hasconfig:");
    };
    let Some(folder) = pattern.trim_start_matches("**/").trim_end_matches("**").strip_suffix('/') else {
        return true;
    };
    let own_name = common_dir.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let last = folder.rsplit('/').next().unwrap_or_default();
    let is_registration = common_dir.join("worktrees").join(last).exists();
    folder.contains(['*', '?', '[', '\\'])
        || [".", "worktrees", &own_name].contains(&last)
        || is_registration
        || folder.contains("worktrees/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_condition_on_a_folder_above_is_the_same_for_all_worktrees() {
        let differs = |condition| can_tell_apart(condition, Path::new("/work/shop/.git"));
        let alike =
            ["gitdir:~/work/", "gitdir/i:**/Work/**", "hasconfig:remote.*.url:https://example.com/**"];
        let apart = [
            "onbranch:fix/",
            "gitdir:/work/shop/.git",
            "gitdir:/work/shop/.git/",
            "gitdir:**/worktrees/fix*",
            "gitdir:./",
        ];
        assert_eq!(alike.map(differs), [false; 3]);
        assert_eq!(apart.map(differs), [true; 5]);
    }
}
