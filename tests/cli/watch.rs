//! The tests of watch.
