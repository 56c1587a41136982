//! Where a session would launch, and whether its branch label tells the truth.

pub mod advisories;
pub mod launch_dir;
pub mod overrides;
