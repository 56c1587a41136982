//! For tools whose record is private, such as Gradle and Next.js. A file is proved if it has its place in the
//! tool's `layout`, and has not changed since the tool wrote the file that it writes last.

use std::path::Path;

use crate::build_output::findings::{Findings, Origin, relative};
use crate::build_output::table::{Globs, Rule};
use crate::disk::FileEntry;

pub fn read(findings: &mut Findings, rule: &Rule, top: &Path, own: &[&Path]) -> bool {
    let matching = |globs: &Globs| -> Vec<FileEntry> {
        findings
            .files(top)
            .filter(|(folder, file)| globs.is_match(relative(&folder.path_of(file), top)))
            .collect()
    };
    let (written_last, laid_out) = (matching(&rule.written_last), matching(&rule.layout));
    let Some(finish) = findings.finish(written_last.iter().map(|(_, file)| &file.stat)) else { return false };
    for entry @ (folder, _) in laid_out.into_iter().filter(|(_, file)| finish.covers(&file.stat)) {
        let is_own = own.iter().any(|own| folder.path.starts_with(own));
        findings.mark(entry, if is_own { Origin::Installed } else { Origin::Built });
    }
    true
}
