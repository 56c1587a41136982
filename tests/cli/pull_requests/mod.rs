//! Work that others took further: what git alone can prove of it, and what a forge adds.

mod forge;

use self::forge::{Forge, HOST, Proposed};
use crate::support::*;

const PROPOSED: &str = "cd tree; edit a.txt 3 mine; commit mine; git push -qu origin feature; cd ..";

/// In a clone of the forge's own, so that `repo` learns nothing. `script` begins on the pull request's head.
fn on_the_forge(w: &World, script: &str) {
    w.sh(&format!("[ -d desk ] || git clone -q origin.git desk; cd desk; git fetch -q; git checkout -q --detach origin/feature\n{script}"));
}

fn review(w: &World, head_ref: &str) -> String {
    on_the_forge(w, &format!("edit a.txt 3 reviewed; commit review; git push -q origin HEAD:{head_ref}"));
    w.sh("git -C desk rev-parse HEAD")
}

fn merge(w: &World, head: &str, message: &str) {
    on_the_forge(
        w,
        &format!(
            "git checkout -q main; git merge -q --squash {head}; advance '{message}'; git push -q origin :feature"
        ),
    );
}

fn why(answer: &Value) -> Value {
    each(&answer["staysBecause"], "kind")
}

/// Runs the test once with `gh` and once with `glab`.
fn with_each_forge(test: impl Fn(&mut World, &Forge, &str)) {
    for program in ["gh", "glab"].into_iter().filter(|program| !lacks_program(program)) {
        let mut w = World::new();
        let forge = Forge::start(&mut w, program);
        w.sh(PROPOSED);
        test(&mut w, &forge, program);
    }
}

#[test]
fn a_fetched_upstream_finishes_the_branch_and_its_commits_are_in_no_forecast() {
    let w = World::new();
    w.sh(PROPOSED);
    let head = review(&w, "feature");
    w.sh("cd repo; git fetch -q; git worktree add -q -b upper ../upper feature; squash origin/feature; cd ../upper; edit b.txt 3 up; commit");
    has(&w.get("tree"), json!({ "landed": true, "landedAs": head, "landedCommits": 1, "finished": true }));
    has(&w.get("upper"), json!({ "landed": false, "landedAs": null, "landedCommits": 1 }));
    has(&w.rpc("forecast-conflicts --repo repo"), json!({ "withBase": [], "order": [w.path("upper")] }));
    mentions(w.run_in("tree", "prompt --limit 60s").stdout, "landed");

    on_the_forge(&w, "put later 1; commit later; git push -q origin HEAD:feature; git -C ../repo fetch -q");
    has(&w.get("tree"), json!({ "landedAs": head }));
    w.sh("cd repo; git revert --no-edit HEAD; git push -q origin main");
    has(&w.get("tree"), json!({ "landed": false, "landedAs": null, "finished": false }));
}

#[test]
fn a_branch_that_only_started_from_the_work_does_not_finish_it() {
    let w = World::new();
    w.sh("cd tree; put spike 1; commit; git checkout -q -b other; rm spike; put else 1; commit; git checkout -q feature; cd ../repo; squash other");
    has(&w.get("tree"), json!({ "landed": false, "finished": false }));
}

#[test]
fn the_number_in_a_message_says_which_head_to_fetch_and_no_ref_is_left() {
    for (head_ref, message) in [
        ("refs/pull/7/head", "Better (#7)"),
        ("refs/merge-requests/7/head", "Better\n\nSee merge request a/b!7"),
    ] {
        let w = World::new();
        w.sh(PROPOSED);
        on_the_forge(
            &w,
            "git checkout -q main; put other 1; advance 'Other (#6)'; put other 2; commit; git push -q origin HEAD:refs/pull/6/head",
        );
        let (unrelated, head) =
            (w.sh("git -C desk rev-parse HEAD; git -C desk reset -q --hard HEAD^"), review(&w, head_ref));
        merge(&w, &head, message);
        let refs = || w.sh("cd repo; git for-each-ref --format='%(refname)'; ls .git");
        let before = refs();
        has(&w.get("tree --fetch"), json!({ "landedAs": head, "finished": true, "forgeError": null }));
        assert_eq!(refs(), before);
        w.sh(&format!("cd repo; ! git cat-file -e {unrelated}; git gc -q --prune=now"));
        has(&w.get("tree"), json!({ "landedAs": head }));
        w.sh("cd tree; put late 1; commit");
        has(&w.get("tree --fetch"), json!({ "landedAs": null, "landedCommits": 1, "finished": false }));
    }
}

