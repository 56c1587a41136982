//! Go's `vendor`. `go mod vendor` empties the folder, copies in each module that is needed, and writes
//! `modules.txt` last. There, a line `# PATH VERSION` names a module.

use std::path::Path;

use super::joined;
use crate::build_output::findings::{Entry, Findings, Origin};

pub fn read(findings: &mut Findings, top: &Path) -> bool {
    let Some(record) = findings.inventory.file(&top.join("modules.txt")) else { return false };
    let (Some(text), Some(finish)) = (findings.read(record), findings.finish([&record.1.stat])) else {
        return true;
    };
    for module in text.lines().filter_map(|line| line.strip_prefix("# ")?.split(' ').next()) {
        let Some(folder) = joined(findings, top, module) else { continue };
        let copied: Vec<Entry> =
            findings.files(&folder).filter(|(_, file)| finish.covers(&file.stat)).collect();
        findings.mark_all(copied, Origin::Installed);
        findings.mark(record, Origin::Record);
    }
    true
}
