//! Tells from an index file's flags that `git ls-files` would list nothing unusual, which spares a listing one
//! git for each worktree. gitformat-index(5) has the layout. For any other answer, git is asked.

use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;

use crate::os::files;

/// The times, device, inode, mode, owner, group and size.
const STAT_BYTES: usize = 40;
const MODE_AT: usize = 24;
const SUBMODULE_MODE: u32 = 0o160000;
/// Assume-unchanged, "extended" (which skip-worktree needs), and the two bits of a conflict's stage.
const UNUSUAL_FLAGS: u8 = 0xf0;
/// A larger index is left to git, and so is not held in memory.
const MAX_BYTES: u64 = 64 << 20;

/// Whether it surely has no submodule, no conflict, and no entry that `git status` passes over.
pub fn is_ordinary(index: &Path, sha256: bool) -> bool {
    let Ok(mut file) = files::open_without_waiting(index, std::fs::File::options().read(true)) else {
        return false;
    };
    let mut bytes = Vec::new();
    file.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_BYTES)
        && file.read_to_end(&mut bytes).is_ok()
        && check(&bytes, if sha256 { 32 } else { 20 }).is_some()
}

fn check(index: &[u8], hash_bytes: usize) -> Option<()> {
    let number = |bytes: &[u8], at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
    let (version, count) = (number(index, 4)?, number(index, 8)?);
    if !index.starts_with(b"DIRC") || !(2..=4).contains(&version) {
        return None;
    }
    let (mut rest, flags_at) = (&index[12..], STAT_BYTES + hash_bytes);
    for _ in 0..count {
        if rest.get(flags_at)? & UNUSUAL_FLAGS != 0 || number(rest, MODE_AT)? == SUBMODULE_MODE {
            return None;
        }
        let mut name_at = flags_at + 2;
        if version == 4 {
            // The name follows a number whose last byte is the first without a high bit.
            name_at += 1 + rest.get(name_at..)?.iter().position(|byte| byte & 0x80 == 0)?;
        }
        let length = name_at + rest.get(name_at..)?.find_byte(0)? + 1;
        rest = rest.get(if version == 4 { length } else { length.next_multiple_of(8) }..)?;
    }
    // An extension in lower case changes what the entries mean, as in a split or a sparse index.
    while rest.len() > hash_bytes {
        rest = rest.get(8 + number(rest, 4)? as usize..).filter(|_| rest[0].is_ascii_uppercase())?;
    }
    (rest.len() == hash_bytes).then_some(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn only_a_whole_index_passes(name in "[a-z/]{1,20}", cut in 1..80usize, noise: Vec<u8>) {
            let mut entry = [&[0; 62], name.as_bytes(), b"\0"].concat();
            entry.resize(entry.len().next_multiple_of(8), 0);
            let index = [b"DIRC\0\0\0\x02\0\0\0\x01", &entry[..], &[0; 20]].concat();
            prop_assert!(check(&index, 20).is_some());
            prop_assert!(check(&index[..index.len() - cut], 20).is_none());
            prop_assert!(check(&[b"DIRC\0\0\0\x04\xff\0\0\0", &noise[..]].concat(), 20).is_none());
        }
    }
}
