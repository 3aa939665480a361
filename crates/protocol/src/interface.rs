//! The interface document: a page described as data, in a closed vocabulary, with no code of its own.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Problem, Result, Snapshot,
    limits::shorten,
    wire::{decode, names, records},
};

pub const INTERFACE_FILE: &str = "interface.json";
const VERSION: u32 = 2;
const MAX_DEPTH: usize = 10;
const MAX_NODES: usize = 100;
const MAX_ID_CHARS: usize = 80;
const MAX_LABEL_CHARS: usize = 120;
const MAX_TEXT_CHARS: usize = 2000;

names! {
    pub enum Direction {
        Row,
        Column,
    }

    pub enum Gap {
        Sm,
        Md,
        Lg,
    }

    pub enum TextStyle {
        Headline,
        Body,
        Muted,
    }

    /// What a button brings up in Flect's own rail: the message box, Open a folder, Settings or History.
    pub enum InterfaceAction {
        Shape,
        Open,
        Connect,
        History,
    }
}

/// Every id is unique. There are at most 100 nodes, at most 10 deep.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "InterfaceDocument")]
pub struct InterfaceDocument<Root = InterfaceNode> {
    #[schemars(extend("const" = VERSION))]
    pub version: u32,
    #[schemars(length(min = 1, max = MAX_LABEL_CHARS))]
    pub name: String,
    pub root: Root,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum InterfaceNode {
    Stack(Stack),
    Text(Text),
    Button(Button),
    Prompt(Prompt),
    Divider(Divider),
    AgentPanel(AgentPanel),
}

macro_rules! nodes {
    ($($(#[$meta:meta])* $name:ident$(<$generic:ident>)? { $($fields:tt)* })*) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        #[schemars(inline)]
        pub struct $name$(<$generic = InterfaceNode>)? {
            #[schemars(length(min = 1, max = MAX_ID_CHARS))]
            pub id: String,
            $($fields)*
        }
    )*};
}

nodes! {
    Stack<Child> { pub direction: Direction, pub gap: Gap, pub children: Vec<Child> }
    Text { #[schemars(length(min = 1, max = MAX_TEXT_CHARS))] pub text: String, pub style: TextStyle }
    Button { #[schemars(length(min = 1, max = MAX_LABEL_CHARS))] pub label: String, pub action: InterfaceAction }
    /// A field whose text goes into the message box.
    Prompt { #[schemars(length(min = 1, max = MAX_LABEL_CHARS))] pub placeholder: String }
    Divider {}
    /// A panel that leads to the conversation.
    AgentPanel { #[schemars(length(min = 1, max = MAX_LABEL_CHARS))] pub title: String }
}

records! {
    pub struct InterfaceSummary {
        pub valid: bool,
        pub name: String,
        pub nodes: usize,
    }
}

/// A document's own tree or, for an ordinary app, its snapshot.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ts_rs::TS)]
#[serde(untagged)]
pub enum InterfaceView {
    Document {
        revision: crate::RevisionId,
        #[ts(type = "unknown")]
        document: Value,
    },
    Page(Snapshot),
}

impl InterfaceDocument {
    /// A refusal starts with the path at fault, such as `root.children[2].label`.
    pub fn read(value: Value) -> Result<Self> {
        let InterfaceDocument::<Value> { version, name, root } = decode("", value)?;
        if version != VERSION {
            return Err(fault("version", format!("it must be {VERSION}")));
        }
        within("name", &name, MAX_LABEL_CHARS)?;
        Ok(Self { version, name, root: read_node(root, "root", 1, &mut HashSet::new())? })
    }

    pub fn summary(&self) -> InterfaceSummary {
        InterfaceSummary { valid: true, name: self.name.clone(), nodes: self.root.count() }
    }

    pub fn schema() -> Value {
        schemars::schema_for!(Self).to_value()
    }
}

impl InterfaceNode {
    pub fn id(&self) -> &str {
        match self {
            Self::Stack(Stack { id, .. })
            | Self::Text(Text { id, .. })
            | Self::Button(Button { id, .. })
            | Self::Prompt(Prompt { id, .. })
            | Self::Divider(Divider { id })
            | Self::AgentPanel(AgentPanel { id, .. }) => id,
        }
    }

    fn count(&self) -> usize {
        1 + if let Self::Stack(stack) = self { stack.children.iter().map(Self::count).sum() } else { 0 }
    }
}

fn read_node(mut value: Value, path: &str, depth: usize, ids: &mut HashSet<String>) -> Result<InterfaceNode> {
    if depth > MAX_DEPTH {
        return Err(fault(path, format!("nodes nest at most {MAX_DEPTH} deep")));
    }
    if ids.len() == MAX_NODES {
        return Err(fault(path, format!("a document has at most {MAX_NODES} nodes")));
    }
    let fields = value.as_object_mut().ok_or_else(|| fault(path, "a node is an object"))?;
    let kind = fields.shift_remove("type");
    if let Some(id) = fields.get("id").and_then(Value::as_str) {
        within(&format!("{path}.id"), id, MAX_ID_CHARS)?;
        if !ids.insert(id.to_owned()) {
            return Err(fault(&format!("{path}.id"), format!("{id:?} is already the id of another node")));
        }
    }
    let node = match kind.as_ref().and_then(Value::as_str) {
        Some("stack") => {
            let Stack::<Value> { id, direction, gap, children } = decode(path, value)?;
            let read = |(index, child)| read_node(child, &format!("{path}.children[{index}]"), depth + 1, ids);
            let children = children.into_iter().enumerate().map(read).collect::<Result<_>>()?;
            InterfaceNode::Stack(Stack { id, direction, gap, children })
        }
        Some("text") => InterfaceNode::Text(decode(path, value)?),
        Some("button") => InterfaceNode::Button(decode(path, value)?),
        Some("prompt") => InterfaceNode::Prompt(decode(path, value)?),
        Some("divider") => InterfaceNode::Divider(decode(path, value)?),
        Some("agent-panel") => InterfaceNode::AgentPanel(decode(path, value)?),
        _ => {
            let given = shorten(&kind.unwrap_or_default().to_string(), MAX_ID_CHARS);
            let known = "stack, text, button, prompt, divider or agent-panel";
            return Err(fault(&format!("{path}.type"), format!("it must be {known}, not {given}")));
        }
    };
    let (field, words, limit) = match &node {
        InterfaceNode::Text(text) => ("text", &text.text, MAX_TEXT_CHARS),
        InterfaceNode::Button(button) => ("label", &button.label, MAX_LABEL_CHARS),
        InterfaceNode::Prompt(prompt) => ("placeholder", &prompt.placeholder, MAX_LABEL_CHARS),
        InterfaceNode::AgentPanel(panel) => ("title", &panel.title, MAX_LABEL_CHARS),
        InterfaceNode::Stack(_) | InterfaceNode::Divider(_) => return Ok(node),
    };
    within(&format!("{path}.{field}"), words, limit).map(|()| node.clone())
}

fn within(path: &str, text: &str, limit: usize) -> Result<()> {
    let fits = (1..=limit).contains(&text.chars().count());
    if fits { Ok(()) } else { Err(fault(path, format!("it needs 1 to {limit} characters"))) }
}

fn fault(path: &str, what: impl std::fmt::Display) -> Problem {
    Problem::invalid(format!("{path}: {what}."), "Correct it. `flect interface schema` prints the vocabulary.")
}
