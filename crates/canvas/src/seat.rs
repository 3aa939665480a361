//! A place for a canvas: the window, or one browser tab. It outlives the canvases that fill it.

use std::sync::Arc;

use tokio::sync::watch;

use crate::{Canvas, Host, Stage};

#[derive(Clone, Default)]
pub struct Canvases {
    pub shown: Option<Arc<Canvas>>,
    /// For the agent's trials and for tests. It must run as if it were shown, and never be seen.
    pub hidden: Option<Arc<Canvas>>,
}

pub struct Seat {
    host: Host,
    stages: watch::Receiver<Stage>,
    /// Dropping it gives up the place on the stage.
    canvases: Option<watch::Receiver<Canvases>>,
}

impl Seat {
    /// Follows whichever stage `stages` holds.
    pub fn new(host: Host, mut stages: watch::Receiver<Stage>) -> Self {
        stages.mark_changed();
        Self { host, stages, canvases: None }
    }

    /// Waits until the host should have other canvases. One with a new name needs a new frame or webview.
    pub async fn next(&mut self) -> Canvases {
        loop {
            let replaced = async {
                let canvases = self.canvases.as_mut()?;
                canvases.changed().await.ok()?;
                Some(canvases.borrow_and_update().clone())
            };
            tokio::select! {
                biased;
                Ok(()) = self.stages.changed() => {}
                Some(canvases) = replaced => return canvases,
                else => std::future::pending().await,
            }
            self.canvases = Some(self.stages.borrow_and_update().take_seat(self.host));
        }
    }
}
