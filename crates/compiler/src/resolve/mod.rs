//! Finds what an import refers to, as Vite would.

mod package;
mod site;

use flect_packages::{Located, is_builtin, split_specifier};
use flect_protocol::{
    Diagnostic, DiagnosticKind, WorkspacePath, join_path,
    limits::{MAX_PATH_BYTES, shorten},
};

pub(crate) use self::{
    package::{Resolvers, Way},
    site::Site,
};
use crate::{
    files::{Files, Found},
    glob,
    source::{PACKAGES, SCRIPT_EXTENSIONS, Source, package_of},
    unit::quote,
};

/// Starts a path from the top of the workspace, whatever the site's root is. Config files take it to be their folder.
pub(crate) const TOP: &str = "/@workspace";
/// The query of an import that stands for `new URL(…, import.meta.url)`, which may name no file.
pub(crate) const ADDRESS: &str = "address";

/// The module through which an app calls its products.
pub(crate) const OWN_MODULE: &str = "flect";
pub(crate) const OWN_MODULE_TEXT: &str = include_str!("flect.js");

pub(crate) type Find<'a> = &'a dyn Fn(&str) -> Option<Found>;

pub(crate) enum Unresolved {
    /// Ask again once this package has arrived.
    Waiting(Located),
    /// It has a place only if that is not the import.
    Fault(Diagnostic),
}

impl From<String> for Unresolved {
    fn from(message: String) -> Self {
        Self::Fault(Diagnostic::error(DiagnosticKind::Link, message))
    }
}

pub(crate) enum Target {
    Own(WorkspacePath),
    /// A specifier, after aliases.
    Package(String),
}

/// It never waits for the network.
pub(crate) fn import(
    files: &Files,
    importer: Option<&WorkspacePath>,
    specifier: &str,
    way: Way,
) -> Result<Source, Unresolved> {
    if let Some((importer, pattern)) = importer.zip(specifier.strip_prefix(glob::SCHEME)) {
        return Ok(Source::Glob(importer.clone(), pattern.into()));
    }
    if specifier == OWN_MODULE && importer.is_none_or(|importer| package_of(importer).is_none()) {
        return Ok(Source::Written(OWN_MODULE_TEXT.into()));
    }
    if specifier.starts_with("virtual:pwa-register") {
        return Ok(Source::Written(NO_SERVICE_WORKER.into()));
    }
    let (name, query) = specifier.split_once('?').unwrap_or((specifier, ""));
    if name.len() > MAX_PATH_BYTES && !is_remote(name) {
        return Err(format!("Cannot import {}: it is longer than {MAX_PATH_BYTES} bytes.", shorten(name, 80)).into());
    }
    let path = match importer.and_then(|importer| package_of(importer)) {
        Some((id, inside)) => match package::from_package(files, id, inside, name, way)? {
            Some(path) => path,
            None => return Ok(Source::Absent(None)),
        },
        None if query == ADDRESS => return address(files, importer, name),
        None => match target(files, importer.map_or("", WorkspacePath::folder), name)? {
            Target::Own(path) => path,
            Target::Package(name) if files.mode.inline && query.is_empty() && ROUTERS.contains(&name.as_str()) => {
                return Ok(hash_router(&name));
            }
            Target::Package(meant) => package::from_app(files, &meant, way, meant != name)?,
        },
    };
    Ok(Source::of(path, query).map_err(|why| format!("Cannot import {specifier}: {why}."))?)
}

/// [`import`], for a thread that can wait.
pub(crate) fn import_now(
    files: &Files,
    importer: &WorkspacePath,
    specifier: &str,
    way: Way,
) -> Result<Source, Diagnostic> {
    loop {
        match import(files, Some(importer), specifier, way) {
            Ok(source) => return Ok(source),
            Err(Unresolved::Fault(fault)) => return Err(fault),
            Err(Unresolved::Waiting(package)) => drop(files.patience.wait(package)),
        }
    }
}

