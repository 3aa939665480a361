//! A unit is one source compiled on its own. It depends only on that source's content.

use std::sync::Arc;

use flect_protocol::{Diagnostic, DiagnosticKind, File, Tree, WorkspacePath, limits::MAX_SOURCE_BYTES};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Toolchain, bundle, classes::Classes, resolve, resolve::Source, script};

/// A file's id. A package has none, since its content never changes.
type Content = Option<[u8; 20]>;
pub(crate) type Compiled = Result<Arc<Unit>, Vec<Diagnostic>>;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Unit {
    /// The body of the module's function.
    pub code: String,
    pub imports: Vec<Import>,
    /// `None` when only running the module can tell, as with CommonJS.
    pub exports: Option<Vec<String>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Import {
    pub specifier: String,
    /// Where the specifier is in the source, in bytes.
    pub offset: u32,
    /// Each name that is taken from it, and where.
    pub names: Vec<(String, u32)>,
    /// `export * from`.
    pub passes_all_on: bool,
}

impl Unit {
    /// Whether one can replace the other without anything else being linked again.
    pub fn links_like(&self, other: &Self) -> bool {
        let same = |(ours, theirs): (&Import, &Import)| {
            let names = |import: &'_ Import| import.names.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>();
            ours.specifier == theirs.specifier
                && ours.passes_all_on == theirs.passes_all_on
                && names(ours) == names(theirs)
        };
        self.exports == other.exports
            && self.imports.len() == other.imports.len()
            && self.imports.iter().zip(&other.imports).all(same)
    }

    fn exporting(value: &str) -> Self {
        Self {
            code: format!("{}.default = {value};", script::EXPORTS),
            imports: Vec::new(),
            exports: Some(vec!["default".into()]),
        }
    }
}

/// The latest unit of each source.
pub(crate) struct Units {
    pub toolchain: Arc<Toolchain>,
    pub classes: Mutex<Classes>,
    cache: Mutex<FxHashMap<Source, (Content, Compiled)>>,
}

impl Units {
    pub fn new(toolchain: Arc<Toolchain>) -> Self {
        Self { toolchain, classes: Mutex::default(), cache: Mutex::default() }
    }

    pub fn get(&self, tree: &Tree, source: &Source) -> Compiled {
        let file = source.path().and_then(|path| tree.get_key_value(path));
        let content = file.map(|(_, file)| file.id);
        if let Some((_, compiled)) = self.cache.lock().get(source).filter(|(cached, _)| *cached == content) {
            return compiled.clone();
        }
        let compiled = match (source, file) {
            (Source::Package(specifier), _) => bundle::package(&self.toolchain, specifier)
                .map_err(|message| vec![Diagnostic::error(DiagnosticKind::Link, message)]),
            (_, Some((path, file))) => self.compile(source, path, file),
            (_, None) => Err(vec![Diagnostic::error(DiagnosticKind::Link, format!("Cannot find {}.", source.id()))]),
        };
        let compiled = compiled.map(Arc::new);
        self.cache.lock().insert(source.clone(), (content, compiled.clone()));
        compiled
    }

    pub fn keep_only(&self, is_used: impl Fn(&Source) -> bool) {
        self.cache.lock().retain(|source, _| matches!(source, Source::Package(_)) || is_used(source));
    }

    fn compile(&self, source: &Source, path: &WorkspacePath, file: &File) -> Result<Unit, Vec<Diagnostic>> {
        if let Source::Asset(_) = source {
            return Ok(Unit::exporting(&quote(&resolve::address(path, file))));
        }
        let text = source_text(path, file).map_err(|diagnostic| vec![diagnostic])?;
        let mut classes = Classes::default();
        let unit = match source {
            Source::Raw(_) => Unit::exporting(&quote(&text)),
            Source::Json(_) => {
                classes.scan(&text);
                json(path, &text).map_err(|diagnostic| vec![diagnostic])?
            }
            _ => script::compile(path, &script::text_of(source, &text), &mut classes)?,
        };
        self.classes.lock().extend(&classes);
        Ok(unit)
    }
}

pub(crate) fn source_text<'a>(path: &WorkspacePath, file: &'a File) -> Result<std::borrow::Cow<'a, str>, Diagnostic> {
    if file.bytes.len() > MAX_SOURCE_BYTES {
        let message = format!(
            "The file is larger than {} MiB. Split it, or put it in public/ and fetch it.",
            MAX_SOURCE_BYTES >> 20
        );
        return Err(Diagnostic::error(DiagnosticKind::Compile, message).in_file(path));
    }
    Ok(file.text())
}

pub(crate) fn parse_json<T: serde::de::DeserializeOwned>(path: &WorkspacePath, text: &str) -> Result<T, Diagnostic> {
    serde_json::from_str(text).map_err(|error| {
        let message = format!("This is not valid JSON: {error}.");
        let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let offset = line_start + error.column().saturating_sub(1);
        Diagnostic::error(DiagnosticKind::Compile, message).at_offset(path, text, offset)
    })
}

fn json(path: &WorkspacePath, text: &str) -> Result<Unit, Diagnostic> {
    parse_json::<serde::de::IgnoredAny>(path, text)?;
    let keys =
        serde_json::from_str::<std::collections::BTreeMap<String, serde::de::IgnoredAny>>(text).unwrap_or_default();
    let mut unit = Unit::exporting("value");
    let spread = if keys.is_empty() { String::new() } else { format!("Object.assign({}, value); ", script::EXPORTS) };
    unit.code = format!("const value = JSON.parse({}); {spread}{}", quote(text), unit.code);
    unit.exports.get_or_insert_default().extend(keys.into_keys());
    Ok(unit)
}

/// `text` as a JavaScript string on one line.
pub(crate) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}
