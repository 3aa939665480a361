//! Fetches releases into the store. What the store already holds needs no network and no settings.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Weak},
};

use bytes::Bytes;
use flect_protocol::{Attempt, Result};
use futures::future::try_join_all;
use tokio::sync::{Mutex, Semaphore};
use url::Url;

use crate::{
    Limits, Package, Release,
    download::{Clients, Download},
    npmrc::Settings,
    store::Store,
};

const MAX_PARALLEL_DOWNLOADS: usize = 8;

pub struct Registry {
    store: Store,
    environment: Arc<HashMap<String, String>>,
    limits: Limits,
    clients: Clients,
    downloads: Semaphore,
    /// Callers that want the same release take turns, so only the first downloads it.
    turns: parking_lot::Mutex<HashMap<Release, Weak<Mutex<()>>>>,
}

impl Registry {
    /// Does no I/O. `store` may be deleted at any time, and shared between processes.
    pub fn new(store: PathBuf, environment: &HashMap<String, String>) -> Self {
        Self {
            store: Store { folder: store },
            environment: Arc::new(environment.clone()),
            limits: Limits::default(),
            clients: Clients::default(),
            downloads: Semaphore::new(MAX_PARALLEL_DOWNLOADS),
            turns: parking_lot::Mutex::default(),
        }
    }

    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The package, with its digest verified. Dropping the future closes the connection and leaves no partial file.
    pub async fn fetch(&self, release: &Release) -> Result<Arc<Package>> {
        let _turn = self.turn(release).lock_owned().await;
        let (store, wanted) = (self.store.clone(), release.clone());
        let tarball = match blocking(move || Ok(store.read(&wanted))).await? {
            Some(tarball) => tarball,
            None => self.download(release).await?,
        };
        Ok(Arc::new(Package::new(release.name(), release.version(), tarball)))
    }

    /// Fetches in parallel and answers in the order asked. The first failure cancels the rest.
    pub async fn fetch_all(&self, releases: &[Release]) -> Result<Vec<Arc<Package>>> {
        try_join_all(releases.iter().map(|release| self.fetch(release))).await
    }

    /// Where the user's settings say that the release is. Uses no network.
    pub async fn address(&self, release: &Release) -> Result<Url> {
        self.settings().await?.address(release.name(), &release.tarball_path())
    }

    /// Read each time, so that a corrected token works without a restart.
    async fn settings(&self) -> Result<Settings> {
        let environment = self.environment.clone();
        blocking(move || Settings::load(&environment)).await
    }

    async fn download(&self, release: &Release) -> Result<Bytes> {
        let _slot = self.downloads.acquire().await.or_fail("start a download")?;
        let settings = self.settings().await?;
        let download = Download {
            clients: &self.clients,
            settings: &settings,
            limits: &self.limits,
            address: settings.address(release.name(), &release.tarball_path())?,
            subject: release.to_string(),
        };
        let tarball = download.run().await?;
        let (store, release, limits) = (self.store.clone(), release.clone(), self.limits);
        blocking(move || store.admit(&release, &tarball, &limits).map(|()| tarball)).await
    }

    fn turn(&self, release: &Release) -> Arc<Mutex<()>> {
        let mut turns = self.turns.lock();
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = turns.get(release).and_then(Weak::upgrade).unwrap_or_default();
        turns.insert(release.clone(), Arc::downgrade(&turn));
        turn
    }
}

pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.or_fail("finish fetching a package")?
}
