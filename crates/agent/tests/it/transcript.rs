//! The stored form of a transcript, and sending one that is in any state.

use flect_agent::Item;
use serde_json::{Value, json};

use crate::harness::for_every_provider;

fn items(stored: &Value) -> Vec<Item> {
    serde_json::from_value(stored.clone()).unwrap()
}

/// People's databases hold these rows. If this test needs changing, their conversations break.
#[test]
fn the_stored_form_is_fixed() {
    let images = json!([{ "mediaType": "image/png", "base64": "AA==" }]);
    let stored = json!([
        { "type": "user", "text": "hi", "images": images },
        {
            "type": "assistant",
            "text": "",
            "calls": [{ "id": "a", "name": "write", "arguments": { "n": 1 }, "signature": "s" }],
            "model": "custom/m",
            "thoughts": [{ "text": "t", "signature": "s", "block": { "type": "x" } }],
        },
        { "type": "toolResult", "callId": "a", "text": "ok", "images": images, "failed": true },
        { "type": "note", "text": "n" },
        { "type": "trim", "keep": 2 },
        { "type": "summary", "text": "s", "request": "r", "images": images },
    ]);
    assert_eq!(json!(items(&stored)), stored);
}

#[test]
fn what_a_later_version_adds_is_ignored() {
    let stored = json!([{ "type": "user", "text": "hi", "mood": 1 }, { "type": "hologram", "depth": 3 }]);
    assert_eq!(items(&stored), [Item::user("hi"), Item::Unknown]);
}

for_every_provider! {
    async fn a_damaged_transcript_is_sendable(agent) {
        let call = |id: &str, arguments: Value| json!({ "id": id, "name": "write", "arguments": arguments });
        let result = |id: &str, text: &str| json!({ "type": "toolResult", "callId": id, "text": text });
        let odd_calls = [call("a", json!("{")), call("a", json!([])), call("b#1", json!({}))];
        agent.transcript = items(&json!([
            result("lost", "orphan"),
            { "type": "assistant", "text": " ", "calls": odd_calls },
            result("b#1", "third"),
            result("a", "first"),
            { "type": "hologram" },
            { "type": "user", "text": "" },
            { "type": "assistant", "text": "" },
            { "type": "trim", "keep": 99 },
            { "type": "assistant", "text": "Again", "calls": [call("a", json!({}))] },
            result("a", ""),
            { "type": "assistant", "text": "Half" },
        ]));
        let messages = agent.resume(json!([{ "say": "Done." }])).await.succeeded().messages(0);
        assert_eq!(messages[1], "assistant:  [write {}] [write {}] [write {}]");
        assert_eq!([&messages[2], &messages[4]], ["tool: first", "tool: third"]);
        assert!(messages[3].contains("interrupted") && !messages.concat().contains("orphan"));
    }
}
