//! What Flect keeps outside an app's folder: one SQLite database, and secrets in the system's keyring.

mod conversations;
mod database;
mod secrets;
mod settings;

pub use conversations::{Conversation, Conversations};
pub use database::{Database, now_ms};
pub use secrets::Secrets;
pub use settings::{Setting, Settings};
