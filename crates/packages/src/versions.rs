//! The versions that a registry has of a package, and which of them a range means.

use std::collections::HashMap;

use flect_protocol::{Problem, Result, limits::shorten};
use nodejs_semver::{Range, Version};
use serde::Deserialize;

use crate::Release;

const LISTED_VERSIONS: usize = 8;

/// The part of a registry's answer that Flect reads.
#[derive(Deserialize)]
pub(crate) struct Versions {
    #[serde(default, rename = "dist-tags")]
    tags: HashMap<String, String>,
    #[serde(default)]
    versions: HashMap<String, Published>,
}

#[derive(Deserialize)]
struct Published {
    #[serde(default)]
    dist: Dist,
    #[serde(default)]
    deprecated: serde_json::Value,
}

#[derive(Default, Deserialize)]
struct Dist {
    integrity: Option<String>,
    shasum: Option<String>,
    tarball: Option<String>,
}

/// `None` if `wanted` is a tag, and so says nothing of any one version.
pub fn satisfies(version: &str, wanted: &str) -> Option<bool> {
    // A package that takes any version is content with a prerelease that is already there.
    if matches!(wanted.trim(), "" | "*") {
        return Some(true);
    }
    let range = Range::parse(wanted).ok()?;
    Some(Version::parse(version).is_ok_and(|version| range.satisfies(&version)))
}

impl Versions {
    /// As npm chooses: `latest` if it will do, and otherwise the highest that is not deprecated.
    pub fn choose(&self, name: &str, wanted: &str) -> Result<Release> {
        let mut all: Vec<_> =
            self.versions.keys().filter_map(|text| Some((Version::parse(text).ok()?, text))).collect();
        all.sort();
        let range = Range::parse(if wanted.trim().is_empty() { "*" } else { wanted }).ok();
        let fitting = || all.iter().filter(|(version, _)| range.as_ref().is_some_and(|range| range.satisfies(version)));
        let is_current = |text: &String| self.versions[text].deprecated.as_str().is_none_or(str::is_empty);
        let latest = self.tags.get("latest").filter(|latest| satisfies(latest, wanted) == Some(true));
        let highest = || fitting().max_by_key(|(_, text)| is_current(text)).map(|(_, text)| *text);
        let mut choices =
            self.tags.get(wanted).into_iter().chain(latest).chain(std::iter::once_with(highest).flatten());
        let Some((version, Published { dist, .. })) = choices.find_map(|version| self.versions.get_key_value(version))
        else {
            return Err(no_match(name, wanted, &all, self.tags.get("latest")));
        };
        let integrity = dist.integrity.as_ref().or(dist.shasum.as_ref()).map_or("", String::as_str);
        Ok(Release::new(name, version, integrity)?.kept_at(dist.tarball.as_deref()))
    }
}

fn no_match(name: &str, wanted: &str, all: &[(Version, &String)], latest: Option<&String>) -> Problem {
    // The newest of each major version says more than the newest few of one.
    let mut listed: Vec<_> =
        all.iter().rev().filter(|(version, _)| !version.is_prerelease()).map(|(_, text)| text.as_str()).collect();
    if listed.len() > LISTED_VERSIONS {
        fn line(version: &str) -> &str {
            let digits = if version.starts_with("0.") { 1 } else { 0 };
            version.match_indices('.').nth(digits).map_or(version, |(end, _)| &version[..end])
        }
        listed.dedup_by_key(|version| line(version));
        listed.truncate(LISTED_VERSIONS);
    }
    let latest = latest.map(|latest| format!(" The latest is {}.", shorten(latest, 60))).unwrap_or_default();
    Problem::not_found(
        format!("{name} has no version {}.{latest}", shorten(wanted, 60)),
        if listed.is_empty() {
            "Use another package.".into()
        } else {
            format!("Its versions include {}.", listed.join(", "))
        },
    )
}
