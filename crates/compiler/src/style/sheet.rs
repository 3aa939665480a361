//! Reads a style sheet: brings in its imports, points its URLs at the app's files, and sorts its
//! rules into plain ones and those that need Tailwind.

use std::ops::Range;

use cssparser::{ParseError, Parser, ParserInput, Token};
use flect_protocol::{Diagnostic, DiagnosticKind, File, Tree, WorkspacePath};

use crate::{
    classes::Classes,
    resolve,
    unit::{quote, source_text},
};

const TAILWIND_RULES: [&str; 10] =
    ["apply", "config", "custom-variant", "plugin", "reference", "source", "tailwind", "theme", "utility", "variant"];
/// Of the rules that have no block, Tailwind keeps only a few kinds, and a layer is one.
const MARKER: &str = "@layer flect-plain-";
const MAX_DEPTH: usize = 64;
const MAX_IMPORTS: usize = 1000;

#[derive(Default)]
pub(super) struct Sheet {
    runs: Vec<Run>,
    pub uses_tailwind: bool,
    pub variables: Classes,
    /// Each URL that was looked up, by folder and text, and what it then named.
    lookups: Vec<(String, String, Option<[u8; 20]>)>,
    files: Vec<(WorkspacePath, [u8; 20])>,
}

struct Run {
    text: String,
    for_tailwind: bool,
}

/// One file being read.
struct Reading<'a> {
    tree: &'a Tree,
    path: &'a WorkspacePath,
    text: &'a str,
    /// The files that import it, to stop a cycle.
    importers: &'a [&'a WorkspacePath],
    rewrites: Vec<(Range<usize>, String)>,
    for_tailwind: bool,
}

impl Sheet {
    pub fn read(tree: &Tree, path: &WorkspacePath) -> Result<Self, Diagnostic> {
        let mut sheet = Self::default();
        sheet.include(tree, path, &tree[path], &[])?;
        Ok(sheet)
    }

    pub fn is_current(&self, tree: &Tree) -> bool {
        self.files.iter().all(|(path, id)| tree.get(path).is_some_and(|file| file.id == *id))
            && self
                .lookups
                .iter()
                .all(|(folder, url, id)| resolve::url(tree, folder, url).map(|(_, file)| file.id) == *id)
    }

    pub fn as_plain(&self) -> String {
        self.runs.iter().map(|run| run.text.as_str()).collect()
    }

    pub fn for_tailwind(&self) -> String {
        let runs = self.runs.iter().enumerate();
        runs.map(|(index, run)| if run.for_tailwind { run.text.clone() } else { format!("\n{MARKER}{index};\n") })
            .collect()
    }

    /// Tailwind's output, with the plain rules back where their markers are.
    pub fn with_plain_rules(&self, output: &str) -> String {
        let mut parts = output.split(MARKER);
        let mut text = parts.next().unwrap_or_default().to_owned();
        for (index, rest) in parts.filter_map(|part| part.split_once(';')) {
            text.extend(index.parse().ok().and_then(|index: usize| self.runs.get(index)).map(|run| run.text.as_str()));
            text.push_str(rest);
        }
        text
    }

    /// Tailwind gives no location, but quotes what it did not understand.
    pub fn blame(&self, tree: &Tree, fault: Diagnostic) -> Diagnostic {
        let Some(quoted) = fault.message.split('`').nth(1).map(str::to_owned) else { return fault };
        let found = self.files.iter().find_map(|(path, _)| {
            let text = tree.get(path)?.text();
            let is_word = |character: char| character.is_alphanumeric() || character == '-';
            let stands_alone = |offset: &usize| {
                !text[..*offset].ends_with(is_word) && !text[offset + quoted.len()..].starts_with(is_word)
            };
            text.match_indices(&quoted)
                .map(|(offset, _)| offset)
                .find(stands_alone)
                .map(|offset| fault.clone().at_offset(path, &text, offset))
        });
        found.unwrap_or(fault)
    }

