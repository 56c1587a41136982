//! The pull request that a commit's message says it came from.

/// As GitHub, Gitea and GitLab write it by default.
pub fn pull_request_number_in(message: &str) -> Option<u64> {
    let subject = message.lines().next()?.trim_end();
    let in_brackets = || subject.strip_suffix(')')?.rsplit_once('(')?.1.strip_prefix(['#', '!']);
    let of_a_merge = || subject.strip_prefix("Merge pull request #")?.split(' ').next();
    let in_the_body = || {
        let line = message.lines().rev().find_map(|line| line.strip_prefix("See merge request "))?;
        Some(line.trim_end().rsplit_once('!')?.1)
    };
    // GitLab's subjects can end in the number of an issue.
    [in_the_body(), of_a_merge(), in_brackets()].into_iter().flatten().find_map(|digits| digits.parse().ok())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_forges_wording_gives_its_number() {
        for (message, number) in [
            ("Fix the cart (fix #7) (#12)\n\n* tidy (#3)", Some(12)),
            ("Fix the cart (!12)\r\n", Some(12)),
            ("Merge pull request #12 from team/cart", Some(12)),
            ("Fix the cart (#7)\n\nSee merge request team/shop!12\n", Some(12)),
            ("Fix #12", None),
            ("Fix (#99999999999999999999999)", None),
        ] {
            assert_eq!(pull_request_number_in(message), number, "{message}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn any_subject_keeps_its_number(subject in "[^\r\n]{0,30}", number: u64) {
            prop_assert_eq!(pull_request_number_in(&format!("{subject} (#{number})")), Some(number));
        }
    }
}
