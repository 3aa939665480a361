//! What happens when a provider refuses, stalls or breaks off.

use std::time::{Duration, SystemTime};

use flect_agent::{Endpoint, Item, Limits, info, list_models};
use flect_protocol::{ErrorCode, Provider};
use serde_json::json;

use crate::harness::{Agent, Outcome, for_every_provider, picture};

#[track_caller]
fn assert_explained(agent: &Agent, turn: &Outcome, code: ErrorCode, words: &str) {
    let problem = turn.problem();
    assert_eq!(problem.code, code, "{problem}");
    assert!(problem.message.contains(words), "{problem}");
    assert!(problem.message.to_lowercase().contains(&info(agent.server.provider).label.to_lowercase()), "{problem}");
    assert!(problem.help.ends_with('.') && problem.to_string().len() < 600, "{problem}");
    assert_eq!(turn.calls, []);
}

for_every_provider! {
    async fn a_stream_that_ends_early_runs_nothing(agent) {
        for cut in [json!(true), json!("end")] {
            let step = json!({ "cut": cut, "say": "Writing.", "call": "write", "args": { "text": "whole" } });
            let turn = agent.ask("go", json!([step, step, step, step])).await;
            assert_explained(&agent, &turn, ErrorCode::Unavailable, "cut off");
            assert_eq!((turn.requests.len(), turn.shown()), (4, String::new()));
        }
    }

    async fn passing_failures_are_retried_without_a_trace(agent) {
        agent.limits.attempts = 6;
        let steps = json!([
            { "status": 429 },
            { "status": 529 },
            { "status": 502, "body": "<html>Bad gateway</html>" },
            { "say": "Lost", "fail": 529 },
            { "say": "Lost", "cut": true, "call": "write" },
            { "say": "Kept.", "call": "write" },
            { "say": "" },
        ]);
        let turn = agent.ask("go", steps).await.succeeded();
        assert_eq!((turn.shown(), turn.calls.len(), turn.waits().len()), ("Kept.".into(), 1, 5));
        assert_eq!(turn.requests[0]["raw"], turn.requests[5]["raw"]);
    }

    async fn a_lasting_rate_limit_is_explained(agent) {
        let turn = agent.ask("go", json!(vec![json!({ "status": 429 }); 4])).await;
        assert_explained(&agent, &turn, ErrorCode::Unavailable, "rate limit");
        assert_eq!(turn.requests.len(), 4);
    }

    async fn a_dead_server_is_explained(agent) {
        agent.server.kill();
        let turn = agent.run().await;
        assert_explained(&agent, &turn, ErrorCode::Unavailable, "could not reach");
        assert_eq!(turn.waits().len(), 3);
        assert_eq!(list_models(&agent.endpoint).await.unwrap_err().code, ErrorCode::Unavailable);
    }

    async fn a_stall_is_tried_once_more(agent) {
        agent.limits.stall = Some(Duration::from_millis(100));
        agent.server.script(json!([{ "say": "Hm", "hold": true }, { "hold": true }]));
        let turn = agent.run().await;
        assert_explained(&agent, &turn, ErrorCode::Unavailable, "stopped answering");
        assert_eq!(turn.waits().len(), 1);
    }

    async fn an_answer_that_never_ends_is_given_up(agent) {
        let turn = agent.ask("go", json!([{ "endless": "data: more " }])).await;
        assert_explained(&agent, &turn, ErrorCode::Unavailable, "too large");
        let turn = agent.ask("go", json!([{ "endless": "refused ", "status": 400 }])).await;
        assert_explained(&agent, &turn, ErrorCode::Rejected, "refused");
    }

    async fn a_redirect_is_not_followed(agent) {
        let mut elsewhere = Agent::new(agent.server.provider);
        let path = agent.ask("hello", json!([{ "say": "Hi." }])).await.succeeded().requests[0]["path"].clone();
        let location = url::Url::parse(&elsewhere.server.url).unwrap().join(path.as_str().unwrap()).unwrap();
        let turn = agent.ask("go", json!([{ "status": 307, "headers": { "location": location.as_str() } }])).await;
        assert_explained(&agent, &turn, ErrorCode::Unavailable, "another address");
        assert_eq!(elsewhere.server.script(json!([])).len(), 0);
    }
}

#[tokio::test]
async fn a_wrong_key_fails_at_once_and_is_not_repeated() {
    for known in &flect_agent::PROVIDERS {
        let mut agent = Agent::with(known.provider, json!({ "key": "the-right-key" }));
        agent.endpoint = Endpoint::new(known.provider, &agent.server.url, Some("sk-wrong-0123456789".into())).unwrap();
        let turn = agent.ask("go", json!([])).await;
        assert_explained(&agent, &turn, ErrorCode::Unauthorized, "did not accept the key");
        assert!(turn.waits().is_empty() && !turn.problem().to_string().contains("sk-wrong"));
        assert_eq!(list_models(&agent.endpoint).await.unwrap_err(), turn.problem());

        agent.endpoint = Endpoint::new(known.provider, &agent.server.url, None).unwrap();
        let turn = agent.ask("go", json!([])).await;
        assert_explained(&agent, &turn, ErrorCode::Unauthorized, "needs a key");
    }
}

