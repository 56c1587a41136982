//! Where komrad keeps its files.

use std::env;
use std::path::{Path, PathBuf};

use crate::os::{files, folders};

#[derive(Clone, Debug)]
pub struct Home {
    pub user: PathBuf,
    pub state: PathBuf,
}

/// A variable that is empty counts as unset.
pub fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// One that is relative would mean something else in each folder.
pub fn absolute_variable(name: &str) -> Option<PathBuf> {
    variable(name).filter(|path| path.is_absolute())
}

/// The XDG rules say to ignore a relative path.
fn xdg(name: &str, fallback: PathBuf) -> PathBuf {
    absolute_variable(name).unwrap_or(fallback)
}

impl Home {
    pub fn from_environment() -> Home {
        let user = env::home_dir().filter(|path| path.is_absolute()).unwrap_or_else(|| "/".into());
        let state = files::resolve(&xdg("XDG_STATE_HOME", folders::state(&user)).join("komrad"));
        Home { user, state }
    }

    /// Expands a leading `~`.
    pub fn expand(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| self.user.join(rest))
    }

    pub fn config_file(&self) -> PathBuf {
        xdg("XDG_CONFIG_HOME", folders::config(&self.user)).join("komrad").join("config.toml")
    }

    pub fn database(&self) -> PathBuf {
        self.state.join("komrad.db")
    }

    pub fn cache(&self) -> PathBuf {
        self.state.join("measurements/cache.sqlite")
    }

    pub fn worktrees(&self) -> PathBuf {
        self.state.join("worktrees")
    }

    pub fn trash(&self) -> PathBuf {
        self.state.join("trash")
    }

    pub fn token(&self) -> PathBuf {
        self.state.join("token")
    }

    pub fn lock(&self, name: &str) -> PathBuf {
        self.state.join("locks").join(name)
    }

    pub fn setup_log(&self, agent_id: &str) -> PathBuf {
        self.state.join("logs").join(format!("{agent_id}.log"))
    }

    pub fn first_prompt(&self, agent_id: &str) -> PathBuf {
        self.state.join("panes").join(format!("{agent_id}.prompt"))
    }

    pub fn pane_pid(&self, agent_id: &str) -> PathBuf {
        self.state.join("panes").join(format!("{agent_id}.pid"))
    }

    pub fn start_script(&self, agent_id: &str) -> PathBuf {
        self.state.join(format!("start-{agent_id}.sh"))
    }

    /// Notes of the folders in which agent CLIs have been seen to keep their records.
    pub fn agent_folders(&self) -> PathBuf {
        self.state.join("agent-folders")
    }

    pub fn narnia_settings(&self) -> PathBuf {
        variable("NARNIA__SettingsDatabasePath").unwrap_or_else(|| {
            xdg("XDG_DATA_HOME", folders::local_data(&self.user)).join("narnia").join("settings.db")
        })
    }
}
