//! Decides what an entry on Windows is, and so whether it may be entered.
//!
//! A junction has the attribute of a folder, and a deletion that takes it for one empties its target. Every
//! `Stat` and every opened folder gets its kind from here. It asks nothing of the system, so it is tested on all.

const DIRECTORY: u32 = 0x10;
const REPARSE_POINT: u32 = 0x400;
/// Set in the tag of a reparse point that stands for another name.
const NAME_SURROGATE: u32 = 0x2000_0000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EntryKind {
    /// The only kind that is entered.
    Folder,
    File,
    /// A junction, a mounted volume or a symlink. It is moved, copied and deleted without its target.
    Link,
    /// A folder whose content a driver makes up. It counts as another file system.
    Projected,
}

/// `tag` counts only where `attributes` tell of a reparse point.
pub fn kind_of(attributes: u32, tag: u32) -> EntryKind {
    match (attributes & REPARSE_POINT != 0, attributes & DIRECTORY != 0) {
        (false, true) => EntryKind::Folder,
        (true, _) if tag & NAME_SURROGATE != 0 => EntryKind::Link,
        (true, true) => EntryKind::Projected,
        // A file that is compressed or deduplicated is a reparse point too.
        (_, false) => EntryKind::File,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_tag_has_its_kind() {
        let table = [
            ("a folder", 0x10, 0, EntryKind::Folder),
            ("a hidden, read-only folder", 0x13, 0, EntryKind::Folder),
            ("a file", 0x20, 0, EntryKind::File),
            ("a junction", 0x410, 0xa000_0003, EntryKind::Link),
            ("a symlink to a folder", 0x410, 0xa000_000c, EntryKind::Link),
            ("a symlink to a file", 0x420, 0xa000_000c, EntryKind::Link),
            ("a symlink made in WSL", 0x420, 0xa000_001d, EntryKind::Link),
            ("a folder of OneDrive", 0x410, 0x9000_601a, EntryKind::Projected),
            ("a folder of ProjFS", 0x410, 0x9000_001c, EntryKind::Projected),
            ("a deduplicated file", 0x620, 0x8000_0013, EntryKind::File),
        ];
        for (what, attributes, tag, kind) in table {
            assert_eq!(kind_of(attributes, tag), kind, "{what}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_reparse_point_is_entered(attributes: u32, tag: u32) {
            prop_assert_ne!(kind_of(attributes | 0x400, tag), EntryKind::Folder);
        }
    }
}
