//! Writes one page of an export: its scripts and sheets are the built ones, and each file that it names comes along.

use std::sync::LazyLock;

use flect_protocol::WorkspacePath;
use html_escape::{decode_html_entities, encode_double_quoted_attribute as escape};
use lol_html::{
    RewriteStrSettings, doc_comments, element,
    html_content::{ContentType, Element},
    rewrite_str, text,
};
use regex::{Captures, Regex};
use rustc_hash::FxHashSet;

use super::{minified, served::Served};
use crate::{
    Build,
    bundle::Chunk,
    files::made,
    page::{Page, Slot, fill_in, splice},
    source::Source,
    style,
};

pub(super) fn write(
    build: &Build,
    path: &WorkspacePath,
    page: &Page,
    script: Option<&Chunk>,
    served: &Served,
) -> Result<String, String> {
    let files = &build.graph.files;
    let site = &files.project.site;
    // An address that is relative to the top has to climb there first.
    let from_here = |address: String| match address.strip_prefix("./") {
        Some(below) => format!("./{}{below}", "../".repeat(site.path_of(path).matches('/').count())),
        None => address,
    };
    let sheet = |sheet: &WorkspacePath, media: &str| {
        let css = style::minify(&build.styles[sheet].replace("url(\"./assets/", "url(\"./"));
        match files.mode.inline {
            true => format!("<style{media}>{}</style>", css.replace("</style", "<\\/style")),
            false => format!(
                "<link rel=\"stylesheet\"{media} href=\"{}\" {OWN}>",
                escape(&from_here(files.address(sheet, &made(css))))
            ),
        }
    };
    let mut script = script.filter(|chunk| !chunk.code.trim().is_empty()).map(|chunk| match files.mode.inline {
        true => format!(
            "<script type=\"module\">{}",
            chunk.code.replace("</script", "<\\/script").replace("<!--", "\\x3C!--")
        ),
        false => format!(
            "<script type=\"module\" src=\"{}\" {OWN}>",
            escape(&from_here(format!("{}{}", site.base, chunk.path)))
        ),
    });

    let imported: String = imported_sheets(build, page).into_iter().map(|path| sheet(path, "")).collect();
    let first_script =
        page.slots.iter().find(|(_, slot)| matches!(slot, Slot::Module(_))).map(|(range, _)| range.start);
    let head_end = page.text.to_ascii_lowercase().find("</head").or(first_script).unwrap_or_default();
    let slots = page.slots.iter().map(|(range, slot)| match slot {
        Slot::Sheet(Source::Style(path), media) => (range.clone(), sheet(path, media)),
        _ => (range.clone(), script.take().unwrap_or_else(|| "<script type=\"module\">".into())),
    });
    let html = fill_in(
        files,
        &splice(&page.text, 0, [(head_end..head_end, imported)].into_iter().chain(slots).collect(), false),
    );

    let bring = |url: &str, is_script: bool| {
        let (found, file) = files.url(path.folder(), url).filter(|(found, _)| !found.ends_with(".html"))?;
        let file = if is_script { made(minified(&found, &file)) } else { file };
        let fragment = url.find('#').map_or("", |start| &url[start..]);
        // A sprite is put into the page itself, later.
        let stays =
            served.contains_key(&found) && (!files.mode.inline || (found.ends_with(".svg") && !fragment.is_empty()));
        (!stays).then(|| from_here(files.address(&found, &file)) + fragment)
    };
    static IN_STYLES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"url\(\s*["']?([^"'()]+?)["']?\s*\)"#).expect("it is valid"));
    let in_styles = |css: &str| {
        let one = |found: &Captures| {
            bring(&found[1], false).map_or_else(|| found[0].to_owned(), |address| format!("url({address})"))
        };
        IN_STYLES.replace_all(css, one).into_owned()
    };
    let mut css = String::new();
    let rewrite = |element: &mut Element| {
        if let Some(style) = element.get_attribute("style").filter(|style| style.contains("url(")) {
            element.set_attribute("style", &in_styles(&decode_html_entities(&style)))?;
        }
        let is_script = element.tag_name() == "script";
        for name in ["src", "href", "poster", "data", "srcset"] {
            let Some(value) = element.get_attribute(name).filter(|_| !element.has_attribute(OWN)) else { continue };
            let value = decode_html_entities(&value);
            let one = |part: &str| {
                let (url, size) = if name == "srcset" {
                    part.trim().split_once(' ').unwrap_or((part.trim(), ""))
                } else {
                    (part, "")
                };
                bring(url, is_script)
                    .map_or_else(|| part.to_owned(), |address| format!("{address} {size}").trim_end().to_owned())
            };
            let brought =
                if name == "srcset" { value.split(',').map(one).collect::<Vec<_>>().join(",") } else { one(&value) };
            if brought != value {
                element.set_attribute(name, &brought)?;
            }
        }
        element.remove_attribute(OWN);
        Ok(())
    };
    let settings = RewriteStrSettings::new()
        .append_element_content_handler(element!("*", rewrite))
        .append_element_content_handler(text!("style", |chunk| {
            css.push_str(chunk.as_str());
            let whole = if chunk.last_in_text_node() { in_styles(&std::mem::take(&mut css)) } else { String::new() };
            chunk.replace(&whole, ContentType::Html);
            Ok(())
        }))
        .append_document_content_handler(doc_comments!(|comment| {
            comment.remove();
            Ok(())
        }));
    rewrite_str(&html, settings).map_err(|error| error.to_string())
}

/// Marks an element whose address is final.
const OWN: &str = "data-flect-own";

/// In the order in which the page's scripts would bring them in.
fn imported_sheets<'a>(build: &'a Build, page: &'a Page) -> Vec<&'a WorkspacePath> {
    let modules =
        page.slots.iter().filter_map(|(_, slot)| if let Slot::Module(source) = slot { Some(source) } else { None });
    let (mut waiting, mut later): (Vec<_>, Vec<_>) = (modules.rev().collect(), Vec::new());
    let (mut seen, mut sheets) = (FxHashSet::default(), Vec::new());
    while let Some(source) = waiting.pop().or_else(|| later.pop()) {
        match (source, build.graph.modules.get(source)) {
            _ if !seen.insert(source) => {}
            (Source::Style(path), _) => sheets.push(path),
            (_, Some(module)) => {
                for (import, target) in module.unit.imports.iter().zip(module.targets.iter()).rev() {
                    if import.way == crate::resolve::Way::Later { later.push(target) } else { waiting.push(target) }
                }
            }
            (_, None) => {}
        }
    }
    sheets
}
