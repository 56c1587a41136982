//! Builds the repositories and folders that are timed. The worktrees are `w0`, `w1` and so on.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use crate::stage::Stage;

#[derive(Clone, Copy)]
pub struct Shape {
    pub files: usize,
    /// On the base, after the first.
    pub commits: usize,
    pub branches: usize,
}

pub const USUAL: Shape = Shape { files: 2800, commits: 1000, branches: 1 };

/// The files that every other commit touches, as a lock file is touched.
const BUSY_FILES: usize = 5;
const LINES: usize = 200;

/// For each file, the number of the commit that last wrote each line.
type Tree = Vec<[usize; LINES]>;

struct Importer {
    stream: BufWriter<File>,
    marks: usize,
}

impl Importer {
    fn commit(
        &mut self,
        branch: &str,
        parent: Option<usize>,
        tree: &Tree,
        files: impl Iterator<Item = usize>,
    ) -> usize {
        self.marks += 1;
        let (mark, from) = (self.marks, parent.map(|parent| format!("from :{parent}\n")).unwrap_or_default());
        let mut text = format!(
            "commit refs/heads/{branch}\nmark :{mark}\ncommitter B <b@example.com> {} +0000\n",
            1_700_000_000 + mark
        );
        text += &format!("data <<.\nchange {mark}\n.\n{from}");
        for file in files {
            text +=
                &format!("M 100644 inline part{}/module{}/file{file}.rs\ndata <<.\n", file % 14, file % 140);
            text.extend(
                tree[file].iter().enumerate().map(|(line, by)| format!("let value_{file}_{line} = {by};\n")),
            );
            text += ".\n";
        }
        self.stream.write_all(text.as_bytes()).unwrap();
        mark
    }
}

pub fn generated(shape @ Shape { files, commits, branches }: Shape) -> Stage {
    Stage::named(&format!("generated-{files}-{commits}-{branches}"), |stage| generate(stage, shape))
}

pub fn generate(stage: &Stage, shape: Shape) {
    import(stage, shape);
    check_out(stage);
    settle(stage);
}

/// The branches fork at even distances, the first at the very start. Each has three commits that touch
/// a busy file and one other, and every second one is squashed into the base.
pub fn import(stage: &Stage, Shape { files, commits, branches }: Shape) {
    let mut importer =
        Importer { stream: BufWriter::new(File::create(stage.path("stream")).unwrap()), marks: 0 };
    let mut base: Tree = vec![[0; LINES]; files];
    let mut tip = importer.commit("main", None, &base, 0..files);
    let mut queue: Vec<(usize, usize, usize)> = Vec::new();
    for step in 0..commits {
        let mut edits = std::mem::take(&mut queue);
        edits.extend(
            [step * 7919 % files, step % (2 * BUSY_FILES)]
                .map(|file| (file, step * 31 % (LINES / 2), step + 1)),
        );
        for branch in (0..branches).filter(|branch| branch * commits / branches == step) {
            let (mut own, mut parent) = (base.clone(), tip);
            for part in 0..3 {
                let line = LINES / 2 + 2 + (branch * 3 + part) * 4 % (LINES / 2 - 4);
                let touched = [branch % BUSY_FILES, (branch * 13 + part) % files];
                touched.iter().for_each(|file| own[*file][line] = commits + importer.marks);
                queue.extend(
                    touched.iter().filter(|_| branch % 2 == 0).map(|file| (*file, line, own[*file][line])),
                );
                parent = importer.commit(&format!("w{branch}"), Some(parent), &own, touched.into_iter());
            }
        }
        edits.iter().for_each(|(file, line, by)| base[*file][*line] = *by);
        tip = importer.commit("main", Some(tip), &base, edits.iter().map(|(file, ..)| *file));
    }
    drop(importer);
    stage.sh("git fast-import --quiet < ../stream; rm ../stream; git repack -adfq");
    add_origin(stage);
}

