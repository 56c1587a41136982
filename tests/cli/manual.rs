//! Runs the manual's examples: every `sh` block of the README and of docs/, page by page. A block
//! that installs things or needs another program is marked `shell`, and is not run.

use std::path::{Path, PathBuf};

use crate::support::*;

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.chain([root.join("README.md")]).collect()
}

fn blocks(page: &Path, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(&format!("{language}\n")))
        .map(String::from)
        .collect()
}

#[test]
fn the_shell_examples_run() {
    if lacks_program("jq") || lacks_program("curl") {
        return;
    }
    let mut examples = 0;
    for page in pages().into_iter().filter(|page| !blocks(page, "sh").is_empty()) {
        let w = World::new();
        w.sh(r#"mkdir -p bin; ln -s "$KOMRAD" bin/komrad; cd repo; git worktree add -q ../fix-login; (cd ../fix-login; put c 1; commit); squash fix-login"#);
        w.write(
            "home/.copilot/session-state/3f2b8c1e-5a47-4d09-9b6e-0c7d1e2f3a4b/workspace.yaml",
            format!("cwd: {}", w.path("repo")),
        );
        let server = Server::start(&w, &[]);
        for block in blocks(&page, "sh") {
            w.sh(&format!("set -o pipefail; cd repo\n{}", block.replace("127.0.0.1:8787", &server.address)));
            examples += 1;
        }
    }
    assert!(examples >= 10, "{examples}");
}

#[test]
fn the_example_config_files_are_valid() {
    let w = World::empty();
    let examples: Vec<String> = pages().iter().flat_map(|page| blocks(page, "toml")).collect();
    assert!(examples.len() >= 2);
    for example in examples {
        w.configure(&example);
        has(&w.rpc("list-agents"), json!({ "agents": [] }));
    }
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap().to_lowercase();
    let headings = text.lines().filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    let is_dropped = |letter: char| !letter.is_alphanumeric() && !" -_".contains(letter);
    headings.map(|(_, words)| words.replace(is_dropped, "").replace(' ', "-")).collect()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_names_every_page() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let readme = std::fs::read_to_string(root.join("README.md")).unwrap();
    let (link, mut broken) = (regex::Regex::new(r"\]\(([^:$)#]*)#?([^:$)]*)\)").unwrap(), Vec::new());
    let pages = pages().into_iter().chain(["CHANGELOG.md", "CONTRIBUTING.md"].map(|name| root.join(name)));
    for page in pages.filter(|page| page.extension().is_some_and(|ending| ending == "md")) {
        let name = page.strip_prefix(root).unwrap().to_str().unwrap();
        assert!(name == "README.md" || readme.contains(&format!("({name})")), "{name}");
        let text = std::fs::read_to_string(&page).unwrap();
        for (whole, [file, anchor]) in link.captures_iter(&text).map(|found| found.extract()) {
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            if !target.exists() || !anchor.is_empty() && !anchors(&target).iter().any(|known| known == anchor)
            {
                broken.push(format!("{name}: {whole}"));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
