//! `start`, `attach`, `stop` and `path`.
