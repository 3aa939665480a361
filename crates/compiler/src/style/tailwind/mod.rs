//! The project's own Tailwind. It starts with the first sheet that needs it, and is told only what is new to it.

mod engine;
mod kept;

use std::{
    collections::HashMap,
    sync::{Arc, mpsc},
};

use flect_packages::Unpacked;
use flect_protocol::WorkspacePath;
use rustc_hash::FxHashSet;
use serde::Serialize;

use self::engine::{Answer, Engine, Job};
use crate::{
    classes::Classes,
    files::{Files, Found},
    source::{PACKAGES, package_of},
};

const CONFIG_ENDINGS: [&str; 6] = ["js", "cjs", "mjs", "ts", "cts", "mts"];
/// Tailwind 3 asks for these one after another, so they are sent for together.
const LEGACY_PARTS: [&str; 8] = [
    "postcss",
    "postcss-selector-parser",
    "postcss-js",
    "postcss-nested",
    "dlv",
    "didyoumean",
    "picocolors",
    "@alloc/quick-lru",
];

/// The files that a config or a plugin was loaded from, each with its id.
type Reads = Vec<(WorkspacePath, [u8; 20])>;

#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Input {
    path: WorkspacePath,
    css: String,
    /// The package's folder.
    tailwind: String,
    is_legacy: bool,
    config: Option<WorkspacePath>,
}

#[derive(Default)]
pub(super) struct Tailwind {
    engine: Option<Engine>,
    sheets: HashMap<WorkspacePath, Compiled>,
}

struct Compiled {
    input: Input,
    pending: Option<mpsc::Receiver<Answer>>,
    reads: Reads,
    /// `Ok(None)` until the first build.
    output: Result<Option<String>, String>,
    classes_given: usize,
    variables_given: FxHashSet<String>,
    /// The words that `output` covers, while it is the one from an earlier run.
    recalled: Option<FxHashSet<String>>,
}

/// It may wait for the package to arrive.
pub(super) fn package(files: &Files) -> Result<Arc<Unpacked>, String> {
    let located = files.patience.wait(files.project.dependencies.locate(None, "tailwindcss"));
    located.map_err(|problem| problem.to_string())?.ok_or_else(|| "Tailwind is missing.".into())
}

pub(super) fn is_legacy(package: &Unpacked) -> bool {
    package.version().starts_with("3.")
}

pub(super) fn legacy_config(files: &Files) -> Option<Found> {
    CONFIG_ENDINGS.iter().find_map(|ending| files.known(&format!("tailwind.config.{ending}")))
}

impl Tailwind {
    /// Returns at once. The same input as last time costs nothing.
    pub fn compile(&mut self, files: &Files, package: &Arc<Unpacked>, path: &WorkspacePath, css: &str) {
        let is_legacy = is_legacy(package);
        let input = Input {
            path: path.clone(),
            css: css.into(),
            tailwind: format!("{PACKAGES}{}", package.id),
            is_legacy,
            config: legacy_config(files).filter(|_| is_legacy).map(|(path, _)| path),
        };
        if self
            .sheets
            .get(path)
            .is_some_and(|it| it.input == input && it.output.is_ok() && are_current(files, &it.reads))
        {
            return;
        }
        LEGACY_PARTS
            .iter()
            .filter(|_| is_legacy)
            .for_each(|name| drop(files.project.dependencies.locate(Some(package), name)));
        let engine = self.engine.get_or_insert_with(Engine::start);
        let kept = kept::recall(files, &input).filter(|kept| are_current(files, &kept.reads));
        if kept.is_none() {
            engine.hurry();
        }
        let (reads, recalled, output) =
            kept.map_or_else(Default::default, |it| (it.reads, Some(it.words), Some(it.output)));
        let pending = Some(engine.call(files, Job::Compile(input.clone())));
        let compiled = Compiled {
            input,
            pending,
            reads,
            output: Ok(output),
            classes_given: 0,
            variables_given: FxHashSet::default(),
            recalled,
        };
        self.sheets.insert(path.clone(), compiled);
    }

    /// The sheet's output, and whether that may differ from last time.
    pub fn build(
        &mut self,
        files: &Files,
        path: &WorkspacePath,
        classes: &Classes,
        variables: &Classes,
    ) -> Result<(&str, bool), String> {
        let (sheet, engine) = self.sheets.get_mut(path).zip(self.engine.as_mut()).ok_or("it has no such sheet")?;
        let is_new = sheet.build(engine, files, classes, variables);
        Ok((sheet.output.as_ref()?.as_deref().unwrap_or_default(), is_new))
    }
}

impl Compiled {
    /// Returns whether the output may have changed.
    fn build(&mut self, engine: &mut Engine, files: &Files, classes: &Classes, variables: &Classes) -> bool {
        let is_first = self.classes_given == 0;
        let mut new = self.take_new(classes, variables);
        if let Some(words) = &self.recalled {
            if new.iter().all(|word| words.contains(word)) {
                // Tailwind catches up meanwhile, so that the first new class does not wait for all of the others.
                if !new.is_empty() {
                    engine.call(files, self.job(new));
                }
                return is_first;
            }
            // What nobody waited for may have failed, if a newer revision cut short its wait for a package.
            match self.pending.take().map(|answer| engine.wait(answer)) {
                Some((Ok(_), reads)) => self.reads.extend(reads),
                _ => self.pending = Some(engine.call(files, Job::Compile(self.input.clone()))),
            }
            (self.recalled, self.classes_given, self.variables_given) = Default::default();
            new = self.take_new(classes, variables);
        }
        if let Some((outcome, reads)) = self.pending.take().map(|answer| engine.wait(answer)) {
            (self.output, self.reads) = (outcome.map(|_| None), reads);
        }
        if !self.output.as_ref().is_ok_and(|output| output.is_none() || !new.is_empty()) {
            return false;
        }
        // Tailwind 3 runs its plugins only now.
        let (output, reads) = engine.wait(engine.call(files, self.job(new)));
        self.reads.extend(reads);
        std::mem::replace(&mut self.output, output.map(Some)) != self.output || is_first
    }

    fn take_new(&mut self, classes: &Classes, variables: &Classes) -> Vec<String> {
        let given = std::mem::replace(&mut self.classes_given, classes.len());
        let variables = variables.after(0).filter(|name| self.variables_given.insert((*name).to_owned()));
        classes.after(given).chain(variables).map(Into::into).collect()
    }

    fn job(&self, classes: Vec<String>) -> Job {
        Job::Build { path: self.input.path.clone(), classes }
    }
}

fn are_current(files: &Files, reads: &Reads) -> bool {
    reads.iter().all(|(path, id)| match package_of(path) {
        Some((used, _)) => {
            let name = &used[..used.rfind('@').unwrap_or_default()];
            let dependencies = &files.project.dependencies;
            files.patience.wait(dependencies.locate(None, name)).is_ok_and(|now| now.is_some_and(|now| now.id == used))
        }
        None => files.known(path).is_some_and(|(_, file)| file.id == *id),
    })
}
