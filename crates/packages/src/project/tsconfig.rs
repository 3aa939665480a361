//! The tsconfig.json or jsconfig.json that covers a project's own source.

use flect_protocol::{Tree, WorkspacePath, join_path, limits::MAX_SOURCE_BYTES};
use serde_json::{Map, Value};

/// Ends a cycle of `extends`.
const MAX_FILES: usize = 32;

#[derive(Default)]
pub struct Tsconfig {
    /// Its `compilerOptions`, with those of the files that it extends.
    pub options: Map<String, Value>,
    /// Each pattern of `paths`, longest first, and what it stands for from the top of the workspace.
    pub paths: Vec<(String, Vec<String>)>,
    /// Its `include`. Empty for everything.
    pub include: Vec<String>,
    /// Those of its files that do not parse.
    pub unreadable: Vec<WorkspacePath>,
    /// The files that it was read from.
    pub sources: Vec<WorkspacePath>,
}

pub const FILES: [&str; 2] = ["tsconfig.json", "jsconfig.json"];

pub fn read(tree: &Tree) -> Tsconfig {
    let mut found = Tsconfig::default();
    let Some(root) = FILES.iter().find_map(|name| parse(tree, "", name)) else { return found };
    // Vite's templates keep the app's settings in a second file, which the first only refers to.
    let references = list(&root.1["references"]).iter().take(MAX_FILES);
    let referred: Vec<_> = references.filter_map(|reference| parse(tree, "", reference["path"].as_str()?)).collect();
    found.sources.extend(referred.iter().map(|(path, _)| (*path).clone()));
    let covers_the_app = |(_, config): &(_, Value)| {
        list(&config["include"])
            .iter()
            .filter_map(Value::as_str)
            .any(|pattern| pattern.trim_start_matches("./").starts_with("src"))
    };
    let app = referred.into_iter().find(covers_the_app);
    let included = list(&app.as_ref().unwrap_or(&root).1["include"]).iter();
    found.include = included.filter_map(|pattern| join_path("", pattern.as_str()?)).collect();
    let is_referred = app.is_some();
    let mut pending: Vec<_> = [(root, !is_referred)].into_iter().chain(app.map(|app| (app, true))).collect();

    let (mut base, mut paths) = (None, None);
    for _ in 0..MAX_FILES {
        let Some(((path, config), is_the_apps)) = pending.pop() else { break };
        let options = &config["compilerOptions"];
        // A file wins over those it extends, and a later one of those over an earlier.
        for (name, value) in options.as_object().into_iter().flatten().filter(|_| is_the_apps) {
            found.options.entry(name).or_insert(value.clone());
        }
        base = base.or_else(|| join_path(path.folder(), options["baseUrl"].as_str()?));
        paths = paths.or_else(|| Some((path.folder(), options["paths"].as_object()?.clone())));
        let bases = list(&config["extends"]).iter().take(MAX_FILES);
        pending.extend(bases.filter_map(|base| Some((parse(tree, path.folder(), base.as_str()?)?, is_the_apps))));
        found.sources.push(path.clone());
        found.unreadable.extend(config.is_null().then(|| path.clone()));
    }
    let (folder, patterns) = paths.unwrap_or_default();
    for (pattern, targets) in patterns {
        let targets =
            list(&targets).iter().filter_map(|target| join_path(base.as_deref().unwrap_or(folder), target.as_str()?));
        found.paths.push((pattern, targets.collect()));
    }
    found.paths.sort_by_key(|(pattern, _)| std::cmp::Reverse(pattern.find('*').unwrap_or(usize::MAX)));
    found.paths.extend(base.and_then(|base| Some(("*".to_owned(), vec![join_path(&base, "*")?]))));
    found
}

impl Tsconfig {
    /// By the part of each pattern that comes before any wildcard.
    pub fn includes(&self, path: &str) -> bool {
        self.include.is_empty()
            || self.include.iter().any(|pattern| path.starts_with(pattern.split('*').next().unwrap_or_default()))
    }

    /// The paths that `specifier` may stand for.
    pub fn candidates<'a>(&'a self, specifier: &'a str) -> impl Iterator<Item = String> + 'a {
        self.paths.iter().flat_map(move |(pattern, targets)| {
            let star = match pattern.split_once('*') {
                Some((start, end)) => specifier.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)),
                None => (pattern == specifier).then_some(""),
            };
            targets.iter().filter_map(move |target| join_path("", &target.replacen('*', star?, 1)))
        })
    }
}

fn parse<'a>(tree: &'a Tree, folder: &str, name: &str) -> Option<(&'a WorkspacePath, Value)> {
    let path = join_path(folder, name)?;
    let (path, file) = ["", ".json", "/tsconfig.json"]
        .iter()
        .find_map(|ending| tree.get_key_value(format!("{path}{ending}").as_str()))
        .filter(|(_, file)| file.bytes.len() <= MAX_SOURCE_BYTES)?;
    let mut text = file.text().into_owned();
    let config = json_strip_comments::strip(&mut text).ok().and_then(|()| serde_json::from_str(&text).ok());
    Some((path, config.unwrap_or_default()))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
