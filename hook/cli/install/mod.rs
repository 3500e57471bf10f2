//! Putting the guard into the client, taking it out, and seeing whether it is there.

mod child;
pub mod client;
mod init;
pub mod location;
pub mod mod_folder;
pub mod probe;
mod settings_text;
pub mod wiring;

pub use init::{Init, Uninstall};

/// The version of this program, and so of the hook and the mod that go with it.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
