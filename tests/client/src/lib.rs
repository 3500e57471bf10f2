//! A rig that runs the real Claude Code client against a scripted Messages API on loopback.
//!
//! A [`Sandbox`] is a scratch home and project. A [`Session`] says what the user types and what the
//! API answers. The [`Run`] that comes back says which models were asked for and what was shown.
//! The rig knows modelgate only as two installed binaries.

mod api;
mod client;
mod conversation;
mod http;
mod run;
mod sandbox;
pub mod script;
mod session;
mod tools;

pub use api::{Delivery, Exchange, Usage};
pub use client::{Feature, client_has, client_is_named};
pub use run::Run;
pub use sandbox::Sandbox;
pub use session::Session;
