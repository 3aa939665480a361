//! Checks a Git pack's sizes before libgit2 unpacks it, which would allocate whatever a delta says that it needs.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use flate2::bufread::ZlibDecoder;
use flect_protocol::limits::MAX_FILE_BYTES;

const MAX_OBJECTS: usize = 1_000_000;
/// For all versions of all files.
const MAX_UNPACKED_BYTES: u64 = 4 << 30;
const OFFSET_DELTA: u8 = 6;
const NAMED_DELTA: u8 = 7;

/// Each reads as a clause about whatever holds the pack.
#[derive(Debug, thiserror::Error)]
pub enum Excess {
    #[error("its repository has more than the limit of {MAX_OBJECTS} objects")]
    Objects,
    #[error("it holds a file that is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    File,
    #[error("with its history it is larger than the limit of {} GiB", MAX_UNPACKED_BYTES >> 30)]
    Total,
    #[error("its repository is truncated or damaged")]
    Damaged(#[from] io::Error),
    #[error("its download could not be read back to check its size: {0}")]
    Unreadable(io::Error),
}

pub fn require_bounded_pack(mut pack: impl BufRead) -> Result<(), Excess> {
    let mut total = 0;
    (0..object_count(&mut pack)?).try_for_each(|_| weigh_object(&mut pack, &mut total))
}

/// Follows a pack as libgit2 downloads it. No delta is applied until all of its objects have arrived.
pub(super) struct Download {
    folder: PathBuf,
    pack: Option<BufReader<File>>,
    weighed: usize,
    total: u64,
}

impl Download {
    /// `repository` is a Git folder, which need not exist yet.
    pub fn to(repository: PathBuf) -> Self {
        Self { folder: repository.join("objects/pack"), pack: None, weighed: 0, total: 0 }
    }

    pub fn require_bounded(&mut self, arrived: usize) -> Result<(), Excess> {
        if arrived <= self.weighed {
            return Ok(());
        }
        let pack = match &mut self.pack {
            Some(pack) => pack,
            empty => {
                let mut pack = BufReader::new(unfinished_pack(&self.folder).map_err(Excess::Unreadable)?);
                object_count(&mut pack)?;
                empty.insert(pack)
            }
        };
        // This drops what was read ahead, which may have been the padding after what had arrived.
        let position = pack.stream_position()?;
        pack.seek(SeekFrom::Start(position))?;
        (std::mem::replace(&mut self.weighed, arrived)..arrived).try_for_each(|_| weigh_object(pack, &mut self.total))
    }
}

/// Only a finished pack has an ending to its name.
fn unfinished_pack(folder: &Path) -> io::Result<File> {
    let mut paths = fs::read_dir(folder)?.filter_map(|entry| Some(entry.ok()?.path()));
    File::open(paths.find(|path| path.extension().is_none()).ok_or(io::ErrorKind::NotFound)?)
}

fn object_count(pack: &mut impl Read) -> Result<usize, Excess> {
    let [b'P', b'A', b'C', b'K', _, _, _, _, count @ ..] = next::<12>(pack)? else { return Err(damaged().into()) };
    Some(u32::from_be_bytes(count) as usize).filter(|count| *count <= MAX_OBJECTS).ok_or(Excess::Objects)
}

fn weigh_object(pack: &mut impl BufRead, total: &mut u64) -> Result<(), Excess> {
    let [first] = next(pack)?;
    let high = if first & 0x80 == 0 { 0 } else { number(pack)? };
    let (kind, stored) = (first >> 4 & 7, high.saturating_mul(16) | u64::from(first & 15));
    match kind {
        OFFSET_DELTA => drop(number(pack)?),
        NAMED_DELTA => drop(next::<20>(pack)?),
        _ => {}
    }
    let mut content = ZlibDecoder::new(pack).take(stored.saturating_add(1));
    // A delta starts with the sizes of its source and of its result.
    let size = if kind >= OFFSET_DELTA { number(&mut content).and(number(&mut content))?.max(stored) } else { stored };
    *total = size.saturating_add(*total);
    if size > MAX_FILE_BYTES as u64 {
        return Err(Excess::File);
    }
    if *total > MAX_UNPACKED_BYTES {
        return Err(Excess::Total);
    }
    io::copy(&mut content, &mut io::sink())?;
    if content.limit() == 1 { Ok(()) } else { Err(damaged().into()) }
}

/// Seven bits to a byte, lowest first.
fn number(source: &mut impl Read) -> io::Result<u64> {
    let mut value = 0;
    for shift in (0..63).step_by(7) {
        let [byte] = next(source)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Ok(value);
        }
    }
    Err(damaged())
}

fn next<const BYTES: usize>(source: &mut impl Read) -> io::Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    source.read_exact(&mut bytes).map(|()| bytes)
}

fn damaged() -> io::Error {
    io::ErrorKind::InvalidData.into()
}
