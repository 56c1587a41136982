//! Who owns an entry, and what else the system keeps beside its content and its mode.

use super::Stat;

#[derive(Clone, Debug, PartialEq)]
pub struct Attributes {
    pub owner: u32,
    pub group: u32,
    /// As (name, value).
    pub extended: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Attributes {
    pub fn owners_of(stat: &Stat) -> Attributes {
        Attributes { owner: stat.owner, group: stat.group, extended: Vec::new() }
    }
}
