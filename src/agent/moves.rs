pub use crate::presence::agents::followed;
