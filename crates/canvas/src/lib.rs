//! Decides which revision each canvas shows, and serves it.
//!
//! Broken source is saved, not shown: a revision becomes the last good one only once a page has
//! rendered it, and a page that fails on a revision goes back to the last good one.

mod inspect;
mod page;
mod seat;
mod stage;
mod test_page;

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use flect_compiler::Build;
use flect_protocol::RevisionId;
pub use page::{Camera, Canvas, Link};
pub use seat::{Canvases, Seat};
pub use stage::{SafeMode, Stage, StageStatus};

/// What a canvas is drawn in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    /// A webview of its own, with one link for all of its pages and one lasting origin for each app.
    Window,
    /// A frame on a throwaway origin, with a socket for each page.
    Browser,
}

/// A revision that compiled.
struct Show {
    /// Names it to the page.
    id: u32,
    revision: RevisionId,
    build: Arc<Build>,
    probation: parking_lot::Mutex<page::Probation>,
}

impl Show {
    fn new(revision: RevisionId, build: Arc<Build>) -> Arc<Self> {
        Arc::new(Self { id: next_id(), revision, build, probation: Default::default() })
    }
}

fn next_id() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
