//! One call of an operation: checked before the person is asked, and cleaned before anyone sees its result.

use std::{sync::Arc, time::Duration};

use flect_protocol::{ConnectionKind, Effect, ErrorCode, Problem, Result, Role, limits::shorten};
use serde_json::Value;
use tokio::task::block_in_place;

use super::{Connections, Credential, Product, Source, checked_url, client_for, request, schema, secret_name};

const TIME: Duration = Duration::from_secs(60);
const MAX_INPUT_BYTES: usize = 1 << 20;
pub(super) const MAX_RESULT_BYTES: usize = 4 << 20;

pub(crate) struct Call<'a> {
    connections: &'a Connections,
    product: Arc<Product>,
    index: usize,
    has_token: bool,
    pub input: Value,
}

impl Connections {
    /// With `role`, a trusted extension's tool; without, a product's operation.
    pub(crate) async fn prepare(&self, id: &str, role: Option<Role>, input: Value) -> Result<Call<'_>> {
        let input = if input.is_null() { serde_json::json!({}) } else { input };
        if input.to_string().len() > MAX_INPUT_BYTES {
            return Err(Problem::rejected(
                format!("The input is larger than {} MiB.", MAX_INPUT_BYTES >> 20),
                "Send less.",
            ));
        }
        let unknown = || {
            Problem::not_found(
                format!("There is no operation {}.", shorten(id, 120)),
                "Search the operations for its id.",
            )
        };
        let (name, operation) = id.split_once('.').ok_or_else(unknown)?;
        block_in_place(|| {
            let stored = self.find(name)?;
            match (stored.shown.kind, role) {
                (ConnectionKind::Tools, Some(role)) if !stored.shown.roles.contains(&role) => {
                    return Err(Problem::unauthorized(
                        format!("The tools of {name} are off for this role."),
                        "The user turns them on in Settings.",
                    ));
                }
                (ConnectionKind::Tools, None) | (ConnectionKind::OpenApi | ConnectionKind::Mcp, Some(_)) => {
                    return Err(unknown());
                }
                _ => {}
            }
            let product = self.product(&stored.shown)?;
            let index = product.operations.iter().position(|listed| listed.name == operation).ok_or_else(unknown)?;
            schema::validate(product.schemas(index).0, &input)?;
            Ok(Call { connections: self, product, index, has_token: stored.has_token, input })
        })
    }
}

impl Call<'_> {
    pub fn effect(&self) -> Effect {
        self.product.operations[self.index].effect
    }

    pub fn title(&self) -> &str {
        &self.product.operations[self.index].title
    }

    pub async fn make(&self) -> Result<Value> {
        let Product { name, target, source, client, .. } = &*self.product;
        let token = self.has_token.then(|| block_in_place(|| self.connections.secrets.get(&secret_name(name))));
        let lost = || {
            Problem::unavailable(
                format!("Flect no longer has the token for {name}."),
                "The user connects it again in Settings.",
            )
        };
        let credential = Credential::new(
            token.map(|token| token.ok_or_else(lost)).transpose()?.as_ref().map(|(token, _)| token.as_str()),
        );
        let answer = async {
            match source {
                Source::Mcp(server) => server.call(target, &credential, self.index, &self.input).await,
                Source::OpenApi(document) => {
                    let base = checked_url(target, &credential)?;
                    request::send(
                        client.get_or_try_init(|| client_for(&base)).await?,
                        base,
                        &document.plan(self.index),
                        &self.input,
                        &credential,
                    )
                    .await
                }
            }
        };
        let late = |_| {
            Problem::new(
                ErrorCode::TimedOut,
                format!("{name} did not answer in {} seconds.", TIME.as_secs()),
                "A change may have been made. Check before you repeat it.",
            )
        };
        let answer = tokio::time::timeout(TIME, answer).await.map_err(late)?;
        answer.map(|value| credential.hide_within(value)).map_err(|problem| credential.hide_in(problem))
    }
}

/// What the service said goes on a line of its own, which the log leaves out.
pub(super) fn refused(code: ErrorCode, summary: &str, said: &str, credential: &Credential) -> Problem {
    Problem::new(
        code,
        format!("{summary}\n{}", shorten(&credential.hide(said), 600)).trim_end(),
        "Read what the service said, and correct the call.",
    )
}
