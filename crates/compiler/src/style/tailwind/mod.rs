//! The project's own Tailwind, in a sandbox on a thread that starts with the first sheet that needs it.

use std::{
    cell::RefCell,
    collections::HashMap,
    rc::Rc,
    sync::{Arc, mpsc},
    time::Duration,
};

use flect_packages::Unpacked;
use flect_protocol::WorkspacePath;
use flect_sandbox::Sandbox;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    classes::Classes,
    files::{Files, Mode},
    loader::{self, Content, Wanted},
    resolve::{self, Way},
    script,
    source::{PACKAGES, package_of},
    unit::{Format, packaged_script},
};

const TIME: Duration = Duration::from_secs(60);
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
type Answer = (Result<String, String>, Reads);

struct Call {
    function: &'static str,
    input: Value,
    files: Files,
    answer: mpsc::Sender<Answer>,
}

#[derive(Default)]
pub(super) struct Tailwind {
    calls: Option<mpsc::Sender<Call>>,
    sheets: HashMap<WorkspacePath, Compiled>,
}

struct Compiled {
    input: Value,
    pending: Option<mpsc::Receiver<Answer>>,
    reads: Reads,
    /// `Ok(None)` until the first build.
    output: Result<Option<String>, String>,
    classes_given: usize,
    variables_given: FxHashSet<String>,
    /// The words that `output` covers, while it is the one from an earlier run.
    recalled: Option<FxHashSet<String>>,
}

/// Tailwind 3 takes seconds to start, so its output is kept between runs.
#[derive(Serialize, Deserialize)]
struct Kept {
    reads: Reads,
    words: FxHashSet<String>,
    output: String,
}

/// It may wait for the package to arrive.
pub(super) fn package(files: &Files) -> Result<Arc<Unpacked>, String> {
    let located = files.patience.wait(files.project.dependencies.locate(None, "tailwindcss"));
    located.map_err(|problem| problem.to_string())?.ok_or_else(|| "Tailwind is missing.".into())
}

pub(super) fn is_legacy(package: &Unpacked) -> bool {
    package.version().starts_with("3.")
}

impl Tailwind {
    /// Returns at once. The same input as last time costs nothing.
    pub fn compile(&mut self, files: &Files, package: &Arc<Unpacked>, path: &WorkspacePath, css: &str) {
        let is_legacy = is_legacy(package);
        let config = CONFIG_ENDINGS
            .iter()
            .find_map(|ending| files.known(&format!("tailwind.config.{ending}")))
            .filter(|_| is_legacy);
        let tailwind = format!("{PACKAGES}{}", package.id);
        let input = json!({ "path": path, "css": css, "tailwind": tailwind, "isLegacy": is_legacy, "config": config.map(|(path, _)| path) });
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
        let kept = is_legacy.then(|| files.context.toolchain.packages.derived(&kept_name(&input))).flatten();
        let kept = kept
            .and_then(|kept| serde_json::from_slice::<Kept>(&kept).ok())
            .filter(|kept| !files.mode.production && are_current(files, &kept.reads));
        let (reads, recalled, output) =
            kept.map_or_else(Default::default, |it| (it.reads, Some(it.words), Some(it.output)));
        let pending = Some(self.call(files, "compile", input.clone()));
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
        let mut sheet = self.sheets.remove(path).ok_or("the sheet was not compiled")?;
        let is_new = match &sheet.recalled {
            Some(words) if classes.after(0).all(|word| words.contains(word)) => {
                // Meanwhile Tailwind catches up, so that the first new class does not wait for all of the others.
                let is_first = std::mem::replace(&mut sheet.classes_given, classes.len()) == 0;
                is_first
                    .then(|| self.call(files, "build", json!({ "path": path, "classes": Vec::from_iter(words) })))
                    .is_some()
            }
            _ => self.run(files, path, &mut sheet, classes, variables),
        };
        let output = self.sheets.entry(path.clone()).or_insert(sheet).output.as_ref()?;
        Ok((output.as_deref().unwrap_or_default(), is_new))
    }

