//! Linux's table of mounts.

use std::fs;
use std::io;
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
