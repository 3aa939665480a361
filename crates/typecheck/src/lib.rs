//! Checks a revision's types with TypeScript's native compiler, which is fetched on first use.

use std::{path::PathBuf, sync::Arc};

use flect_packages::Registry;
use flect_protocol::{Diagnostic, Problem, Result, Tree};

pub struct TypeChecker;

impl TypeChecker {
    pub fn new(_cache: PathBuf, _registry: Arc<Registry>) -> Self {
        Self
    }

    pub async fn check(&self, _tree: &Tree) -> Result<Vec<Diagnostic>> {
        Err(Problem::unavailable("This build cannot check types.", "Run the build check instead."))
    }
}
