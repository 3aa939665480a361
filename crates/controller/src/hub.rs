//! Holds the state that shells draw, and sends them every event in one order.

use flect_protocol::{AppState, Event, WorkspaceId};
use parking_lot::Mutex;
use tokio::sync::broadcast;

const BACKLOG: usize = 4096;

pub(crate) struct Hub {
    state: Mutex<AppState>,
    events: broadcast::Sender<Event>,
}

impl Hub {
    pub fn new(state: AppState) -> Self {
        Self { state: Mutex::new(state), events: broadcast::Sender::new(BACKLOG) }
    }

    pub fn state(&self) -> AppState {
        self.state.lock().clone()
    }

    pub fn update(&self, change: impl FnOnce(&mut AppState)) {
        let mut state = self.state.lock();
        let before = state.clone();
        change(&mut state);
        if *state != before {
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
