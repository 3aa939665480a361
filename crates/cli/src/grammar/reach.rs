//! The commands that reach beyond Flect.

use clap::{Args, Subcommand};
use flect_protocol::Role;

use super::one_of;

#[derive(Debug, Args)]
pub(crate) struct Callee {
    /// Its id
    pub id: String,
    /// Its input
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<serde_json::Value>(text))]
    pub input: Option<serde_json::Value>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Product {
    /// Find operations, with their input and output; an exact id gives one in full
    Search {
        /// What it should do
        words: Vec<String>,
    },
    /// Call an operation; this waits if the user has to be asked
    Invoke(Callee),
}

#[derive(Debug, Subcommand)]
pub(crate) enum Permissions {
    /// List the open app's requests and decisions
    List,
    /// Revoke one, and end its calls
    Revoke {
        /// The decision
        id: i64,
    },
}

#[derive(Debug, Subcommand)]
pub(crate) enum Extensions {
    /// List those for the current role
    List,
    /// Show one's manifest and state
    Describe {
        /// The extension
        id: String,
    },
    /// Run one
    Call(Callee),
    /// Another spelling of trusted-extensions enable
    Enable(Whose),
    /// Another spelling of trusted-extensions disable
    Disable(Whose),
}

#[derive(Debug, Subcommand)]
pub(crate) enum Trust {
    /// Turn them on for a role
    Enable(Whose),
    /// Turn them off for a role
    Disable(Whose),
}

#[derive(Debug, Args)]
pub(crate) struct Whose {
    /// The role
    #[arg(value_parser = one_of::<Role>(["app", "shaper"]))]
    pub role: Role,
    /// Only this server
    #[arg(long)]
    pub name: Option<String>,
}
