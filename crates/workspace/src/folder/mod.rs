//! A workspace's folder on disk. Links are never followed, in reading or in writing.

mod checkout;
mod ignores;

use std::{
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use flect_protocol::{
    Attempt, File, Problem, Result, Tree, WorkspacePath, files_under,
    limits::{MAX_FILE_BYTES, MAX_WORKSPACE_BYTES, MAX_WORKSPACE_FILES},
};
use rayon::prelude::*;

use self::ignores::Ignores;
pub(crate) use self::ignores::is_secret;
use crate::file;

pub(crate) type Watch = Box<dyn FnMut(&Path) -> Result<()> + Send + Sync>;

pub(crate) struct Folder {
    pub root: PathBuf,
    ignores: Ignores,
    /// Hears of each folder just before it is read, so that no later change to it is missed.
    watch: Watch,
}

impl Folder {
    pub fn new(root: PathBuf, watch: Watch) -> Self {
        Self { ignores: Ignores::new(root.clone()), root, watch }
    }

    pub fn is_hidden(&mut self, path: &str) -> bool {
        self.ignores.hides(path, false)
    }

    /// The branch that is checked out, if the folder is inside a Git repository of the person's own.
    pub fn branch(&self) -> Option<String> {
        let git = self.root.ancestors().map(|folder| folder.join(".git")).find(|git| git.exists())?;
        // In a linked work tree, `.git` is a file that points to the real place.
        let git = match fs::read_to_string(&git) {
            Ok(pointer) => git.with_file_name(pointer.strip_prefix("gitdir:")?.trim()),
            Err(_) => git,
        };
        Some(fs::read_to_string(git.join("HEAD")).ok()?.trim().to_owned())
    }

    pub fn require_present(&self) -> Result<()> {
        if self.root.is_dir() {
            return Ok(());
        }
        Err(Problem::unavailable(
            format!("The folder {} is gone, so the app is shown as it last was.", self.root.display()),
            "Put the folder back, then open the app again.",
        ))
    }

    /// `tree`, with each of `paths` as it now is on disk. A path may be a folder; "" is the whole workspace.
    pub fn refresh<'a>(&mut self, tree: &Tree, paths: impl IntoIterator<Item = &'a str>) -> Result<Tree> {
        self.require_present()?;
        let mut paths: Vec<&str> = paths.into_iter().collect();
        if paths.iter().any(|path| path.is_empty() || path.rsplit('/').next() == Some(".gitignore")) {
            self.ignores = Ignores::new(self.root.clone());
            paths = vec![""];
        }
        let (mut found, mut gone) = (Vec::new(), Vec::new());
        for path in paths {
            gone.extend(tree.get_key_value(path).into_iter().chain(files_under(tree, path)).map(|(path, _)| path));
            if let Some(kind) = self.kind_of(path)
                && !self.ignores.hides(path, kind.is_dir())
            {
                self.collect(path, kind, &mut found)?;
            }
        }

        let total_bytes = AtomicUsize::new(0);
        let read = |path: WorkspacePath| -> Result<_> {
            let file = self.read(&path)?;
            let bytes = file.as_ref().map_or(0, |file| file.bytes.len());
            if total_bytes.fetch_add(bytes, Ordering::Relaxed) > MAX_WORKSPACE_BYTES {
                return Err(self.too_large(format_args!("{} MiB", MAX_WORKSPACE_BYTES >> 20)));
            }
            Ok(file.map(|file| (path, file)))
        };
        let files: Vec<_> = found.into_par_iter().with_min_len(16).map(read).collect::<Result<_>>()?;
        let files: std::collections::HashMap<_, _> = files.into_iter().flatten().collect();

        let mut fresh = tree.clone();
        for path in gone.into_iter().filter(|path| !files.contains_key(*path)) {
            fresh.remove(path);
        }
        fresh.extend(files.into_iter().filter(|(path, file)| tree.get(path) != Some(file)));
        Ok(fresh)
    }

    /// What is at `path`, unless it is missing or lies behind a link.
    fn kind_of(&self, path: &str) -> Option<fs::FileType> {
        let kind = |path: &str| Some(fs::symlink_metadata(self.root.join(path)).ok()?.file_type());
        parents(path).all(|parent| kind(parent).is_some_and(|kind| kind.is_dir())).then(|| kind(path))?
    }

    fn collect(&mut self, path: &str, kind: fs::FileType, found: &mut Vec<WorkspacePath>) -> Result<()> {
        if kind.is_file() {
            found.extend(WorkspacePath::new(path).ok());
            if found.len() > MAX_WORKSPACE_FILES {
                return Err(self.too_large(format_args!("{MAX_WORKSPACE_FILES} files")));
            }
        } else if kind.is_dir() {
            let folder = self.root.join(path);
            (self.watch)(&folder)?;
            let entries = match fs::read_dir(&folder) {
                Err(error) if is_out_of_reach(&error) => return Ok(()),
                entries => entries.or_fail(format_args!("read {}", folder.display()))?,
            };
            for entry in entries.flatten() {
                let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type()) else { continue };
                let child = if path.is_empty() { name } else { format!("{path}/{name}") };
                if !self.ignores.excludes(&child, kind.is_dir()) {
                    self.collect(&child, kind, found)?;
                }
            }
        }
        Ok(())
    }

    /// `None` for a file that has gone, may not be read, or is too large to keep.
    fn read(&self, path: &WorkspacePath) -> Result<Option<File>> {
        let read = || -> io::Result<_> {
            let mut handle = fs::File::open(self.root.join(path.as_str()))?;
            let metadata = handle.metadata()?;
            if metadata.len() > MAX_FILE_BYTES as u64 {
                return Ok(None);
            }
            let mut bytes = Vec::with_capacity(metadata.len() as usize);
            io::Read::read_to_end(&mut handle, &mut bytes)?;
            Ok(Some(File { executable: metadata.permissions().mode() & 0o100 != 0, ..file(bytes.into()) }))
        };
        match read() {
            Err(error) if is_out_of_reach(&error) => Ok(None),
            outcome => outcome.or_fail(format_args!("read {path}")),
        }
    }

    fn too_large(&self, limit: std::fmt::Arguments) -> Problem {
        Problem::rejected(
            format!("{} holds more than {limit}.", self.root.display()),
            "Open the folder of one app, or list what it does not need in a .gitignore file.",
        )
    }
}

/// The folders above `path`, outermost first, without the workspace itself.
pub(crate) fn parents(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

fn is_out_of_reach(error: &io::Error) -> bool {
    use io::ErrorKind::{IsADirectory, NotADirectory, NotFound, PermissionDenied};
    matches!(error.kind(), NotFound | PermissionDenied | NotADirectory | IsADirectory)
}
