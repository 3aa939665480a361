//! An app as a project: what Flect found in it, its packages, and taking it elsewhere.

use crate::{
    RevisionId,
    wire::{names, records},
};

names! {
    /// A folder for any web server, one page that holds everything, or a Git repository with the app's history.
    pub enum ExportFormat {
        Site,
        Html,
        Git,
    }
}

records! {
    #[derive(Copy, Default)]
    pub struct Fetching {
        /// Requests to the registry that have not ended.
        pub underway: u32,
        /// Packages downloaded for the build that is being made.
        pub fetched: u32,
    }

    #[derive(Default)]
    pub struct ProjectReport {
        /// Such as "Vite", "React 18.3.1" and "shadcn/ui".
        pub stack: Vec<String>,
        pub lock_file: Option<String>,
        /// Each as `name@version`. Only those that the app imports.
        pub packages: Vec<String>,
        /// What Flect does not run, in plain words.
        pub notes: Vec<String>,
    }

    pub struct Exported {
        pub revision: RevisionId,
        pub path: String,
        pub files: usize,
        pub bytes: usize,
        /// The names of the `VITE_` variables whose values are in it.
        pub embedded: Vec<String>,
        /// What the person should know before they hand it on.
        pub notes: Vec<String>,
    }

    pub struct DataMoved {
        /// The file that was written, for an export.
        pub path: Option<String>,
        pub keys: usize,
    }
}

/// Whether `text` names a repository elsewhere, and no path.
pub fn is_git_address(text: &str) -> bool {
    !text.starts_with(['/', '.']) && (text.contains("://") || text.starts_with("git@"))
}