/// Branches from the project that `KOMRAD_BENCH_MIRROR` names, or else generated ones, checked out.
fn add_worktrees(stage: &Stage, count: usize) {
    match std::env::var("KOMRAD_BENCH_MIRROR") {
        Ok(mirror) => pull_requests(stage, &mirror, count),
        Err(_) => import(stage, Shape { branches: count, ..USUAL }),
    }
    check_out(stage);
}

pub fn hundred(name: &str) -> Stage {
    Stage::named(name, |stage| add_worktrees(stage, 100))
}

pub fn settled_hundred() -> Stage {
    let stage = hundred("settled");
    settle(&stage);
    stage
}

/// How the worktrees edit one long file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LockEdits {
    /// Each commits a change to a line of its own.
    Apart,
    /// All change the same line, so every pair conflicts.
    OneLine,
    /// As `Apart`, and the base changes the file between any two forks.
    OwnForks,
    Uncommitted,
}

pub fn one_lock_file(edits: LockEdits, worktrees: usize) -> Stage {
    Stage::named(&format!("lock-{edits:?}-{worktrees}"), |stage| {
        let entry = |package: usize, version: usize| {
            let checksum = package * 7919 + version;
            format!(
                "[[package]]\nname = \"p{package}\"\nversion = \"1.{version}\"\nchecksum = \"{checksum:064}\"\n\n"
            )
        };
        let write = |dir: &str, versions: &[usize]| {
            let text: String = versions.iter().enumerate().map(|(package, it)| entry(package, *it)).collect();
            stage.write(format!("{dir}/lock"), &text);
        };
        let mut on_base = vec![0; 2000];
        for number in 0..worktrees {
            if number == 0 || edits == LockEdits::OwnForks {
                on_base[number * 20 + 10] = 1;
                write("repo", &on_base);
                stage.sh("git add lock; git commit -qm base");
            }
            let mut own = on_base.clone();
            own[if edits == LockEdits::OneLine { 0 } else { number * 20 }] = number + 1;
            stage.sh(&format!("git worktree add -q ../w{number}"));
            write(&format!("w{number}"), &own);
            if edits != LockEdits::Uncommitted {
                stage.sh(&format!("git -C ../w{number} commit -qam work"));
            }
        }
        add_origin(stage);
        settle(stage);
    })
}

/// One worktree, filled with ignored packages.
pub fn with_entries(entries: usize) -> Stage {
    Stage::named(&format!("entries-{entries}"), |stage| {
        add_worktrees(stage, 1);
        fill_to(stage, "w0/node_modules", entries);
        settle(stage);
    })
}

/// The newest pull requests that have commits of their own.
fn pull_requests(stage: &Stage, mirror: &str, count: usize) {
    stage.write("repo/.git/objects/info/alternates", &format!("{mirror}/objects\n"));
    stage.write("mirror", mirror);
    stage.sh(&format!(
        r#"mirror() {{ git --git-dir="$(cat ../mirror)" "$@"; }}
        git update-ref refs/heads/main "$(mirror rev-parse HEAD)"
        mirror for-each-ref --sort=-version:refname --no-merged=HEAD --format='%(objectname)' 'refs/pull/*/head' |
            awk '!seen[$0]++ && n < {count} {{ print "create refs/heads/w" n++, $0 }}' | git update-ref --stdin"#
    ));
    add_origin(stage);
}

fn add_origin(stage: &Stage) {
    stage.sh(
        "git reset -q --hard; git remote add origin ../nowhere; git update-ref refs/remotes/origin/main main
        git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main
        mkdir -p .git/info; echo node_modules/ > .git/info/exclude",
    );
}

fn check_out(stage: &Stage) {
    stage.sh("for w in $(git for-each-ref --format='%(refname:short)' 'refs/heads/w*'); do git worktree add -q ../$w $w; done");
}

