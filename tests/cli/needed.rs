//! What stays because something else still needs it.

use crate::support::*;

impl World {
    /// The branches that are left after a clean-up.
    fn branches_after_clean(&self) -> String {
        self.rpc("apply-cleanup --repo repo --idle 0s");
        self.sh("git -C repo branch --format='%(refname:short)' | xargs")
    }
}

#[test]
fn a_branch_stays_while_open_work_is_stacked_on_it() {
    let merge = "git merge -q --no-ff feature; git push -q origin main";
    let forward = "git merge -q feature; git push -q origin main";
    let upper = |start: &str| {
        format!("git worktree add -q -b upper ../upper {start}; (cd ../upper; put u 1; commit)")
    };
    let review = "(cd ../tree; put c 2; git commit -qa --amend --no-edit)";
    let table = [
        (format!("{}; squash", upper("feature")), true),
        (format!("{}; {merge}", upper("feature")), true),
        (format!("{}; {review}; squash", upper("$(git rev-parse feature)")), true),
        (format!("{}; git branch -qu feature upper; squash", upper("main")), true),
        ("git worktree add -q -b upper ../upper feature; put ../upper/u 1; squash".into(), true),
        (format!("{merge}; {}", upper("main")), false),
        (format!("{forward}; {}", upper("main")), false),
        (format!("{}; squash; git -C ../upper rebase -q --onto main feature", upper("feature")), false),
        (format!("git branch upper feature; {review}; squash"), false),
    ];
    for (script, stays) in table {
        let w = World::new();
        w.sh(&format!("cd tree; put c 1; commit; cd ../repo; {script}"));
        assert_eq!(
            w.branches_after_clean(),
            if stays { "feature main upper" } else { "main upper" },
            "{script}"
        );
        assert!(!w.exists("tree"), "{script}");
    }
}

#[test]
fn a_stack_that_has_landed_goes_in_one_clean() {
    for w in [Some(World::new()), World::with_reftable()].into_iter().flatten() {
        w.sh("cd tree; put c 1; commit; git worktree add -q --track -b upper ../upper feature
              cd ../upper; put u 1; commit; git branch staging; cd ../repo; squash");
        let branches = w.rpc("list-branches --repo repo")["branches"].clone();
        mentions(&branches[0]["staysBecause"], "upper is stacked on it");
        w.sh("cd repo; squash upper");
        assert_eq!(w.branches_after_clean(), "main staging");
    }
}

#[test]
fn a_config_behind_a_broken_link_is_an_error() {
    for link in [".config/komrad/config.toml", ".config/komrad", ".config"] {
        let w = World::new();
        w.sh(&format!("cd home; mkdir -p $(dirname {link}); ln -s moved {link}"));
        mentions(
            w.fails("invalid_argument", "apply-cleanup --repo repo"),
            &format!("{link} is a link to moved"),
        );
    }
}

#[test]
fn keep_takes_a_branch_with_the_name_of_its_remote() {
    let w = World::new();
    w.configure("keep = ['corp/feature', 'env/']");
    w.sh("cd repo; git remote rename origin corp; git branch env/eu; git branch other");
    assert_eq!(w.branches_after_clean(), "env/eu feature main");
}
