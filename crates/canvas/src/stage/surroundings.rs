//! Gives the compiler, which never reads the disk, what it needs from a workspace besides a revision.

use std::{collections::BTreeMap, sync::Arc};

use flect_compiler::{Context, Host, Toolchain};
use flect_protocol::{File, Result, WorkspaceId, WorkspacePath};
use flect_workspace::{Surroundings, Workspace};

pub(super) fn context(workspace: &Workspace, toolchain: Arc<Toolchain>) -> Result<Arc<Context>> {
    Ok(Context::new(
        toolchain,
        Around(Arc::clone(&workspace.surroundings), workspace.id),
        workspace.surroundings.pins()?,
    ))
}

struct Around(Arc<Surroundings>, WorkspaceId);

impl Host for Around {
    fn name(&self) -> Option<String> {
        Some(self.1.to_string())
    }

    fn ignored_file(&self, path: &WorkspacePath) -> Option<File> {
        self.0.ignored_file(path)
    }

    fn paths_in(&self, folder: &WorkspacePath) -> Vec<WorkspacePath> {
        self.0.paths_in(folder)
    }

    fn variables(&self, folder: &str, production: bool) -> BTreeMap<String, String> {
        self.0.variables(folder, production)
    }

    fn keep_pins(&self, pins: &[(String, String)]) -> Result<()> {
        self.0.keep_pins(pins)
    }
}
