//! Finds what a source imports, without parsing it, and where each import leads.
//!
//! Containment does not rest on this: an import that is missed here is one that the compiler cannot find.

use std::sync::LazyLock;

use flect_packages::tsconfig::Tsconfig;
use flect_protocol::{Diagnostic, DiagnosticKind, Tree, WorkspacePath, join_path, limits::shorten, redact};
use regex::{Captures, Regex};

const QUOTED: &str = r#"("[^"\n]*"|'[^'\n]*')"#;
const REFERENCE_PATH: &str = r"///[ \t]*<reference[ \t]+path[ \t]*=[ \t]*";
const ENDINGS: [&str; 9] = ["", ".ts", ".tsx", ".d.ts", ".mts", ".js", ".jsx", ".mjs", ".json"];

pub struct Import {
    pub specifier: String,
    /// Of the opening quote.
    pub offset: usize,
}

pub enum Target<'a> {
    Package,
    /// Every file that the import could mean, which may be none.
    Files(Vec<&'a WorkspacePath>),
    Outside,
}

/// Everything that looks like an import, even in a comment. One too many only adds a file to the check.
pub fn possible(text: &str) -> impl Iterator<Item = Import> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let gap = r"(?:[ \t\r\n(]|/\*[^*]*\*/)*";
        pattern(&format!(r"{REFERENCE_PATH}{QUOTED}|(?:from|import|require|module|reference types=){gap}{QUOTED}"))
    });
    PATTERN.captures_iter(text).filter_map(import)
}

/// Only what is surely an import: comments and strings are matched too, so that their insides are passed over.
pub fn certain(text: &str) -> impl Iterator<Item = Import> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let keyword = r"(?-u:\b)(?:import\s*\(?|(?:import|export)[\s{*][0-9A-Za-z_$\s{},*]*from|reference types=)\s*";
        let passed_over = r#"//.*|/\*(?s:.*?)\*/|`(?s:\\.|[^`\\])*`|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#;
        pattern(&format!(r"{REFERENCE_PATH}{QUOTED}|(?:///[ \t]*<)?{keyword}{QUOTED}|{passed_over}"))
    });
    PATTERN.captures_iter(text).filter_map(import)
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

fn import(captures: Captures) -> Option<Import> {
    let literal = captures.get(1).or(captures.get(2))?;
    let written = &literal.as_str()[1..literal.len() - 1];
    // Escapes are left to the compiler, which reads them properly. A reference has none.
    if captures.get(1).is_none() && written.contains('\\') {
        return None;
    }
    // A reference's path is relative even without `./`.
    let is_bare_path = captures.get(1).is_some() && !written.starts_with(['.', '/']);
    Some(Import {
        specifier: if is_bare_path { format!("./{written}") } else { written.into() },
        offset: literal.start(),
    })
}

pub fn target<'a>(tree: &'a Tree, tsconfig: &Tsconfig, importer: &WorkspacePath, specifier: &str) -> Target<'a> {
    let specifier = specifier.split('?').next().unwrap_or_default().replace('\\', "/");
    let files =
        |folder, path: &str| join_path(folder, path.trim_start_matches('/')).map(|path| candidates(tree, &path));
    let mapped: Vec<_> = tsconfig.candidates(&specifier).flat_map(|path| candidates(tree, &path)).collect();
    let found = match specifier.split_once('/').unwrap_or((&specifier, "")) {
        ("." | "..", _) => files(importer.folder(), &specifier),
        _ if !mapped.is_empty() => Some(mapped),
        ("@", rest) => files("src", rest),
        // As in Vite, an absolute path starts at the workspace or its `public` folder, if the file is there.
        ("", rest) if !rest.is_empty() => {
            ["", "public"].into_iter().filter_map(|folder| files(folder, rest)).find(|files| !files.is_empty())
        }
        _ => return Target::Package,
    };
    found.map_or(Target::Outside, Target::Files)
}

/// The same whether or not anything is there, so that it tells nothing about the rest of the disk.
pub fn outside(specifier: &str) -> Diagnostic {
    let specifier = shorten(&redact(specifier), 200);
    let message = format!("'{specifier}' leads outside the workspace. The type check reads only the app's own files.");
    Diagnostic::error(DiagnosticKind::Type, message)
}

fn candidates<'a>(tree: &'a Tree, path: &str) -> Vec<&'a WorkspacePath> {
    // TypeScript lets `./a.js` mean `a.ts`.
    let stem = [".js", ".jsx", ".mjs"].iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path);
    let index = format!("{path}/index");
    [stem, index.trim_start_matches('/')]
        .into_iter()
        .flat_map(|stem| ENDINGS.iter().map(move |ending| format!("{stem}{ending}")))
        .filter_map(|candidate| tree.get_key_value(candidate.as_str()).map(|(path, _)| path))
        .collect()
}
