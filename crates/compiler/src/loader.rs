//! Runs config files and Tailwind in QuickJS. They can import the app's files and its packages, and reach nothing else.

use std::time::Duration;

use flect_protocol::{Diagnostic, File, WorkspacePath};
use flect_sandbox::{Failure, Limits, Sandbox};
use serde_json::json;

use crate::{
    classes::Classes,
    files::Mode,
    generated,
    resolve::TOP,
    script::{self, Role},
    source::{SCRIPT_EXTENSIONS, extension},
    unit::{Unit, source_text},
};

const MEMORY_BYTES: usize = 1 << 30;

/// `resolve` takes a module's path and a specifier in it, and gives a path, which is empty for nothing.
/// `read` gives what is at a path.
pub(crate) fn start(
    time: Duration,
    resolve: impl Fn(&str, &str) -> Result<String, String> + 'static,
    read: impl Fn(&str, Wanted) -> Result<Content, String> + 'static,
) -> Result<Sandbox, Failure> {
    let sandbox = Sandbox::new(Limits { memory_bytes: MEMORY_BYTES, time })?;
    sandbox.provide("hostResolve", resolve)?;
    sandbox.provide("hostRead", move |path, wanted| {
        Ok(match read(path, if wanted == "text" { Wanted::Text } else { Wanted::Module })? {
            Content::Text(text) => text,
            Content::Module(unit) => json!({ "format": unit.format, "code": unit.code }).to_string(),
        })
    })?;
    let names = format!("const TOP = {TOP:?}, PARAMETERS = {:?};", script::PARAMETERS);
    sandbox.run(&[&names, include_str!("loader.js")].concat())?;
    Ok(sandbox)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    Text,
    Module,
}

pub(crate) enum Content {
    Text(String),
    Module(Unit),
}

/// A file of the app's own. The error is a sentence.
pub(crate) fn content(path: &WorkspacePath, file: &File, wanted: Wanted) -> Result<Content, String> {
    let describe = |fault: &Diagnostic| fault.to_string();
    let text = source_text(path, file).map_err(|fault| describe(&fault))?;
    match extension(path) {
        _ if wanted == Wanted::Text => Ok(Content::Text(text.into())),
        script if SCRIPT_EXTENSIONS.contains(&script) || script == "cts" => {
            let unit = script::compile(path, &text, Role::Config, Mode::CANVAS, &mut Classes::default());
            unit.map(Content::Module).map_err(|faults| faults.first().map(describe).unwrap_or_default())
        }
        _ => generated::json_of(path, &text)
            .map(|json| Content::Module(generated::data(json)))
            .map_err(|fault| describe(&fault)),
    }
}
