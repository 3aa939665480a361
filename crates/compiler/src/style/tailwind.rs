//! Tailwind's own compiler, in a sandbox on a thread that starts with the first sheet that needs it.

use std::{
    collections::HashMap,
    sync::{Arc, mpsc},
    time::Duration,
};

use flect_protocol::WorkspacePath;
use flect_sandbox::{Limits, Sandbox};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use crate::{Toolchain, classes::Classes};

const LIMITS: Limits = Limits { memory_bytes: 512 << 20, time: Duration::from_secs(20) };

type Answer = Result<String, String>;

struct Call {
    function: &'static str,
    input: Value,
    answer: mpsc::Sender<Answer>,
}

pub(super) struct Tailwind {
    toolchain: Arc<Toolchain>,
    calls: Option<mpsc::Sender<Call>>,
    sheets: HashMap<WorkspacePath, Compiled>,
}

struct Compiled {
    input: String,
    pending: Option<mpsc::Receiver<Answer>>,
    /// `Ok(None)` until the first build.
    output: Result<Option<String>, String>,
    classes_given: usize,
    variables_given: FxHashSet<String>,
}

impl Tailwind {
    pub fn new(toolchain: Arc<Toolchain>) -> Self {
        Self { toolchain, calls: None, sheets: HashMap::new() }
    }

    /// Returns at once. The same input as last time costs nothing.
    pub fn compile(&mut self, path: &WorkspacePath, input: String) {
        if self.sheets.get(path).is_none_or(|compiled| compiled.input != input) {
            let pending = Some(self.call("compile", json!({ "path": path, "css": input })));
            self.sheets.insert(
                path.clone(),
                Compiled { input, pending, output: Ok(None), classes_given: 0, variables_given: FxHashSet::default() },
            );
        }
    }

    /// The sheet's output, and whether that differs from last time.
    pub fn build(
        &mut self,
        path: &WorkspacePath,
        classes: &Classes,
        variables: &Classes,
    ) -> Result<(&str, bool), String> {
        let mut sheet = self.sheets.remove(path).ok_or("the sheet was not compiled")?;
        if let Some(Err(message)) = sheet.pending.take().map(wait) {
            sheet.output = Err(message);
        }
        let new_variables = variables.after(0).filter(|name| sheet.variables_given.insert((*name).to_owned()));
        let new: Vec<&str> = classes.after(sheet.classes_given).chain(new_variables).collect();
        sheet.classes_given = classes.len();
        let mut is_new = false;
        if sheet.output.as_ref().is_ok_and(|output| output.is_none() || !new.is_empty()) {
            let output = wait(self.call("build", json!({ "path": path, "classes": new }))).map(Some);
            is_new = output != sheet.output;
            sheet.output = output;
        }
        let output = self.sheets.entry(path.clone()).or_insert(sheet).output.as_ref()?;
        Ok((output.as_deref().unwrap_or_default(), is_new))
    }

    fn call(&mut self, function: &'static str, input: Value) -> mpsc::Receiver<Answer> {
        let calls = self.calls.get_or_insert_with(|| {
            let (sender, calls) = mpsc::channel();
            let toolchain = Arc::clone(&self.toolchain);
            // If the thread cannot start, `calls` is dropped, and `wait` reports that.
            let _ = std::thread::Builder::new()
                .name("tailwind".into())
                .stack_size(flect_sandbox::STACK_BYTES * 4)
                .spawn(move || serve(&toolchain, &calls));
            sender
        });
        let (answer, receiver) = mpsc::channel();
        let _ = calls.send(Call { function, input, answer });
        receiver
    }
}

fn wait(answer: mpsc::Receiver<Answer>) -> Answer {
    answer.recv().unwrap_or_else(|_| Err("its thread has stopped".into()))
}

fn serve(toolchain: &Toolchain, calls: &mpsc::Receiver<Call>) {
    let sandbox = load(toolchain).map_err(|error| error.to_string());
    for Call { function, input, answer } in calls {
        let sandbox = sandbox.as_ref().map_err(Clone::clone);
        let _ = answer.send(
            sandbox.and_then(|sandbox| sandbox.call(function, &input.to_string()).map_err(|error| error.to_string())),
        );
    }
}

fn load(toolchain: &Toolchain) -> Result<Sandbox, Box<dyn std::error::Error>> {
    let files = toolchain.packages.find("tailwindcss").ok_or("the package is missing")?.files()?;
    let compiler = String::from_utf8_lossy(files.get("dist/lib.js").ok_or("its compiler is missing")?);
    let sheets: serde_json::Map<_, _> = files
        .iter()
        .filter(|(path, _)| path.ends_with(".css"))
        .map(|(path, text)| (path.to_owned(), String::from_utf8_lossy(text).into()))
        .collect();
    let sandbox = Sandbox::new(LIMITS)?;
    sandbox.run(&format!("globalThis.module = {{}}; (() => {{ {compiler}\n}})();"))?;
    sandbox.run(include_str!("tailwind.js"))?;
    sandbox.call("setOwnSheets", &Value::from(sheets).to_string())?;
    Ok(sandbox)
}
