//! Stands between a page and the app's data, so that a build that fails takes its writes with it.
//!
//! While a build is on trial its writes are held. Once it has rendered they are saved, but can be
//! taken back until it has settled: until a few seconds have passed, or someone has used it.

use std::{collections::BTreeMap, sync::Arc};

use flect_protocol::DataWrite;
use flect_workspace::AppData;

use crate::Show;

type Values = BTreeMap<String, Option<String>>;

/// One build's standing with the data. All tabs share it, since each of them runs the build.
#[derive(Default)]
pub(crate) struct Probation {
    /// What each key held before the build first wrote it.
    before: Values,
    is_over: bool,
}

impl Show {
    pub(crate) fn has_settled(&self) -> bool {
        self.probation.lock().is_over
    }
}

pub(super) struct Writes {
    data: Arc<AppData>,
    canvas: u32,
    /// False on a throwaway copy, which has no say in a build's probation.
    guards: bool,
    /// The build whose writes are held, and those writes.
    held: Option<(u32, Values)>,
    on_probation: Option<Arc<Show>>,
}

impl Writes {
    pub fn new(data: Arc<AppData>, canvas: u32, guards: bool) -> Self {
        Self { data, canvas, guards, held: None, on_probation: None }
    }

    pub fn on_probation(&self) -> Option<Arc<Show>> {
        self.on_probation.clone().filter(|show| !show.has_settled())
    }

    /// A build that goes on to another page during its trial finds what it wrote there.
    pub fn begin_trial(&mut self, show: &Show) {
        let kept = self.held.take().filter(|(build, _)| *build == show.id);
        self.held = (self.guards && !show.has_settled()).then(|| kept.unwrap_or((show.id, Values::new())));
    }

    /// The data as the page should find it.
    pub fn entries(&self) -> Vec<(String, String)> {
        let mut values: Values = self.data.entries().into_iter().map(|(key, value)| (key, Some(value))).collect();
        values.extend(self.held.iter().flat_map(|(_, held)| held.clone()));
        values.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    pub fn write(&mut self, writes: Vec<DataWrite>) {
        if let Some((_, held)) = &mut self.held {
            return held.extend(writes.into_iter().map(|write| (write.key, write.value)));
        }
        let probation = self.on_probation();
        let mut probation = probation.as_ref().map(|show| show.probation.lock());
        for DataWrite { key, .. } in &writes {
            if let Some(probation) = probation.as_mut().filter(|probation| !probation.before.contains_key(key)) {
                probation.before.insert(key.clone(), self.data.get(key));
            }
        }
        self.save(writes);
    }

    pub fn rendered(&mut self, show: &Arc<Show>) {
        self.on_probation = self.guards.then(|| Arc::clone(show));
        self.release();
    }

    /// Also for a page that failed and is shown all the same: once it is used, its writes are the person's.
    pub fn settle(&mut self) {
        if let Some(show) = self.on_probation.take() {
            *show.probation.lock() = Probation { before: Values::new(), is_over: true };
        }
        self.release();
    }

    /// Takes back what `show` wrote, and returns what the page must be told to agree.
    /// Unless an earlier build still stands in the page, what it writes from now on is held too.
    pub fn failed(&mut self, show: &Show, is_intact: bool) -> Vec<DataWrite> {
        let held = self.held.take().map(|(_, held)| held).unwrap_or_default();
        let before = if self.guards { std::mem::take(&mut show.probation.lock().before) } else { Values::new() };
        let keys: Vec<_> = held.into_keys().chain(before.keys().cloned()).collect();
        self.on_probation = None;
        self.save(as_writes(before));
        self.held = (self.guards && !is_intact).then(|| (0, Values::new()));
        keys.into_iter().map(|key| DataWrite { value: self.data.get(&key), key }).collect()
    }

    fn release(&mut self) {
        if let Some((_, held)) = self.held.take() {
            self.write(as_writes(held));
        }
    }

    fn save(&self, writes: Vec<DataWrite>) {
        // The page enforces the limit itself, and one that gets around it loses only its own writes.
        if !writes.is_empty() {
            let _ = self.data.apply(writes, Some(self.canvas.into()));
        }
    }
}

fn as_writes(values: Values) -> Vec<DataWrite> {
    values.into_iter().map(|(key, value)| DataWrite { key, value }).collect()
}
