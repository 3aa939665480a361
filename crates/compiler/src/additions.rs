//! The packages that an edit begins to import, which belong in package.json with it.

use std::{
    collections::BTreeSet,
    sync::{Arc, LazyLock},
};

use flect_packages::split_specifier;
use flect_protocol::{File, Tree, WorkspacePath, changes};
use regex::Regex;

use crate::{
    Context,
    classes::Classes,
    files::{Files, Mode},
    resolve::{self, Target},
    script::{self, Role},
    source::{SCRIPT_EXTENSIONS, extension},
    unit::source_text,
};

impl Context {
    /// The new text of package.json and each addition as `name@version`, if `after` needs any.
    ///
    /// A name that the registry lacks is left out, for the build to report.
    pub fn additions(self: &Arc<Self>, before: &Tree, after: &Tree) -> Option<(String, Vec<String>)> {
        let files = Files::new(self, self.project(after).ok()?, after, Mode::CANVAS, &Default::default());
        let dependencies = &files.project.dependencies;
        let mut names = BTreeSet::new();
        for change in changes(before, after) {
            let imported = |file: Option<&File>| {
                self.toolchain.threads.install(|| packages_in(&files, change.path, file?)).unwrap_or_default()
            };
            let mut new = imported(change.after);
            // What ships inside Flect needs no package.json, so it is no reason to make one.
            new.retain(|name| {
                dependencies.manifest.wanted(name).is_none()
                    && (after.contains_key("package.json") || !dependencies.knows(name))
            });
            names.extend(if new.is_empty() { new } else { &new - &imported(change.before) });
        }
        let looked_up = names.into_iter().map(|name| {
            let dependencies = Arc::clone(dependencies);
            self.toolchain
                .runtime()
                .spawn(async move { dependencies.version_of(&name).await.map(|version| (name, version)) })
        });
        let added: Vec<_> =
            futures::executor::block_on(futures::future::join_all(looked_up)).into_iter().flatten().flatten().collect();
        let text = dependencies.manifest.with("dependencies", &added).filter(|_| !added.is_empty())?;
        Some((text, added.iter().map(|(name, version)| format!("{name}@{version}")).collect()))
    }
}

fn packages_in(files: &Files, path: &WorkspacePath, file: &File) -> Option<BTreeSet<String>> {
    static IN_STYLES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)^\s*@(?:import|plugin)\s+["']([^"']+)["']"#).expect("it is valid"));
    let (name, text) = (path.file_name(), source_text(path, file).ok()?);
    let is_for_tailwind = name.starts_with("tailwind.config.");
    let is_never_in_the_page =
        [".test.", ".spec.", ".config.", ".d.ts"].iter().any(|mark| name.contains(mark)) && !is_for_tailwind;
    let specifiers: Vec<_> = match extension(path) {
        "css" => (IN_STYLES.captures_iter(&text).map(|found| found[1].to_owned()))
            .filter(|url| resolve::may_be_packaged_sheet(files, url))
            .filter(|url| [url.clone(), format!("{url}.css")].iter().all(|url| files.url(path.folder(), url).is_none()))
            .collect(),
        script if SCRIPT_EXTENSIONS.contains(&script) && !is_never_in_the_page => {
            let role = if is_for_tailwind { Role::Config } else { Role::of(path, &files.project) };
            script::compile(path, &text, role, Mode::CANVAS, &mut Classes::default())
                .ok()?
                .imports
                .into_iter()
                .map(|import| import.specifier)
                .collect()
        }
        _ => return None,
    };
    let package = |specifier: &String| match resolve::target(files, path.folder(), specifier.split('?').next()?) {
        Ok(Target::Package(specifier)) => Some(split_specifier(&specifier).0.to_owned()),
        _ => None,
    };
    Some(specifiers.iter().filter(|specifier| *specifier != resolve::OWN_MODULE).filter_map(package).collect())
}
