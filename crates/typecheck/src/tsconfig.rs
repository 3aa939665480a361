//! The configuration that the compiler runs under. The app's own contributes switches, and paths inside it.

use flect_packages::tsconfig::Tsconfig;
use serde_json::{Value, json};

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
pub fn for_app(own: &Tsconfig, root: &str, files: &[String]) -> Value {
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
    for name in HONOURED {
        if let Some(on) = own.options.get(name).and_then(Value::as_bool) {
            options[name] = on.into();
        }
    }
    for (pattern, targets) in own.paths.iter().filter(|(_, targets)| !targets.is_empty()) {
        options["paths"][pattern] = targets.iter().map(|target| format!("{root}/{target}")).collect();
    }
    options["jsxImportSource"] = jsx_source(own).into();
    // The compiler would refuse the combination, and check nothing.
    if options.get("strictNullChecks").unwrap_or(&options["strict"]) == false {
        options["strictPropertyInitialization"] = false.into();
        options["exactOptionalPropertyTypes"] = false.into();
    }
    json!({ "compilerOptions": options, "files": files })
}

pub fn jsx_source(own: &Tsconfig) -> &str {
    own.options.get("jsxImportSource").and_then(Value::as_str).unwrap_or("react")
}
