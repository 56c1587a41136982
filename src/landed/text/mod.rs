//! Rules about the contents of files. They run on plain text, and only `contents` runs git.

pub mod contents;
pub mod lines;
pub mod text_match;
