//! Bringing an app or its data in from elsewhere, and taking them away.

pub(crate) mod archive;
pub(crate) mod clone;
mod data;
pub(crate) mod pack;
mod repository;
pub(crate) mod shareable;
