//! Finds the text that an element shows in the source that drew it, so that it can be changed with no model.

use std::ops::Range;

use flect_protocol::{Tree, WorkspacePath};
use html_escape::decode_html_entities;
use oxc::{
    allocator::Allocator,
    ast::ast::{JSXAttributeItem, JSXAttributeValue, JSXChild, JSXElement, JSXExpression},
    ast_visit::{Visit, walk},
    parser::Parser,
    span::Span,
};

use crate::script;

/// A stretch of a file that is plain text on the page.
pub struct StaticText {
    pub path: WorkspacePath,
    file: String,
    range: Range<usize>,
    in_expression: bool,
}

impl StaticText {
    /// Looks for `shown` in the element at each of `places` in turn: as its own text, or as a prop of a component.
    pub fn find<'a>(tree: &Tree, shown: &str, places: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let shown = collapse(shown);
        places.into_iter().filter(|_| !shown.is_empty()).find_map(|place| {
            let mut parts = place.rsplitn(3, ':');
            let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
            let (path, file) = tree.get_key_value(parts.next()?)?;
            let file = file.text().into_owned();
            let start = offset_of(&file, line, column)?;
            let (range, in_expression) = if path.ends_with(".html") {
                (in_html(&file, start, &shown)?, false)
            } else {
                in_jsx(path, &file, start, &shown)?
            };
            Some(Self { path: path.clone(), file, range, in_expression })
        })
    }

    /// The whole file, with `text` in place. Whatever `text` holds, it stays text.
    pub fn replaced(&self, text: &str) -> String {
        let text = collapse(text);
        let written = if self.in_expression {
            crate::unit::quote(&text)
        } else {
            let quote = self.file[..self.range.start].chars().next_back().filter(|before| matches!(before, '"' | '\''));
            let escape = |character| match character {
                '&' => "&amp;".to_owned(),
                '<' => "&lt;".to_owned(),
                '>' => "&gt;".to_owned(),
                _ if matches!(character, '{' | '}') || Some(character) == quote => {
                    format!("&#{};", u32::from(character))
                }
                _ => character.to_string(),
            };
            text.chars().map(escape).collect()
        };
        [&self.file[..self.range.start], &written, &self.file[self.range.end..]].concat()
    }
}

fn collapse(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

fn offset_of(file: &str, line: usize, column: usize) -> Option<usize> {
    let line_start: usize = file.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
    let mut units = 1;
    let (offset, _) = file[line_start..].char_indices().find(|(_, character)| {
        units += character.len_utf16();
        units > column
    })?;
    Some(line_start + offset)
}

/// `range` without the space around it, if it reads as `shown`.
fn matching(file: &str, range: Range<usize>, shown: &str) -> Option<Range<usize>> {
    let written = &file[range.clone()];
    let start = range.start + written.len() - written.trim_ascii_start().len();
    (collapse(&decode_html_entities(written)) == shown).then(|| start..start + written.trim_ascii().len())
}

fn in_html(file: &str, start: usize, shown: &str) -> Option<Range<usize>> {
    let found = std::cell::RefCell::new(None);
    let mut text_start = None;
    let first_text = lol_html::doc_text!(|chunk| {
        let place = chunk.source_location().bytes();
        let begun = *text_start.get_or_insert(place.start);
        if chunk.last_in_text_node() {
            text_start = None;
            let range = start + begun..start + place.end;
            if !file[range.clone()].trim_ascii().is_empty() {
                found.borrow_mut().get_or_insert(range);
            }
        }
        Ok(())
    });
    lol_html::rewrite_str(
        &file[start..],
        lol_html::RewriteStrSettings::new().append_document_content_handler(first_text),
    )
    .ok()?;
    matching(file, found.into_inner()?, shown)
}

fn in_jsx(path: &WorkspacePath, file: &str, start: usize, shown: &str) -> Option<(Range<usize>, bool)> {
    let search = || {
        let allocator = Allocator::default();
        let mut search = Search { file, start, shown, found: None };
        search.visit_program(&Parser::new(&allocator, file, script::module_type(path)).parse().program);
        Ok(search.found)
    };
    script::on_own_stack(path, file, search).ok()?
}

struct Search<'s> {
    file: &'s str,
    start: usize,
    shown: &'s str,
    found: Option<(Range<usize>, bool)>,
}

impl<'a> Visit<'a> for Search<'_> {
    fn visit_jsx_element(&mut self, element: &JSXElement<'a>) {
        if element.span.start as usize != self.start {
            return walk::walk_jsx_element(self, element);
        }
        let range = |span: Span| span.start as usize..span.end as usize;
        let written = |span| Some((matching(self.file, range(span), self.shown)?, false));
        let children = element.children.iter().filter_map(|child| match child {
            JSXChild::Text(text) => written(text.span),
            JSXChild::ExpressionContainer(container) => match &container.expression {
                JSXExpression::StringLiteral(literal) if collapse(&literal.value) == self.shown => {
                    Some((range(literal.span), true))
                }
                _ => None,
            },
            _ => None,
        });
        let is_component = element.opening_element.name.to_string().starts_with(char::is_uppercase);
        let props =
            element.opening_element.attributes.iter().filter(|_| is_component).filter_map(
                |attribute| match attribute {
                    JSXAttributeItem::Attribute(attribute) => match &attribute.value {
                        Some(JSXAttributeValue::StringLiteral(literal)) => written(literal.span.shrink(1)),
                        _ => None,
                    },
                    JSXAttributeItem::SpreadAttribute(_) => None,
                },
            );
        let (children, props): (Vec<_>, Vec<_>) = (children.collect(), props.collect());
        // Of two that read the same, either could be the one on the page.
        self.found = [children, props]
            .into_iter()
            .find(|all| !all.is_empty())
            .filter(|all| all.len() == 1)
            .and_then(|mut all| all.pop());
    }
}
