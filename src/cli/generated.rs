//! Keeps man/ in step with the clap definitions.
//! `UPDATE_GENERATED=1 cargo test generated` writes it anew.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use clap::Command;

fn with_all_below(command: &Command) -> Vec<&Command> {
    let below = command.get_subcommands().filter(|below| below.get_name() != "help");
    [command].into_iter().chain(below.flat_map(with_all_below)).collect()
}

fn built() -> Command {
    let mut command = super::lazy_command().disable_help_subcommand(true);
    command.build();
    command
}

fn expected_files() -> BTreeMap<PathBuf, Vec<u8>> {
    let page = |command: &Command| {
        let (man, mut text) = (clap_mangen::Man::new(command.clone()).source("komrad"), Vec::new());
        man.render(&mut text).unwrap();
        (Path::new("man").join(man.get_filename()), text)
    };
    with_all_below(&built()).into_iter().map(page).collect()
}

#[test]
fn man_pages_are_current() {
    let (root, expected) = (Path::new(env!("CARGO_MANIFEST_DIR")), expected_files());
    let (folder, mut found) = (root.join("man"), BTreeMap::new());
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).unwrap();
        expected.iter().for_each(|(path, text)| fs::write(root.join(path), text).unwrap());
    }
    for path in crate::os::files::children(&folder).unwrap() {
        found.insert(path.strip_prefix(root).unwrap().to_owned(), fs::read(&path).unwrap());
    }
    let stale: Vec<_> =
        expected.keys().chain(found.keys()).filter(|path| expected.get(*path) != found.get(*path)).collect();
    assert!(stale.is_empty(), "run `UPDATE_GENERATED=1 cargo test generated`; stale: {stale:?}");
}

#[test]
fn every_command_has_its_own_description_and_an_example() {
    let root = built();
    let mut descriptions = std::collections::BTreeSet::new();
    for command in with_all_below(&root) {
        let name = command.get_name();
        assert!(descriptions.insert(command.get_about().unwrap().to_string()), "{name}");
        assert!(command.get_after_help().unwrap().to_string().contains(name), "{name}");
    }
}
