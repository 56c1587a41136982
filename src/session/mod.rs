//! Copilot CLI's sessions: where each would launch, and whether its branch label tells the truth.

pub mod advisories;
pub mod copilot;
mod external_table;
pub mod launch_dir;
pub mod overrides;
