//! Reads an HTML page, and hands its modules and style sheets over to the canvas runtime.
//!
//! Rewriting adds and removes no line, so the line in a classic script's error is the author's.

use std::{cell::RefCell, ops::Range};

use flect_protocol::{Diagnostic, DiagnosticKind, File, WorkspacePath};
use html_escape::{decode_html_entities, encode_double_quoted_attribute};
use lol_html::{RewriteStrSettings, doctype, element, html_content::Element, rewrite_str, text};

use crate::{
    classes::Classes,
    files::Files,
    resolve, script,
    source::{PACKAGES, Source},
    unit::{quote, source_text},
};

/// Tells the runtime where an element was written. The runtime takes it off again.
pub(crate) const SOURCE_ATTRIBUTE: &str = "data-flect-source";
/// Each script is compiled with the page before it as padding, so their cost grows faster than their number.
const MAX_SCRIPTS: usize = 500;

#[derive(Default)]
pub(crate) struct Page {
    /// The page, in the two halves between which the runtime goes.
    pub html: (String, String),
    /// As it is written.
    pub text: String,
    /// The stretches of `text` that bring in a module or a style sheet, in order.
    pub slots: Vec<(Range<usize>, Slot)>,
    pub classic_scripts: Vec<WorkspacePath>,
    /// The app's other pages that this one links to.
    pub links: Vec<WorkspacePath>,
}

pub(crate) enum Slot {
    /// A script up to its closing tag.
    Module(Source),
    /// A link, with its `media` attribute if it has one.
    Sheet(Source, String),
}

impl Page {
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.slots.iter().map(|(_, Slot::Module(source) | Slot::Sheet(source, _))| source)
    }
}

#[derive(Default)]
struct Found {
    doctype_end: usize,
    has_begun: bool,
    scripts: Vec<Script>,
    /// Each style sheet's link element, its `href` and its `media`.
    sheets: Vec<(Range<usize>, String, Option<String>)>,
    links: Vec<String>,
    /// The addresses of pictures, media and the like.
    resources: Vec<String>,
    /// Where each element that can be seen starts, and where its name ends.
    elements: Vec<(usize, usize)>,
}

struct Script {
    tag: Range<usize>,
    kind: String,
    src: Option<String>,
    body: Range<usize>,
}

pub(crate) fn read(
    files: &Files,
    path: &WorkspacePath,
    file: &File,
    classes: &mut Classes,
) -> Result<Page, Vec<Diagnostic>> {
    let html = source_text(path, file).map_err(|diagnostic| vec![diagnostic])?;
    let at = |kind, offset, message: String| Diagnostic::error(kind, message).at_offset(path, &html, offset);
    let found = find(&html).map_err(|error| vec![at(DiagnosticKind::Compile, 0, error.to_string())])?;
    if let Some(script) = found.scripts.get(MAX_SCRIPTS) {
        let message = format!("The page has more than {MAX_SCRIPTS} scripts.");
        return Err(vec![at(DiagnosticKind::Compile, script.tag.start, message)]);
    }
    classes.scan(&html);
    let (mut page, mut faults) = (Page::default(), Vec::new());
    let missing = |tag: &Range<usize>, url: &str| {
        at(DiagnosticKind::Link, tag.start, format!("Cannot find {url}.{}", files.take_problems()))
    };
    let named = |url: &str| files.url(path.folder(), &fill_in(files, url));

    for Script { tag, kind, src, body } in found.scripts {
        let file = match src.as_deref() {
            Some(src) if resolve::is_remote(src) => continue,
            Some(src) => Some(named(src).ok_or(src)),
            None => None,
        };
        match (kind.as_str(), file) {
            // Such a script is often the web host's own. The page stands without it, and the canvas says that it is missing.
            ("" | "text/javascript" | "application/javascript", Some(Err(src)))
                if files.project.uses_vite && !src.contains(PACKAGES) => {}
            ("module" | "" | "text/javascript" | "application/javascript", Some(Err(src))) => {
                faults.push(missing(&tag, src))
            }
            ("module", file) => {
                let source = match file {
                    Some(Ok((file, _))) => {
                        Source::of(file.clone(), "").map_err(|why| format!("Cannot import {file}: {why}."))
                    }
                    _ => Ok(Source::inline(path, body.clone())),
                };
                match source {
                    Ok(source) => page.slots.push((tag.start..body.end, Slot::Module(source))),
                    Err(message) => faults.push(at(DiagnosticKind::Link, tag.start, message)),
                }
            }
            ("" | "text/javascript" | "application/javascript", file) => {
                let checked = match file {
                    Some(Ok((script_path, file))) => {
                        page.classic_scripts.push(script_path.clone());
                        source_text(&script_path, &file)
                            .map_err(|fault| vec![fault])
                            .and_then(|text| script::check_classic(&script_path, &text, classes))
                    }
                    _ => script::check_classic(path, &script::text_of(&Source::inline(path, body), &html), classes),
                };
                faults.extend(checked.err().into_iter().flatten());
            }
            _ => {}
        }
    }
    // A sheet that is missing leaves the page standing, so the canvas reports it when it fails to load.
    for (tag, href, media) in found.sheets {
        if let Some((file, _)) = named(&href) {
            let media = media.map(|media| format!(" media=\"{}\"", encode_double_quoted_attribute(&media)));
            page.slots.push((tag, Slot::Sheet(Source::Style(file), media.unwrap_or_default())));
        }
    }
    // Looking is what brings a package's or an ignored file into the build.
    found.resources.iter().for_each(|url| drop(named(url)));
    let linked =
        found.links.iter().filter_map(|href| files.project.site.link(&|path| files.known(path), path.folder(), href));
    page.links = linked.map(|(path, _)| path).filter(|path| path.ends_with(".html")).collect();

    page.slots.sort_by_key(|(range, _)| range.start);
    let handed_over = |(range, slot): &(Range<usize>, Slot)| match slot {
        Slot::Module(source) => (range.clone(), format!("<script type=\"module\">__flect.run({})", in_script(source))),
        Slot::Sheet(source, media) => {
            (range.clone(), format!("<style{media}></style><script>__flect.link({})</script>", in_script(source)))
        }
    };
    let mut rewrites: Vec<_> = page.slots.iter().map(handed_over).collect();
    let (mut line, mut line_start, mut counted) = (1, 0, 0);
    let mut column = 1;
    for (start, name_end) in found.elements {
        if let Some(last) = html[counted..start].rfind('\n') {
            line += html[counted..start].matches('\n').count();
            (line_start, column) = (counted + last + 1, 1);
        }
        column += html[counted.max(line_start)..start].encode_utf16().count();
        counted = start;
        rewrites.push((
            name_end..name_end,
            format!(" {SOURCE_ATTRIBUTE}=\"{}:{line}:{column}\"", encode_double_quoted_attribute(path.as_str())),
        ));
    }

    page.html =
        (html[..found.doctype_end].to_owned(), fill_in(files, &splice(&html, found.doctype_end, rewrites, true)));
    page.text = html.to_string();
    if faults.is_empty() { Ok(page) } else { Err(faults) }
}

