//! Small operations on a revision's files.

use flect_protocol::{File, Tree, WorkspacePath, files_under};

use crate::folder::parents;

pub(crate) fn put(tree: &mut Tree, path: &WorkspacePath, file: Option<&File>) {
    match file {
        Some(file) => tree.insert(path.clone(), file.clone()),
        None => tree.remove(path),
    };
}

/// Whether a file at `path` would find a folder in its place, or a file in place of one of its folders.
pub(crate) fn clashes(tree: &Tree, path: &str) -> bool {
    parents(path).any(|parent| tree.contains_key(parent)) || !files_under(tree, path).is_empty()
}
