//! The link `~/.local/bin/flect`.

use std::{
    fs, io,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use flect_protocol::InstallState;

use super::Installable;

pub(super) struct Link {
    pub executable: PathBuf,
}

impl Installable for Link {
    fn state(&self, path: &Path) -> Result<InstallState, String> {
        let is_in_a_flect_bundle = |target: &Path| {
            let bundle = crate::bundle_of(target).and_then(Path::file_name);
            target.ends_with("flect") && bundle.is_some_and(|name| name.to_string_lossy().starts_with("Flect"))
        };
        match fs::read_link(path) {
            Ok(_) if fs::canonicalize(path).is_ok_and(|target| target == self.executable) => {
                Ok(InstallState::Installed)
            }
            Ok(target) if is_in_a_flect_bundle(&target) => Ok(InstallState::Stale),
            Ok(target) => Err(format!("is a link to {}", target.display())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(InstallState::Absent),
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => Err("is not a link".into()),
            Err(error) => Err(format!("cannot be read: {error}")),
        }
    }

    fn install(&self, path: &Path) -> io::Result<()> {
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        fs::create_dir_all(folder)?;
        let draft = tempfile::Builder::new().make_in(folder, |draft| symlink(&self.executable, draft))?;
        Ok(draft.persist(path)?)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn advice(&self, path: &Path) -> Option<String> {
        let (folder, search_path) = (path.parent()?, std::env::var_os("PATH").unwrap_or_default());
        let is_on_path = std::env::split_paths(&search_path).any(|place| place == folder);
        (!is_on_path).then(|| format!("If your shell cannot find flect, add {} to its PATH.", folder.display()))
    }
}
