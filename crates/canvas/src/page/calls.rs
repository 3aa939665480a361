//! A page's calls through the broker. They end with the page.

use std::{collections::HashMap, sync::Arc};

use base64::{Engine, prelude::BASE64_STANDARD};
use flect_capabilities::{Broker, WebRequest};
use flect_protocol::{Call, CallStep, Problem, Result};
use tokio::{
    sync::{
        Semaphore,
        mpsc::{self, Receiver, Sender, UnboundedReceiver, UnboundedSender},
    },
    task::AbortHandle,
};

/// Past the first, calls wait their turn.
const MAX_RUNNING_CALLS: usize = 100;
const MAX_OPEN_CALLS: usize = 5000;
const MAX_UNSENT_STEPS: usize = 1024;
/// An answer goes only this many steps ahead of the page's reading.
const WINDOW: usize = 16;

type Steps = UnboundedSender<(u32, CallStep)>;

pub(super) struct Calls {
    broker: Broker,
    open: HashMap<u32, Open>,
    turns: Arc<Semaphore>,
    steps: (Steps, UnboundedReceiver<(u32, CallStep)>),
}

struct Open {
    task: AbortHandle,
    from_page: Sender<CallStep>,
}

impl Drop for Open {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Calls {
    pub fn new(broker: Broker) -> Self {
        Self {
            broker,
            open: HashMap::new(),
            turns: Arc::new(Semaphore::new(MAX_RUNNING_CALLS)),
            steps: mpsc::unbounded_channel(),
        }
    }

    pub fn page_left(&mut self) {
        *self = Self::new(self.broker.clone());
    }

    pub fn begin(&mut self, id: u32, call: Call) {
        let (broker, steps, (from_page, heard)) =
            (self.broker.clone(), self.steps.0.clone(), mpsc::channel(MAX_UNSENT_STEPS));
        let (has_room, turns) = (self.open.len() < MAX_OPEN_CALLS, Arc::clone(&self.turns));
        let task = tokio::spawn(async move {
            let too_many =
                || Problem::rejected(format!("The app has {MAX_OPEN_CALLS} calls under way."), "Make fewer at once.");
            let say = |step| drop(steps.send((id, step)));
            let outcome = if has_room {
                let _turn = turns.acquire().await;
                carry_out(&broker, call, heard, say).await
            } else {
                Err(too_many())
            };
            say(outcome.unwrap_or_else(|problem| CallStep::Failed { problem }));
        });
        self.open.insert(id, Open { task: task.abort_handle(), from_page });
    }

    pub fn hear(&mut self, id: u32, step: CallStep) {
        if matches!(step, CallStep::Failed { .. }) {
            self.open.remove(&id);
        } else if self.open.get(&id).is_some_and(|open| {
            open.from_page.try_send(step).is_err_and(|error| matches!(error, mpsc::error::TrySendError::Full(_)))
        }) {
            self.open.remove(&id);
            let problem = Problem::rejected("The app sends faster than the connection can take.", "Send less.");
            let _ = self.steps.0.send((id, CallStep::Failed { problem }));
        }
    }

    /// What to tell the page next.
    pub async fn next(&mut self) -> Option<(u32, CallStep)> {
        let (id, step) = self.steps.1.recv().await?;
        if matches!(step, CallStep::Value { .. } | CallStep::End { .. } | CallStep::Failed { .. }) {
            self.open.remove(&id);
        }
        Some((id, step))
    }
}

/// Returns the last step.
async fn carry_out(
    broker: &Broker,
    call: Call,
    mut heard: Receiver<CallStep>,
    say: impl Fn(CallStep),
) -> Result<CallStep> {
    let mut room = WINDOW;
    match call {
        Call::Invoke { operation, input } => {
            broker.invoke(&operation, input).await.map(|value| CallStep::Value { value })
        }
        Call::Fetch { method, url, headers, body } => {
            let body = BASE64_STANDARD.decode(body).unwrap_or_default().into();
            let mut fetched = broker.fetch(WebRequest { method, url, headers, body, waits: true }).await?;
            say(CallStep::Head {
                status: fetched.status(),
                url: fetched.url().to_string(),
                headers: fetched.headers(),
            });
            while let Some(chunk) = fetched.chunk().await? {
                say(CallStep::Bytes { base64: BASE64_STANDARD.encode(chunk) });
                room -= 1;
                while heard.try_recv().is_ok() {
                    room += 1;
                }
                if room == 0 {
                    tokio::select! {
                        _ = heard.recv() => {}
                        revoked = fetched.revocation() => revoked?,
                    }
                }
                room = room.max(1);
            }
            Ok(CallStep::End { code: None, reason: String::new() })
        }
        Call::Socket { url, protocols } => {
            let mut socket = broker.open_socket(&url, &protocols).await?;
            say(CallStep::Head { status: 101, url, headers: vec![("protocol".into(), socket.protocol.clone())] });
            loop {
                let revocation = socket.revocation();
                tokio::select! {
                    revoked = revocation => revoked?,
                    step = socket.receive(), if room > 0 => match step? {
                        end @ CallStep::End { .. } => return Ok(end),
                        step => (say(step), room -= 1).0,
                    },
                    step = heard.recv() => match step {
                        Some(CallStep::Taken) => room += 1,
                        Some(step) => socket.send(step).await?,
                        None => return Ok(CallStep::End { code: None, reason: String::new() }),
                    },
                }
            }
        }
    }
}
