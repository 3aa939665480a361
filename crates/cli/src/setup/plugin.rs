//! OpenCode's plugin, a file that is wholly Flect's.

use std::{fs, io, path::Path};

use flect_protocol::InstallState;

use super::{Installable, MARK, read, replace};

pub(super) struct Plugin(String);

impl Plugin {
    pub fn new(executable: &Path) -> Self {
        let executable = serde_json::Value::from(executable.to_string_lossy()).to_string();
        Self(format!("// {MARK}\n{}", include_str!("opencode.js").replace("\"flect\"", &executable)))
    }
}

impl Installable for Plugin {
    fn state(&self, path: &Path) -> Result<InstallState, String> {
        match read(path).map_err(|error| format!("cannot be read: {error}"))? {
            None if !path.is_symlink() => Ok(InstallState::Absent),
            Some(text) if text == self.0 => Ok(InstallState::Installed),
            Some(text) if text.starts_with(&format!("// {MARK}")) => Ok(InstallState::Stale),
            _ => Err("is someone else's plugin".into()),
        }
    }

    fn install(&self, path: &Path) -> io::Result<()> {
        replace(path, &self.0)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }
}
