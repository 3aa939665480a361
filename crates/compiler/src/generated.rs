//! The modules that stand for files which are not scripts.

use std::{cell::RefCell, collections::BTreeMap};

use flect_protocol::{Diagnostic, DiagnosticKind, File, WorkspacePath, parse_json, parse_yaml};
use lol_html::{RewriteStrSettings, element, rewrite_str};
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use crate::{
    classes::Classes,
    files::Files,
    script::{self, Role},
    source::{Form, Source, package_of},
    style,
    unit::{Format, Unit, quote, source_text},
};

type Outcome = Result<Unit, Vec<Diagnostic>>;

pub(crate) fn from_file(
    files: &Files,
    source: &Source,
    path: &WorkspacePath,
    file: &File,
    classes: &mut Classes,
) -> Outcome {
    let (text, itself) = (|| source_text(path, file).map_err(|fault| vec![fault]), format!("./{}", path.file_name()));
    let written = match source {
        Source::File(_, Form::Url) => return Ok(data(quote(&files.address(path, file)))),
        Source::File(_, Form::Raw) => return Ok(data(quote(&text()?))),
        Source::File(_, Form::Data) => {
            let text = text()?;
            classes.scan(&text);
            return json_of(path, &text).map(data).map_err(|fault| vec![fault]);
        }
        Source::File(_, Form::Component) => {
            let text = text()?;
            classes.scan(&text);
            let no_picture =
                || vec![Diagnostic::error(DiagnosticKind::Compile, "This file has no <svg> element.").in_file(path)];
            component(&text, &files.project.scripts.jsx_source).ok_or_else(no_picture)?
        }
        Source::File(_, Form::Classes) => style::class_module(files, path, &itself).map_err(|fault| vec![fault])?,
        _ => format!(
            "import url from {}; export default function (options) {{ return new {}(url, options); }}",
            quote(&format!("{itself}?worker&url")),
            if matches!(source, Source::File(_, Form::SharedWorker)) { "SharedWorker" } else { "Worker" },
        ),
    };
    module(files, Some(path), &written)
}

/// Compiles what the compiler has written for `path`. Its imports have no place in that file.
pub(crate) fn module(files: &Files, path: Option<&WorkspacePath>, text: &str) -> Outcome {
    let is_packaged = path.is_some_and(|path| package_of(path).is_some());
    let role = if is_packaged { Role::Package { is_pure: false } } else { Role::App(&files.project.scripts) };
    let name = WorkspacePath::new("generated.js").expect("it is a valid path");
    let mut unit = script::compile(&name, text, role, files.mode, &mut Classes::default())?;
    for import in &mut unit.imports {
        import.offset = 0;
        import.names.iter_mut().for_each(|(_, offset)| *offset = 0);
    }
    Ok(unit)
}

pub(crate) fn absent(why: Option<&str>) -> Unit {
    let code = why.map_or("module.exports = {};".into(), |why| {
        format!("module.exports = {{}}; throw new Error({});", quote(why))
    });
    Unit { code, format: Format::CommonJs, ..Unit::default() }
}

/// Its default export is the value, and an object's keys are exports too.
pub(crate) fn data(json: String) -> Unit {
    let keys = serde_json::from_str::<BTreeMap<String, IgnoredAny>>(&json).unwrap_or_default().into_keys();
    Unit {
        code: json,
        format: Format::Data,
        exports: Some(keys.chain(["default".into()]).collect()),
        ..Unit::default()
    }
}

pub(crate) fn json_of(path: &WorkspacePath, text: &str) -> Result<String, Diagnostic> {
    if path.ends_with(".json") {
        return parse_json::<IgnoredAny>(path, text).map(|_| text.to_owned());
    }
    let mut documents = parse_yaml(path, text)?;
    Ok(if documents.len() > 1 { documents.into() } else { documents.pop().unwrap_or_default() }.to_string())
}

/// The outer element is the component's own, so that it takes props. What is inside stays markup.
fn component(svg: &str, jsx_source: &str) -> Option<String> {
    let found = RefCell::new(None);
    let settings = RewriteStrSettings::new().append_element_content_handler(element!("svg", |svg| {
        let attributes = svg
            .attributes()
            .iter()
            .map(|it| (it.name_preserve_case(), html_escape::decode_html_entities(&it.value()).into_owned()));
        found.borrow_mut().get_or_insert_with(|| (attributes.collect::<Vec<_>>(), svg.source_location().bytes().end));
        Ok(())
    }));
    rewrite_str(svg, settings).ok()?;
    let (attributes, start) = found.into_inner()?;
    let inner = svg.get(start..svg.rfind("</svg").unwrap_or(start))?;
    let prop = |(name, value): (String, String)| match name.as_str() {
        _ if jsx_source != "react" || name.starts_with("data-") || name.starts_with("aria-") => (name, value.into()),
        "class" => ("className".into(), value.into()),
        "style" => {
            let rules = value.split(';').filter_map(|rule| rule.split_once(':'));
            (name, rules.map(|(name, value)| (camel_case(name.trim()), Value::from(value.trim()))).collect())
        }
        _ => (camel_case(&name), value.into()),
    };
    Some(format!(
        "const Picture = (props) => <svg {{...{}}} dangerouslySetInnerHTML={{{{ __html: {} }}}} {{...props}} />;\n\
         export {{ Picture as default, Picture as ReactComponent }};",
        Value::from(attributes.into_iter().map(prop).collect::<Map<_, _>>()),
        quote(inner),
    ))
}

fn camel_case(name: &str) -> String {
    if name.starts_with("--") {
        return name.into();
    }
    let word = |(index, word): (usize, &str)| match word.split_at_checked(1).filter(|_| index > 0) {
        Some((first, rest)) => first.to_uppercase() + rest,
        None => word.to_owned(),
    };
    name.split(['-', ':']).enumerate().map(word).collect()
}
