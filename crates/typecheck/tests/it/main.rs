//! The type check, with the real compiler from a loopback registry.
//!
//! Run `node tests/support/registry.mjs prepare` first.
#![allow(clippy::unwrap_used)]

mod checking;
mod containment;
mod fetching;
mod process;
mod support;
