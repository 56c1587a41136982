//! The records of the agents that went with an item.

use super::kept_agent::KeptAgent;
use super::{Item, Trash};
use crate::error::Result;
use crate::model::DiskPath;
use crate::os::files;
use crate::store::AgentRow;

impl Trash {
    /// Moves the rows from the store into the item. Cut short, it leaves them in both, which a restore allows for.
    pub fn keep_agents(&self, item: &mut Item, rows: &[AgentRow]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        item.manifest.agents = rows.iter().cloned().map(KeptAgent::from).collect();
        item.save()?;
        rows.iter().try_for_each(|row| self.context.store.delete_agent(&row.id))
    }

    /// The rows come back before `restore` runs, since that ends by discarding the item.
    pub(super) fn with_agents_back(
        &self,
        item: Item,
        restore: impl FnOnce(Item) -> Result<Vec<String>>,
    ) -> Result<Vec<String>> {
        if item.manifest.agents.is_empty() {
            return restore(item);
        }
        let (store, git_dir) =
            (&self.context.store, item.common_dir().map(DiskPath::new).unwrap_or_default());
        let (present, mut added, mut notes) = (store.agents()?, Vec::new(), Vec::new());
        for row in item.manifest.agents.iter().map(|kept| kept.clone().into_row(git_dir.clone())) {
            if present.iter().any(|other| other.id == row.id) {
                continue;
            }
            if !row.occupant && present.iter().any(|other| other.dir == row.dir && !other.occupant) {
                notes.push(format!(
                    "another agent has its directory now, so '{}' did not come back",
                    row.name
                ));
                continue;
            }
            store.add_agent(&row)?;
            store.update_agents(&[&row.id], |stored| stored.archived_at = row.archived_at)?;
            added.push(row.id);
        }
        let added: Vec<&str> = added.iter().map(String::as_str).collect();
        let restored =
            restore(item).inspect_err(|_| added.iter().for_each(|id| drop(store.delete_agent(id))))?;
        store.update_agents(&added, |row| row.identity = files::identity(row.dir.path()))?;
        Ok([restored, notes].concat())
    }
}
