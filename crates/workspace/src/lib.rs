//! An app's files, revisions, history and data.
//!
//! The folder holds ordinary source files. Every state of it is a commit in a Git repository of
//! Flect's own, numbered and grouped into History entries in SQLite. Calls block on the disk.

mod candidate;
mod catalog;
mod data;
mod edit;
mod folder;
mod history;
mod ledger;
mod merge;
pub mod reading;
mod repository;
mod scratch;
mod surroundings;
mod templates;
mod transfer;
mod trees;
mod watcher;
mod workspace;

pub use candidate::Candidate;
pub use catalog::Catalog;
pub use data::{AppData, DataChange};
pub use edit::folded;
pub use history::diff::compare;
pub use ledger::Basis;
pub use repository::{AUTHOR, Commit, Repository, Stamp, file, mode_of, tree_of};
pub use scratch::Scratch;
pub use surroundings::Surroundings;
pub use templates::scaffold;
pub use transfer::{
    clone::{fetch_commit, is_safe_address, start_git_without_certificates},
    pack::require_bounded_pack,
    shareable::shareable,
};
pub use workspace::{Head, Status, Workspace};
