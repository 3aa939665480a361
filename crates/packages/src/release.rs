//! An exact version of a package and the digest of its tarball, validated once on entry.

use std::fmt;

use base64::{Engine, engine::general_purpose::STANDARD};
use flect_protocol::{Problem, Result, limits::shorten};
use sha2::{Digest, Sha512};

const MAX_NAME_BYTES: usize = 214;

/// Its name and version are safe to put in a URL's path.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Release {
    name: String,
    version: String,
    sha512: [u8; 64],
}

impl Release {
    /// `integrity` is written as in a lock file, and must hold a SHA-512 digest.
    pub fn new(name: &str, version: &str, integrity: &str) -> Result<Self> {
        let refuse = |text: &str, what: &str, help: &str| {
            Problem::invalid(format!("{:?} is not {what}.", shorten(text, 120)), help)
        };
        if !is_name(name) {
            return Err(refuse(name, "a package's name", "Use a name such as react or @types/react."));
        }
        if !is_exact_version(version) {
            return Err(refuse(version, "an exact version", "Use a version such as 1.2.3."));
        }
        let sha512 = integrity
            .split_whitespace()
            .find_map(|digest| STANDARD.decode(digest.strip_prefix("sha512-")?).ok()?.try_into().ok())
            .ok_or_else(|| refuse(integrity, "a SHA-512 digest", "Use an integrity that starts with sha512-."))?;
        Ok(Self { name: name.into(), version: version.into(), sha512 })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    /// In hexadecimal, which makes a file name even where case is ignored.
    pub fn digest(&self) -> String {
        self.sha512.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    pub(crate) fn matches(&self, tarball: &[u8]) -> bool {
        Sha512::digest(tarball)[..] == self.sha512
    }

    /// Where a registry keeps the tarball, below its own address.
    pub(crate) fn tarball_path(&self) -> String {
        let unscoped = self.name.rsplit('/').next().unwrap_or(&self.name);
        format!("{}/-/{unscoped}-{}.tgz", self.name, self.version)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}@{}", self.name, self.version)
    }
}

fn is_name(name: &str) -> bool {
    let is_word = |word: &str| is_made_of(word, "-._~") && !word.starts_with('.');
    name.len() <= MAX_NAME_BYTES
        && match name.strip_prefix('@') {
            Some(scoped) => scoped.split_once('/').is_some_and(|(scope, rest)| is_word(scope) && is_word(rest)),
            None => is_word(name),
        }
}

fn is_exact_version(version: &str) -> bool {
    let numbers: Vec<_> = version.split(['-', '+']).next().unwrap_or_default().split('.').collect();
    is_made_of(version, "-.+") && numbers.len() == 3 && numbers.iter().all(|number| number.parse::<u64>().is_ok())
}

fn is_made_of(text: &str, punctuation: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}
