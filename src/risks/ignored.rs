//! Sorts ignored files into build output, those that are elsewhere too, and those that exist only here.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::copies::Copies;
use super::nested::Nested;
use super::{RiskOptions, Scope, about, leads_out};
use crate::build_output::{BuildOutput, Recognizer};
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::model::{RepoPath, Risk, RiskKind};
use crate::os::{Stat, files};
use crate::presence::Occasion;
use crate::worktree::OpenedWorktree;

/// An ignored folder with more files at risk than this is named in their place.
const MOST_NAMED: usize = 20;

/// Tracked only so that their folder exists in every checkout.
const PLACEHOLDERS: [&str; 3] = [".keep", ".gitkeep", ".gitignore"];

/// Paths are relative to the worktree.
#[derive(Default)]
pub struct Ignored {
    pub output: BuildOutput,
    pub only_here: Vec<RepoPath>,
    /// The length of all the files that `only_here` stands for.
    pub length_only_here: u64,
    /// Whether removing another worktree could add to `only_here`.
    pub leans_on_a_sibling: bool,
    /// Such files as small logs, which are no risk although they may exist only here.
    pub excused: Vec<RepoPath>,
    /// The files that another worktree has too, by that worktree.
    pub copied: BTreeMap<PathBuf, Vec<RepoPath>>,
}

impl Ignored {
    pub fn risks(&self) -> Vec<Risk> {
        about(RiskKind::IgnoredFiles, self.only_here.clone(), |_, examples| {
            format!("ignored files exist only here ({examples}); copy what you need")
        })
    }
}

struct Sorter<'a> {
    context: &'a Context,
    dir: &'a Path,
    recognizer: Recognizer<'a>,
    copies: Copies<'a>,
    nested: &'a Nested,
    occasion: Occasion,
    found: Ignored,
}

pub fn sort(
    context: &Context,
    opened: &OpenedWorktree,
    scopes: &[Scope],
    nested: &Nested,
    options: &RiskOptions,
) -> Result<Ignored> {
    let mut sorter = Sorter {
        context,
        dir: &opened.dir,
        recognizer: Recognizer::new(&opened.dir, &context.config)?,
        copies: Copies::around(opened, options)?,
        nested,
        occasion: options.occasion,
        found: Ignored::default(),
    };
    for scope in scopes {
        let folders = sorter.take_folders_ignored_piecemeal(scope)?;
        for entry in scope.status.ignored()? {
            if !folders.is_empty() && entry.ancestors().any(|above| folders.contains(&above)) {
                continue;
            }
            let mut only_here = Vec::new();
            sorter.visit(&scope.relative(entry).components().collect::<PathBuf>(), &mut only_here)?;
            sorter.found.only_here.extend(if only_here.len() > MOST_NAMED {
                vec![scope.within(entry)]
            } else {
                only_here
            });
        }
    }
    sorter.found.output.spared.extend(nested.repositories().cloned());
    Ok(Ignored { leans_on_a_sibling: sorter.copies.leans_on_a_sibling, ..sorter.found })
}

/// Those of the sorted `paths` that are below `folder`.
fn below<'a>(paths: &'a [RepoPath], folder: &RepoPath) -> &'a [RepoPath] {
    let start = folder.join(&RepoPath::default());
    let rest = &paths[paths.partition_point(|path| *path < start)..];
    &rest[..rest.partition_point(|path| path.bytes().starts_with(start.bytes()))]
}

/// Whether one of `paths` is below `folder` on a file system that ignores case, and only there.
fn is_spelt_otherwise(paths: &[RepoPath], folder: &RepoPath) -> bool {
    let start = folder.join(&RepoPath::default());
    let mut starts = paths.iter().filter_map(|path| path.bytes().get(..start.bytes().len()));
    starts.any(|other| other != start.bytes() && other.eq_ignore_ascii_case(start.bytes()))
}

impl Sorter<'_> {
    /// Git reports the contents of a folder, and not the folder, where the rule is `target/*` or the
    /// folder's own `.gitignore` says `*`, as a virtualenv's does.
    fn take_folders_ignored_piecemeal(&mut self, scope: &Scope) -> Result<BTreeSet<RepoPath>> {
        let is_placeholder =
            |path: &RepoPath| PLACEHOLDERS.iter().any(|name| path.file_name() == name.as_bytes());
        let qualifies = |folder: &RepoPath| {
            !folder.is_empty()
                && below(&scope.index.paths, folder).iter().all(is_placeholder)
                && below(&scope.status.untracked, folder).is_empty()
                && below(&scope.status.modified, folder).is_empty()
                && self.recognizer.folder(&scope.relative(folder)).is_some()
                && !is_spelt_otherwise(&scope.index.paths, folder)
        };
        let above: BTreeSet<RepoPath> =
            scope.status.ignored()?.iter().flat_map(|entry| entry.ancestors().skip(1)).collect();
        let candidates: Vec<RepoPath> = above.into_iter().filter(qualifies).collect();
        let mut taken = BTreeSet::new();
        if candidates.is_empty() {
            return Ok(taken);
        }
        for folder in scope.git.ignoring_everything(candidates)? {
            if !folder.ancestors().any(|above| taken.contains(&above)) {
                let output = &mut self.found.output;
                output.folders.extend(self.recognizer.folder(&scope.relative(&folder)));
                output
                    .spared
                    .extend(below(&scope.index.paths, &folder).iter().map(|path| scope.relative(path)));
                taken.insert(folder);
            }
        }
        Ok(taken)
    }

    fn visit(&mut self, top: &Path, only_here: &mut Vec<RepoPath>) -> Result<()> {
        let mut waiting = vec![top.to_owned()];
        // A read has its answer once the folder is named. A removal goes on, to find all the build output.
        while let Some(path) =
            waiting.pop().filter(|_| only_here.len() <= MOST_NAMED || self.occasion != Occasion::Reading)
        {
            self.context.deadline.check()?;
            let full = self.dir.join(&path);
            let stat = files::optional(Stat::of(&full)).cannot("look at", &full)?;
            match stat.filter(|_| !self.nested.is_within_one(&path)) {
                Some(stat) if stat.is_folder() => match self.recognizer.folder(&path) {
                    Some(folder) => self.found.output.folders.push(folder),
                    None => waiting.extend(
                        files::children(&full)?
                            .iter()
                            .filter_map(|child| Some(path.join(child.file_name()?))),
                    ),
                },
                Some(stat) if self.is_only_here(&path, &stat)? => {
                    self.found.length_only_here += stat.length;
                    only_here.push(RepoPath::from_relative(path)?);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn is_only_here(&mut self, path: &Path, stat: &Stat) -> Result<bool> {
        // Sockets and FIFOs have no content, and a link that stands in for a tool's folder has none of its own.
        if !stat.is_file()
            && (!stat.is_symlink() || leads_out(self.dir, path) || self.recognizer.folder(path).is_some())
        {
            return Ok(false);
        }
        if self.recognizer.is_tools_file(path, stat) {
            self.found
                .output
                .loose_times
                .extend((!self.recognizer.is_housekeeping(path)).then_some(stat.modified));
            return Ok(false);
        }
        if self.recognizer.is_harmless(path, stat) {
            self.found.excused.push(RepoPath::from_relative(path)?);
            return Ok(false);
        }
        let Some(holder) = self.copies.holder_of(path, stat).cannot("read", self.dir.join(path))? else {
            return Ok(true);
        };
        self.found.copied.entry(holder).or_default().push(RepoPath::from_relative(path)?);
        Ok(false)
    }
}
