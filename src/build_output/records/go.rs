//! Go's `vendor`. `go mod vendor` empties the folder, copies in each module that is needed, and writes
//! `modules.txt` last. There, a line `# PATH VERSION` names a module, and `=> FOLDER` a local source.

use std::path::Path;

use super::joined;
use crate::build_output::findings::{Findings, Origin};
use crate::build_output::times;

/// A `vendor` with no record was not made by Go, so times do not decide there.
pub fn read(findings: &mut Findings, top: &Path) -> bool {
    prove_modules(findings, top);
    true
}

fn prove_modules(findings: &mut Findings, top: &Path) -> Option<()> {
    let record = findings.inventory.file(&top.join("modules.txt"))?;
    let (text, finish) = (findings.read(record)?, findings.finish([&record.1.stat])?);
    let project = findings.root.join(top.parent()?);
    let source_is_there = |line: &&str| {
        let folder =
            line.split_once(" => ").map(|(_, source)| source).filter(|source| source.starts_with(['.', '/']));
        folder.is_none_or(|folder| project.join(folder).exists())
    };
    for module in
        text.lines().filter(source_is_there).filter_map(|line| line.strip_prefix("# ")?.split(' ').next())
    {
        let Some(folder) = joined(findings, top, module) else { continue };
        let mut copied = findings.unmoved(&folder, top, None);
        copied.retain(|(_, file)| finish.covers(&file.stat));
        findings.mark_all(times::written_together(copied, std::convert::identity), Origin::Installed);
        findings.mark(record, Origin::Record);
    }
    Some(())
}
