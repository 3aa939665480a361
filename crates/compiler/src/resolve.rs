//! Finds what an import or a URL refers to.

use std::{ops::Range, sync::Arc};

use flect_packages::{Packages, split_specifier};
use flect_protocol::{File, Tree, WorkspacePath};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

const SCRIPT_EXTENSIONS: [&str; 6] = ["tsx", "ts", "jsx", "js", "mjs", "mts"];
const NOT_IN_URL: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'%').add(b'?').add(b'<').add(b'>').add(b'(').add(b')').add(b'\'');

/// Something that can be imported.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Source {
    Script(WorkspacePath),
    /// A module written inside a page, by its byte offsets there.
    Inline(WorkspacePath, usize, usize),
    Json(WorkspacePath),
    /// A file imported for its URL.
    Asset(WorkspacePath),
    /// A file imported for its text.
    Raw(WorkspacePath),
    Style(WorkspacePath),
    /// An entry point of a package, such as `react-dom/client`.
    Package(Arc<str>),
}

impl Source {
    pub fn inline(page: &WorkspacePath, range: Range<usize>) -> Self {
        Self::Inline(page.clone(), range.start, range.end)
    }

    /// Every way in which a file can be a module of its own.
    pub fn modules_of(path: &WorkspacePath) -> [Self; 4] {
        [Self::Script, Self::Json, Self::Asset, Self::Raw].map(|kind| kind(path.clone()))
    }

    pub fn path(&self) -> Option<&WorkspacePath> {
        match self {
            Self::Script(path)
            | Self::Inline(path, ..)
            | Self::Json(path)
            | Self::Asset(path)
            | Self::Raw(path)
            | Self::Style(path) => Some(path),
            Self::Package(_) => None,
        }
    }

    /// The name by which the canvas runtime knows it.
    pub fn id(&self) -> String {
        match self {
            Self::Script(path) | Self::Json(path) | Self::Style(path) => path.to_string(),
            Self::Inline(path, start, _) => format!("{path}?script={start}"),
            Self::Asset(path) => format!("{path}?url"),
            Self::Raw(path) => format!("{path}?raw"),
            Self::Package(specifier) => format!("npm:{specifier}"),
        }
    }
}

/// The error is a sentence for a diagnostic.
pub(crate) fn import(tree: &Tree, packages: &Packages, folder: &str, specifier: &str) -> Result<Source, String> {
    if specifier.starts_with("node:") {
        return Err(format!("Cannot import {specifier}: the app runs in a browser, not in Node."));
    }
    if is_remote(specifier) {
        return Err(format!("Cannot import {specifier}: the canvas has no network."));
    }
    let (name, query) = specifier.split_once('?').unwrap_or((specifier, ""));
    let wanted = match name.strip_prefix("@/") {
        Some(rest) => join("src", rest),
        None if name.starts_with(['.', '/']) => join(folder, name),
        // No folder's `node_modules` is ever in a revision, so one here was put in to stand for a package.
        None if tree.contains_key(format!("node_modules/{name}.js").as_str()) => {
            Some(format!("node_modules/{name}.js"))
        }
        None => return package(packages, specifier),
    };
    let wanted = wanted.ok_or_else(|| format!("Cannot import {specifier}: it lies outside the app's folder."))?;
    let public = || name.starts_with('/').then(|| find(tree, &format!("public/{wanted}")))?;
    let Some(path) = find_module(tree, &wanted).or_else(public) else {
        let stem = |path: &str| path.rsplit_once('.').map_or(path, |(stem, _)| stem).to_owned();
        let name_of = |path: &str| stem(path.rsplit('/').next().unwrap_or(path));
        let near = suggest(&name_of(&wanted), tree.keys().map(|path| (name_of(path), path)));
        return Err(format!("Cannot find {specifier}.{near}"));
    };
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    Ok(match (query, extension) {
        ("raw", _) => Source::Raw(path),
        ("url", _) => Source::Asset(path),
        ("", "json") => Source::Json(path),
        ("", "css") => Source::Style(path),
        ("", _) if SCRIPT_EXTENSIONS.contains(&extension) => Source::Script(path),
        ("", "vue" | "svelte" | "scss" | "sass" | "less" | "styl" | "mdx" | "cjs" | "yaml" | "yml") => {
            return Err(format!("Cannot import {specifier}: Flect does not compile .{extension} files."));
        }
        ("", _) => Source::Asset(path),
        _ => return Err(format!("Cannot import {specifier}: Flect knows ?raw and ?url, not ?{query}.")),
    })
}

fn package(packages: &Packages, specifier: &str) -> Result<Source, String> {
    let (name, _) = split_specifier(specifier);
    match packages.find(name) {
        Some(_) => Ok(Source::Package(specifier.into())),
        None => Err(format!("The package {name} is not available. Apps can import react, react-dom and lucide-react.")),
    }
}

fn find(tree: &Tree, path: &str) -> Option<WorkspacePath> {
    tree.get_key_value(path).map(|(path, _)| path.clone())
}

fn find_module(tree: &Tree, path: &str) -> Option<WorkspacePath> {
    let with_extension = |stem: &str| {
        SCRIPT_EXTENSIONS.iter().chain(&["json"]).find_map(|extension| find(tree, &format!("{stem}.{extension}")))
    };
    // TypeScript lets `./a.js` name `a.ts`.
    let typed = || with_extension([".js", ".jsx", ".mjs"].iter().find_map(|extension| path.strip_suffix(extension))?);
    find(tree, path)
        .or_else(|| with_extension(path))
        .or_else(typed)
        .or_else(|| with_extension(format!("{path}/index").trim_start_matches('/')))
}

/// The file that a URL in a page or style sheet names, if it is one of the app's own.
pub(crate) fn url<'a>(tree: &'a Tree, folder: &str, url: &str) -> Option<(&'a WorkspacePath, &'a File)> {
    let path = percent_decode_str(url.trim().split(['?', '#']).next()?).decode_utf8().ok()?;
    let path = join(folder, &path).filter(|_| !path.is_empty() && !is_remote(url))?;
    tree.get_key_value(path.as_str()).or_else(|| tree.get_key_value(format!("public/{path}").as_str()))
}

/// The file that following a link shows: `about`, `about/` and `about.html` can all name one page.
pub(crate) fn link<'a>(tree: &'a Tree, folder: &str, href: &str) -> Option<(&'a WorkspacePath, &'a File)> {
    let path = href.trim().split(['?', '#']).next().filter(|path| !path.is_empty())?;
    let stem = path.trim_end_matches('/');
    url(tree, folder, path)
        .or_else(|| url(tree, folder, &format!("{stem}/{}", crate::HOME_PAGE)))
        .or_else(|| url(tree, folder, &format!("{stem}.html")))
}

pub(crate) fn is_remote(url: &str) -> bool {
    let scheme = url.trim().split_once(':').map(|(scheme, _)| scheme);
    url.trim().starts_with("//")
        || scheme.is_some_and(|scheme| !scheme.is_empty() && scheme.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// The query changes with the content, so the page fetches a changed file again.
pub(crate) fn address(path: &WorkspacePath, file: &File) -> String {
    let version: String = file.id[..4].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("/{}?{}{version}", utf8_percent_encode(path, NOT_IN_URL), crate::VERSION_QUERY)
}

/// `None` if the path climbs out of the workspace.
fn join(folder: &str, relative: &str) -> Option<String> {
    let base = if relative.starts_with('/') { "" } else { folder };
    let mut parts = Vec::new();
    for part in base.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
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
