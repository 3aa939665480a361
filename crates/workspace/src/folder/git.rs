//! What Flect needs to know about a Git repository of the person's own. It only ever reads there.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

/// An older lock was left by a crash, or by a command that waits for the person.
const LONGEST_LOCK: Duration = Duration::from_secs(10);

/// The branch that is checked out, if `folder` is inside a repository.
pub(crate) fn branch(folder: &Path) -> Option<String> {
    Some(fs::read_to_string(repository_of(folder)?.join("HEAD")).ok()?.trim().to_owned())
}

/// Whether Git may be part of the way through rewriting `folder`.
pub(crate) fn is_switching(folder: &Path) -> bool {
    let is_fresh = |lock: PathBuf| Some(lock.metadata().ok()?.modified().ok()?.elapsed().ok()? < LONGEST_LOCK);
    repository_of(folder)
        .is_some_and(|git| ["index.lock", "HEAD.lock"].iter().any(|lock| is_fresh(git.join(lock)) == Some(true)))
}

fn repository_of(folder: &Path) -> Option<PathBuf> {
    let git = folder.ancestors().map(|folder| folder.join(".git")).find(|git| git.exists())?;
    // In a linked work tree, `.git` is a file that points to the real place.
    match fs::read_to_string(&git) {
        Ok(pointer) => Some(git.with_file_name(pointer.strip_prefix("gitdir:")?.trim())),
        Err(_) => Some(git),
    }
}
