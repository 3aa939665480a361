//! The configuration that the compiler runs under. The app's own contributes switches, and never a path.

use flect_protocol::{Tree, WorkspacePath, limits::MAX_SOURCE_BYTES};
use serde_json::{Map, Value, json};

use crate::imports;

/// Ends a cycle of `extends`.
const MAX_EXTENDED_FILES: usize = 32;

const HONOURED: [&str; 25] = [
    "allowUnreachableCode",
    "allowUnusedLabels",
    "erasableSyntaxOnly",
    "exactOptionalPropertyTypes",
    "experimentalDecorators",
    "isolatedModules",
    "noFallthroughCasesInSwitch",
    "noImplicitAny",
    "noImplicitOverride",
    "noImplicitReturns",
    "noImplicitThis",
    "noPropertyAccessFromIndexSignature",
    "noUncheckedIndexedAccess",
    "noUncheckedSideEffectImports",
    "noUnusedLocals",
    "noUnusedParameters",
    "strict",
    "strictBindCallApply",
    "strictBuiltinIteratorReturn",
    "strictFunctionTypes",
    "strictNullChecks",
    "strictPropertyInitialization",
    "useDefineForClassFields",
    "useUnknownInCatchVariables",
    "verbatimModuleSyntax",
];

/// `root` and `files` are absolute.
pub fn for_app(tree: &Tree, root: &str, files: &[String]) -> Value {
    let mut options = json!({
        // Loads `files` and nothing else, whatever they import or refer to.
        "noResolve": true,
        "types": [],
        "noEmit": true,
        "skipLibCheck": true,
        "strict": true,
        "target": "esnext",
        "lib": ["esnext", "dom", "dom.iterable", "dom.asynciterable"],
        "module": "esnext",
        "moduleResolution": "bundler",
        "moduleDetection": "force",
        "jsx": "react-jsx",
        "allowJs": true,
        "resolveJsonModule": true,
        "allowImportingTsExtensions": true,
        "paths": { "@/*": [format!("{root}/src/*")], "/*": [format!("{root}/*")] },
    });
    for (name, value) in app_switches(tree) {
        options[name] = value;
    }
    // The compiler would refuse the combination, and check nothing.
    if options.get("strictNullChecks").unwrap_or(&options["strict"]) == false {
        options["strictPropertyInitialization"] = false.into();
        options["exactOptionalPropertyTypes"] = false.into();
    }
    json!({ "compilerOptions": options, "files": files })
}

fn app_switches(tree: &Tree) -> Map<String, Value> {
    let mut switches = Map::new();
    let mut pending: Vec<_> = app_config(tree).into_iter().collect();
    for _ in 0..MAX_EXTENDED_FILES {
        let Some((path, config)) = pending.pop() else { break };
        for name in HONOURED {
            if let Some(on) = config["compilerOptions"][name].as_bool() {
                // A file wins over those it extends, and a later one of those over an earlier.
                switches.entry(name).or_insert(on.into());
            }
        }
        let bases = list(&config["extends"]).iter().take(MAX_EXTENDED_FILES);
        pending.extend(bases.filter_map(|base| read(tree, path.folder(), base.as_str()?)));
    }
    switches
}

/// Vite's templates keep the app's settings in a second file, which `tsconfig.json` only refers to.
fn app_config(tree: &Tree) -> Option<(&WorkspacePath, Value)> {
    let (path, root) = read(tree, "", "tsconfig.json")?;
    let covers_the_app = |config: &Value| {
        let mut patterns = list(&config["include"]).iter().filter_map(Value::as_str);
        patterns.any(|pattern| pattern.trim_start_matches("./").starts_with("src"))
    };
    let referred = list(&root["references"])
        .iter()
        .take(MAX_EXTENDED_FILES)
        .filter_map(|reference| read(tree, "", reference["path"].as_str()?))
        .find(|(_, config)| covers_the_app(config));
    referred.or(Some((path, root)))
}

fn read<'a>(tree: &'a Tree, folder: &str, name: &str) -> Option<(&'a WorkspacePath, Value)> {
    let path = imports::join(folder, name)?;
    let (path, file) = ["", ".json", "/tsconfig.json"]
        .iter()
        .find_map(|ending| tree.get_key_value(format!("{path}{ending}").as_str()))
        .filter(|(_, file)| file.bytes.len() <= MAX_SOURCE_BYTES)?;
    let mut text = file.text().into_owned();
    json_strip_comments::strip(&mut text).ok()?;
    Some((path, serde_json::from_str(&text).ok()?))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
