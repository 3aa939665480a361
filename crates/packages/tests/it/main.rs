//! The registry client and the store, against loopback servers.
#![allow(clippy::unwrap_used)]

mod faults;
mod fetching;
mod settings;
mod support;
