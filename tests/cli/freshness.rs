//! The tests of freshness.
