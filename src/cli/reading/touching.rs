//! `list --touching`: narrows a listing to the worktrees whose work changes a path.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::error::{Code, Result};
use crate::forecast::{self, Question};
use crate::model::{ListingRow, OsText};
use crate::os::{files, parallel};
use crate::worktree::{self, discover};

/// A worktree whose work is unknown may touch the path, so it is kept.
pub fn retain(
    context: &Context,
    rows: &mut Vec<ListingRow>,
    covers_all: bool,
    base: Option<&OsText>,
    path: &Path,
) -> Result<()> {
    let path = from_top(path)?;
    let discovery = if covers_all {
        discover::everywhere(context)?
    } else {
        discover::in_repository(context, Path::new("."))?
    };
    let details = rows.iter().filter_map(|row| Some((row.worktree.dir.path(), row.detail.as_ref()?)));
    let question = Question::after(base, details);
    let opened: Vec<_> = discovery.found.iter().filter_map(|found| found.opened()).collect();
    let answers = parallel::map(&opened, |opened| forecast::touches(context, opened, &question, &path));
    let mut untouched = HashSet::new();
    for (opened, touches) in opened.iter().zip(answers) {
        if touches? == Ok(false) {
            untouched.insert(opened.dir.as_path());
        }
    }
    rows.retain(|row| !untouched.contains(row.worktree.dir.path()));
    Ok(())
}

/// As git does, this takes a path from the current folder. Outside a worktree it is from the top.
fn from_top(path: &Path) -> Result<PathBuf> {
    if path.as_os_str().len() > worktree::MAX_PATH_BYTES {
        return Err(Code::InvalidArgument.with("the path after --touching is too long"));
    }
    let current = worktree::canonical(Path::new("."))?;
    // A tracked symlink is changed under its own name.
    let whole = match (path.is_symlink(), path.parent(), path.file_name()) {
        (true, Some(parent), Some(name)) => files::resolve(&current.join(parent)).join(name),
        _ => files::resolve(path),
    };
    let inside = whole.strip_prefix(worktree::worktree_around(&whole).unwrap_or(&current));
    inside
        .map(Path::to_owned)
        .map_err(|_| Code::InvalidArgument.with(format!("{} is not in a worktree", path.display())))
}
