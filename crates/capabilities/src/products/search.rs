//! Finds operations by a few words, so that no model is ever handed a whole catalogue.

use std::sync::LazyLock;

use flect_protocol::{ConnectionKind, Effect, Operation, Operations, Result, Role, Tree};
use regex::Regex;

use super::{Connections, Listed, schema::typescript};
use crate::Capabilities;

const MAX_RESULTS: usize = 8;
/// For each type, in a list and on its own.
const BRIEF_BYTES: usize = 900;
const FULL_BYTES: usize = 8000;

impl Capabilities {
    pub fn search(&self, query: &str) -> Result<Operations> {
        let (query, mut found) = (query.trim(), Vec::new());
        let words: Vec<_> = query
            .to_lowercase()
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .take(20)
            .map(stem)
            .collect();
        let score = |id: &str, title: &str, more: &str| {
            let (name, title) = (id.to_lowercase(), title.to_lowercase());
            let hits: usize = words
                .iter()
                .map(|word| {
                    3 * usize::from(name.contains(word))
                        + 2 * usize::from(title.contains(word))
                        + usize::from(more.contains(word))
                })
                .sum();
            if id == query { usize::MAX } else { hits + usize::from(words.is_empty()) }
        };
        for shown in self.connections.stored()?.into_iter().map(|stored| stored.shown) {
            let (prefix, roles) = if shown.kind == ConnectionKind::Tools {
                ("tool:", shown.roles.clone())
            } else {
                ("", vec![Role::App])
            };
            let Some(product) = (!roles.is_empty()).then(|| self.connections.product(&shown)).transpose()? else {
                continue;
            };
            for (index, Listed { name, title, effect, words }) in product.operations.iter().enumerate() {
                let id = format!("{prefix}{}.{name}", shown.name);
                let (score, input, output) = (score(&id, title, words), String::new(), String::new());
                found.push((
                    score,
                    Operation { id, title: title.clone(), effect: *effect, roles: roles.clone(), input, output },
                    Some((product.clone(), index)),
                ));
            }
        }
        for extension in self.extensions.list()?.into_iter().filter(|it| !it.enabled.is_empty()) {
            let (id, manifest) = (format!("extension:{}", extension.manifest.id), extension.manifest);
            let score = score(&id, &manifest.description, "");
            found.push((
                score,
                Operation {
                    id,
                    title: manifest.description,
                    effect: Effect::Read,
                    roles: extension.enabled,
                    input: manifest.input,
                    output: "any".into(),
                },
                None,
            ));
        }
        let is_exact = found.iter().any(|(score, ..)| *score == usize::MAX);
        found.retain(|(score, ..)| *score > 0 && (!is_exact || *score == usize::MAX));
        found.sort_by_key(|(score, operation, _)| (std::cmp::Reverse(*score), operation.id.len()));
        let omitted = found.len().saturating_sub(MAX_RESULTS);
        let operations = found.into_iter().take(MAX_RESULTS).map(|(_, mut operation, source)| {
            if let Some((input, output)) = source.map(|(product, index)| product.schemas(index)) {
                let room = if is_exact { FULL_BYTES } else { BRIEF_BYTES };
                (operation.input, operation.output) = (within(&input, room, true), within(&output, room, false));
            }
            operation
        });
        Ok(Operations { operations: operations.collect(), omitted })
    }
}

impl Connections {
    /// TypeScript's view of the `flect` module, with the operations that the app's source names.
    pub fn declarations(&self, tree: &Tree) -> Result<String> {
        static NAMED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"["'`]([a-z][a-z0-9-]*)\.([0-9A-Za-z_.-]+)["'`]"#).expect("it is valid"));
        let (stored, mut members) = (self.stored()?, std::collections::BTreeSet::new());
        for text in tree
            .iter()
            .filter(|(path, _)| !stored.is_empty() && (path.ends_with(".ts") || path.ends_with(".tsx")))
            .map(|(_, file)| file.text())
        {
            for named in NAMED.captures_iter(&text) {
                let Some(it) =
                    stored.iter().find(|it| it.shown.name == named[1] && it.shown.kind != ConnectionKind::Tools)
                else {
                    continue;
                };
                let product = self.product(&it.shown)?;
                let schemas = product
                    .operations
                    .iter()
                    .position(|listed| listed.name == named[2])
                    .map(|index| product.schemas(index));
                members.extend(schemas.map(|(input, output)| {
                    format!(
                        "\"{}.{}\": {{ input: {}; output: {} }};",
                        &named[1],
                        &named[2],
                        typescript(&input, 8, false),
                        typescript(&output, 8, false)
                    )
                }));
            }
        }
        Ok(include_str!("flect.d.ts")
            .replace("interface Operations {}", &format!("interface Operations {{ {} }}", String::from_iter(members))))
    }
}

/// The fullest type that fits.
fn within(schema: &serde_json::Value, bytes: usize, with_comments: bool) -> String {
    let attempts = [(6, with_comments), (2, with_comments), (3, false), (2, false), (1, false)];
    let mut written = attempts.into_iter().map(|(depth, with_comments)| typescript(schema, depth, with_comments));
    written
        .find(|text| text.len() <= bytes)
        .unwrap_or_else(|| flect_protocol::limits::one_line(&typescript(schema, 1, false), bytes))
}

fn stem(word: &str) -> String {
    word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word).to_owned()
}
