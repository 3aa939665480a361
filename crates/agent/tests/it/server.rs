//! Runs the project's scripted model as a child process.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use flect_agent::{Endpoint, info};
use flect_protocol::Provider;
use serde_json::{Value, json};

const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/support/model-server.mjs");

pub struct Server {
    pub provider: Provider,
    pub url: String,
    pub key: Option<String>,
    /// The first that it offers.
    pub model: String,
    pub env: Value,
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Server {
    pub fn start(provider: Provider, mut options: Value) -> Self {
        options["provider"] = info(provider).slug.into();
        let mut child = Command::new("node")
            .args([PROGRAM, &options.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("these tests need Node on the PATH");
        let mut answers = BufReader::new(child.stdout.take().unwrap());
        let hello = read_line(&mut answers);
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let (url, model) = (text(&hello["url"]).unwrap(), text(&hello["models"][0]).unwrap());
        Self { provider, url, key: text(&hello["key"]), model, env: hello["env"].clone(), child, answers }
    }

    pub fn endpoint(&self) -> Endpoint {
        Endpoint::new(self.provider, &self.url, self.key.clone()).unwrap()
    }

    /// Appends steps, and returns every request so far. Fails if one was unscripted or malformed.
    pub fn script(&mut self, steps: Value) -> Vec<Value> {
        let report = self.exchange(steps);
        assert_eq!(report["errors"], json!([]));
        report["requests"].as_array().unwrap().clone()
    }

    pub fn exchange(&mut self, steps: Value) -> Value {
        writeln!(self.child.stdin.as_mut().unwrap(), "{steps}").unwrap();
        read_line(&mut self.answers)
    }

    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

fn read_line(answers: &mut impl BufRead) -> Value {
    let mut line = String::new();
    answers.read_line(&mut line).unwrap();
    serde_json::from_str(&line).expect("the scripted model ended early")
}