/// `html` from `start` on, with each stretch replaced.
pub(crate) fn splice(html: &str, start: usize, mut rewrites: Vec<(Range<usize>, String)>, keeps_lines: bool) -> String {
    rewrites.sort_by_key(|(range, _)| range.start);
    let (mut spliced, mut done) = (String::new(), start);
    for (range, replacement) in rewrites {
        // In SVG a script can hold elements, which go when the script is replaced.
        if range.start < done {
            continue;
        }
        let lines = if keeps_lines { "\n".repeat(html[range.clone()].matches('\n').count()) } else { String::new() };
        spliced.extend([&html[done..range.start], &replacement, &lines]);
        done = range.end;
    }
    spliced + &html[done..]
}

/// Puts in each `%NAME%` that `import.meta.env` has.
pub(crate) fn fill_in(files: &Files, html: &str) -> String {
    let fill = |html: String, (name, value): (String, serde_json::Value)| {
        html.replace(&format!("%{name}%"), &value.as_str().map_or_else(|| value.to_string(), Into::into))
    };
    if html.contains('%') { files.environment().into_iter().fold(html.to_owned(), fill) } else { html.to_owned() }
}

/// A page that was not compiled, with `runtime` ahead of its own scripts.
pub(crate) fn as_written(html: &str, runtime: &str) -> Option<String> {
    let (doctype, rest) = html.split_at(find(html).ok()?.doctype_end);
    Some([doctype, runtime, rest].concat())
}

fn in_script(source: &Source) -> String {
    quote(&source.id()).replace('<', "\\u003c")
}

fn find(html: &str) -> Result<Found, lol_html::errors::RewritingError> {
    let found = RefCell::new(Found::default());
    let attribute =
        |element: &Element, name| element.get_attribute(name).map(|value| decode_html_entities(&value).into_owned());
    let settings = RewriteStrSettings::new()
        .append_document_content_handler(doctype!(|doctype| {
            // Browsers ignore one that comes after any element.
            let found = &mut *found.borrow_mut();
            if !found.has_begun {
                found.doctype_end = doctype.source_location().bytes().end;
            }
            Ok(())
        }))
        .append_element_content_handler(element!("script", |script| {
            let tag = script.source_location().bytes();
            let kind = attribute(script, "type").unwrap_or_default().trim().to_lowercase();
            found.borrow_mut().scripts.push(Script {
                body: tag.end..tag.end,
                tag,
                kind,
                src: attribute(script, "src"),
            });
            Ok(())
        }))
        .append_element_content_handler(text!("script", |text| {
            if let Some(Script { body, .. }) = found.borrow_mut().scripts.last_mut() {
                body.end = body.end.max(text.source_location().bytes().end);
            }
            Ok(())
        }))
        .append_element_content_handler(element!("link[rel='stylesheet' i][href]:not([disabled]):not([id])", |link| {
            let href = attribute(link, "href").unwrap_or_default();
            found.borrow_mut().sheets.push((link.source_location().bytes(), href, attribute(link, "media")));
            Ok(())
        }))
        .append_element_content_handler(element!("*", |element| {
            let (name, start) = (element.tag_name(), element.source_location().bytes().start);
            found.borrow_mut().has_begun = true;
            if !matches!(name.as_str(), "html" | "head" | "meta" | "title" | "base" | "link" | "script" | "style") {
                found.borrow_mut().elements.push((start, start + 1 + name.len()));
            }
            Ok(())
        }))
        .append_element_content_handler(element!("img[src], source[src], video[src], audio[src], link[href]", |it| {
            found.borrow_mut().resources.extend(["src", "href"].into_iter().find_map(|name| attribute(it, name)));
            Ok(())
        }))
        .append_element_content_handler(element!("a[href], area[href], form[action], iframe[src]", |link| {
            found
                .borrow_mut()
                .links
                .extend(["href", "action", "src"].into_iter().find_map(|name| attribute(link, name)));
            Ok(())
        }));
    rewrite_str(html, settings)?;
    Ok(found.into_inner())
}
