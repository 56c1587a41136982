//! The forecast agrees with really merging: random work is committed in a clone, and merged there with
//! `git merge`, every pair in both orders.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use crate::conflicts::{HELPERS, summary};
use crate::support::*;

const WORKTREES: usize = 3;
const FILES: [&str; 4] = ["a.txt", "b.txt", "src/c.txt", "src/d.txt"];
const NEW_NAMES: [&str; 5] = ["new", "new/inner", "src/new", "lib/new", "moved.txt"];

/// Each is a line of shell, which does nothing where an earlier one has taken its file away.
fn step() -> impl Strategy<Value = String> {
    let (file, name) = (|| prop::sample::select(&FILES[..]), || prop::sample::select(&NEW_NAMES[..]));
    prop_oneof![
        6 => (file(), 1..5, 0..3).prop_map(|(file, line, word)| format!("change {file} {} {word}", line * line)),
        3 => (name(), 0..2).prop_map(|(name, word)| format!("put {name} {word}")),
        2 => (file(), name()).prop_map(|(file, name)| format!("test -f {file} && test ! -e {name} && mv {file} {name}")),
        1 => file().prop_map(|file| format!("rm {file}")),
        1 => file().prop_map(|file| format!("chmod +x {file}")),
        1 => (name(), file()).prop_map(|(name, file)| format!("ln -s {file} {name}")),
        1 => Just("test ! -e lib && mv src lib".to_owned()),
        1 => Just("git add -A".to_owned()),
        2 => Just("commit".to_owned()),
    ]
}

fn script(steps: &[String]) -> String {
    steps.iter().map(|step| format!("{{ {step}; }} 2> /dev/null || true\n")).collect()
}

/// It edits a file under whichever name it now has.
const CHANGE: &str =
    r#"change() { edit "$(grep -rl --exclude-dir=.git "^$1 line 30" . || echo /nowhere/none)" $2 $3; }"#;

/// Prints `NAMES PATH` for each conflict. The path `.` stands for a conflict of no one file.
const REALLY_MERGE: &str = r#"
git clone -q repo clone; names=$(ls -d w?)
for name in $names; do (cd $name; commit; git push -q ../clone HEAD:refs/heads/$name); done
cd clone
merge() {
    git merge -q --no-ff -m merge $1 > /dev/null 2>&1 && return
    { git diff --name-only --diff-filter=U | sed 's/~.*//' | grep . || echo .; } | sed "s|^|$2 |"
    git add -A; git commit -q --allow-empty -m unresolved
}
for first in $names; do
    git checkout -q -B landed origin/main; merge $first $first
    for second in $names; do
        test $first = $second || { git checkout -q -B both landed; merge $second $first+$second; }
    done
done
"#;

/// In the words of `summary`.
fn really_merged(w: &World) -> Vec<String> {
    let output = w.sh(REALLY_MERGE);
    let conflicts: Vec<(&str, &str)> = output.lines().filter_map(|line| line.split_once(' ')).collect();
    let mut found: BTreeMap<(usize, String), BTreeSet<&str>> = BTreeMap::new();
    for (names, path) in &conflicts {
        let mut names: Vec<&str> = names.split('+').collect();
        names.sort();
        if names.len() == 1 || names.iter().all(|name| !conflicts.contains(&(name, path))) {
            found.entry((names.len(), names.join("+"))).or_default().insert(path);
        }
    }
    found
        .into_iter()
        .map(|((_, names), paths)| format!("{names}: {}", Vec::from_iter(paths).join(" ")))
        .collect()
}

proptest! {
    #![proptest_config(seeded(5))]

    #[test]
    fn the_forecast_is_what_git_merge_does(
        rounds in prop::collection::vec((prop::collection::vec(step(), 1..5), prop::collection::vec(step(), 0..3)), WORKTREES),
    ) {
        let w = World::new();
        let mut scene = format!("{HELPERS}{CHANGE}\n");
        scene.extend(FILES.map(|file| format!("seq 30 | sed 's|^|{file} line |' > {file}\n")));
        scene += "git rm -q src/lib.py; advance\n";
        for (number, (in_worktree, on_base)) in rounds.iter().enumerate() {
            // A file of its own keeps it from having landed by chance, when it would rightly be left out.
            scene += &format!("cut w{number}; put own{number} own{number}; commit\n{}", script(in_worktree));
            scene += &format!("base\n{}advance\n", script(on_base));
        }
        w.sh(&scene);
        let foreseen = summary(&w.rpc("forecast-conflicts --repo repo"));
        prop_assert_eq!(&summary(&w.rpc("forecast-conflicts --repo repo")), &foreseen, "from the cache");
        let merged = really_merged(&w);
        if merged.iter().any(|line| line.ends_with(" .")) {
            // Git names no path for a folder that was split up.
            let who = |lines: &[String]| -> Vec<String> { lines.iter().filter_map(|line| Some(line.split_once(':')?.0.to_owned())).collect() };
            prop_assert_eq!(who(&foreseen), who(&merged), "{}", scene);
        } else {
            prop_assert_eq!(foreseen, merged, "{}", scene);
        }
    }
}