    fn run(
        &mut self,
        files: &Files,
        path: &WorkspacePath,
        sheet: &mut Compiled,
        classes: &Classes,
        variables: &Classes,
    ) -> bool {
        sheet.recalled = None;
        if let Some((outcome, reads)) = sheet.pending.take().map(wait) {
            (sheet.output, sheet.reads) = (outcome.map(|_| None), reads);
        }
        let new_variables = variables.after(0).filter(|name| sheet.variables_given.insert((*name).to_owned()));
        let new: Vec<&str> = classes.after(sheet.classes_given).chain(new_variables).collect();
        sheet.classes_given = classes.len();
        if !sheet.output.as_ref().is_ok_and(|output| output.is_none() || !new.is_empty()) {
            return false;
        }
        let output = wait(self.call(files, "build", json!({ "path": path, "classes": new }))).0;
        if let Some(output) = output.as_ref().ok().filter(|_| sheet.input["isLegacy"] == true && !files.mode.production)
        {
            let kept = Kept {
                reads: sheet.reads.clone(),
                words: classes.after(0).map(Into::into).collect(),
                output: output.clone(),
            };
            files.context.toolchain.packages.keep_derived(&kept_name(&sheet.input), json!(kept).to_string().as_bytes());
        }
        let output = output.map(Some);
        std::mem::replace(&mut sheet.output, output) != sheet.output
    }

    fn call(&mut self, files: &Files, function: &'static str, input: Value) -> mpsc::Receiver<Answer> {
        let calls = self.calls.get_or_insert_with(|| {
            let (sender, calls) = mpsc::channel();
            // If the thread cannot start, `calls` is dropped, and `wait` reports that.
            let _ = std::thread::Builder::new()
                .name("tailwind".into())
                .stack_size(script::STACK_BYTES)
                .spawn(move || serve(&calls));
            sender
        });
        let (answer, receiver) = mpsc::channel();
        let _ = calls.send(Call { function, input, files: files.clone(), answer });
        receiver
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

fn kept_name(input: &Value) -> String {
    format!("{:032x}.tailwind1", xxhash_rust::xxh3::xxh3_128(input.to_string().as_bytes()))
}

fn wait(answer: mpsc::Receiver<Answer>) -> Answer {
    answer.recv().unwrap_or_else(|_| (Err("its thread has stopped".into()), Vec::new()))
}

/// What the call that is running can read, and what it has.
type Reach = Rc<RefCell<(Option<Files>, Reads)>>;

fn serve(calls: &mpsc::Receiver<Call>) {
    let reach = Reach::default();
    let sandbox = load(&reach).map_err(|error| error.to_string());
    for Call { function, input, files, answer } in calls {
        reach.borrow_mut().0 = Some(files);
        let call = |sandbox: &Sandbox| sandbox.call(function, &input.to_string()).map_err(|error| error.to_string());
        let outcome = sandbox.as_ref().map_err(Clone::clone).and_then(call);
        let _ = answer.send((outcome, reach.take().1));
    }
}

fn load(reach: &Reach) -> Result<Sandbox, flect_sandbox::Failure> {
    let (resolving, reading) = (Rc::clone(reach), Rc::clone(reach));
    let resolve = move |from: &str, specifier: &str| {
        let (files, reads) = &mut *resolving.borrow_mut();
        let (files, from) =
            (files.as_ref().ok_or("no call is running")?, WorkspacePath::new(from).map_err(|it| it.message)?);
        let source = resolve::import_now(files, &from, specifier, Way::Require).map_err(|fault| fault.message)?;
        // A plugin's version matters as much as the config that names it.
        reads.extend(
            source
                .path()
                .filter(|_| source.is_packaged() && package_of(&from).is_none())
                .map(|path| (path.clone(), [0; 20])),
        );
        Ok(source.path().map(ToString::to_string).unwrap_or_default())
    };
    let read = move |path: &str, wanted| {
        let (files, reads) = &mut *reading.borrow_mut();
        let files = files.as_ref().ok_or("no call is running")?;
        let (path, file) =
            files.known(path).or_else(|| files.in_package(path)).ok_or_else(|| format!("Cannot find {path}."))?;
        if package_of(&path).is_none() {
            reads.push((path.clone(), file.id));
        } else if wanted == Wanted::Module && !path.ends_with(".json") {
            let unit = packaged_script(files, &path, &file, Mode::CANVAS).ok();
            if let Some(unit) = unit.filter(|unit| unit.format != Format::Barrel) {
                return Ok(Content::Module(unit));
            }
        }
        loader::content(&path, &file, wanted)
    };
    let sandbox = loader::start(TIME, resolve, read)?;
    sandbox.run(include_str!("tailwind.js")).map(|()| sandbox)
}
