//! Holds the state that shells draw, and sends them every event in one order.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use flect_protocol::{AppState, Event, Facet, Inspection, WorkspaceId};
use parking_lot::Mutex;
use tokio::sync::broadcast;

use crate::{glance::glance, journal::Journal};

const BACKLOG: usize = 4096;
const EVIDENCE_DELAY: Duration = Duration::from_millis(100);

pub(crate) struct Hub {
    state: Mutex<AppState>,
    events: broadcast::Sender<Event>,
    pub journal: Journal,
    has_unmentioned_evidence: AtomicBool,
}

impl Hub {
    pub fn new(state: AppState) -> Self {
        Self {
            state: Mutex::new(state),
            events: broadcast::Sender::new(BACKLOG),
            journal: Journal::default(),
            has_unmentioned_evidence: AtomicBool::new(false),
        }
    }

    pub fn state(&self) -> AppState {
        self.state.lock().clone()
    }

    pub fn workspace(&self) -> WorkspaceId {
        self.state.lock().workspace.id
    }

    pub fn inspect(&self) -> Inspection {
        let state = self.state.lock();
        glance(&state, self.journal.sequence())
    }

    /// Makes sure that a change which began at `sequence` has moved it on.
    pub fn mark_change(&self, sequence: u64) {
        let state = self.state.lock();
        if self.journal.sequence() == sequence {
            self.journal.note(Facet::Command, &state);
        }
    }

    /// Tells the shells that the log or the clients have changed, once for a whole burst.
    pub fn mention_evidence(self: &Arc<Self>) {
        if !self.has_unmentioned_evidence.swap(true, Ordering::AcqRel) {
            let hub = Arc::clone(self);
            tokio::spawn(async move {
                tokio::time::sleep(EVIDENCE_DELAY).await;
                hub.has_unmentioned_evidence.store(false, Ordering::Release);
                hub.send(Event::EvidenceChanged);
            });
        }
    }

    pub fn update(&self, change: impl FnOnce(&mut AppState)) {
        let mut state = self.state.lock();
        let before = state.clone();
        change(&mut state);
        if *state != before {
            self.journal.note_changes(&before, &state);
            self.send(Event::State { state: Box::new(state.clone()) });
        }
    }

    /// An app goes on working after the person has switched away, and must not draw over the open one.
    pub fn update_for(&self, workspace: WorkspaceId, change: impl FnOnce(&mut AppState)) {
        self.update(|state| {
            if state.workspace.id == workspace {
                change(state);
            }
        });
    }

    pub fn send(&self, event: Event) {
        let _ = self.events.send(event);
    }

    pub fn subscribe(&self) -> Events {
        let state = self.state.lock();
        Events { first: Some(Event::State { state: Box::new(state.clone()) }), rest: self.events.subscribe() }
    }
}

/// The whole state, and then every event after it.
pub struct Events {
    first: Option<Event>,
    rest: broadcast::Receiver<Event>,
}

impl Events {
    /// `None` once the listener has fallen so far behind that it must subscribe again.
    pub async fn next(&mut self) -> Option<Event> {
        match self.first.take() {
            Some(first) => Some(first),
            None => self.rest.recv().await.ok(),
        }
    }
}
