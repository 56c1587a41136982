//! The paths that a file of Rust names, outside its comments, strings and `#[cfg(test)]` items.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// `crate::git::Git` is `["crate", "git", "Git"]`. A method call is one segment, such as `.exists`.
pub type Path = Vec<String>;

#[derive(Default)]
pub struct Source {
    pub paths: BTreeSet<Path>,
    /// What each name stands for that a `use` brings in.
    pub imports: BTreeMap<String, Path>,
    /// Declared by `#[cfg(test)] mod NAME;`.
    pub test_modules: Vec<String>,
}

impl Source {
    pub fn parse(text: &str) -> Source {
        let mut source = Source::default();
        source.scan(text.parse().unwrap(), &[], false);
        source
    }

    /// `prefix` is what stands before the braces of `use prefix::{...}`.
    fn scan(&mut self, stream: TokenStream, prefix: &[String], mut in_use: bool) {
        let tokens = Vec::from_iter(stream);
        let mut rest = &tokens[..];
        let mut dots = 0;
        while let [first, after @ ..] = rest {
            rest = after;
            match first {
                TokenTree::Group(group)
                    if group.delimiter() == Delimiter::Bracket
                        && group.to_string().replace(' ', "") == "[cfg(test)]" =>
                {
                    rest = self.skip_item(rest);
                }
                TokenTree::Group(group) => self.scan(group.stream(), &[], false),
                TokenTree::Ident(word) if word == "use" => in_use = true,
                TokenTree::Ident(word) if dots == 1 => drop(self.paths.insert(vec![format!(".{word}")])),
                TokenTree::Ident(word) => {
                    rest = self.path([prefix, &[word.to_string()]].concat(), rest, in_use)
                }
                other => in_use &= !is(other, ';'),
            }
            dots = if is(first, '.') { dots + 1 } else { 0 };
        }
    }

    /// Reads the rest of a path, and gives the tokens after it.
    fn path<'t>(&mut self, mut path: Path, mut rest: &'t [TokenTree], in_use: bool) -> &'t [TokenTree] {
        while let [one, two, next, after @ ..] = rest
            && is(one, ':')
            && is(two, ':')
        {
            match next {
                TokenTree::Ident(word) => path.push(word.to_string()),
                TokenTree::Group(group) => {
                    self.scan(group.stream(), &path, in_use);
                    return after;
                }
                _ => break,
            }
            rest = after;
        }
        if in_use {
            path.pop_if(|last| last == "self");
            let name = match rest {
                [TokenTree::Ident(word), name, after @ ..] if word == "as" => {
                    rest = after;
                    name.to_string()
                }
                _ => path[path.len() - 1].clone(),
            };
            self.imports.insert(name, path.clone());
        }
        // A lone word is most often a variable. A macro's name has a `!` after it.
        if in_use || path.len() > 1 || rest.first().is_some_and(|next| is(next, '!')) {
            self.paths.insert(path);
        }
        rest
    }

    fn skip_item<'t>(&mut self, tokens: &'t [TokenTree]) -> &'t [TokenTree] {
        let is_block = |token: &TokenTree| matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace);
        let Some(end) = tokens.iter().position(|token| is(token, ';') || is_block(token)) else {
            return tokens;
        };
        if let [.., TokenTree::Ident(word), name] = &tokens[..end]
            && word == "mod"
        {
            self.test_modules.push(name.to_string());
        }
        &tokens[end + 1..]
    }
}

fn is(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(mark) if mark.as_char() == character)
}
