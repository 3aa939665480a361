//! The tools that see and use the running app.

use std::collections::HashMap;

use flect_protocol::{
    InvokeAction, ListActions, Node, ReadElement, ReadSnapshot, Result, RevisionId, TakeScreenshot, limits::shorten,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Outcome, Toolbox};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Inspect {
    /// A node to start from, to see rows that were folded or left out.
    node: Option<String>,
    /// A node's id or a CSS selector, to get that element's box, styles and sources.
    element: Option<String>,
    /// True to get a picture of what is in view.
    screenshot: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Use {
    /// A control's id or exact name. Leave it out to press `key` wherever the focus is or, with no key, to list the controls.
    id: Option<String>,
    /// What to type into it or choose from it. Without a value or a key, it is clicked.
    value: Option<String>,
    /// A key to press afterwards, such as Enter, Escape, ArrowDown or Control+k.
    key: Option<String>,
    /// `copy` to try something or reproduce a fault, on a hidden copy whose nodes have ids of their own.
    /// `real` only for an action that the user asked you to do for them.
    data: Data,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Data {
    Copy,
    Real,
}

/// What the model has last looked at.
#[derive(Default)]
pub(super) struct Gaze {
    /// Once it has used the copy, that is the page that it means.
    on_copy: bool,
    /// The revision in which it saw each id, and the node's name there.
    seen: HashMap<String, (RevisionId, Option<String>)>,
}

impl Toolbox<'_> {
    pub(super) async fn inspect(&self, Inspect { node, element, screenshot }: Inspect) -> Result<Outcome> {
        let copy = Some(self.gaze.lock().on_copy);
        let label = "Looked at the app";
        if screenshot == Some(true) {
            let screenshot = self.ask(TakeScreenshot { copy }).await?;
            let mut outcome = Outcome::new(label, json!({ "revision": screenshot.revision }));
            outcome.output.images.push(screenshot.image);
            return Ok(outcome);
        }
        if let Some(target) = given(element) {
            return Ok(Outcome::new(label, json!(self.ask(ReadElement { target, copy }).await?)));
        }
        let snapshot = self.ask(ReadSnapshot { node: given(node), copy }).await?;
        self.saw(snapshot.revision, &snapshot.page.nodes);
        Ok(Outcome::new(label, json!(snapshot)))
    }

    pub(super) async fn use_app(&self, Use { id, value, key, data }: Use) -> Result<Outcome> {
        let on_copy = data == Data::Copy;
        let copy = Some(on_copy);
        self.gaze.lock().on_copy = on_copy;
        let key = given(key);
        let Some(id) = given(id).or(key.as_ref().map(|_| String::new())) else {
            let listed = self.ask(ListActions { copy }).await?;
            self.saw(listed.revision, &listed.actions);
            return Ok(Outcome::new("Looked at the app", json!(listed)));
        };
        let (revision, name) = self
            .gaze
            .lock()
            .seen
            .get(&id)
            .cloned()
            .map_or((None, given(Some(id.clone()))), |(revision, name)| (Some(revision), name));
        let action = InvokeAction { id, value, key, revision, copy };
        let label = describe(&action, name);
        let result = self.ask(action).await?;
        self.saw(result.revision, result.page.as_ref().map_or(&[], |page| &page.nodes));
        let mut text = json!(result);
        text["diagnostics"] = self.explained(&result.diagnostics);
        Ok(Outcome { diagnostics: result.diagnostics, ..Outcome::new(label, text) })
    }

    fn saw(&self, revision: RevisionId, nodes: &[Node]) {
        self.gaze.lock().seen.extend(nodes.iter().map(|node| (node.id.clone(), (revision, node.name.clone()))));
    }
}

fn describe(action: &InvokeAction, name: Option<String>) -> String {
    let control = name.map_or_else(|| "the app".to_owned(), |name| format!("“{}”", shorten(&name, 40)));
    match action {
        InvokeAction { copy: Some(true), .. } => format!("Tried {control} on a copy"),
        InvokeAction { value: Some(_), .. } => format!("Filled in {control}"),
        InvokeAction { key: Some(_), .. } => format!("Pressed a key in {control}"),
        _ => format!("Clicked {control}"),
    }
}

/// Some models fill in every field, with "" for those that they do not mean.
fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}
