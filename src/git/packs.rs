//! Packs of what a base does not hold, and questions about the same range of objects.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use bstr::ByteSlice;

use super::run::Call;
use super::{Git, count, lines_of, oids};
use crate::error::{Code, IoContext, Result};
use crate::model::{Oid, RawText};

/// All that `wanted` reach and `base` does not.
#[derive(Default)]
pub struct Range {
    pub wanted: Vec<Oid>,
    /// Whether all that the refs and reflogs reach is wanted too.
    pub with_refs: bool,
    pub base: Option<Oid>,
}

pub struct CommitSummary {
    pub id: Oid,
    pub parents: Vec<Oid>,
    /// An amend and a rebase keep this.
    pub authored: String,
    pub subject: String,
}

impl Range {
    fn revisions(&self) -> String {
        lines_of(&self.wanted) + &lines_of(self.base.map(|base| format!("^{base}")))
    }
}

impl Git {
    /// Git leaves out only the files of those commits at which the walk ends. Naming the base's own tree
    /// also leaves out what a squash has brought there. A partial clone may lack that tree, and then git fails.
    fn over<T>(&self, words: &'static str, range: &Range, run: impl Fn(Call) -> Result<T>) -> Result<T> {
        let call = |more: &str| {
            let call = self.call_without_checkout(words).input(range.revisions() + more);
            if range.with_refs { call.arg("--all").arg("--reflog") } else { call }
        };
        match range.base {
            Some(base) => run(call(&format!("^{base}^{{tree}}\n"))).or_else(|error| match error.code {
                Code::FailedPrecondition => run(call("")),
                _ => Err(error),
            }),
            None => run(call("")),
        }
    }

    /// Replaces `pack` in one step. False if the range is empty, and then there is no such file.
    pub fn pack(&self, range: &Range, pack: &Path) -> Result<bool> {
        let unnamed = pack.with_file_name(".tmp-pack");
        let write = |call: Call| {
            let mut file = File::create(&unnamed).cannot("write", pack)?;
            call.stream(|reader| {
                // A header and a checksum take at most this much, and no object fits in the rest.
                let has_objects = io::copy(reader, &mut file)? > 44;
                if has_objects { file.sync_all().map(|()| true) } else { Ok(false) }
            })
        };
        let words = "pack-objects --revs --stdout --quiet --delta-base-offset --missing=allow-any";
        let has_objects = match self.over(words, range, write) {
            // Only `rev-list` can walk past the trees that a treeless clone lacks.
            Err(error) if error.message.contains("bad tree object") => {
                let listed =
                    self.over("rev-list --objects --stdin --missing=allow-promisor", range, |call| {
                        call.stdout()
                    })?;
                write(self.call("pack-objects --stdout --quiet --delta-base-offset").input(listed))
            }
            written => written,
        }?;
        fs::rename(&unnamed, pack).cannot("write", pack)?;
        if !has_objects {
            fs::remove_file(pack).cannot("delete", pack)?;
        }
        Ok(has_objects)
    }

    /// About what its pack would take.
    pub fn disk_usage(&self, range: &Range) -> Result<i64> {
        let words = "rev-list --disk-usage --objects --stdin --ignore-missing --missing=allow-any";
        self.over(words, range, |call| call.parse(count)).map(|bytes| bytes as i64)
    }

    /// The blobs shorter than `limit`.
    pub fn small_blobs(&self, range: &Range, limit: u64) -> Result<Vec<Oid>> {
        self.call("rev-list --objects --no-object-names --stdin --missing=allow-any --filter-provided-objects --filter=object:type=blob")
            .arg(format!("--filter=blob:limit={limit}"))
            .input(range.revisions())
            .parse(oids)
    }

    pub fn commits_in(&self, range: &Range) -> Result<Vec<CommitSummary>> {
        summaries(self.call("rev-list --stdin").input(range.revisions()))
    }

    /// Those of `ids` that are commits, without their ancestors.
    pub fn commits_among(&self, ids: &[Oid]) -> Result<Vec<CommitSummary>> {
        summaries(self.call("rev-list --no-walk --stdin").input(lines_of(ids)))
    }

    /// What `commits` reach, and no worktree's HEAD and no ref but komrad's does; nor, if asked, any reflog.
    pub fn unreachable_from_refs(&self, commits: &[Oid], or_reflogs: bool) -> Result<HashSet<Oid>> {
        if commits.is_empty() {
            return Ok(HashSet::new());
        }
        let call = self.call("rev-list --stdin --not --exclude=refs/komrad/* --all").input(lines_of(commits));
        Ok(if or_reflogs { call.arg("--reflog") } else { call }.parse(oids)?.into_iter().collect())
    }

    /// Makes a pack that lies in the repository's `objects/pack` readable.
    pub fn index_pack(&self, pack: &Path) -> Result<()> {
        // Another git must not come upon half an index. `git gc` clears such names away.
        let unnamed = pack.with_file_name("tmp_idx_komrad");
        let call = self.call_without_checkout("index-pack --no-rev-index -o");
        call.arg(&unnamed).arg(pack).succeed()?;
        fs::rename(&unnamed, pack.with_extension("idx")).cannot("index", pack)
    }

    pub fn unpack(&self, pack: &Path) -> Result<()> {
        self.call("unpack-objects -q").input(fs::read(pack).cannot("read", pack)?).succeed().map(drop)
    }

    /// Whether the repository has every object that `roots` reach.
    pub fn holds_all_of(&self, roots: &[Oid]) -> Result<bool> {
        // A partial clone may lack blobs. That option also makes git overlook a missing start, so that is asked first.
        let present = self.present(roots.iter().copied())?;
        let mut call = self
            .call("rev-list --objects --quiet --missing=allow-promisor --stdin --not --branches --tags --remotes")
            .input(lines_of(roots));
        Ok(roots.iter().all(|root| present.contains(root)) && call.output()?.status.success())
    }

    /// Over the network.
    pub fn clone_bare(&self, url: &RawText, to: &Path) -> Result<()> {
        self.call("clone --quiet --bare --").without_hooks().online().arg(url).arg(to).succeed().map(drop)
    }
}

fn summaries(call: Call) -> Result<Vec<CommitSummary>> {
    let summary = |line: &[u8]| {
        let [ids, authored, subject] = line.splitn_str(3, "\0").collect::<Vec<_>>()[..] else { return None };
        let mut ids = ids.fields_with(|byte| byte == ' ').map(Oid::from_hex);
        let [authored, subject] = [authored, subject].map(|text| text.to_str_lossy().into_owned());
        Some(CommitSummary { id: ids.next()??, parents: ids.collect::<Option<_>>()?, authored, subject })
    };
    call.arg("--no-commit-header")
        .arg("--encoding=UTF-8")
        .arg("--format=%H %P%x00%at %ae%x00%s")
        .parse(|output| output.lines().map(summary).collect())
}
