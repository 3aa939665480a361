//! Runs an extension once, in a QuickJS of its own that has nothing but the broker.

use std::{cell::RefCell, rc::Rc, time::Duration};

use flect_protocol::{Asker, Attempt, ErrorCode, Problem, Result, Role, limits::shorten};
use flect_sandbox::{Failure, Limits, STACK_BYTES, Sandbox};
use serde_json::{Value, json};
use tokio::{runtime::Handle, sync::oneshot, task::block_in_place};
use tokio_util::sync::CancellationToken;

use super::Package;
use crate::{Broker, WebRequest, web};

/// In and out, and for each answer from the broker.
const MAX_BYTES: usize = 1 << 20;
const MAX_BROKER_CALLS: usize = 16;
const MAX_FAILURES: u32 = 3;
const TIME_TO_READ: Duration = Duration::from_secs(360);
const HARNESS: &str = r#"
    const ask = (kind) => (target, input) => JSON.parse(broker(kind, JSON.stringify([target, input ?? null])));
    globalThis.run = async ({ bundle, input }) => {
      const main = new Function(`${bundle}\n;return main;`)();
      return JSON.stringify(await main(input, { invoke: ask("invoke"), read: ask("read") })) ?? "null";
    };"#;

impl Broker {
    pub async fn call_extension(&self, role: Role, id: &str, input: Value) -> Result<Value> {
        let extensions = &self.capabilities.extensions;
        let installed = block_in_place(|| extensions.find(id))?;
        if !installed.enabled.contains(&role) {
            let why = if installed.failures >= MAX_FAILURES {
                format!(", since it failed {MAX_FAILURES} times in a row")
            } else {
                " for this role".into()
            };
            return Err(Problem::unauthorized(
                format!("The extension {id} is off{why}."),
                "The user turns it on in Settings.",
            ));
        }
        if input.to_string().len() > MAX_BYTES {
            return Err(Problem::rejected("An extension takes at most 1 MiB of input.", "Send less."));
        }
        let (broker, runtime, abandoned) =
            (Self { asker: Asker::Extension, ..self.clone() }, Handle::current(), CancellationToken::new());
        let (_abandon, (finish, finished)) = (abandoned.clone().drop_guard(), oneshot::channel());
        let work = move || drop(finish.send(run(installed.package, &input, Host { broker, runtime, abandoned })));
        std::thread::Builder::new()
            .name("extension".into())
            .stack_size(STACK_BYTES * 2)
            .spawn(work)
            .or_fail("start the extension")?;
        let (outcome, is_its_fault) = finished.await.or_fail("finish the extension")?;
        let count = |installed: &mut super::Installed| {
            installed.failures = if is_its_fault { installed.failures + 1 } else { 0 };
            installed.enabled.retain(|_| installed.failures < MAX_FAILURES);
            Ok(())
        };
        if is_its_fault || (outcome.is_ok() && installed.failures > 0) {
            block_in_place(|| extensions.edit(id, count))?;
        }
        outcome
    }
}

struct Host {
    broker: Broker,
    runtime: Handle,
    abandoned: CancellationToken,
}

#[derive(Default)]
struct Conduct {
    calls: usize,
    /// It counts even if the extension catches the error.
    overreach: Option<Problem>,
    /// The broker's latest refusal.
    refusal: Option<Problem>,
}

/// Also says whether a failure was the extension's own, and not a refusal that it passed on.
fn run(Package { manifest, bundle }: Package, input: &Value, host: Host) -> (Result<Value>, bool) {
    let (conduct, id) = (Rc::new(RefCell::new(Conduct::default())), manifest.id);
    let limits = Limits {
        memory_bytes: (manifest.limits.memory_mib as usize) << 20,
        time: Duration::from_millis(manifest.limits.time_ms.into()),
    };
    let seen = Rc::clone(&conduct);
    let broker = move |kind: &str, call: &str| {
        let (target, input): (String, Value) = serde_json::from_str(call).map_err(|error| error.to_string())?;
        let capability = if kind == "read" {
            web::parse(&target).map_err(|it| it.message)?.origin().ascii_serialization()
        } else {
            target.clone()
        };
        let conduct = &mut *seen.borrow_mut();
        conduct.calls += 1;
        if !manifest.capabilities.contains(&capability) || conduct.calls > MAX_BROKER_CALLS {
            let asked = if conduct.calls > MAX_BROKER_CALLS {
                format!("more than {MAX_BROKER_CALLS} calls")
            } else {
                format!("{}, which its manifest does not list", shorten(&capability, 120))
            };
            conduct
                .overreach
                .get_or_insert(Problem::unauthorized(format!("The extension asked for {asked}."), "Tell the user."));
        }
        let answer = conduct.overreach.clone().map_or_else(|| host.ask(kind, target, input), Err);
        answer.map_err(|problem| conduct.refusal.insert(problem).message.clone())
    };
    let answer = Sandbox::new(limits).and_then(|sandbox| {
        sandbox.provide("broker", broker)?;
        sandbox.run(HARNESS)?;
        sandbox.call("run", &json!({ "bundle": bundle, "input": input }).to_string())
    });
    let Conduct { overreach, refusal, .. } = conduct.take();
    let stopped = |code, why: &str| {
        Problem::new(code, format!("The extension {id} was stopped: {why}."), "Give it less to do, or tell the user.")
    };
    let problem = match (overreach, answer) {
        (Some(overreach), _) => overreach,
        (_, Ok(json)) if json.len() > MAX_BYTES => stopped(ErrorCode::Rejected, "its result is larger than 1 MiB"),
        (_, Ok(json)) => return (serde_json::from_str(&json).or_fail("read the extension's result"), false),
        (_, Err(late @ Failure::TimedOut(_))) => stopped(ErrorCode::TimedOut, &late.to_string()),
        (_, Err(Failure::Threw(said))) => match refusal.filter(|refusal| refusal.message == said) {
            Some(refusal) => return (Err(refusal), false),
            // With no memory left for an error, QuickJS throws null.
            None if said.contains("out of memory") || said.ends_with("Null") || said.is_empty() => stopped(
                ErrorCode::Rejected,
                &format!("it needed more than {} MiB of memory", limits.memory_bytes >> 20),
            ),
            None => Problem::rejected(
                format!("The extension {id} failed.\n{}", shorten(&said, 600)),
                "Check the input against its description.",
            ),
        },
    };
    (Err(problem), true)
}

impl Host {
    fn ask(&self, kind: &str, target: String, input: Value) -> Result<String> {
        let (broker, reads) = (self.broker.clone(), kind == "read");
        let call = async move {
            if !reads {
                return broker.invoke(&target, input).await;
            }
            let fetched = broker
                .fetch(WebRequest {
                    method: "GET".into(),
                    url: target,
                    headers: Vec::new(),
                    body: Default::default(),
                    waits: true,
                })
                .await?;
            Ok(json!({ "status": fetched.status(), "text": String::from_utf8_lossy(&fetched.whole(MAX_BYTES).await?) }))
        };
        let call = self
            .abandoned
            .clone()
            .run_until_cancelled_owned(async { tokio::time::timeout(TIME_TO_READ, call).await.ok() });
        let answer = self.runtime.block_on(self.runtime.spawn(call)).or_fail("finish the call")?.flatten();
        let answer = answer
            .ok_or_else(|| Problem::new(ErrorCode::Cancelled, "The call was given up.", "Try again."))??
            .to_string();
        Some(answer)
            .filter(|answer| answer.len() <= MAX_BYTES)
            .ok_or_else(|| Problem::rejected("The answer is larger than 1 MiB.", "Ask for less."))
    }
}
