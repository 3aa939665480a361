//! Names a new app after the first thing that was asked of it.

const MAX_NAME_WORDS: usize = 4;

/// "Build me a habit tracker with streaks" names the app "Habit tracker".
pub(super) fn name_from(message: &str) -> Option<String> {
    const OPENINGS: [&str; 19] = [
        "please", "can", "could", "you", "i", "i'd", "want", "need", "would", "like", "build", "make", "create", "me",
        "a", "an", "the", "simple", "my",
    ];
    const JOINS: [&str; 10] = ["with", "that", "which", "where", "for", "to", "so", "and", "in", "of"];
    let is_in = |list: &[&str], word: &str| list.contains(&word.to_lowercase().as_str());
    let words = message
        .split(['.', ',', ':', ';', '!', '?', '\n'])
        .next()?
        .split_whitespace()
        .skip_while(|word| is_in(&OPENINGS, word));
    let words = words.enumerate().take_while(|(index, word)| *index == 0 || !is_in(&JOINS, word)).take(MAX_NAME_WORDS);
    let name = flect_protocol::limits::shorten(&words.map(|(_, word)| word).collect::<Vec<_>>().join(" "), 40);
    let mut letters = name.chars();
    Some(letters.next()?.to_uppercase().chain(letters).collect())
}
