//! References seen from their other end: the ways in which a test run in one worktree would execute another's code.
//!
//! Say `.venv` was copied from the primary checkout. Its `__editable__.shop.pth` still names `/src/shop/src`, so
//! `import shop` gets the primary's code, and a test passes whatever is changed here. Only files are read.

use std::collections::{BTreeSet, HashMap};
use std::env;
use std::path::{Path, PathBuf};

use super::cargo_target;
use super::links::target_of;
use super::scan::FolderKind;
use super::{Reference, ReferenceKind};
use crate::build_output::Ecosystem;
use crate::context::Context;
use crate::model::text::shell_word;
use crate::model::{Borrow, BorrowKind, DiskPath, RepoPath};
use crate::os::{files, process};
use crate::worktree::{LocatedWorktree, discover, folder_of};

/// Looked for at the top, whatever git says of them.
const USUAL_FOLDERS: [&str; 4] = ["node_modules", ".venv", "venv", "target"];
/// The folders in which a tool keeps several environments, and where in them.
const NESTS: [(&str, &str); 5] =
    [(".tox", ""), (".nox", ""), (".direnv", ""), (".venvs", ""), (".pixi", "envs")];

/// `untracked` are the worktree's ignored and untracked entries, among which its dependencies are.
pub fn borrows<'a>(
    context: &Context,
    located: &LocatedWorktree,
    untracked: impl Iterator<Item = &'a RepoPath>,
) -> Vec<Borrow> {
    let Some(common_dir) = located.common_dir() else { return Vec::new() };
    let dir = located.dir.as_path();
    let mut search =
        BorrowSearch { context, dir, common_dir, owners: HashMap::new(), found: BTreeSet::new() };
    let mut own_environment = None;
    // A project that builds in a shared folder has no `target` to be found by.
    let of_cargo = search.projects(&["Cargo.toml"]);
    let mut cargo_projects =
        BTreeSet::from_iter(of_cargo.iter().flat_map(|it| it.strip_prefix(dir)).map(Path::to_owned));
    for folder in candidates(untracked) {
        if folder.ends_with("node_modules") {
            search.folder(&folder, &[(FolderKind::NodeModules, ""), (FolderKind::Scripts, ".bin")]);
        } else if folder.ends_with("target") {
            cargo_projects.extend(folder.parent().map(Path::to_owned));
        } else if folder.ends_with(".pdm-python") {
            search.pdm_choice(&folder);
        } else if let Some((_, inner)) = NESTS.iter().find(|(name, _)| folder.ends_with(name)) {
            let inside = files::children(&dir.join(&folder).join(inner)).unwrap_or_default();
            let environments = inside.iter().filter(|path| is_environment(path));
            environments.flat_map(|path| path.strip_prefix(dir)).for_each(|path| search.python(path));
        } else if is_environment(&dir.join(&folder)) {
            search.python(&folder);
            own_environment.get_or_insert(folder);
        }
    }
    cargo_projects.iter().for_each(|project| search.cargo_project(project));
    search.packages_above();
    if own_environment.is_none() {
        search.python_outside();
    }
    search.callers_variables(own_environment.as_deref());
    Vec::from_iter(search.found)
}

/// Git lists the contents of a folder that ignores itself, as a virtual environment does.
fn candidates<'a>(untracked: impl Iterator<Item = &'a RepoPath>) -> BTreeSet<PathBuf> {
    let candidate = |entry: &RepoPath| match entry.file_name() {
        b"pyvenv.cfg" | b".rustc_info.json" | b".bin" => entry.parent(),
        b"__pycache__" => None,
        b"node_modules" | b".venv" | b"venv" | b"env" | b"target" | b".pdm-python" => Some(entry.clone()),
        _ => entry.bytes().ends_with(b"/").then(|| entry.clone()),
    };
    let found = untracked.filter_map(candidate).map(|entry| entry.on_disk("").components().collect());
    found.chain(USUAL_FOLDERS.map(PathBuf::from)).collect()
}

