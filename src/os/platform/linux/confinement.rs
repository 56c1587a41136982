//! Whether processes that komrad cannot see may be using a directory, on Linux.
//!
//! A pid namespace hides all that is outside it. In a sandbox that matters, since the files are the
//! host's. A container's files are mostly its own, and then nobody outside is in them.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use super::mounts::{Mount, Mounts};
use super::process;
use crate::os::procfs;

/// A sandbox's first process. `comm` holds 15 bytes of a name.
const SANDBOXES: [&str; 5] = ["bwrap", "firejail", "nsjail", "minijail-init", "codex-linux-san"];

#[derive(Clone, Copy, PartialEq)]
enum Confinement {
    None,
    Container,
    Sandbox,
}

static CONFINEMENT: LazyLock<Confinement> = LazyLock::new(|| {
    if procfs::is_in_outermost_namespace() {
        return Confinement::None;
    }
    let is_own_proc =
        fs::read_link("/proc/self").is_ok_and(|pid| pid == Path::new(&std::process::id().to_string()));
    let (true, Ok(mounts)) = (is_own_proc, Mounts::own()) else { return Confinement::Sandbox };
    let first = process(1);
    // WSL and system containers have an init. A sandbox mounts its /proc over the one that it inherits.
    let has_init =
        first.as_ref().is_some_and(|first| first.name == "systemd" || first.name.starts_with("init"));
    let is_nested = mounts.0.iter().filter(|mount| mount.point == Path::new("/proc")).count() > 1;
    match first.is_some_and(|first| SANDBOXES.contains(&&*first.name)) || (is_nested && !has_init) {
        true => Confinement::Sandbox,
        false => Confinement::Container,
    }
});

/// Whether a pid on record may be that of a live process outside.
pub fn hides_pids() -> bool {
    *CONFINEMENT == Confinement::Sandbox
}

/// Why some of the processes that may use `dir` cannot be seen, if that is so.
pub fn hidden_from(dir: &Path) -> Option<&'static str> {
    if *CONFINEMENT == Confinement::None {
        return None;
    }
    let Ok(mounts) = Mounts::own() else { return Some("/proc is not mounted") };
    let mount = mounts.around(dir)?;
    if *CONFINEMENT == Confinement::Sandbox {
        let is_private = mount.kind == "tmpfs" && was_made_inside(&mount.point);
        return (!is_private).then_some("komrad runs in a sandbox");
    }
    (is_used_by_host(mount, dir) && !was_made_inside(dir))
        .then_some("komrad runs in a container, which shares this folder with its host")
}

/// Git works in a worktree only at the path where it was made, unless its links are relative. So one
/// that works here under another path than the host's is the container's own, as in a devcontainer.
fn is_used_by_host(mount: &Mount, dir: &Path) -> bool {
    let relative = |path: &'_ Path| path.strip_prefix("/").unwrap_or(path).to_owned();
    let is_lent =
        mount.is_bind() && mount.point != Path::new("/") && !mount.root.iter().any(|name| name == "volumes");
    is_lent
        && (mount.point.ends_with(relative(&mount.root))
            || mount.root.ends_with(relative(&mount.point))
            || fs::read(dir.join(".git")).is_ok_and(|link| link.starts_with(b"gitdir: .")))
}

fn was_made_inside(path: &Path) -> bool {
    // The start of the first process is known to a hundredth of a second.
    let started = procfs::age(1).map(|age| SystemTime::now() - age - Duration::from_millis(20));
    started
        .zip(path.metadata().and_then(|found| found.created()).ok())
        .is_some_and(|(start, made)| made >= start)
}

/// Whether `repository` was mounted into a view of the files that need not have its neighbour `folder`.
pub fn is_mounted_without(repository: &Path, folder: &Path) -> bool {
    let Ok(mounts) = Mounts::own() else { return true };
    mounts.around(repository).is_some_and(|mount| {
        mount.is_bind()
            && mounts.around(folder).is_some_and(|other| other.point != mount.point)
            && (*CONFINEMENT != Confinement::None || mount.point == repository)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_container_shares_what_has_the_same_path_on_its_host() {
        let table = [
            ("/", "/", false),
            ("/home/a/shop", "/workspaces/shop", false),
            ("/var/lib/docker/volumes/builds/_data", "/builds", false),
            ("/home/a/code", "/home/a/code", true),
            ("/a/code", "/home/a/code", true),
            ("/host_mnt/Users/a", "/Users/a", true),
        ];
        for (root, point, expected) in table {
            let mount =
                Mount { point: point.into(), root: root.into(), place: root.into(), kind: "ext4".into() };
            assert_eq!(is_used_by_host(&mount, &mount.point.join("tree")), expected, "{root}");
        }
    }
}
