//! A unit is one source compiled on its own. It depends only on that source's content, and on the project's settings.

use std::{borrow::Cow, sync::Arc};

use flect_protocol::{Diagnostic, DiagnosticKind, File, WorkspacePath, limits::MAX_SOURCE_BYTES};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    barrel::Passing,
    classes::Classes,
    files::{Files, Mode},
    generated, glob,
    graph::Module,
    resolve::Way,
    script::{self, Role},
    source::{Form, Source, package_of},
};

/// Part of each kept unit's name. Raise it when the same file would compile differently.
const FORMAT: u32 = 2;
/// A smaller file of a package is quicker to compile than to look up.
const MIN_KEPT_BYTES: usize = 16 << 10;

/// A file's id. A package's file needs none, since its content never changes.
type Content = Option<[u8; 20]>;
pub(crate) type Compiled = Result<Arc<Unit>, Vec<Diagnostic>>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Format {
    /// A module that may wait at its top level, as all of the app's may. It can be replaced in a running page.
    #[default]
    Async,
    /// A package's ES module, which runs at once so that `require` can load it.
    Module,
    /// One that only passes names on, and has been cut down to those in use.
    Barrel,
    CommonJs,
    /// Its code is JSON.
    Data,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Unit {
    /// The body of the module's function or, for the bundler, the module.
    pub code: String,
    pub format: Format,
    pub imports: Vec<Import>,
    /// `None` when only running the module can tell, as with CommonJS.
    pub exports: Option<Arc<[String]>>,
    /// For a barrel that has not been cut down yet, in place of `code` and `imports`.
    pub passings: Vec<Passing>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Import {
    pub specifier: String,
    /// Where the specifier is in the source, in bytes.
    pub offset: u32,
    pub way: Way,
    /// Each name that is taken from it, and where.
    pub names: Vec<(String, u32)>,
    /// Whether any of its names may be used.
    pub takes_all: bool,
    /// `export * from`.
    pub passes_all_on: bool,
}

impl Unit {
    /// Whether one can replace the other without anything else being linked again.
    pub fn links_like(&self, other: &Self) -> bool {
        let same = |(ours, theirs): (&Import, &Import)| {
            (&ours.specifier, ours.takes_all, ours.passes_all_on)
                == (&theirs.specifier, theirs.takes_all, theirs.passes_all_on)
                && ours.names.iter().map(|(name, _)| name).eq(theirs.names.iter().map(|(name, _)| name))
        };
        self.exports == other.exports
            && self.imports.len() == other.imports.len()
            && self.imports.iter().zip(&other.imports).all(same)
    }
}

/// The latest unit of each source.
#[derive(Default)]
pub(crate) struct Units {
    pub classes: Mutex<Classes>,
    cache: Mutex<FxHashMap<Source, (Content, Compiled)>>,
    /// Packages' modules, whose imports mean the same for as long as the project does.
    pub linked: Mutex<FxHashMap<Source, Module>>,
}

impl Units {
    pub fn get(&self, files: &Files, source: &Source) -> Compiled {
        let path = source.path();
        let is_packaged_script = source.is_packaged() && matches!(source, Source::File(_, Form::Script));
        let file = path.filter(|_| !is_packaged_script).and_then(|path| files.find(path));
        let content = file.as_ref().map(|(_, file)| file.id);
        // A glob depends on which files there are, and an address must be noted by each build that uses it.
        let is_kept = !matches!(source, Source::Glob(..) | Source::File(_, Form::Url));
        if let Some((_, compiled)) = self.cache.lock().get(source).filter(|(cached, _)| is_kept && *cached == content) {
            return compiled.clone();
        }
        let mut classes = Classes::default();
        let missing = || {
            vec![Diagnostic::error(
                DiagnosticKind::Link,
                format!("Cannot find {}.{}", source.id(), files.take_problems()),
            )]
        };
        let compiled = match (source, file) {
            (Source::Written(text), _) => generated::module(files, None, text),
            (Source::Absent(why), _) => Ok(generated::absent(why.as_deref())),
            (Source::Glob(importer, pattern), _) => glob::expand(files, importer, pattern),
            (Source::File(path, _), _) if is_packaged_script => {
                let (_, file) = files.in_package(path).ok_or_else(missing)?;
                packaged_script(files, path, &file, files.mode)
            }
            (_, None) => return Err(missing()),
            (Source::File(_, Form::Script) | Source::Inline(..), Some((path, file))) => {
                source_text(&path, &file).map_err(|fault| vec![fault]).and_then(|text| {
                    script::compile(
                        &path,
                        &script::text_of(source, &text),
                        Role::of(&path, &files.project),
                        files.mode,
                        &mut classes,
                    )
                })
            }
            (_, Some((path, file))) => generated::from_file(files, source, &path, &file, &mut classes),
        };
        if !source.is_packaged() {
            self.classes.lock().extend(&classes);
        }
        let compiled = compiled.map(Arc::new);
        self.cache.lock().insert(source.clone(), (content, compiled.clone()));
        compiled
    }

    pub fn keep_only(&self, is_used: impl Fn(&Source) -> bool) {
        self.cache.lock().retain(|source, _| is_used(source));
        self.linked.lock().retain(|source, _| is_used(source));
    }

    pub fn change_project(&mut self, compiles_differently: bool) {
        self.linked.get_mut().clear();
        self.cache.get_mut().retain(|source, _| !compiles_differently || source.is_packaged());
    }
}

/// A large one is compiled once on each computer.
pub(crate) fn packaged_script(
    files: &Files,
    path: &WorkspacePath,
    file: &File,
    mode: Mode,
) -> Result<Unit, Vec<Diagnostic>> {
    let is_pure = is_pure(files, path);
    let compile = || script::compile(path, &file.text(), Role::Package { is_pure }, mode, &mut Classes::default());
    if file.bytes.len() < MIN_KEPT_BYTES || mode != Mode::CANVAS {
        return compile();
    }
    let name = xxhash_rust::xxh3::xxh3_128(format!("{path} {is_pure} {:?}", file.id).as_bytes());
    let (packages, key) = (&files.context.toolchain.packages, format!("{name:032x}.unit{FORMAT}"));
    if let Some(unit) = packages.derived(&key).and_then(|kept| serde_json::from_slice(&kept).ok()) {
        return Ok(unit);
    }
    compile().inspect(|unit| packages.keep_derived(&key, &serde_json::to_vec(unit).unwrap_or_default()))
}

/// Whether the file's package says that running its scripts does nothing but define their exports.
pub(crate) fn is_pure(files: &Files, path: &str) -> bool {
    let package = package_of(path).and_then(|(id, _)| files.project.dependencies.opened(id));
    package.is_some_and(|package| match &package.manifest["sideEffects"] {
        serde_json::Value::Array(patterns) => {
            patterns.iter().all(|it| it.as_str().is_some_and(|it| it.ends_with("css") || it.ends_with(".less")))
        }
        stated => *stated == false,
    })
}

pub(crate) fn source_text<'a>(path: &WorkspacePath, file: &'a File) -> Result<Cow<'a, str>, Diagnostic> {
    if file.bytes.len() > MAX_SOURCE_BYTES {
        let message = format!(
            "The file is larger than {} MiB. Split it, or put it in public/ and fetch it.",
            MAX_SOURCE_BYTES >> 20
        );
        return Err(Diagnostic::error(DiagnosticKind::Compile, message).in_file(path));
    }
    Ok(file.text())
}

/// `text` as a JavaScript string on one line.
pub(crate) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}