#[test]
fn a_pull_request_is_followed_from_open_to_merged_and_asked_about_only_when_told() {
    with_each_forge(|w, forge, _| {
        forge.add(w, "feature", "feature", "OPEN");
        forge.change(1, |it| it.title = "a \x1b]0;title\x07");
        has(&w.get("tree"), json!({ "pullRequest": null }));
        assert_eq!(forge.requests(), 0);
        let open = json!({ "number": 1, "state": "open", "base": "main", "checks": "failing", "review": "approved" });
        has(&w.get("tree --fetch"), json!({ "pullRequest": open, "forgeError": null }));
        for (command, words) in [
            ("list", "#1  open failing approved"),
            ("branches", "as of"),
            ("show", "]0;title"),
            ("prompt --limit 60s", "#1:open,failing,approved,"),
        ] {
            let page = w.page("tree", command).text;
            assert!(page.contains(words) && !page.contains('\x1b'), "{page}");
        }

        let head = review(w, "refs/pull/1/head");
        forge.change(1, |it| (it.head, it.state) = (head.clone(), "MERGED"));
        merge(w, &head, "No number here");
        has(
            &w.get("tree --fetch"),
            json!({ "finished": true, "landedAs": head, "pullRequest": { "state": "merged" } }),
        );
        let asked = forge.requests();
        has(&w.get("tree --fetch"), json!({ "finished": true }));
        assert_eq!(forge.requests(), asked, "a merged one cannot change");

        w.sh("cd tree; git checkout -q -B feature origin/main; put again 1; commit");
        has(&w.get("tree --fetch"), json!({ "finished": false, "pullRequest": null }));
    });
}

#[test]
fn an_open_pull_request_holds_its_branch_unless_the_work_has_landed_since() {
    with_each_forge(|w, forge, _| {
        forge.add(w, "feature", "feature", "OPEN");
        assert_eq!(why(&w.get("tree --fetch")), json!(["unlanded", "pull-request"]));
        w.sh("cd tree; git commit -q --amend -m reworded; cd ../repo; squash");
        has(&w.get("tree"), json!({ "finished": true, "pullRequest": { "number": 1 } }));
        assert_eq!(why(&w.get("tree --fetch")), json!(["pull-request"]));
        w.configure("forge = false");
        let asked = forge.requests();
        has(&w.get("tree --fetch"), json!({ "finished": true, "pullRequest": null }));
        assert_eq!(forge.requests(), asked);
    });
}

#[test]
fn closed_and_superseded_work_goes_only_when_asked_and_comes_back() {
    with_each_forge(|w, forge, _| {
        let tip = w.sh("git -C tree rev-parse HEAD");
        w.sh("cd repo; git checkout -q -b 'q\"){x}'; put q 1; commit; git push -q origin HEAD:closed; git branch -qu origin/closed; git checkout -q main");
        forge.add(w, "closed", "closed", "CLOSED");
        on_the_forge(
            w,
            "edit a.txt 3 rebased; git commit -qa --amend -m rebased; git push -q origin HEAD:refs/pull/2/head",
        );
        forge.add(w, "feature", "refs/pull/2/head", "MERGED");
        forge.change(2, |it| it.former_heads = vec![tip.clone()]);
        merge(w, &w.sh("git -C desk rev-parse HEAD"), "Rebased");
        let plain = w.run_in("repo", "clean --fetch --idle 0s --yes").stdout;
        ["--also closed", "--also superseded", "Nothing to clean"]
            .iter()
            .for_each(|words| mentions(&plain, words));
        let done = w.rpc("apply-cleanup --repo repo --idle 0s --also closed,superseded");
        assert_eq!(each(&done["done"], "target"), json!([w.path("tree"), "feature", "q\"){x}"]));
        w.sh("cd repo; git for-each-ref --format='delete %(refname)' refs/remotes/origin/{feature,closed} | git update-ref --stdin; git gc -q --prune=now");
        mentions(w.rpc("list-trash"), &format!("commit {tip}"));
        w.rpc("undo-removal");
        assert_eq!(w.sh("cd tree; git rev-parse HEAD; git branch | grep -c ."), format!("{tip}\n3"));
    });
}

#[test]
fn abandoned_work_goes_with_what_is_stacked_on_it_unless_that_is_still_wanted() {
    let w = World::new();
    w.sh("cd repo; for name in lower upper; do git checkout -q -b $name; put $name 1; commit; done; git checkout -q main");
    let taken = |also: &str| each(&w.rpc(&format!("plan-cleanup --repo repo {also}"))["steps"], "target");
    assert_eq!(
        [taken(""), taken("--also closed"), taken("--also abandoned")],
        [json!([]), json!([]), json!(["lower", "upper"])]
    );
    w.sh("git -C repo worktree add -q ../upper upper");
    assert_eq!(taken("--also abandoned"), json!([]));

    w.sh("cd repo; squash lower; git worktree remove ../upper");
    assert_eq!(taken(""), json!([]));
    w.sh("cd repo; git branch bookmark $(git rev-parse upper); git branch -qD upper");
    assert_eq!(taken(""), json!(["lower"]));
}

