//! The entries of `keep` and `rebuildable`. One that could never match is refused, so that no setting is
//! void in silence.

use std::path::Path;
use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobMatcher};
use serde::Deserialize;

use super::limits;
use crate::model::RefName;

/// A glob for ignored files that a build brings back. It matches the folder or file itself. As in
/// `.gitignore`, one with a slash before its end is anchored at the top of the worktree; any other
/// matches a name at any depth.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(pub Glob);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Pattern, String> {
        limits::check_glob(&text)?;
        let written = text.trim().trim_end_matches('/');
        let name = without_contents(written).trim_start_matches("./").trim_start_matches('/');
        let unescaped =
            ["\\ ", "\\[", "\\]"].iter().fold(name.to_owned(), |name, pair| name.replace(pair, "_"));
        let fault = if name.chars().all(|character| "*/.".contains(character)) {
            Some("names no file in particular, and what it matched would be deleted for good")
        } else if is_on_disk(written) || name.split('/').any(|part| ["", ".", ".."].contains(&part)) {
            Some("is not a path from the top of a worktree, such as 'web/dist'")
        } else {
            common_fault(&unescaped)
        };
        let glob = if written.contains('/') { name.to_owned() } else { format!("**/{name}") };
        build(&text, fault, GlobBuilder::new(&glob).literal_separator(true)).map(Pattern)
    }
}

/// `/tmp/cache` is anchored at the worktree, as in `.gitignore`. A path through a home or a checkout is not.
fn is_on_disk(path: &str) -> bool {
    let is_checkout = |dir: &Path| dir.parent().is_some() && dir.join(".git").exists();
    ["~/", "$", "%", "/home/", "/Users/", "/root/"].iter().any(|start| path.starts_with(start))
        || path == "~"
        || path.get(1..3) == Some(":/")
        || (path.starts_with('/') && Path::new(path).ancestors().any(is_checkout))
}

/// A glob for long-lived branches. Its `*` matches a slash too, as in `git branch --list`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct BranchPattern {
    /// In lower case.
    glob: Glob,
    /// Whether it also covers the branches below what it matches, as `env/` does.
    is_folder: bool,
    matcher: OnceLock<GlobMatcher>,
}

impl TryFrom<String> for BranchPattern {
    type Error = String;

    fn try_from(text: String) -> Result<BranchPattern, String> {
        limits::check_glob(&text)?;
        let written = text.trim().trim_start_matches("./").to_lowercase();
        let on_remote = written.strip_prefix("refs/remotes/").or_else(|| written.strip_prefix("remotes/"));
        let short = on_remote.and_then(|name| Some(name.split_once('/')?.1));
        let short = short.or_else(|| written.strip_prefix("refs/heads/")).unwrap_or(&written);
        let name = short.trim_end_matches("/*").strip_suffix("/**").unwrap_or(short).trim_end_matches('/');
        let is_regex = name.contains(['^', '|'])
            || name.ends_with('$')
            || ["-.*", "_.*", "/.*", ".+", "]+"].iter().any(|sign| name.contains(sign));
        let fault = if is_regex {
            Some("reads as a regular expression; write a glob, such as 'release-*'")
        } else if let Some(fault) = common_fault(name) {
            Some(fault)
        } else if name.starts_with("refs/")
            || name.contains(['~', ':'])
            || name.contains("..")
            || name.contains("@{")
            || name.ends_with('.')
            || name.split('/').any(|part| part.is_empty() || part.starts_with('.'))
        {
            Some("cannot match a branch; write a name such as 'staging', or a glob such as 'env/*'")
        } else {
            None
        };
        // As a glob, `demo.*` would miss `demo-eu` in silence. In `v1.*` the dot is meant.
        let stem = name.strip_suffix(".*").filter(|stem| stem.ends_with(char::is_alphabetic));
        let glob =
            build(&text, fault, &GlobBuilder::new(&stem.map_or(name.to_owned(), |stem| format!("{stem}*"))))?;
        Ok(BranchPattern { glob, is_folder: name != short, matcher: OnceLock::new() })
    }
}

