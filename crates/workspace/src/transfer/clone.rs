//! Copies the newest commit of a Git repository. No program is started, so no hook, filter or credential helper runs.

use std::{path::Path, sync::Once};

use flect_protocol::{Attempt, Problem, Result, limits::MAX_WORKSPACE_BYTES, redact};
use git2::{FetchOptions, ProxyOptions, RemoteCallbacks, build::RepoBuilder};
use url::Url;

const LONGEST_SILENCE_MS: i32 = 30_000;

/// Returns the repository's name.
pub(crate) fn clone(address: &str, target: &Path) -> Result<String> {
    let is_local = |url: &Url| matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    let url = Url::parse(address.trim())
        .ok()
        .filter(|url| url.scheme() == "https" || (url.scheme() == "http" && is_local(url)));
    let url = url.ok_or_else(|| {
        Problem::invalid(
            "Flect clones only from https addresses.",
            "Use that address, or clone it yourself and open the folder.",
        )
    })?;
    let mut public = url.clone();
    let _ = (public.set_username(""), public.set_password(None));

    static LIMITS: Once = Once::new();
    #[expect(unsafe_code, reason = "only a clone reads these two settings, and none has begun")]
    LIMITS.call_once(|| unsafe {
        let _ = git2::opts::set_server_connect_timeout_in_milliseconds(LONGEST_SILENCE_MS);
        let _ = git2::opts::set_server_timeout_in_milliseconds(LONGEST_SILENCE_MS);
    });
    let (mut options, mut callbacks, mut proxy) = (FetchOptions::new(), RemoteCallbacks::new(), ProxyOptions::new());
    callbacks.transfer_progress(|progress| progress.received_bytes() <= MAX_WORKSPACE_BYTES);
    if !is_local(&url) {
        proxy.auto();
    }
    options.depth(1).remote_callbacks(callbacks).proxy_options(proxy);
    let repository = RepoBuilder::new().fetch_options(options).clone(url.as_str(), target).map_err(|error| {
        let why = match error.code() {
            git2::ErrorCode::Auth => "it is private, or does not exist".into(),
            git2::ErrorCode::User => format!("it is larger than {} MiB", MAX_WORKSPACE_BYTES >> 20),
            _ => redact(&error.message().replace(url.as_str(), public.as_str())).into_owned(),
        };
        Problem::unavailable(
            format!("Flect could not clone {public}: {why}."),
            "Check the address, or clone it yourself and open the folder.",
        )
    })?;
    // A token in the address must not stay on disk.
    repository.remote_set_url("origin", public.as_str()).or_fail("finish the clone")?;
    for record in ["FETCH_HEAD", "logs"].map(|name| repository.path().join(name)) {
        let _ = std::fs::remove_file(&record).or_else(|_| std::fs::remove_dir_all(&record));
    }
    Ok(public.path().trim_end_matches('/').trim_end_matches(".git").rsplit('/').next().unwrap_or_default().to_owned())
}
