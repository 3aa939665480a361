//! One caller's way out. Whoever makes a broker fixes who it speaks for, and nothing in a call can change that.

use std::sync::Arc;

use flect_protocol::{
    Asker, Effect, Problem, Result, Role, Scope, ScopeKind, WorkspaceId,
    limits::{one_line, shorten},
};
use serde_json::Value;

use crate::{
    Capabilities,
    permissions::{Ask, Lease, describe},
};

const MAX_DETAIL_BYTES: usize = 32 << 10;
const MAX_OUTLINED_TEXT: usize = 200;

/// What the caller is running against.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Binding {
    /// The accepted app, on its real data.
    Accepted,
    /// The accepted app on a copy of its data. It may only read.
    Copy,
    /// A proposal, an old revision or a test. It has no grants.
    Candidate,
}

#[derive(Clone)]
pub struct Broker {
    pub capabilities: Arc<Capabilities>,
    pub workspace: WorkspaceId,
    pub asker: Asker,
    pub binding: Binding,
}

impl Broker {
    /// Calls a product's operation.
    pub async fn invoke(&self, id: &str, input: Value) -> Result<Value> {
        let call = self.capabilities.connections.prepare(id, None, input).await?;
        let scope = Scope { kind: ScopeKind::Operation, name: id.into(), effect: call.effect() };
        self.permit(scope, call.title(), &outline(&call.input), true).await?.cover(call.make()).await
    }

    /// Calls a trusted extension's tool.
    pub async fn call_tool(&self, role: Role, id: &str, input: Value) -> Result<Value> {
        let call = self.capabilities.connections.prepare(id, Some(role), input).await?;
        // The person trusts the tool, and not whoever wrote the text that the model has read.
        if call.effect() == Effect::Read {
            return call.make().await;
        }
        let scope = Scope { kind: ScopeKind::Tool, name: id.into(), effect: Effect::Write };
        let asking = Self { binding: Binding::Accepted, ..self.clone() };
        asking.permit(scope, call.title(), &outline(&call.input), true).await?.cover(call.make()).await
    }

    pub(crate) async fn permit(&self, scope: Scope, title: &str, detail: &str, waits: bool) -> Result<Lease> {
        let barred = match (self.binding, scope.effect) {
            (Binding::Candidate, _) => Some("A preview or a test has no permissions"),
            (Binding::Copy, Effect::Write) => Some("A copy of the app may only read"),
            _ => None,
        };
        if let Some(why) = barred {
            return Err(Problem::unauthorized(
                format!("{why}, so it cannot {}.", describe(&scope)),
                "The app itself can, once the user allows it.",
            ));
        }
        let detail = (scope.effect == Effect::Write).then(|| one_line(detail, MAX_DETAIL_BYTES));
        let ask = Ask { workspace: self.workspace, scope, title: title.into(), asker: self.asker, detail, waits };
        self.capabilities.permissions.require(ask).await
    }
}

/// The input as the person sees it. If it is too long, its texts are cut, so that one cannot hide the fields after it.
fn outline(input: &Value) -> String {
    fn cut(value: &Value) -> Value {
        match value {
            Value::String(text) => shorten(text, MAX_OUTLINED_TEXT).into(),
            Value::Array(items) => items.iter().map(cut).collect(),
            Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), cut(value))).collect(),
            other => other.clone(),
        }
    }
    Some(input.to_string()).filter(|whole| whole.len() <= MAX_DETAIL_BYTES).unwrap_or_else(|| cut(input).to_string())
}
