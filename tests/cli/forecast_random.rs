//! The forecast agrees with really merging.
