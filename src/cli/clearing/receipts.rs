//! Tells what a removal did: what went, how much disk came back, and how to undo it.

use std::collections::BTreeMap;
use std::path::Path;

use crate::cli::draw::{BAD, BOLD, GOOD, Page, WARN, format, plain, styled};
use crate::model::text::shell_word;
use crate::model::{OsText, RawText, Receipt};
use crate::ops::cleanup::Refused;

pub const BUILD_AGAIN: &str = "Build output was not kept, so install and build again.";

/// Past this many, the names are better read from the JSON.
const NAMES_SHOWN: usize = 40;

pub fn run_on(mut names: Vec<String>) -> String {
    let more = names.len().saturating_sub(NAMES_SHOWN);
    names.truncate(NAMES_SHOWN);
    names.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

pub fn removed(page: &mut Page, receipts: &[Receipt]) {
    for receipt in receipts {
        page.line(&[styled(GOOD, "Removed "), plain(format::path(&receipt.dir))]);
        if let Some(leftover) = &receipt.leftover {
            page.sentence(styled(WARN, "  but "), plain(leftover));
        }
    }
    let undo = match receipts {
        [] => return,
        [only] => format!("`komrad undo`, or later with `komrad restore {}`", shell_word(&only.dir)),
        _ => "`komrad undo`, or one of them with `komrad restore NAME`".to_owned(),
    };
    for_good(page, receipts.iter().flat_map(|receipt| &receipt.deleted_for_good));
    let freed = format::total_size(receipts.iter().map(|receipt| receipt.freed_bytes));
    let kept = format::total_size(receipts.iter().map(|receipt| receipt.size_bytes));
    page.sentence(
        plain(""),
        plain(format!("Freed {freed}. The trash keeps {kept} until `komrad trash --empty`.")),
    );
    page.sentence(plain(""), plain(format!("Undo with {undo}")));
}

/// By last name, so that a monorepo's hundred `node_modules` take one word.
pub fn for_good<'a, Kind: 'a>(page: &mut Page, paths: impl Iterator<Item = &'a OsText<Kind>>) {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    paths
        .filter_map(|path| Path::new(path).file_name())
        .for_each(|name| *counts.entry(name.display().to_string()).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let word = |(name, count)| if count > 1 { format!("{name}\u{a0}×{count}") } else { name };
    if !counts.is_empty() {
        page.sentence(styled(BOLD, "Gone for good: "), plain(run_on(counts.into_iter().map(word).collect())));
    }
}

pub fn rows(refused: &[Refused]) -> impl Iterator<Item = (&RawText, &String, bool)> {
    refused.iter().map(|row| (&row.dir, &row.reason, row.failed))
}

/// Each is (target, reason, whether git or the disk failed).
pub fn refusals<'a>(verb: &str, refused: impl Iterator<Item = (&'a RawText, &'a String, bool)>) -> Page {
    let mut page = Page::new();
    for (target, reason, failed) in refused {
        page.line(&[
            styled(BAD, format!("{} {verb} ", if failed { "Failed to" } else { "Did not" })),
            plain(format::path(target)),
        ]);
        reason.lines().for_each(|cause| page.sentence(plain("  - "), plain(cause)));
    }
    page
}
