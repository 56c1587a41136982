//! The tests of cleanup.
