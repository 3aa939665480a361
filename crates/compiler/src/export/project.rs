//! What an app lacks for `npm install && npm run build` to build it without Flect.

use std::collections::{BTreeMap, BTreeSet};

use flect_packages::Manifest;
use flect_protocol::{Tree, WorkspacePath};
use serde_json::json;

use crate::{
    Build,
    files::made,
    resolve::{self, Target},
    source::{Form, Source},
    unit::quote,
};

const VITE: (&str, &str) = ("vite", "^8.0.0");
const TAILWIND_PLUGIN: &str = "@tailwindcss/vite";

impl Build {
    /// The files to add or replace, with their text.
    pub fn missing_for_npm(&self) -> Vec<(&'static str, String)> {
        let project = &self.graph.files.project;
        let (manifest, packages) = (&project.dependencies.manifest, self.direct_packages());
        let mut added: Vec<_> =
            packages.iter().map(|(name, version)| ("dependencies", name.as_str(), version.as_str())).collect();
        let mut files = Vec::new();
        if self.calls_products() {
            added.push(("dependencies", resolve::OWN_MODULE, "file:flect"));
            files.push((
                "flect/package.json",
                "{ \"name\": \"flect\", \"private\": true, \"type\": \"module\" }\n".into(),
            ));
            files.push(("flect/index.js", resolve::OWN_MODULE_TEXT.into()));
        }
        if manifest.field("scripts").get("build").is_none() {
            if self.is_plain() {
                added.push(("scripts", "build", "node build.mjs"));
                files.push(("build.mjs", include_str!("build.mjs").to_owned()));
            } else {
                added.extend([
                    ("scripts", "dev", "vite"),
                    ("scripts", "build", "vite build"),
                    ("devDependencies", VITE.0, VITE.1),
                ]);
                if !self.tree().keys().any(|path| path.starts_with("vite.config.")) {
                    let tailwind = packages.get("tailwindcss").filter(|version| !version.starts_with("3."));
                    added.extend(tailwind.map(|version| ("devDependencies", TAILWIND_PLUGIN, version.as_str())));
                    files.push(("vite.config.mjs", self.vite_config(tailwind.is_some())));
                }
            }
            files.push((".gitignore", "node_modules\ndist\n.env*\n".into()));
        }
        files.retain(|(path, _)| !self.tree().contains_key(*path));
        added.retain(|(section, name, _)| match *section {
            "scripts" => manifest.field("scripts").get(name).is_none(),
            _ => manifest.wanted(name).is_none(),
        });
        let add = |(tree, _): (Tree, String), (section, name, value): &(&str, &str, &str)| {
            let text = Manifest::read(&tree).ok()?.with(section, &[((*name).into(), (*value).into())])?;
            Some((tree.update(WorkspacePath::new("package.json").ok()?, made(text.clone())), text))
        };
        let completed = added.iter().try_fold((self.tree().clone(), String::new()), add);
        files.extend(completed.filter(|_| !added.is_empty()).map(|(_, text)| ("package.json", text)));
        files
    }

    pub fn calls_products(&self) -> bool {
        self.graph.modules.contains_key(&Source::Written(resolve::OWN_MODULE_TEXT.into()))
    }

    /// What Flect does itself, and Vite only with a plugin that the project lacks.
    pub fn missing_plugins(&self) -> Vec<&'static str> {
        let needs = |source: &Source| match source {
            Source::File(_, Form::Component) => Some(("svgr", "vite-plugin-svgr")),
            Source::File(path, Form::Data) if !path.ends_with(".json") => Some(("yaml", "@rollup/plugin-yaml")),
            _ => None,
        };
        let names: Vec<_> = self.graph.files.project.dependencies.manifest.names().collect();
        let needed: BTreeSet<_> = self.graph.modules.keys().filter_map(needs).collect();
        needed
            .into_iter()
            .filter(|(word, _)| !names.iter().any(|name| name.contains(word) && name.contains("plugin")))
            .map(|(_, plugin)| plugin)
            .collect()
    }

    fn vite_config(&self, has_tailwind: bool) -> String {
        let (import, plugins) = if has_tailwind {
            (format!("import tailwindcss from {};\n", quote(TAILWIND_PLUGIN)), "tailwindcss()")
        } else {
            Default::default()
        };
        format!(
            "{import}import {{ defineConfig }} from \"vite\";\n\nexport default defineConfig({{\n  plugins: [{plugins}],\n  \
             resolve: {{ alias: {{ \"@\": \"/src\" }}, tsconfigPaths: true }},\n  oxc: {{ jsx: {{ importSource: {} }} }},\n  \
             build: {{ rolldownOptions: {{ input: {} }} }},\n}});\n",
            quote(&self.graph.files.project.scripts.jsx_source),
            json!(Vec::from_iter(self.graph.pages.keys())),
        )
    }

    /// The packages that the app's own source imports, each with the version that it got.
    fn direct_packages(&self) -> BTreeMap<String, String> {
        let files = &self.graph.files;
        let own = self.graph.modules.iter().filter(|(source, _)| !source.is_packaged());
        let imports = own.flat_map(|(source, module)| module.unit.imports.iter().map(move |import| (source, import)));
        let package = |(source, import): (&Source, &crate::unit::Import)| {
            let folder = source.path().map_or("", WorkspacePath::folder);
            let Ok(Target::Package(specifier)) = resolve::target(files, folder, import.specifier.split('?').next()?)
            else {
                return None;
            };
            Some(flect_packages::split_specifier(&specifier).0.to_owned())
        };
        let names: BTreeSet<_> = imports.filter_map(package).chain(["tailwindcss".to_owned()]).collect();
        names
            .into_iter()
            .filter_map(|name| Some((files.project.dependencies.arrived(&name)?.version().to_owned(), name)))
            .map(|(version, name)| (name, version))
            .collect()
    }
}
