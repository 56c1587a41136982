//! Git's newer formats and settings.
