//! Classes that are in no string of the app's own, and that Tailwind's search of every file would still find.
//!
//! Reading all text as Tailwind does would hand it far more words than there are classes. So the rest is searched
//! only for the beginnings that scripts complete, as in `font-${name}`, and in packages that the project points at.

use std::{
    collections::{BTreeSet, HashSet},
    sync::LazyLock,
};

use flect_protocol::{Tree, changes};
use regex::Regex;

use crate::{
    classes::Classes,
    graph::Graph,
    source::{SCRIPT_EXTENSIONS, Source, extension, package_of},
};

const MAX_SEARCHED_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Mentions {
    searched: Tree,
    classes_seen: usize,
    beginnings: Vec<String>,
    /// Names or scopes.
    packages: BTreeSet<String>,
    scanned: HashSet<Source>,
}

impl Mentions {
    pub fn gather(&mut self, graph: &Graph, classes: &mut Classes) {
        static PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"node_modules/(@[a-z0-9._-]+(?:/[a-z0-9._-]+)?|[a-z0-9._-]+)").expect("it is valid")
        });
        let known = self.beginnings.len();
        self.beginnings.extend(classes.after(self.classes_seen).filter(|word| word.ends_with('-')).map(Into::into));
        let tree = &graph.files.tree;
        let searched = if self.beginnings.len() == known { self.searched.clone() } else { Tree::new() };
        for (path, file) in changes(&searched, tree).filter_map(|change| Some((change.path, change.after?))) {
            let kind = extension(path);
            if kind == "css" || path.file_name().starts_with("tailwind.config.") {
                self.packages.extend(PACKAGE.captures_iter(&file.text()).map(|found| found[1].to_owned()));
            }
            let is_searched = SCRIPT_EXTENSIONS.contains(&kind) || ["html", "md", "json", "txt"].contains(&kind);
            if is_searched
                && !self.beginnings.is_empty()
                && file.bytes.len() <= MAX_SEARCHED_BYTES
                && !path.ends_with("-lock.json")
            {
                self.search(&file.text(), classes);
            }
        }
        self.scan_packages(graph, classes);
        (self.searched, self.classes_seen) = (tree.clone(), classes.len());
    }

    fn search(&self, text: &str, classes: &mut Classes) {
        for beginning in &self.beginnings {
            for (start, _) in text.match_indices(beginning.as_str()) {
                let rest = &text[start..text.floor_char_boundary(start + 100)];
                classes.scan(
                    rest.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_:/.".contains(letter))
                        .next()
                        .unwrap_or(rest)
                        .trim_end_matches(['.', ':']),
                );
            }
        }
    }

    fn scan_packages(&mut self, graph: &Graph, classes: &mut Classes) {
        let is_named = |source: &Source| {
            let id = source.path().and_then(|path| package_of(path)).map_or("", |(id, _)| id);
            self.packages
                .iter()
                .any(|name| id.strip_prefix(name.as_str()).is_some_and(|rest| rest.starts_with(['@', '/'])))
        };
        for (source, module) in graph.modules.iter().take_while(|_| !self.packages.is_empty()) {
            if is_named(source) && self.scanned.insert(source.clone()) {
                classes.scan(&module.unit.code);
            }
        }
    }
}
