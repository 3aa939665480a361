//! Remembers each command's outcome by its id, so that sending it again is safe.

use std::{
    collections::{HashMap, VecDeque},
    hash::{BuildHasher, RandomState},
    sync::Arc,
};

use flect_protocol::{EncodedReceipt, Envelope, Problem, Result};
use parking_lot::Mutex;
use tokio::sync::watch;

const KEPT_IDS: usize = 20_000;
const KEPT_RESULT_BYTES: usize = 16 << 20;

type Outcome = watch::Receiver<Option<Result<EncodedReceipt>>>;

#[derive(Default)]
pub(super) struct Receipts {
    digests: RandomState,
    known: Arc<Mutex<Known>>,
}

#[derive(Default)]
struct Known {
    /// The digest of the envelope, and its outcome for as long as that is kept.
    by_id: HashMap<String, (u64, Option<Outcome>)>,
    ids: VecDeque<String>,
    results: VecDeque<(String, usize)>,
    result_bytes: usize,
}

impl Receipts {
    pub fn once<Run>(&self, envelope: Envelope, run: impl FnOnce(Envelope) -> Run) -> Result<Outcome>
    where
        Run: Future<Output = Result<EncodedReceipt>> + Send + 'static,
    {
        // Not the workspace: a command that opens another one is sent again under the new id.
        let body = serde_json::json!([envelope.command, envelope.expected_sequence]);
        let (id, digest) = (envelope.command_id.clone(), self.digests.hash_one(body));
        let mut known = self.known.lock();
        let conflict = |why| Problem::conflict(format!("commandId: {why}."), "Use a new commandId for each command.");
        match known.by_id.get(&id) {
            Some((first, _)) if *first != digest => return Err(conflict("it was already used for another command")),
            Some((_, outcome)) => {
                return outcome.clone().ok_or_else(|| conflict("it ran, and its result is no longer kept"));
            }
            None => {}
        }
        let (finish, outcome) = watch::channel(None);
        known.by_id.insert(id.clone(), (digest, Some(outcome.clone())));
        known.ids.push_back(id.clone());
        if known.ids.len() > KEPT_IDS
            && let Some(oldest) = known.ids.pop_front()
        {
            known.by_id.remove(&oldest);
        }
        let (known, running) = (Arc::clone(&self.known), run(envelope));
        tokio::spawn(async move {
            let outcome = running.await;
            let bytes = outcome.as_ref().map_or_else(|it| it.message.len() + it.help.len(), |it| it.result.get().len());
            finish.send_replace(Some(outcome));
            known.lock().count(id, bytes);
        });
        Ok(outcome)
    }
}

impl Known {
    fn count(&mut self, id: String, bytes: usize) {
        self.result_bytes += bytes;
        self.results.push_back((id, bytes));
        while (self.result_bytes > KEPT_RESULT_BYTES || self.results.len() > KEPT_IDS)
            && let Some((oldest, bytes)) = self.results.pop_front()
        {
            self.result_bytes -= bytes;
            self.by_id.entry(oldest).and_modify(|(_, outcome)| *outcome = None);
        }
    }
}
