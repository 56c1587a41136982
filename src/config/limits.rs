//! How much a config file may hold. Every call compiles its patterns, so they are counted first.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

const LONGEST_LIST: usize = 1000;
const MOST_MARKS: usize = 200;
const LONGEST_GLOB: usize = 1000;
/// globset recurses into braces, and panics where they nest too deep for its regex.
const MOST_BRACES: usize = 32;
/// In bytes, once compiled.
pub const LARGEST_MARK: usize = 1 << 20;

/// A fault comes with its place in the text.
pub fn check_lists(file: &DeTable) -> Result<(), (Range<usize>, String)> {
    if let Some((name, list)) = file.iter().find(|(_, value)| length(value) > LONGEST_LIST) {
        return Err((list.span(), format!("`{name}` has more than {LONGEST_LIST} entries")));
    }
    let workflows = file.get("workflows").into_iter().flat_map(values);
    let mut marks = 0;
    for list in workflows.filter_map(|workflow| workflow.get_ref().get("marks")).flat_map(values) {
        marks += length(list);
        if marks > MOST_MARKS {
            return Err((list.span(), format!("the workflows have more than {MOST_MARKS} marks in all")));
        }
    }
    Ok(())
}

pub fn check_glob(glob: &str) -> Result<(), String> {
    if glob.len() > LONGEST_GLOB || glob.matches('{').count() > MOST_BRACES {
        return Err(format!(
            "a glob may have at most {LONGEST_GLOB} bytes and {MOST_BRACES} pairs of braces"
        ));
    }
    Ok(())
}

fn length(list: &Spanned<DeValue>) -> usize {
    list.get_ref().as_array().map_or(0, |items| items.len())
}

fn values<'a, 'text>(
    table: &'a Spanned<DeValue<'text>>,
) -> impl Iterator<Item = &'a Spanned<DeValue<'text>>> {
    table.get_ref().as_table().into_iter().flat_map(|table| table.values())
}
