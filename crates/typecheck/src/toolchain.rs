//! The compiler and the declarations, unpacked from tarballs whose digests this executable was built with.
//!
//! Files left by an earlier run are compared with their tarball before they are used, and again if they change.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use flect_embedded::{DECLARATIONS, Pin, TYPESCRIPT};
use flect_packages::{Package, Registry, Release, split_specifier};
use flect_protocol::{Attempt, ErrorCode, Problem, Result};
use futures::future::{try_join, try_join_all};
use parking_lot::Mutex;

use crate::blocking;

const COMPILER: &str = "lib/tsc";

pub struct Toolchain {
    folder: PathBuf,
    registry: Arc<Registry>,
    installed: Mutex<HashMap<&'static str, Arc<Installed>>>,
}

/// What one check uses.
pub struct Tools {
    pub compiler: PathBuf,
    /// Each file's path below `node_modules`, and where it is now.
    pub declarations: BTreeMap<String, PathBuf>,
    /// Likewise; they tell the compiler which declarations an import means.
    pub manifests: BTreeMap<String, PathBuf>,
}

struct Installed {
    folder: PathBuf,
    /// When each file was last written, as of its comparison with the tarball.
    files: BTreeMap<String, SystemTime>,
}

impl Toolchain {
    pub fn new(folder: PathBuf, registry: Arc<Registry>) -> Self {
        Self { folder, registry, installed: Mutex::default() }
    }

    pub async fn provide(&self, wanted: &BTreeSet<String>) -> Result<Tools> {
        let compiler = TYPESCRIPT.as_ref().ok_or_else(|| {
            let message = "TypeScript has no native compiler for this kind of computer.";
            Problem::new(ErrorCode::Unsupported, message, "Run the build check instead.")
        })?;
        let files_in = |pin: &'static Pin| wanted.iter().filter(move |path| split_specifier(path).0 == pin.name);
        let pins: Vec<_> = DECLARATIONS.iter().filter(|pin| files_in(pin).next().is_some()).collect();
        let installs: Vec<_> = pins.iter().map(|pin| self.install(pin)).collect();
        let (compiler, packages) = try_join(self.install(compiler), try_join_all(installs)).await?;

        let (mut declarations, mut manifests) = (BTreeMap::new(), BTreeMap::new());
        for (pin, package) in pins.into_iter().zip(packages) {
            manifests.insert(format!("{}/package.json", pin.name), package.folder.join("package.json"));
            declarations.extend(files_in(pin).filter_map(|path| {
                let inside = split_specifier(path).1.trim_start_matches('/');
                package.files.contains_key(inside).then(|| (path.clone(), package.folder.join(inside)))
            }));
        }
        Ok(Tools { compiler: compiler.folder.join(COMPILER), declarations, manifests })
    }

    async fn install(&self, pin: &'static Pin) -> Result<Arc<Installed>> {
        let known = self.installed.lock().get(pin.name).cloned();
        if let Some(installed) = blocking(move || Ok(known.filter(|known| known.is_untouched()))).await? {
            return Ok(installed);
        }
        let release = Release::new(pin.name, pin.version, pin.integrity)?;
        let package = self.registry.fetch(&release).await?;
        let folder = self.folder.join(&release.digest()[..32]);
        let installed = Arc::new(blocking(move || Installed::unpack(&package, &folder)).await?);
        self.installed.lock().insert(pin.name, installed.clone());
        Ok(installed)
    }
}

impl Installed {
    fn unpack(package: &Package, folder: &Path) -> Result<Self> {
        let is_used = |path: &str| {
            [COMPILER, "package.json"].contains(&path) || path.ends_with(".d.ts") || path.ends_with(".d.mts")
        };
        let contents = package.files_where(is_used)?;
        let write = || -> io::Result<Self> {
            let mut files = BTreeMap::new();
            for (path, bytes) in contents.iter() {
                let file = folder.join(path);
                ensure(&file, bytes, if path == COMPILER { 0o700 } else { 0o600 })?;
                files.insert(path.to_owned(), fs::metadata(file)?.modified()?);
            }
            Ok(Self { folder: folder.canonicalize()?, files })
        };
        write().or_fail(format_args!("unpack {}", package.name))
    }

    fn is_untouched(&self) -> bool {
        let modified = |path| fs::metadata(self.folder.join(path)).and_then(|metadata| metadata.modified()).ok();
        self.files.iter().all(|(path, written)| modified(path) == Some(*written))
    }
}

/// Replaces the file in one step if it differs, since another check may be using it.
fn ensure(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let has_mode = fs::metadata(path).is_ok_and(|metadata| metadata.permissions().mode() & mode == mode);
    if has_mode && fs::read(path).is_ok_and(|present| present == bytes) {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(mode)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    // Closed first: a program that is open for writing cannot be started.
    Ok(file.into_temp_path().persist(path)?)
}