impl BranchPattern {
    /// `branch` is in lower case. `origin/staging` covers `staging` where there is such a remote.
    pub fn covers<'a>(&self, branch: &str, remotes: impl Iterator<Item = &'a RefName>) -> bool {
        let first = self.glob.glob().split('/').next().unwrap_or_default();
        let mut qualifiers =
            remotes.map(RefName::bytes).chain(["origin", "upstream", "heads"].map(str::as_bytes));
        self.matches(branch)
            || (qualifiers.any(|name| name.eq_ignore_ascii_case(first.as_bytes()))
                && self.matches(&format!("{first}/{branch}")))
    }

    fn matches(&self, name: &str) -> bool {
        // Compiling is most of the cost, and the pattern's literal start rules out nearly every branch.
        let start = self.glob.glob().split(['*', '?', '[', '{']).next().unwrap_or_default();
        let mut names = Path::new(name).ancestors().take(if self.is_folder { usize::MAX } else { 1 });
        name.starts_with(start)
            && names.any(|name| self.matcher.get_or_init(|| self.glob.compile_matcher()).is_match(name))
    }
}

/// `dist/**` and `dist/*` stand for the folder.
fn without_contents(path: &str) -> &str {
    path.strip_suffix("/**").or_else(|| path.strip_suffix("/*")).map_or(path, without_contents)
}

fn common_fault(glob: &str) -> Option<&'static str> {
    let mut depth = 0;
    let is_list = glob.chars().any(|character| {
        depth += i32::from("{[".contains(character)) - i32::from("}]".contains(character));
        character.is_whitespace() || (depth == 0 && ",;|".contains(character))
    });
    if glob.starts_with('!') {
        Some("is an exception, and this list takes none")
    } else if glob.contains('\\') {
        Some("has a backslash; write / between folders")
    } else if is_list || glob.starts_with(['"', '\'']) {
        Some("is not one name; give each its own string, as in ['one', 'two']")
    } else {
        None
    }
}

fn build(written: &str, fault: Option<&str>, glob: &GlobBuilder) -> Result<Glob, String> {
    match fault {
        Some(fault) => Err(format!("'{written}' {fault}")),
        None => glob.build().map_err(|error| format!("'{written}' is not a glob: {}", error.kind())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_branch_is_kept_however_it_is_written() {
        let spellings = "env/eu ENV/eu origin/env/eu fork/env/eu refs/heads/env/eu heads/env/eu remotes/any/env/eu \
            refs/remotes/*/env/eu env/ env/eu/ env/* env/** env/eu/** env/**/* origin/env/ ./env/eu env/{eu,us} */eu env/e.*";
        let remotes = [RefName::new("fork")];
        for text in spellings.split(' ') {
            let pattern = BranchPattern::try_from(text.to_owned()).unwrap();
            let covered = ["env/eu", "envy", "eu"].map(|branch| pattern.covers(branch, remotes.iter()));
            assert_eq!(covered, [true, false, false], "{text}");
        }
    }

    #[test]
    fn a_folder_is_matched_however_it_is_written() {
        let anchored =
            ["gen/**", "gen/*", "gen/**/*", "./gen", "/gen/", "./gen/**"].map(|text| (text, false));
        for (text, at_any_depth) in
            anchored.into_iter().chain(["gen", " gen/ ", "**/gen/**"].map(|text| (text, true)))
        {
            let matcher = Pattern::try_from(text.to_owned()).unwrap().0.compile_matcher();
            let matched = ["gen", "web/gen", "general"].map(|path| matcher.is_match(path));
            assert_eq!(matched, [true, at_any_depth, false], "{text}");
        }
        for (text, path) in
            [("Derived\\ Data", "Derived Data"), ("/tmp/cache", "tmp/cache"), ("*.{o,a}", "x.a")]
        {
            assert!(Pattern::try_from(text.to_owned()).unwrap().0.compile_matcher().is_match(path), "{text}");
        }
    }

    #[test]
    fn what_could_never_match_is_refused_by_name() {
        let both = [
            "",
            " ",
            "!a",
            "a\\b",
            "~/a",
            "/home/me/a",
            "C:/a",
            "a b",
            "a,b",
            "a;b",
            "a|b",
            "../a",
            "a//b",
            "[a",
        ];
        let names = |text: &str, problem: Option<String>| {
            assert!(problem.is_some_and(|problem| problem.starts_with(&format!("'{text}' "))), "{text}")
        };
        for text in both.into_iter().chain([
            "^a$",
            "release-.*",
            "release/.*",
            "a-.+",
            "v[0-9]+",
            "a@{u}",
            "refs/tags/v1",
            "/a",
        ]) {
            names(text, BranchPattern::try_from(text.to_owned()).err());
        }
        for text in both.into_iter().chain(["*/**", "./", "$HOME/a"]) {
            names(text, Pattern::try_from(text.to_owned()).err());
        }
    }
}
