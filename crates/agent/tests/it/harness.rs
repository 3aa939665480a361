//! Runs turns against a scripted server with a few plain tools, and keeps all that happened.

use std::time::Duration;

use flect_agent::{
    BoxFuture, Endpoint, Image, Item, Limits, PROVIDERS, Progress, ToolOutput, ToolSpec, Tools, Turn, run_turn_within,
};
use flect_protocol::{Problem, Provider, Result};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::server::Server;

pub const INSTRUCTIONS: &str = "Build what the person asks for.";

/// Declares each `async fn name(agent)` as one test for every wire format.
macro_rules! for_every_provider {
    ($(async fn $name:ident($agent:ident) $body:block)*) => {$(
        #[tokio::test]
        async fn $name() {
            for mut $agent in crate::harness::every_agent() $body
        }
    )*};
}
pub(crate) use for_every_provider;

/// One for each provider, and a second for OpenAI, whose older models use the chat format.
pub fn every_agent() -> impl Iterator<Item = Agent> {
    let usual = PROVIDERS.iter().map(|known| (known.provider, json!({})));
    let all = usual.chain([(Provider::Openai, json!({ "models": ["gpt-4.1"] }))]);
    all.map(|(provider, options)| Agent::with(provider, options))
}

pub struct Agent {
    pub server: Server,
    pub endpoint: Endpoint,
    pub limits: Limits,
    /// Kept as a store would keep it.
    pub transcript: Vec<Item>,
    pub stop_on: fn(&Progress) -> bool,
    seen_requests: usize,
}

pub struct Outcome {
    pub result: Result<()>,
    pub progress: Vec<Progress>,
    /// The tools that ran, with their arguments.
    pub calls: Vec<(String, Value)>,
    pub times_forgot: usize,
    /// What the model received in this turn.
    pub requests: Vec<Value>,
}

impl Agent {
    pub fn new(provider: Provider) -> Self {
        Self::with(provider, json!({}))
    }

    pub fn with(provider: Provider, options: Value) -> Self {
        let server = Server::start(provider, options);
        let limits = Limits { first_wait: Duration::from_millis(1), ..Limits::default() };
        Self {
            endpoint: server.endpoint(),
            server,
            limits,
            transcript: Vec::new(),
            stop_on: |_| false,
            seen_requests: 0,
        }
    }

    pub async fn ask(&mut self, text: &str, steps: Value) -> Outcome {
        self.transcript.push(Item::user(text));
        self.resume(steps).await
    }

    pub async fn resume(&mut self, steps: Value) -> Outcome {
        self.server.script(steps);
        let mut outcome = self.run().await;
        outcome.requests = self.server.script(json!([])).split_off(self.seen_requests);
        self.seen_requests += outcome.requests.len();
        outcome
    }

    /// A turn that leaves the server alone.
    pub async fn run(&mut self) -> Outcome {
        let cancel = CancellationToken::new();
        let tools = TestTools { cancel: cancel.clone(), calls: Mutex::default(), times_forgot: Mutex::default() };
        let (seen, stop_on) = (Mutex::new(Vec::new()), self.stop_on);
        let listen = |progress| {
            if stop_on(&progress) {
                cancel.cancel();
            }
            seen.lock().push(progress);
        };
        let turn = Turn {
            endpoint: &self.endpoint,
            model: &self.server.model,
            instructions: INSTRUCTIONS,
            transcript: self.transcript.clone(),
            tools: &tools,
            progress: &listen,
            cancel: cancel.clone(),
        };
        let turn = spawnable(run_turn_within(turn, &self.limits));
        let result = tokio::time::timeout(Duration::from_secs(60), turn).await.expect("the turn hung");
        let progress = seen.into_inner();
        for event in &progress {
            if let Progress::Record(item) = event {
                self.transcript.push(serde_json::from_str(&serde_json::to_string(item).unwrap()).unwrap());
            }
        }
        let (calls, times_forgot) = (tools.calls.into_inner(), tools.times_forgot.into_inner());
        Outcome { result, progress, calls, times_forgot, requests: Vec::new() }
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        if std::thread::panicking() {
            #[allow(clippy::print_stderr)]
            {
                eprintln!("while testing {:?} with {}", self.server.provider, self.server.model);
            }
        }
    }
}

/// Fails to compile if the future could not move between threads.
pub fn spawnable<F: Future + Send>(future: F) -> F {
    future
}

impl Outcome {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.result, Ok(()));
        self
    }

    #[track_caller]
    pub fn problem(&self) -> Problem {
        self.result.clone().unwrap_err()
    }

    /// The reply text that the person is left with.
    pub fn shown(&self) -> String {
        let (mut kept, mut streaming) = (String::new(), String::new());
        for event in &self.progress {
            match event {
                Progress::Text(text) => streaming.push_str(text),
                Progress::Restarted => streaming.clear(),
                Progress::Record(_) => kept.push_str(&std::mem::take(&mut streaming)),
                _ => {}
            }
        }
        kept + &streaming
    }

    pub fn waits(&self) -> Vec<Duration> {
        let wait = |event: &Progress| if let Progress::Retrying { wait, .. } = event { Some(*wait) } else { None };
        self.progress.iter().filter_map(wait).collect()
    }

    /// One request's messages, each as `role: text [calls]`.
    pub fn messages(&self, request: usize) -> Vec<String> {
        let line = |message: &Value| {
            let calls = message["toolCalls"].as_array().into_iter().flatten();
            let calls: String =
                calls.map(|call| format!(" [{} {}]", call["name"].as_str().unwrap(), call["args"])).collect();
            format!("{}: {}{calls}", message["role"].as_str().unwrap(), message["text"].as_str().unwrap())
        };
        self.requests[request]["messages"].as_array().unwrap().iter().map(line).collect()
    }

    pub fn last_message(&self, request: usize) -> String {
        self.messages(request).pop().unwrap()
    }
}

pub fn picture() -> Image {
    Image { media_type: "image/png".into(), base64: "aW1hZ2U=".into() }
}

struct TestTools {
    cancel: CancellationToken,
    calls: Mutex<Vec<(String, Value)>>,
    times_forgot: Mutex<usize>,
}

impl Tools for TestTools {
    fn specs(&self) -> Vec<ToolSpec> {
        let spec = |name: &str| ToolSpec {
            name: name.into(),
            description: format!("Does {name}."),
            schema: json!({ "type": "object" }),
        };
        ["write", "read", "fail", "look", "stop"].map(spec).into()
    }

    fn call<'a>(&'a self, name: &'a str, arguments: Value) -> BoxFuture<'a, ToolOutput> {
        self.calls.lock().push((name.to_owned(), arguments.clone()));
        Box::pin(async move {
            match name {
                "write" => ToolOutput::done("written"),
                "read" => ToolOutput::done("x".repeat(arguments["bytes"].as_u64().unwrap() as usize)),
                "fail" => ToolOutput::failed("no such file"),
                "look" => ToolOutput { images: vec![picture()], ..ToolOutput::done("a screenshot") },
                _ => {
                    self.cancel.cancel();
                    std::future::pending().await
                }
            }
        })
    }

    fn forgot_results(&self) {
        *self.times_forgot.lock() += 1;
    }
}
