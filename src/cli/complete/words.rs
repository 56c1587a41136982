//! A command line that somebody is still typing, as a shell will read it. Nothing in it is expanded.

#[derive(Default)]
pub struct Typed {
    /// The words before the last, without their quotes.
    pub whole: Vec<String>,
    /// The word at the cursor, which may be empty.
    pub last: String,
    open_quote: Option<char>,
}

impl Typed {
    pub fn read(line: &str) -> Typed {
        let (mut typed, mut in_word, mut characters) = (Typed::default(), false, line.chars().peekable());
        while let Some(character) = characters.next() {
            let is_gap = typed.open_quote.is_none() && character.is_ascii_whitespace();
            match (typed.open_quote, character) {
                _ if is_gap => typed.whole.extend(in_word.then(|| std::mem::take(&mut typed.last))),
                (None, '\'' | '"') => typed.open_quote = Some(character),
                (Some(quote), _) if quote == character => typed.open_quote = None,
                (None, '\\') => typed.last.extend(characters.next()),
                (Some('"'), '\\') => {
                    typed.last.push(characters.next_if(|next| "$`\"\\".contains(*next)).unwrap_or('\\'))
                }
                _ => typed.last.push(character),
            }
            in_word = !is_gap;
        }
        typed
    }

    /// What has to be typed next for the last word to be `word`. A quote that is open stays so.
    pub fn continuation(&self, word: &str) -> Option<String> {
        let mut rest = word.strip_prefix(&self.last)?;
        let mut text = String::new();
        if self.last.is_empty() && self.open_quote.is_none() && rest.starts_with("~/") {
            (text, rest) = ("~".to_owned(), &rest[1..]);
        }
        for character in rest.chars() {
            let is_plain = !character.is_ascii()
                || character.is_ascii_alphanumeric()
                || "/._-+:,@=%".contains(character);
            match (self.open_quote, character) {
                (Some('\''), '\'') => text += r"'\''",
                // Between double quotes a backslash would stay before it.
                (Some('"'), '!') => text += r#""\!""#,
                (Some('"'), '$' | '`' | '"' | '\\') => text.extend(['\\', character]),
                (None, _) if !is_plain => text.extend(['\\', character]),
                _ => text.push(character),
            }
        }
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_line_is_split_as_a_shell_would() {
        let typed = Typed::read(r#"komrad  rm '' a\ b "c\$\d" 'e f"#);
        assert_eq!(typed.whole, ["komrad", "rm", "", "a b", r"c$\d"]);
        assert_eq!(typed.last, "e f");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_continued_word_reads_back(word in "a[ -~é]{0,12}", start in r#"(|a|'|"|'a|"a)"#) {
            let line = format!("komrad {start}");
            let typed = Typed::read(&(line.clone() + &Typed::read(&line).continuation(&word).unwrap()));
            prop_assert_eq!((typed.whole.len(), typed.last), (1, word));
        }
    }
}
