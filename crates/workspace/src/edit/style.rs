//! Makes new text follow the file that it goes into.

use std::collections::HashMap;

pub(super) fn straighten(character: char) -> char {
    match character {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        other => other,
    }
}

pub(super) fn with_line_ends_of(file: &str, text: &str) -> String {
    if file.contains('\n') { Style::of(file).with_line_ends(text) } else { text.to_owned() }
}

pub(super) struct Style<'a> {
    crlf: bool,
    /// One level of indentation, if the file has any.
    unit: Option<&'a str>,
}

impl<'a> Style<'a> {
    pub fn of(file: &'a str) -> Self {
        Self { crlf: file.matches("\r\n").count() * 2 > file.matches('\n').count(), unit: indent_unit(file) }
    }

    /// `new`, as it should read where the file has `found` and the edit said `old`.
    pub fn adapt(&self, new: &str, old: &str, found: &str) -> String {
        let new = with_quotes_of(found, old, new);
        let own_unit = indent_unit(&new).or(indent_unit(old));
        // How each indentation in the edit really reads in the file.
        let known: HashMap<&str, &str> = old
            .split('\n')
            .zip(found.split('\n'))
            .enumerate()
            .filter(|(index, (line, _))| line.starts_with([' ', '\t']) || (*index > 0 && !line.trim().is_empty()))
            .map(|(_, (line, real))| (indent(line), indent(real)))
            .collect();
        let is_tab = |unit: &str| unit == "\t";
        let misread = known.iter().any(|(written, real)| written != real);
        let units = own_unit.zip(self.unit).filter(|(own, file)| misread || is_tab(own) != is_tab(file));

        let lines = new.split('\n').enumerate().map(|(index, line)| {
            let written = indent(line);
            let continues_a_line = index == 0 && !old.starts_with([' ', '\t']);
            if continues_a_line || (line.trim().is_empty() && written.is_empty()) {
                return line.to_owned();
            }
            let base =
                known.iter().filter(|(prefix, _)| written.starts_with(**prefix)).max_by_key(|(prefix, _)| prefix.len());
            let (prefix, real) = base.map_or(("", ""), |(prefix, real)| (*prefix, *real));
            let deeper = &written[prefix.len()..];
            let deeper = units.map_or_else(|| deeper.to_owned(), |(own, file)| deeper.replace(own, file));
            format!("{real}{deeper}{}", &line[written.len()..])
        });
        self.with_line_ends(&lines.collect::<Vec<_>>().join("\n"))
    }

    fn with_line_ends(&self, text: &str) -> String {
        let text = text.replace("\r\n", "\n");
        if self.crlf { text.replace('\n', "\r\n") } else { text }
    }
}

/// Puts back the file's own quotes where the edit only misread them: a straightened apostrophe could end a string.
fn with_quotes_of(found: &str, old: &str, new: &str) -> String {
    let is_quote = |character: &char| matches!(straighten(*character), '\'' | '"');
    let real_quotes = found.chars().filter(is_quote);
    let mut result = new.to_owned();
    for ((at, written), real) in old.char_indices().filter(|(_, character)| is_quote(character)).zip(real_quotes) {
        if written != real {
            let before = old[..at].chars().next_back().map(String::from).unwrap_or_default();
            let after = old[at + written.len_utf8()..].chars().next().map(String::from).unwrap_or_default();
            // The neighbours tell this quote from the others; one of them may be part of the change.
            let contexts = [(before.as_str(), after.as_str()), (before.as_str(), ""), ("", after.as_str())];
            let unique = contexts
                .into_iter()
                .map(|(before, after)| (format!("{before}{written}{after}"), format!("{before}{real}{after}")));
            if let Some((from, to)) = unique.into_iter().find(|(from, _)| result.contains(from)) {
                result = result.replacen(&from, &to, 1);
            }
        }
    }
    result
}

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The commonest step by which one line is indented further than the one before.
fn indent_unit(text: &str) -> Option<&str> {
    // The lines of a block comment are aligned, not indented.
    let indents: Vec<&str> =
        text.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('*')).map(indent).collect();
    if indents.iter().filter(|indent| indent.starts_with('\t')).count()
        > indents.iter().filter(|indent| indent.starts_with(' ')).count()
    {
        return Some("\t");
    }
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for step in indents.windows(2).filter_map(|pair| pair[1].strip_prefix(pair[0])).filter(|step| step.starts_with(' '))
    {
        *counts.entry(step).or_default() += 1;
    }
    counts.into_iter().max_by_key(|(step, count)| (*count, std::cmp::Reverse(step.len()))).map(|(step, _)| step)
}
