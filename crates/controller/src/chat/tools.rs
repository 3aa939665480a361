//! The agent's tools. Each is a command like any other; this decodes the call and words the result.

use std::sync::Arc;

use flect_agent::{BoxFuture, ToolOutput, ToolSpec, Tools};
use flect_protocol::{
    ActivityStatus, Caller, Diagnostic, EditFiles, ErrorCode, ListFiles, Message, MessageBody, Problem,
    ReadDiagnostics, ReadFile, Request, Result, RevisionStatus, SearchFiles, Verdict, WorkspacePath,
    limits::{MAX_NAME_CHARS, shorten},
};
use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::{briefing, seen::Seen};
use crate::{Controller, apps::App};

/// An editor may save between the check of what the model has seen and the edit itself.
const EDIT_ATTEMPTS: usize = 3;

pub(super) struct Toolbox<'a> {
    pub controller: &'a Arc<Controller>,
    pub app: &'a App,
}

/// A tool's result, for the model and for the person.
struct Outcome {
    output: ToolOutput,
    label: String,
    files: Vec<WorkspacePath>,
    diagnostics: Vec<Diagnostic>,
}

impl Outcome {
    fn new(label: impl Into<String>, text: impl ToString) -> Self {
        Self {
            output: ToolOutput::done(text.to_string()),
            label: label.into(),
            files: Vec::new(),
            diagnostics: Vec::new(),
        }
    }
}

/// What the person is told while the model writes a call.
pub(super) fn preparing(tool: &str) -> &'static str {
    match tool {
        "edit_files" => "Writing the change",
        "read_diagnostics" => "Checking for errors",
        _ => "Looking at the app",
    }
}

impl Tools for Toolbox<'_> {
    fn specs(&self) -> Vec<ToolSpec> {
        vec![
            spec::<ListFiles>("list_files", "Lists the app's files."),
            spec::<ReadFile>(
                "read_file",
                "Reads a text file, in whole lines. If there is more, `next` is the line to go on from.",
            ),
            spec::<SearchFiles>("search_files", "Finds the lines that match a pattern, in all of the app's files."),
            spec::<EditFiles>(
                "edit_files",
                "Applies a list of edits, all or none, then builds and runs the app. The result's status is live, built or broken, with diagnostics. \
                 The summary is shown to the user: past tense, such as \"Made the streaks green\".",
            ),
            spec::<ReadDiagnostics>(
                "read_diagnostics",
                "Returns the app's current status and errors, including those that the user has hit while using it.",
            ),
        ]
    }

    fn call<'a>(&'a self, name: &'a str, arguments: Value) -> BoxFuture<'a, ToolOutput> {
        Box::pin(async move { self.run(name, arguments).await.unwrap_or_else(|problem| failure(&problem)) })
    }

    fn forgot_results(&self) {
        self.app.chat.inner.lock().notes.seen = Seen::default();
    }
}

