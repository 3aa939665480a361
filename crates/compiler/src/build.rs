//! A finished build, and the scripts that bring it into a page.
//!
//! A page gets all modules in one script, as functions in the runtime's registry. That costs one
//! request however large the app is, and lets a module be replaced, or put back, in place.

use std::{collections::BTreeMap, fmt::Write, sync::Arc};

use flect_protocol::{File, Tree, WorkspacePath, changes};
use imbl::ordmap::DiffItem;

use crate::{
    graph::{Graph, Module},
    page,
    resolve::{self, Source},
    script,
    unit::quote,
};

pub struct Build {
    graph: Graph,
    styles: BTreeMap<WorkspacePath, Arc<str>>,
}

/// What a page that runs one build needs in order to run another.
pub struct Update {
    pub script: String,
    pub removed: Vec<String>,
    pub styles: Vec<(String, String)>,
}

impl Build {
    pub(crate) fn new(graph: Graph, styles: BTreeMap<WorkspacePath, Arc<str>>) -> Self {
        Self { graph, styles }
    }

    pub fn tree(&self) -> &Tree {
        &self.graph.tree
    }

    pub fn module_count(&self) -> usize {
        self.graph.modules.len()
    }

    /// The file that a URL's path names, at the top of the workspace or in `public/`.
    pub fn file(&self, url_path: &str) -> Option<(&WorkspacePath, &File)> {
        resolve::url(self.tree(), "", url_path)
    }

    /// The page for a URL's path, with `runtime` ahead of its own scripts. A path that names no file is a route of the home page.
    pub fn page(&self, url_path: &str, runtime: &str) -> Option<String> {
        let (path, file) = self.shown_at(url_path)?;
        match self.graph.pages.get(path) {
            Some(page) => Some([&page.html.0, runtime, &page.html.1].concat()),
            // Only a script leads here. Without the runtime, what the page stores would be lost.
            None if path.ends_with(".html") => page::as_written(&file.text(), runtime),
            None => None,
        }
    }

    fn shown_at(&self, url_path: &str) -> Option<(&WorkspacePath, &File)> {
        // A document's page is trusted to hold no code but Flect's, so there is no other.
        let linked = resolve::link(self.tree(), "", url_path).filter(|_| !crate::is_document(self.tree()));
        linked.or_else(|| self.tree().get_key_value(crate::home(self.tree())?))
    }

    pub fn styles(&self) -> Vec<(String, String)> {
        self.styles.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect()
    }

    /// Defines every module.
    pub fn script(&self) -> String {
        define(self.graph.modules.iter())
    }

    /// `None` if the page has to load again. `fetched` says whether it has asked for a file by URL.
    pub fn update_from(&self, running: &Self, fetched: impl Fn(&WorkspacePath) -> bool) -> Option<Update> {
        let same_pages = Arc::ptr_eq(&self.graph.pages, &running.graph.pages)
            || running
                .graph
                .pages
                .iter()
                .all(|(path, page)| self.graph.pages.get(path).is_some_and(|new| new.html == page.html));
        let is_page = |path: &WorkspacePath| path.ends_with(".html") && running.tree().contains_key(path);
        if !same_pages
            || changes(running.tree(), self.tree()).any(|change| is_page(change.path) || fetched(change.path))
        {
            return None;
        }
        let (mut defined, mut removed) = (Vec::new(), Vec::new());
        for item in running.graph.modules.diff(&self.graph.modules) {
            match item {
                DiffItem::Add(source, module) | DiffItem::Update { new: (source, module), .. } => {
                    defined.push((source, module))
                }
                DiffItem::Remove(source, _) => removed.push(source.id()),
            }
        }
        removed.extend(running.styles.keys().filter(|path| !self.styles.contains_key(*path)).map(ToString::to_string));
        let styles = self.styles.iter().filter(|(path, text)| running.styles.get(*path) != Some(text));
        let styles = styles.map(|(path, text)| (path.to_string(), text.to_string())).collect();
        Some(Update { script: define(defined.into_iter()), removed, styles })
    }

    /// Where a line and column of a module's compiled code, or of a file served as it is, stands in the source.
    pub fn locate(&self, id: &str, line: u32, column: u32) -> Option<(WorkspacePath, u32, u32)> {
        if id.starts_with('/') {
            let (path, _) = self.shown_at(id)?;
            return Some((path.clone(), line, column));
        }
        let (path, file) = self.tree().get_key_value(id.split('?').next()?)?;
        let in_pages = self.graph.pages.get(path).into_iter().flat_map(|page| page.sources.iter().cloned());
        let source = in_pages
            .chain([Source::Script(path.clone())])
            .find(|source| source.id() == id && self.graph.modules.contains_key(source))?;
        let (line, column) = script::locate(path, &script::text_of(&source, &file.text()), line, column)?;
        Some((path.clone(), line, column))
    }
}

/// Each definition states the line on which its code starts, so the runtime can tell whose a stack frame is.
fn define<'a>(modules: impl Iterator<Item = (&'a Source, &'a Module)>) -> String {
    let (mut script, mut line) = (String::new(), 1);
    for (source, Module { unit, targets }) in modules {
        let links = unit
            .imports
            .iter()
            .zip(targets.iter())
            .map(|(import, target)| format!("[{},{}]", quote(&import.specifier), quote(&target.id())));
        let (links, id, code) = (links.collect::<Vec<_>>().join(","), quote(&source.id()), unit.code.trim_end());
        line += 1;
        // The brackets tell the engine that the function is about to run, which saves it a second parse.
        let _ = match source {
            Source::Package(_) => writeln!(
                script,
                "__flect.definePackage({id},{line},[{links}],(function(module, exports, require){{\n{code}\n}}));"
            ),
            _ => writeln!(
                script,
                "__flect.define({id},{line},[{links}],(async function({}){{\"use strict\";\n{code}\n}}));",
                script::PARAMETERS
            ),
        };
        line += code.bytes().filter(|byte| *byte == b'\n').count() + 2;
    }
    script
}
