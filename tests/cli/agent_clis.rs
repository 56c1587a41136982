//! One story with each real agent CLI, offline.
