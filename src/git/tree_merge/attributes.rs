//! The attributes that a merge goes by, which are those of the side that is checked out.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::Component;

use serde::{Deserialize, Serialize};

use super::MergeRepository;
use crate::error::{IoContext, Result};
use crate::git::{Blob, FileChange, Git, records};
use crate::model::{Oid, RepoPath};

/// The `.gitattributes` files of a tree.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct AttributeFiles(BTreeMap<RepoPath, Oid>);

/// The ways to merge a file.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum MergeDriver {
    Text,
    Union,
    Binary,
    /// One of the user's. Here it fails whenever git would run it.
    Program,
}

impl AttributeFiles {
    pub fn among(files: &BTreeMap<RepoPath, Blob>) -> AttributeFiles {
        AttributeFiles::default().with(files.iter().map(|(path, blob)| (path, Some(*blob))))
    }

    pub fn after(&self, changes: &[FileChange]) -> AttributeFiles {
        self.clone().with(changes.iter().map(|change| (&change.path, change.new)))
    }

    fn with<'a>(mut self, files: impl Iterator<Item = (&'a RepoPath, Option<Blob>)>) -> AttributeFiles {
        for (path, blob) in files.filter(|(path, _)| path.bytes().ends_with(b".gitattributes")) {
            match blob.filter(Blob::is_file) {
                Some(blob) => self.0.insert(path.clone(), blob.id),
                None => self.0.remove(path),
            };
        }
        self
    }
}

impl MergeRepository {
    /// The driver that gets the blobs of each path.
    pub fn drivers<'a>(
        &self,
        attributes: &AttributeFiles,
        paths: BTreeSet<&'a RepoPath>,
    ) -> Result<HashMap<&'a RepoPath, MergeDriver>> {
        if paths.is_empty() {
            return Ok(HashMap::new());
        }
        let input = bstr::concat(paths.iter().flat_map(|path| [path.bytes(), b"\0"]));
        let checkout = self.check_out(attributes)?;
        let output = self.call_in(&checkout, "check-attr -z --stdin merge").input(input).stdout()?;
        let driver = |value: &[u8]| match (value, self.rules.default_driver()) {
            (b"unspecified", name) | (name, _) if self.rules.is_program(name) => MergeDriver::Program,
            (b"union", _) | (b"unspecified", b"union") => MergeDriver::Union,
            (b"binary" | b"unset", _) | (b"unspecified", b"binary") => MergeDriver::Binary,
            _ => MergeDriver::Text,
        };
        Ok(paths.into_iter().zip(records(&output).skip(2).step_by(3).map(driver)).collect())
    }

    /// A folder that has only these files, for git to run in.
    pub(super) fn check_out(&self, AttributeFiles(attributes): &AttributeFiles) -> Result<Git> {
        let (checkout, mut texts) = (self.unused_path(), BTreeMap::<Oid, Vec<u8>>::new());
        fs::create_dir(&checkout).cannot("create", &checkout)?;
        if !attributes.is_empty() {
            // A partial clone lacks those outside its sparse checkout, and the files that they are about.
            let names: Vec<String> = attributes.values().map(Oid::to_string).collect();
            let ids: Vec<Oid> =
                self.scratch.git.existing_objects(&names)?.into_iter().map(|(_, id)| id).collect();
            self.scratch.git.read_texts(&ids, |id, text| texts.extend(text.map(|text| (id, text))))?;
        }
        for (path, text) in attributes.iter().filter_map(|(path, id)| Some((path, texts.get(id)?))) {
            // A tree can name `..`, though git would never check that out.
            if path.on_disk("").components().all(|part| matches!(part, Component::Normal(_))) {
                let file = path.on_disk(&checkout);
                fs::create_dir_all(file.parent().unwrap_or(&checkout))
                    .and_then(|()| fs::write(&file, text))
                    .cannot("write", &file)?;
            }
        }
        Ok(self.git_in(&checkout))
    }
}