#[tokio::test]
async fn a_servers_own_words_are_bounded_and_hold_no_key() {
    let key = "sk-Zq81JvT0pLm4Xw7RbN2c";
    let mut agent = Agent::with(Provider::Custom, json!({ "key": key }));
    let message = format!("Bad\u{1b} header Bearer={key}, or {}***\n{}", &key[..10], "word ".repeat(50_000));
    let turn = agent.ask("go", json!([{ "status": 400, "message": message }])).await;
    assert_explained(&agent, &turn, ErrorCode::Rejected, "(Bad header [key] or [key] word");
}

#[tokio::test]
async fn waits_as_long_as_the_provider_asks() {
    let mut agent = Agent::new(Provider::Gemini);
    let past = httpdate::fmt_http_date(SystemTime::UNIX_EPOCH);
    let steps = json!([
        { "status": 429, "headers": { "retry-after": "0.03" } },
        { "status": 503, "headers": { "retry-after": past } },
        { "status": 429, "body": { "error": { "code": 429, "details": [{ "retryDelay": "0.02s" }] } } },
        { "say": "Done." },
    ]);
    assert_eq!(agent.ask("go", steps).await.succeeded().waits(), [30, 0, 20].map(Duration::from_millis));
}

#[tokio::test]
async fn a_call_that_ollama_cannot_parse_is_reported_to_the_model() {
    let refusal = json!({ "status": 500, "body": { "error": "error parsing tool call: raw='pricePerDay'" } });
    let turn = Agent::new(Provider::Ollama).ask("go", json!([refusal, { "say": "Done." }])).await.succeeded();
    assert_eq!((turn.shown().as_str(), turn.waits().len()), ("Done.", 0));
    assert_ne!(turn.messages(0), turn.messages(1));
}

#[tokio::test]
async fn gives_up_at_once_when_waiting_cannot_help() {
    let mut agent = Agent::new(Provider::Openai);
    for (step, code, words) in [
        (json!({ "status": 429, "headers": { "retry-after": "600" } }), ErrorCode::Unavailable, "rate limit"),
        (
            json!({ "status": 429, "body": { "error": { "code": "insufficient_quota" } } }),
            ErrorCode::Unavailable,
            "used up",
        ),
        (json!({ "status": 400, "message": "Your credit balance is too low." }), ErrorCode::Unavailable, "used up"),
        (json!({ "status": 402 }), ErrorCode::Unavailable, "used up"),
        (json!({ "status": 403 }), ErrorCode::Unauthorized, "does not allow"),
        (json!({ "status": 400, "message": "It does not support tools" }), ErrorCode::Unsupported, "cannot use tools"),
    ] {
        let turn = agent.ask("go", json!([step])).await;
        assert_explained(&agent, &turn, code, words);
        assert_eq!(turn.requests.len(), 1);
    }
}

#[tokio::test]
async fn a_filtered_reply_runs_nothing() {
    for provider in [Provider::Anthropic, Provider::Openai, Provider::Gemini, Provider::Openrouter] {
        let mut agent = Agent::new(provider);
        let turn = agent.ask("go", json!([{ "call": "write", "finish": "filtered" }])).await;
        assert_explained(&agent, &turn, ErrorCode::Rejected, "declined");
    }
    let mut agent = Agent::new(Provider::Gemini);
    let turn = agent.ask("go", json!([{ "frames": [{ "promptFeedback": { "blockReason": "SAFETY" } }] }])).await;
    assert_explained(&agent, &turn, ErrorCode::Rejected, "declined");
}

#[tokio::test]
async fn the_default_waits_grow_and_total_under_eight_seconds() {
    const SPEED_UP: u32 = 100;
    let mut agent = Agent::new(Provider::Custom);
    agent.limits.first_wait = Limits::default().first_wait / SPEED_UP;
    let waits = agent.ask("go", json!(vec![json!({ "status": 500 }); 4])).await.waits();
    assert!(waits.len() == 3 && waits.is_sorted(), "{waits:?}");
    assert!(waits.iter().sum::<Duration>() * SPEED_UP < Duration::from_secs(8));
}

#[tokio::test]
async fn the_scripted_model_reports_an_unscripted_request() {
    let mut agent = Agent::new(Provider::Custom);
    assert_eq!(agent.run().await.problem().code, ErrorCode::Rejected);
    assert!(agent.server.exchange(json!([]))["errors"][0].as_str().unwrap().starts_with("Unscripted request 1"));
}

#[tokio::test]
async fn a_gateways_error_page_is_not_read_as_a_refusal() {
    let mut agent = Agent::new(Provider::Custom);
    agent.transcript.push(Item::User { text: "like this".into(), images: vec![picture()] });
    let page = json!({ "status": 502, "body": "<html><p style='background-image: none'>Bad gateway" });
    let turn = agent.resume(json!([page, { "say": "Done." }])).await.succeeded();
    assert_eq!(turn.requests[1]["messages"][0]["images"][0]["base64"], picture().base64);
}

#[tokio::test]
async fn a_failed_openai_response_keeps_its_cause() {
    let error = json!({ "message": "Your input exceeds the context window of this model." });
    let response = json!({ "id": "r", "status": "failed", "model": "gpt-5", "error": error });
    let mut agent = Agent::new(Provider::Openai);
    let turn = agent.ask("go", json!([{ "frames": [{ "type": "response.failed", "response": response }] }])).await;
    assert_explained(&agent, &turn, ErrorCode::Rejected, "can take in");
}
