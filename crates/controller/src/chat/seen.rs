//! Which version of each file the model has seen, so that it never overwrites what it has not read.

use std::collections::BTreeMap;

use flect_protocol::{Edit, File, Problem, Result, Tree, WorkspacePath};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Seen {
    files: BTreeMap<WorkspacePath, Sight>,
    /// Whether it has been given the list of files.
    pub listed: bool,
    /// Reads whose results the model has yet to be sent. An edit in the same reply was written without them.
    #[serde(skip)]
    reads: Vec<(WorkspacePath, File, usize, Option<usize>)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Sight {
    id: [u8; 20],
    /// The first line that it has not read. `None` if it knows the whole file.
    unread_from: Option<usize>,
}

impl Seen {
    pub fn knows(&self, path: &WorkspacePath, file: &File) -> bool {
        self.sight(path, file).is_some_and(|sight| sight.unread_from.is_none())
    }

    /// The files that it saw and that have since changed or gone.
    pub fn outdated<'a>(&'a self, tree: &'a Tree) -> impl Iterator<Item = &'a WorkspacePath> {
        self.files
            .iter()
            .filter(|(path, sight)| tree.get(*path).is_none_or(|file| file.id != sight.id))
            .map(|(path, _)| path)
    }

    pub fn will_read(&mut self, path: &WorkspacePath, file: &File, from: usize, next: Option<usize>) {
        self.reads.push((path.clone(), file.clone(), from, next));
    }

    pub fn take_in_reads(&mut self) {
        for (path, file, from, next) in std::mem::take(&mut self.reads) {
            self.read(&path, &file, from, next);
        }
    }

    pub fn read(&mut self, path: &WorkspacePath, file: &File, from: usize, next: Option<usize>) {
        let unread_from = match self.sight(path, file).map_or(Some(1), |sight| sight.unread_from) {
            Some(unread) if from <= unread => next.map(|next| next.max(unread)),
            unchanged => unchanged,
        };
        self.files.insert(path.clone(), Sight { id: file.id, unread_from });
    }

    pub fn forget_missing(&mut self, tree: &Tree) {
        self.files.retain(|path, _| tree.contains_key(path));
    }

    /// Notes the model's own edits. It knows a file whole if it did before, or wrote all of it.
    pub fn wrote(&mut self, edits: &[Edit], before: &Tree, after: &Tree) {
        self.reads.retain(|(path, ..)| before.get(path) == after.get(path));
        let was_empty = !before.contains_key(flect_compiler::HOME_PAGE);
        for change in flect_protocol::changes(before, after) {
            let own: Vec<_> = edits.iter().filter(|edit| edit.path == *change.path).collect();
            let Some(file) = change.after.filter(|_| !own.is_empty() || (was_empty && change.before.is_none())) else {
                continue;
            };
            let whole = own.iter().any(|edit| replaces_all(edit))
                || change.before.is_none_or(|before| self.knows(change.path, before));
            self.files.insert(change.path.clone(), Sight { id: file.id, unread_from: (!whole).then_some(1) });
        }
        self.files.retain(|path, _| after.contains_key(path) || !edits.iter().any(|edit| edit.path == *path));
    }

    pub fn require_current(&self, edits: &[Edit], tree: &Tree) -> Result<()> {
        for edit in edits {
            let Some(file) = tree.get(&edit.path) else { continue };
            let fault = match self.files.get(&edit.path) {
                Some(sight) if sight.id != file.id => "has changed since you read it",
                _ if replaces_all(edit) && !self.knows(&edit.path, file) && !file.bytes.contains(&0) => {
                    "holds text that you have not read"
                }
                _ => continue,
            };
            return Err(Problem::conflict(
                format!("{} {fault}, so nothing was written.", edit.path),
                "Read it, then make the edits again.",
            ));
        }
        Ok(())
    }

    fn sight(&self, path: &WorkspacePath, file: &File) -> Option<Sight> {
        self.files.get(path).filter(|sight| sight.id == file.id).copied()
    }
}

fn replaces_all(edit: &Edit) -> bool {
    edit.old.as_deref().is_none_or(str::is_empty)
}
