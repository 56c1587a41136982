//! Tells what a removal did: what went, how much disk came back, and how to undo it.

use crate::cli::draw::{BAD, GOOD, Page, WARN, format, plain, styled};
use crate::model::text::shell_word;
use crate::ops::worktree::Refused;
use crate::trash::Receipt;

/// Past this many, the ids are better read off `komrad trash`.
const IDS_SHOWN: usize = 5;

pub fn removed(page: &mut Page, receipts: &[Receipt]) {
    for receipt in receipts {
        page.line(&[styled(GOOD, "Removed "), plain(format::path(&receipt.dir))]);
        if let Some(leftover) = &receipt.leftover {
            page.sentence(styled(WARN, "  but "), plain(leftover));
        }
    }
    let undo = match receipts {
        [] => return,
        [only] => format!("`komrad restore {}`", shell_word(&only.dir)),
        _ if receipts.len() > IDS_SHOWN => "`komrad restore DIR`; `komrad trash` lists them".to_owned(),
        _ => format!(
            "`komrad restore {}`",
            receipts.iter().map(|receipt| receipt.id.as_str()).collect::<Vec<_>>().join(" ")
        ),
    };
    let freed = format::total_size(receipts.iter().map(|receipt| receipt.freed_bytes));
    let kept = format::total_size(receipts.iter().map(|receipt| receipt.size_bytes));
    page.sentence(
        plain(""),
        plain(format!("Freed {freed}. The trash keeps {kept} until `komrad trash --empty`.")),
    );
    page.line(&[plain(format!("Undo with {undo}"))]);
}

/// On standard error.
pub fn refusals(verb: &str, refused: &[Refused]) {
    let mut page = Page::new();
    for Refused { dir, reason } in refused {
        page.line(&[styled(BAD, format!("Did not {verb} ")), plain(format::path(dir))]);
        reason.lines().for_each(|cause| page.sentence(plain("  - "), plain(cause)));
    }
    page.print_as_error();
}
