//! An agent's row as a manifest has it. It is a type of its own, so that the database can change and the format stay.

use serde::{Deserialize, Serialize};

use crate::model::{AgentState, DiskPath, Exact, RefName, Timestamp};
use crate::store::AgentRow;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeptAgent {
    id: String,
    name: String,
    dir: Exact<DiskPath>,
    branch: Exact<RefName>,
    base: Exact<RefName>,
    workflow: String,
    adopted: bool,
    occupant: bool,
    uncut: bool,
    state: AgentState,
    error: String,
    changed_at: Timestamp,
    archived_at: Option<Timestamp>,
}

impl From<AgentRow> for KeptAgent {
    fn from(mut row: AgentRow) -> KeptAgent {
        // Its pane does not come back, so it is archived, as `komrad stop` would leave it.
        if row.pane.is_some() {
            row.enter(AgentState::Idle, "");
            row.archived_at = Some(Timestamp::now());
        }
        let AgentRow {
            id,
            name,
            workflow,
            adopted,
            occupant,
            uncut,
            state,
            error,
            changed_at,
            archived_at,
            ..
        } = row;
        let (dir, branch, base) = (Exact(row.dir), Exact(row.branch), Exact(row.base));
        KeptAgent {
            id,
            name,
            dir,
            branch,
            base,
            workflow,
            adopted,
            occupant,
            uncut,
            state,
            error,
            changed_at,
            archived_at,
        }
    }
}

impl KeptAgent {
    pub fn into_row(self, git_dir: DiskPath) -> AgentRow {
        let KeptAgent {
            id,
            name,
            workflow,
            adopted,
            occupant,
            uncut,
            state,
            error,
            changed_at,
            archived_at,
            ..
        } = self;
        let (dir, branch, base, pane, identity) = (self.dir.0, self.branch.0, self.base.0, None, None);
        AgentRow {
            id,
            name,
            dir,
            git_dir,
            branch,
            base,
            workflow,
            adopted,
            occupant,
            uncut,
            state,
            error,
            pane,
            changed_at,
            archived_at,
            identity,
        }
    }
}
