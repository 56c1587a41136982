//! Which branches are never finished, whatever has landed.

use crate::context::Context;
use crate::error::Result;
use crate::git::Settings;
use crate::model::RefName;
use crate::worktree::USUAL_DEFAULTS;

/// Whole names of branches that collect work, or that are published.
const LASTING: &str = "devel next canary nightly alpha beta integration pre-prod pre-production gh-pages";

/// Words that name a branch which is deployed, alone or with words of `WHERE`.
const ENVIRONMENTS: &str = "dev development qa uat stage staging preprod preproduction prod production live";
const WHERE: &str =
    "env environment environments deploy deployment eu us uk asia apac emea east west central";

/// Words that name a release branch, alone or with a version.
const RELEASE: [&str; 6] = ["releases", "release", "stable", "maintenance", "maint", "lts"];

/// Words that do so only with a version that has a dot. `support/1234` is a ticket's branch.
const WITH_DOTTED_VERSION: [&str; 6] = ["rel", "support", "branch", "series", "staging", "dev"];

/// By its name, or by the config's `keep`.
pub fn is_long_lived(context: &Context, settings: &Settings, branch: &RefName) -> Result<bool> {
    let remotes = settings.remotes.keys();
    Ok(has_lasting_name(branch) || context.config.keeps(branch, remotes, &context.deadline)?)
}

fn has_lasting_name(branch: &RefName) -> bool {
    let mut names = USUAL_DEFAULTS.into_iter().chain(LASTING.split(' '));
    names.any(|name| branch.bytes().eq_ignore_ascii_case(name.as_bytes()))
        || is_deployed(branch)
        || is_release(branch)
}

/// Such as `staging`, `env/staging` and `production-eu`.
fn is_deployed(branch: &RefName) -> bool {
    let name = branch.to_string().to_ascii_lowercase();
    let is_in = |words: &str, part| words.split(' ').any(|word| word == part);
    let mut rest = name.split(['-', '_', '/']).filter(|part| !is_in(WHERE, *part));
    rest.next().is_some_and(|part| is_in(ENVIRONMENTS, part)) && rest.next().is_none()
}

/// Such as `release/2`, `release-1.2`, `v2.3.x` and `2-3-stable`.
pub fn is_release(branch: &RefName) -> bool {
    let name = branch.to_string().to_ascii_lowercase();
    if ["release/", "releases/", "stable/"].iter().any(|folder| name.starts_with(folder)) {
        return true;
    }
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (mut has_word, mut has_number) = (false, false);
    for part in name.split(['-', '_', '/', '.']) {
        let after_word = RELEASE.iter().find_map(|word| part.strip_prefix(word));
        let rest = after_word.unwrap_or(part);
        has_word |= after_word.is_some();
        if is_number(rest.strip_prefix('v').unwrap_or(rest)) {
            has_number = true;
        } else if !(rest.is_empty() || rest == "x" || WITH_DOTTED_VERSION.contains(&rest)) {
            return false;
        }
    }
    let is_version = name.contains('.') || name.strip_prefix('v').is_some_and(is_number);
    RELEASE.contains(&&*name) || (has_number && (has_word || is_version))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_only_as_a_whole() {
        let lasting = "dev Development staging prod stable next gh-pages release release/2/x release-1.2 \
            release_v3 release2024.1 1.x v2.3.x 3.12 v2 2-3-stable REL_16_STABLE stable/zed support/1.x branch-3.5 \
            live env/staging deploy/prod production-eu staging-us-east";
        let passing = "dev/alice/fix release-notes-typo release-1.2-fix-typo 1234 12-34 x v fix-1.2 bump-v2 \
            support/1234 dev-123 backport-1.x stable-sort next-steps unstable-2 feature/staging env deploy/fix \
            staging-fix live-reload dev/staging";
        for (names, expected) in [(lasting, true), (passing, false)] {
            for name in names.split(' ') {
                assert_eq!(has_lasting_name(&RefName::new(name)), expected, "{name}");
            }
        }
    }
}
