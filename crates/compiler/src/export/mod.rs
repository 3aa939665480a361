//! Builds an app for production: as a folder for any web server, or as one page that holds everything.

mod inline;
mod page;
mod project;
mod served;

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use flect_protocol::{Diagnostic, DiagnosticKind, File, Tree, WorkspacePath};

use crate::{
    Build, Compiler, Context, Outcome, bundle,
    files::Mode,
    script,
    source::{Form, Source, extension},
};

/// Routers that need the page to be served at the top of a site.
const PATH_ROUTERS: [&str; 3] = ["@tanstack/react-router@", "wouter@", "preact-iso@"];
pub const PRODUCTS_NOTE: &str = "Its calls to connected services work only in Flect, which keeps their credentials.";
const MAX_NAMED_FILES: usize = 8;
/// A shorter value could be in a bundle by chance.
const MIN_TELLING_BYTES: usize = 8;

#[derive(Default)]
pub struct Bundle {
    pub files: BTreeMap<String, Bytes>,
    /// The names of the `VITE_` variables whose values are in it.
    pub embedded: Vec<String>,
    pub notes: Vec<String>,
}

impl Context {
    /// With `inline`, the bundle is the one file `index.html`.
    pub fn export(self: &Arc<Self>, tree: &Tree, inline: bool) -> Result<Bundle, Vec<Diagnostic>> {
        let fault = |message: String| vec![Diagnostic::error(DiagnosticKind::Unsupported, message)];
        let build =
            match Compiler::in_mode(Arc::clone(self), Mode { bundled: true, production: true, inline }).build(tree) {
                Outcome::Ready(build) if !crate::is_document(tree) => build,
                Outcome::Broken(diagnostics) => return Err(diagnostics),
                _ => return Err(fault("There is no app with a page of its own to export.".into())),
            };
        if inline && build.graph.pages.len() > 1 {
            return Err(fault(format!(
                "The app has {} pages, which one file cannot hold. Export it as a site.",
                build.graph.pages.len()
            )));
        }
        let mut bundle = self.toolchain.threads.install(|| assemble(&build)).map_err(fault)?;
        bundle.embedded = embedded(&build, &bundle);
        bundle.notes.extend(build.calls_products().then(|| PRODUCTS_NOTE.into()));
        bundle.notes.extend(naming("It holds these ignored files", build.ignored_files().iter().collect()));
        Ok(bundle)
    }
}

impl Build {
    /// Whether its pages run as they are written, with no build step.
    fn is_plain(&self) -> bool {
        let is_as_written = |source: &Source| match source {
            Source::File(path, Form::Script) => !source.is_packaged() && matches!(extension(path), "js" | "mjs"),
            other => matches!(other, Source::Inline(..)),
        };
        let project = &self.graph.files.project;
        !project.uses_vite
            && self.graph.modules.keys().all(is_as_written)
            && project.dependencies.arrived("tailwindcss").is_none()
    }

    /// The names of its `VITE_` variables.
    pub fn variable_names(&self) -> Vec<&str> {
        self.graph.files.variables.keys().map(String::as_str).collect()
    }

    /// Whether npm, given its files, could choose other versions than it has.
    pub fn has_open_versions(&self) -> bool {
        !self.graph.packages.is_empty() && self.graph.files.project.dependencies.lock_file().is_none()
    }

    /// The ignored files that it uses.
    pub fn ignored_files(&self) -> Vec<WorkspacePath> {
        self.graph.files.beyond().keys().filter(|path| !path.starts_with(crate::source::PACKAGES)).cloned().collect()
    }
}

