//! Counts requests to the registry, for the person who is waiting on them.

use flect_protocol::Fetching;
use tokio::sync::watch;

/// One request that is under way. A download is counted, and a lookup only keeps the count on show.
pub(crate) struct Underway<'a> {
    progress: &'a watch::Sender<Fetching>,
    downloads: u32,
}

impl<'a> Underway<'a> {
    pub fn begin(progress: &'a watch::Sender<Fetching>, downloads: u32) -> Self {
        progress.send_modify(|fetching| fetching.underway += 1);
        Self { progress, downloads }
    }
}

impl Drop for Underway<'_> {
    fn drop(&mut self) {
        self.progress.send_modify(|fetching| {
            fetching.underway -= 1;
            fetching.fetched += self.downloads;
        });
    }
}
