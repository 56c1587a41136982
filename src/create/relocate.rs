//! Corrects the paths in a copy, so that those which led into another worktree lead into its own.
//!
//! `#!/src/shop/.venv/bin/python` becomes `#!/new/.venv/bin/python`, and `/src/shop-docs` stays as it is.

use std::cmp::Reverse;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

use crate::error::{Code, Result};
use crate::model::text::path_from_bytes;

/// What a `file://` URL of pip's or uv's spells otherwise.
const ESCAPED_IN_URLS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// Older kernels cut a script's first line here.
const LONGEST_SHEBANG: usize = 127;
/// What ends a path in a script or a setting. Each language quotes these in its own way, so a path that has one
/// cannot be written. A space can.
const DELIMITERS: &[u8] = b"\"'`$\\:;,()\r\n\t";

pub struct Relocation {
    source: PathBuf,
    to: PathBuf,
    /// The longest first, since one worktree can lie inside another.
    worktrees: Vec<PathBuf>,
}

/// One place where a text names a worktree.
struct Mention<'a> {
    start: usize,
    end: usize,
    worktree: &'a Path,
    is_url: bool,
}

impl Relocation {
    pub fn new(source: &Path, to: &Path, worktrees: &[PathBuf]) -> Relocation {
        let mut worktrees = worktrees.to_vec();
        worktrees.sort_by_key(|worktree| Reverse(worktree.as_os_str().len()));
        Relocation { source: source.to_owned(), to: to.to_owned(), worktrees }
    }

    pub fn to(&self) -> &Path {
        &self.to
    }

    /// The rest of a path that leads into any of the worktrees.
    pub fn within<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        self.worktrees.iter().find_map(|worktree| path.strip_prefix(worktree).ok())
    }

    /// The new target of the symlink at `link`, which is relative to the worktree. One that leaves the repository
    /// keeps its old meaning.
    pub fn link(&self, link: &Path, target: PathBuf) -> PathBuf {
        let folder = link.parent().unwrap_or(link);
        if target.is_relative() && joined(folder, &target).is_some() {
            return target;
        }
        let absolute = joined(&self.source.join(folder), &target).unwrap_or(target);
        self.within(&absolute).map_or_else(|| absolute.clone(), |inner| self.to.join(inner))
    }

    /// `None` if it names no worktree, or is no text.
    pub fn text(&self, file: &Path, content: &[u8]) -> Result<Option<Vec<u8>>> {
        let (mentions, to) = (self.mentions(content), self.to.as_os_str().as_encoded_bytes());
        if mentions.is_empty() {
            return Ok(None);
        }
        if to.find_byteset(DELIMITERS).is_some() {
            let cause = format!("this worktree's path would need quoting in {}", file.display());
            return Err(Code::FailedPrecondition.with(cause));
        }
        let is_shell = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"activate"));
        let (mut edited, mut done) = (Vec::with_capacity(content.len()), 0);
        for Mention { start, end, is_url, .. } in &mentions {
            edited.extend(&content[done..*start]);
            let line = content[..*start].rsplit_str("\n").next().unwrap_or_default();
            let is_quoted = b"\"'".iter().any(|quote| line.find_iter(&[*quote]).count() % 2 == 1);
            edited.extend(match is_url {
                true => percent_encode(to, ESCAPED_IN_URLS).to_string().into_bytes(),
                false if is_shell && !is_quoted => escaped_for_a_shell(to),
                false => to.to_vec(),
            });
            done = *end;
        }
        edited.extend(&content[done..]);
        let is_interpreter = mentions[0].start == 2 && content.starts_with(b"#!");
        Ok(Some(if is_interpreter { with_usable_shebang(edited, to.len()) } else { edited }))
    }

    /// Each path into a worktree that the text names, whole and from the top of that worktree.
    pub fn paths_in(&self, content: &[u8]) -> Vec<(PathBuf, PathBuf)> {
        let path_at = |mention: Mention| {
            let rest = &content[mention.end..];
            let rest =
                rest[..rest.find_byteset(DELIMITERS).unwrap_or(rest.len())].trim_start_with(|c| c == '/');
            let rest = if mention.is_url { percent_decode(rest).collect() } else { rest.to_vec() };
            let inner = path_from_bytes(&rest);
            (mention.worktree.join(&inner), inner)
        };
        self.mentions(content).into_iter().map(path_at).collect()
    }

    fn mentions(&self, content: &[u8]) -> Vec<Mention<'_>> {
        let mut mentions: Vec<Mention> = Vec::new();
        if content.contains(&0) {
            return mentions;
        }
        let is_name =
            |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"-_.+@%~".contains(byte);
        for worktree in &self.worktrees {
            let plain = worktree.as_os_str().as_encoded_bytes();
            let in_url = percent_encode(plain, ESCAPED_IN_URLS).to_string();
            for spelling in [plain, in_url.as_bytes()] {
                for start in content.find_iter(spelling) {
                    let (before, end) = (&content[..start], start + spelling.len());
                    // A compiler's flag such as `-L` is joined to its path.
                    let is_flag = matches!(before, [.., b'-', b'L' | b'I']);
                    if (is_flag || !before.last().is_some_and(is_name))
                        && !content.get(end).is_some_and(is_name)
                        && !mentions.iter().any(|other| other.start < end && start < other.end)
                    {
                        mentions.push(Mention { start, end, worktree, is_url: before.ends_with(b"file://") });
                    }
                }
            }
        }
        mentions.sort_by_key(|mention| mention.start);
        mentions
    }
}

