//! Asks a provider which of its models can build an app.

use flect_protocol::{Model, Problem, Result};

use super::Endpoint;

/// The chat models that can call tools, with the best default first. Fails if the key is wrong.
pub async fn list_models(endpoint: &Endpoint) -> Result<Vec<Model>> {
    Err(Problem::unavailable(format!("Flect cannot list the models at {} yet.", endpoint.url()), "Try again later."))
}
