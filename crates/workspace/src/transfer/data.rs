//! An app's data as a file.

use std::{collections::BTreeMap, sync::Arc};

use flect_protocol::{Attempt, EntryKind, Problem, Result, RevisionId, limits::MAX_APP_DATA_UNITS};
use serde::{Deserialize, Serialize};

use crate::{Workspace, data::units, ledger::Reason};

const FORMAT: &str = "flect-data";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct DataFile<Data> {
    format: String,
    version: u64,
    data: Data,
}

impl Workspace {
    /// The file's text, and how many keys it holds.
    pub fn export_data(&self) -> Result<(String, usize)> {
        let data = BTreeMap::from_iter(self.data.entries());
        let file = DataFile { format: FORMAT.into(), version: VERSION, data };
        Ok((serde_json::to_string_pretty(&file).or_fail("write the data")? + "\n", file.data.len()))
    }

    /// Replaces the data in a History entry of its own, which Undo takes back. Returns how many keys there now are.
    pub fn import_data(&self, text: &str) -> Result<(RevisionId, usize)> {
        let refuse = |why: String| {
            Problem::invalid(format!("The data was left as it is: {why}."), "Choose a file that Flect exported.")
        };
        let unreadable = |error: serde_json::Error| {
            let fault = if error.is_data() { "is not an export of an app's data" } else { "is not valid JSON" };
            refuse(format!("the file {fault} (line {}, column {})", error.line(), error.column()))
        };
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str::<DataFile<serde::de::IgnoredAny>>(text).map_err(unreadable)? {
            file if file.format != FORMAT => return Err(refuse("the file is not an export of an app's data".into())),
            file if file.version > VERSION => {
                return Err(Problem::unsupported(
                    "That file was written by a newer Flect.",
                    "Update Flect to import it.",
                ));
            }
            _ => {}
        }
        let DataFile::<BTreeMap<String, Arc<str>>> { data, .. } = serde_json::from_str(text).map_err(unreadable)?;
        if data.iter().map(|(key, value)| units(key, Some(value))).sum::<usize>() > MAX_APP_DATA_UNITS {
            return Err(refuse(format!("the file holds more than {MAX_APP_DATA_UNITS} characters")));
        }
        let (files, keys) = (&mut self.files.lock(), data.len());
        let head = self.catch_up(files, [])?;
        if head.revision == RevisionId(0) {
            return Err(Problem::rejected("There is no app to hold the data yet.", "Open or build the app first."));
        }
        let reason = Reason::new(EntryKind::Restore, "Imported data");
        Ok((self.go_back(files, &head, head.tree.clone(), reason, Some(data.into_iter().collect()))?, keys))
    }
}
