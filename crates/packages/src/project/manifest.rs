//! A project's package.json.

use flect_protocol::{Diagnostic, Tree, WorkspacePath};
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

use super::parse_json;
use crate::{split_specifier, split_version, versions::satisfies};

const FILE: &str = "package.json";
const SECTIONS: [&str; 4] = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

#[derive(Default)]
pub struct Manifest {
    file: Option<(WorkspacePath, String)>,
    fields: Value,
    overrides: Vec<Override>,
}

/// `name` and `parent` may each end in `@range`.
struct Override {
    parent: Option<String>,
    name: String,
    wanted: String,
}

impl Manifest {
    pub fn read(tree: &Tree) -> Result<Self, Diagnostic> {
        let Some((path, file)) = tree.get_key_value(FILE) else { return Ok(Self::default()) };
        let fields: Value = parse_json(path, &file.text())?;
        let mut manifest =
            Self { file: Some((path.clone(), file.text().into())), fields: fields.clone(), overrides: Vec::new() };
        for overrides in [&fields["overrides"], &fields["pnpm"]["overrides"], &fields["resolutions"]] {
            manifest.add_overrides(None, overrides);
        }
        Ok(manifest)
    }

    /// Takes npm's nested objects, pnpm's `parent>name` and Yarn's `parent/**/name`.
    pub(super) fn add_overrides(&mut self, parent: Option<&str>, overrides: &Value) {
        for (key, value) in overrides.as_object().into_iter().flatten() {
            let key = key.trim_start_matches("**/");
            let nested =
                key.split_once('>').filter(|(parent, name)| !parent.ends_with('@') && !name.starts_with(['=', ' ']));
            let (first, rest) = split_specifier(key);
            let nested = nested.or_else(|| Some((first, rest.strip_prefix('/')?.trim_start_matches("**/"))));
            let (parent, name) = nested.map_or((parent, key), |(parent, name)| (Some(parent), name));
            let wanted = value.as_str().or(value["."].as_str()).filter(|_| key != ".");
            let wanted =
                wanted.and_then(|wanted| wanted.strip_prefix('$').map_or(Some(wanted), |name| self.wanted(name)));
            if let Some(wanted) = wanted.map(str::to_owned) {
                self.overrides.push(Override { parent: parent.map(Into::into), name: name.into(), wanted });
            }
            self.add_overrides(Some(name), value);
        }
    }

    /// The range, tag or alias that it gives for a dependency.
    pub fn wanted(&self, name: &str) -> Option<&str> {
        SECTIONS.iter().find_map(|section| self.fields[section][name].as_str())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        SECTIONS.iter().filter_map(|section| self.fields[section].as_object()).flatten().map(|(name, _)| name.as_str())
    }

    pub fn field(&self, name: &str) -> &Value {
        &self.fields[name]
    }

    /// What replaces `wanted` for `name`, below the packages of `lineage`, each a `name@version`.
    pub(super) fn overridden(&self, lineage: &[&str], name: &str, wanted: &str) -> Option<&str> {
        let names = |pattern: &str, name: &str, version: &str| {
            let (named, range) = split_version(pattern);
            named == name && range.is_none_or(|range| satisfies(version, range) == Some(true))
        };
        let is_above = |parent: &String| {
            lineage
                .iter()
                .map(|id| split_version(id))
                .any(|(name, version)| names(parent, name, version.unwrap_or_default()))
        };
        let least = wanted.trim_start_matches(['^', '~', '>', '=', 'v']);
        let applies = |it: &&Override| names(&it.name, name, least) && it.parent.as_ref().is_none_or(is_above);
        self.overrides.iter().filter(applies).max_by_key(|it| it.parent.is_some()).map(|it| it.wanted.as_str())
    }

    /// Places a fault at the line that declares `name`, if one does.
    pub fn place(&self, name: &str, fault: Diagnostic) -> Option<Diagnostic> {
        let ((path, text), _) = self.file.as_ref().zip(self.wanted(name))?;
        let section = SECTIONS.iter().find(|section| self.fields[section][name].is_string())?;
        let start = text.find(&format!("\"{section}\"")).unwrap_or_default();
        Some(fault.at_offset(path, text, start + text[start..].find(&format!("\"{name}\""))?))
    }

    /// The file's text with these added to one section, in order of name. All else keeps its bytes.
    pub fn with(&self, section: &str, added: &[(String, String)]) -> Option<String> {
        let text = self.file.as_ref().map_or("{\n  \"private\": true,\n  \"type\": \"module\"\n}\n", |(_, text)| text);
        let root = CstRootNode::parse(text, &Default::default()).ok()?;
        let entries = root.object_value()?.object_value_or_set(section);
        for (name, value) in added {
            let names =
                entries.properties().into_iter().map(|entry| entry.name().and_then(|name| name.decoded_value().ok()));
            entries.insert(names.take_while(|other| other.as_ref() < Some(name)).count(), name, value.as_str().into());
        }
        Some(root.to_string())
    }
}