/// Makes them like worktrees that somebody has worked in. Until a git has refreshed an index, the files
/// that are as new as it are reread.
fn settle(stage: &Stage) {
    stage.sh("sleep 1; git worktree list --porcelain | sed -n 's/^worktree //p' | while read -r w; do git -C \"$w\" status > /dev/null; done");
}

pub const FILES_IN_A_PACKAGE: usize = 36;
const PACKAGE: [(&str, usize); 4] = [("", 6), ("lib", 12), ("lib/util", 8), ("types", 10)];

/// Adds packages to `folder`, until `w0` has this many entries.
pub fn fill_to(stage: &Stage, folder: &str, entries: usize) {
    let present = walkdir::WalkDir::new(stage.path("w0")).into_iter().count();
    add_packages(stage, folder, (entries - present) / (FILES_IN_A_PACKAGE + PACKAGE.len()));
}

pub fn add_packages(stage: &Stage, folder: &str, count: usize) {
    let text = "x".repeat(1024);
    for package in 0..count {
        for (part, files) in PACKAGE {
            let dir = stage.path(format!("{folder}/package-{package}/{part}"));
            std::fs::create_dir_all(&dir).unwrap();
            (0..files).for_each(|file| {
                std::fs::write(
                    dir.join(format!("file-{file}.js")),
                    if file == 0 { text.as_str() } else { "" },
                )
                .unwrap()
            });
        }
    }
    let listed: Vec<String> =
        (0..count).map(|package| format!(r#""node_modules/package-{package}":{{}}"#)).collect();
    stage.write(
        format!("{folder}/.package-lock.json"),
        &format!(r#"{{"packages":{{{}}}}}"#, listed.join(",")),
    );
}

/// A folder of Claude Code's with 5,000 ended sessions, spread over the first `worktrees`. The newest has
/// a transcript of 1 GB.
pub fn transcripts(stage: &Stage, worktrees: usize) -> PathBuf {
    const SESSIONS: usize = 5000;
    let folder = stage.path("claude");
    if folder.exists() {
        return folder;
    }
    for number in 1..=SESSIONS {
        let (id, dir) = (session_id(number), stage.path(format!("w{}", number % worktrees)));
        let line = serde_json::json!({
            "type": "user", "sessionId": id, "cwd": dir, "timestamp": "2025-01-01T00:00:00.000Z",
            "message": { "role": "user", "content": format!("task {number}. ").repeat(80) },
        });
        let project = dir.to_str().unwrap().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let line = format!("{line}\n");
        let lines = if number == SESSIONS { 1_000_000_000 / line.len() } else { 10 };
        stage.write(format!("claude/projects/{project}/{id}.jsonl"), &line.repeat(lines));
    }
    stage.sh("sync");
    folder
}

fn session_id(number: usize) -> String {
    format!("00000000-0000-4000-8000-{number:012}")
}

/// Sessions spread over ten worktrees, with a branch label on each.
pub fn sessions(count: usize) -> Stage {
    Stage::named(&format!("sessions-{count}"), |stage| add_sessions(stage, count))
}

fn add_sessions(stage: &Stage, count: usize) {
    generate(stage, Shape { files: 100, commits: 10, branches: 10 });
    stage.write("home/.local/share/narnia/settings.db", "");
    let narnia = rusqlite::Connection::open(stage.path("home/.local/share/narnia/settings.db")).unwrap();
    narnia.execute_batch("CREATE TABLE session_overrides (session_id, branch); BEGIN").unwrap();
    for number in 0..count {
        let (id, dir) = (session_id(number), stage.path(format!("w{}", number % 10)));
        stage.write(
            format!("home/.copilot/session-state/{id}/workspace.yaml"),
            &format!("id: {id}\ncwd: {}\nname: task {number}\n", dir.display()),
        );
        narnia
            .execute("INSERT INTO session_overrides VALUES (?, ?)", [id, format!("w{}", number % 15)])
            .unwrap();
    }
    narnia.execute_batch("COMMIT").unwrap();
}
