//! The plugin and its hook.
