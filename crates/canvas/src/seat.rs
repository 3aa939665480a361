//! A place for a canvas: the window, or one browser tab. It outlives the canvases that fill it.

use std::sync::Arc;

use tokio::sync::watch;

use crate::{Canvas, Host, Stage};

pub struct Seat {
    host: Host,
    stages: watch::Receiver<Stage>,
    /// Dropping it gives up the place on the stage.
    canvases: Option<watch::Receiver<Option<Arc<Canvas>>>>,
}

impl Seat {
    /// Follows whichever stage `stages` holds.
    pub fn new(host: Host, mut stages: watch::Receiver<Stage>) -> Self {
        stages.mark_changed();
        Self { host, stages, canvases: None }
    }

    /// Waits until the host should throw its canvas away, and returns the one to show in its place, if any.
    pub async fn next(&mut self) -> Option<Arc<Canvas>> {
        loop {
            let replaced = async {
                let canvases = self.canvases.as_mut()?;
                canvases.changed().await.ok()?;
                Some(canvases.borrow_and_update().clone())
            };
            tokio::select! {
                biased;
                Ok(()) = self.stages.changed() => {}
                Some(canvas) = replaced => return canvas,
                else => std::future::pending().await,
            }
            self.canvases = Some(self.stages.borrow_and_update().take_seat(self.host));
        }
    }
}
