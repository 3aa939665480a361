//! Which files stay out of history and out of the model's sight.

use std::{collections::HashMap, path::PathBuf, sync::LazyLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::parents;

const SECRETS: &[&str] = &[
    ".env*",
    ".dev.vars",
    ".npmrc",
    ".yarnrc.yml",
    ".netrc",
    ".pypirc",
    ".git-credentials",
    ".ssh",
    ".aws",
    ".gnupg",
    "*.pem",
    "*.key",
    "*.p8",
    "*.p12",
    "*.pfx",
    "*.jks",
    "*.keystore",
    "id_rsa*",
    "id_dsa*",
    "id_ecdsa*",
    "id_ed25519*",
];
/// Other tools' folders, and the files that editors make while they save.
const CLUTTER: &[&str] = &[
    ".git",
    ".hg",
    ".svn",
    ".jj",
    "node_modules",
    ".DS_Store",
    "Thumbs.db",
    ".flect-*",
    "*~",
    ".*.sw?",
    ".*.swpx",
    "4913",
    ".#*",
    "\\#*#",
    "*.tmp",
    "*.tmp.[0-9]*",
    "*___jb_*___",
    ".goutputstream-*",
    "*.crswap",
    "*.kate-swp",
    "*.sb-*-*",
];

fn matcher(patterns: &[&str]) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    // A Mac's disk ignores case, so `.ENV` there is `.env`.
    let built = builder.case_insensitive(true).and_then(|builder| {
        patterns.iter().try_fold(builder, |builder, pattern| builder.add_line(None, pattern))?.build()
    });
    built.expect("the built-in patterns are valid")
}

pub(crate) fn is_secret(path: &str) -> bool {
    static MATCHER: LazyLock<Gitignore> = LazyLock::new(|| matcher(SECRETS));
    MATCHER.matched_path_or_any_parents(path, false).is_ignore()
}

pub(super) struct Ignores {
    root: PathBuf,
    /// Each folder's `.gitignore`, read on first use.
    rules: HashMap<String, Gitignore>,
}

impl Ignores {
    pub fn new(root: PathBuf) -> Self {
        Self { root, rules: HashMap::new() }
    }

    /// Whether `path` or a folder above it is excluded.
    pub fn hides(&mut self, path: &str, is_folder: bool) -> bool {
        !path.is_empty() && (parents(path).any(|parent| self.excludes(parent, true)) || self.excludes(path, is_folder))
    }

    /// Whether `path` itself is excluded. No `.gitignore` can bring a built-in exclusion back.
    pub fn excludes(&mut self, path: &str, is_folder: bool) -> bool {
        static ALWAYS: LazyLock<Gitignore> = LazyLock::new(|| matcher(&[SECRETS, CLUTTER].concat()));
        if ALWAYS.matched(path.rsplit('/').next().unwrap_or(path), is_folder).is_ignore() {
            return true;
        }
        let absolute = self.root.join(path);
        for folder in parents(path).rev().chain([""]) {
            if !self.rules.contains_key(folder) {
                self.rules.insert(folder.to_owned(), Gitignore::new(self.root.join(folder).join(".gitignore")).0);
            }
            let matched = self.rules[folder].matched(&absolute, is_folder);
            if !matched.is_none() {
                return matched.is_ignore();
            }
        }
        false
    }
}
