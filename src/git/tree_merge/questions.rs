//! What a forecast asks of the real repository. Each is a read.

use std::fs;

use bstr::ByteSlice;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{IoContext, Result};
use crate::git::scratch::Scratch;
use crate::git::{Git, lines_of, oids, records};
use crate::model::{Oid, RawText, RepoPath};
use crate::os::Deadline;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Authored {
    pub id: Oid,
    pub parents: Vec<Oid>,
    /// The author's date, which an amend and a rebase both keep.
    pub written_at: i64,
}

/// Lines of a file, counted from 1. Both ends belong to it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LineRange {
    pub first: u32,
    pub last: u32,
}

impl Git {
    /// The commits that any of `heads` holds and `base` does not. A parent never precedes its child.
    pub fn commits_beyond(&self, heads: &[Oid], base: Oid) -> Result<Vec<Authored>> {
        let commit = |line: &[u8]| {
            let mut fields = line.split_str(" ");
            Some(Authored {
                id: Oid::from_hex(fields.next()?)?,
                written_at: fields.next()?.to_str().ok()?.parse().unwrap_or(0),
                parents: fields
                    .filter(|field| !field.is_empty())
                    .map(Oid::from_hex)
                    .collect::<Option<_>>()?,
            })
        };
        self.call("rev-list --topo-order --no-commit-header --format=%H%x20%at%x20%P --stdin")
            .input(format!("{}^{base}\n", lines_of(heads)))
            .parse(|output| output.lines().map(commit).collect())
    }

    /// The merge bases of `head` and a commit that had all of `others` for its parents.
    pub fn merge_bases_with_all(&self, head: Oid, others: &[Oid]) -> Result<Vec<Oid>> {
        let call = self.call("merge-base --all").arg(head.to_string());
        let output = others.iter().fold(call, |call, other| call.arg(other.to_string())).answer()?;
        Ok(output.and_then(|output| oids(&output)).unwrap_or_default())
    }

    pub fn descends_from(&self, commit: Oid, ancestor: Oid) -> Result<bool> {
        let call = self.call("merge-base --is-ancestor").arg(ancestor.to_string()).arg(commit.to_string());
        Ok(call.answer()?.is_some())
    }

    /// The blob that each commit has at `path`.
    pub fn blobs_at(&self, commits: &[Oid], path: &RepoPath) -> Result<Vec<Option<Oid>>> {
        let names: Vec<RawText> = commits.iter().map(|commit| path.after(&format!("{commit}:"))).collect();
        let input = bstr::concat(names.iter().map(|name| [name.bytes(), b"\0"].concat()));
        self.call("cat-file --batch-check --buffer -z").input(input).parse(|mut output| {
            let blob = |name: &RawText| {
                // What is missing is echoed, and its name may hold a newline.
                let (line, rest) =
                    output.strip_prefix(name.bytes()).unwrap_or(output).split_once_str("\n")?;
                output = rest;
                Some(line.split_once_str(" blob ").and_then(|(id, _)| Oid::from_hex(id)))
            };
            names.iter().map(blob).collect()
        })
    }

    /// Whether `git status` would list this one path.
    pub fn is_uncommitted(&self, path: &RepoPath) -> Result<bool> {
        let call = self.call("status --porcelain -z --untracked-files=all --no-renames --");
        Ok(!call.arg(path.after(":(literal)")).stdout()?.is_empty())
    }

    pub fn ignores(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.call("check-ignore --no-index -q --").arg(path.after("./")).answer()?.is_some())
    }

    /// Whether git stores the file otherwise than as it is on disk, line endings aside.
    pub fn converts(&self, path: &RepoPath) -> Result<bool> {
        let output = self.call("check-attr -z filter ident working-tree-encoding --").arg(path).stdout()?;
        Ok(records(&output).skip(2).step_by(3).any(|value| !matches!(value, b"unspecified" | b"unset")))
    }
}

/// For each pair of texts (old, new), the lines of the new one that differ. Lines that were only deleted
/// show as the line before them.
pub fn changed_lines(texts: &[(&[u8], &[u8])], deadline: &Deadline) -> Result<Vec<Vec<LineRange>>> {
    if texts.is_empty() {
        return Ok(Vec::new());
    }
    let scratch = Scratch::new(false, deadline)?;
    let (old_dir, new_dir) = (scratch.dir().join("old"), scratch.dir().join("new"));
    fs::create_dir(&old_dir).and_then(|()| fs::create_dir(&new_dir)).cannot("write in", scratch.dir())?;
    for (number, (old, new)) in texts.iter().enumerate() {
        fs::write(old_dir.join(number.to_string()), old)
            .and_then(|()| fs::write(new_dir.join(number.to_string()), new))
            .cannot("write in", scratch.dir())?;
    }
    let output = scratch.call("diff --no-index --no-renames --no-prefix --unified=0 old new").output()?;
    Ok(parse_hunks(&output.stdout, texts.len()))
}

/// Content begins with `+`, `-` or `\`, and so cannot pass for either kind of header.
fn parse_hunks(patch: &[u8], files: usize) -> Vec<Vec<LineRange>> {
    let range = |header: &[u8]| {
        let new = header.split_str(" ").nth(2)?.strip_prefix(b"+")?.to_str().ok()?;
        let (first, count) = new.split_once(',').unwrap_or((new, "1"));
        let (first, count) = (first.parse::<u32>().ok()?.max(1), count.parse::<u32>().ok()?);
        Some(LineRange { first, last: first + count.saturating_sub(1) })
    };
    let (mut ranges, mut file) = (vec![Vec::new(); files], None);
    for line in patch.split_str("\n") {
        if line.starts_with(b"diff --git ") {
            file = line.rsplit_str("/").next().and_then(|number| number.to_str().ok()?.parse::<usize>().ok());
        } else if line.starts_with(b"@@ ")
            && let Some(of_file) = file.and_then(|file| ranges.get_mut(file))
        {
            of_file.extend(range(line));
        }
    }
    ranges
}
