//! Linux's table of mounts.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::model::text::path_from_bytes;

pub struct Mount {
    pub point: PathBuf,
    /// The folder of its file system that shows at `point`.
    pub root: PathBuf,
    pub place: PathBuf,
    pub kind: String,
}

impl Mount {
    pub fn is_bind(&self) -> bool {
        self.root != Path::new("/")
    }
}

pub struct Mounts(pub Vec<Mount>);

impl Mounts {
    pub fn own() -> io::Result<Mounts> {
        Mounts::of(Path::new("/proc/self"))
    }

    pub fn of(process: &Path) -> io::Result<Mounts> {
        let escapes = [(r"\040", " "), (r"\011", "\t"), (r"\012", "\n"), (r"\134", r"\")];
        let path = |field: &[u8]| {
            path_from_bytes(&escapes.iter().fold(field.to_vec(), |text, (from, to)| text.replace(from, to)))
        };
        let mount = |line: &[u8]| {
            let (fields, rest) = line.split_once_str(" - ")?;
            let [_, _, device, root, point, ..] = fields.split_str(" ").collect::<Vec<_>>()[..] else {
                return None;
            };
            let kind = rest.split_str(" ").next()?.to_str_lossy().into();
            Some(Mount { point: path(point), root: path(root), place: path(&[device, root].concat()), kind })
        };
        Ok(Mounts(fs::read(process.join("mountinfo"))?.lines().filter_map(mount).collect()))
    }

    /// Of two mounts at one point, the later hides the earlier.
    pub fn around(&self, path: &Path) -> Option<&Mount> {
        self.0
            .iter()
            .filter(|mount| path.starts_with(&mount.point))
            .max_by_key(|mount| mount.point.as_os_str().len())
    }

    pub fn place_of(&self, path: &Path) -> PathBuf {
        let within =
            self.around(path).and_then(|mount| Some(mount.place.join(path.strip_prefix(&mount.point).ok()?)));
        within.unwrap_or_else(|| path.to_owned())
    }
}

/// The mount namespaces that have been looked at. Anybody may read a process's table of mounts, and not the
/// name of its namespace. So one is known by the id of its first mount, which no other has.
pub struct Views(HashSet<Vec<u8>>);

impl Views {
    pub fn own() -> Views {
        Views(first_mount(Path::new("/proc/self")).into_iter().collect())
    }

    /// What was mounted for this process's container, unless an earlier process has shown that.
    pub fn mounted_for(&mut self, process: &Path, own: &Mounts) -> impl Iterator<Item = PathBuf> {
        let is_new = first_mount(process).is_some_and(|id| self.0.insert(id));
        let theirs =
            is_new.then(|| Mounts::of(process).ok()).flatten().into_iter().flat_map(|mounts| mounts.0);
        // A new namespace starts with a copy of every mount.
        let is_inherited = |mount: &Mount| own.0.iter().any(|other| other.place == mount.place);
        theirs.filter(move |mount| mount.is_bind() && !is_inherited(mount)).map(|mount| mount.place)
    }
}

fn first_mount(process: &Path) -> Option<Vec<u8>> {
    let mut start = [0; 12];
    File::open(process.join("mountinfo")).ok()?.read_exact(&mut start).ok()?;
    start.split_str(" ").next().map(<[u8]>::to_vec)
}
