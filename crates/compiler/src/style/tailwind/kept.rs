//! Tailwind is slow to start, so an app's last output is kept for when it next opens.

use std::{collections::HashMap, sync::Arc};

use flect_packages::Packages;
use flect_protocol::WorkspacePath;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Input, Reads,
    engine::{Answer, Job},
};
use crate::files::Files;

#[derive(Serialize, Deserialize)]
pub(super) struct Kept {
    pub reads: Reads,
    /// Those that `output` covers.
    pub words: FxHashSet<String>,
    pub output: String,
}

pub(super) fn recall(files: &Files, input: &Input) -> Option<Kept> {
    serde_json::from_slice(&files.context.toolchain.packages.derived(&name(files, input)?)?).ok()
}

/// `None` for an export, which must hold no class that is not in use, and for an app that is only being looked at.
fn name(files: &Files, input: &Input) -> Option<String> {
    let app = files.context.host.name().filter(|_| !files.mode.production)?;
    let key = json!([env!("CARGO_PKG_VERSION"), app, input]).to_string();
    Some(format!("{:032x}.tailwind2", xxhash_rust::xxh3::xxh3_128(key.as_bytes())))
}

/// Follows Tailwind's work, sheet by sheet.
#[derive(Default)]
pub(super) struct Keeper(HashMap<WorkspacePath, Followed>);

struct Followed {
    cache: Arc<Packages>,
    name: String,
    kept: Kept,
    is_unsaved: bool,
}

impl Keeper {
    pub fn note(&mut self, files: &Files, job: Job, (outcome, reads): Answer) {
        match (job, outcome) {
            (Job::Compile(input), Ok(output)) if let Some(name) = name(files, &input) => {
                let (cache, words) = (Arc::clone(&files.context.toolchain.packages), FxHashSet::default());
                self.0.insert(
                    input.path,
                    Followed { cache, name, kept: Kept { reads, words, output }, is_unsaved: false },
                );
            }
            (Job::Build { path, classes }, Ok(output)) if let Some(sheet) = self.0.get_mut(&path) => {
                sheet.kept.words.extend(classes);
                sheet.kept.reads.extend(reads);
                (sheet.kept.output, sheet.is_unsaved) = (output, true);
            }
            (Job::Compile(Input { path, .. }) | Job::Build { path, .. }, _) => drop(self.0.remove(&path)),
        }
    }

    pub fn save(&mut self) {
        for sheet in self.0.values_mut() {
            if std::mem::take(&mut sheet.is_unsaved)
                && let Ok(bytes) = serde_json::to_vec(&sheet.kept)
            {
                sheet.cache.keep_derived(&sheet.name, &bytes);
            }
        }
    }
}
