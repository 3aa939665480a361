//! The things that can be imported.

use std::{ops::Range, sync::Arc};

use flect_packages::split_specifier;
use flect_protocol::WorkspacePath;

/// A package's files have paths too: `node_modules/NAME@VERSION/…`. No revision holds such a folder.
pub(crate) const PACKAGES: &str = "node_modules/";
pub(crate) const SCRIPT_EXTENSIONS: [&str; 7] = ["tsx", "ts", "jsx", "js", "mjs", "mts", "cjs"];

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Source {
    File(WorkspacePath, Form),
    /// A module written inside a page, by its byte offsets there.
    Inline(WorkspacePath, usize, usize),
    Style(WorkspacePath),
    /// The files that a pattern in the given script matches.
    Glob(WorkspacePath, Arc<str>),
    /// A module of the compiler's own, by its text.
    Written(Arc<str>),
    /// What a package gets for something that a browser lacks: nothing, or an error with this text.
    Absent(Option<Arc<str>>),
}

/// What a file is imported as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Form {
    Script,
    /// The value in a JSON or YAML file.
    Data,
    Url,
    Raw,
    /// An SVG file as a component.
    Component,
    /// The names in a CSS module.
    Classes,
    Worker,
    SharedWorker,
    /// The address of a worker's bundle.
    WorkerUrl,
}

impl Source {
    pub fn inline(page: &WorkspacePath, range: Range<usize>) -> Self {
        Self::Inline(page.clone(), range.start, range.end)
    }

    /// What importing `path` with `query` gives. The error completes "Cannot import …:".
    pub fn of(path: WorkspacePath, query: &str) -> Result<Self, String> {
        let has = |word: &str| query.split('&').any(|part| part.split('=').next() == Some(word));
        let form = match extension(&path) {
            _ if has("worker") || has("sharedworker") => match () {
                () if has("url") => Form::WorkerUrl,
                () if has("worker") => Form::Worker,
                () => Form::SharedWorker,
            },
            _ if has("raw") => Form::Raw,
            _ if has("url") => Form::Url,
            "svg" if has("react") => Form::Component,
            "css" if has("inline") => Form::Raw,
            "css" if path.ends_with(".module.css") && !has("sheet") => Form::Classes,
            "css" => return Ok(Self::Style(path)),
            _ if !query.is_empty() && !["inline", "no-inline", "v", "t"].into_iter().any(has) => {
                return Err(format!("Flect knows ?raw, ?url, ?react and ?worker, not ?{query}"));
            }
            "json" | "yaml" | "yml" => Form::Data,
            script if SCRIPT_EXTENSIONS.contains(&script) => Form::Script,
            other @ ("vue" | "svelte" | "astro" | "scss" | "sass" | "less" | "styl" | "mdx") => {
                return Err(format!("Flect does not compile .{other} files"));
            }
            "" if package_of(&path).is_some() => Form::Script,
            _ => Form::Url,
        };
        Ok(Self::File(path, form))
    }

    /// Every way in which a file's content can make a module of its own.
    pub fn modules_of(path: &WorkspacePath) -> [Self; 6] {
        [Form::Script, Form::Data, Form::Url, Form::Raw, Form::Component, Form::Classes]
            .map(|form| Self::File(path.clone(), form))
    }

    /// The file that it is written in, or is made from.
    pub fn path(&self) -> Option<&WorkspacePath> {
        match self {
            Self::File(path, _) | Self::Inline(path, ..) | Self::Style(path) | Self::Glob(path, _) => Some(path),
            Self::Written(_) | Self::Absent(_) => None,
        }
    }

    /// Whether it is a package's, and so never changes.
    pub fn is_packaged(&self) -> bool {
        matches!(self, Self::Absent(_)) || self.path().is_some_and(|path| package_of(path).is_some())
    }

    /// The name by which the canvas runtime knows it.
    pub fn id(&self) -> String {
        let hash = |text: &str| xxhash_rust::xxh3::xxh3_64(text.as_bytes());
        match self {
            Self::File(path, form) => {
                let query = if matches!(form, Form::Script | Form::Data) {
                    String::new()
                } else {
                    format!("?{form:?}").to_lowercase()
                };
                match package_of(path) {
                    Some(_) => format!("npm:{}{query}", &path[PACKAGES.len()..]),
                    None => format!("{path}{query}"),
                }
            }
            Self::Style(path) => path.to_string(),
            Self::Inline(path, start, _) => format!("{path}?script={start}"),
            Self::Glob(path, pattern) => format!("{path}?glob={:x}", hash(pattern)),
            Self::Written(text) => format!("flect:{:x}", hash(text)),
            Self::Absent(why) => format!("npm:absent?{:x}", why.as_deref().map_or(0, hash)),
        }
    }
}

/// A package's `name@version`, and the path inside it.
pub(crate) fn package_of(path: &str) -> Option<(&str, &str)> {
    let (id, inside) = split_specifier(path.strip_prefix(PACKAGES)?);
    (id.rfind('@') > Some(0)).then(|| (id, inside.trim_start_matches('/')))
}

pub(crate) fn extension(path: &WorkspacePath) -> &str {
    path.file_name().rsplit_once('.').map_or("", |(_, extension)| extension)
}
