//! Reading and editing an app's source.

use crate::{
    Diagnostic, Proposal, RevisionId, WorkspacePath,
    wire::{names, records},
};

records! {
    /// One of `{path, old, new, all?}`, `{path, content}` and `{path, remove: true}`.
    #[ts(optional_fields)]
    pub struct Edit {
        /// Relative to the workspace, such as src/App.tsx.
        pub path: WorkspacePath,
        /// The exact text to replace. It must occur once, unless `all` is true.
        pub old: Option<String>,
        /// What replaces `old`.
        pub new: Option<String>,
        /// Replace every occurrence of `old`.
        pub all: Option<bool>,
        /// The whole text of a new or rewritten file.
        pub content: Option<String>,
        /// Delete the file.
        pub remove: Option<bool>,
    }

    pub struct FileList {
        pub revision: RevisionId,
        pub files: Vec<ListedFile>,
        pub omitted: usize,
    }

    pub struct ListedFile {
        pub path: WorkspacePath,
        pub bytes: usize,
    }

    pub struct FileText {
        pub revision: RevisionId,
        pub path: WorkspacePath,
        /// Whole lines.
        pub content: String,
        /// The line to continue from, if there is more.
        pub next: Option<usize>,
    }

    pub struct SearchResult {
        pub revision: RevisionId,
        pub matches: Vec<SearchMatch>,
        pub omitted: usize,
    }

    pub struct SearchMatch {
        pub path: WorkspacePath,
        pub line: usize,
        pub text: String,
    }

    /// How a revision fared, from its first line of source to the canvas.
    pub struct Verdict {
        pub revision: RevisionId,
        pub status: RevisionStatus,
        pub diagnostics: Vec<Diagnostic>,
        /// The revision on the canvas: this one if it is live, and otherwise the last good one.
        pub showing: Option<RevisionId>,
        /// The packages that the edit imports, and that Flect added to package.json with it, as `name@version`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        #[ts(as = "Option<Vec<String>>", optional)]
        pub added: Vec<String>,
    }

    pub struct Proposed {
        pub proposal: Proposal,
        pub result: Verdict,
    }
}

names! {
    pub enum RevisionStatus {
        /// It rendered on the canvas.
        Live,
        /// It compiled, and no canvas is attached to run it.
        Built,
        /// It is saved, and is not shown.
        Broken,
    }
}

impl Edit {
    pub fn write(path: WorkspacePath, content: String) -> Self {
        Self { path, content: Some(content), old: None, new: None, all: None, remove: None }
    }
}
