//! Sorts ignored files into those that a build brings back, those that the primary checkout has too,
//! and those of which this is the only copy.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::nested::Nested;
use super::rebuildable::{Kind, Names};
use super::{Occasion, Scope, about};
use crate::context::Context;
use crate::disk::Landmarks;
use crate::error::{IoContext, Result};
use crate::model::{OsText, Risk, RiskKind};
use crate::os::files;
use crate::worktree::OpenedWorktree;

/// An ignored folder with more files at risk than this is named in their place.
const MOST_NAMED: usize = 20;

struct Sorter<'a> {
    context: &'a Context,
    dir: &'a Path,
    primary: Option<PathBuf>,
    names: Names,
    landmarks: &'a Landmarks,
    nested: &'a Nested,
    occasion: Occasion,
    rebuildable: Vec<PathBuf>,
}

/// The risk, if any, and the rebuildable paths.
pub fn sort(
    context: &Context,
    opened: &OpenedWorktree,
    scopes: &[Scope],
    landmarks: &Landmarks,
    nested: &Nested,
    occasion: Occasion,
) -> Result<(Vec<Risk>, Vec<PathBuf>)> {
    let primary =
        Some(opened.repository.dir()?).filter(|dir| *dir != opened.dir && dir.join(".git").exists());
    let names = Names::new(&context.config)?;
    let mut sorter = Sorter {
        context,
        dir: &opened.dir,
        primary,
        names,
        landmarks,
        nested,
        occasion,
        rebuildable: Vec::new(),
    };
    let mut only_here = Vec::new();
    for scope in scopes {
        let folders = sorter.folders_ignored_piecemeal(scope)?;
        for entry in &scope.tracked.status.ignored {
            if entry.path().ancestors().any(|above| folders.contains(above)) {
                continue;
            }
            let mut found = Vec::new();
            sorter.visit(
                &scope.prefix.join(entry).components().collect::<PathBuf>(),
                Kind::IgnoredFolder,
                &mut found,
            )?;
            only_here.extend(if found.len() > MOST_NAMED { vec![scope.within(entry)] } else { found });
        }
        sorter.rebuildable.extend(folders.iter().map(|folder| scope.prefix.join(folder)));
    }
    let risks = about(RiskKind::IgnoredFiles, only_here, |_, examples| {
        format!(
            "ignored files exist only here ({examples}); copy what you need, or list them as `rebuildable` in config.toml"
        )
    });
    Ok((risks, sorter.rebuildable))
}

impl Sorter<'_> {
    fn is_rebuildable_folder(&self, path: &Path, kind: Kind) -> bool {
        let tagged = self.landmarks.caches.binary_search_by(|cache| cache.as_path().cmp(path)).is_ok();
        (tagged || self.names.cover(path, kind)) && !self.nested.is_above_one(path)
    }

    /// Git reports the contents of a folder, and not the folder, where the rule is `target/*` or the
    /// folder's own `.gitignore` says `*`, as a virtualenv's does.
    fn folders_ignored_piecemeal<'s>(&self, scope: &Scope<'s>) -> Result<BTreeSet<&'s Path>> {
        let (status, index) = (&scope.tracked.status, &scope.tracked.index);
        let holds_work = |folder: &Path| {
            let start = OsText::new(folder.join(""));
            let has_one_below = |paths: &&Vec<OsText>| {
                paths
                    .get(paths.partition_point(|path| *path < start))
                    .is_some_and(|path| path.bytes().starts_with(start.bytes()))
            };
            [&index.paths, &status.untracked, &status.modified].iter().any(has_one_below)
        };
        let above: BTreeSet<&Path> =
            status.ignored.iter().flat_map(|entry| entry.path().ancestors().skip(1)).collect();
        let qualifies = |folder: &&Path| {
            *folder != Path::new("")
                && self.is_rebuildable_folder(&scope.prefix.join(folder), Kind::IgnoredFolder)
                && !holds_work(folder)
        };
        let candidates: Vec<&Path> = above.into_iter().filter(qualifies).collect();
        Ok(if candidates.is_empty() {
            BTreeSet::new()
        } else {
            scope.git.ignoring_everything(&candidates)?.into_iter().collect()
        })
    }

    fn visit(&mut self, path: &Path, if_folder: Kind, only_here: &mut Vec<OsText>) -> Result<()> {
        self.context.deadline.check()?;
        // A read has its answer by now. A removal goes on, to find all that is rebuildable.
        let settled = only_here.len() > MOST_NAMED;
        if (settled && self.occasion == Occasion::Reading) || self.nested.is_within_one(path) {
            return Ok(());
        }
        let full = self.dir.join(path);
        let Some(metadata) = files::optional(full.symlink_metadata()).cannot("look at", &full)? else {
            return Ok(());
        };
        if metadata.is_dir() && self.is_rebuildable_folder(path, if_folder)
            || metadata.is_file() && self.names.cover(path, Kind::File)
        {
            self.rebuildable.push(path.to_owned());
        } else if metadata.is_dir() {
            for child in files::children(&full)? {
                self.visit(&path.join(child.file_name().unwrap_or_default()), Kind::FolderWithin, only_here)?;
            }
        } else if !settled && !self.is_dispensable(path, &metadata).cannot("read", &full)? {
            only_here.push(OsText::new(path));
        }
        Ok(())
    }

    fn is_dispensable(&self, path: &Path, metadata: &Metadata) -> io::Result<bool> {
        let ours = self.dir.join(path);
        // Sockets and FIFOs have no content, and a link that stands in for `node_modules` has none of its own.
        if !metadata.is_file() && (!metadata.is_symlink() || self.names.cover(path, Kind::IgnoredFolder)) {
            return Ok(true);
        }
        let Some(theirs) = self.primary.as_ref().map(|primary| primary.join(path)) else { return Ok(false) };
        // A link from there to here is no second copy.
        let real = theirs.canonicalize().ok().filter(|real| !real.starts_with(self.dir));
        if metadata.is_symlink() {
            return Ok(fs::read_link(&theirs).ok() == Some(fs::read_link(&ours)?)
                || (real.is_some() && real == ours.canonicalize().ok()));
        }
        let alike = real.filter(|real| {
            real.metadata().is_ok_and(|other| other.is_file() && other.len() == metadata.len())
        });
        alike
            .and_then(|real| File::open(real).ok())
            .map_or(Ok(false), |theirs| same_content(File::open(ours)?, theirs))
    }
}

/// For two files of one length.
fn same_content(one: File, mut other: File) -> io::Result<bool> {
    let (mut one, mut theirs) = (BufReader::with_capacity(1 << 16, one), Vec::new());
    loop {
        let ours = one.fill_buf()?;
        theirs.resize(ours.len(), 0);
        if ours.is_empty() || other.read_exact(&mut theirs).is_err() || ours != theirs {
            return Ok(ours.is_empty());
        }
        one.consume(theirs.len());
    }
}
