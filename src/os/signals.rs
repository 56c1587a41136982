//! The signals that end komrad.
