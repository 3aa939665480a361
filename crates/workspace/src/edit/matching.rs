//! Finds an edit's `old` text in a file.
//!
//! Line ends, indentation, trailing space and typographic quotes are forgiven, because a model
//! cannot reliably see them. Nothing else is: a guess that lands in the wrong place is worse than a miss.

use std::ops::Range;

use flect_protocol::{
    Problem, Result, WorkspacePath,
    limits::{MAX_MATCH_CHARS, shorten},
    redact,
};

use super::{quotes, style};

const MAX_SHOWN_LINES: usize = 12;

pub(super) fn replace(path: &WorkspacePath, text: &str, old: &str, new: &str, all: bool) -> Result<String> {
    let mut places = occurrences(text, old, all);
    if places.is_empty() {
        places = loose_occurrences(text, old, all);
    }
    if places.is_empty() {
        return Err(Problem::not_found(
            format!(
                "The `old` text is not in {path}, so nothing was written. The closest lines are:\n{}",
                closest_lines(text, old)
            ),
            "Copy `old` from the file as it is now.",
        ));
    }
    if places.len() > 1 && !all {
        let shown = places
            .iter()
            .take(MAX_SHOWN_LINES)
            .map(|place| numbered(text, text[..place.start].matches('\n').count(), 1));
        return Err(Problem::invalid(
            format!(
                "The `old` text is in {path} {} times, so nothing was written:\n{}",
                places.len(),
                shown.collect::<Vec<_>>().join("\n")
            ),
            "Add a neighbouring line to `old`, or set `all` to true.",
        ));
    }
    let file_style = style::Style::of(text);
    let (mut result, mut done) = (String::new(), 0);
    for mut place in places {
        // Two neighbours can both claim the space between them.
        place.start = place.start.max(done);
        // Never part a carriage return from its line feed.
        if text[place.start..].starts_with('\n') && text[done..place.start].ends_with('\r') {
            place.start -= 1;
        }
        result.push_str(&text[done..place.start]);
        result.push_str(&file_style.adapt(new, old, &text[place.clone()]));
        done = place.end;
    }
    Ok(result + &text[done..])
}

/// Unless all are wanted, places that overlap count too: either could be the one that was meant.
fn occurrences(text: &str, needle: &str, all: bool) -> Vec<Range<usize>> {
    let mut places: Vec<_> = text.match_indices(needle).map(|(start, _)| start..start + needle.len()).collect();
    if let ([only], false) = (places.as_slice(), all) {
        let from = text.ceil_char_boundary(only.start + 1);
        places.extend(text[from..].find(needle).map(|offset| from + offset..from + offset + needle.len()));
    }
    places
}

fn loose_occurrences(text: &str, old: &str, all: bool) -> Vec<Range<usize>> {
    let (plain_text, origins) = normalise(text);
    let (plain_old, _) = normalise(old);
    if plain_old.trim().is_empty() {
        return Vec::new();
    }
    let blank = [' ', '\t'];
    let (indented, padded) = (old.starts_with(blank) && !plain_old.starts_with('\n'), old.ends_with(blank));
    occurrences(&plain_text, &plain_old, all)
        .into_iter()
        .filter_map(|place| {
            let last = origins[place.end - 1];
            let (mut start, mut end) = (origins[place.start], text.ceil_char_boundary(last + 1));
            // Space at either end of `old` belongs to the match, so the file must have a gap there too.
            if indented {
                start = text[..start].trim_end_matches(blank).len();
                (start == 0 || text[start..].starts_with(blank) || text[..start].ends_with('\n')).then_some(())?;
            }
            if padded {
                let rest = &text[end..];
                (rest.is_empty() || rest.starts_with(char::is_whitespace) || text[..end].ends_with('\n'))
                    .then_some(())?;
                end = text.len() - rest.trim_start_matches(blank).len();
            }
            Some(start..end)
        })
        .collect()
}

/// The text without what is forgiven, and for each of its bytes the offset that it came from.
fn normalise(text: &str) -> (String, Vec<usize>) {
    let (mut plain, mut origins, mut offset) = (String::new(), Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let start = offset + line.len() - line.trim_ascii_start().len();
        let newline = line.ends_with('\n').then(|| (offset + line.len() - 1, '\n'));
        for (origin, character) in line.trim_ascii().char_indices().map(|(index, c)| (start + index, c)).chain(newline)
        {
            plain.push(quotes::straighten(character));
            origins.resize(plain.len(), origin);
        }
        offset += line.len();
    }
    (plain, origins)
}

fn closest_lines(text: &str, old: &str) -> String {
    let wanted: Vec<String> =
        old.trim().lines().take(MAX_SHOWN_LINES).map(|line| shorten(line.trim(), MAX_MATCH_CHARS)).collect();
    let lines: Vec<String> = text.lines().take(20_000).map(|line| shorten(line.trim(), MAX_MATCH_CHARS)).collect();
    let likeness = |start: &usize| {
        let pairs = lines[*start..].iter().zip(&wanted);
        (pairs.map(|(line, wanted)| strsim::sorensen_dice(line, wanted) * wanted.len() as f64).sum::<f64>() * 100.0)
            as u64
    };
    numbered(text, (0..lines.len()).rev().max_by_key(likeness).unwrap_or_default(), wanted.len().max(1))
}

fn numbered(text: &str, first_index: usize, count: usize) -> String {
    let text = redact(text);
    let lines = text.lines().enumerate().skip(first_index).take(count);
    lines
        .map(|(index, line)| format!("{}: {}", index + 1, shorten(line, MAX_MATCH_CHARS)))
        .collect::<Vec<_>>()
        .join("\n")
}
