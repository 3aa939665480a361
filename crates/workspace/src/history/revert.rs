//! Takes old changes out of a tree by three-way merge.

use flect_protocol::{File, Tree, WorkspacePath, changes};
use git2::MergeFileInput;

use super::Step;
use crate::{file, folder::parents, workspace::put};

/// `current` without what `steps` did, or the first path at which that cannot be told.
pub(super) fn without(current: &Tree, steps: &[Step]) -> Result<Tree, WorkspacePath> {
    let mut tree = current.clone();
    for step in steps.iter().rev() {
        for change in changes(&step.before, &step.after) {
            let now = tree.get(change.path);
            let reverted = match (change.before, change.after, now) {
                (before, after, now) if now == after || now == before => before.cloned(),
                (Some(before), Some(after), Some(now)) => {
                    Some(merge(after, now, before).ok_or_else(|| change.path.clone())?)
                }
                _ => return Err(change.path.clone()),
            };
            put(&mut tree, change.path, reverted.as_ref());
        }
    }
    // A file that comes back may find a folder in its place, or a file in place of its folder.
    let clashes = |path: &WorkspacePath| {
        parents(path).any(|parent| tree.contains_key(parent)) || !flect_protocol::files_under(&tree, path).is_empty()
    };
    let clash = changes(current, &tree)
        .find(|change| change.after.is_some() && clashes(change.path))
        .map(|change| change.path.clone());
    clash.map_or(Ok(tree), Err)
}

fn merge(ancestor: &File, ours: &File, theirs: &File) -> Option<File> {
    let [ancestor_input, our_input, their_input] = [ancestor, ours, theirs].map(|side| {
        let mut input = MergeFileInput::new();
        input.content(&side.bytes);
        input
    });
    let merged = git2::merge_file(&ancestor_input, &our_input, &their_input, None).ok()?;
    merged.is_automergeable().then(|| File { executable: ours.executable, ..file(merged.content().to_vec().into()) })
}
