//! Copilot CLI's sessions: where each would launch, and whether its branch label tells the truth.

pub mod advisories;
pub mod copilot;
mod foreign;
pub mod overrides;
pub mod place;
