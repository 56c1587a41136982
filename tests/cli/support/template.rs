//! What makes a new world cheap: a copy of the first one, in place of the twenty gits that made that.

use std::fs::{self, Permissions};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bstr::ByteSlice;
use walkdir::WalkDir;

use super::World;

type Content = (Vec<u8>, Permissions);

/// A world's files, in memory.
pub struct Template {
    root: String,
    /// Parents first. A folder has no content.
    entries: Vec<(PathBuf, Option<Content>)>,
}

impl Template {
    pub fn of(world: &World) -> Template {
        let read = |entry: walkdir::DirEntry| {
            let (path, metadata) = (entry.path(), entry.path().metadata().unwrap());
            let file = metadata.is_file().then(|| (fs::read(path).unwrap(), metadata.permissions()));
            (path.strip_prefix(&world.root).unwrap().to_owned(), file)
        };
        let entries = WalkDir::new(&world.root).into_iter().map(|entry| read(entry.unwrap())).collect();
        Template { root: world.path(""), entries }
    }

    /// The remote's URL and the two links of a worktree are absolute, so they get the new root.
    pub fn write_to(&self, world: &World) {
        let root = world.path("");
        for (path, file) in &self.entries {
            let path = world.root.join(path);
            match file {
                Some((content, permissions)) => {
                    fs::write(&path, content.replace(&self.root, &root)).unwrap();
                    fs::set_permissions(&path, permissions.clone()).unwrap();
                }
                None => fs::create_dir_all(path).unwrap(),
            }
        }
    }
}

/// Git's own template without its sample hooks, which would be half the files of each repository.
pub fn for_git_init() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("git-template");
        for name in ["hooks", "info"] {
            fs::create_dir_all(folder.join(name)).unwrap();
        }
        fs::write(folder.join("info/exclude"), "").unwrap();
        folder
    });
    &FOLDER
}
