//! Where a share comes from: a file, a web address, or a commit of a Git repository.

use std::{fs::File, io::Write, path::Path, time::Duration};

use flect_protocol::{Attempt, Problem, Result, limits::MAX_URL_BYTES};
use flect_workspace::{Repository, fetch_commit, is_safe_address, require_bounded_pack};
use git2::Oid;
use reqwest::redirect::Policy;
use tokio::task::block_in_place;
use url::Url;

use crate::{
    Sharing,
    archive::{Archive, MAX_ARCHIVE_BYTES, too_large},
    receive::Arrival,
    refused,
};

const LONGEST_SILENCE: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 10;

impl Sharing {
    /// Each of these returns the share's id. `origin` is how the person knows the file.
    pub fn open_file(&self, path: &Path, origin: &str) -> Result<String> {
        let archive = Archive::read(path)?;
        archive.signed.verify()?;
        require_bounded_pack(archive.pack().or_fail("read the share")?).map_err(refused)?;
        let scratch = self.quarantine()?;
        let repository = Repository::open(&scratch.path().join("share.git"))?;
        let index = || -> Result<_, Box<dyn std::error::Error>> {
            let store = repository.git().odb()?;
            let mut writer = store.packwriter()?;
            std::io::copy(&mut archive.pack()?, &mut writer)?;
            Ok(writer.commit()?)
        };
        index().map_err(|error| refused(format_args!("its repository is damaged ({error})")))?;
        self.receive(&Arrival {
            repository: repository.git(),
            commit: archive.commit,
            origin,
            signed: Some(&archive.signed),
        })
    }

    pub async fn open_url(&self, address: &str) -> Result<String> {
        let (url, scratch) = (public_url(address)?, block_in_place(|| self.quarantine())?);
        // A query often holds a token.
        let origin = url[..url::Position::AfterPath].to_owned();
        let failed = |error: reqwest::Error| {
            let why = flect_protocol::root_cause(&error.without_url());
            Problem::unavailable(
                format!("{origin} could not be fetched: {why}."),
                "Check the address, or download the file and open that.",
            )
        };
        let is_secure = url.scheme() == "https";
        let redirects = Policy::custom(move |attempt| {
            let is_sound = public_url(attempt.url().as_str()).is_ok_and(|next| next.scheme() == "https" || !is_secure);
            if is_sound && attempt.previous().len() <= MAX_REDIRECTS {
                attempt.follow()
            } else {
                attempt.error("it redirects too often, or away from https")
            }
        });
        let client = reqwest::Client::builder()
            .redirect(redirects)
            .referer(false)
            .connect_timeout(LONGEST_SILENCE)
            .read_timeout(LONGEST_SILENCE);
        let client = block_in_place(|| if is_secure { client } else { client.no_proxy() }.build()).map_err(failed)?;
        let mut response = client.get(url.clone()).send().await.and_then(|it| it.error_for_status()).map_err(failed)?;
        let (path, mut length) = (scratch.path().join("download"), 0);
        let mut file = File::create(&path).or_fail("save the share")?;
        if response.content_length().is_some_and(|stated| stated > MAX_ARCHIVE_BYTES) {
            return Err(too_large());
        }
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            length += chunk.len() as u64;
            if length > MAX_ARCHIVE_BYTES {
                return Err(too_large());
            }
            file.write_all(&chunk).or_fail("save the share")?;
        }
        block_in_place(|| self.open_file(&path, &origin))
    }

    pub fn open_git(&self, address: &str, commit: &str) -> Result<String> {
        let url = public_url(address)?;
        let commit: Oid = Some(commit.trim())
            .filter(|commit| commit.len() == 40)
            .and_then(|commit| commit.parse().ok())
            .ok_or_else(|| {
                Problem::invalid(
                    "A share is opened at an exact commit.",
                    "Give all 40 characters of its hash, not a branch or a tag.",
                )
            })?;
        let scratch = self.quarantine()?;
        let repository = Repository::open(&scratch.path().join("share.git"))?;
        fetch_commit(&url, commit, repository.git())?;
        let origin = url[..url::Position::AfterPath].trim_end_matches('/').trim_end_matches(".git");
        self.receive(&Arrival { repository: repository.git(), commit, origin, signed: None })
    }
}

fn public_url(address: &str) -> Result<Url> {
    let url = Some(address.trim())
        .filter(|address| address.len() <= MAX_URL_BYTES)
        .and_then(|address| Url::parse(address).ok());
    url.filter(|url| is_safe_address(url) && url.username().is_empty() && url.password().is_none()).ok_or_else(|| {
        Problem::invalid(
            "A share is fetched only from an https address with no name or password in it.",
            "Download it yourself, and open the file.",
        )
    })
}
