//! Tarballs on disk, named by their digests. One enters whole and checked, or not at all.

use std::{fs, path::PathBuf};

use bytes::Bytes;
use flect_protocol::{Attempt, Problem, Result};

use crate::{Limits, Release, archive, write_whole};

#[derive(Clone)]
pub struct Store {
    pub folder: PathBuf,
}

impl Store {
    /// A file that has been damaged since it was stored counts as absent, and the next download replaces it.
    pub fn read(&self, release: &Release) -> Option<Bytes> {
        fs::read(self.path(release)).ok().filter(|tarball| release.matches(tarball)).map(Bytes::from)
    }

    pub fn has(&self, release: &Release) -> bool {
        self.path(release).exists()
    }

    /// Returns the `wanted` files, since checking the tarball means unpacking it anyway.
    pub fn admit(
        &self,
        release: &Release,
        tarball: &[u8],
        limits: &Limits,
        wanted: fn(&str) -> bool,
    ) -> Result<archive::Contents> {
        if !release.matches(tarball) {
            return Err(Problem::rejected(
                format!("The download of {release} does not have the expected digest."),
                "Try again. If it happens again, the registry or a proxy is sending other contents.",
            ));
        }
        let contents = archive::unpack(tarball, limits, wanted).map_err(|fault| {
            Problem::rejected(format!("Flect refused {release}: {fault}."), "Use another version or another package.")
        })?;
        write_whole(&self.path(release), &[tarball]).or_fail(format_args!("store {release}")).map(|()| contents)
    }

    fn path(&self, release: &Release) -> PathBuf {
        self.folder.join(format!("{}.tgz", release.digest()))
    }
}