#[test]
fn a_forge_that_fails_is_named_and_leaves_gits_answers_standing() {
    with_each_forge(|w, forge, _| {
        forge.add(w, "feature", "feature", "OPEN");
        w.get("tree --fetch");
        w.sh("cd repo; squash");
        for (failure, words) in [(401, "gave no answer"), (0, "time limit")] {
            forge.served.lock().unwrap().failure = Some(failure);
            let answer = w.get(if failure == 0 { "tree --fetch --timeout 15s" } else { "tree --fetch" });
            has(&answer, json!({ "finished": true, "pullRequest": { "state": "open" } }));
            mentions(&answer["forgeError"], words);
        }
    });
}

#[test]
fn a_token_in_the_environment_goes_to_no_host_that_it_was_not_meant_for() {
    with_each_forge(|w, forge, program| {
        w.sh("rm -f home/.config/gh/hosts.yml; [ ! -d home/.config/glab-cli ] || sed -i.old /token/d home/.config/glab-cli/config.yml");
        let (token, host) = if program == "gh" {
            ("GH_ENTERPRISE_TOKEN", "GH_HOST")
        } else {
            ("GITLAB_TOKEN", "GITLAB_HOST")
        };
        w.set(token, "secret");
        has(&w.get("tree --fetch"), json!({ "forgeError": null }));
        assert_eq!(forge.requests(), 0);
        w.set(host, HOST);
        has(&w.get("tree --fetch"), json!({ "forgeError": null }));
        // GitLab takes a request of its own to look up the tip.
        assert_eq!(forge.requests(), if host.contains("GITLAB") { 2 } else { 1 });
    });
}

#[test]
fn a_hundred_branches_take_few_requests_through_an_alias_and_among_strangers() {
    with_each_forge(|w, forge, _| {
        let tips = w.sh(r#"cd repo; git remote set-url origin work:team/shop; git config --add "url.$ROOT/origin.git.insteadOf" work:team/shop
            for n in $(seq 100 199); do printf 'commit refs/heads/b%s\ncommitter T <t@t> 1 +0000\ndata 3\n%s\nfrom main\n' $n $n; done | git fast-import --quiet
            git for-each-ref --format='%(objectname)' 'refs/heads/b*'
            put ../bin/ssh $'#!/bin/sh\necho hostname forge.test'; chmod +x ../bin/ssh"#);
        let own = (100..).zip(tips.lines()).map(|(n, tip)| Proposed {
            branch: format!("b{n}"),
            head: tip.into(),
            state: "CLOSED",
            ..Proposed::default()
        });
        let strangers = Proposed {
            branch: "b100".into(),
            head: "1".repeat(40),
            state: "OPEN",
            fork_owner: Some("stranger"),
            ..Proposed::default()
        };
        forge.served.lock().unwrap().pull_requests.extend(own.chain(vec![strangers; 7]));
        let branches = w.rpc("list-branches --repo repo --fetch");
        let numbers = each(&each(&branches["branches"], "pullRequest"), "number");
        assert_eq!(numbers.as_array().unwrap()[..100], Vec::from_iter(1..=100));
        assert!(forge.requests() <= 4, "{} requests", forge.requests());
    });
}

#[test]
fn a_branch_with_another_name_and_no_upstream_is_matched_by_its_commit() {
    with_each_forge(|w, forge, _| {
        w.sh("cd tree; git branch lower; put two 2; commit; git push -q origin feature; git branch --unset-upstream");
        forge.add(w, "feature", "feature", "OPEN");
        let numbers =
            || each(&each(&w.rpc("list-branches --repo repo --fetch")["branches"], "pullRequest"), "number");
        assert_eq!(numbers(), json!([1, null, null]), "the lower branch of a stack has none");
        w.sh("git -C repo branch -qD lower");
        forge.change(1, |it| it.branch = "elsewhere".into());
        w.sh("git -C tree branch -m mine; rm -r home/.local/state/komrad/measurements");
        assert_eq!(numbers(), json!([null, 1]));
        forge.change(1, |it| it.state = "CLOSED");
        has(&w.get("tree --fetch")["staysBecause"][0], json!({ "over": ["closed"] }));
    });
}

#[test]
fn watch_links_the_number() {
    if lacks_program("tmux") {
        return;
    }
    with_each_forge(|w, forge, _| {
        forge.add(w, "feature", "feature", "OPEN");
        let url = w.get("tree --fetch")["pullRequest"]["url"].as_str().unwrap().to_owned();
        let terminal = crate::watch::Terminal::open(w, "sh");
        w.sh(r#"tmux -L screen resize-window -x 140; tmux -L screen pipe-pane "cat > '$ROOT/sent'""#);
        terminal.enter(r#""$KOMRAD" watch"#);
        terminal.shows("#1 ");
        let link = format!("{url}\x1b\\#\x1b]8;;\x1b\\");
        eventually("the link", || std::fs::read_to_string(w.path("sent")).is_ok_and(|it| it.contains(&link)));
    });
}
