//! What the walk could not read or did not enter, which may hold anything.

use std::path::Path;

use super::about;
use crate::disk::Walk;
use crate::error::{IoContext, Result};
use crate::model::{RepoPath, Risk, RiskKind};
use crate::os::platform;

pub fn check(dir: &Path, walk: &Walk) -> Result<Vec<Risk>> {
    let mounts = platform::mounts_under(dir).cannot("list the mounts in", dir)?;
    let mounted =
        mounts.iter().filter_map(|point| point.strip_prefix(dir).ok()).filter(|path| *path != Path::new(""));
    let other_devices = walk.landmarks.mounted.iter().filter(|path| dir.join(path).is_dir());
    let paths = RepoPath::from_each(mounted.chain(other_devices.map(|path| path.as_path())))?;
    let mut risks = about(RiskKind::Unchecked, paths, |_, examples| {
        format!("a file system is mounted at {examples}; unmount it")
    });
    if let Err(failure) = &walk.usage {
        risks.push(RiskKind::Unchecked.with(format!("{failure}; make it readable"), Vec::new()));
    }
    Ok(risks)
}