/// What an import in the app's own source names. The error is a sentence for a diagnostic.
pub(crate) fn target(files: &Files, folder: &str, specifier: &str) -> Result<Target, String> {
    let project = &files.project;
    let aliased = project.alias(specifier);
    let name = aliased.as_deref().unwrap_or(specifier);
    let outside = || format!("Cannot import {specifier}: it lies outside the app's folder.");
    let candidates = match name.strip_prefix(TOP) {
        Some(path) => vec![join_path("", path).ok_or_else(outside)?],
        None if name.starts_with('/') && !is_remote(name) => project.site.places(name).collect(),
        None if name.starts_with('.') => vec![join_path(folder, name).ok_or_else(outside)?],
        None => {
            let usual = name.strip_prefix("@/").and_then(|rest| join_path(&project.site.root, &format!("src/{rest}")));
            // A test run puts a file there to stand for a package.
            let stand_in = Some(format!("{PACKAGES}{name}.js")).filter(|path| files.tree.contains_key(path.as_str()));
            project
                .tsconfig
                .candidates(name)
                .filter(|path| !path.starts_with(PACKAGES))
                .chain(usual)
                .chain(stand_in)
                .collect()
        }
    };
    let search = |find: Find| candidates.iter().find_map(|path| find_module(find, path));
    if let Some((path, _)) = search(&|path| files.known(path)) {
        return Ok(Target::Own(path));
    }
    if let Some(inside) = candidates.iter().find_map(|path| path.strip_prefix(PACKAGES)) {
        return Ok(Target::Package(inside.to_owned()));
    }
    let is_declared = project.dependencies.manifest.wanted(split_specifier(name).0).is_some();
    let is_path =
        name.starts_with(['.', '/', '~', '#']) || name.starts_with("@/") || project.is_mapped(&files.tree, name);
    match () {
        () if is_declared => Ok(Target::Package(name.to_owned())),
        () if is_builtin(name) => Err(format!("Cannot import {specifier}: the app runs in a browser, not in Node.")),
        () if name.starts_with("virtual:") => {
            Err(format!("Cannot import {specifier}: it comes from a Vite plugin, which Flect does not run."))
        }
        () if is_remote(name) => Err(format!("Cannot import {specifier}: import the npm package instead.")),
        () => match search(&|path| files.find_ignored(path)) {
            Some((path, _)) => Ok(Target::Own(path)),
            None if !is_path => Ok(Target::Package(name.to_owned())),
            None => {
                let name_of = |path: &str| {
                    let name = path.rsplit('/').next().unwrap_or(path);
                    name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned()
                };
                Err(format!(
                    "Cannot find {specifier}.{}",
                    suggest(&name_of(name), files.tree.keys().map(|path| (name_of(path), path)))
                ))
            }
        },
    }
}

fn address(files: &Files, importer: Option<&WorkspacePath>, name: &str) -> Result<Source, Unresolved> {
    let is_package = files.project.dependencies.manifest.wanted(split_specifier(name).0).is_some();
    let relative = if is_package || name.starts_with(['.', '/', '@']) { name.to_owned() } else { format!("./{name}") };
    match import(files, importer, &format!("{relative}?url"), Way::Import) {
        Err(Unresolved::Fault(_)) => Ok(Source::Written(format!("export default {};", quote(name)).into())),
        found => found,
    }
}

/// As vite-plugin-pwa has it in development.
const NO_SERVICE_WORKER: &str = "export const registerSW = () => async () => {}; const never = [false, () => {}]; \
    export const useRegisterSW = () => ({ needRefresh: never, offlineReady: never, updateServiceWorker: async () => {} });";

const ROUTERS: [&str; 2] = ["react-router", "react-router-dom"];

/// A page that is opened as a file cannot have paths of its own, so its routes go after the `#`.
fn hash_router(name: &str) -> Source {
    let swapped = "HashRouter as BrowserRouter, createHashRouter as createBrowserRouter";
    Source::Written(format!("export * from '{name}?v'; export {{ {swapped} }} from '{name}?v';").into())
}

pub(crate) fn find_module(find: Find, path: &str) -> Option<Found> {
    let with_extension = |stem: &str| {
        SCRIPT_EXTENSIONS.iter().chain(&["json"]).find_map(|extension| find(&format!("{stem}.{extension}")))
    };
    // TypeScript lets `./a.js` name `a.ts`.
    let typed = || with_extension([".js", ".jsx", ".mjs"].iter().find_map(|extension| path.strip_suffix(extension))?);
    find(path)
        .or_else(|| with_extension(path))
        .or_else(typed)
        .or_else(|| with_extension(format!("{path}/index").trim_start_matches('/')))
}

/// A mistyped `reset.css` must not fetch a stranger's package of that name.
pub(crate) fn may_be_packaged_sheet(files: &Files, url: &str) -> bool {
    let project = &files.project;
    let is_like_a_file = url.ends_with(".css") && !url.starts_with(['@', '~']) && project.alias(url).is_none();
    !is_remote(url)
        && !url.starts_with(['.', '/'])
        && (!is_like_a_file || project.dependencies.knows(split_specifier(url).0))
}

pub(crate) fn is_remote(url: &str) -> bool {
    let scheme = url.trim().split_once(':').map(|(scheme, _)| scheme);
    url.trim().starts_with("//")
        || scheme.is_some_and(|scheme| !scheme.is_empty() && scheme.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// " Did you mean …?" with the labels of the names closest to `wanted`, or nothing.
pub(crate) fn suggest<Name: AsRef<str>, Label: std::fmt::Display>(
    wanted: &str,
    options: impl Iterator<Item = (Name, Label)>,
) -> String {
    let wanted = wanted.to_lowercase();
    let mut close: Vec<_> = options
        .map(|(name, label)| (strsim::jaro_winkler(&wanted, &name.as_ref().to_lowercase()), label))
        .filter(|(likeness, _)| *likeness > 0.8)
        .collect();
    close.sort_by(|a, b| b.0.total_cmp(&a.0));
    let labels: Vec<_> = close.iter().take(3).map(|(_, label)| label.to_string()).collect();
    if labels.is_empty() { String::new() } else { format!(" Did you mean {}?", labels.join(" or ")) }
}
