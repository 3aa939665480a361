//! Collects the words that might be Tailwind classes. Tailwind itself decides which are.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

const MAX_CLASS_BYTES: usize = 300;

/// Only ever grows, in order, so that a style sheet can be given just the words that are new to it.
#[derive(Default)]
pub(crate) struct Classes(IndexSet<Box<str>, FxBuildHasher>);

impl Classes {
    pub fn scan(&mut self, text: &str) {
        for word in text.split_ascii_whitespace() {
            // Inside brackets anything goes, as in `before:content-['a,b']`. Outside, markup ends a class.
            let mut depth = 0_usize;
            let mut start = 0;
            for (index, byte) in word.bytes().enumerate() {
                match byte {
                    b'[' if !word[index + 1..].starts_with(['"', '\'', '{']) || word[..index].ends_with('-') => {
                        depth += 1
                    }
                    b']' if depth > 0 => depth -= 1,
                    b'"' | b'\'' | b'`' | b'<' | b'>' | b'=' | b'{' | b'}' | b';' | b',' | b'\\' if depth == 0 => {
                        self.add(&word[start..index]);
                        start = index + 1;
                    }
                    _ => {}
                }
            }
            self.add(&word[start..]);
        }
        self.scan_variables(text);
    }

    /// Tailwind writes only the theme variables that something uses.
    pub fn scan_variables(&mut self, text: &str) {
        let arguments = text.split("var(").skip(1).map(str::trim_start);
        for name in arguments.filter(|argument| argument.starts_with("--")) {
            self.add(
                name.split(|character: char| !character.is_alphanumeric() && !"-_".contains(character))
                    .next()
                    .unwrap_or(name),
            );
        }
    }

    pub fn extend(&mut self, other: &Self) {
        other.after(0).for_each(|word| self.add(word));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn after(&self, count: usize) -> impl Iterator<Item = &str> {
        self.0[count..].iter().map(|class| &**class)
    }

    fn add(&mut self, word: &str) {
        let plausible = word
            .starts_with(|first: char| first.is_ascii_lowercase() || first.is_ascii_digit() || "-!@*[".contains(first))
            && word.len() <= MAX_CLASS_BYTES
            && word.bytes().any(|byte| byte.is_ascii_lowercase());
        if plausible && !self.0.contains(word) {
            self.0.insert(word.into());
        }
    }
}
