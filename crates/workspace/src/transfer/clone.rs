//! Copies one commit of a Git repository. No program is started, so no hook, filter or credential helper runs.

use std::{
    cell::OnceCell,
    path::{Path, PathBuf},
    sync::Once,
};

use flect_protocol::{
    Attempt, Problem, Result,
    limits::{MAX_PATH_DEPTH, MAX_WORKSPACE_BYTES},
    redact,
};
use git2::{
    ErrorCode, FetchOptions, Oid, ProxyOptions, RemoteCallbacks, TreeWalkMode, TreeWalkResult,
    build::{CheckoutBuilder, RepoBuilder},
};
use url::Url;

use super::pack::Download;

const LONGEST_SILENCE_MS: i32 = 30_000;
const MAX_ENTRIES: usize = 200_000;

/// libgit2 parses the system's certificates as it starts, which takes longer than opening an app. This starts it with
/// none, and the first fetch gives it them.
///
/// # Safety
/// It changes the environment, so no other thread may be running.
#[expect(unsafe_code)]
pub unsafe fn start_git_without_certificates() {
    const VARIABLE: &str = "SSL_CERT_FILE";
    let own = std::env::var_os(VARIABLE);
    // SAFETY: the caller is the only thread.
    unsafe {
        std::env::set_var(VARIABLE, "/dev/null");
        drop(git2::Config::new());
        own.map_or_else(|| std::env::remove_var(VARIABLE), |own| std::env::set_var(VARIABLE, own));
    }
}

/// Returns the repository's name.
pub(crate) fn clone(address: &str, target: &Path) -> Result<String> {
    let url = Url::parse(address.trim()).ok().filter(is_safe_address);
    let url = url.ok_or_else(|| {
        Problem::invalid(
            "Flect clones only from https addresses.",
            "Use that address, or clone it yourself and open the folder.",
        )
    })?;
    let public = without_login(&url);

    let mut later = CheckoutBuilder::new();
    later.dry_run();
    let fetch = Fetch::new(&url, target.join(".git"));
    let cloned = RepoBuilder::new().fetch_options(fetch.options(1)).with_checkout(later).clone(url.as_str(), target);
    let repository = cloned.map_err(|error| fetch.failed(&error))?;
    // An empty repository has no tree.
    if let Ok(tree) = repository.head().and_then(|head| head.peel_to_tree()) {
        if !fits(&repository, &tree) {
            let limits = format!(
                "{MAX_ENTRIES} files and folders, {} MiB or {MAX_PATH_DEPTH} levels",
                MAX_WORKSPACE_BYTES >> 20
            );
            return Err(Problem::rejected(format!("{public} holds more than {limits}."), "Import a smaller project."));
        }
        repository.checkout_head(Some(CheckoutBuilder::new().force())).or_fail("finish the clone")?;
    }
    // A token in the address must not stay on disk.
    repository.remote_set_url("origin", public.as_str()).or_fail("finish the clone")?;
    for record in ["FETCH_HEAD", "logs"].map(|name| repository.path().join(name)) {
        let _ = std::fs::remove_file(&record).or_else(|_| std::fs::remove_dir_all(&record));
    }
    Ok(public.path().trim_end_matches('/').trim_end_matches(".git").rsplit('/').next().unwrap_or_default().to_owned())
}

/// A few objects can stand for any number of files.
fn fits(repository: &git2::Repository, tree: &git2::Tree) -> bool {
    let (mut entries, mut bytes, store) = (0, 0, repository.odb());
    let walked = tree.walk(TreeWalkMode::PreOrder, |folder, entry| {
        entries += 1;
        bytes +=
            store.iter().filter_map(|store| store.read_header(entry.id()).ok()).map(|(size, _)| size).sum::<usize>();
        let is_within =
            entries <= MAX_ENTRIES && bytes <= MAX_WORKSPACE_BYTES && folder.split('/').count() <= MAX_PATH_DEPTH;
        if is_within { TreeWalkResult::Ok } else { TreeWalkResult::Abort }
    });
    walked.is_ok()
}

pub fn fetch_commit(url: &Url, commit: Oid, into: &git2::Repository) -> Result<()> {
    let fetch = Fetch::new(url, into.path().into());
    let get = |wanted: &[&str], depth| {
        into.remote_anonymous(url.as_str())?.fetch(wanted, Some(&mut fetch.options(depth)), None)
    };
    let is_here = || into.find_commit(commit).is_ok();
    // Many servers give only what a branch or a tag leads to.
    let first = get(&[&commit.to_string()], 1);
    if let Some(error) = first.err().filter(|error| fetch.excess.get().is_some() || error.code() == ErrorCode::Timeout)
    {
        return Err(fetch.failed(&error));
    }
    if !is_here() {
        get(&["+refs/heads/*:refs/remotes/all/*", "+refs/tags/*:refs/tags/*"], 0)
            .map_err(|error| fetch.failed(&error))?;
    }
    if is_here() {
        Ok(())
    } else {
        Err(Problem::not_found(format!("The repository has no commit {commit}."), "Check the hash."))
    }
}

/// Whether nobody on the way can read or change what comes from there.
pub fn is_safe_address(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_local(url))
}

fn is_local(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

fn without_login(url: &Url) -> Url {
    let mut public = url.clone();
    let _ = (public.set_username(""), public.set_password(None));
    public
}

struct Fetch<'a> {
    url: &'a Url,
    repository: PathBuf,
    /// The limit at which it was stopped.
    excess: OnceCell<String>,
}

impl<'a> Fetch<'a> {
    fn new(url: &'a Url, repository: PathBuf) -> Self {
        static LIMITS: Once = Once::new();
        #[expect(unsafe_code, reason = "only a fetch reads these settings, and none has begun")]
        LIMITS.call_once(|| unsafe {
            let _ = git2::opts::set_server_connect_timeout_in_milliseconds(LONGEST_SILENCE_MS);
            let _ = git2::opts::set_server_timeout_in_milliseconds(LONGEST_SILENCE_MS);
            #[cfg(target_os = "linux")]
            let _ = openssl_probe::probe().cert_file.map(|file| git2::opts::set_ssl_cert_file(file));
        });
        Self { url, repository, excess: OnceCell::new() }
    }

    /// A `depth` of 0 is the whole history.
    fn options(&self, depth: i32) -> FetchOptions<'_> {
        let (mut options, mut callbacks, mut proxy) =
            (FetchOptions::new(), RemoteCallbacks::new(), ProxyOptions::new());
        let mut download = Download::to(self.repository.clone());
        callbacks.transfer_progress(move |progress| {
            let checked = match progress.received_bytes() {
                ..=MAX_WORKSPACE_BYTES => {
                    download.require_bounded(progress.received_objects()).map_err(|it| it.to_string())
                }
                _ => Err(format!("it is larger than the limit of {} MiB", MAX_WORKSPACE_BYTES >> 20)),
            };
            checked.map_err(|why| self.excess.set(why)).is_ok()
        });
        if !is_local(self.url) {
            proxy.auto();
        }
        options.depth(depth).remote_callbacks(callbacks).proxy_options(proxy);
        options
    }

    fn failed(&self, error: &git2::Error) -> Problem {
        let public = without_login(self.url);
        let why = self.excess.get().cloned().unwrap_or_else(|| match error.code() {
            ErrorCode::Auth => "it is private, or does not exist".into(),
            _ => redact(&error.message().replace(self.url.as_str(), public.as_str())).into_owned(),
        });
        Problem::unavailable(
            format!("Flect could not clone {public}: {why}."),
            "Check the address, or clone it yourself and open the folder.",
        )
    }
}
