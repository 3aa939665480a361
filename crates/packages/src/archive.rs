//! Reads a tarball, and refuses it whole unless it holds only plain files that stay inside the package.

use std::{
    collections::BTreeMap,
    io::{self, Read},
};

use flate2::bufread::GzDecoder;
use flect_protocol::limits::shorten;
use tar::EntryType;

use crate::Limits;

/// Each completes a sentence about a tarball.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it is corrupt ({})", shorten(&.0.to_string(), 120).escape_debug())]
    Corrupt(#[from] io::Error),
    #[error("it holds no files")]
    Empty,
    #[error("its path {:?} leads outside the package", shorten(.0, 120))]
    Escapes(String),
    #[error("its path {:?} is a link or a special file", shorten(.0, 120))]
    NotPlain(String),
    #[error("it unpacks to more than {0} bytes")]
    TooLarge(u64),
    #[error("it holds more than {0} files")]
    TooMany(usize),
}

pub type Contents = BTreeMap<String, Vec<u8>>;

/// Checks every entry, and returns the `wanted` ones by their paths inside the package.
pub fn unpack(tarball: &[u8], limits: &Limits, wanted: impl Fn(&str) -> bool) -> Result<Contents, Fault> {
    // Bounding the stream, rather than each file, also bounds the long names that `tar` reads into memory.
    let mut stream = GzDecoder::new(tarball).take(limits.unpacked_bytes.saturating_add(1));
    let contents = read_entries(&mut stream, limits, wanted);
    if stream.limit() == 0 { Err(Fault::TooLarge(limits.unpacked_bytes)) } else { contents }
}

fn read_entries(stream: &mut impl Read, limits: &Limits, wanted: impl Fn(&str) -> bool) -> Result<Contents, Fault> {
    let mut contents = Contents::new();
    let mut has_files = false;
    for (index, entry) in tar::Archive::new(&mut *stream).entries()?.enumerate() {
        if index == limits.entries {
            return Err(Fault::TooMany(limits.entries));
        }
        let mut entry = entry?;
        let written = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let Some(path) = path_in_package(&written) else { return Err(Fault::Escapes(written)) };
        match entry.header().entry_type() {
            EntryType::Regular | EntryType::Continuous if !path.is_empty() => has_files = true,
            EntryType::Regular | EntryType::Continuous | EntryType::Directory | EntryType::XGlobalHeader => continue,
            _ => return Err(Fault::NotPlain(written)),
        }
        if wanted(&path) {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            contents.insert(path, bytes);
        }
    }
    // gzip's checksum comes last.
    io::copy(stream, &mut io::sink())?;
    if has_files { Ok(contents) } else { Err(Fault::Empty) }
}

/// npm puts everything in one top folder, usually but not always called `package`.
fn path_in_package(written: &str) -> Option<String> {
    let parts: Vec<_> = written.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let escapes = written.starts_with('/') || written.contains(['\\', '\0']) || parts.contains(&"..");
    (!escapes).then(|| parts.get(1..).unwrap_or_default().join("/"))
}
