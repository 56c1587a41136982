//! Many merges of commits in one `git merge-tree`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{AttributeFiles, MergeRepository};
use crate::error::{Code, IoContext, Result, contain};
use crate::git::diff::parse_blob;
use crate::git::run::Call;
use crate::git::{Blob, Git, Triple, lines_of, records};
use crate::model::{Oid, RawText, RepoPath};
use crate::os::parallel;

/// Fewer merges than this are not worth another git, which must read the history anew.
const LEAST_PER_GIT: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Merged {
    /// With conflict markers, if there are conflicts.
    pub tree: Oid,
    pub conflicts: Vec<Conflict>,
    clean: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conflict {
    pub path: RepoPath,
    /// Where both sides moved a submodule, its three commits. Only its own history can settle that.
    pub submodule: Option<Triple>,
}

impl MergeRepository {
    /// Merges each (ours, theirs), as in a checkout that has these `.gitattributes` files.
    /// One that fails does not take the others along.
    pub fn merge(&self, attributes: &AttributeFiles, pairs: &[(Oid, Oid)]) -> Result<Vec<Result<Merged>>> {
        self.merge_into(&self.scratch.dir().join("objects"), attributes, pairs)
    }

    /// As `merge`, but the files and trees that the merges write are deleted again.
    pub fn conflicts(
        &self,
        attributes: &AttributeFiles,
        pairs: &[(Oid, Oid)],
    ) -> Result<Vec<Result<Vec<Conflict>>>> {
        let objects = self.unused_path();
        fs::create_dir_all(objects.join("info"))
            .and_then(|()| fs::write(objects.join("info/alternates"), "../objects\n"))
            .cannot("write in", &objects)?;
        let merged = self.merge_into(&objects, attributes, pairs)?;
        fs::remove_dir_all(&objects).cannot("delete", &objects)?;
        Ok(merged.into_iter().map(|merged| Ok(merged?.conflicts)).collect())
    }

    fn merge_into(
        &self,
        objects: &Path,
        attributes: &AttributeFiles,
        pairs: &[(Oid, Oid)],
    ) -> Result<Vec<Result<Merged>>> {
        let checkout = self.check_out(attributes)?;
        let share = pairs.len().div_ceil(parallel::cores()).max(LEAST_PER_GIT);
        let shares: Vec<_> = pairs.chunks(share).collect();
        let merged = parallel::map(&shares, |share| self.merge_all(objects, &checkout, share));
        Ok(merged.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// Unlike `git merge`, it takes the diff algorithm from an option alone.
    fn merge_tree<'a>(&'a self, checkout: &'a Git, words: &'static str) -> Call<'a> {
        let option =
            self.rules.diff_algorithm().map(|name| RawText::from_bytes(name).after("-Xdiff-algorithm="));
        option.into_iter().fold(self.call_in(checkout, words), Call::arg)
    }

    /// Git ends at the first merge that fails, so the rest go to another.
    fn merge_all(&self, objects: &Path, checkout: &Git, pairs: &[(Oid, Oid)]) -> Result<Vec<Result<Merged>>> {
        let mut outcomes = Vec::new();
        while outcomes.len() < pairs.len() {
            let (rest, had_all) = (&pairs[outcomes.len()..], self.borrowed.is_whole());
            let input = lines_of(rest.iter().map(|(ours, theirs)| format!("{ours} {theirs}")));
            let call = self.merge_tree(checkout, "merge-tree --stdin --no-messages");
            let output = call.env("GIT_OBJECT_DIRECTORY", objects).input(input).output()?;
            let mut fields = records(&output.stdout);
            for pair in rest {
                match parse_merge(&mut fields, *pair) {
                    Some(merged) => outcomes.push(contain(self.with_paths(merged, checkout, *pair))?),
                    None => {
                        match had_all {
                            true => {
                                outcomes.push(Err(Code::FailedPrecondition.with(failure(&output.stderr))))
                            }
                            false => self.borrowed.complete()?,
                        }
                        break;
                    }
                }
            }
        }
        Ok(outcomes)
    }

    /// A folder that was split up conflicts without any file doing so. Only git's messages then say where,
    /// and a batch cannot have them, since older gits mix free text into them.
    fn with_paths(&self, merged: Merged, checkout: &Git, (ours, theirs): (Oid, Oid)) -> Result<Merged> {
        if merged.clean || !merged.conflicts.is_empty() {
            return Ok(merged);
        }
        let call = self.merge_tree(checkout, "merge-tree --write-tree -z --messages");
        let output = call.arg(ours.to_string()).arg(theirs.to_string()).output()?;
        let path = first_conflict_in_messages(&output.stdout).unwrap_or_else(|| RepoPath::new("."));
        Ok(Merged { conflicts: vec![Conflict { path, submodule: None }], ..merged })
    }
}

fn failure(stderr: &str) -> String {
    let cause = stderr.lines().next_back().unwrap_or("it gave no cause").trim_start_matches("fatal: ");
    format!("git cannot merge it, as when a partial clone lacks a file's older content: {cause}")
}

/// `None` where the output ends before the merge does.
fn parse_merge<'a>(fields: &mut impl Iterator<Item = &'a [u8]>, sides: (Oid, Oid)) -> Option<Merged> {
    let (clean, tree) = (fields.next()? == b"1", Oid::from_hex(fields.next()?)?);
    let mut stages: BTreeMap<&[u8], Vec<Blob>> = BTreeMap::new();
    while let Some(entry) = Some(fields.next()?).filter(|entry| !entry.is_empty()) {
        let (header, path) = entry.split_once_str("\t")?;
        let mut header = header.split_str(" ");
        stages
            .entry(original_name(path, sides))
            .or_default()
            .push(parse_blob(header.next()?, header.next()?)?);
    }
    let conflict = |(path, stages): (&[u8], Vec<Blob>)| {
        let commits: Vec<Oid> =
            stages.iter().filter(|blob| blob.mode == 0o160000).map(|blob| blob.id).collect();
        Conflict { path: RepoPath::from_bytes(path), submodule: commits.try_into().ok() }
    };
    Some(Merged { tree, conflicts: stages.into_iter().map(conflict).collect(), clean })
}

