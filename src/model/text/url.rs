//! Keeps the secrets in a remote's URL out of messages.

use std::sync::LazyLock;

use regex::Regex;

/// Hides the user, the password and the query of each URL in a text. A token can be in any of them.
pub fn without_credentials(text: String) -> String {
    static USER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"://[^/\s]*@").unwrap());
    static QUERY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(://[^\s?]*\?)[^\s']+").unwrap());
    if !text.contains("://") {
        return text;
    }
    QUERY.replace_all(&USER.replace_all(&text, "://***@"), "$1***").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_secrets_are_hidden() {
        let table = [
            ("for 'https://token@host': no", "for 'https://***@host': no"),
            ("http://me:p@ss@host/a@b and ftp://x:y@z", "http://***@host/a@b and ftp://***@z"),
            ("'https://host/r.git?token=abc/': 403", "'https://host/r.git?***': 403"),
            ("https://host/r.git, me@example.com?", "https://host/r.git, me@example.com?"),
        ];
        for (said, shown) in table {
            assert_eq!(without_credentials(said.into()), shown);
        }
    }
}
