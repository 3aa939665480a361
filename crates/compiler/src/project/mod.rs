//! A project's settings: its packages, its aliases, where its pages are, and how its scripts compile.

mod survey;
mod vite;

use std::{collections::BTreeMap, sync::Arc};

use flect_packages::{
    Dependencies,
    tsconfig::{self, Tsconfig},
};
use flect_protocol::{Diagnostic, Tree, join_path};

use serde_json::json;

use self::vite::Alias;
use crate::{
    Context, HOME_PAGE,
    resolve::{Resolvers, Site, TOP, is_remote},
};

const PREACT_PRESET: &str = "@preact/preset-vite";

pub struct Project {
    pub dependencies: Arc<Dependencies>,
    pub tsconfig: Tsconfig,
    pub(crate) site: Site,
    pub(crate) scripts: ScriptOptions,
    /// Pages that it builds whether or not anything links to them.
    pub(crate) pages: Vec<String>,
    /// Names that stand for JavaScript expressions.
    pub(crate) defines: BTreeMap<String, String>,
    /// What it has that Flect passes over.
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) resolvers: Resolvers,
    pub(crate) uses_vite: bool,
    /// Where its `.env` files are.
    pub(crate) variables_folder: String,
    /// Whether its config has read them.
    pub(crate) has_loaded_variables: bool,
    aliases: Vec<Alias>,
    plugins: Vec<String>,
    /// Each path that was looked at, and what it held.
    sources: Vec<(String, Option<[u8; 20]>)>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct ScriptOptions {
    /// The package that JSX calls.
    pub jsx_source: String,
    pub keeps_unused_imports: bool,
    pub has_legacy_decorators: bool,
}

impl Project {
    pub(crate) fn read(context: &Context, tree: &Tree, production: bool) -> Result<Self, Diagnostic> {
        let (packages, runtime) = (Arc::clone(&context.toolchain.packages), context.toolchain.runtime().clone());
        let dependencies =
            Dependencies::read(tree, packages, Arc::clone(&context.pins), context.fetching.clone(), runtime)?;
        let (tsconfig, vite) = (
            tsconfig::read(tree),
            vite::read(tree, &json!({ "production": production, "variables": context.host.variables("", production) })),
        );
        let (config, is_on) = (vite.config, |name: &str| tsconfig.options.get(name).is_some_and(|value| value == true));
        let has = |name: &str| dependencies.manifest.wanted(name).is_some();

        let plugins: Vec<_> = config.plugins.iter().map(|plugin| plugin.name.clone()).collect();
        let has_preact_preset = plugins.iter().any(|name| name == PREACT_PRESET);
        let stated = config.jsx_source.as_deref().or_else(|| tsconfig.options.get("jsxImportSource")?.as_str());
        let is_preact = has_preact_preset || (has("preact") && !has("react"));
        let scripts = ScriptOptions {
            jsx_source: stated.unwrap_or(if is_preact { "preact" } else { "react" }).into(),
            keeps_unused_imports: is_on("verbatimModuleSyntax"),
            has_legacy_decorators: is_on("experimentalDecorators"),
        };
        let compatible =
            [("react/jsx-runtime", "preact/jsx-runtime"), ("react-dom", "preact/compat"), ("react", "preact/compat")];
        let compatible = compatible
            .into_iter()
            .filter(|_| has_preact_preset)
            .map(|(find, replacement)| Alias::new(find, replacement));

        let below = |folder: &str, path: &str| {
            path.strip_prefix(TOP).map_or_else(|| join_path(folder, path), |path| join_path("", path))
        };
        let root = config.root.and_then(|root| below("", &root)).unwrap_or_default();
        let uses_vite = vite.is_present || has("vite");
        let base = match config.base.as_deref().map(|base| base.trim_end_matches('/')) {
            Some(base) if base.starts_with('/') || (production && base.starts_with("http")) => format!("{base}/"),
            // Plain pages refer to each other by relative paths, and so work from any folder.
            Some(".") if production => "./".into(),
            None if production && !tree.keys().any(|path| path.ends_with("sx")) && !uses_vite => "./".into(),
            _ => "/".into(),
        };
        let public = below(&root, config.public_dir.as_deref().unwrap_or("public")).unwrap_or_else(|| "public".into());

        let mapped = (!uses_vite).then(|| import_map(tree)).flatten();
        let fixed =
            Dependencies::SOURCES.iter().chain(&tsconfig::FILES).chain(&survey::SOURCES).map(|path| (*path).to_owned());
        let paths = fixed
            .chain(tsconfig.sources.iter().map(ToString::to_string))
            .chain(vite.sources)
            .chain(mapped.as_ref().map(|_| HOME_PAGE.into()));
        Ok(Self {
            sources: paths
                .map(|path| (tree.get(path.as_str()).map(|file| file.id), path))
                .map(|(id, path)| (path, id))
                .collect(),
            warnings: vite
                .faults
                .into_iter()
                .chain(tsconfig.unreadable.iter().map(survey::unreadable))
                .chain(survey::warnings(tree, &config.plugins, dependencies.lock_file()))
                .collect(),
            pages: config
                .pages
                .iter()
                .filter_map(|page| below("", page))
                .filter(|page| page.ends_with(".html"))
                .collect(),
            aliases: config.aliases.into_iter().chain(compatible).chain(mapped.into_iter().flatten()).collect(),
            defines: config.defines,
            variables_folder: below(&root, config.env_dir.as_deref().unwrap_or(".")).unwrap_or_default(),
            has_loaded_variables: config.has_loaded_variables,
            site: Site { root, public, base },
            resolvers: Resolvers::default(),
            dependencies,
            tsconfig,
            scripts,
            uses_vite,
            plugins,
        })
    }

    pub(crate) fn is_current(&self, tree: &Tree) -> bool {
        self.sources.iter().all(|(path, id)| tree.get(path.as_str()).map(|file| file.id) == *id)
    }

    /// What the first alias that applies makes of `specifier`.
    pub(crate) fn alias(&self, specifier: &str) -> Option<String> {
        self.aliases.iter().find_map(|alias| alias.apply(specifier))
    }

    /// Whether tsconfig says that `specifier` is one of the app's own files.
    pub(crate) fn is_mapped(&self, tree: &Tree, specifier: &str) -> bool {
        let first = specifier.split('/').next().unwrap_or_default();
        let has_pattern = self.tsconfig.paths.iter().any(|(pattern, _)| pattern.strip_suffix("/*") == Some(first));
        let has_folder =
            || self.tsconfig.candidates(first).any(|folder| !flect_protocol::files_under(tree, &folder).is_empty());
        (has_pattern || has_folder()) && !self.dependencies.knows(flect_packages::split_specifier(specifier).0)
    }
}

/// The names that a plain site's import map gives to its own files. A name that it maps to another site is taken from npm.
fn import_map(tree: &Tree) -> Option<Vec<Alias>> {
    let page = tree.get(HOME_PAGE).filter(|_| !tree.keys().any(|path| path.ends_with("sx")))?.text();
    let written = page.split_once("importmap").and_then(|(_, rest)| rest.split_once('>')?.1.split("</").next());
    let map: serde_json::Value = written.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    let own = |(name, target): (&String, &serde_json::Value)| {
        let path = join_path("", target.as_str().filter(|target| !is_remote(target))?)?;
        Some(Alias::new(name, &format!("{TOP}/{path}")))
    };
    Some(map["imports"].as_object().into_iter().flatten().filter_map(own).collect())
}
