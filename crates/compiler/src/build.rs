//! A finished build, and the scripts that bring it into a page.
//!
//! A page gets all modules in one script, as functions in the runtime's registry. That costs one
//! request however large the app is, and lets a module be replaced, or put back, in place.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
    sync::Arc,
};

use flect_protocol::{File, INTERFACE_FILE, Tree, WorkspacePath, changes, line_and_column};
use imbl::ordmap::DiffItem;
use serde_json::json;

use crate::{
    files::in_tree,
    graph::{Graph, Module},
    page,
    script::{self, Role},
    source::{Form, SCRIPT_EXTENSIONS, Source, extension, package_of},
    unit::{Format, quote},
};

pub struct Build {
    pub(crate) graph: Graph,
    pub(crate) styles: BTreeMap<WorkspacePath, Arc<str>>,
    /// What it has from outside its revision.
    beyond: Tree,
}

/// What a page that runs one build needs in order to run another.
pub struct Update {
    pub script: String,
    pub removed: Vec<String>,
    pub styles: Vec<(String, String)>,
}

impl Build {
    pub(crate) fn new(graph: Graph, styles: BTreeMap<WorkspacePath, Arc<str>>) -> Self {
        Self { beyond: graph.files.beyond(), graph, styles }
    }

    pub fn tree(&self) -> &Tree {
        &self.graph.files.tree
    }

    pub fn module_count(&self) -> usize {
        self.graph.modules.len()
    }

    /// `text` without the `VITE_` values. The page takes them out of what it reports itself.
    pub fn conceal(&self, text: &str) -> String {
        let text = percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let values =
            self.graph.files.variables.values().map(|value| value.trim_matches('/')).filter(|value| value.len() >= 4);
        values.fold(text, |text, value| text.replace(value, flect_protocol::REDACTED))
    }

    /// The path that the app starts at.
    pub fn home(&self) -> &str {
        &self.graph.files.project.site.base
    }

    /// The file that a URL's path names.
    pub fn file(&self, url_path: &str) -> Option<(WorkspacePath, File)> {
        // A package may ask for a file that lies beside its script.
        let beside_a_script = |path: &str| package_of(path).and_then(|_| self.graph.files.in_package(path));
        let url_path = format!("/{}", url_path.trim_start_matches('/'));
        let files = &self.graph.files;
        let in_public = |path: &str| {
            path.starts_with(&format!("{}/", files.project.site.public)).then(|| files.find_ignored(path))?
        };
        files.project.site.file(
            &|path| self.find(path).or_else(|| beside_a_script(path)).or_else(|| in_public(path)),
            "",
            &url_path,
        )
    }

    /// The page for a URL's path, with `runtime` ahead of its own scripts. A path that names no file is a route of the home page.
    pub fn page(&self, url_path: &str, runtime: &str) -> Option<String> {
        let (path, file) = self.shown_at(url_path)?;
        match self.graph.pages.get(&path) {
            Some(page) => Some([&page.html.0, runtime, &page.html.1].concat()),
            // Only a script leads here. Without the runtime, what the page stores would be lost.
            None if path.ends_with(".html") => page::as_written(&file.text(), runtime),
            None => None,
        }
    }

    fn shown_at(&self, url_path: &str) -> Option<(WorkspacePath, File)> {
        // A document's page is trusted to hold no code but Flect's, so there is no other.
        if crate::is_document(self.tree()) {
            return self.find(INTERFACE_FILE);
        }
        let site = &self.graph.files.project.site;
        site.link(&|path| self.find(path), &site.root, url_path).or_else(|| self.find(&site.home()))
    }

    fn find(&self, path: &str) -> Option<(WorkspacePath, File)> {
        in_tree(self.tree(), path).or_else(|| in_tree(&self.beyond, path))
    }

    /// One line that gives the page `import.meta.env`, and the names that the project defines.
    fn settings(&self) -> String {
        let files = &self.graph.files;
        format!(
            "__flect.configure(JSON.parse({}));\n",
            quote(&json!([files.environment(), files.project.defines]).to_string())
        )
    }

    pub fn styles(&self) -> Vec<(String, String)> {
        self.styles.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect()
    }

