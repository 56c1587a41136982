//! Histories in which work must not read as landed, and work that was undone.
