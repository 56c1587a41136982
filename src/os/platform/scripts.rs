//! Which files a command line runs. An interpreter closes its script once it has read it, so nothing
//! else shows that.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf, is_separator};

use bstr::ByteSlice;

use crate::model::text::path_from_bytes;
use crate::os::files;

const SHELLS: &str = "sh bash dash zsh ksh fish";
const INTERPRETERS: &str =
    "python pypy node nodejs bun deno tsx ruby perl php lua luajit java dotnet julia pwsh tclsh";

const BETWEEN_PATHS: &str = if cfg!(windows) { ";" } else { ":" };

/// Options whose value is code to load, and those with some other value.
const LOADING: &str = "-r --require --import --loader -cp -classpath --class-path";
const WITH_VALUE: &str = "-W -X -o -I";

/// The program as it was called, and an interpreter's script. A path that `du` or `git` is given is neither.
pub fn run_by(arguments: &[&[u8]], cwd: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in named_in(arguments).into_iter().map(|path| cwd.join(path_from_bytes(path))) {
        // `.venv/bin/python` is a link that leads out of its worktree, and `~/bin/tool` may be one that leads in.
        let Ok(target) = files::canonical(&path) else { continue };
        let folder = path.parent().and_then(|dir| files::canonical(dir).ok());
        files.extend(
            folder.zip(path.file_name()).map(|(dir, name)| dir.join(name)).filter(|link| *link != target),
        );
        files.push(target);
    }
    files
}

fn named_in<'a>(arguments: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let is_in = |list: &str, word: &[u8]| list.split(' ').any(|one| one.as_bytes() == word);
    let Some((program, rest)) = arguments.split_first() else { return Vec::new() };
    let name = program.rsplit(|byte| is_separator(char::from(*byte))).next().unwrap_or_default();
    let mut named = Vec::from_iter((name != *program).then_some(*program));
    let name = name.to_ascii_lowercase();
    let name = name.strip_suffix(EXE_SUFFIX.as_bytes()).unwrap_or(&name);
    let name = name.trim_end_with(|letter| letter.is_ascii_digit() || letter == '.');
    let is_shell = is_in(SHELLS, name);
    let mut rest = rest.iter().copied().filter(|_| is_shell || is_in(INTERPRETERS, name));
    while let Some(word) = rest.next() {
        let is_inline = match word {
            [b'-', b'-', ..] => is_in("--eval --print --command", word),
            [b'-', letters @ ..] if is_shell => letters.contains(&b'c') || letters.contains(&b's'),
            _ => is_in("- -c -e -m -p", word),
        };
        if is_inline {
            break;
        } else if !is_shell && is_in(LOADING, word) {
            named.extend(rest.next().into_iter().flat_map(|paths| paths.split_str(BETWEEN_PATHS)));
        } else if is_in(WITH_VALUE, word) {
            rest.next();
        } else if !word.starts_with(b"-") && !is_in("run serve exec", word) {
            named.push(word);
            break;
        }
    }
    named
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_program_and_its_script_are_run() {
        let table = [
            ("python3.12 -u -W ignore w/job.py data", "w/job.py"),
            ("w/.venv/bin/python -m http.server w", "w/.venv/bin/python"),
            ("python /bin/black w/a.py", "/bin/black"),
            ("node --require w/hook.js app.js", "w/hook.js app.js"),
            ("deno run -A w/main.ts", "w/main.ts"),
            ("java -Xmx1g -jar w/app.jar", "w/app.jar"),
            ("bash -e -o pipefail w/run.sh", "w/run.sh"),
            ("bash -lc w", ""),
            ("du w", ""),
            ("git -C w status", ""),
        ];
        for (line, expected) in table {
            let arguments: Vec<&[u8]> = line.split(' ').map(str::as_bytes).collect();
            assert_eq!(bstr::join(" ", named_in(&arguments)).as_bstr(), expected, "{line}");
        }
    }
}
