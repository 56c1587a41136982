//! Merges of whole trees, in the scratch repository.
