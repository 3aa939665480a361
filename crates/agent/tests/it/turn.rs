//! The loop: replies, tools, stopping, and models that go astray.

use flect_agent::{Item, Progress};
use flect_protocol::{ErrorCode, Provider, TokenUse};
use serde_json::json;

use crate::harness::{Agent, INSTRUCTIONS, for_every_provider, picture};

for_every_provider! {
    async fn streams_a_reply_and_runs_its_calls_in_order(agent) {
        let calls = json!([{ "call": "write", "args": { "text": "Grüße 👋\n\"a\"" } }, { "call": "fail" }]);
        let steps = json!([{ "say": "On it. ", "calls": calls }, { "say": "Fertig ✓" }]);
        let turn = agent.ask("a tracker", steps).await.succeeded();

        assert_eq!(turn.calls, [("write".into(), calls[0]["args"].clone()), ("fail".into(), json!({}))]);
        assert_eq!(turn.shown(), "On it. Fertig ✓");
        assert_eq!(turn.progress[0], Progress::Text("On ".into()));
        assert!(turn.progress.contains(&Progress::ToolCallStarted { name: "write".into() }));
        let usage = Progress::Usage(TokenUse { calls: 1, input: 120, cached: 100, output: 30 });
        assert_eq!(turn.progress.iter().filter(|event| **event == usage).count(), 2);
        assert_eq!(turn.requests[1]["system"], INSTRUCTIONS);
        let write = json!({ "name": "write", "description": "Does write.", "schema": { "type": "object" } });
        assert_eq!(turn.requests[1]["tools"][0], write);
        let reply = format!("assistant: On it.  [write {}] [fail {{}}]", calls[0]["args"]);
        assert_eq!(turn.messages(1), ["user: a tracker", &reply, "tool: written", "tool: no such file"]);
    }

    async fn a_reply_over_the_output_limit_runs_nothing(agent) {
        let long = json!({ "call": "write", "args": { "part": "all" }, "finish": "length" });
        let steps = json!([long, { "call": "write", "args": { "part": 1 } }, { "say": "Done." }]);
        let turn = agent.ask("go", steps).await.succeeded();
        assert_eq!(turn.calls, [("write".into(), json!({ "part": 1 }))]);
        assert!(turn.last_message(1).contains("smaller parts"));

        let turn = agent.ask("again", json!([long, long, long])).await;
        assert_eq!((turn.problem().code, turn.calls.len()), (ErrorCode::Rejected, 0));
    }

    async fn malformed_calls_go_back_to_the_model(agent) {
        let unreadable = json!({ "call": "write", "args": "{\"a\": oops" });
        let steps = json!([unreadable, { "call": "no such tool!" }, { "say": "Sorry." }]);
        let turn = agent.ask("go", steps).await.succeeded();
        assert_eq!(turn.calls, []);
        assert!(turn.last_message(1).contains("valid JSON"));
        assert!(turn.last_message(2).contains("The tools are: write, read"));
    }

    async fn stops_inside_a_stream_a_wait_and_a_tool(agent) {
        agent.stop_on = |event| matches!(event, Progress::Text(_) | Progress::Retrying { .. });
        let turn = agent.ask("one", json!([{ "say": "Thinking", "hold": true, "call": "write" }])).await;
        assert_eq!((turn.problem().code, turn.calls.len()), (ErrorCode::Cancelled, 0));

        agent.limits.longest_wait = std::time::Duration::MAX;
        let turn = agent.ask("two", json!([{ "status": 429, "headers": { "retry-after": "3600" } }])).await;
        assert_eq!((turn.problem().code, turn.requests.len()), (ErrorCode::Cancelled, 1));

        let calls = json!([{ "call": "write" }, { "call": "stop" }, { "call": "fail" }]);
        let turn = agent.ask("three", json!([{ "calls": calls }])).await;
        assert_eq!((turn.problem().code, turn.calls.len()), (ErrorCode::Cancelled, 2));

        agent.stop_on = |_| false;
        let messages = agent.ask("four", json!([{ "say": "Back." }])).await.succeeded().messages(0);
        let results: Vec<_> = messages.iter().filter(|message| message.starts_with("tool:")).collect();
        assert_eq!(results[0], "tool: written");
        assert!(results[1].contains("interrupted") && results[2].contains("interrupted"));
        assert_eq!(messages.last().unwrap(), "user: four");
    }

    async fn images_reach_the_model(agent) {
        agent.transcript.push(Item::User { text: "like this".into(), images: vec![picture()] });
        let turn = agent.resume(json!([{ "call": "look" }, { "say": "Seen." }])).await.succeeded();
        let messages = &turn.requests[1]["messages"];
        assert_eq!(messages[0]["images"][0]["base64"], picture().base64);
        assert_eq!(messages[2]["text"], "a screenshot");
        assert_eq!(messages[3]["images"][0]["base64"], picture().base64);
    }
}

