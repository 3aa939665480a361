//! Tarballs on disk, named by their digests. One enters whole and checked, or not at all.

use std::{fs, io::Write, path::PathBuf};

use bytes::Bytes;
use flect_protocol::{Attempt, Problem, Result};

use crate::{Limits, Release, archive};

#[derive(Clone)]
pub struct Store {
    pub folder: PathBuf,
}

impl Store {
    /// A file that has been damaged since it was stored counts as absent, and the next download replaces it.
    pub fn read(&self, release: &Release) -> Option<Bytes> {
        fs::read(self.path(release)).ok().filter(|tarball| release.matches(tarball)).map(Bytes::from)
    }

    pub fn admit(&self, release: &Release, tarball: &[u8], limits: &Limits) -> Result<()> {
        if !release.matches(tarball) {
            return Err(Problem::rejected(
                format!("The download of {release} does not have the expected digest."),
                "Try again. If it happens again, the registry or a proxy is sending other contents.",
            ));
        }
        archive::unpack(tarball, limits, |_| false).map_err(|fault| {
            Problem::rejected(format!("Flect refused {release}: {fault}."), "Use another version or another package.")
        })?;
        // No sync: a file torn by a power cut fails its digest in `read`.
        let write = || -> std::io::Result<()> {
            fs::create_dir_all(&self.folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(tarball)?;
            file.persist(self.path(release))?;
            Ok(())
        };
        write().or_fail(format_args!("store {release}"))
    }

    fn path(&self, release: &Release) -> PathBuf {
        self.folder.join(format!("{}.tgz", release.digest()))
    }
}
