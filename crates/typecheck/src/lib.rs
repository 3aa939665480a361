//! Checks a revision's types with TypeScript's native compiler, which is fetched on first use.
//!
//! The compiler is given a list of files and told to load no others, so nothing outside the revision can reach
//! a diagnostic, however an import is spelled.

mod declarations;
mod imports;
mod output;
mod packages;
mod process;
mod project;
mod sources;
mod toolchain;
mod tsconfig;

use std::{path::PathBuf, sync::Arc, time::Duration};

use flect_packages::{Dependencies, Registry};
use flect_protocol::{Attempt, Diagnostic, Result, Tree};

use crate::{packages::Typings, project::Project, sources::Sources, toolchain::Toolchain};

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// What a tree can import besides its own files.
pub struct Surroundings {
    pub packages: Arc<Dependencies>,
    /// The text of a declaration file.
    pub declarations: String,
}

pub struct TypeChecker {
    toolchain: Toolchain,
    runs: PathBuf,
    time_limit: Duration,
}

impl TypeChecker {
    /// Does no I/O. `cache` may be deleted at any time, and shared between processes.
    pub fn new(cache: PathBuf, registry: Arc<Registry>) -> Self {
        let folder = cache.join("typecheck");
        Self {
            toolchain: Toolchain::new(folder.join("tools"), registry),
            runs: folder.join("runs"),
            time_limit: TIME_LIMIT,
        }
    }

    /// How long the compiler may run. Downloads have the registry's limits instead.
    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// The tree's type errors, by path, line and column. Dropping the future stops the download or the compiler.
    ///
    /// Without `surroundings`, only the packages that ship inside Flect have types.
    pub async fn check(&self, tree: &Tree, surroundings: Option<Surroundings>) -> Result<Vec<Diagnostic>> {
        let tree = tree.clone();
        let sources = blocking(move || Ok(Sources::gather(tree))).await?;
        if sources.files.is_empty() {
            return Ok(sources.faults);
        }
        let (packages, declarations) = surroundings.map(|it| (it.packages, it.declarations)).unzip();
        let mut typings = Typings::gather(&sources.packages, packages).await?;
        typings.files.extend(declarations.map(|text| (".flect/surroundings.d.ts".into(), text.into_bytes())));
        let tools = self.toolchain.provide(&typings.pinned).await?;
        let (runs, untyped) = (self.runs.clone(), typings.untyped.clone());
        let project =
            blocking(move || Project::write(&runs, sources, &tools, &typings).or_fail("prepare the type check"))
                .await?;
        process::run(project.command(), self.time_limit, move |outcome| {
            output::diagnostics(&outcome, &project, &untyped)
        })
        .await
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.or_fail("finish the type check")?
}
