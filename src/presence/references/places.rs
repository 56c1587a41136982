//! Where tools keep their links and settings. Nothing is searched in depth.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::links::link;
use super::scan::{self, FolderKind};
use super::{Reference, ReferenceKind};
use crate::cache::Cache;
use crate::context::Context;
use crate::git::Git;
use crate::home::{Home, absolute_variable};
use crate::model::DiskPath;
use crate::os::{Deadline, files, folders, parallel};
use crate::worktree::{discover, folder_of};

/// Only the system's package manager puts links there.
const SYSTEM_PROGRAMS: [&str; 4] = ["/bin", "/sbin", "/usr/bin", "/usr/sbin"];

/// Where virtualenvwrapper, Poetry, pyenv and conda keep environments, from the home folder.
const ENVIRONMENTS: [&str; 9] = [
    ".virtualenvs",
    ".venvs",
    ".cache/pypoetry/virtualenvs",
    "Library/Caches/pypoetry/virtualenvs",
    ".pyenv/versions",
    ".conda/envs",
    "miniconda3/envs",
    "miniforge3/envs",
    "anaconda3/envs",
];

/// Where people link what they write for agent CLIs, from the home folder.
const AGENTS_SETTINGS: [&str; 6] = [
    ".agents/skills",
    ".claude/agents",
    ".claude/commands",
    ".claude/hooks",
    ".claude/skills",
    ".codex/skills",
];

/// Its hooks, its config, and the projects in each of its worktrees.
pub fn of_repository(
    common_dir: &Path,
    hooks_path: Option<PathBuf>,
    cache: &Cache,
    deadline: &Deadline,
) -> Vec<Reference> {
    let (primary, mut found) = (folder_of(common_dir), Vec::new());
    // Git takes a relative one from the worktree that runs the hook.
    let hooks = hooks_path.map(|path| files::resolve(&primary.join(path)));
    found.extend(
        hooks.iter().map(|hooks| Reference::new(&common_dir.join("config"), hooks, ReferenceKind::HooksPath)),
    );
    let hooks = hooks.unwrap_or_else(|| common_dir.join("hooks"));
    found.extend(link(&hooks, ReferenceKind::Hook));
    found.extend(
        ["info/exclude", "info/attributes"]
            .iter()
            .flat_map(|file| link(&common_dir.join(file), ReferenceKind::Symlink)),
    );
    found.extend(scan::hooks(&hooks, primary, cache));

    let primary = (primary != common_dir).then(|| (primary.to_owned(), common_dir.to_owned()));
    let linked = discover::registrations_in(common_dir).into_iter();
    let checkouts = Vec::from_iter(
        primary.into_iter().chain(linked.filter_map(|one| Some((one.listed_as?, one.git_dir)))),
    );
    found.extend(checkouts.iter().filter_map(|(dir, git_dir)| own_hooks(dir, git_dir, deadline)));
    found.extend(FolderKind::GitConfig.read(&common_dir.join("config"), cache));
    // Its worktrees have much the same folders, so only one is searched for projects.
    let inner = checkouts.first().map(|(dir, _)| scan::projects_in(dir, cache)).unwrap_or_default();
    let of_checkout =
        |(dir, _): &(PathBuf, _)| [of_project(dir, cache), scan::in_projects(dir, &inner, cache)];
    found.extend(parallel::map(&checkouts, of_checkout).into_iter().flatten().flatten());
    found
}

fn of_project(dir: &Path, cache: &Cache) -> Vec<Reference> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(dir).into_iter().flatten().flatten() {
        let (Ok(kind), name) = (entry.file_type(), entry.file_name()) else { continue };
        if kind.is_symlink() {
            found.extend(link(&entry.path(), ReferenceKind::Symlink));
        } else if kind.is_dir() && name == "node_modules" {
            found.extend(FolderKind::NodeModules.read(&entry.path(), cache));
        } else if kind.is_dir() && scan::may_be_an_environment(&name.to_string_lossy()) {
            found.extend(FolderKind::Python.read(&entry.path(), cache));
        }
    }
    found
}

/// Git is asked only about a worktree whose own settings have the word.
fn own_hooks(dir: &Path, git_dir: &Path, deadline: &Deadline) -> Option<Reference> {
    files::read_small(&git_dir.join("config.worktree")).ok()??.to_ascii_lowercase().find("hookspath")?;
    let hooks = Git::in_checkout(dir, deadline).own_hooks_path()?;
    Some(Reference::new(dir, &files::resolve(&dir.join(hooks.path())), ReferenceKind::OwnHooksPath))
}

