//! The event stream. It has no gaps: where it cannot go on, it says why in an `error` event and ends.

use std::{convert::Infallible, sync::Arc};

use axum::response::{
    IntoResponse, Response,
    sse::{Event, Sse},
};
use flect_controller::{Grant, Visit, revoked};
use flect_protocol::decode;
use futures::{StreamExt, stream};
use http::{StatusCode, request::Parts};
use serde::Deserialize;
use serde_json::json;

use super::{Refusal, number_or_text, query};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Start {
    after: Option<u64>,
    #[serde(rename = "Last-Event-ID")]
    last_event_id: Option<u64>,
}

pub(super) fn stream(grant: &Arc<Grant>, visit: Visit, request: &Parts) -> Result<Response, Refusal> {
    let mut start = query(request);
    if let Some(id) = request.headers.get("last-event-id") {
        start["Last-Event-ID"] = number_or_text(&String::from_utf8_lossy(id.as_bytes()));
    }
    // A client that reconnects keeps its address, and names in the header how far it has got since.
    let Start { after, last_event_id } = decode("", start)?;
    let feed = grant.follow(last_event_id.or(after)).map_err(|gap| Refusal::with_status(StatusCode::GONE, gap))?;

    let events = stream::unfold(Some((feed, grant.revoked.clone(), visit)), |following| async {
        let (mut feed, ended, visit) = following?;
        let next = ended.run_until_cancelled(feed.next()).await.filter(|_| !ended.is_cancelled());
        Some(match next.unwrap_or_else(|| Err(revoked())) {
            Ok(event) => {
                let sent = Event::default().id(event.sequence.to_string()).data(json!(event).to_string());
                (sent, Some((feed, ended, visit)))
            }
            Err(problem) => (Event::default().event("error").data(problem.to_report().to_string()), None),
        })
    });
    let opening = stream::iter([Event::default().comment("following")]);
    Ok(Sse::new(opening.chain(events).map(Ok::<_, Infallible>)).into_response())
}
