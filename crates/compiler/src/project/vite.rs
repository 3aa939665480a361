//! Reads a Vite or PostCSS config by running it in the sandbox. Its plugins are never fetched or run, only named.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc, time::Duration};

use flect_protocol::{Diagnostic, DiagnosticKind, Severity, Tree, WorkspacePath, join_path};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{files::in_tree, loader, resolve::find_module};

const TIME: Duration = Duration::from_secs(2);
const ENDINGS: [&str; 6] = ["js", "mjs", "ts", "cjs", "mts", "cts"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Config {
    pub aliases: Vec<Alias>,
    pub root: Option<String>,
    pub base: Option<String>,
    pub public_dir: Option<String>,
    pub env_dir: Option<String>,
    pub has_loaded_variables: bool,
    pub jsx_source: Option<String>,
    pub defines: BTreeMap<String, String>,
    pub pages: Vec<String>,
    pub plugins: Vec<Plugin>,
}

#[derive(Deserialize)]
pub(super) struct Plugin {
    /// Its package or, for one that is written out in the config, its own name.
    pub name: String,
    /// The config that names it.
    pub file: WorkspacePath,
}

#[derive(Deserialize)]
pub(super) struct Alias {
    find: String,
    replacement: String,
    #[serde(default, deserialize_with = "expression")]
    pattern: Option<Regex>,
}

#[derive(Default)]
pub(super) struct Read {
    pub is_present: bool,
    pub config: Config,
    pub faults: Vec<Diagnostic>,
    /// Every path that was looked at.
    pub sources: Vec<String>,
}

impl Alias {
    pub fn new(find: &str, replacement: &str) -> Self {
        Self { find: find.into(), replacement: replacement.into(), pattern: None }
    }

    pub fn apply(&self, specifier: &str) -> Option<String> {
        if let Some(pattern) = &self.pattern {
            return pattern.is_match(specifier).then(|| pattern.replace(specifier, &self.replacement).into_owned());
        }
        let rest = specifier
            .strip_prefix(self.find.trim_end_matches('/'))
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(format!("{}{rest}", self.replacement.trim_end_matches('/')))
    }
}

fn expression<'de, D: serde::Deserializer<'de>>(source: D) -> Result<Option<Regex>, D::Error> {
    Regex::new(&String::deserialize(source)?).map(Some).map_err(serde::de::Error::custom)
}

/// `setting` is `{production, variables}`.
pub(super) fn read(tree: &Tree, setting: &Value) -> Read {
    let mut read = Read::default();
    for tool in ["vite", "postcss"] {
        let names = ENDINGS.map(|ending| format!("{tool}.config.{ending}"));
        let found = names.iter().find_map(|name| in_tree(tree, name));
        read.sources.extend(names);
        let Some((path, _)) = found else { continue };
        read.is_present |= tool == "vite";
        match run(tree, tool, &path, setting, &mut read.sources) {
            Ok(config) if tool == "vite" => read.config = config,
            Ok(config) => read.config.plugins.extend(config.plugins),
            Err(why) => {
                let message = format!("Flect could not read {path}, and goes on without it: {why}");
                read.faults.push(
                    Diagnostic::error(DiagnosticKind::Unsupported, message)
                        .with_severity(Severity::Warning)
                        .in_file(&path),
                );
            }
        }
    }
    read
}

fn run(
    tree: &Tree,
    tool: &str,
    path: &WorkspacePath,
    setting: &Value,
    sources: &mut Vec<String>,
) -> Result<Config, String> {
    let (looked_at, tree) = (Rc::new(RefCell::new(Vec::new())), tree.clone());
    let noted = Rc::clone(&looked_at);
    let find = Rc::new(move |path: &str| {
        noted.borrow_mut().push(path.to_owned());
        in_tree(&tree, path)
    });
    let (look, missing) = (Rc::clone(&find), |name: &str| format!("Cannot find {name}."));
    let resolve = move |from: &str, specifier: &str| {
        let wanted = join_path(from.rsplit_once('/').map_or("", |(folder, _)| folder), specifier);
        wanted
            .and_then(|wanted| find_module(&*look, &wanted))
            .map(|(path, _)| path.to_string())
            .ok_or_else(|| missing(specifier))
    };
    let read = move |path: &str, wanted| {
        find(path).ok_or_else(|| missing(path)).and_then(|(path, file)| loader::content(&path, &file, wanted))
    };
    let answer = loader::start(TIME, resolve, read).and_then(|sandbox| {
        sandbox.run(include_str!("vite.js"))?;
        sandbox.call(tool, &json!({ "path": path, "setting": setting }).to_string())
    });
    sources.append(&mut looked_at.borrow_mut());
    serde_json::from_str(&answer.map_err(|failure| failure.to_string())?).map_err(|error| error.to_string())
}
