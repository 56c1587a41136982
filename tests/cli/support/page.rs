//! A command's whole output, in a form that is the same on every machine, for a snapshot.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Run, World};

/// What differs from run to run or between file systems, and what stands in its place.
const MASKS: [(&str, &str); 6] = [
    // The lines of `show` for small files, whose order and bars depend on the file system.
    (r"(?m)(^ +[\d.]+[BK]  .*\n)+", "  (smaller entries)\n"),
    (r"\b[0-9a-f]{8,}\b", "#"),
    (r"\b[\d.]+[BK]\b", "###K"),
    (r"\b\d\.\dM\b", "#.#M"),
    (r"\b\d+[smhdy]\b", "##t"),
    (r"pid \d+", "pid #"),
];

impl World {
    /// Runs komrad in `dir`, on a terminal so wide that the length of a path breaks no line.
    pub fn page(&self, dir: &str, line: &str) -> Page {
        let mut command = self.komrad(&Vec::from_iter(line.split_whitespace()));
        let output = command.current_dir(self.root.join(dir)).env("COLUMNS", "200").output().unwrap();
        let run = Run::from(output);
        let mut text = format!("$ {}\n{}", ["komrad", line].join(" ").trim_end(), run.stdout);
        if run.code != Some(0) || !run.stderr.is_empty() {
            text += &format!("[exit status {}, standard error:]\n{}", run.code.unwrap(), run.stderr);
        }
        Page { text: text.replace(self.root.to_str().unwrap(), "$ROOT") }
    }
}

/// It prints with its masks on.
pub struct Page {
    pub text: String,
}

impl std::fmt::Display for Page {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        static PATTERNS: LazyLock<[Regex; MASKS.len()]> = LazyLock::new(|| {
            MASKS.map(|(pattern, _)| Regex::new(&format!("(?<gap>  +)?(?:{pattern})")).unwrap())
        });
        let masked = PATTERNS.iter().zip(MASKS).fold(self.text.clone(), |text, (pattern, (_, mask))| {
            // In a table, a mask takes the room of what it covers, so that the columns stay in line.
            let cover = |found: &Captures| match (mask, found.name("gap")) {
                ("#", _) => found[0].replace(|character| character != ' ', mask),
                (_, Some(_)) => format!("{mask:>0$}", found[0].len().max(mask.len() + 2)),
                _ => mask.to_owned(),
            };
            pattern.replace_all(&text, cover).into_owned()
        });
        formatter.write_str(&masked)
    }
}
