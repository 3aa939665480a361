//! What the loop needs to know about tools. Their owner carries them out.

use futures::future::BoxFuture;
use serde_json::Value;

use crate::Image;

#[derive(Debug, Clone, PartialEq)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON Schema for an object.
    pub schema: Value,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ToolOutput {
    pub text: String,
    pub images: Vec<Image>,
    pub failed: bool,
}

impl ToolOutput {
    pub fn done(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn failed(text: impl Into<String>) -> Self {
        Self { text: text.into(), failed: true, ..Self::default() }
    }
}

pub trait Tools: Send + Sync {
    /// Asked before each step. Any change, even of order, costs the provider's prompt cache.
    fn specs(&self) -> Vec<ToolSpec>;

    /// `name` is one of the specs and `arguments` is an object. Calls run one at a time, and the future is dropped
    /// when the turn is cancelled.
    fn call<'a>(&'a self, name: &'a str, arguments: Value) -> BoxFuture<'a, ToolOutput>;

    /// Earlier results have left the context, so the model no longer knows the files that it read or wrote.
    fn forgot_results(&self);
}
