//! The grammar of the `flect` command. Nothing here touches the window system.

use std::path::{Path, PathBuf};

use clap::{Parser, Subcommand};

/// Say what you need, and an agent builds it as a live web app beside the conversation.
#[derive(Debug, Parser)]
#[command(name = "flect", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub action: Option<Action>,
}

#[derive(Debug, Subcommand)]
pub enum Action {
    /// Open or focus the window
    App {
        /// A folder to open in place
        dir: Option<PathBuf>,
    },
    /// Run in the foreground for a browser, and print the private URL
    Serve {
        /// A folder to open in place
        dir: Option<PathBuf>,
        /// The loopback port; by default, any free one
        #[arg(long)]
        port: Option<u16>,
    },
}

/// Whether Finder or the Dock started the executable: launchd is then its parent, and it is inside a bundle.
/// A terminal is no evidence either way, since scripts and agents have none.
pub fn is_desktop_launch(executable: &Path, parent_pid: u32) -> bool {
    let bundle = executable
        .parent()
        .filter(|folder| folder.ends_with("Contents/MacOS"))
        .and_then(|folder| folder.ancestors().nth(2));
    parent_pid == 1 && bundle.is_some_and(|bundle| bundle.extension().is_some_and(|extension| extension == "app"))
}
