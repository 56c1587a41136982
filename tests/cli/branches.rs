//! What has landed, for every local branch.