    fn include(
        &mut self,
        tree: &Tree,
        path: &WorkspacePath,
        file: &File,
        importers: &[&WorkspacePath],
    ) -> Result<(), Diagnostic> {
        let text = source_text(path, file)?;
        self.files.push((path.clone(), file.id));
        self.variables.scan_variables(&text);
        let mut reading = Reading { tree, path, text: &text, importers, rewrites: Vec::new(), for_tailwind: false };
        let mut input = ParserInput::new(&text);
        let parser = &mut Parser::new(&mut input);
        while !parser.is_exhausted() {
            parser.skip_whitespace();
            let start = parser.position().byte_index();
            if parser.try_parse(|parser| keyword(parser, "import")).is_ok() {
                self.import(&mut reading, parser, start, Vec::new())?;
            } else if parser.try_parse(|parser| keyword(parser, "reference")).is_ok() {
                // Tailwind learns the theme and utilities in this block, and writes none of it.
                self.uses_tailwind = true;
                self.import(&mut reading, parser, start, vec!["@media reference {".into()])?;
            } else {
                self.scan(&mut reading, parser, 0)?;
                let rule = reading.take(start..parser.position().byte_index());
                self.push(rule, std::mem::take(&mut reading.for_tailwind));
            }
        }
        Ok(())
    }

    /// `blocks` are the openings of the rules that go around what is imported.
    fn import(
        &mut self,
        reading: &mut Reading,
        parser: &mut Parser,
        start: usize,
        mut blocks: Vec<String>,
    ) -> Result<(), Diagnostic> {
        let url = parser.expect_url_or_string().map_err(|_| reading.fault(start, "@import needs a quoted path."))?;
        if parser.try_parse(|parser| parser.expect_ident_matching("layer")).is_ok() {
            blocks.push("@layer {".into());
        }
        blocks.extend(argument(parser, "layer").map(|name| format!("@layer {name} {{")));
        blocks.extend(argument(parser, "supports").map(|condition| format!("@supports ({condition}) {{")));
        let media = rest(parser);
        if media.contains(['{', '@']) && !media.contains("source(") {
            return Err(reading.fault(start, "This import needs a semicolon at its end."));
        }
        if !media.is_empty() {
            blocks.push(format!("@media {media} {{"));
        }
        let statement = &reading.text[start..parser.position().byte_index()];
        let is_tailwind = url.split('/').next() == Some("tailwindcss");
        // As in Vite, the extension may be left out.
        let local = url.strip_prefix("@/").map_or_else(|| url.to_string(), |rest| format!("/src/{rest}"));
        let mut candidates = [local.clone(), local + ".css"].into_iter().filter(|_| !is_tailwind);
        match candidates.find_map(|url| self.look_up(reading, &url)) {
            Some((path, _)) if reading.importers.contains(&path) || path == reading.path => {}
            Some(_) if reading.importers.len() > MAX_DEPTH || self.files.len() > MAX_IMPORTS => {
                return Err(reading.fault(start, "The style sheet has too many imports."));
            }
            Some((path, file)) => {
                blocks.iter().for_each(|opening| self.push(opening.clone(), true));
                self.include(reading.tree, path, file, &[reading.importers, &[reading.path]].concat())?;
                blocks.iter().for_each(|_| self.push("}".into(), true));
            }
            None if resolve::is_remote(&url) => self.push(statement.to_owned(), false),
            None if is_tailwind => {
                self.uses_tailwind = true;
                self.push(format!("{};", statement.trim_end_matches(';')), true);
            }
            None => {
                return Err(Diagnostic {
                    kind: DiagnosticKind::Link,
                    ..reading.fault(start, &format!("Cannot find {url}."))
                });
            }
        }
        Ok(())
    }

