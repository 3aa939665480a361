//! Chromium restyles the whole page when a sheet with a layer or a registered property changes, and otherwise only
//! what the changed rules match. So a page gets those rules apart from its ordinary ones.

use cssparser::{Parser, Token};

/// Each piece adds to the cost of matching an element.
const MAX_PIECES: usize = 8;

/// One after another, as sheets of their own, they mean what `css` does.
pub fn sheet_pieces(css: &str) -> Vec<&str> {
    let (parser, mut starts, mut was_ordinary) = (&mut Parser::new(css), vec![0], None);
    loop {
        parser.skip_whitespace();
        let start = parser.position().byte_index();
        let Ok(mut token) = parser.next().cloned() else { break };
        let name = if let Token::AtKeyword(name) = &token { Some(name.to_ascii_lowercase()) } else { None };
        // One reaches only to the end of its sheet, and the other could come to count though it is too late.
        if name.as_deref() == Some("namespace") || (name.as_deref() == Some("import") && was_ordinary.is_some()) {
            return vec![css];
        }
        while token != Token::CurlyBracketBlock
            && (token != Token::Semicolon || name.is_none())
            && let Ok(next) = parser.next()
        {
            token = next.clone();
        }
        let is_ordinary = matches!(name.as_deref(), None | Some("media" | "supports" | "container"));
        if token == Token::CurlyBracketBlock && was_ordinary.replace(is_ordinary) == Some(!is_ordinary) {
            starts.push(start);
        }
    }
    starts.truncate(MAX_PIECES);
    starts.push(css.len());
    starts.array_windows().map(|&[start, end]| &css[start..end]).collect()
}
