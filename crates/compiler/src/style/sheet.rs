//! Reads a style sheet: brings in its imports, points its URLs at the app's files, and sorts its
//! rules into plain ones and those that need Tailwind.

use std::{ops::Range, sync::Arc};

use cssparser::{ParseError, Parser, Token};
use flect_packages::Unpacked;
use flect_protocol::{Diagnostic, DiagnosticKind, File, WorkspacePath};

use super::{
    mask::{Mask, TAILWIND_RULES},
    tailwind,
};
use crate::{
    classes::Classes,
    files::{Files, Found},
    resolve::{self, Way},
    unit::{quote, source_text},
};

const MAX_DEPTH: usize = 64;
const MAX_IMPORTS: usize = 1000;

#[derive(Default)]
pub(super) struct Sheet {
    runs: Vec<Run>,
    uses_tailwind: bool,
    calls_theme: bool,
    /// The Tailwind that it needs, if any, and what that is given.
    pub tailwind: Option<(Arc<Unpacked>, Mask)>,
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
    files: &'a Files,
    path: &'a WorkspacePath,
    text: &'a str,
    /// The files that import it, to stop a cycle.
    importers: &'a [&'a WorkspacePath],
    rewrites: Vec<(Range<usize>, String)>,
    for_tailwind: bool,
}

impl Sheet {
    pub fn read(files: &Files, path: &WorkspacePath) -> Result<Self, Diagnostic> {
        let fault = |kind, message: String| Diagnostic::error(kind, message).in_file(path);
        let (_, file) = files.find(path).ok_or_else(|| fault(DiagnosticKind::Link, format!("Cannot find {path}.")))?;
        let mut sheet = Self::default();
        sheet.include(files, path, &file, &[])?;
        if sheet.uses_tailwind
            || (sheet.calls_theme && files.project.dependencies.manifest.wanted("tailwindcss").is_some())
        {
            let package = tailwind::package(files).map_err(|why| fault(DiagnosticKind::Package, why))?;
            let mask = if tailwind::is_legacy(&package) { sheet.masked_for_legacy(files) } else { sheet.masked() };
            sheet.tailwind = (sheet.uses_tailwind || tailwind::is_legacy(&package)).then_some((package, mask));
        }
        Ok(sheet)
    }

    pub fn is_current(&self, files: &Files) -> bool {
        self.files.iter().all(|(path, id)| {
            files.find(path).or_else(|| files.find_ignored(path)).is_some_and(|(_, file)| file.id == *id)
        }) && self.lookups.iter().all(|(folder, url, id)| files.url(folder, url).map(|(_, file)| file.id) == *id)
    }

    pub fn as_plain(&self) -> String {
        self.runs.iter().map(|run| run.text.as_str()).collect()
    }

    fn masked_for_legacy(&mut self, files: &Files) -> Mask {
        let config = tailwind::legacy_config(files);
        self.files.extend(config.iter().map(|(path, file)| (path.clone(), file.id)));
        Mask::for_legacy(&self.as_plain(), &config.as_ref().map(|(_, file)| file.text()).unwrap_or_default())
    }

    fn masked(&self) -> Mask {
        let mut mask = Mask::default();
        self.runs.iter().for_each(|run| mask.add(&run.text, run.for_tailwind));
        mask
    }

    /// Tailwind gives no location, but quotes what it did not understand.
    pub fn blame(&self, files: &Files, fault: Diagnostic) -> Diagnostic {
        let Some(quoted) = fault.message.split('`').nth(1).map(str::to_owned) else { return fault };
        let found = self.files.iter().find_map(|(path, _)| {
            let text = files.known(path)?.1.text().into_owned();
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
        files: &Files,
        path: &WorkspacePath,
        file: &File,
        importers: &[&WorkspacePath],
    ) -> Result<(), Diagnostic> {
        let text = source_text(path, file)?;
        self.files.push((path.clone(), file.id));
        self.variables.scan_variables(&text);
        let mut reading = Reading { files, path, text: &text, importers, rewrites: Vec::new(), for_tailwind: false };
        let parser = &mut Parser::new(&text);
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
        if crate::script::bracket_depth(statement) > MAX_DEPTH {
            return Err(reading.fault(start, &format!("Rules are nested more than {MAX_DEPTH} deep.")));
        }
        let is_legacy = || tailwind::package(reading.files).is_ok_and(|package| tailwind::is_legacy(&package));
        let is_tailwind = url.split('/').next() == Some("tailwindcss") && !is_legacy();
        // As in Vite, the extension may be left out, and a name that is no file here is a package's.
        let mut candidates = [url.to_string(), format!("{url}.css")].into_iter().filter(|_| !is_tailwind);
        let mut found = candidates.find_map(|url| self.look_up(reading, &url));
        if found.is_none() && !is_tailwind && resolve::may_be_packaged_sheet(reading.files, &url) {
            let import = |url: &str| resolve::import_now(reading.files, reading.path, url, Way::Style);
            let source = import(&url).or_else(|fault| import(&format!("{url}.css")).map_err(|_| fault));
            let source = source.map_err(|fault| {
                if fault.path.is_some() { fault } else { fault.at_offset(reading.path, reading.text, start) }
            })?;
            found = source.path().filter(|path| path.ends_with(".css")).and_then(|path| reading.files.find(path));
        }
        match &found {
            Some((path, _)) if reading.importers.contains(&path) || path == reading.path => {}
            Some(_) if reading.importers.len() > MAX_DEPTH || self.files.len() > MAX_IMPORTS => {
                return Err(reading.fault(start, "The style sheet has too many imports."));
            }
            Some((path, file)) => {
                blocks.iter().for_each(|opening| self.push(opening.clone(), true));
                self.include(reading.files, path, file, &[reading.importers, &[reading.path]].concat())?;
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
                    let calls = |is_meant: fn(&str) -> bool| matches!(&token, Token::Function(name) if is_meant(name));
                    self.calls_theme |= calls(|name| name == "theme" || name == "screen");
                    reading.for_tailwind |= calls(|name| name == "theme" || name.starts_with("--"));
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
                let address = quote(&(reading.files.address(&path, &file) + fragment));
                reading.rewrites.push((start..parser.position().byte_index(), format!("url({address})")));
            }
        }
    }

    fn look_up(&mut self, reading: &Reading, url: &str) -> Option<Found> {
        if resolve::is_remote(url) {
            return None;
        }
        let (files, folder) = (reading.files, reading.path.folder());
        let found = files.url(folder, url);
        self.lookups.push((folder.to_owned(), url.to_owned(), found.as_ref().map(|(_, file)| file.id)));
        let aliased = || match resolve::target(files, folder, url.split(['?', '#']).next()?) {
            Ok(resolve::Target::Own(path)) => {
                files.known(&path).inspect(|(path, file)| self.files.push((path.clone(), file.id)))
            }
            _ => None,
        };
        found.or_else(|| url.starts_with(['@', '~']).then(aliased)?)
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
fn argument<'i>(parser: &mut Parser<'i>, function: &str) -> Option<&'i str> {
    parser.try_parse(|parser| parser.expect_function_matching(function)).ok()?;
    parser.parse_nested_block(|parser| Ok::<_, ParseError<()>>(rest(parser))).ok()
}

/// Consumes the rest of a statement, and returns it without its semicolon.
fn rest<'i>(parser: &mut Parser<'i>) -> &'i str {
    let start = parser.position();
    while parser.next().is_ok_and(|token| *token != Token::Semicolon) {}
    parser.slice_from(start).trim_end_matches(';').trim()
}
