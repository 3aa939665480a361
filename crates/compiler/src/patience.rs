//! Lets a build stop waiting for downloads once a newer revision has made it pointless. The downloads go on.

use std::sync::Arc;

use flect_packages::{Located, Unpacked};
use flect_protocol::{ErrorCode, Problem, Result};
use futures::future::{Either, select};
use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct Patience(watch::Sender<bool>);

impl Patience {
    pub fn end(&self) {
        self.0.send_replace(true);
    }

    pub fn renew(&self) {
        self.0.send_replace(false);
    }

    pub fn has_ended(&self) -> bool {
        *self.0.borrow()
    }

    pub(crate) async fn ending(&self) {
        let _ = self.0.subscribe().wait_for(|has_ended| *has_ended).await;
    }

    /// Blocks.
    pub(crate) fn wait(&self, located: Located) -> Result<Option<Arc<Unpacked>>> {
        match futures::executor::block_on(select(located, std::pin::pin!(self.ending()))) {
            Either::Left((outcome, _)) => outcome,
            Either::Right(_) => Err(overtaken()),
        }
    }
}

pub(crate) fn overtaken() -> Problem {
    Problem::new(ErrorCode::Cancelled, "A newer revision came before the package did.", "Build again.")
}
