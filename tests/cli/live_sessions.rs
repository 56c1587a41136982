//! Sessions that are running, from captured records and real processes.
