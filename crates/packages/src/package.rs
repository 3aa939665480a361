//! One version of one package, as its tarball.

use std::collections::BTreeMap;

use bytes::Bytes;
use flect_protocol::{Attempt, Result};

use crate::{Limits, archive};

pub struct Package {
    pub name: String,
    pub version: String,
    tarball: Bytes,
}

/// A package's files, by their paths inside it.
pub type Files = BTreeMap<String, Vec<u8>>;

impl Package {
    pub(crate) fn new(name: &str, version: &str, tarball: Bytes) -> Self {
        Self { name: name.into(), version: version.into(), tarball }
    }

    /// Unpacks only the files whose paths are `wanted`.
    pub fn files_where(&self, wanted: impl Fn(&str) -> bool) -> Result<Files> {
        archive::unpack(&self.tarball, &Limits::default(), wanted).or_fail(format_args!("unpack {}", self.name))
    }
}
