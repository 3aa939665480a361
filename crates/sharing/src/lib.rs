//! Share files, the forks that people keep of them, and merging their updates. `docs/sharing.md` has the format.
//!
//! Nothing here changes an app. Calls block on the disk.

mod archive;
mod contents;
mod export;
mod fork;
mod manifest;
mod merge;
mod receive;
mod records;
mod review;
mod sources;

use std::{fs, path::PathBuf};

use flect_protocol::{Attempt, Problem, Result};
use flect_store::Database;
use flect_workspace::Repository;
use parking_lot::Mutex;
use tempfile::TempDir;

pub use self::{archive::MAX_ARCHIVE_BYTES, export::Parcel, fork::Fork, merge::Merge, records::Record};

pub struct Sharing {
    home: PathBuf,
    database: Database,
    /// Held while a share's repository or record is changed.
    changing: Mutex<()>,
}

impl Sharing {
    /// `home` is the data folder.
    pub fn new(home: PathBuf, database: Database) -> Self {
        let _ = fs::remove_dir_all(home.join("shares/incoming"));
        Self { home, database, changing: Mutex::default() }
    }

    /// For what has not been accepted yet. It goes when this is dropped or, after a kill, at the next start.
    pub fn quarantine(&self) -> Result<TempDir> {
        let folder = self.home.join("shares/incoming");
        fs::create_dir_all(&folder).and_then(|()| tempfile::tempdir_in(folder)).or_fail("make room for the share")
    }

    fn folder_of(&self, id: &str) -> PathBuf {
        self.home.join("shares/kept").join(id)
    }

    fn repository(&self, id: &str) -> Result<Repository> {
        fs::create_dir_all(self.folder_of(id)).or_fail("make room for the share")?;
        Repository::open(&self.folder_of(id).join("repository.git"))
    }
}

/// `why` completes a sentence about the share.
fn refused(why: impl std::fmt::Display) -> Problem {
    Problem::rejected(format!("The share was not opened: {why}."), "Ask whoever shared it to export it again.")
}