fn assemble(build: &Build) -> Result<Bundle, String> {
    let (graph, files) = (&build.graph, &build.graph.files);
    let site = &files.project.site;
    let entries: Vec<_> = (graph.pages.iter())
        .map(|(path, page)| (path.file_name().trim_end_matches(".html").to_owned(), page.sources().cloned().collect()))
        .collect();
    let chunks = if graph.modules.is_empty() { Vec::new() } else { bundle::pages(files, &graph.modules, &entries)? };

    let (served, left_out) = served::gather(build);
    let mut bundle = Bundle::default();
    bundle.notes.extend(naming("No page asks for these files, so they were left out", left_out));
    for (index, (path, page)) in graph.pages.iter().enumerate() {
        let script = chunks.iter().find(|chunk| chunk.entry == Some(index));
        let mut html = page::write(build, path, page, script, &served)?;
        if files.mode.inline {
            let brought;
            (html, brought) = inline::named_files(files, &html, &served)?;
            let is_named = |path: &WorkspacePath| {
                graph.built_in.contains(path) || graph.sheets.contains(path) || page.text.contains(path.file_name())
            };
            let absent = served
                .keys()
                .filter(|path| path.starts_with(&site.public) && !brought.contains(path) && !is_named(path));
            bundle
                .notes
                .extend(naming("The page does not name these files outright, so they are not in it", absent.collect()));
        }
        bundle.files.insert(site.path_of(path).to_owned(), html.into());
    }
    if files.mode.inline {
        let router = graph.packages.iter().find(|id| PATH_ROUTERS.iter().any(|router| id.starts_with(router)));
        bundle.notes.extend(
            router.map(|id| format!("Its routes come from {id}, so it must be served as a site's index.html.")),
        );
        return Ok(bundle);
    }
    // Every sheet has been minified where a page links it.
    let copies = served.iter().map(|(path, file)| {
        (
            site.path_of(path).to_owned(),
            if path.starts_with(&site.public) { file.bytes.clone() } else { minified(path, file) },
        )
    });
    let assets = files.assets().into_iter().map(|(path, file)| (path, file.bytes));
    let used =
        chunks.into_iter().filter(|chunk| !chunk.code.trim().is_empty()).map(|chunk| (chunk.path, chunk.code.into()));
    for (path, bytes) in used.chain(assets).chain(copies) {
        bundle.files.entry(path).or_insert(bytes);
    }
    if graph
        .packages
        .iter()
        .any(|id| id.starts_with("react-router@") || PATH_ROUTERS.iter().any(|router| id.starts_with(router)))
    {
        bundle
            .notes
            .push("The app has routes of its own, so have the server answer unknown paths with index.html.".into());
    }
    Ok(bundle)
}

/// A note about some files, unless there are none.
pub fn naming(note: &str, paths: Vec<&WorkspacePath>) -> Option<String> {
    let names: Vec<_> = paths.iter().take(MAX_NAMED_FILES).map(|path| path.as_str()).collect();
    let more =
        if paths.len() > names.len() { format!(" and {} more", paths.len() - names.len()) } else { String::new() };
    (!names.is_empty()).then(|| format!("{note}: {}{more}.", names.join(", ")))
}

/// A classic script, made small. Anything else, and a script that does not parse, stays as it is.
fn minified(path: &WorkspacePath, file: &File) -> Bytes {
    let script = (extension(path) == "js").then(|| script::minify_classic(path, &file.text())).flatten();
    script.map_or_else(|| file.bytes.clone(), Into::into)
}

fn embedded(build: &Build, bundle: &Bundle) -> Vec<String> {
    let files = &build.graph.files;
    let texts: Vec<_> = bundle
        .files
        .iter()
        .filter(|(path, _)| path.ends_with(".js") || path.ends_with(".html"))
        .map(|(_, bytes)| String::from_utf8_lossy(bytes))
        .collect();
    // The whole object is written out with its names. A single value leaves its name only in the source.
    let is_used = |name: &String, value: &String| {
        let used = build.graph.modules.keys().filter_map(Source::path).chain(build.graph.built_in.iter());
        texts.iter().any(|text| text.contains(name) || (value.len() >= MIN_TELLING_BYTES && text.contains(value)))
            || used.filter_map(|path| files.known(path)).any(|(_, file)| file.text().contains(name))
    };
    files
        .variables
        .iter()
        .filter(|(name, value)| !value.is_empty() && is_used(name, value))
        .map(|(name, _)| name.clone())
        .collect()
}
