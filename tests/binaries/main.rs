//! The built programs, each run in a scratch home with a cleared environment.

#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod asking;
mod audit;
mod commands;
mod doctor;
mod faults;
mod home;
mod init;
mod installed;
mod limits;
mod mod_files;
mod policy;
mod state;
mod sync;
mod upgrades;
mod versions;
