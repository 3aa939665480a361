//! Which package each import in a project means. Nothing is looked up or fetched until something imports it.

mod lock;
mod manifest;
mod pins;
pub mod tsconfig;

use std::{collections::HashMap, sync::Arc};

use flect_protocol::{Attempt, Diagnostic, Fetching, Problem, Result, Tree, limits::shorten, parse_json};
use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use parking_lot::Mutex;
use tokio::{runtime::Handle, sync::watch};

use self::lock::{Lock, Locked};
pub use self::{manifest::Manifest, pins::Pins};
use crate::{Origin, Packages, Release, Unpacked, is_builtin, progress::Underway, split_version, versions::satisfies};

/// A second copy of one of these breaks an app, whatever a package says that it needs.
const SINGLETONS: [&str; 3] = ["react", "react-dom", "preact"];

/// A package that is on its way. `None` is one that the asker has no claim to, or can do without.
pub type Located = Shared<BoxFuture<'static, Result<Option<Arc<Unpacked>>>>>;

pub struct Dependencies {
    pub manifest: Manifest,
    lock: Lock,
    packages: Arc<Packages>,
    pins: Arc<Pins>,
    fetching: watch::Sender<Fetching>,
    runtime: Handle,
    /// By who asks and the name that they use.
    located: Mutex<HashMap<(String, String), Located>>,
    /// By `name@version`.
    opened: Mutex<HashMap<String, Located>>,
    /// The packages that have asked for each `name@version`.
    askers: Mutex<HashMap<String, Vec<Arc<Unpacked>>>>,
}

impl Dependencies {
    /// The files that it is read from.
    pub const SOURCES: [&str; 4] = ["package.json", lock::FILES[0], lock::FILES[1], lock::FILES[2]];

    pub fn read(
        tree: &Tree,
        packages: Arc<Packages>,
        pins: Arc<Pins>,
        fetching: watch::Sender<Fetching>,
        runtime: Handle,
    ) -> Result<Arc<Self>, Diagnostic> {
        let mut manifest = Manifest::read(tree)?;
        let prefers_pnpm = manifest.field("packageManager").as_str().is_some_and(|name| name.starts_with("pnpm"));
        let lock = Lock::read(tree, prefers_pnpm)?;
        manifest.add_overrides(None, &lock.overrides);
        Ok(Arc::new(Self {
            manifest,
            lock,
            packages,
            pins,
            fetching,
            runtime,
            located: Mutex::default(),
            opened: Mutex::default(),
            askers: Mutex::default(),
        }))
    }

