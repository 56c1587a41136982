//! Coding agents' sessions. `providers` reads what each program keeps on record. The rest says where a session
//! would launch, and whether its branch label tells the truth.

pub mod advisories;
pub mod launch_dir;
pub mod overrides;
pub mod providers;
