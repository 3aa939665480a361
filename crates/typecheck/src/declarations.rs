//! Which declaration files an import needs. The compiler loads only what it is given, and pays for each.

use flect_packages::split_specifier;

/// Types for what the canvas provides without a package, by file name.
pub const AMBIENT: [(&str, &str); 2] =
    [("assets.d.ts", include_str!("ambient/assets.d.ts")), ("vitest.d.ts", include_str!("ambient/vitest.d.ts"))];

const REACT: [&str; 4] =
    ["@types/react/index.d.ts", "@types/react/global.d.ts", "@types/react/jsx-runtime.d.ts", "csstype/index.d.ts"];

/// Paths below `node_modules`. Those that turn out not to exist are ignored.
pub fn needed_by(specifier: &str) -> Vec<String> {
    let (package, subpath) = split_specifier(specifier);
    let own = match package {
        "react" => in_types(package, &[subpath]),
        "react-dom" => in_types(package, &[subpath, "/index", "/client", "/server", "/static", "/test-utils/index"]),
        "lucide-react" => vec![format!("lucide-react/{}", lucide_file(subpath))],
        _ => return Vec::new(),
    };
    REACT.into_iter().map(String::from).chain(own).collect()
}

fn in_types(package: &str, subpaths: &[&str]) -> Vec<String> {
    let implied = subpaths.contains(&"/experimental").then_some(&"/canary");
    subpaths.iter().chain(implied).map(|subpath| format!("@types/{package}{subpath}.d.ts")).collect()
}

/// Each of its entry points has megabytes of declarations of its own.
fn lucide_file(subpath: &str) -> String {
    match subpath.trim_start_matches('/') {
        "" | "icons" => "dist/lucide-react.d.ts".into(),
        "types" => "dist/lucide-types.d.ts".into(),
        icon if icon.contains("icons/") => "dist/lucide-icon.d.mts".into(),
        other => match other.strip_suffix(".mjs") {
            Some(stem) => format!("{stem}.d.mts"),
            None => format!("{}.d.ts", other.trim_end_matches(".js")),
        },
    }
}
