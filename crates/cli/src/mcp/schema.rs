//! The tool list. A client sends it with every request to its model, so each byte counts.

use flect_protocol::{Caller, Command, ReadLog, WorkspaceId};
use rmcp::model::{Tool, ToolAnnotations};
use schemars::{JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Map, Value, json};

use super::{CommandInput, InspectInput, WaitInput};

const COMMAND: &str = "Runs one command on the open app. To build: file.list, file.read or file.search, then file.edit with \
    the revision that they gave. An edit is {path,old,new,all?}, {path,content} or {path,remove:true}; all apply or none. \
    To see: canvas.snapshot, canvas.element (a node id or a CSS selector), canvas.screenshot, diagnostics.read, check.run. \
    To use: action.list, then action.invoke with an id or exact name; it clicks, or types `value`, then presses `key`. \
    copy:true acts on a hidden copy of the app and its data. history.* take an entry id from history.list. \
    conversation.run asks Flect's own agent, whose edits are a proposal unless apply is true. \
    With expectedSequence, it runs only if nothing has changed. A repeated commandId returns the first result.";

pub(super) fn tools() -> Vec<Tool> {
    let mut command = schema_of::<CommandInput>();
    command["properties"]["command"] = json!({ "type": "object", "required": ["type"], "oneOf": commands() });
    let look = |name, description, schema| {
        Tool::new(name, description, schema).with_annotations(ToolAnnotations::new().read_only(true))
    };
    vec![
        look(
            "flect_inspect",
            "The open app at a glance: revision, sequence, canvas, errors, proposal.",
            schema_of::<InspectInput>(),
        ),
        Tool::new("flect_command", COMMAND, command),
        look(
            "flect_wait",
            "Waits for the event after a sequence, or the next one, and returns it with fresh state.",
            schema_of::<WaitInput>(),
        ),
        look("flect_logs", "The latest redacted records of commands and turns.", schema_of::<ReadLog>()),
    ]
}

/// Those that an outside program may use. Commands with the same fields share a branch.
fn commands() -> Vec<Value> {
    let mut branches: Vec<(Value, Vec<&str>)> = Vec::new();
    for (access, schema) in Command::schemas(&mut generator()) {
        if access.admits(Caller::Outside(WorkspaceId::default())) {
            match branches.iter_mut().find(|(fields, _)| *fields == schema) {
                Some((_, names)) => names.push(access.name),
                None => branches.push((schema, vec![access.name])),
            }
        }
    }
    let branch = |(mut schema, names): (Value, Vec<&str>)| {
        let mut properties = Map::from_iter([("type".to_owned(), json!({ "enum": names }))]);
        properties.extend(schema["properties"].as_object().cloned().unwrap_or_default());
        schema["properties"] = properties.into();
        schema.as_object_mut().map(|fields| fields.shift_remove("type"));
        schema
    };
    branches.into_iter().map(branch).collect()
}

fn schema_of<T: JsonSchema>() -> Map<String, Value> {
    generator().root_schema_for::<T>().as_object().cloned().unwrap_or_default()
}

fn generator() -> SchemaGenerator {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    settings
        .with_transform(RecursiveTransform(flect_protocol::simplify_schema))
        .with_transform(RecursiveTransform(undescribe))
        .into_generator()
}

fn undescribe(schema: &mut Schema) {
    schema.remove("description");
}
