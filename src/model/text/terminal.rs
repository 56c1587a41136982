//! Text as a terminal may be shown it.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fmt;

use bstr::ByteSlice;

/// Whether it would move the cursor, restyle a terminal, or break or reorder a line.
fn acts_on_a_terminal(character: char) -> bool {
    let is_bidi_mark = matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}');
    character.is_control()
        || is_bidi_mark
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out the characters that a terminal would act on.
pub fn printable(text: impl fmt::Display) -> String {
    let mut shown = String::new();
    for character in text.to_string().chars() {
        if acts_on_a_terminal(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// The same JSON, with those of them that serde_json leaves raw written as `\uXXXX`. They can stand
/// only inside strings, so this takes any piece of a document that ends between two characters.
pub fn printable_json(json: &[u8]) -> Cow<'_, [u8]> {
    const DELETE: u8 = 0x7f;
    // The first bytes of the others in UTF-8. Two vectorised searches clear nearly every piece.
    if json.find_byteset([0xc2, 0xd8, 0xe2]).is_none() && json.find_byte(DELETE).is_none() {
        return json.into();
    }
    let text = json.to_str_lossy();
    let (mut escaped, mut copied) = (String::with_capacity(text.len()), 0);
    for (index, character) in text.char_indices() {
        if character >= char::from(DELETE) && acts_on_a_terminal(character) {
            escaped += &text[copied..index];
            escaped += &format!("\\u{:04x}", u32::from(character));
            copied = index + character.len_utf8();
        }
    }
    escaped += &text[copied..];
    escaped.into_bytes().into()
}

/// One word of a command that a person may paste into a shell. No backslash stands before a quote within
/// quotes, since shells disagree on whether the word ends there.
pub fn shell_word(word: impl AsRef<OsStr>) -> String {
    if cfg!(windows) { powershell_word(word.as_ref()) } else { posix_word(word.as_ref()) }
}

/// Git Bash reads it the same way, unless it has a quote.
fn powershell_word(word: &OsStr) -> String {
    let text = printable(word.display());
    if !text.is_empty()
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-+:".contains(letter))
    {
        return text;
    }
    // PowerShell takes the curly quotes for quotes too.
    let times = |letter| if "'‘’‚‛".contains(letter) { 2 } else { 1 };
    format!(
        "'{}'",
        String::from_iter(text.chars().flat_map(|letter| std::iter::repeat_n(letter, times(letter))))
    )
}

fn posix_word(word: &OsStr) -> String {
    let bytes = word.as_encoded_bytes();
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+:,@".contains(byte);
    match str::from_utf8(bytes) {
        Ok(text) if !text.is_empty() && bytes.iter().all(plain) => text.to_owned(),
        Ok(text) if printable(text) == text => {
            let outside_quotes = |character| match character {
                '\'' | '\\' => format!(r"'\{character}'"),
                _ => character.to_string(),
            };
            format!("'{}'", text.chars().map(outside_quotes).collect::<String>())
        }
        _ => format!("$'{}'", bytes.escape_ascii().to_string().replace(r"\'", r"\047")),
    }
}

/// "1 commit", "2 commits".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::RawText;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn printable_json_means_the_same_and_is_printable(text in r"[\x00-\xa1\u{61c}\u{200c}-\u{2070}😀]*") {
            let json = serde_json::to_vec(&text).unwrap();
            let escaped = String::from_utf8(printable_json(&json).into_owned()).unwrap();
            prop_assert_eq!(&printable(&escaped), &escaped);
            prop_assert_eq!(serde_json::from_str::<String>(&escaped).unwrap(), text);
        }
    }

    #[test]
    fn each_such_character_is_escaped_when_it_stands_alone() {
        for character in ('\u{7f}'..=char::MAX).filter(|character| acts_on_a_terminal(*character)) {
            assert!(printable_json(character.to_string().as_bytes()).starts_with(br"\u"), "{character:?}");
        }
    }

    #[test]
    fn control_and_reordering_characters_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\n\u{9b}\u{202e}é"), r"a\u{1b}[2J\n\u{9b}\u{202e}é");
    }

    #[test]
    fn a_word_for_powershell_keeps_its_backslashes() {
        let words =
            ["fix/login", r"C:\dev\a b", "it's $x’", "@a,b", ""].map(|word| powershell_word(word.as_ref()));
        assert_eq!(words, ["fix/login", r"'C:\dev\a b'", "'it''s $x’’'", "'@a,b'", "''"]);
    }

    #[test]
    #[cfg(unix)]
    fn shell_words_are_quoted_only_where_needed() {
        assert_eq!(shell_word("/a/b-c"), "/a/b-c");
        assert_eq!(shell_word("it's $HOME"), r"'it'\''s $HOME'");
        assert_eq!(shell_word(RawText::from_bytes(b"a\n\xff'")), r"$'a\n\xff\047'");
        assert_eq!(shell_word(r"a\'; b"), r"'a'\\''\''; b'");
        assert_eq!(shell_word(""), "''");
    }
}
