//! Draws an interface document as a page. The only script in it is Flect's own.

use flect_protocol::{
    Diagnostic, DiagnosticKind, File, InterfaceAction, InterfaceDocument, InterfaceNode, TextStyle, WorkspacePath,
    parse_json,
};
use html_escape::encode_double_quoted_attribute as escape;
use serde::Serialize;

use crate::{
    page::{Page, SOURCE_ATTRIBUTE},
    unit::{quote, source_text},
};

pub(crate) fn draw(path: &WorkspacePath, file: &File) -> Result<Page, Diagnostic> {
    let text = source_text(path, file)?;
    let document = InterfaceDocument::read(parse_json(path, &text)?)
        .map_err(|problem| Diagnostic::error(DiagnosticKind::Compile, problem.message).in_file(path))?;
    let html = format!(
        "<html lang=\"en\"><meta name=\"viewport\" content=\"width=device-width\"><title>{}</title>\
         <link rel=\"stylesheet\" href=\"/@flect/document.css\"><main>{}</main>\
         <script src=\"/@flect/document.js\"></script></html>",
        escape(&document.name),
        node(&document.root, path, &text),
    );
    Ok(Page { html: ("<!doctype html>".into(), html), ..Page::default() })
}

fn node(it: &InterfaceNode, path: &WorkspacePath, text: &str) -> String {
    let own = format!("id=\"{}\" data-flect-id {SOURCE_ATTRIBUTE}=\"{}\"", escape(it.id()), place(it.id(), path, text));
    match it {
        InterfaceNode::Stack(stack) => {
            let children: String = stack.children.iter().map(|child| node(child, path, text)).collect();
            format!("<div {own} class=\"stack {} {}\">{children}</div>", word(stack.direction), word(stack.gap))
        }
        InterfaceNode::Text(it) => {
            let tag = if it.style == TextStyle::Headline { "h1" } else { "p" };
            format!("<{tag} {own} class=\"{}\">{}</{tag}>", word(it.style), escape(&it.text))
        }
        InterfaceNode::Button(it) => {
            format!("<button {own} value=\"{}\">{}</button>", word(it.action), escape(&it.label))
        }
        InterfaceNode::Prompt(it) => {
            format!(
                "<form><input {own} required aria-label=\"{0}\" placeholder=\"{0}\"></form>",
                escape(&it.placeholder)
            )
        }
        InterfaceNode::Divider(_) => format!("<hr {own}>"),
        InterfaceNode::AgentPanel(it) => format!(
            "<section {own} aria-label=\"{0}\"><h2>{0}</h2><button value=\"{1}\">Write a message</button></section>",
            escape(&it.title),
            word(InterfaceAction::Shape),
        ),
    }
}

fn word(name: impl Serialize) -> String {
    serde_json::json!(name).as_str().unwrap_or_default().to_owned()
}

/// Where the node's id is written.
fn place(id: &str, path: &WorkspacePath, text: &str) -> String {
    let quoted = quote(id);
    let names_it = |offset: &usize| {
        let value = text[offset + "\"id\"".len()..].trim_start().strip_prefix(':');
        value.is_some_and(|value| value.trim_start().starts_with(&quoted))
    };
    let offset = text.match_indices("\"id\"").map(|(offset, _)| offset).find(names_it);
    let (line, column) = flect_protocol::line_and_column(text, offset.unwrap_or_default());
    format!("{path}:{line}:{column}")
}
