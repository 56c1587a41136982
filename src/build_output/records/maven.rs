//! Maven's `target`. After each compilation, the compiler plugin lists the class files that it made.

use std::path::Path;

use super::named;
use crate::build_output::findings::{Findings, Origin};
use crate::disk::FileEntry;

const LISTS: [(&str, &str); 2] = [("compile", "classes"), ("testCompile", "test-classes")];

pub fn read(findings: &mut Findings, top: &Path) -> bool {
    let mut has_record = false;
    for (goal, output) in LISTS {
        let lists = findings.files(&top.join("maven-status/maven-compiler-plugin").join(goal));
        for list in lists.filter(|(_, file)| file.name == "createdFiles.lst").collect::<Vec<FileEntry>>() {
            has_record = true;
            let (Some(text), Some(finish)) = (findings.read(list), findings.finish([&list.1.stat])) else {
                continue;
            };
            let classes = text.lines().filter_map(|line| named(findings, &top.join(output), line));
            let classes: Vec<FileEntry> = classes.filter(|(_, file)| finish.covers(&file.stat)).collect();
            findings.mark_all(classes, Origin::Built);
        }
    }
    has_record
}
