//! Counts the files and lines of work, as `git diff --numstat` would.
//!
//! | A worktree with | Costs, the first time |
//! | --- | --- |
//! | nothing to land | nothing |
//! | commits | a share of two gits for the repository |
//! | untracked files | a read of each |
//! | edits | one git, for those paths |

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::{Start, untracked_files};
use crate::cache::{Moment, Stamp, digest_of, kinds};
use crate::context::Context;
use crate::error::{Code, IoContext, Result};
use crate::git::{DiffSources, IndexCopy, LineCounts, Status};
use crate::model::{DiffStat, DiskPath, Oid, RepoPath};
use crate::os::{files, parallel};
use crate::worktree::compare::Comparison;
use crate::worktree::{OpenedWorktree, Repository};

/// Past these, the uncommitted files are a build's output or data, and are not counted.
const MOST_FILES: usize = 20_000;
const MOST_BYTES: u64 = 256 << 20;
/// So many paths fit any system's command line.
const MOST_PATHS: usize = 100;
/// Git takes a file for binary if it has a NUL among so many first bytes.
const SNIFFED: u64 = 8000;

pub struct CountInput<'a> {
    pub opened: &'a OpenedWorktree,
    pub status: &'a Status,
    pub head: Oid,
    pub base: Oid,
    pub comparison: &'a Comparison,
}

/// For worktrees of one repository.
pub fn count(context: &Context, repository: &Repository, inputs: &[CountInput]) -> Vec<Result<DiffStat>> {
    let mut by_base: BTreeMap<Oid, Vec<usize>> = BTreeMap::new();
    inputs.iter().enumerate().for_each(|(place, input)| by_base.entry(input.base).or_default().push(place));
    let mut starts = BTreeMap::new();
    for (base, places) in by_base {
        let heads: Vec<_> =
            places.iter().map(|place| (inputs[*place].head, inputs[*place].comparison)).collect();
        starts.extend(places.into_iter().zip(Start::of_each(repository, base, &heads)));
    }
    let works: Vec<_> = inputs.iter().zip(starts.into_values()).collect();
    let spans = works.iter().filter_map(|(input, start)| input.span(start.as_ref().ok()?));
    let committed = count_spans(context, repository, Vec::from_iter(spans.collect::<BTreeSet<_>>()));
    parallel::map(&works, |(input, start)| {
        let start = start.as_ref().map_err(Clone::clone)?;
        let committed = input.span(start).map(|span| committed[&span].clone()).transpose()?;
        input.count(context, start, committed)
    })
}

type Span = (Oid, Oid);

fn count_spans(
    context: &Context,
    repository: &Repository,
    spans: Vec<Span>,
) -> HashMap<Span, Result<DiffStat>> {
    let (mut counts, mut missing) = (HashMap::new(), Vec::new());
    for (span, cached) in spans.iter().zip(context.cache.get_all(kinds::COMMITTED_LINES, &spans)) {
        match cached.or((span.0 == span.1).then(DiffStat::default)) {
            Some(stat) => drop(counts.insert(*span, Ok(stat))),
            None => missing.push(*span),
        }
    }
    let together = (missing.len() > 1).then(|| repository.git.line_counts(&missing).ok()).flatten();
    for (place, span) in missing.iter().enumerate() {
        // One blob that a partial clone lacks fails them all, and then each is asked for alone.
        let stat = match &together {
            Some(lists) => Ok(total(&lists[place])),
            None => repository.git.line_counts(&[*span]).map(|lists| total(&lists[0])),
        };
        stat.iter().for_each(|stat| context.cache.put(kinds::COMMITTED_LINES, span, stat));
        counts.insert(*span, stat);
    }
    counts
}

fn total(files: &[LineCounts]) -> DiffStat {
    DiffStat {
        files: files.len() as u32,
        added: files.iter().map(|file| file.added as u32).sum(),
        deleted: files.iter().map(|file| file.deleted as u32).sum(),
    }
}

