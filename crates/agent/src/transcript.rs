//! The conversation as the model sees it, in the form in which it is stored.
//!
//! A transcript only grows: making room appends an item that says what no longer counts. Stored items must stay
//! readable, so a field is never renamed or removed, and a new one has a default.

pub use flect_protocol::Image;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Oldest first. Whatever precedes the last [`Item::Summary`] may be left out.
pub type Transcript = Vec<Item>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Item {
    User {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    Assistant {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        calls: Vec<ToolCall>,
        /// The id of the model that wrote this. Thoughts and signatures go back to that model only.
        #[serde(default)]
        model: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        thoughts: Vec<Thought>,
    },
    ToolResult {
        call_id: String,
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
        #[serde(default)]
        failed: bool,
    },
    /// Something that Flect tells the model, such as that its reply was cut off.
    Note { text: String },
    /// Tool results, bulky arguments and images before this item are left out, except in the last `keep` items.
    Trim { keep: usize },
    /// Stands for everything before it.
    Summary {
        text: String,
        /// The person's latest message, word for word, with its images.
        #[serde(default)]
        request: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    /// Written by a later version, and ignored.
    #[serde(other)]
    Unknown,
}

impl Item {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { text: text.into(), images: Vec::new() }
    }

    pub fn note(text: impl Into<String>) -> Self {
        Self::Note { text: text.into() }
    }

    pub fn is_summary(&self) -> bool {
        matches!(self, Self::Summary { .. })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// An object, or what the model wrote instead of one.
    pub arguments: Value,
    /// Gemini refuses to go on unless it gets this back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

/// A piece of a model's reasoning that its provider wants back unchanged.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Thought {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    /// A block in the provider's own format.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<Value>,
}
