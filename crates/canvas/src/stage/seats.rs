//! The seats on one stage, and the canvases in them.

use std::sync::Arc;

use flect_capabilities::{Binding, Broker};
use flect_workspace::AppData;
use tokio::sync::{mpsc, watch};

use super::Cue;
use crate::{
    Canvas, Canvases, Host, Show,
    page::{Memory, Setup},
};

pub(super) struct Seats {
    cues: mpsc::WeakUnboundedSender<Cue>,
    broker: Broker,
    /// The one that the person used last comes last.
    taken: Vec<Taken>,
}

struct Taken {
    host: Host,
    canvases: watch::Sender<Canvases>,
    memory: Arc<Memory>,
    /// False while there is no telling when its canvas will answer.
    attentive: bool,
    /// Whether the hidden canvas is a copy of the app, and so follows its edits.
    hides_copy: bool,
}

/// The data that a canvas runs on.
pub(super) enum Backing<'a> {
    Own(&'a Arc<AppData>),
    Preview(&'a Arc<AppData>),
}

impl Seats {
    pub fn new(cues: mpsc::WeakUnboundedSender<Cue>, broker: Broker) -> Self {
        Self { cues, broker, taken: Vec::new() }
    }

    pub fn add(&mut self, host: Host, canvases: watch::Sender<Canvases>) {
        let (watched, cues) = (canvases.clone(), self.cues.clone());
        tokio::spawn(async move {
            watched.closed().await;
            cues.upgrade().map(|cues| cues.send(Cue::LeaveSeat))
        });
        // The host may still be showing another app's canvas.
        canvases.send_replace(Canvases::default());
        self.taken.push(Taken { host, canvases, memory: Arc::default(), attentive: true, hides_copy: false });
    }

    pub fn remove_empty(&mut self) {
        self.taken.iter().filter(|seat| seat.canvases.is_closed()).for_each(|seat| seat.close(|_| true));
        self.taken.retain(|seat| !seat.canvases.is_closed());
    }

    pub fn any_attentive(&self) -> bool {
        self.taken.iter().any(|seat| seat.attentive)
    }

    /// Notes a sign of life or of absence from a shown canvas. False for one that is hidden or was replaced.
    pub fn heard_from(&mut self, canvas: u32, attentive: bool) -> bool {
        let seat = self.taken.iter_mut().find(|seat| seat.shows(canvas));
        seat.map(|seat| seat.attentive = attentive).is_some()
    }

    pub fn bring_forward(&mut self, canvas: u32) {
        self.taken.sort_by_key(|seat| seat.shows(canvas));
    }

    /// Those that are shown come back at the next [`Self::direct`], as new ones.
    pub fn close(&self, which: impl Fn(&Canvas) -> bool) {
        self.taken.iter().for_each(|seat| seat.close(&which));
    }

    pub fn close_hidden(&self) {
        for seat in &self.taken {
            let hidden = seat.canvases.borrow().hidden.as_ref().map(|canvas| canvas.id);
            seat.close(|canvas| Some(canvas.id) == hidden);
        }
    }

    /// Gives each seat a canvas, and tells it what to show once that is known.
    pub fn direct(&self, backing: &Backing, wanted: Option<&Arc<Show>>) {
        for seat in &self.taken {
            if seat.canvases.borrow().shown.is_none() {
                let canvas = match *backing {
                    Backing::Own(data) => {
                        self.open(seat, false, Binding::Accepted, Arc::clone(data), Arc::clone(&seat.memory))
                    }
                    Backing::Preview(data) => {
                        self.open(seat, false, Binding::Candidate, Arc::clone(data), Arc::default())
                    }
                };
                seat.canvases.send_modify(|canvases| canvases.shown = Some(canvas));
            }
            let Canvases { shown, hidden } = &*seat.canvases.borrow();
            let following = shown.iter().chain(hidden.iter().filter(|_| seat.hides_copy));
            following.zip(wanted.into_iter().cycle()).for_each(|(canvas, wanted)| canvas.show(wanted));
        }
    }

    pub fn shown(&self) -> Option<Arc<Canvas>> {
        self.taken.iter().rfind(|seat| seat.attentive)?.canvases.borrow().shown.clone()
    }

    /// A hidden canvas on a copy of `data`: of its own for `tests`, and otherwise a lasting copy of the app.
    pub fn hidden(&mut self, data: &AppData, tests: Option<&Arc<Show>>, binding: Binding) -> Option<Arc<Canvas>> {
        let copies = self.taken.iter().filter(|seat| seat.hides_copy && tests.is_none());
        if let Some(copy) = copies.filter_map(|seat| seat.canvases.borrow().hidden.clone()).next() {
            return Some(copy);
        }
        self.close_hidden();
        let index = self.taken.iter().rposition(|seat| seat.attentive)?;
        self.taken[index].hides_copy = tests.is_none();
        let seat = &self.taken[index];
        let memory = if tests.is_some() { Memory::default() } else { seat.memory.copy() };
        let canvas = self.open(seat, true, binding, data.copy(), Arc::new(memory));
        tests.into_iter().for_each(|tests| canvas.show(tests));
        seat.canvases.send_modify(|canvases| canvases.hidden = Some(Arc::clone(&canvas)));
        Some(canvas)
    }

    fn open(
        &self,
        seat: &Taken,
        hidden: bool,
        binding: Binding,
        data: Arc<AppData>,
        memory: Arc<Memory>,
    ) -> Arc<Canvas> {
        let cues = self.cues.clone();
        let report =
            Box::new(move |canvas, report| drop(cues.upgrade().map(|cues| cues.send(Cue::Report(canvas, report)))));
        let (broker, workspace) = (
            Broker { binding, ..self.broker.clone() },
            (binding == Binding::Accepted).then_some(self.broker.workspace),
        );
        Canvas::new(Setup { host: seat.host, hidden, broker, workspace, data, memory, report })
    }
}

impl Taken {
    fn shows(&self, canvas: u32) -> bool {
        self.canvases.borrow().shown.as_ref().is_some_and(|shown| shown.id == canvas)
    }

    fn close(&self, which: impl Fn(&Canvas) -> bool) {
        self.canvases.send_if_modified(|Canvases { shown, hidden }| {
            let closed: Vec<_> =
                [shown, hidden].into_iter().filter_map(|place| place.take_if(|canvas| which(canvas))).collect();
            closed.iter().for_each(|canvas| canvas.close());
            !closed.is_empty()
        });
    }
}