impl CountInput<'_> {
    /// The two commits between which all its tracked work lies, if there are such.
    fn span(&self, start: &Start) -> Option<Span> {
        (start.is_a_commit() && self.status.modified.is_empty()).then_some((start.commit, self.head))
    }

    fn count(&self, context: &Context, start: &Start, committed: Option<DiffStat>) -> Result<DiffStat> {
        let (dir, modified, untracked) =
            (&self.opened.dir, &self.status.modified, untracked_files(self.status));
        if let Some(committed) = committed.filter(|_| untracked.is_empty()) {
            return Ok(committed);
        }
        if modified.len() + untracked.len() > MOST_FILES {
            return Err(too_much());
        }
        let (began, key) = (Moment::now(), DiskPath::new(dir));
        let stamp = Stamp::of(modified.iter().chain(&untracked).map(|path| path.on_disk(dir)));
        let inputs =
            stamp.settled_by(began).map(|files| digest_of(&(files, start, self.head, modified.len())));
        if let Some((known, stat)) = context.cache.get(kinds::WORK, &key)
            && inputs == Some(known)
        {
            return Ok(stat);
        }
        let stat = self.count_anew(start, committed, &untracked)?;
        inputs.iter().for_each(|inputs| context.cache.put(kinds::WORK, &key, &(inputs, stat)));
        Ok(stat)
    }

    fn count_anew(
        &self,
        start: &Start,
        committed: Option<DiffStat>,
        untracked: &[RepoPath],
    ) -> Result<DiffStat> {
        let OpenedWorktree { dir, git, repository, registration, .. } = self.opened;
        let (mut room, mut has_lost_a_file) = (MOST_BYTES, false);
        for path in &self.status.modified {
            let length = path.on_disk(dir).symlink_metadata().map(|metadata| metadata.len());
            has_lost_a_file |= length.is_err() || untracked.binary_search(path).is_ok();
            room = room.checked_sub(length.unwrap_or(0)).ok_or_else(too_much)?;
        }
        let mut new = Vec::new();
        for path in untracked {
            git.deadline().check()?;
            let file = path.on_disk(dir);
            let lines = files::optional(lines_in(&file, &mut room)).cannot("read", &file)?;
            new.extend(lines.map(|added| LineCounts { path: path.clone(), added, deleted: 0 }));
            if room == 0 {
                return Err(too_much());
            }
        }
        let changed = self.changed_since_start(start);
        let is_back = |path| changed.as_ref().is_some_and(|changed| changed.binary_search(path).is_ok());
        // An untracked file may be a tracked one, moved or put back. Only git can pair them.
        let may_pair = !new.is_empty() && (has_lost_a_file || untracked.iter().any(is_back));
        if let Some(committed) = committed.filter(|_| !may_pair) {
            return Ok(committed + total(&new));
        }
        let index =
            may_pair.then(|| IndexCopy::of(git, &registration.git_dir, untracked, self.head)).transpose()?;
        let paths: Option<Vec<&RepoPath>> = changed
            .as_ref()
            .map(|changed| changed.iter().chain(&self.status.modified).chain(untracked).collect());
        let paths = paths.filter(|paths| paths.len() <= MOST_PATHS);
        let tree = start.tree(repository)?;
        let objects = tree.objects()?;
        let sources = DiffSources { objects: objects.as_deref(), index: index.as_ref() };
        let tracked = total(&git.line_counts_since(tree.id, paths.as_deref(), sources)?);
        Ok(if may_pair { tracked } else { tracked + total(&new) })
    }

    /// The paths that the commits since `start` change, sorted, where the comparison has them.
    fn changed_since_start(&self, start: &Start) -> Option<Vec<RepoPath>> {
        if start.commit == self.head {
            return Some(Vec::new());
        }
        let is_the_fork = start.is_a_commit() && self.comparison.landings().ok()?.landed.is_empty();
        self.comparison.changed().filter(|_| is_the_fork)
    }
}

fn too_much() -> crate::error::Error {
    Code::LimitReached.with("too much is uncommitted to count its lines")
}

/// Reads at most `room` bytes of text, and takes them off it.
fn lines_in(path: &Path, room: &mut u64) -> std::io::Result<u64> {
    if path.is_symlink() {
        return Ok(1);
    }
    let (mut file, mut start) = (files::open_without_waiting(path, File::options().read(true))?, Vec::new());
    file.by_ref().take(SNIFFED).read_to_end(&mut start)?;
    if start.contains(&0) {
        return Ok(0);
    }
    let (mut text, mut lines) = (BufReader::new(start.chain(file).take(*room)), 0);
    while text.skip_until(b'\n')? > 0 {
        lines += 1;
    }
    *room = text.into_inner().limit();
    Ok(lines)
}
