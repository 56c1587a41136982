//! Which commits other refs hold.

use super::{Git, lines_of, oids};
use crate::error::Result;
use crate::model::Oid;

impl Git {
    /// Those of `tips` that no commit in `others` holds, and that no other tip descends from.
    pub fn sole_tips(&self, tips: &[Oid], others: &[Oid]) -> Result<Vec<Oid>> {
        let wanted = tips.iter().map(|tip| format!("{tip}\n^{tip}^@"));
        let input = lines_of(wanted.chain(others.iter().map(|other| format!("^{other}"))));
        self.call("rev-list --stdin").input(input).parse(oids)
    }
}
