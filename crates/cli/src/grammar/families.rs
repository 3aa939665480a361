//! The commands that have commands of their own.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use flect_protocol::{AgentHost, CanvasWidth, Starter, limits::RAIL_WIDTHS};

use super::{Change, Message, host, one_of};

#[derive(Debug, Subcommand)]
pub(crate) enum Setup {
    /// Show what is installed
    Status,
    /// Manage the link ~/.local/bin/flect
    #[command(subcommand)]
    Shell(Link),
    /// Manage a coding agent's start-up context
    #[command(subcommand)]
    Agent(Hook),
}

#[derive(Debug, Subcommand)]
pub(crate) enum Link {
    /// Link to this executable
    Install,
    /// Remove the link, if it is Flect's
    Remove,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Hook {
    /// Have the agent run `flect context` as each session starts
    Install(Host),
    /// Take that out again, and nothing else
    Remove(Host),
}

#[derive(Debug, Args)]
pub(crate) struct Host {
    /// The coding agent
    #[arg(value_parser = host())]
    pub host: AgentHost,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Workspace {
    /// List the apps, and those in the trash
    List,
    /// Create an app and open it
    Create {
        /// Its name
        name: Option<String>,
        /// A finished app to start from
        #[arg(long, value_parser = one_of::<Starter>(["tasks", "notes", "expenses"]))]
        starter: Option<Starter>,
    },
    /// Open an app or a folder in place, or copy a zip file or a Git repository into a new app
    Open {
        /// Write ./7 for a folder named 7
        #[arg(value_name = "ID|DIR|ZIP|URL")]
        app: PathBuf,
    },
    /// Rename an app
    Rename {
        /// The app
        id: i64,
        /// Its new name
        name: String,
    },
    /// Move an app to the trash; only the user can empty that
    Delete {
        /// The app
        id: i64,
    },
    /// Take an app back out of the trash
    Recover {
        /// The app
        id: i64,
    },
    /// Open the app's folder in the user's editor
    Editor,
    /// Show the app's folder in the file manager
    Reveal,
}

#[derive(Debug, Subcommand)]
pub(crate) enum File {
    /// List the files
    List {
        /// Only this folder
        path: Option<String>,
    },
    /// Read a text file in whole lines; `next` is the line to go on from
    Read {
        /// The file
        path: String,
        /// The first line, counted from 1
        #[arg(long, value_name = "N")]
        from: Option<usize>,
        /// The last line
        #[arg(long, value_name = "N")]
        to: Option<usize>,
    },
    /// Find the lines that match a regular expression
    Search {
        /// It ignores case unless it holds a capital letter
        pattern: String,
    },
    /// Apply edits, all or none, and say how they fared; a broken edit is saved and exits 1
    Edit {
        /// The revision that the edits are based on
        #[arg(long, value_name = "R")]
        revision: i64,
        /// Read {summary, edits} as JSON. An edit is {path, old, new, all?}, {path, content} or {path, remove: true}
        #[arg(long, required = true)]
        stdin: bool,
    },
}

#[derive(Debug, Subcommand)]
pub(crate) enum Data {
    /// Write it to a JSON file
    Export {
        /// A new file; by default, in Downloads
        file: Option<PathBuf>,
    },
    /// Replace it with an export's; `flect revision undo` takes that back
    Import {
        /// The export
        file: PathBuf,
    },
}

#[derive(Debug, Args)]
pub(crate) struct Side {
    /// Use a hidden copy of the app, with a copy of its data
    #[arg(long)]
    pub copy: bool,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Canvas {
    /// List what is on the page, each node with its id, role, name and source
    Snapshot {
        /// Start from this node, to see what was folded or left out
        #[arg(long, value_name = "ID")]
        node: Option<String>,
        #[command(flatten)]
        side: Side,
    },
    /// Show one element's box, styles and sources
    Element {
        /// A node's id, or a CSS selector
        #[arg(value_name = "ID|SELECTOR")]
        target: String,
        #[command(flatten)]
        side: Side,
    },
    /// Save a PNG of what is in view
    Screenshot {
        /// Where to write it
        file: PathBuf,
        #[command(flatten)]
        side: Side,
    },
    /// Start the app afresh, with its data
    Reload,
    /// Show the app at a device's width
    Width {
        /// The device
        #[arg(value_parser = one_of::<CanvasWidth>(["phone", "tablet", "full"]))]
        width: CanvasWidth,
    },
    /// Wait for the user to point at an element, and show it
    Pick,
    /// Let the user retype an element's text in place, and wait for that
    Retype {
        /// The node
        id: String,
    },
    /// End a pick or a retyping
    Cancel,
    /// Decline the link that the app has asked to open
    DismissLink,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Control {
    /// List the controls
    List(Side),
    /// Show one control
    Inspect {
        /// Its node's id, or its exact name
        id: String,
        #[command(flatten)]
        side: Side,
    },
    /// Click a control, or type into it, and show the page afterwards
    Invoke {
        /// Its node's id, or its exact name
        id: String,
        /// What to type into it or choose from it
        #[arg(long, value_name = "V", allow_hyphen_values = true)]
        value: Option<String>,
        /// A key to press afterwards, such as Enter or Control+k
        #[arg(long)]
        key: Option<String>,
        /// Only if the page still shows this revision
        #[arg(long, value_name = "R")]
        revision: Option<i64>,
        #[command(flatten)]
        side: Side,
    },
}

#[derive(Debug, Subcommand)]
pub(crate) enum Conversation {
    /// Show the latest messages
    Read {
        /// Only those before this message
        #[arg(long, value_name = "ID")]
        before: Option<i64>,
    },
    /// Ask for a change, an action or both, and wait for it
    Send {
        #[command(flatten)]
        message: Message,
        /// Change the app itself, with no proposal
        #[arg(long)]
        apply: bool,
    },
    /// Start the failed turn again
    Retry,
    /// Take a message out of the queue, and print it
    Unqueue {
        /// The queued message
        id: u32,
    },
    /// Begin a new conversation about the same app
    New,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Proposal {
    /// Show what it changes
    Diff,
    /// Show it on the canvas, on a copy of the data
    Preview,
    /// Make it a revision, merged with what has changed since
    Accept {
        /// Only if this is still the proposal's id
        #[arg(long)]
        id: Option<String>,
    },
    /// Drop it
    Reject,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Interface {
    /// Show the interface document or, for an ordinary app, its snapshot
    Inspect,
    /// Print the document's JSON Schema
    Schema,
    /// Check a document, and name the path at fault
    Validate {
        /// The document; - for stdin
        path: PathBuf,
    },
    /// Make a document the proposal
    Propose {
        /// The document; - for stdin
        path: PathBuf,
    },
}

#[derive(Debug, Subcommand)]
pub(crate) enum Revision {
    /// List History's entries, newest first, each with its last revision
    List {
        /// Only those before this entry
        #[arg(long, value_name = "ENTRY")]
        before: Option<i64>,
        /// Only those with a bookmark
        #[arg(long)]
        bookmarked: bool,
    },
    /// Show what changed between two revisions
    Diff {
        /// By default, the one before TO
        from: Option<i64>,
        /// By default, the newest
        to: Option<i64>,
        /// Show what one entry changed instead
        #[arg(long, conflicts_with = "from")]
        entry: Option<i64>,
    },
    /// Take back the latest turn, and keep later edits from an editor
    Undo {
        /// Take back this entry instead
        #[arg(long)]
        entry: Option<i64>,
    },
    /// Bring back what was last undone
    Redo,
    /// Bring back a revision's files, as a new revision
    Restore {
        /// The revision
        #[arg(required_unless_present = "entry")]
        revision: Option<i64>,
        /// Bring back an entry instead
        #[arg(long, conflicts_with = "revision")]
        entry: Option<i64>,
        /// Also bring back the app's data as it then stood
        #[arg(long)]
        data: bool,
    },
    /// Bring back the files from before the latest entry
    Rollback,
    /// Show an entry on a copy of the data, until `flect target use`
    Preview {
        /// The entry
        entry: i64,
    },
    /// Set an entry's bookmark
    Bookmark {
        /// Whether it should have one
        change: Change,
        /// The entry
        entry: i64,
    },
}

#[derive(Debug, Subcommand)]
pub(crate) enum Repository {
    /// Show the accepted, last good and proposed commits, and any conflicts
    Status,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Mode {
    /// Set the target: edit is shape, and run is use
    Set {
        /// The mode
        mode: ModeName,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum ModeName {
    Edit,
    Run,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Model {
    /// List the models of the connected providers
    List {
        /// Ask every provider again first
        #[arg(long)]
        refresh: bool,
    },
    /// Choose the model
    Select {
        /// A model from the list, or auto
        #[arg(value_name = "PROVIDER/ID|auto")]
        id: String,
    },
    /// Set whether a model is a favourite
    Favorite {
        /// Whether it should be one
        change: Change,
        /// A model from the list
        #[arg(value_name = "PROVIDER/ID")]
        id: String,
    },
}

#[derive(Debug, Subcommand)]
pub(crate) enum Safe {
    /// Turn safe mode on
    Enter,
    /// Turn it off, and change nothing
    Leave,
    /// Bring back the last revision that worked, and turn it off
    Restore,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Rail {
    /// Hide it
    Collapse,
    /// Show it
    Expand,
    /// Set its width
    Width {
        /// From 340 to 520
        #[arg(value_parser = clap::value_parser!(u32).range(i64::from(*RAIL_WIDTHS.start())..=i64::from(*RAIL_WIDTHS.end())))]
        pixels: u32,
    },
}

#[derive(Debug, Subcommand)]
pub(crate) enum LocalControl {
    /// Show whether it is on, and its clients
    Status,
    /// Turn it off; every client loses its access at once
    Disable,
}
