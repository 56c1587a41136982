//! Agents' rows.

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Row, ToSql, TransactionBehavior, params};

use super::Store;
use crate::error::Result;
use crate::model::{AgentState, DiskPath, RefName, Timestamp, WorktreeAgent};

#[derive(Clone, Debug, PartialEq)]
pub struct AgentRow {
    pub id: String,
    pub name: String,
    pub dir: DiskPath,
    /// The repository's common git directory.
    pub git_dir: DiskPath,
    pub branch: RefName,
    pub base: RefName,
    pub workflow: String,
    pub adopted: bool,
    pub occupant: bool,
    /// Whether komrad has yet to finish checking the worktree out.
    pub uncut: bool,
    pub state: AgentState,
    pub error: String,
    pub pane: Option<Pane>,
    pub changed_at: Timestamp,
    pub archived_at: Option<Timestamp>,
    /// By which the directory is known after a move.
    pub identity: Option<String>,
}

/// The socket is recorded because tmux derives it from an environment that differs between callers.
#[derive(Clone, Debug, PartialEq)]
pub struct Pane {
    pub socket: DiskPath,
    pub id: String,
}

impl AgentRow {
    pub fn is_live(&self) -> bool {
        self.archived_at.is_none()
    }

    pub fn summary(&self) -> WorktreeAgent {
        let AgentRow { id, name, state, archived_at, adopted, .. } = self.clone();
        WorktreeAgent { id, name, state, archived_at, adopted }
    }

    /// A change of state counts as activity; a new reason for the same state does not.
    pub fn enter(&mut self, state: AgentState, error: impl Into<String>) {
        if self.state != state {
            self.changed_at = Timestamp::now();
        }
        (self.state, self.error) = (state, error.into());
    }

    fn read(row: &Row) -> rusqlite::Result<AgentRow> {
        let (socket, pane): (Option<DiskPath>, Option<String>) =
            (row.get("tmux_socket")?, row.get("tmux_pane")?);
        Ok(AgentRow {
            id: row.get("id")?,
            name: row.get("name")?,
            dir: row.get("dir")?,
            git_dir: row.get("git_dir")?,
            branch: row.get("branch")?,
            base: row.get("base")?,
            workflow: row.get("workflow")?,
            adopted: row.get("adopted")?,
            occupant: row.get("occupant")?,
            uncut: row.get("uncut")?,
            state: row.get("state")?,
            error: row.get("error")?,
            pane: socket.zip(pane).map(|(socket, id)| Pane { socket, id }),
            changed_at: row.get("changed_at")?,
            archived_at: row.get("archived_at")?,
            identity: row.get("identity")?,
        })
    }
}

impl Store {
    /// Oldest first.
    pub fn agents(&self) -> Result<Vec<AgentRow>> {
        self.with(|connection| {
            connection
                .prepare("SELECT * FROM agents ORDER BY rowid")?
                .query_map([], AgentRow::read)?
                .collect()
        })
    }

    pub fn add_agent(&self, agent: &AgentRow) -> Result<()> {
        let sql = "INSERT INTO agents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, ?, NULL, ?)";
        let AgentRow { id, name, dir, git_dir, branch, base, workflow, adopted, occupant, uncut, .. } = agent;
        let AgentRow { state, error, changed_at, identity, .. } = agent;
        let values = params![
            id, name, dir, git_dir, branch, base, workflow, adopted, occupant, uncut, state, error,
            changed_at, identity
        ];
        self.with(|connection| connection.execute(sql, values).map(drop))
    }

    /// Lets `change` edit the rows with these ids as they are now, in one transaction, and returns them.
    pub fn update_agents(
        &self,
        ids: &[&str],
        mut change: impl FnMut(&mut AgentRow),
    ) -> Result<Vec<AgentRow>> {
        self.with(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let mut updated = Vec::new();
            for id in ids {
                let mut query = transaction.prepare_cached("SELECT * FROM agents WHERE id = ?")?;
                let Some(mut agent) = query.query_map([id], AgentRow::read)?.next().transpose()? else {
                    continue;
                };
                change(&mut agent);
                let (socket, pane) = agent.pane.as_ref().map(|pane| (&pane.socket, &pane.id)).unzip();
                let AgentRow { dir, identity, uncut, state, error, changed_at, archived_at, .. } = &agent;
                transaction.execute(
                    "UPDATE agents SET dir = ?, identity = ?, uncut = ?, state = ?, error = ?, tmux_socket = ?,
                     tmux_pane = ?, changed_at = ?, archived_at = ?, workflow = ? WHERE id = ?",
                    params![dir, identity, uncut, state, error, socket, pane, changed_at, archived_at, agent.workflow, id],
                )?;
                updated.push(agent);
            }
            transaction.commit().map(|()| updated)
        })
    }

    pub fn delete_agent(&self, id: &str) -> Result<()> {
        self.with(|connection| connection.execute("DELETE FROM agents WHERE id = ?", [id]).map(drop))
    }
}

/// Stored under its public name, which no release will change.
impl ToSql for AgentState {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        serde_json::json!(self).as_str().to_sql(slot)
    }
}

impl FromSql for AgentState {
    fn column_result(value: ValueRef) -> FromSqlResult<AgentState> {
        serde_json::from_value(value.as_str()?.into()).map_err(|error| FromSqlError::Other(error.into()))
    }
}