    /// Reads one rule at the top level, and everything up to the closing bracket below it.
    fn scan(&mut self, reading: &mut Reading, parser: &mut Parser, depth: usize) -> Result<(), Diagnostic> {
        loop {
            parser.skip_whitespace();
            let start = parser.position().byte_index();
            let Ok(token) = parser.next().cloned() else { return Ok(()) };
            let mut url = None;
            match &token {
                Token::Semicolon if depth == 0 => return Ok(()),
                Token::UnquotedUrl(text) => url = Some(text.to_string()),
                Token::Function(name) if name.eq_ignore_ascii_case("url") => {
                    url = parser
                        .parse_nested_block(|parser| Ok::<_, ParseError<()>>(parser.expect_string()?.to_string()))
                        .ok();
                }
                Token::AtKeyword(name) if TAILWIND_RULES.contains(&&**name) => {
                    (reading.for_tailwind, self.uses_tailwind) = (true, true)
                }
                // Tailwind writes a theme's keyframes only if it sees them used.
                Token::Ident(name) if name.starts_with("animation") => reading.for_tailwind = true,
                Token::CloseCurlyBracket => return Err(reading.fault(start, "This } closes nothing.")),
                Token::BadString(_) => return Err(reading.fault(start, "This string is not closed.")),
                Token::Function(_) | Token::CurlyBracketBlock | Token::ParenthesisBlock | Token::SquareBracketBlock => {
                    reading.for_tailwind |=
                        matches!(&token, Token::Function(name) if &**name == "theme" || name.starts_with("--"));
                    if depth == MAX_DEPTH {
                        return Err(reading.fault(start, &format!("Rules are nested more than {MAX_DEPTH} deep.")));
                    }
                    let mut inner_end = 0;
                    let mut outcome = Ok(());
                    let _ = parser.parse_nested_block(|parser| {
                        outcome = self.scan(reading, parser, depth + 1);
                        inner_end = parser.position().byte_index();
                        Ok::<_, ParseError<()>>(())
                    });
                    outcome?;
                    if parser.position().byte_index() == inner_end {
                        return Err(reading.fault(start, "This bracket is not closed."));
                    }
                    if depth == 0 && token == Token::CurlyBracketBlock {
                        return Ok(());
                    }
                }
                _ => {}
            }
            if let Some(url) = url
                && let Some((path, file)) = self.look_up(reading, &url)
            {
                let fragment = url.find('#').map_or("", |index| &url[index..]);
                let address = quote(&(resolve::address(path, file) + fragment));
                reading.rewrites.push((start..parser.position().byte_index(), format!("url({address})")));
            }
        }
    }

    fn look_up<'a>(&mut self, reading: &Reading<'a>, url: &str) -> Option<(&'a WorkspacePath, &'a File)> {
        if resolve::is_remote(url) {
            return None;
        }
        let found = resolve::url(reading.tree, reading.path.folder(), url);
        self.lookups.push((reading.path.folder().to_owned(), url.to_owned(), found.map(|(_, file)| file.id)));
        found
    }

    fn push(&mut self, mut text: String, for_tailwind: bool) {
        text.push('\n');
        match self.runs.last_mut().filter(|run| run.for_tailwind == for_tailwind) {
            Some(run) => run.text.push_str(&text),
            None => self.runs.push(Run { text, for_tailwind }),
        }
    }
}

impl Reading<'_> {
    /// A stretch of the file, with the rewrites made so far.
    fn take(&mut self, range: Range<usize>) -> String {
        let (mut text, mut done) = (String::new(), range.start);
        for (place, replacement) in self.rewrites.drain(..) {
            text.extend([&self.text[done..place.start], &replacement]);
            done = place.end;
        }
        text + &self.text[done..range.end]
    }

    fn fault(&self, offset: usize, message: &str) -> Diagnostic {
        Diagnostic::error(DiagnosticKind::Compile, message).at_offset(self.path, self.text, offset)
    }
}

fn keyword(parser: &mut Parser, name: &str) -> Result<(), ()> {
    matches!(parser.next(), Ok(Token::AtKeyword(found)) if found.eq_ignore_ascii_case(name)).then_some(()).ok_or(())
}

/// Consumes a call of `function`, if one comes next, and returns what is between its brackets.
fn argument<'i>(parser: &mut Parser<'i, '_>, function: &str) -> Option<&'i str> {
    parser.try_parse(|parser| parser.expect_function_matching(function)).ok()?;
    parser.parse_nested_block(|parser| Ok::<_, ParseError<()>>(rest(parser))).ok()
}

/// Consumes the rest of a statement, and returns it without its semicolon.
fn rest<'i>(parser: &mut Parser<'i, '_>) -> &'i str {
    let start = parser.position();
    while parser.next().is_ok_and(|token| *token != Token::Semicolon) {}
    parser.slice_from(start).trim_end_matches(';').trim()
}