impl Toolbox<'_> {
    async fn run(&self, name: &str, arguments: Value) -> Result<ToolOutput> {
        let chat = &self.app.chat;
        let activity = |status, Outcome { label, files, diagnostics, .. }| MessageBody::Activity {
            label,
            status,
            files,
            diagnostics,
        };
        let running = activity(ActivityStatus::Running, Outcome::new(preparing(name), ""));
        let id = block_in_place(|| chat.inner.lock().add(running, &chat.hub))?.id;

        let outcome = self.carry_out(name, arguments).await.unwrap_or_else(|problem| {
            let label = if name == "edit_files" { "A change did not apply" } else { "A step did not work" };
            Outcome { output: failure(&problem), ..Outcome::new(label, "") }
        });
        let output = outcome.output.clone();
        let status = if output.failed { ActivityStatus::Failed } else { ActivityStatus::Done };
        block_in_place(|| chat.inner.lock().update(Message { id, body: activity(status, outcome) }, &chat.hub))?;
        Ok(output)
    }

    async fn carry_out(&self, name: &str, arguments: Value) -> Result<Outcome> {
        match name {
            "list_files" => {
                Ok(Outcome::new("Looked through the app", json!(self.ask::<ListFiles>(decode(arguments)?).await?)))
            }
            "search_files" => {
                Ok(Outcome::new("Searched the app", json!(self.ask::<SearchFiles>(decode(arguments)?).await?)))
            }
            "read_file" => self.read(decode(arguments)?).await,
            "edit_files" => self.edit(arguments).await,
            "read_diagnostics" => Ok(self.judged("Checked for errors", self.ask(ReadDiagnostics {}).await?)),
            _ => {
                Err(Problem::invalid(format!("There is no tool {name}."), "Use one of the tools that you were given."))
            }
        }
    }

    async fn read(&self, request: ReadFile) -> Result<Outcome> {
        let head = self.app.workspace.head();
        let read = self.ask(request.clone()).await?;
        if let Some(file) = head.tree.get(&read.path).filter(|_| head.revision == read.revision) {
            self.with_seen(|seen| seen.read(&read.path, file, request.from.unwrap_or(1), read.next));
        }
        // As plain text: a model that reads escaped source tends to write it back escaped.
        let text =
            format!("{}\n{}", json!({ "revision": read.revision, "path": read.path, "next": read.next }), read.content);
        Ok(Outcome { files: vec![read.path], ..Outcome::new("Read part of the app", text) })
    }

    async fn edit(&self, mut arguments: Value) -> Result<Outcome> {
        arguments["revision"] = 0.into();
        if arguments["summary"].is_null() {
            arguments["summary"] = "".into();
        }
        let mut request: EditFiles = decode(arguments)?;
        let mut attempts = 0;
        let (before, verdict) = loop {
            let before = self.app.workspace.head();
            self.with_seen(|seen| seen.require_current(&request.edits, &before.tree))?;
            request.revision = before.revision;
            attempts += 1;
            match self.ask(request.clone()).await {
                Err(problem) if problem.code == ErrorCode::Conflict && attempts < EDIT_ATTEMPTS => {}
                outcome => break (before, outcome?),
            }
        };
        let after = block_in_place(|| self.app.workspace.tree_after(before.revision))?;
        self.with_seen(|seen| seen.wrote(&request.edits, &before.tree, &after));

        let summary = shorten(request.summary.trim(), MAX_NAME_CHARS);
        let mut outcome = self.judged(if summary.is_empty() { "Changed the app" } else { &summary }, verdict.clone());
        outcome.output.failed = verdict.status == RevisionStatus::Broken;
        outcome.files = flect_protocol::changes(&before.tree, &after).map(|change| change.path.clone()).collect();
        Ok(outcome)
    }

    fn judged(&self, label: &str, verdict: Verdict) -> Outcome {
        let canvas = match (verdict.status, verdict.showing) {
            (RevisionStatus::Live, _) => "It shows this revision.",
            (RevisionStatus::Built, _) => "It has not run this revision.",
            (RevisionStatus::Broken, Some(_)) => {
                "It still shows the last working revision. This one is saved: repair it."
            }
            (RevisionStatus::Broken, None) => "It has no working revision to show. This one is saved: repair it.",
        };
        let diagnostics = briefing::diagnostics(&self.app.workspace.head(), &verdict.diagnostics);
        let text = json!({ "revision": verdict.revision, "status": verdict.status, "diagnostics": diagnostics, "canvas": canvas });
        Outcome { diagnostics: verdict.diagnostics, ..Outcome::new(label, text) }
    }

    async fn ask<R: Request>(&self, request: R) -> Result<R::Output> {
        self.controller.ask(Caller::Shaper(self.app.workspace.id), request).await
    }

    fn with_seen<T>(&self, use_it: impl FnOnce(&mut Seen) -> T) -> T {
        use_it(&mut self.app.chat.inner.lock().notes.seen)
    }
}

fn decode<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    serde_json::from_value(arguments).map_err(|error| {
        Problem::invalid(
            format!("The arguments are not valid: {}", shorten(&error.to_string(), 500)),
            "Correct them and call again.",
        )
    })
}

fn failure(problem: &Problem) -> ToolOutput {
    ToolOutput::failed(
        json!({ "error": { "code": problem.code, "message": problem.message }, "help": problem.help }).to_string(),
    )
}

/// The command's own schema, in the plain subset that every provider takes. The loop supplies `revision`.
fn spec<T: JsonSchema>(name: &str, description: &str) -> ToolSpec {
    let simplify = |schema: &mut Schema| {
        for key in ["$schema", "title", "format", "minimum", "additionalProperties"] {
            schema.remove(key);
        }
        if let Some(kind) = schema.get("type").and_then(|kinds| kinds.get(0)).cloned() {
            schema.insert("type".into(), kind);
        }
    };
    let settings = SchemaSettings::default()
        .with(|settings| settings.inline_subschemas = true)
        .with_transform(RecursiveTransform(simplify));
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    let mut properties = schema["properties"].as_object().cloned().unwrap_or_default();
    properties.shift_remove("revision");
    let required: Vec<_> = schema["required"]
        .take()
        .as_array()
        .into_iter()
        .flatten()
        .filter(|name| *name != "revision")
        .cloned()
        .collect();
    ToolSpec {
        name: name.into(),
        description: description.into(),
        schema: json!({ "type": "object", "properties": properties, "required": required }),
    }
}
