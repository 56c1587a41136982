//! A throwaway repository, for merges that must not touch the real one. No merge driver, attribute or
//! setting of the user's applies in it.

use std::fs;
use std::path::Path;

use super::Git;
use super::run::Call;
use crate::error::{IoContext, Result};
use crate::os::Deadline;
use crate::os::temporary::PrivateDir;

const SCRATCH_CONFIG: &str = "[core]\nrepositoryformatversion = 1\nbare = true\ncompression = 0\nfsync = none\n\
    attributesFile = /dev/null\n[fastimport]\nunpackLimit = 0\n[merge]\nrenames = false\n[extensions]\nobjectformat = ";

pub struct Scratch {
    pub(super) git: Git,
    dir: PrivateDir,
}

impl Scratch {
    pub fn new(sha256: bool, deadline: &Deadline) -> Result<Scratch> {
        let dir = PrivateDir::new()?;
        create_repository(dir.path(), sha256).cannot("write in", dir.path())?;
        Ok(Scratch { git: Git::in_git_dir(dir.path(), deadline), dir })
    }

    pub(super) fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub(super) fn call(&self, words: &'static str) -> Call<'_> {
        without_settings(self.git.call(words))
    }

    /// As if the folder in which `place` runs were a checkout of this repository.
    pub(super) fn call_in<'a>(&self, place: &'a Git, words: &'static str) -> Call<'a> {
        without_settings(place.call(words)).env("GIT_DIR", self.dir()).env("GIT_WORK_TREE", ".")
    }
}

fn without_settings(call: Call) -> Call {
    call.env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_ATTR_NOSYSTEM", "1")
        .env("GIT_CONFIG_COUNT", "0")
        .env("GIT_CONFIG_PARAMETERS", "")
}

fn create_repository(dir: &Path, sha256: bool) -> std::io::Result<()> {
    fs::create_dir_all(dir.join("objects/pack"))?;
    fs::create_dir(dir.join("refs"))?;
    fs::write(dir.join("HEAD"), "ref: refs/heads/unborn\n")?;
    fs::write(dir.join("config"), [SCRATCH_CONFIG, if sha256 { "sha256\n" } else { "sha1\n" }].concat())
}
