//! Gathers the declarations of the app's packages: those that its imports reach, and no others.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use flect_embedded::DECLARATIONS;
use flect_packages::{Dependencies, Files, Unpacked, satisfies, split_specifier};
use flect_protocol::{Result, join_path};
use futures::future::try_join_all;
use serde_json::Value;

use crate::{blocking, declarations, imports};

/// Flect has its own declarations for these.
const PROVIDED: [&str; 3] = ["flect", "vite", "vitest"];

/// Paths are below `node_modules`.
#[derive(Default)]
pub struct Typings {
    /// Those to take from the packages that this executable pins.
    pub pinned: BTreeSet<String>,
    pub files: BTreeMap<String, Vec<u8>>,
    /// The specifiers of packages that have no declarations, and so are `any`.
    pub untyped: BTreeSet<String>,
    /// By `name@version`.
    loaded: HashMap<String, Arc<Files>>,
    /// Which `name@version` each folder holds.
    folders: HashMap<String, String>,
}

/// A specifier, and the package that imports it with its folder.
type Wanted = (String, Option<(Arc<Unpacked>, String)>);

impl Typings {
    pub async fn gather(specifiers: &BTreeSet<String>, dependencies: Option<Arc<Dependencies>>) -> Result<Self> {
        let (mut typings, mut seen) = (Self::default(), BTreeSet::new());
        // Declarations of no package in particular are of globals, such as a script from another site defines.
        let global = dependencies.iter().flat_map(|it| {
            it.manifest.names().filter_map(|name| name.strip_prefix("@types/")).filter(|name| !it.knows(name))
        });
        let global =
            global.filter(|name| !["node", "jest", "bun"].contains(name) && !name.contains("__")).map(str::to_owned);
        let mut wanted: Vec<Wanted> =
            specifiers.iter().cloned().chain(global).map(|specifier| (specifier, None)).collect();
        while !wanted.is_empty() {
            wanted.retain(|(specifier, from)| {
                let pinned = pinned_files(specifier, dependencies.as_deref());
                typings.pinned.extend(pinned.iter().cloned());
                pinned.is_empty() && seen.insert((specifier.clone(), from.as_ref().map(|(_, folder)| folder.clone())))
            });
            let Some(dependencies) = &dependencies else { break };
            let found = try_join_all(wanted.iter().map(|wanted| locate(dependencies, wanted))).await?;
            let new: HashMap<_, _> =
                found.iter().flatten().map(|(_, package)| (package.id.clone(), Arc::clone(package))).collect();
            let new = new.into_values().filter(|package| !typings.loaded.contains_key(&package.id));
            let loaded = try_join_all(new.map(|package| blocking(move || unpack(&package)))).await?;
            typings.loaded.extend(loaded);
            wanted = wanted.iter().zip(found).flat_map(|(wanted, found)| typings.add(wanted, &found)).collect();
        }
        Ok(typings)
    }

    /// Takes the first of `packages` that declares the specifier. Returns what its declarations import in turn.
    fn add(&mut self, (specifier, from): &Wanted, packages: &[(String, Arc<Unpacked>)]) -> Vec<Wanted> {
        let declaring = packages.iter().find_map(|(name, package)| {
            let files = Arc::clone(&self.loaded[&package.id]);
            let entries = entry_points(&package.manifest, split_specifier(specifier).1);
            let entries: Vec<_> = entries.iter().flat_map(|path| declarations_of(&files, path)).collect();
            (!entries.is_empty()).then_some((name, package, files, entries))
        });
        let Some((name, package, files, mut pending)) = declaring else {
            self.untyped.extend((!packages.is_empty()).then(|| specifier.clone()));
            return Vec::new();
        };
        let is_on_top = *self.folders.entry(name.clone()).or_insert_with(|| package.id.clone()) == package.id;
        let nested = from.as_ref().filter(|_| !is_on_top).map(|(_, above)| format!("{above}/node_modules/{name}"));
        let folder = nested.unwrap_or_else(|| name.clone());
        for (path, bytes) in files.iter().filter(|(path, _)| path.ends_with("package.json")) {
            self.files.entry(format!("{folder}/{path}")).or_insert_with(|| bytes.clone());
        }
        let mut further = Vec::new();
        while let Some(path) = pending.pop() {
            if self.files.insert(format!("{folder}/{path}"), files[&path].clone()).is_some() {
                continue;
            }
            let beside = path.rsplit_once('/').map_or("", |(folder, _)| folder);
            for import in imports::certain(&String::from_utf8_lossy(&files[&path])) {
                if import.specifier.starts_with('.') {
                    pending.extend(
                        join_path(beside, &import.specifier).iter().flat_map(|path| declarations_of(&files, path)),
                    );
                } else {
                    further.push((import.specifier, Some((Arc::clone(package), folder.clone()))));
                }
            }
        }
        further
    }
}

