//! Builds the repositories and folders that are timed. The worktrees are `w0`, `w1` and so on.

use std::fs::File;
use std::io::{BufWriter, Write};

use crate::stage::Stage;

#[derive(Clone, Copy)]
pub struct Shape {
    pub files: usize,
    /// On the base, after the first.
    pub commits: usize,
    pub branches: usize,
}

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

/// The branches fork at even distances, the first at the very start. Each has three commits that touch
/// a busy file and one other, and every second one is squashed into the base.
pub fn generated(Shape { files, commits, branches }: Shape) -> Stage {
    let stage = Stage::new();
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
    stage.sh("git fast-import --quiet < ../stream; rm ../stream; git repack -adfq; mkdir -p .git/info; echo node_modules/ > .git/info/exclude");
    check_out(&stage);
    stage
}

/// The newest pull requests that have commits of their own.
pub fn pull_requests(mirror: &str, count: usize) -> Stage {
    let stage = Stage::new();
    stage.write("repo/.git/objects/info/alternates", &format!("{mirror}/objects\n"));
    stage.write("mirror", mirror);
    stage.sh(&format!(
        r#"mirror() {{ git --git-dir="$(cat ../mirror)" "$@"; }}
        git update-ref refs/heads/main "$(mirror rev-parse HEAD)"
        mirror for-each-ref --sort=-version:refname --no-merged=HEAD --format='%(objectname)' 'refs/pull/*/head' |
            awk '!seen[$0]++ && n < {count} {{ print "create refs/heads/w" n++, $0 }}' | git update-ref --stdin"#
    ));
    check_out(&stage);
    stage
}

/// A second later, each index is refreshed: git rereads every file that is as new as its index.
fn check_out(stage: &Stage) {
    stage.sh(r#"git reset -q --hard; git remote add origin ../nowhere; git update-ref refs/remotes/origin/main main
        git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main
        for w in $(git for-each-ref --format='%(refname:short)' 'refs/heads/w*'); do git worktree add -q ../$w $w; done
        sleep 1; for w in . ../w*; do git -C $w status --short > /dev/null; done; sync"#);
}

/// Adds packages of small files to `folder`, until the worktree that it is in has this many entries.
pub fn fill_to(stage: &Stage, folder: &str, entries: usize) {
    let present = walkdir::WalkDir::new(stage.path("w0")).into_iter().count();
    for package in 0..(entries - present) / 40 {
        for (part, files) in [("", 6), ("lib", 12), ("lib/util", 8), ("types", 10)] {
            let dir = stage.path(format!("{folder}/package-{package}/{part}"));
            std::fs::create_dir_all(&dir).unwrap();
            (0..files).for_each(|file| {
                std::fs::write(dir.join(format!("file-{file}.js")), if file == 0 { "x" } else { "" }).unwrap()
            });
        }
    }
    stage.sh("sync");
}

/// Sessions spread over ten worktrees, with a branch label on each.
pub fn sessions(count: usize) -> Stage {
    let stage = generated(Shape { files: 100, commits: 10, branches: 10 });
    stage.write("home/.local/share/narnia/settings.db", "");
    let narnia = rusqlite::Connection::open(stage.path("home/.local/share/narnia/settings.db")).unwrap();
    narnia.execute_batch("CREATE TABLE session_overrides (session_id, branch); BEGIN").unwrap();
    for number in 0..count {
        let (id, dir) =
            (format!("00000000-0000-4000-8000-{number:012}"), stage.path(format!("w{}", number % 10)));
        stage.write(
            format!("home/.copilot/session-state/{id}/workspace.yaml"),
            &format!("id: {id}\ncwd: {}\nname: task {number}\n", dir.display()),
        );
        narnia
            .execute("INSERT INTO session_overrides VALUES (?, ?)", [id, format!("w{}", number % 15)])
            .unwrap();
    }
    narnia.execute_batch("COMMIT").unwrap();
    stage
}
