//! All that a worktree's status depends on, apart from the entries in the worktree.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::cache::{Moment, Stamp, digest_of};
use crate::context::Context;
use crate::model::{DiskPath, RawText};
use crate::os::{Stat, file_system, files, process};
use crate::worktree::OpenedWorktree;

static GIT: LazyLock<Option<PathBuf>> = LazyLock::new(|| process::find_program("git").ok());

pub struct GitInputs {
    pub digest: u128,
    /// Of the index and the git program.
    stamp: Stamp,
}

impl GitInputs {
    /// `None` where they cannot be pinned down.
    pub fn read(context: &Context, opened: &OpenedWorktree) -> Option<GitInputs> {
        let (dir, git_dir) = (&opened.dir, &opened.registration.git_dir);
        let info = opened.registration.common_dir.join("info");
        let settings = opened.settings().ok()?;
        let rules = &settings.for_status;
        let is_elsewhere = |checkout: &DiskPath| files::resolve(&git_dir.join(checkout)) != *dir;
        if rules.has_attribute_tree
            || settings.checkout.as_ref().is_some_and(is_elsewhere)
            || ![dir, git_dir].iter().all(|place| file_system::records_every_change(place))
        {
            return None;
        }

        let git = GIT.as_ref()?;
        let attributes = [
            contents(&info.join("attributes"))?,
            contents(&users_file(context, dir, rules.attributes_file.as_ref(), "attributes")?)?,
            contents(Path::new("/etc/gitattributes"))?,
            contents(&git.parent()?.with_file_name("etc/gitattributes"))?,
        ];
        if attributes.iter().flatten().any(|rules| names_a_filter(rules.bytes())) {
            return None;
        }
        let ignores = [
            contents(&info.join("exclude"))?,
            contents(&users_file(context, dir, rules.excludes_file.as_ref(), "ignore")?)?,
        ];
        let own_settings = contents(&git_dir.join("config.worktree"))?;
        let sparse_rules = contents(&git_dir.join("info/sparse-checkout"))?;

        let (stamp, top) = (Stamp::of([&git_dir.join("index"), git]), Stat::of(dir).ok()?);
        let digest = digest_of(&(
            (DiskPath::new(git_dir), top.device, top.inode, opened.head.commit, stamp.digest()),
            (rules.digest, own_settings, sparse_rules, attributes, ignores),
            env::var_os("GIT_ATTR_NOSYSTEM").map(RawText::from),
        ));
        Some(GitInputs { digest, stamp })
    }

    /// Whether these are what a git saw that began at `start` and has ended.
    pub fn stood_still(&self, context: &Context, opened: &OpenedWorktree, start: Moment) -> bool {
        let Ok(settings) = opened.settings() else { return false };
        let (rules, shared) = (&settings.for_status, opened.registration.common_dir.join("config"));
        // The settings were read once, at the start of the call.
        let sources = Stamp::of(rules.sources.iter().chain([&shared]));
        self.stamp.settled_by(start).is_some()
            && rules.read_at.is_some_and(|read_at| sources.settled_by(read_at.into()).is_some())
            && sources.settled_by(start).is_some()
            && rules.sources.iter().all(|source| source.exists())
            && GitInputs::read(context, opened).is_some_and(|now| now.digest == self.digest)
    }
}

/// A filter is a program, which can depend on anything. That of LFS is a hash of the file.
pub fn names_a_filter(attributes: &[u8]) -> bool {
    attributes
        .split(u8::is_ascii_whitespace)
        .any(|word| word.starts_with(b"filter=") && word != b"filter=lfs")
}

/// `Some(None)` if there is no such file.
fn contents(path: &Path) -> Option<Option<RawText>> {
    Some(files::read_small(path).ok()?.map(|bytes| RawText::from_bytes(&bytes)))
}

/// The file that a setting names, or else the usual one. `None` for a spelling that only git can expand.
fn users_file(context: &Context, dir: &Path, named: Option<&DiskPath>, usual: &str) -> Option<PathBuf> {
    let home = || env::var_os("HOME").filter(|home| context.home.user == Path::new(home)).map(PathBuf::from);
    let Some(named) = named else {
        let xdg = env::var_os("XDG_CONFIG_HOME").filter(|xdg| !xdg.is_empty()).map(PathBuf::from);
        return Some(dir.join(xdg.or_else(|| Some(home()?.join(".config")))?).join("git").join(usual));
    };
    match named.bytes() {
        [] => Some("/dev/null".into()),
        [b'~', b'/', ..] => Some(home()?.join(named.path().strip_prefix("~").ok()?)),
        [b'~' | b'%' | b':', ..] => None,
        _ => Some(dir.join(named)),
    }
}
