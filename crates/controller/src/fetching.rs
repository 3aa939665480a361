//! Shows that packages are being fetched, at a pace that a person can read.

use std::{sync::Arc, time::Duration};

use flect_protocol::{Fetching, WorkspaceId};
use tokio::sync::watch;

use crate::hub::Hub;

const PACE: Duration = Duration::from_millis(200);

pub(crate) async fn follow(workspace: WorkspaceId, progress: watch::Sender<Fetching>, hub: Arc<Hub>) {
    let mut changes = progress.subscribe();
    while changes.wait_for(|fetching| fetching.underway > 0).await.is_ok() {
        // One package leads to the next, so a moment with no request is not yet the end.
        loop {
            let now = *changes.borrow_and_update();
            hub.update_for(workspace, |state| state.fetching = Some(now));
            tokio::time::sleep(PACE).await;
            if now.underway == 0 && !changes.has_changed().unwrap_or_default() {
                break;
            }
        }
        progress.send_modify(|fetching| fetching.fetched = 0);
        hub.update_for(workspace, |state| state.fetching = None);
    }
}
