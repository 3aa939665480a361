//! Puts back a file's own quotes where an edit only misread them: a straightened apostrophe could end a string.

pub(super) fn straighten(character: char) -> char {
    match character {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        other => other,
    }
}

struct Quote {
    offset: usize,
    mark: char,
    neighbours: [Option<char>; 2],
}

impl Quote {
    fn all_in(text: &str) -> Vec<Self> {
        let marks = text.char_indices().filter(|(_, mark)| matches!(straighten(*mark), '\'' | '"'));
        let quote = |(offset, mark): (usize, char)| {
            let neighbours = [text[..offset].chars().next_back(), text[offset..].chars().nth(1)];
            Self { offset, mark, neighbours }
        };
        marks.map(quote).collect()
    }

    /// Tells an opening quote, a closing one and an apostrophe apart.
    fn role(&self) -> (char, [bool; 2]) {
        (self.mark, self.neighbours.map(|neighbour| neighbour.is_some_and(char::is_alphanumeric)))
    }
}

/// `new`, as it should read where the file has `found` and the edit said `old`.
pub(super) fn as_in(found: &str, old: &str, new: &str) -> String {
    let readings: Vec<(Quote, char)> =
        Quote::all_in(old).into_iter().zip(Quote::all_in(found).into_iter().map(|real| real.mark)).collect();
    if readings.iter().all(|(written, real)| written.mark == *real) {
        return new.to_owned();
    }
    let quotes = Quote::all_in(new);
    let in_step = quotes.iter().map(Quote::role).eq(readings.iter().map(|(written, _)| written.role()));
    let (mut result, mut done) = (String::new(), 0);
    for (index, quote) in quotes.iter().enumerate() {
        result.push_str(&new[done..quote.offset]);
        result.push(if in_step { readings[index].1 } else { likely_mark(quote, &readings) });
        done = quote.offset + quote.mark.len_utf8();
    }
    result + &new[done..]
}

fn likely_mark(quote: &Quote, readings: &[(Quote, char)]) -> char {
    let agreed = |is_alike: &dyn Fn(&Quote) -> bool| {
        let mut marks = readings.iter().filter(|(written, _)| is_alike(written)).map(|(_, real)| *real);
        marks.next().filter(|first| marks.all(|mark| mark == *first))
    };
    // Only inside a word is it safe to curl a new quote: anywhere else it may be code.
    let is_safe = |mark: &char| *mark == straighten(*mark) || quote.role().1 == [true, true];
    agreed(&|written| written.mark == quote.mark && written.neighbours == quote.neighbours)
        .or_else(|| agreed(&|written| written.role() == quote.role()).filter(is_safe))
        .unwrap_or(quote.mark)
}
