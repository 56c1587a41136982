//! What a commit's message says that it reverts.

use std::collections::{BTreeSet, HashMap};

use crate::git::Logged;
use crate::model::Oid;

#[derive(Clone, Debug, PartialEq)]
pub enum RevertTarget {
    /// `This reverts commit 1a2b3c4`, as git writes it. The hash may be abbreviated.
    Commit(String),
    /// `Reverts owner/repo#12`, as GitHub writes it.
    PullRequest(String),
    /// `Revert "Add a thing"`. Subjects recur, so this is the weakest evidence.
    Subject(String),
}

fn leading(text: &str, wanted: fn(&char) -> bool) -> String {
    text.chars().take_while(wanted).collect()
}

pub fn revert_targets_in(message: &str) -> Vec<RevertTarget> {
    let mut targets = Vec::new();
    if !message.contains("evert") {
        return targets;
    }
    let words: Vec<&str> = message.split_whitespace().collect();
    for (index, _) in words.iter().enumerate().filter(|(_, word)| word.eq_ignore_ascii_case("reverts")) {
        match words[index + 1..] {
            ["commit" | "commits", ..] => {
                // "This reverts commits A, B and C."
                let listed =
                    words[index + 2..].iter().filter(|word| !matches!(**word, "and" | "&" | "-" | "*"));
                let hashes = listed.map(|word| leading(word, char::is_ascii_hexdigit).to_ascii_lowercase());
                targets.extend(hashes.take_while(|hash| hash.len() >= 7).map(RevertTarget::Commit));
            }
            [target, ..] => {
                let number = target.split_once('#').map(|(_, rest)| leading(rest, char::is_ascii_digit));
                targets.extend(number.filter(|number| !number.is_empty()).map(RevertTarget::PullRequest));
            }
            [] => {}
        }
    }
    let quoted = message.lines().filter_map(|line| line.strip_prefix("Revert \"")?.rsplit_once('"'));
    targets.extend(quoted.map(|(subject, _)| RevertTarget::Subject(subject.to_owned())));
    targets
}

/// Those of `commits` (children first) that another of them reverts, or whose merge it reverts. A revert that is
/// reverted in turn takes nothing back.
pub fn taken_back_among(commits: &[Logged]) -> BTreeSet<Oid> {
    let (mut targets, mut taken) = (Vec::<RevertTarget>::new(), BTreeSet::new());
    for (at, commit) in commits.iter().enumerate() {
        if targets.iter().any(|target| target.identifies(commit.id, commit.subject())) {
            taken.insert(commit.id);
            taken.extend(merged_by(commit, &commits[at + 1..]));
        } else if !taken.contains(&commit.id) {
            targets.extend(revert_targets_in(&commit.message));
        }
    }
    taken
}

/// Those of the `older` commits that `merge` has and its first parent lacks.
fn merged_by(merge: &Logged, older: &[Logged]) -> Vec<Oid> {
    // For each commit that is reached, whether the first parent reaches it.
    let mut reached: HashMap<Oid, bool> =
        merge.parents.iter().enumerate().map(|(at, id)| (*id, at == 0)).collect();
    let mut merged = Vec::new();
    for commit in older {
        let Some(&was_there) = reached.get(&commit.id) else { continue };
        merged.extend((!was_there).then_some(commit.id));
        commit.parents.iter().for_each(|parent| *reached.entry(*parent).or_default() |= was_there);
    }
    merged
}

impl RevertTarget {
    pub fn names(&self, commit: Oid) -> bool {
        let RevertTarget::Commit(hash) = self else { return false };
        // The first byte settles nearly every case, without spelling the whole hash out.
        u8::from_str_radix(&hash[..2], 16) == Ok(commit.raw()[0]) && commit.to_string().starts_with(hash)
    }

    /// Whether this leaves no doubt that it means the commit with this hash and subject.
    pub fn identifies(&self, commit: Oid, subject: &str) -> bool {
        match self {
            RevertTarget::Commit(_) => self.names(commit),
            RevertTarget::PullRequest(number) => {
                subject.ends_with(&format!("(#{number})"))
                    || subject.starts_with(&format!("Merge pull request #{number} "))
            }
            RevertTarget::Subject(_) => false,
        }
    }

    /// Whether it may mean that commit.
    pub fn suggests(&self, commit: Oid, subject: &str) -> bool {
        self.identifies(commit, subject) || self.quotes(subject)
    }

    /// A forge appends the pull request's number to a subject, but not to the quotation of it.
    fn quotes(&self, subject: &str) -> bool {
        let RevertTarget::Subject(quoted) = self else { return false };
        subject.strip_prefix(quoted.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with(" (#"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_wordings_of_git_and_github_are_understood() {
        let targets = revert_targets_in(
            "Revert \"Say \"hi\"\" (#9)\n\nReverts a/b#12\nThis reverts\ncommit ABCDEF1 (x, 2026).",
        );
        let expected = [
            RevertTarget::PullRequest("12".into()),
            RevertTarget::Commit("abcdef1".into()),
            RevertTarget::Subject("Say \"hi\"".into()),
        ];
        assert_eq!(targets, expected);
        assert!(targets[2].quotes("Say \"hi\" (#12)") && !targets[2].quotes("Say \"hi\" twice"));
        assert_eq!(revert_targets_in("This reverts commits 1234567, 89abcde and 7654321.").len(), 3);
        assert_eq!(
            revert_targets_in("The setting reverts to its default, and never reverts commit hooks"),
            []
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_hash_is_found_amid_any_text(before in "\\PC{0,30}", hash in "[0-9a-f]{7,40}", after in "\\PC{0,30}") {
            let targets = revert_targets_in(&format!("{before}\n\nThis reverts commit {hash}.{after}"));
            prop_assert!(targets.contains(&RevertTarget::Commit(hash)));
        }
    }
}