#[tokio::test]
async fn a_model_that_refuses_images_gets_a_note_instead() {
    for known in &flect_agent::PROVIDERS {
        let mut agent = Agent::with(known.provider, json!({ "models": [{ "name": "blind", "vision": false }] }));
        agent.transcript.push(Item::User { text: "like this".into(), images: vec![picture()] });
        let turn = agent.resume(json!([{ "call": "look" }, { "say": "Done." }])).await.succeeded();
        let messages = turn.messages(1);
        assert!(messages[0].contains("cannot see images") && messages[2].contains("cannot see images"));
        assert_eq!((messages.len(), turn.waits().len()), (3, 0));
    }
}

#[tokio::test]
async fn a_stop_between_calls_runs_no_more_of_them() {
    let mut agent = Agent::new(Provider::Custom);
    agent.stop_on = |event| matches!(event, Progress::Record(Item::ToolResult { .. }));
    let turn = agent.ask("go", json!([{ "calls": [{ "call": "write" }, { "call": "write" }] }])).await;
    assert_eq!((turn.problem().code, turn.calls.len()), (ErrorCode::Cancelled, 1));
}

#[tokio::test]
async fn the_step_limit_ends_a_turn_that_can_go_on() {
    let mut agent = Agent::new(Provider::Custom);
    agent.limits.steps = 2;
    let turn = agent.ask("go", json!([{ "call": "write" }, { "call": "write" }])).await;
    assert_eq!((turn.problem().code, turn.calls.len()), (ErrorCode::Rejected, 2));
    assert_eq!(agent.resume(json!([{ "say": "Done." }])).await.succeeded().last_message(0), "tool: written");
}

#[tokio::test]
async fn repeating_a_failing_call_ends_the_turn() {
    let mut agent = Agent::new(Provider::Custom);
    let fail = |path: &str| json!({ "call": "fail", "args": { "path": path } });
    let turn = agent.ask("go", json!([fail("a"), { "call": "write" }, fail("a"), fail("b"), fail("a")])).await;
    assert_eq!((turn.problem().code, turn.requests.len()), (ErrorCode::Rejected, 5));
    assert!(turn.problem().message.contains("not finished"));

    agent.ask("go", json!([fail("a"), fail("b"), fail("c"), fail("d"), { "say": "None exists." }])).await.succeeded();
}

#[tokio::test]
async fn a_call_written_as_text_is_recovered() {
    let mut agent = Agent::new(Provider::Ollama);
    let call = r#"{"name": "write", "arguments": {"text": "a } ``` b"}}"#;
    for (written, count) in [
        (format!("Here. <tool_call>\n{call}\n</tool_call>"), 1),
        (format!("Here.\n```json\n{call}\n```"), 1),
        (format!("Here.[TOOL_CALLS][{call}, {call}]"), 2),
        (format!("Here. {}", call.replace("arguments", "parameters")), 1),
        (format!(r#"Here. {{"type": "function", "function": {call}}}"#), 1),
    ] {
        let turn = agent.ask("go", json!([{ "say": written }, { "say": " Done." }])).await.succeeded();
        assert_eq!(turn.calls, vec![("write".into(), json!({ "text": "a } ``` b" })); count], "{written}");
        assert_eq!((turn.shown(), turn.last_message(1)), ("Here. Done.".into(), "tool: written".into()));
    }
}

#[tokio::test]
async fn a_written_call_that_cannot_be_recovered_is_never_a_success() {
    let mut agent = Agent::new(Provider::Custom);
    let steps = json!([
        { "say": r#"{"name": "write", "arguments": {"text": "unfinished"# },
        { "say": "<function=write><parameter=text>a</parameter></function>" },
        { "say": r#"I could send {"name": "write", "arguments": {}} and it would be done."# },
    ]);
    let turn = agent.ask("go", steps).await;
    assert_eq!((turn.problem().code, turn.calls.len(), turn.shown()), (ErrorCode::Unsupported, 0, String::new()));
    assert!(turn.last_message(1).contains("nothing ran"));

    let ordinary = r#"I read (and write) rows like {"name": "Ada", "input": 3}"#;
    assert_eq!(agent.ask("explain", json!([{ "say": ordinary }])).await.succeeded().shown(), ordinary);
}

#[tokio::test]
async fn an_empty_reply_is_an_answer_only_after_work() {
    let mut agent = Agent::new(Provider::Anthropic);
    agent.ask("go", json!([{ "call": "write" }, { "say": "" }])).await.succeeded();
    let turn = agent.ask("more", json!([{ "say": "" }, { "say": " " }, { "say": "" }])).await;
    assert_eq!(turn.problem().code, ErrorCode::Unavailable);
}
