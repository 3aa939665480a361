//! One version of one package.

use std::{
    collections::BTreeMap,
    ops::Bound,
    sync::{Arc, Weak},
};

use bytes::Bytes;
use flect_protocol::{Attempt, Result};
use parking_lot::Mutex;

use crate::{Limits, archive};

pub struct Package {
    pub name: String,
    pub version: String,
    tarball: Bytes,
    /// Shared while anyone is reading, and freed after.
    unpacked: Mutex<Weak<Files>>,
}

/// A package's files, by their paths inside it.
#[derive(Debug, Default)]
pub struct Files(BTreeMap<String, Vec<u8>>);

impl Package {
    pub(crate) fn new(name: &str, version: &str, tarball: Bytes) -> Self {
        Self { name: name.into(), version: version.into(), tarball, unpacked: Mutex::default() }
    }

    pub fn files(&self) -> Result<Arc<Files>> {
        let mut unpacked = self.unpacked.lock();
        if let Some(files) = unpacked.upgrade() {
            return Ok(files);
        }
        let files = Arc::new(self.files_where(|_| true)?);
        *unpacked = Arc::downgrade(&files);
        Ok(files)
    }

    /// Unpacks only the files whose paths are `wanted`.
    pub fn files_where(&self, wanted: impl Fn(&str) -> bool) -> Result<Files> {
        let files = archive::unpack(&self.tarball, &Limits::default(), wanted);
        files.map(Files).or_fail(format_args!("unpack {}", self.name))
    }
}

impl Files {
    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.0.get(path).map(Vec::as_slice)
    }

    pub fn is_folder(&self, path: &str) -> bool {
        let prefix = format!("{path}/");
        let mut following = self.0.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        path.is_empty() || following.next().is_some_and(|(file, _)| file.starts_with(&prefix))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.0.iter().map(|(path, bytes)| (path.as_str(), bytes.as_slice()))
    }
}
