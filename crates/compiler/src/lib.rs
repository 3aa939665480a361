//! Turns a revision's files into modules, style sheets and pages, or into diagnostics.
//!
//! The compiler never reads the disk. It caches by content, so any revision can follow any other,
//! and an edit that keeps a module's imports and exports costs only that module.

mod build;
mod bundle;
mod classes;
mod document;
mod graph;
mod link;
mod page;
mod resolve;
mod script;
mod style;
mod text;
mod unit;

use std::sync::{Arc, OnceLock};

pub use build::{Build, Update};
use flect_packages::Packages;
use flect_protocol::{
    Attempt, Diagnostic, DiagnosticKind, INTERFACE_FILE, Result, Tree, WorkspacePath, limits::MAX_DIAGNOSTICS,
};
pub use text::StaticText;

use crate::{graph::Graph, style::Styles, unit::Units};

pub const HOME_PAGE: &str = "index.html";
/// Starts the query of each file address that the compiler writes.
pub const VERSION_QUERY: &str = "flect=";

/// The file that an app starts from: its home page, or else an interface document.
pub fn home(tree: &Tree) -> Option<&WorkspacePath> {
    [HOME_PAGE, INTERFACE_FILE].into_iter().find_map(|name| Some(tree.get_key_value(name)?.0))
}

pub fn is_document(tree: &Tree) -> bool {
    home(tree).is_some_and(|home| home.as_str() == INTERFACE_FILE)
}

pub enum Outcome {
    /// There is no page to build yet.
    Empty,
    Ready(Arc<Build>),
    /// Broken source is an ordinary outcome, not an error.
    Broken(Vec<Diagnostic>),
}

/// What all workspaces' compilers share.
pub struct Toolchain {
    packages: Packages,
    threads: rayon::ThreadPool,
    /// rolldown recurses on its runtime's threads, so it gets one with large stacks.
    bundler: OnceLock<std::io::Result<tokio::runtime::Runtime>>,
}

impl Toolchain {
    pub fn new(packages: Packages) -> Result<Arc<Self>> {
        // The extra threads spend their time waiting for the bundler.
        let count = std::thread::available_parallelism().map_or(2, usize::from) + 2;
        let threads = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(script::STACK_BYTES).build();
        Ok(Arc::new(Self { packages, threads: threads.or_fail("start the compiler")?, bundler: OnceLock::new() }))
    }
}

impl Drop for Toolchain {
    fn drop(&mut self) {
        if let Some(Ok(runtime)) = self.bundler.take() {
            runtime.shutdown_background();
        }
    }
}

/// One workspace's compiler. Its calls block.
pub struct Compiler {
    toolchain: Arc<Toolchain>,
    units: Units,
    styles: Styles,
    /// The last graph that linked.
    graph: Option<Graph>,
}

impl Compiler {
    pub fn new(toolchain: Arc<Toolchain>) -> Self {
        Self {
            units: Units::new(Arc::clone(&toolchain)),
            styles: Styles::new(Arc::clone(&toolchain)),
            toolchain,
            graph: None,
        }
    }

    pub fn build(&mut self, tree: &Tree) -> Outcome {
        if home(tree).is_none() {
            let has_source = tree
                .keys()
                .any(|path| [".tsx", ".ts", ".jsx", ".js", ".html"].iter().any(|ending| path.ends_with(ending)));
            let missing = || {
                Diagnostic::error(
                    DiagnosticKind::Link,
                    format!("There is no {HOME_PAGE} at the top of the app's folder."),
                )
            };
            return if has_source { Outcome::Broken(vec![missing()]) } else { Outcome::Empty };
        }
        let (units, styles) = (&self.units, &self.styles);
        let graph = self.toolchain.threads.install(|| {
            let patched = self.graph.as_ref().and_then(|graph| graph.patched(tree, units));
            patched.map_or_else(|| Graph::walk(tree, units, styles), Ok)
        });
        let built = graph.and_then(|graph| {
            let graph = self.graph.insert(graph);
            let styles = self.styles.render(tree, &graph.sheets, &self.units.classes.lock())?;
            Ok(Build::new(graph.clone(), styles))
        });
        match built {
            Ok(build) => Outcome::Ready(Arc::new(build)),
            Err(mut diagnostics) => {
                diagnostics.sort_by(|a, b| {
                    (&a.path, a.line, a.column, &a.message).cmp(&(&b.path, b.line, b.column, &b.message))
                });
                diagnostics.dedup();
                diagnostics.truncate(MAX_DIAGNOSTICS);
                Outcome::Broken(diagnostics)
            }
        }
    }
}