/// Empty unless the project is content with the versions that this executable pins.
fn pinned_files(specifier: &str, dependencies: Option<&Dependencies>) -> Vec<String> {
    let files = declarations::needed_by(specifier);
    let is_unwanted = |pin: &flect_embedded::Pin| {
        let wanted = dependencies.and_then(|dependencies| dependencies.manifest.wanted(pin.name));
        wanted.is_some_and(|wanted| satisfies(pin.version, wanted) == Some(false))
            && files.iter().any(|path| split_specifier(path).0 == pin.name)
    };
    if DECLARATIONS.iter().any(is_unwanted) { Vec::new() } else { files }
}

/// The package and its `@types` package, each if the importer has it, and each with the name of its folder.
async fn locate(dependencies: &Arc<Dependencies>, (specifier, from): &Wanted) -> Result<Vec<(String, Arc<Unpacked>)>> {
    let (name, mut found) = (split_specifier(specifier).0, Vec::new());
    let types = format!("@types/{}", name.trim_start_matches('@').replace('/', "__"));
    for name in [name.to_owned(), types].into_iter().filter(|_| !PROVIDED.contains(&name)) {
        let package = match from {
            Some((from, _)) if from.name() == name => Some(Arc::clone(from)),
            Some((from, _)) => dependencies.locate(Some(from), &name).await?,
            None if dependencies.knows(&name) => dependencies.locate(None, &name).await?,
            None => None,
        };
        found.extend(package.map(|package| (name, package)));
    }
    Ok(found)
}

fn unpack(package: &Unpacked) -> Result<(String, Arc<Files>)> {
    let is_used =
        |path: &str| [".d.ts", ".d.mts", ".d.cts", "package.json"].iter().any(|ending| path.ends_with(ending));
    let files = package.tarball().map(|tarball| tarball.files_where(is_used)).transpose()?;
    Ok((package.id.clone(), Arc::new(files.unwrap_or_default())))
}

/// Every path that a subpath may lead to. The compiler picks among them, and one too many does no harm.
fn entry_points(manifest: &Value, subpath: &str) -> Vec<String> {
    let (key, mut paths) = (format!(".{subpath}"), vec![format!(".{subpath}")]);
    let mut pending: Vec<(&Value, &str)> = Vec::new();
    if subpath.is_empty() {
        pending.extend(["types", "typings", "main", "module", "exports"].map(|field| (&manifest[field], "")));
    }
    for (pattern, target) in manifest["exports"].as_object().into_iter().flatten() {
        let star = pattern.split_once('*').and_then(|(start, end)| key.strip_prefix(start)?.strip_suffix(end));
        pending.extend(star.or((*pattern == key).then_some("")).map(|star| (target, star)));
    }
    while let Some((target, star)) = pending.pop() {
        match target {
            Value::String(path) => paths.push(path.replace('*', star)),
            Value::Array(choices) => pending.extend(choices.iter().map(|choice| (choice, star))),
            Value::Object(conditions) => {
                let applying = conditions.iter().filter(|(name, _)| !name.starts_with('.') && *name != "require");
                pending.extend(applying.map(|(_, target)| (target, star)));
            }
            _ => {}
        }
    }
    paths.iter().filter_map(|path| join_path("", path)).collect()
}

fn declarations_of(files: &Files, path: &str) -> Vec<String> {
    let beside = [("js", "ts"), ("jsx", "ts"), ("ts", "ts"), ("mjs", "mts"), ("mts", "mts"), ("cjs", "cts")]
        .map(|(script, declared)| Some(format!("{}.d.{declared}", path.strip_suffix(script)?.strip_suffix('.')?)));
    let manifest =
        files.get(&format!("{path}/package.json")).and_then(|bytes| serde_json::from_slice::<Value>(bytes).ok());
    let named = manifest.and_then(|it| join_path(path, it["types"].as_str().or(it["typings"].as_str())?));
    let usual = [Some(path.to_owned()), Some(format!("{path}.d.ts")), join_path(path, "index.d.ts"), named];
    usual.into_iter().chain(beside).flatten().filter(|path| path.ends_with("ts") && files.contains_key(path)).collect()
}
