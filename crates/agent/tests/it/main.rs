//! The agent against a scripted server that speaks each provider's wire format.
#![allow(clippy::unwrap_used)]

mod catalog;
mod context;
mod endpoint;
mod failures;
mod formats;
mod harness;
mod server;
mod transcript;
mod turn;