fn escaped_for_a_shell(path: &[u8]) -> Vec<u8> {
    let escaped = |byte: &u8| b" &|<>*?[]{}#!".contains(byte).then_some(b'\\').into_iter().chain([*byte]);
    path.iter().flat_map(escaped).collect()
}

/// A first line cannot quote a path. As pip does, this has the shell start Python, in lines that Python reads as
/// a string.
fn with_usable_shebang(script: Vec<u8>, worktree_length: usize) -> Vec<u8> {
    let (line, body) = script[2..].split_once_str("\n").unwrap_or((&script[2..], b""));
    let (worktree, rest) = line.split_at(worktree_length);
    if (line.len() + 2 <= LONGEST_SHEBANG && !worktree.contains(&b' ')) || !rest.contains_str("python") {
        return script;
    }
    let (program, options) = rest.split_at(rest.find(" ").unwrap_or(rest.len()));
    [b"#!/bin/sh\n'''exec' \"", worktree, program, b"\"", options, b" \"$0\" \"$@\"\n' '''\n", body].concat()
}

/// `path` as seen from `folder`, with each `..` resolved. `None` if it leads above the start of `folder`.
pub fn joined(folder: &Path, path: &Path) -> Option<PathBuf> {
    let mut joined = folder.to_owned();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => joined.pop().then_some(())?,
            other => joined.push(other),
        }
    }
    Some(joined)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn moving(from: &str, to: &str) -> Relocation {
        Relocation::new(from.as_ref(), to.as_ref(), &[from.into(), to.into()])
    }

    fn edited(relocation: &Relocation, file: &str, text: &str) -> String {
        let edited = relocation.text(file.as_ref(), text.as_bytes()).unwrap();
        edited.map_or_else(|| text.to_owned(), |bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn each_kind_of_file_gets_the_path_as_it_can_read_it() {
        let relocation = moving("/a/shop", "/my tree");
        let table = [
            ("a.pth", "/a/shop/src\n/a/shop-docs\n/b/a/shop\n", "/my tree/src\n/a/shop-docs\n/b/a/shop\n"),
            ("direct_url.json", r#"{"url":"file:///a/shop"}"#, r#"{"url":"file:///my%20tree"}"#),
            ("activate", "A=/a/shop/v\nB='/a/shop/v'\n", "A=/my\\ tree/v\nB='/my tree/v'\n"),
            (
                "pytest",
                "#!/a/shop/v/python -E\nmain()\n",
                "#!/bin/sh\n'''exec' \"/my tree/v/python\" -E \"$0\" \"$@\"\n' '''\nmain()\n",
            ),
            ("ruff", "\0/a/shop", "\0/a/shop"),
        ];
        for (file, text, expected) in table {
            assert_eq!(edited(&relocation, file, text), expected);
        }
        assert!(moving("/a/shop", "/it's").text("a.pth".as_ref(), b"/a/shop").is_err());
    }

    #[test]
    fn a_link_stays_in_its_worktree_or_keeps_its_meaning() {
        let relocation = moving("/a/shop", "/a/shop/trees/fix");
        let table = [
            ("../cart", "../cart"),
            ("/a/shop/cart", "/a/shop/trees/fix/cart"),
            ("../../shop/cart", "/a/shop/trees/fix/cart"),
            ("../../library", "/a/library"),
            ("/usr/bin/python3", "/usr/bin/python3"),
        ];
        for (target, expected) in table {
            assert_eq!(relocation.link("node_modules/cart".as_ref(), target.into()), Path::new(expected));
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_path_is_moved_once_wherever_the_worktrees_lie(from in "(/[aé]{1,2}){1,2}", more in "(/[aé]{1,2}){1,2}", is_inside: bool) {
            let to = if is_inside { format!("{from}{more}") } else { format!("/b{more}") };
            let text = |top: &str| format!("{top}/src:'{top}' {from}x\n{to}/src");
            prop_assert_eq!(edited(&moving(&from, &to), "a.py", &text(&from)), text(&to));
        }
    }
}
