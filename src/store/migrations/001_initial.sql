-- Paths and ref names are BLOBs, since they need not be UTF-8. Times are milliseconds since 1970.

CREATE TABLE repositories (
    git_dir  BLOB PRIMARY KEY,
    -- Known only when komrad has been asked about the primary checkout itself.
    checkout BLOB
) STRICT;

CREATE TABLE agents (
    id          TEXT PRIMARY KEY,
    name        TEXT NOT NULL,
    dir         BLOB NOT NULL,
    git_dir     BLOB NOT NULL,
    branch      BLOB NOT NULL,
    base        BLOB NOT NULL,
    workflow    TEXT NOT NULL,
    adopted     INTEGER NOT NULL,
    occupant    INTEGER NOT NULL,
    -- Whether komrad has yet to finish checking the worktree out.
    uncut       INTEGER NOT NULL,
    state       TEXT NOT NULL,
    error       TEXT NOT NULL,
    tmux_socket BLOB,
    tmux_pane   TEXT,
    changed_at  INTEGER NOT NULL,
    archived_at INTEGER,
    -- The directory's inode and birth time, by which it is known after a move.
    identity    TEXT
) STRICT;

CREATE UNIQUE INDEX one_owner_for_a_directory ON agents (dir) WHERE NOT occupant;

CREATE TABLE session_overrides (
    session_id TEXT PRIMARY KEY,
    branch     BLOB,
    local_path BLOB
) STRICT;