    /// Defines every module.
    pub fn script(&self) -> String {
        define(self.settings(), self.graph.modules.iter())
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
            || self.settings() != running.settings()
            || changes(running.tree(), self.tree())
                .chain(changes(&running.beyond, &self.beyond))
                .any(|change| is_page(change.path) || fetched(change.path))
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
        Some(Update { script: define(String::new(), defined.into_iter()), removed, styles })
    }

    /// `path:line:column` of the one place in the app's scripts that writes out such an element as markup.
    pub fn markup_with(&self, tag: &str, text: &str) -> Option<String> {
        let pattern = regex::Regex::new(&format!(
            r"<{}\b[^<>]*>\s*{}\s*<",
            regex::escape(tag),
            regex::escape(text).replace(' ', r"\s+")
        ))
        .ok()?;
        let scripts = self.graph.modules.keys().filter_map(Source::path).chain(self.graph.built_in.iter());
        let scripts: BTreeSet<_> = scripts.filter(|path| SCRIPT_EXTENSIONS.contains(&extension(path))).collect();
        let mut places = Vec::new();
        for (path, file) in scripts.into_iter().filter_map(|path| self.tree().get_key_value(path)) {
            let source = file.text();
            let found = pattern.find_iter(&source).take(2).map(|found| line_and_column(&source, found.start()));
            places.extend(found.map(|(line, column)| format!("{path}:{line}:{column}")));
        }
        places.pop().filter(|_| places.is_empty())
    }

    /// Where a line and column of a module's compiled code, or of a file served as it is, stands in the source.
    pub fn locate(&self, id: &str, line: u32, column: u32) -> Option<(WorkspacePath, u32, u32)> {
        if id.starts_with('/') {
            let (path, _) = self.shown_at(id)?;
            return Some((path, line, column));
        }
        let (path, file) = self.find(id.split('?').next()?)?;
        let in_pages = self.graph.pages.get(&path).into_iter().flat_map(|page| page.sources().cloned());
        let source = in_pages
            .chain([Source::File(path.clone(), Form::Script)])
            .find(|source| source.id() == id && self.graph.modules.contains_key(source))?;
        let role = Role::of(&path, &self.graph.files.project);
        let (line, column) = script::locate(&path, &script::text_of(&source, &file.text()), role, line, column)?;
        Some((path, line, column))
    }
}

/// Each definition states the line on which its code starts, so the runtime can tell whose a stack frame is.
fn define<'a>(mut script: String, modules: impl Iterator<Item = (&'a Source, &'a Module)>) -> String {
    let mut line = script.lines().count() + 1;
    for (source, Module { unit, targets }) in modules {
        let links = unit.imports.iter().zip(targets.iter());
        let links = links.map(|(import, target)| format!("[{},{}]", quote(&import.specifier), quote(&target.id())));
        let (links, id) = (links.collect::<Vec<_>>().join(","), quote(&source.id()));
        let value = || format!("JSON.parse({})", quote(&unit.code));
        let (format, code) = match unit.format {
            Format::Data if source.is_packaged() => (Format::CommonJs, format!("module.exports = {};", value()).into()),
            Format::Data => {
                let keys = if unit.code.trim_start().starts_with('{') { "value" } else { "null" };
                (
                    Format::Async,
                    format!("const value = {}; Object.assign({}, {keys}).default = value;", value(), script::EXPORTS)
                        .into(),
                )
            }
            format => (format, std::borrow::Cow::from(unit.code.trim_end())),
        };
        let opening = match format {
            Format::Async => format!("async function({}){{\"use strict\";", script::PARAMETERS),
            Format::CommonJs => "function(module, exports, require){".to_owned(),
            _ => format!("function({}){{\"use strict\";", script::PARAMETERS),
        };
        line += 1;
        // The brackets tell the engine that the function is about to run, which saves it a second parse.
        let _ = writeln!(script, "__flect.define({id},{line},[{links}],\"{format:?}\",({opening}\n{code}\n}}));");
        line += code.bytes().filter(|byte| *byte == b'\n').count() + 2;
    }
    script
}
