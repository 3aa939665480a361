//! Turns a revision's files into modules, style sheets and pages, or into diagnostics.
//!
//! The compiler never reads the disk. It caches by content, so any revision can follow any other,
//! and an edit that keeps a module's imports and exports costs only that module.

mod additions;
mod ahead;
mod barrel;
mod build;
mod bundle;
mod classes;
mod context;
mod document;
mod export;
mod files;
mod generated;
mod glob;
mod graph;
mod link;
mod loader;
mod mentions;
mod page;
mod patience;
mod project;
mod resolve;
mod script;
mod source;
mod style;
mod text;
mod unit;
mod walk;

use std::sync::Arc;

pub use ahead::Ahead;
pub use build::{Build, Update};
pub use context::{Context, Host, Toolchain};
pub use export::{Bundle, PRODUCTS_NOTE, naming};
use flect_protocol::{Diagnostic, INTERFACE_FILE, ProjectReport, Tree, limits::MAX_DIAGNOSTICS};
pub use patience::Patience;
pub use project::Project;
pub use style::sheet_pieces;
pub use text::StaticText;

use crate::{
    files::{Files, Mode},
    graph::Graph,
    mentions::Mentions,
    style::Styles,
    unit::Units,
};

pub const HOME_PAGE: &str = "index.html";
/// Starts the query of each file address that the compiler writes.
pub const VERSION_QUERY: &str = "flect=";

/// Whether it is drawn from an interface document, and has no code of its own.
pub fn is_document(tree: &Tree) -> bool {
    tree.contains_key(INTERFACE_FILE) && !tree.contains_key(HOME_PAGE)
}

/// Whether there is nothing to build yet.
pub fn is_empty(tree: &Tree) -> bool {
    let endings = [".tsx", ".ts", ".jsx", ".js", ".html", ".vue", ".svelte", ".astro"];
    !is_document(tree) && !tree.keys().any(|path| endings.iter().any(|ending| path.ends_with(ending)))
}

pub enum Outcome {
    /// There is no page to build yet.
    Empty,
    Ready(Arc<Build>),
    /// Broken source is an ordinary outcome, not an error.
    Broken(Vec<Diagnostic>),
}

/// One workspace's compiler. Its calls block.
pub struct Compiler {
    context: Arc<Context>,
    pub patience: Patience,
    mode: Mode,
    units: Units,
    styles: Styles,
    mentions: Mentions,
    /// The last graph that linked.
    graph: Option<Graph>,
    project: Option<Arc<Project>>,
}

impl Compiler {
    pub fn new(context: Arc<Context>) -> Self {
        Self::in_mode(context, Mode::CANVAS)
    }

    fn in_mode(context: Arc<Context>, mode: Mode) -> Self {
        Self {
            context,
            mode,
            units: Units::default(),
            styles: Styles::default(),
            mentions: Mentions::default(),
            patience: Patience::default(),
            graph: None,
            project: None,
        }
    }

    pub fn build(&mut self, tree: &Tree) -> Outcome {
        if !tree.contains_key(HOME_PAGE) && is_empty(tree) {
            (self.project, self.graph) = (None, None);
            return Outcome::Empty;
        }
        let built = self.try_build(tree);
        match built.and_then(|build| self.context.keep_pins().map(|()| build).map_err(|fault| vec![fault])) {
            Ok(build) => Outcome::Ready(Arc::new(build)),
            Err(mut diagnostics) => {
                diagnostics.sort_by(|a, b| {
                    (&a.path, a.line, a.column, &a.message).cmp(&(&b.path, b.line, b.column, &b.message))
                });
                diagnostics.dedup();
                diagnostics.extend(self.project.iter().flat_map(|project| project.warnings.iter().cloned()));
                diagnostics.truncate(MAX_DIAGNOSTICS);
                Outcome::Broken(diagnostics)
            }
        }
    }

    /// Has the next build look again at all that is not in the revision.
    pub fn forget_surroundings(&mut self) {
        self.context.forget_variables();
        self.graph = None;
    }

    /// On the tree that was built last.
    pub fn report(&self) -> ProjectReport {
        let packages = self.graph.as_ref().map(|graph| graph.packages.as_slice()).unwrap_or_default();
        self.project.as_ref().map(|project| project.report(packages)).unwrap_or_default()
    }

    fn try_build(&mut self, tree: &Tree) -> Result<Build, Vec<Diagnostic>> {
        let project = self.context.project_for(tree, self.mode.production).map_err(|fault| vec![fault])?;
        let previous = self.project.replace(Arc::clone(&project));
        if let Some(previous) = previous.filter(|previous| !Arc::ptr_eq(previous, &project)) {
            self.graph = None;
            self.units.change_project(previous.scripts != project.scripts);
            self.styles.change_project();
        }
        project.require_runnable(tree).map_err(|fault| vec![fault])?;
        project.dependencies.forget_failures();

        let (units, styles, threads) = (&self.units, &self.styles, &self.context.toolchain.threads);
        let graph = match threads.install(|| self.graph.as_ref()?.patched(tree, units)) {
            Some(patched) => patched,
            None => walk::app(Files::new(&self.context, project, tree, self.mode, &self.patience), units, styles)?,
        };
        let graph = self.graph.insert(graph);
        self.mentions.gather(graph, &mut units.classes.lock());
        let styles = threads.install(|| styles.render(&graph.files, &graph.sheets, &units.classes.lock()))?;
        Ok(Build::new(graph.clone(), styles))
    }
}
