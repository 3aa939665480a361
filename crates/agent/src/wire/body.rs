//! A provider's streamed answer, within Flect's limits of size and silence.

use std::time::Duration;

use bytes::Bytes;
use reqwest::{RequestBuilder, Response};
use tokio::time::timeout;

use crate::{
    failure::{Cause, Failure},
    providers::http,
};

/// Far above any output limit, framing included. It stops a server that never ends its reply.
const MAX_BYTES: usize = 64 << 20;

pub(super) struct Body {
    response: Response,
    stall: Duration,
    received: usize,
}

impl Body {
    pub async fn of(request: RequestBuilder, stall: Duration) -> Result<Self, Failure> {
        let response = timeout(stall, http::send(request)).await.map_err(|_| Failure::new(Cause::Stalled))??;
        Ok(Self { response, stall, received: 0 })
    }

    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        let chunk = timeout(self.stall, self.response.chunk()).await.map_err(|_| Failure::new(Cause::Stalled))??;
        self.received += chunk.as_ref().map_or(0, Bytes::len);
        if self.received > MAX_BYTES { Err(Failure::new(Cause::TooLarge)) } else { Ok(chunk) }
    }
}
