//! Hides from Tailwind what it has no use for, so that an edit to that does not start it.

use std::ops::Range;

use cssparser::{ParseError, Parser, Token};
use rustc_hash::FxHashSet;

pub(super) const TAILWIND_RULES: [&str; 11] = [
    "apply",
    "config",
    "custom-variant",
    "plugin",
    "reference",
    "screen",
    "source",
    "tailwind",
    "theme",
    "utility",
    "variant",
];
/// What else Tailwind 3 acts on.
const LEGACY_RULES: [&str; 4] = ["defaults", "layer", "responsive", "variants"];
const LEGACY_FUNCTIONS: [&str; 3] = ["config", "screen", "theme"];
/// A config with one of these may read any rule or value, itself or through a file of the app's.
const SIGNS_OF_READING: [&str; 6] = ["@apply", ".walk", "(\".", "('.", "from \".", "from '."];
const MARKER: &str = "flect-plain-";
/// Of the rules that have no block, Tailwind keeps only a few kinds, and a layer is one.
const BEFORE_RULES: &str = "@layer ";

#[derive(Default)]
pub(super) struct Mask {
    /// What Tailwind is given.
    pub input: String,
    hidden: Vec<String>,
    ends_hidden: bool,
}

impl Mask {
    /// Tailwind 3 gets all that is in a layer and each class that is applied, but none of their plain values.
    pub fn for_legacy(css: &str, config: &str) -> Self {
        if css.contains("@config") || SIGNS_OF_READING.iter().any(|sign| config.contains(sign)) {
            return Self { input: css.into(), ..Self::default() };
        }
        let lists = css.split("@apply").skip(1).filter_map(|rest| rest.split([';', '}']).next());
        let mut survey = Survey { css, applied: lists.flat_map(words).collect(), values: Vec::new() };
        let (mut mask, parser) = (Self::default(), &mut Parser::new(css));
        while !parser.is_exhausted() {
            let mut done = parser.position().byte_index();
            let is_needed = survey.statement(parser);
            for value in survey.values.drain(..).filter(|_| is_needed) {
                mask.add(&css[done..value.start], true);
                mask.input += &format!(" {MARKER}{}", mask.hidden.len());
                done = value.end;
                mask.hidden.push(css[value].trim().into());
            }
            mask.add(&css[done..parser.position().byte_index()], is_needed);
        }
        mask
    }

    /// What is not needed must be whole rules.
    pub fn add(&mut self, text: &str, is_needed: bool) {
        match self.hidden.last_mut() {
            _ if is_needed => self.input += text,
            Some(rules) if self.ends_hidden => *rules += text,
            _ => {
                self.input += &format!("\n{BEFORE_RULES}{MARKER}{};\n", self.hidden.len());
                self.hidden.push(text.into());
            }
        }
        self.ends_hidden = !is_needed;
    }

    /// Tailwind's output, with what was hidden back where its markers are.
    pub fn lift(&self, output: &str) -> String {
        let mut parts = output.split(MARKER);
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (index, mut rest) = part.split_at(part.bytes().take_while(u8::is_ascii_digit).count());
            if text.ends_with(BEFORE_RULES) {
                text.truncate(text.len() - BEFORE_RULES.len());
                rest = rest.strip_prefix(';').unwrap_or(rest);
            }
            text.extend(index.parse().ok().and_then(|index: usize| self.hidden.get(index)).map(String::as_str));
            text.push_str(rest);
        }
        text
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && !"-_".contains(it)).filter(|word| !word.is_empty())
}

/// It recurses, so it is given only text that `Sheet` has read.
struct Survey<'a> {
    css: &'a str,
    /// The words of the classes in every `@apply`.
    applied: FxHashSet<&'a str>,
    /// The plain values of the rule that is being read.
    values: Vec<Range<usize>>,
}

impl Survey<'_> {
    /// Reads a rule or a declaration, and says whether Tailwind 3 needs it.
    fn statement(&mut self, parser: &mut Parser) -> bool {
        let mut is_value =
            parser.try_parse(|parser| parser.expect_ident().map(drop).and_then(|()| parser.expect_colon())).is_ok();
        let (start, values_before) = (parser.position().byte_index(), self.values.len());
        let (mut end, mut is_needed, mut follows_dot) = (start, false, false);
        while let Ok(token) = parser.next().cloned() {
            match &token {
                Token::Semicolon => break,
                Token::CurlyBracketBlock => return self.block(parser) || is_needed,
                Token::AtKeyword(name) => {
                    is_needed |= TAILWIND_RULES.contains(&&**name) || LEGACY_RULES.contains(&&**name)
                }
                Token::Ident(name) if follows_dot => is_needed |= words(name).all(|word| self.applied.contains(word)),
                // Tailwind acts on `!important`, and reports a semicolon that is missing.
                Token::Delim('!') | Token::Colon => is_value = false,
                Token::Function(_) | Token::ParenthesisBlock | Token::SquareBracketBlock => {
                    is_needed |= matches!(&token, Token::Function(name) if LEGACY_FUNCTIONS.contains(&&**name));
                    is_needed |= self.block(parser);
                    self.values.truncate(values_before);
                }
                _ => {}
            }
            (end, follows_dot) = (parser.position().byte_index(), token == Token::Delim('.'));
        }
        // Some variants rewrite what Tailwind's own variables are in.
        if is_value && !is_needed && end > start && !self.css[start..end].contains("--tw-") {
            self.values.push(start..end);
        }
        is_needed
    }

    fn block(&mut self, parser: &mut Parser) -> bool {
        let mut is_needed = false;
        let _ = parser.parse_nested_block(|parser| {
            while !parser.is_exhausted() {
                is_needed |= self.statement(parser);
            }
            Ok::<_, ParseError<()>>(())
        });
        is_needed
    }
}
