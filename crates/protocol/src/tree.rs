//! The files of one revision, in memory. Copies share their structure, so copying a tree is free
//! and comparing two costs what differs between them.

use std::{borrow::Cow, ops::Bound};

use bytes::Bytes;
use imbl::{OrdMap, ordmap::DiffItem};

use crate::WorkspacePath;

#[derive(Debug, Clone)]
pub struct File {
    /// Git's name for these bytes.
    pub id: [u8; 20],
    pub bytes: Bytes,
    pub executable: bool,
}

impl File {
    /// The file as text: UTF-8, unless a byte-order mark says otherwise.
    pub fn text(&self) -> Cow<'_, str> {
        encoding_rs::UTF_8.decode(&self.bytes).0
    }
}

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.executable == other.executable
    }
}

pub type Tree = OrdMap<WorkspacePath, File>;

#[derive(Debug, Clone, Copy)]
pub struct TreeChange<'a> {
    pub path: &'a WorkspacePath,
    pub before: Option<&'a File>,
    pub after: Option<&'a File>,
}

pub fn changes<'a>(before: &'a Tree, after: &'a Tree) -> impl Iterator<Item = TreeChange<'a>> {
    before.diff(after).map(|item| match item {
        DiffItem::Add(path, file) => TreeChange { path, before: None, after: Some(file) },
        DiffItem::Remove(path, file) => TreeChange { path, before: Some(file), after: None },
        DiffItem::Update { old, new } => TreeChange { path: new.0, before: Some(old.1), after: Some(new.1) },
    })
}

/// The files below `folder`, which is empty for the whole tree.
pub fn files_under<'a>(tree: &'a Tree, folder: &str) -> Vec<(&'a WorkspacePath, &'a File)> {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    tree.range::<_, str>((Bound::Included(prefix.as_str()), Bound::Unbounded))
        .take_while(|(path, _)| path.starts_with(&prefix))
        .collect()
}
