//! References seen from their other end: the ways in which a test run in one worktree would execute another's code.
//!
//! Say `.venv` was copied from the primary checkout. Its `__editable__.shop.pth` still names `/src/shop/src`, so
//! `import shop` gets the primary's code, and a test passes whatever is changed here. Only files are read.

use std::collections::{BTreeSet, HashMap};
use std::env;
use std::path::{Path, PathBuf};

use super::cargo_target;
use super::scan::{FolderKind, target_of};
use super::{Reference, ReferenceKind};
use crate::context::Context;
use crate::model::text::shell_word;
use crate::model::{Borrow, BorrowKind, DiskPath, RepoPath};
use crate::os::{files, process};
use crate::worktree::{LocatedWorktree, discover, folder_of};

/// Looked for at the top, whatever git says of them.
const USUAL_FOLDERS: [&str; 4] = ["node_modules", ".venv", "venv", "target"];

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
    for folder in candidates(untracked) {
        let place = dir.join(&folder);
        if folder.ends_with("node_modules") {
            search.folder(&folder, &[(FolderKind::NodeModules, ""), (FolderKind::Scripts, ".bin")]);
        } else if folder.ends_with("target") {
            search.cargo_project(folder.parent().unwrap_or(&folder));
        } else if folder.ends_with(".tox") || folder.ends_with(".nox") {
            let environments = files::children(&place).unwrap_or_default();
            environments.iter().flat_map(|path| path.strip_prefix(dir)).for_each(|path| search.python(path));
        } else if ["pyvenv.cfg", "conda-meta"].iter().any(|marker| place.join(marker).exists()) {
            search.python(&folder);
            own_environment.get_or_insert(folder);
        }
    }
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
        b"node_modules" | b".venv" | b"venv" | b"env" | b"target" => Some(entry.clone()),
        _ => entry.bytes().ends_with(b"/").then(|| entry.clone()),
    };
    let found = untracked.filter_map(candidate).map(|entry| entry.on_disk("").components().collect());
    found.chain(USUAL_FOLDERS.map(PathBuf::from)).collect()
}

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
        for Reference { target, path, kind } in references {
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

    /// A copied environment's own pip would install into the original, so the fix starts anew.
    fn folder(&mut self, folder: &Path, parts: &[(FolderKind, &str)]) {
        let (place, word) = (self.dir.join(folder), shell_word(folder));
        let target = target_of(&place);
        let fix = format!("rm {}{word} && komrad setup", if target.is_some() { "" } else { "-rf " });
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
        let is_package = |entry: std::fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        for above in
            self.dir.ancestors().skip(1).map(|folder| folder.join("node_modules")).filter(|it| it.is_dir())
        {
            if !std::fs::read_dir(&own).is_ok_and(|entries| entries.flatten().any(is_package)) {
                let fix = if own.exists() { "rm -rf node_modules && komrad setup" } else { "komrad setup" };
                self.add(&files::resolve(&above), &above, BorrowKind::InheritedPackages, fix);
                continue;
            }
            // A workspace that is linked there and not here.
            for Reference { target, path, .. } in FolderKind::NodeModules.read(&above, &self.context.cache) {
                let is_missing = path.path().strip_prefix(&above).is_ok_and(|name| !own.join(name).exists());
                let inner =
                    self.owner_of(target.path()).and_then(|owner| target.path().strip_prefix(owner).ok());
                if is_missing && inner.is_some_and(|inner| self.dir.join(inner).join("package.json").exists())
                {
                    let fix = "rm -rf node_modules && komrad setup";
                    self.add(target.path(), path.path(), BorrowKind::InheritedPackages, fix);
                }
            }
        }
    }

    /// With no environment of its own, a project runs in the caller's.
    fn python_outside(&mut self) {
        if !["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|name| self.dir.join(name).is_file()) {
            return;
        }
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
            let fix = "komrad setup && . .venv/bin/activate";
            self.add_each(FolderKind::Python.read(prefix, &self.context.cache), fix);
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
        if let Some((active, own)) = env::var_os("VIRTUAL_ENV").map(PathBuf::from).zip(own_environment) {
            let fix = format!(". {}", shell_word(own.join("bin/activate")));
            self.add(&files::resolve(&active), &active, BorrowKind::Environment, &fix);
        }
    }

    /// Cargo names a build of the project's crates by their place within the project, so worktrees that share a
    /// target folder take each other's builds for their own.
    fn cargo_project(&mut self, project: &Path) {
        let home = &self.context.home;
        let Some((target, setting)) = cargo_target::of(home, &self.dir.join(project)) else { return };
        let own = self.dir.join(project).join("target");
        let fix = match target == own {
            true => format!("cargo clean --manifest-path {}", shell_word(project.join("Cargo.toml"))),
            false if setting == own && own.is_symlink() => {
                format!("rm {}", shell_word(project.join("target")))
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
