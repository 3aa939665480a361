//! A package's files, ready to be read one at a time.
//!
//! They are kept in one file of the cache: the length of an index, the index, and each file's bytes.
//! So a start decompresses nothing, and holds in memory only the files that the app uses.

use std::{collections::BTreeMap, fs::File, io::Read, ops::Bound, os::unix::fs::FileExt, path::PathBuf};

use bytes::Bytes;
use flect_protocol::{Attempt, Problem, Result};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Limits, archive, write_whole};

/// The ending of such a file's name. Change it with the layout, or with `is_used`.
pub(crate) const FORMAT: &str = "files1";
const MAX_INDEX_BYTES: u64 = 64 << 20;

/// Each file's offset after the index, its length and its checksum.
type Index = BTreeMap<String, (u64, usize, u64)>;

pub struct Unpacked {
    /// `name@version`.
    pub id: String,
    /// Its package.json.
    pub manifest: Value,
    index: Index,
    start: u64,
    source: Draft,
}

pub(crate) struct Draft {
    pub name: String,
    pub id: String,
    pub path: PathBuf,
    /// The tarball, if this computer has it.
    pub tarball: Box<dyn Fn() -> Option<Bytes> + Send + Sync>,
}

/// The rest is for people and for the type check, and is most of the bytes.
pub(crate) fn is_used(path: &str) -> bool {
    ![".map", ".d.ts", ".d.mts", ".d.cts", ".flow", ".md", ".node"].iter().any(|ending| path.ends_with(ending))
}

impl Draft {
    /// Gives itself back if the package has to be downloaded.
    pub fn open(self) -> Result<Unpacked, Self> {
        match self.read_index().or_else(|| self.write(&self.contents()?).ok()) {
            Some(index) => Ok(self.finish(index)),
            None => Err(self),
        }
    }

    pub fn fill(self, contents: &archive::Contents) -> Result<Unpacked> {
        self.write(contents).map(|index| self.finish(index))
    }

    pub fn lost(&self) -> Problem {
        let help = "Check that the disk has room, then reload the app.";
        Problem::unavailable(format!("Flect could not keep the files of {} in its cache.", self.id), help)
    }

    fn finish(self, (index, start): (Index, u64)) -> Unpacked {
        let mut unpacked = Unpacked { id: self.id.clone(), manifest: Value::Null, index, start, source: self };
        let manifest = unpacked.read("package.json").ok().flatten().unwrap_or_default();
        unpacked.manifest =
            serde_json::from_str(String::from_utf8_lossy(&manifest).trim_start_matches('\u{feff}')).unwrap_or_default();
        unpacked
    }

    fn contents(&self) -> Option<archive::Contents> {
        archive::unpack(&(self.tarball)()?, &Limits::default(), is_used).ok()
    }

    fn read_index(&self) -> Option<(Index, u64)> {
        let (mut file, mut length, mut index) = (File::open(&self.path).ok()?, [0; 8], Vec::new());
        file.read_exact(&mut length).ok()?;
        file.take(u64::from_le_bytes(length).min(MAX_INDEX_BYTES)).read_to_end(&mut index).ok()?;
        Some((serde_json::from_slice(&index).ok()?, (length.len() + index.len()) as u64))
    }

    fn write(&self, contents: &archive::Contents) -> Result<(Index, u64)> {
        let (mut index, mut offset) = (Index::new(), 0);
        for (path, bytes) in contents {
            index.insert(path.clone(), (offset, bytes.len(), xxh3_64(bytes)));
            offset += bytes.len() as u64;
        }
        let json = serde_json::to_vec(&index).or_fail("list a package's files")?;
        let length = (json.len() as u64).to_le_bytes();
        let parts: Vec<&[u8]> = [&length[..], &json].into_iter().chain(contents.values().map(Vec::as_slice)).collect();
        write_whole(&self.path, &parts).or_fail(format_args!("unpack {}", self.id))?;
        Ok((index, (length.len() + json.len()) as u64))
    }
}

impl Unpacked {
    pub fn name(&self) -> &str {
        &self.source.name
    }

    pub fn version(&self) -> &str {
        &self.id[self.name().len() + 1..]
    }

    /// It differs between files that differ.
    pub fn checksum(&self, path: &str) -> Option<u64> {
        self.index.get(path).map(|(_, _, checksum)| *checksum)
    }

    pub fn is_folder(&self, path: &str) -> bool {
        let prefix = format!("{path}/");
        let mut following = self.index.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        path.is_empty() || following.next().is_some_and(|(file, _)| file.starts_with(&prefix))
    }

    /// `None` if it has no such file. A cache that is gone or damaged is made again.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Some(&(offset, length, checksum)) = self.index.get(path) else { return Ok(None) };
        let read = || {
            let mut bytes = vec![0; length];
            File::open(&self.source.path).ok()?.read_exact_at(&mut bytes, self.start + offset).ok()?;
            (xxh3_64(&bytes) == checksum).then_some(bytes)
        };
        let remake = || {
            let _ = std::fs::remove_file(&self.source.path);
            self.source.write(&self.source.contents()?).ok().and_then(|_| read())
        };
        read().or_else(remake).map(Some).ok_or_else(|| self.source.lost())
    }

    /// The whole tarball, for the files that are not kept here.
    pub fn tarball(&self) -> Option<crate::Package> {
        Some(crate::Package::new(self.name(), self.version(), (self.source.tarball)()?))
    }
}
