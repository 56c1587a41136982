//! A CMake build folder. Only what a compiler or a linker wrote counts: a custom command may have made a key.
//! The rest of `CMakeFiles` stays, since no build starts without it.

use std::collections::HashSet;
use std::path::Path;

use super::{name_of, named};
use crate::build_output::findings::{Findings, Origin};
use crate::build_output::recognize::{is_program, start_of};
use crate::build_output::times::Finish;
use crate::disk::Folder;
use crate::os::Stat;

pub fn read(findings: &mut Findings, top: &Path, own: &mut Vec<&Path>) -> bool {
    let has_makefiles = findings.inventory.file(&top.join("CMakeFiles/Makefile2")).is_some();
    let has_ninja = findings.inventory.file(&top.join("build.ninja")).is_some();
    if has_ninja {
        read_ninja(findings, top);
    } else if has_makefiles {
        let targets: Vec<&Folder> =
            findings.folders(top).filter(|folder| name_of(&folder.path).ends_with(".dir")).collect();
        for target in targets {
            read_make_target(findings, target);
            read_link_command(findings, top, target);
        }
    }
    own.retain(|_| !has_ninja && !has_makefiles);
    has_ninja || has_makefiles
}

fn is_intermediate(folder: &Folder) -> bool {
    folder.path.iter().any(|name| name == "CMakeFiles")
}

/// `.ninja_log` has a line `START END TIME PATH HASH` for each command that ran. TIME is in nanoseconds: when the
/// output was written or, since Ninja 1.12, when the command began. The other two are in milliseconds.
fn read_ninja(findings: &mut Findings, top: &Path) -> Option<()> {
    let (rules, log) = (
        findings.inventory.file(&top.join("build.ninja"))?,
        findings.inventory.file(&top.join(".ninja_log"))?,
    );
    let (rules, text, finish) = (findings.read(rules)?, findings.read(log)?, findings.finish([&log.1.stat])?);
    let compiled: HashSet<String> = rules.lines().filter_map(compiled_by).collect();
    for line in text.lines() {
        let [start, end, time, path, _] = line.split('\t').collect::<Vec<_>>()[..] else { continue };
        let [Ok(start), Ok(end), Ok(time)] = [start, end, time].map(str::parse::<i64>) else { continue };
        // The system stamps files by a clock that ticks every few milliseconds.
        let ended =
            time.saturating_add(end.saturating_sub(start).saturating_add(20).saturating_mul(1_000_000));
        let finish = Finish { modified: ended.min(finish.modified), ..finish };
        let output = named(findings, top, path).filter(|_| compiled.contains(path));
        if let Some(entry) =
            output.filter(|(_, file)| file.stat.modified >= time && finish.covers(&file.stat))
        {
            findings.mark(entry, if is_intermediate(entry.0) { Origin::Installed } else { Origin::Built });
        }
    }
    Some(())
}

/// The output in a line such as `build lib$ 1.a: C_STATIC_LIBRARY_LINKER__lib …`, where `$` escapes.
fn compiled_by(line: &str) -> Option<String> {
    let (outputs, command) = line.strip_prefix("build ")?.split_once(": ")?;
    let rule = command.split(' ').next()?;
    (rule.contains("_COMPILER__") || rule.contains("_LINKER__"))
        .then(|| outputs.replace("$ ", " ").replace("$$", "$"))
}

/// `CMakeFiles/TARGET.dir/cmake_clean.cmake` lists the target's files, each on a line of its own in quotes. An
/// object is written with its depfile, and is older than what was linked from it.
fn read_make_target(findings: &mut Findings, target: &Folder) -> Option<()> {
    let text = findings.read(findings.inventory.file(&target.path.join("cmake_clean.cmake"))?)?;
    let folder = target.path.ancestors().nth(2)?;
    let paths = text.lines().filter_map(|line| line.trim().strip_prefix('"')?.strip_suffix('"'));
    let (mut objects, mut linked) = (Vec::new(), Vec::new());
    for path in paths {
        let depfile = named(findings, folder, format!("{path}.d"));
        match named(findings, folder, path) {
            Some(entry) if !is_intermediate(entry.0) => linked.push(&entry.1.stat),
            Some(entry) if depfile.is_some_and(|(_, depfile)| is_made_with(&entry.1.stat, &depfile.stat)) => {
                objects.extend(depfile.into_iter().chain([entry]))
            }
            _ => {}
        }
    }
    let finish = findings.finish(linked)?;
    findings.mark_all(objects.into_iter().filter(|(_, file)| finish.covers(&file.stat)), Origin::Installed);
    Some(())
}

/// Make keeps no log, and leaves alone a file that somebody put in an output's place. So an output must be as old as
/// the `step` before it, give or take a second, and another for each megabyte that had to be written.
fn is_made_with(output: &Stat, step: &Stat) -> bool {
    output.modified.abs_diff(step.modified) <= output.length.saturating_add(1_000_000).saturating_mul(1000)
}

/// `TARGET.dir/link.txt` has the command that links it, `cc … -o FILE` or `ar qc FILE …`. A build ends by deleting
/// `CMakeFiles/Progress`, so the folder above that has its time.
fn read_link_command(findings: &mut Findings, top: &Path, target: &Folder) -> Option<()> {
    let command = findings.read(findings.inventory.file(&target.path.join("link.txt"))?)?;
    let output = command.split_whitespace().skip_while(|word| !["-o", "qc"].contains(word)).nth(1)?;
    let file = |word: &str| named(findings, target.path.ancestors().nth(2)?, word.trim_matches('"'));
    let (entry, inputs) =
        (file(output)?, command.split_whitespace().filter(|word| *word != output).filter_map(file));
    let (_, newest) = inputs.max_by_key(|(_, input)| input.stat.modified)?;
    let finish = findings.finish([&findings.inventory.within(&top.join("CMakeFiles")).first()?.stat])?;
    let path = findings.path_on_disk(entry);
    let is_linked = is_program(&path) || start_of(&path) == *b"!<arch>\n";
    (is_linked && is_made_with(&entry.1.stat, &newest.stat) && finish.covers(&entry.1.stat))
        .then(|| findings.mark(entry, Origin::Built))
}
