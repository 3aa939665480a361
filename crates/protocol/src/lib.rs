//! Everything that crosses a boundary in Flect, as plain data. This crate does no I/O.

mod canvas;
mod command;
mod conversation;
mod diagnostic;
mod files;
mod history;
mod inspection;
pub mod limits;
mod model;
mod path;
mod problem;
mod redact;
mod state;
mod tree;
mod typescript;
mod wire;

pub use canvas::*;
pub use command::*;
pub use conversation::*;
pub use diagnostic::*;
pub use files::*;
pub use history::*;
pub use inspection::*;
pub use model::*;
pub use path::*;
pub use problem::*;
pub use redact::*;
pub use state::*;
pub use tree::*;
pub use typescript::typescript;