fn is_environment(folder: &Path) -> bool {
    ["pyvenv.cfg", "conda-meta"].iter().any(|marker| folder.join(marker).exists())
}

fn activation(environment: &Path) -> String {
    let is_fish = env::var_os("SHELL").is_some_and(|shell| Path::new(&shell).ends_with("fish"));
    format!(". {}", shell_word(environment.join(if is_fish { "bin/activate.fish" } else { "bin/activate" })))
}

fn has_packages(modules: &Path) -> bool {
    let is_package = |entry: std::fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    std::fs::read_dir(modules).is_ok_and(|entries| entries.flatten().any(is_package))
}

/// Each fix has whole paths, since it is often read in another worktree, where `rm -rf node_modules` would do harm.
struct BorrowSearch<'a> {
    context: &'a Context,
    dir: &'a Path,
    common_dir: &'a Path,
    /// Whether each folder that was asked about is the top of one of the repository's worktrees.
    owners: HashMap<PathBuf, bool>,
    found: BTreeSet<Borrow>,
}

impl BorrowSearch<'_> {
    /// The worktree that `path` is in. One can lie inside another.
    fn owner_of(&mut self, path: &Path) -> Option<PathBuf> {
        let is_top = |folder: &Path| {
            folder == self.dir
                || (folder.join(".git").exists()
                    && LocatedWorktree::read(folder).is_ok_and(|it| it.common_dir() == Some(self.common_dir)))
        };
        let mut folders = path.ancestors();
        folders
            .find(|folder| *self.owners.entry(folder.into()).or_insert_with(|| is_top(folder)))
            .map(Path::to_owned)
    }

    /// Whether `target` is another worktree's. One that is gone fails a test, and so misleads nobody.
    fn add(&mut self, target: &Path, path: &Path, kind: BorrowKind, fix: &str) -> bool {
        if target.iter().any(|name| name == ".pnpm-store") {
            return false;
        }
        // An import hook names a module without its ending.
        let is_there = || target.exists() || target.with_extension("py").exists();
        let Some(from) = self.owner_of(target).filter(|owner| owner != self.dir && is_there()) else {
            return false;
        };
        self.found.insert(Borrow {
            from: DiskPath::new(from),
            path: DiskPath::new(path),
            kind,
            fix: fix.into(),
        });
        true
    }

    fn add_each(&mut self, references: Vec<Reference>, fix: &str) {
        for Reference { target, path, kind, .. } in references.into_iter().filter(|it| !it.is_on_the_way) {
            let kind = match kind {
                ReferenceKind::Package => BorrowKind::LinkedPackage,
                ReferenceKind::EditableInstall => BorrowKind::EditableInstall,
                ReferenceKind::Command => BorrowKind::Script,
                // An interpreter is nobody's code.
                _ => continue,
            };
            self.add(target.path(), path.path(), kind, fix);
        }
    }

    fn python(&mut self, environment: &Path) {
        self.folder(environment, &[(FolderKind::Python, ""), (FolderKind::Scripts, "bin")]);
    }

    /// The top if it has one of these files, and else each folder in it that has.
    fn projects(&self, manifests: &[&str]) -> Vec<PathBuf> {
        let is_one = |folder: &Path| manifests.iter().any(|name| folder.join(name).is_file());
        if is_one(self.dir) {
            return vec![self.dir.to_owned()];
        }
        let mut inner = files::children(self.dir).unwrap_or_default();
        inner.retain(|folder| is_one(folder) && !folder.is_symlink() && !folder.join(".git").exists());
        inner
    }

    /// A copied environment's own pip would install into the original, so the fix starts anew.
    fn anew(&self, folders: &[&Path]) -> String {
        let there = folders.iter().filter(|folder| folder.symlink_metadata().is_ok());
        let removals =
            there.map(|it| format!("rm {}{} && ", if it.is_symlink() { "" } else { "-rf " }, shell_word(it)));
        format!("{}komrad setup {}", String::from_iter(removals), shell_word(self.dir))
    }

    fn folder(&mut self, folder: &Path, parts: &[(FolderKind, &str)]) {
        let place = self.dir.join(folder);
        // A workspace's packages come only together with those of the project above it.
        let is_workspaces = Ecosystem::of_folder(&place).is_some_and(|it| it.is_part_of_another(&place));
        let above = folder.ancestors().skip(2).map(|project| self.dir.join(project).join("node_modules"));
        let outer = above.filter(|outer| is_workspaces && outer.exists()).last();
        let (fix, target) =
            (self.anew(&Vec::from_iter([&*place].into_iter().chain(outer.as_deref()))), target_of(&place));
        if target.as_ref().is_some_and(|target| self.add(target, &place, BorrowKind::LinkedFolder, &fix)) {
            return;
        }
        let place = target.unwrap_or(place);
        for (kind, inner) in parts {
            let part: PathBuf = place.join(inner).components().collect();
            if part.is_dir() {
                self.add_each(kind.read(&part, &self.context.cache), &fix);
            }
        }
    }

    /// Node looks in each `node_modules` on the way up, so a worktree inside another can use that one's.
    fn packages_above(&mut self) {
        if !self.dir.join("package.json").is_file() || self.dir.join(".pnp.cjs").is_file() {
            return;
        }
        let own = self.dir.join("node_modules");
        let fix = self.anew(&[&own]);
        for above in
            self.dir.ancestors().skip(1).map(|it| it.join("node_modules")).filter(|it| has_packages(it))
        {
            if !has_packages(&own) {
                self.add(&files::resolve(&above), &above, BorrowKind::InheritedPackages, &fix);
                continue;
            }
            // A workspace that is linked there and not here.
            for Reference { target, path, .. } in FolderKind::NodeModules.read(&above, &self.context.cache) {
                let is_missing = path.path().strip_prefix(&above).is_ok_and(|name| !own.join(name).exists());
                let inner =
                    self.owner_of(target.path()).and_then(|owner| target.path().strip_prefix(owner).ok());
                if is_missing && inner.is_some_and(|inner| self.dir.join(inner).join("package.json").exists())
                {
                    self.add(target.path(), path.path(), BorrowKind::InheritedPackages, &fix);
                }
            }
        }
    }

    /// With no environment of its own, a project runs in the caller's.
    fn python_outside(&mut self) {
        let projects = self.projects(&["pyproject.toml", "setup.py", "setup.cfg"]);
        let Some(project) = projects.first() else { return };
        let named = ["VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "PYTHONUSERBASE"];
        let mut prefixes: BTreeSet<PathBuf> =
            named.iter().filter_map(env::var_os).map(PathBuf::from).collect();
        let home = &self.context.home.user;
        prefixes.extend(files::children(&home.join("Library/Python")).unwrap_or_default());
        prefixes.insert(home.join(".local"));
        if let Some(prefix) = process::find_program("python3")
            .ok()
            .and_then(|python| Some(python.parent()?.parent()?.to_owned()))
        {
            // pyenv's shim starts the version that a file names, and the system's pip installs in `/usr/local`.
            let chosen = [self.dir.join(".python-version"), prefix.join("version")];
            let version = chosen.iter().find_map(|file| files::read_text(file).ok()?).unwrap_or_default();
            prefixes
                .extend(version.lines().next().map(|version| prefix.join("versions").join(version.trim())));
            prefixes.extend([prefix.join("local"), prefix]);
        }
        for prefix in prefixes.iter().filter(|prefix| prefix.is_absolute() && prefix.join("lib").is_dir()) {
            // Only a worktree's environment can be copied.
            let fix = match self.twin_of(prefix) {
                Some(own) => format!("{} && {}", self.anew(&[]), activation(&own)),
                None => format!(
                    "cd {} && python3 -m venv .venv && . .venv/bin/activate && pip install -e .",
                    shell_word(project)
                ),
            };
            self.add_each(FolderKind::Python.read(prefix, &self.context.cache), &fix);
        }
    }

    /// The place here that `path` has in its worktree.
    fn twin_of(&mut self, path: &Path) -> Option<PathBuf> {
        let path = files::resolve(path);
        Some(self.dir.join(path.strip_prefix(self.owner_of(&path)?).ok()?))
    }

    /// `pdm run` starts the Python that this file names, whatever environment is beside it.
    fn pdm_choice(&mut self, file: &Path) {
        let file = self.dir.join(file);
        let python = files::read_text(&file).ok().flatten().unwrap_or_default();
        if let Some(scripts) = Path::new(python.trim()).parent().filter(|it| it.is_absolute()) {
            self.add(
                &files::resolve(scripts),
                &file,
                BorrowKind::Script,
                &format!("rm {}", shell_word(&file)),
            );
        }
    }

    /// A shell that comes from another worktree keeps its variables. They say nothing of a worktree that it is not in.
    fn callers_variables(&mut self, own_environment: Option<&Path>) {
        if env::current_dir().ok().and_then(|here| self.owner_of(&files::resolve(&here))).as_deref()
            != Some(self.dir)
        {
            return;
        }
        for name in ["PYTHONPATH", "NODE_PATH"] {
            for folder in
                env::split_paths(&env::var_os(name).unwrap_or_default()).filter(|it| it.is_absolute())
            {
                self.add(
                    &files::resolve(&folder),
                    &folder,
                    BorrowKind::Environment,
                    &format!("unset {name}"),
                );
            }
        }
        let Some(active) = env::var_os("VIRTUAL_ENV").map(|it| files::resolve(Path::new(&it))) else {
            return;
        };
        let twin = self.twin_of(&active).filter(|twin| is_environment(twin));
        let Some(own) = twin.or_else(|| own_environment.map(|own| self.dir.join(own))) else { return };
        if !self.add(&active, &active, BorrowKind::Environment, &activation(&own))
            && !active.starts_with(self.dir)
        {
            // One that lies elsewhere, as virtualenvwrapper's do, counts by what is installed in it.
            self.add_each(FolderKind::Python.read(&active, &self.context.cache), &activation(&own));
        }
    }

    /// Cargo names a build of the project's crates by their place within the project, so worktrees that share a
    /// target folder take each other's builds for their own.
    fn cargo_project(&mut self, project: &Path) {
        let home = &self.context.home;
        let Some((target, setting)) = cargo_target::of(home, &self.dir.join(project)) else { return };
        let own = self.dir.join(project).join("target");
        let fix = match target == own {
            true => format!("cargo clean --manifest-path {}", shell_word(own.with_file_name("Cargo.toml"))),
            false if setting == own && own.is_symlink() => {
                format!("rm {}", shell_word(&own))
            }
            false => format!("export CARGO_TARGET_DIR={0} CARGO_BUILD_BUILD_DIR={0}", shell_word(&own)),
        };
        let kind = BorrowKind::CargoTarget;
        if self.add(&target, &setting, kind, &fix)
            || cargo_target::built_from(&target).iter().any(|source| self.add(source, &setting, kind, &fix))
            || target.starts_with(self.dir)
        {
            return;
        }
        let others = [folder_of(self.common_dir).to_owned()]
            .into_iter()
            .chain(discover::registered_dirs(self.common_dir));
        let shares = |other: &PathBuf| {
            cargo_target::of(home, &other.join(project)).is_some_and(|(it, _)| it == target)
        };
        if let Some(other) = others.filter(|other| other != self.dir).find(shares) {
            self.add(&other, &setting, kind, &fix);
        }
    }
}
