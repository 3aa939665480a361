//! `import.meta.glob`, and the imports and URLs whose path has a variable in it. Each becomes a module of its own.

use std::fmt::Write;

use flect_protocol::{Diagnostic, DiagnosticKind, WorkspacePath, files_under, join_path};
use globset::GlobBuilder;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    files::Files,
    generated,
    resolve::TOP,
    unit::{Unit, quote},
};

/// Starts the specifier of such a module. The rest is a [`Glob`], as JSON.
pub(crate) const SCHEME: &str = "flect-glob:";

#[derive(Serialize, Deserialize)]
pub(crate) struct Glob {
    pub patterns: Vec<String>,
    /// Vite's: `eager`, `import`, `query`, `as` and `exhaustive`.
    pub options: Value,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    /// It is the object of all matches.
    Object,
    /// It is a function that stands for `import()`.
    Import,
    /// It is a function that stands for `new URL()`.
    Url,
}

pub(crate) fn expand(files: &Files, importer: &WorkspacePath, glob: &str) -> Result<Unit, Vec<Diagnostic>> {
    let fault = |why: String| vec![Diagnostic::error(DiagnosticKind::Link, why).in_file(importer)];
    let Glob { patterns, options, purpose } = serde_json::from_str(glob).map_err(|error| fault(error.to_string()))?;
    let query = match options.get("query").unwrap_or(&options["as"]) {
        Value::String(query) => format!("?{}", query.trim_start_matches('?')),
        Value::Object(parts) => format!("?{}", parts.keys().map(String::as_str).collect::<Vec<_>>().join("&")),
        _ => String::new(),
    };
    let name = options["import"].as_str().or(options["as"].as_str().map(|_| "default")).filter(|name| *name != "*");

    let (mut imports, mut entries) = (String::new(), String::new());
    for (index, (key, path)) in
        matches(files, importer, &patterns, &options, purpose).map_err(fault)?.into_iter().enumerate()
    {
        let (key, specifier) = (quote(&key), quote(&format!("{TOP}/{path}{query}")));
        let _ = if options["eager"] == true {
            let binding = name.map_or(format!("* as m{index}"), |name| format!("{{ {} as m{index} }}", quote(name)));
            writeln!(imports, "import {binding} from {specifier};").and_then(|()| writeln!(entries, "{key}: m{index},"))
        } else {
            let pick = name.map(|name| format!(".then((module) => module[{}])", quote(name))).unwrap_or_default();
            writeln!(entries, "{key}: () => import({specifier}){pick},")
        };
    }
    let export = match purpose {
        Purpose::Object => "all",
        Purpose::Import => "(path) => all[path]?.() ?? Promise.reject(new Error(`Cannot find ${path}.`))",
        Purpose::Url => "(path) => new URL(all[path] ?? path, location)",
    };
    generated::module(files, None, &format!("{imports}const all = {{\n{entries}}};\nexport default {export};"))
}

/// Each matching file, after the key that the app knows it by.
fn matches(
    files: &Files,
    importer: &WorkspacePath,
    patterns: &[String],
    options: &Value,
    purpose: Purpose,
) -> Result<Vec<(String, WorkspacePath)>, String> {
    let mut found = Vec::new();
    let mut excluded = Vec::new();
    for written in patterns {
        let pattern = written.trim_start_matches('!');
        let fixed =
            pattern[..pattern.find(['*', '?', '{', '[']).unwrap_or(pattern.len())].rfind('/').map_or(0, |end| end + 1);
        let (start, rest) = pattern.split_at(fixed);
        let folder = folder_for(files, importer, start).ok_or_else(|| {
            format!("The pattern {written} must start with ./, ../, / or an alias, and stay inside the app.")
        })?;
        let glob = GlobBuilder::new(rest)
            .literal_separator(true)
            .build()
            .map_err(|error| error.to_string())?
            .compile_matcher();
        for (path, _) in files_under(&files.tree, &folder) {
            let below = path[folder.len()..].trim_start_matches('/');
            let is_hidden = options["exhaustive"] != true && below.split('/').any(|part| part.starts_with('.'));
            if !glob.is_match(below) || is_hidden || path == importer {
                continue;
            }
            let key = if start.starts_with('.') || purpose != Purpose::Object {
                format!("{start}{below}")
            } else {
                format!("/{}", path.strip_prefix(&format!("{}/", files.project.site.root)).unwrap_or(path))
            };
            if written.starts_with('!') { excluded.push(path.clone()) } else { found.push((key, path.clone())) }
        }
    }
    found.retain(|(_, path)| !excluded.contains(path));
    found.sort_by(|a, b| a.1.cmp(&b.1));
    found.dedup_by(|a, b| a.1 == b.1);
    Ok(found)
}

fn folder_for(files: &Files, importer: &WorkspacePath, start: &str) -> Option<String> {
    let (project, aliased) = (&files.project, files.project.alias(start));
    match aliased.as_deref().unwrap_or(start) {
        start if start.starts_with('.') => join_path(importer.folder(), start),
        start if start.starts_with(TOP) => join_path("", &start[TOP.len()..]),
        start if start.is_empty() || start.starts_with('/') => {
            join_path(&project.site.root, start.trim_start_matches('/'))
        }
        start => project.tsconfig.candidates(start).next().or_else(|| join_path("src", start.strip_prefix("@/")?)),
    }
}
