//! Makes new text follow the file that it goes into.

use std::collections::HashMap;

use super::quotes;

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
        let new = quotes::as_in(found, old, new);
        let own_unit = indent_unit(&new).or(indent_unit(old));
        // How each indentation in the edit really reads in the file.
        let last = old.matches('\n').count();
        let shows_indent = |index: usize, line: &str| {
            let is_indented = line.starts_with([' ', '\t']);
            if line.trim().is_empty() { is_indented && index == last } else { is_indented || index > 0 }
        };
        let known: HashMap<&str, &str> = old
            .split('\n')
            .zip(found.split('\n'))
            .enumerate()
            .filter(|(index, (line, _))| shows_indent(*index, line))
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

fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The commonest step by which one line is indented further than its neighbour.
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
    let steps = indents.windows(2).filter_map(|pair| pair[1].strip_prefix(pair[0]).or(pair[0].strip_prefix(pair[1])));
    for step in steps.filter(|step| step.starts_with(' ')) {
        *counts.entry(step).or_default() += 1;
    }
    counts.into_iter().max_by_key(|(step, count)| (*count, std::cmp::Reverse(step.len()))).map(|(step, _)| step)
}
