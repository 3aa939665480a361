//! npm packages: those that apps can import, what has been derived from them, and the client that fetches more.
//!
//! A package is its tarball. It is unpacked in memory when a file is first read, which is rare,
//! since what the compiler makes of it is kept on disk.

mod archive;
mod download;
mod limits;
mod npmrc;
mod package;
mod registry;
mod release;
mod store;

use std::{fs, io::Write, path::PathBuf, sync::Arc};

use bytes::Bytes;
pub use limits::Limits;
pub use package::{Files, Package};
pub use registry::Registry;
pub use release::Release;

pub struct Packages {
    available: Vec<Arc<Package>>,
    derived: PathBuf,
}

impl Packages {
    /// `cache` may be deleted at any time.
    pub fn new(cache: PathBuf) -> Self {
        let available = flect_embedded::PACKAGES
            .iter()
            .map(|shipped| Arc::new(Package::new(shipped.name, shipped.version, Bytes::from_static(shipped.tarball))))
            .collect();
        Self { available, derived: cache.join("derived") }
    }

    pub fn find(&self, name: &str) -> Option<Arc<Package>> {
        self.available.iter().find(|package| package.name == name).cloned()
    }

    /// Something made from a package earlier. `key` is a file name.
    pub fn derived(&self, key: &str) -> Option<Vec<u8>> {
        fs::read(self.derived.join(key)).ok()
    }

    /// Failing to keep it only means making it again, so failure is not reported.
    pub fn keep_derived(&self, key: &str, bytes: &[u8]) {
        let _ = fs::create_dir_all(&self.derived).and_then(|()| {
            let mut file = tempfile::NamedTempFile::new_in(&self.derived)?;
            file.write_all(bytes)?;
            Ok(file.persist(self.derived.join(key))?)
        });
    }
}

/// Splits `@scope/name/sub/path` into the package's name and the rest, which is empty or starts with `/`.
pub fn split_specifier(specifier: &str) -> (&str, &str) {
    let slash = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    specifier.split_at(slash.map_or(specifier.len(), |(index, _)| index))
}
