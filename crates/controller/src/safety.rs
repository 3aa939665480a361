//! Safe mode, and starting in it after Flect has died again and again while opening an app.

use flect_canvas::{SafeMode, Stage};
use flect_protocol::{Result, RevisionId};
use flect_store::{Setting, Settings};
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

const MAX_FAILED_STARTS: u32 = 3;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Starts {
    /// Starts in a row that neither got as far as a built app nor ended in a proper quit.
    unfinished: u32,
}

impl Setting for Starts {
    const NAME: &'static str = "starts";
}

#[derive(Clone)]
pub(crate) struct Safety {
    pub mode: SafeMode,
    settings: Settings,
}

impl Safety {
    pub fn begin_start(settings: Settings) -> Result<Self> {
        let starts = settings.update(|starts: &mut Starts| starts.unfinished += 1)?;
        let reason = "Flect quit unexpectedly several times while opening this app.";
        Ok(Self { mode: SafeMode::new((starts.unfinished > MAX_FAILED_STARTS).then(|| reason.into())), settings })
    }

    /// The start has succeeded once the app has been built with safe mode off.
    pub fn finish_start_on(&self, stage: Stage) {
        let safety = self.clone();
        tokio::spawn(async move {
            let _ = stage.verdict(RevisionId(0)).await;
            block_in_place(|| safety.finish_start())
        });
    }

    pub fn finish_start(&self) -> Result<()> {
        if self.is_on() { Ok(()) } else { self.settings.update(|starts: &mut Starts| starts.unfinished = 0).map(drop) }
    }

    pub fn is_on(&self) -> bool {
        self.mode.borrow().is_some()
    }

    /// Returns once `stage` has taken it in.
    pub async fn enter(&self, stage: &Stage, reason: &str) {
        if !self.is_on() {
            self.mode.send_replace(Some(reason.into()));
        }
        let _ = stage.status().wait_for(|status| status.canvas.safe.is_some() || !self.is_on()).await;
    }

    /// Returns once `stage` has taken it in.
    pub async fn leave(&self, stage: &Stage) {
        self.mode.send_replace(None);
        let _ = stage.status().wait_for(|status| status.canvas.safe.is_none()).await;
        self.finish_start_on(stage.clone());
    }
}
