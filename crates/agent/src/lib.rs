//! Model providers, the agent loop and the model's context.
//!
//! This crate does not know how tools are carried out or where anything is stored, and it reads no settings: the
//! caller hands it an [`Endpoint`], a transcript and its [`Tools`], and keeps what [`Progress`] reports.

pub mod providers;
mod tools;
mod transcript;
mod turn;

pub use futures::future::BoxFuture;
pub use providers::{Endpoint, PROVIDERS, ProviderInfo, info, list_models};
pub use tools::{ToolOutput, ToolSpec, Tools};
pub use transcript::{Image, Item, Thought, ToolCall, Transcript};
pub use turn::{Limits, Progress, Turn, run_turn, run_turn_within};
