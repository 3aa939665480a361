//! Long conversations: a stable prefix, dropped results and summaries.

use flect_agent::{Item, Progress, list_models};
use flect_protocol::{ErrorCode, Provider};
use serde_json::{Value, json};

use crate::harness::{Agent, INSTRUCTIONS, Outcome, for_every_provider, picture};

fn overflow(provider: Provider) -> Value {
    let message = match provider {
        Provider::Anthropic => "prompt is too long: 210000 tokens > 200000 maximum",
        Provider::Gemini => "The input token count (9) exceeds the maximum number of tokens allowed (8).",
        _ => "This model's maximum context length is 8192 tokens.",
    };
    json!({ "status": 400, "message": message })
}

fn read(bytes: usize) -> Value {
    json!({ "call": "read", "args": { "bytes": bytes } })
}

async fn agent_with_window(tokens: usize) -> Agent {
    let agent = Agent::with(Provider::Anthropic, json!({ "models": [{ "name": "small", "window": tokens }] }));
    list_models(&agent.endpoint).await.unwrap();
    agent
}

/// How many requests did not begin with the one before.
fn broken_prefixes(turn: &Outcome) -> usize {
    (1..turn.requests.len()).filter(|&next| !turn.messages(next).starts_with(&turn.messages(next - 1))).count()
}

/// Cache marks move with the end of the conversation, and providers ignore them when they compare.
fn without_cache_marks(value: &Value) -> Value {
    match value {
        Value::Array(parts) if parts.len() == 1 && parts[0]["type"] == "text" => parts[0]["text"].clone(),
        Value::Array(values) => values.iter().map(without_cache_marks).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(name, _)| *name != "cache_control");
            kept.map(|(name, field)| (name.clone(), without_cache_marks(field))).collect()
        }
        other => other.clone(),
    }
}

for_every_provider! {
    async fn each_request_begins_with_the_bytes_of_the_last(agent) {
        let first = agent.ask("one", json!([{ "think": "Hm.", "call": "write" }, read(900), { "say": "Done." }])).await;
        let second = agent.ask("two", json!([{ "say": "Done." }])).await.succeeded();
        let requests = first.requests.iter().chain(&second.requests);
        let bodies: Vec<_> = requests.map(|sent| without_cache_marks(&sent["raw"])).collect();
        assert_eq!(bodies.len(), 4);
        let list = ["messages", "input", "contents"].into_iter().find(|name| bodies[0][name].is_array()).unwrap();
        for pair in bodies.windows(2) {
            assert!(pair[1][list].to_string().starts_with(pair[0][list].to_string().trim_end_matches(']')));
            assert_eq!(pair[1]["tools"].to_string(), pair[0]["tools"].to_string());
        }
    }

    async fn an_overflow_drops_results_and_then_summarises(agent) {
        let too_long = overflow(agent.server.provider);
        let write = json!({ "call": "write", "args": { "path": "app.tsx", "content": "y".repeat(9000) } });
        agent.ask("a tracker", json!([write, read(9000), { "say": "Built." }])).await.succeeded();
        agent.transcript.push(Item::User { text: "make it green".into(), images: vec![picture()] });

        let steps = json!([too_long, too_long, { "say": "They built a tracker." }, { "say": "Green." }]);
        let turn = agent.resume(steps).await.succeeded();
        let trimmed = turn.messages(1).join("\n");
        assert!(trimmed.contains("app.tsx") && trimmed.contains("left out") && trimmed.len() < 1000, "{trimmed}");
        assert_eq!(turn.requests[2]["tools"], json!([]));
        assert!(turn.last_message(2).contains("Person: a tracker"));
        assert!(turn.messages(3)[0].ends_with("They built a tracker."));
        assert_eq!(turn.last_message(3), "user: make it green");
        assert_eq!(turn.requests[3]["messages"][2]["images"][0]["base64"], picture().base64);
        assert_eq!((turn.shown(), turn.times_forgot), ("Green.".into(), 2));
        assert!(turn.progress.contains(&Progress::Summarising));
    }
}

#[tokio::test]
async fn old_results_go_before_the_window_fills_and_in_few_steps() {
    let mut agent = agent_with_window(20_000).await;
    let steps: Vec<_> = (0..30).map(|_| read(4000)).chain([json!({ "say": "Done." })]).collect();
    let turn = agent.ask("go", json!(steps)).await.succeeded();
    for request in 1..turn.requests.len() {
        assert!(turn.messages(request).concat().len() < 20_000 * 3);
        assert!(turn.last_message(request).len() > 4000, "the newest result must stay");
    }
    assert!((1..=4).contains(&turn.times_forgot), "{}", turn.times_forgot);
    assert_eq!(broken_prefixes(&turn), turn.times_forgot);

    let next = agent.ask("more", json!([{ "say": "Done." }])).await.succeeded();
    assert!(next.messages(0).starts_with(&turn.messages(30)), "a later turn must see the same trim");
}

#[tokio::test]
async fn long_talk_is_summarised_before_the_window_fills() {
    let mut agent = agent_with_window(20_000).await;
    for topic in ["first ", "other "] {
        agent.ask(topic, json!([{ "say": "é".repeat(12_000) }])).await.succeeded();
    }
    let steps = json!([overflow(Provider::Anthropic), { "say": "Much was said." }, { "say": "Done." }]);
    let turn = agent.ask("latest", steps).await.succeeded();
    assert_ne!(turn.requests[0]["system"], INSTRUCTIONS);
    let shorter = turn.last_message(1);
    assert!(shorter.len() < turn.last_message(0).len() && shorter.contains("first") && shorter.ends_with("latest"));
    assert_eq!(turn.messages(2).len(), 3);

    let summary = agent.transcript.iter().position(Item::is_summary).unwrap();
    agent.transcript.drain(..summary);
    let next = agent.ask("more", json!([{ "say": "Done." }])).await.succeeded();
    assert!(next.messages(0).starts_with(&turn.messages(2)), "nothing before a summary is needed");
}

#[tokio::test]
async fn an_overflow_that_nothing_can_cure_ends_the_turn() {
    let mut agent = Agent::new(Provider::Custom);
    let turn = agent.ask("go", json!([overflow(Provider::Custom)])).await;
    assert_eq!((turn.problem().code, turn.requests.len()), (ErrorCode::Rejected, 1));

    let mut agent = agent_with_window(4000).await;
    let round = [read(40_000), json!({ "say": "It read a file." })];
    let steps: Vec<_> = round.iter().cycle().take(9).collect();
    let turn = agent.ask("go", json!(steps)).await;
    assert_eq!((turn.problem().code, turn.requests.len()), (ErrorCode::Rejected, 9));
}
