//! The tests of prompt.