/// Git moves a file that is in a folder's way to `NAME~SIDE`.
fn original_name(path: &[u8], (ours, theirs): (Oid, Oid)) -> &[u8] {
    let moved_by = |side: Oid| path.strip_suffix(format!("~{side}").as_bytes());
    moved_by(ours).or_else(|| moved_by(theirs)).unwrap_or(path)
}

/// After the tree and an empty field, each message is a count, that many paths, its kind and its text.
fn first_conflict_in_messages(output: &[u8]) -> Option<RepoPath> {
    let mut fields = records(output).skip(2);
    loop {
        let count = fields.next()?.to_str().ok()?.parse().ok()?;
        let paths: Vec<&[u8]> = fields.by_ref().take(count).collect();
        if fields.next()?.starts_with(b"CONFLICT") {
            return paths.first().map(|path| RepoPath::from_bytes(path));
        }
        fields.next()?;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_path_survives_and_a_merge_cut_short_is_none(path in "[^\0]{1,20}", moved: bool) {
            let id = Oid::from_hex("ab".repeat(20).as_bytes()).unwrap();
            let suffix = if moved { format!("~{id}") } else { String::new() };
            let output = format!("0\0{id}\x00100644 {id} 2\t{path}{suffix}\x00100644 {id} 3\t{path}\0\x001\0{id}\0");
            let mut fields = records(output.as_bytes());
            let conflicts = parse_merge(&mut fields, (id, id)).unwrap().conflicts;
            prop_assert_eq!(conflicts, [Conflict { path: RepoPath::new(path), submodule: None }]);
            prop_assert_eq!(parse_merge(&mut fields, (id, id)), None);
        }
    }
}
