//! Carries changes from one tree over to another, by three-way merge.

use flect_protocol::{File, Tree, WorkspacePath, changes};
use git2::MergeFileInput;

use crate::{
    file,
    trees::{clashes, put},
};

/// `current` with what turned `from` into `to`, or the paths at which that cannot be told.
pub(crate) fn carry_over(from: &Tree, to: &Tree, current: &Tree) -> Result<Tree, Vec<WorkspacePath>> {
    let (mut tree, mut conflicts) = (current.clone(), Vec::new());
    for change in changes(from, to) {
        let merged = match (change.before, change.after, current.get(change.path)) {
            (before, after, now) if now == after || now == before => Some(after.cloned()),
            (Some(before), Some(after), Some(now)) => merge(before, now, after).map(Some),
            _ => None,
        };
        match merged {
            Some(file) => put(&mut tree, change.path, file.as_ref()),
            None => conflicts.push(change.path.clone()),
        }
    }
    let clashing = changes(current, &tree).filter(|change| change.after.is_some() && clashes(&tree, change.path));
    conflicts.extend(clashing.map(|change| change.path.clone()));
    if conflicts.is_empty() { Ok(tree) } else { Err(conflicts) }
}

fn merge(ancestor: &File, ours: &File, theirs: &File) -> Option<File> {
    let executable = if ours.executable == ancestor.executable { theirs.executable } else { ours.executable };
    // Where one side changed only the mode there is no text to merge, and the file may be binary.
    if let Some((_, other)) = [(ours, theirs), (theirs, ours)].into_iter().find(|(side, _)| side.id == ancestor.id) {
        return Some(File { executable, ..other.clone() });
    }
    let [ancestor_input, our_input, their_input] = [ancestor, ours, theirs].map(|side| {
        let mut input = MergeFileInput::new();
        input.content(&side.bytes);
        input
    });
    let merged = git2::merge_file(&ancestor_input, &our_input, &their_input, None).ok()?;
    merged.is_automergeable().then(|| File { executable, ..file(merged.content().to_vec().into()) })
}
