//! .NET's `obj` and `bin`. At the end of a build, MSBuild lists all that it wrote to either, for `dotnet clean`.

use std::path::Path;

use super::named;
use crate::build_output::findings::{Findings, Origin};
use crate::build_output::recognize::is_program;
use crate::disk::FileEntry;

pub fn read(findings: &mut Findings, top: &Path) -> bool {
    let is_list =
        |(_, file): &FileEntry| file.name.as_encoded_bytes().ends_with(b"proj.FileListAbsolute.txt");
    let lists: Vec<FileEntry> = findings.files(top).filter(is_list).collect();
    for list in &lists {
        let (Some(text), Some(finish)) = (findings.read(*list), findings.finish([&list.1.stat])) else {
            continue;
        };
        for line in text.lines() {
            match named(findings, top, line).filter(|(_, file)| finish.covers(&file.stat)) {
                Some(entry) if entry.0.path.starts_with(top) => findings.mark(entry, Origin::Built),
                // `bin` also gets copies of data, such as a database, which the program then writes to.
                Some(entry) if is_program(&findings.path_on_disk(entry)) => {
                    findings.mark(entry, Origin::Built)
                }
                _ => {}
            }
        }
    }
    !lists.is_empty()
}