    pub fn lock_file(&self) -> Option<&'static str> {
        self.lock.file
    }

    /// Whether the project has the package without asking a registry about its name.
    pub fn knows(&self, name: &str) -> bool {
        self.manifest.wanted(name).is_some() || !self.lock.versions_of(name).is_empty() || shipped(name).is_some()
    }

    /// Starts to find what `name` means in `from`, or in the project's own source. Returns at once.
    pub fn locate(self: &Arc<Self>, from: Option<&Arc<Unpacked>>, name: &str) -> Located {
        let key = (from.map(|from| from.id.clone()).unwrap_or_default(), name.to_owned());
        let start = || {
            let (this, from, name) = (Arc::clone(self), from.cloned(), name.to_owned());
            self.spawn(async move {
                let chosen = match &from {
                    Some(from) => this.choose_for(from, &name).await?,
                    None => Some(this.choose_for_project(&name).await?),
                };
                let Some(origin) = chosen else { return Ok(None) };
                let package = this.open(origin).await?;
                if let Some((package, from)) = package.as_ref().zip(from) {
                    this.askers.lock().entry(package.id.clone()).or_default().push(from);
                }
                Ok(package)
            })
        };
        self.located.lock().entry(key).or_insert_with(start).clone()
    }

    /// A package that has been located, by `name@version`.
    pub fn opened(&self, id: &str) -> Option<Arc<Unpacked>> {
        self.opened.lock().get(id)?.peek()?.clone().ok()?
    }

    /// What `name` means in the project's own source, if something has asked and it is here.
    pub fn arrived(&self, name: &str) -> Option<Arc<Unpacked>> {
        self.located.lock().get(&(String::new(), name.to_owned()))?.peek()?.clone().ok()?
    }

    /// The next [`Self::locate`] tries again where the last one failed.
    pub fn forget_failures(&self) {
        let has_failed = |located: &Located| located.clone().now_or_never().is_some_and(|outcome| outcome.is_err());
        self.located.lock().retain(|_, located| !has_failed(located));
        self.opened.lock().retain(|_, located| !has_failed(located));
    }

    /// The version that the project's own source gets.
    pub async fn version_of(&self, name: &str) -> Result<String> {
        Ok(self.choose_for_project(name).await?.version().to_owned())
    }

    fn spawn(&self, work: impl Future<Output = Result<Option<Arc<Unpacked>>>> + Send + 'static) -> Located {
        self.runtime.spawn(work).map(|outcome| outcome.or_fail("find a package")?).boxed().shared()
    }

    fn open(&self, origin: Origin) -> Located {
        let name = match &origin {
            Origin::Shipped(package) => package.name,
            Origin::Registry(release) => release.name(),
        };
        let (id, packages, fetching) =
            (format!("{name}@{}", origin.version()), Arc::clone(&self.packages), self.fetching.clone());
        let start = || self.spawn(async move { packages.open(origin, &fetching).await.map(Some) });
        self.opened.lock().entry(id).or_insert_with(start).clone()
    }

    async fn choose_for_project(&self, name: &str) -> Result<Origin> {
        // React's renderer must be of its own version.
        let other = [("react", "react-dom"), ("react-dom", "react")].into_iter().find(|(own, _)| *own == name);
        let partner = || self.manifest.wanted(other?.1).filter(|wanted| !wanted.contains(':'));
        let wanted = self.manifest.wanted(name).or_else(partner).unwrap_or_default();
        self.choose("", name, self.manifest.overridden(&[], name, wanted).unwrap_or(wanted)).await
    }

    async fn choose_for(&self, from: &Arc<Unpacked>, name: &str) -> Result<Option<Origin>> {
        let (own, peer) = (own_range(from, name), from.manifest["peerDependencies"][name].as_str());
        let is_declared = self.manifest.wanted(name).is_some();
        if SINGLETONS.contains(&name) || (is_declared && (own.is_none() || peer.is_some())) {
            return self.choose_for_project(name).await.map(Some);
        }
        // A peer is whatever the package above means by that name.
        let is_open = own.is_none() && !is_builtin(name) && self.lock.edge(&from.id, name).is_none();
        let provider = self.lineage(from).into_iter().find(|above| is_open && own_range(above, name).is_some());
        let from = provider.as_ref().unwrap_or(from);
        let is_optional = from.manifest["peerDependenciesMeta"][name]["optional"] == true;
        let wanted = match own_range(from, name).or(peer.filter(|_| !is_optional)) {
            Some(wanted) => wanted,
            // What it uses without saying so, it gets only if something else has brought it in.
            None if !is_builtin(name) && !self.lock.versions_of(name).is_empty() => "",
            None => return Ok(None),
        };
        let (lineage, is_locked) = (self.lineage(from), self.lock.edge(&from.id, name).is_some());
        let overridden =
            self.manifest.overridden(&Vec::from_iter(lineage.iter().map(|it| it.id.as_str())), name, wanted);
        // A lock may hold an override that is written down elsewhere.
        let wanted = overridden.unwrap_or(if is_locked { "" } else { wanted });
        if is_declared && !is_locked {
            let shared = self.choose_for_project(name).await?;
            if satisfies(shared.version(), wanted) == Some(true) {
                return Ok(Some(shared));
            }
        }
        self.choose(&from.id, name, wanted).await.map(Some)
    }

    /// The package and all that have led to it, nearest first.
    fn lineage(&self, package: &Arc<Unpacked>) -> Vec<Arc<Unpacked>> {
        let (askers, mut lineage, mut next) = (self.askers.lock(), vec![Arc::clone(package)], 0);
        while let Some(id) = lineage.get(next).map(|package| package.id.clone()) {
            for asker in askers.get(&id).into_iter().flatten() {
                if !lineage.iter().any(|known| known.id == asker.id) {
                    lineage.push(Arc::clone(asker));
                }
            }
            next += 1;
        }
        lineage
    }

    /// The lock file's choice if it still fits; then what ships inside Flect; then the registry's.
    async fn choose(&self, from: &str, name: &str, wanted: &str) -> Result<Origin> {
        let edge = self.lock.edge(from, name);
        let (real, wanted) = match wanted.strip_prefix("npm:").map(split_version) {
            Some((real, wanted)) => (real, wanted.unwrap_or_default()),
            // pnpm keeps such a range in another file, and its choice in the lock.
            None if wanted.starts_with("catalog:") || wanted.is_empty() => (edge.map_or(name, |edge| &edge.name), ""),
            None if wanted.contains([':', '/']) => {
                return Err(Problem::unsupported(
                    format!(
                        "{name} comes from {}, and Flect fetches only from an npm registry.",
                        shorten(&flect_protocol::redact(wanted), 120)
                    ),
                    "Use a published version, or copy its source into the app.",
                ));
            }
            None => (name, wanted),
        };
        let fits = |locked: &&Locked| locked.name == real && satisfies(&locked.version, wanted) != Some(false);
        let locked = edge.filter(fits).or_else(|| self.lock.versions_of(real).iter().find(fits));
        let wanted = locked.map_or(wanted, |locked| &locked.version);
        if let Some(package) = shipped(real).filter(|package| satisfies(package.version, wanted) == Some(true)) {
            return Ok(Origin::Shipped(package));
        }
        if let Some(Locked { version, integrity: Some(integrity), .. }) = locked {
            return Release::new(real, version, integrity).map(Origin::Registry);
        }
        let key = format!("{real}@{wanted}");
        if let Some(pinned) = self.pins.get(&key) {
            return Ok(Origin::Registry(pinned));
        }
        let _counted = Underway::begin(&self.fetching, 0);
        Ok(Origin::Registry(self.pins.set(key, self.packages.registry.choose(real, wanted).await?)))
    }
}

fn shipped(name: &str) -> Option<&'static flect_embedded::Package> {
    flect_embedded::PACKAGES.iter().find(|package| package.name == name)
}

fn own_range<'a>(package: &'a Unpacked, name: &str) -> Option<&'a str> {
    ["dependencies", "optionalDependencies"].iter().find_map(|section| package.manifest[section][name].as_str())
}
