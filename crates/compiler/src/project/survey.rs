//! What a project is made of, in plain words, and what of that Flect does not run.

use flect_protocol::{Diagnostic, DiagnosticKind, ProjectReport, Severity, Tree, WorkspacePath, limits::one_line};

use super::{Project, vite::Plugin};
use crate::HOME_PAGE;

/// Files that say something by being there.
pub(super) const SOURCES: [&str; 4] = ["components.json", "yarn.lock", "bun.lock", "bun.lockb"];

/// Each package, and the framework that it stands for.
const FRAMEWORKS: [(&str, &str); 21] = [
    ("next", "Next.js"),
    ("@tanstack/react-start", "TanStack Start"),
    ("@tanstack/start", "TanStack Start"),
    ("@lovable.dev/vite-tanstack-config", "TanStack Start"),
    ("@remix-run/dev", "Remix"),
    ("@react-router/dev", "React Router's framework mode"),
    ("nuxt", "Nuxt"),
    ("@sveltejs/kit", "SvelteKit"),
    ("astro", "Astro"),
    ("gatsby", "Gatsby"),
    ("expo", "Expo"),
    ("react-scripts", "Create React App"),
    ("@angular/core", "Angular"),
    ("@builder.io/qwik", "Qwik"),
    ("@vitejs/plugin-vue", "Vue"),
    ("@vitejs/plugin-vue-jsx", "Vue"),
    ("@vue/cli-service", "Vue"),
    ("@sveltejs/vite-plugin-svelte", "Svelte"),
    ("svelte", "Svelte"),
    ("vite-plugin-solid", "Solid"),
    ("solid-js", "Solid"),
];

/// Plugins whose work Flect does itself, or that change nothing in the app. Each also stands for the names that it starts.
const KNOWN_PLUGINS: [&str; 22] = [
    "@vitejs/plugin-react",
    "@vitejs/plugin-basic-ssl",
    "@preact/preset-vite",
    "@tailwindcss/",
    "tailwindcss",
    "autoprefixer",
    "postcss-import",
    "postcss-nesting",
    "cssnano",
    "vite-tsconfig-paths",
    "vite-plugin-svgr",
    "@rollup/plugin-yaml",
    "@modyfi/vite-plugin-yaml",
    "vite-plugin-checker",
    "vite-plugin-eslint",
    "vite-plugin-compression",
    "vite-plugin-singlefile",
    "vite-plugin-mkcert",
    "rollup-plugin-visualizer",
    "lovable-tagger",
    "@dyad-sh/",
    "@replit/",
];

/// The packages that are worth naming when an app uses them.
const LANDMARKS: [(&str, &str); 4] =
    [("react", "React"), ("preact", "Preact"), ("react-router", "React Router"), ("tailwindcss", "Tailwind")];

fn warning(message: String) -> Diagnostic {
    Diagnostic::error(DiagnosticKind::Unsupported, message).with_severity(Severity::Warning)
}

pub(super) fn unreadable(path: &WorkspacePath) -> Diagnostic {
    warning(format!("{path} is not valid JSON, so Flect goes on without it.")).in_file(path)
}

pub(super) fn warnings(tree: &Tree, plugins: &[Plugin], lock_file: Option<&str>) -> Vec<Diagnostic> {
    let is_known = |name: &str| {
        KNOWN_PLUGINS.iter().any(|known| name.starts_with(known))
            || framework(|package| name.starts_with(package) && name.contains('/')).is_some()
    };
    let mut warnings: Vec<_> = (plugins.iter().filter(|plugin| !is_known(&plugin.name)))
        .map(|Plugin { name, file }| {
            let cost = if name.starts_with("@tanstack/router-") {
                "The route tree is used as it was last generated"
            } else {
                "What it adds to the app is missing"
            };
            warning(format!("Flect does not run the plugin {}. {cost}.", one_line(name, 100))).in_file(file)
        })
        .collect();
    warnings.dedup();
    let other_lock = SOURCES[1..].iter().find(|name| tree.contains_key(**name) && lock_file.is_none());
    warnings.extend(
        other_lock.map(|name| warning(format!("Flect does not read {name}, so versions follow package.json."))),
    );
    warnings
}

fn framework(has: impl Fn(&str) -> bool) -> Option<(&'static str, &'static str)> {
    FRAMEWORKS.into_iter().find(|(package, _)| has(package))
}

impl Project {
    /// A project that only lists a framework, and has a page of its own with no plugin for it, may still run.
    fn unsupported(&self, has_page: bool) -> Option<(&'static str, &'static str)> {
        let is_plugin =
            |package: &str| self.plugins.iter().any(|plugin| flect_packages::split_specifier(plugin).0 == package);
        let declared = || framework(|package| self.dependencies.manifest.wanted(package).is_some());
        framework(is_plugin).map(|found| declared().unwrap_or(found)).or_else(|| declared().filter(|_| !has_page))
    }

    pub(crate) fn require_runnable(&self, tree: &Tree) -> Result<(), Diagnostic> {
        let has_page = tree.contains_key(self.site.home().as_str()) || crate::is_document(tree);
        if let Some((package, name)) = self.unsupported(has_page) {
            let message = format!(
                "This is a {name} project, which Flect does not run yet. It runs React, Preact and plain HTML, with or without Vite."
            );
            let message = if name.starts_with(['A', 'E']) { message.replacen(" a ", " an ", 1) } else { message };
            let fault = Diagnostic::error(DiagnosticKind::Unsupported, message);
            return Err(self.dependencies.manifest.place(package, fault.clone()).unwrap_or(fault));
        }
        if has_page {
            return Ok(());
        }
        let elsewhere = tree.keys().filter(|path| path.file_name() == HOME_PAGE).min_by_key(|path| path.len());
        let advice = elsewhere
            .map(|path| format!(" If the app is the one in {}, open that folder.", path.folder()))
            .unwrap_or_default();
        Err(Diagnostic::error(
            DiagnosticKind::Link,
            format!("There is no {} at the top of the app's folder.{advice}", self.site.home()),
        ))
    }

    /// `packages` are those whose scripts and sheets the app imports.
    pub(crate) fn report(&self, packages: &[String]) -> ProjectReport {
        let has = |path: &str| self.sources.iter().any(|(source, id)| source == path && id.is_some());
        let landmark = |(package, name): (&str, &str)| {
            let version = self.dependencies.arrived(package).map(|it| it.version().to_owned());
            Some(format!(
                "{name} {}",
                version.or_else(|| Some(
                    packages.iter().find_map(|id| id.strip_prefix(package)?.strip_prefix('@'))?.into()
                ))?
            ))
        };
        let landmarks: Vec<_> = LANDMARKS.into_iter().filter_map(landmark).collect();
        let kind = match self.unsupported(!packages.is_empty() || !has("package.json")) {
            Some((_, name)) => Some(name),
            None if self.uses_vite => Some("Vite"),
            None => landmarks.is_empty().then_some("Plain HTML"),
        };
        let extras = [("TypeScript", has("tsconfig.json")), ("shadcn/ui", has("components.json"))];
        let extras = extras.into_iter().filter(|(_, is_there)| *is_there).map(|(name, _)| name.to_owned());
        ProjectReport {
            stack: kind.map(Into::into).into_iter().chain(landmarks).chain(extras).collect(),
            lock_file: self.dependencies.lock_file().map(Into::into),
            packages: packages.to_vec(),
            notes: self.warnings.iter().map(|warning| warning.message.clone()).collect(),
        }
    }
}
