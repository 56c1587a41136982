//! Long histories, big files and many renames.
