//! Finds the paths that a script or a setting names.

use std::path::PathBuf;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::model::text::path_from_bytes;

/// Spells out the home folder.
pub fn with_home(script: &[u8]) -> Vec<u8> {
    let home = std::env::home_dir().unwrap_or_default().into_os_string().into_encoded_bytes();
    let names = [("", "$HOME"), ("", "${HOME}"), (" ", "~"), ("=", "~")];
    names.iter().fold(script.to_vec(), |text, (before, name)| {
        text.replace(format!("{before}{name}/"), [before.as_bytes(), &home, b"/"].concat())
    })
}

fn code_lines(script: &[u8]) -> impl Iterator<Item = &[u8]> {
    script.lines().filter(|line| !line.trim_ascii_start().starts_with(b"#") || line.starts_with(b"#!"))
}

/// The other words with a slash, less what a shell would put at their start.
pub fn relative_paths_in(script: &[u8]) -> impl Iterator<Item = PathBuf> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)(?:\$\w+|[)}`])"?/([^\s"';)]+)|(?:^|[\s="'(])([\w.][^\s"';)=]*/[^\s"';)]+)"#)
            .unwrap()
    });
    let found = code_lines(script).flat_map(|line| WORD.captures_iter(line));
    found.filter_map(|word| Some(path_from_bytes(word.get(1).or(word.get(2))?.as_bytes())))
}

/// The absolute paths that a script names outside its comments, bare or in quotes.
pub fn paths_in(script: &[u8]) -> impl Iterator<Item = PathBuf> {
    code_lines(script).flat_map(|line| {
        (0..line.len()).filter_map(move |start| {
            let root = root_length(&line[start..])?;
            let ends: &[u8] = match line[..start].last() {
                Some(b'"') => b"\"",
                Some(b'\'') => b"'",
                None | Some(b' ' | b'\t' | b'=' | b'(' | b'!' | b':') => b" \t;:)\"'",
                _ => return None,
            };
            let rest = &line[start..];
            Some(path_from_bytes(
                &rest[..rest[root..].find_byteset(ends).map_or(rest.len(), |end| root + end)],
            ))
        })
    })
}

/// Of the `/`, or on Windows the `C:\`, with which an absolute path starts.
fn root_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'/', ..] if cfg!(unix) => Some(1),
        [drive, b':', b'/' | b'\\', ..] if cfg!(windows) && drive.is_ascii_alphabetic() => Some(3),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_script_names_a_path_in_code_and_not_in_a_comment(bare in "(/[a-zé.]{1,5}){1,3}", quoted in "(/[a-z ]{0,4}z){1,3}") {
            let script = format!("# see /old\nPYTHON={bare}; x=$top/bin\nexec '{quoted}' \"{quoted}\"\r\n");
            let found: Vec<PathBuf> = paths_in(script.as_bytes()).collect();
            prop_assert_eq!(found, [&bare, &quoted, &quoted].map(PathBuf::from));
        }

        #[test]
        fn a_relative_path_is_found_after_whatever_a_shell_puts_before_it(path in "[a-z.]{1,3}(/[a-zé.]{1,5}){1,3}") {
            let script = format!("# {path}\n{path} /bin/sh \"$top\"/{path} \"$(pwd)/{path}\"; x='{path}'\r\n");
            let found: Vec<PathBuf> = relative_paths_in(script.as_bytes()).collect();
            prop_assert_eq!(found, [&path; 4].map(PathBuf::from));
        }
    }
}
