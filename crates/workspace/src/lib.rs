//! An app's files, revisions, history and data.