/// What is installed, the user's own scripts and dotfiles, and the primary checkouts of the known repositories.
pub fn of_user(context: &Context) -> Vec<Reference> {
    let (home, cache) = (&context.home, &*context.cache);
    let settings = absolute_variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.user.join(".config"));
    let mut found = of_installations(home, cache);
    for dir in [".local/bin", "bin"].iter().flat_map(|dir| files::canonical(&home.user.join(dir))) {
        found.extend(FolderKind::Scripts.read(&dir, cache));
    }
    for config in [home.user.join(".gitconfig"), settings.join("git/config")].iter().filter(|it| it.is_file())
    {
        found.extend(FolderKind::GitConfig.read(config, cache));
    }
    // A link such as `~/current` is only a short cut.
    let entries = std::fs::read_dir(&home.user).into_iter().flatten().flatten();
    let dotfiles = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"."));
    let links = dotfiles.filter(|entry| entry.file_type().is_ok_and(|it| it.is_symlink()));
    found.extend(links.flat_map(|entry| link(&entry.path(), ReferenceKind::Symlink)));
    for dir in AGENTS_SETTINGS
        .map(|dir| home.user.join(dir))
        .iter()
        .chain([&settings])
        .flat_map(|dir| files::canonical(dir))
    {
        found.extend(FolderKind::Settings.read(&dir, cache));
    }
    for known in context.store.repositories().unwrap_or_default() {
        let dir = known.checkout.as_ref().map_or(folder_of(known.git_dir.path()), DiskPath::path);
        found.extend(of_project(dir, cache));
    }
    found
}

/// The folders on `PATH`, the installations that those belong to, and the tools and environments in the home folder.
fn of_installations(home: &Home, cache: &Cache) -> Vec<Reference> {
    let at_home = |path| home.user.join(path);
    let data = absolute_variable("XDG_DATA_HOME").unwrap_or_else(|| at_home(".local/share"));
    let path = env::var_os("PATH").unwrap_or_default();
    let programs: BTreeSet<PathBuf> = env::split_paths(&path)
        .filter(|dir| dir.is_absolute())
        .chain([at_home(".local/bin"), at_home("bin")])
        .collect();

    let mut prefixes: BTreeSet<PathBuf> = programs
        .iter()
        .filter(|dir| dir.ends_with("bin"))
        .filter_map(|dir| Some(dir.parent()?.into()))
        .collect();
    prefixes.extend(
        ["NPM_CONFIG_PREFIX", "npm_config_prefix", "PYTHONUSERBASE"]
            .into_iter()
            .filter_map(absolute_variable),
    );
    prefixes.extend(npm_prefix(home));
    prefixes.remove(Path::new("/"));

    let pnpm = absolute_variable("PNPM_HOME")
        .unwrap_or_else(|| folders::local_data(&home.user).join("pnpm"))
        .join("global");
    let packages = (prefixes.iter().map(|prefix| prefix.join("lib/node_modules")))
        // On Windows, npm's programs lie in the prefix itself.
        .chain(programs.iter().filter(|_| cfg!(windows)).map(|prefix| prefix.join("node_modules")))
        .chain(children(&pnpm).map(|version| version.join("node_modules")))
        .chain([
            at_home(".config/yarn/link"),
            data.join("yarn/link"),
            at_home(".bun/install/global/node_modules"),
        ]);

    let pipx = absolute_variable("PIPX_HOME").into_iter().chain([at_home(".local/pipx"), data.join("pipx")]);
    let tools = (pipx.chain([folders::local_data(&home.user).join("pipx")]).map(|pipx| pipx.join("venvs")))
        .chain([
            absolute_variable("UV_TOOL_DIR").unwrap_or_else(|| data.join("uv/tools")),
            at_home("Library/Python"),
        ])
        .chain(ENVIRONMENTS.map(at_home))
        .chain(absolute_variable("WORKON_HOME"))
        .chain([data.join("virtualenvs")]);
    let pythons =
        BTreeSet::from_iter(tools).into_iter().flat_map(|dir| children(&dir)).chain(prefixes.clone());

    let programs = programs
        .iter()
        .filter(|dir| !SYSTEM_PROGRAMS.iter().any(|system| *dir == Path::new(system)))
        .cloned();
    (programs.map(|dir| (FolderKind::Programs, dir)))
        .chain(packages.map(|dir| (FolderKind::NodeModules, dir)))
        .chain(pythons.map(|dir| (FolderKind::Python, dir)))
        .filter_map(|(place, dir)| Some(place.read(&files::canonical(&dir).ok()?, cache)))
        .flatten()
        .collect()
}

fn npm_prefix(home: &Home) -> Option<PathBuf> {
    let text = files::read_text(&home.user.join(".npmrc")).ok()??;
    let prefix = scan::setting(&text, "prefix")?.trim_matches(['"', '\'']).replace("${HOME}", "~");
    Some(home.expand(Path::new(&prefix)))
}

fn children(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files::children(dir).unwrap_or_default().into_iter()
}
