//! Takes old changes out of a tree by three-way merge.

use flect_protocol::{File, Tree, WorkspacePath, changes};
use git2::MergeFileInput;

use super::Step;
use crate::{
    file,
    trees::{clashes, put},
};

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
    let clash = changes(current, &tree)
        .find(|change| change.after.is_some() && clashes(&tree, change.path))
        .map(|change| change.path.clone());
    clash.map_or(Ok(tree), Err)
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
