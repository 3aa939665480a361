//! The store of npm packages.
