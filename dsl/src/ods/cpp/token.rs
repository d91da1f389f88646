//! Splits C++ into tokens.

use std::ops::Range;

const PAIRS: [&str; 9] = ["::", "->", "==", "!=", "<=", ">=", "&&", "||", "<<"];

/// Where each token is. `>>` is two, because it also closes templates.
pub(super) fn tokens(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut end) = (Vec::new(), 0);
    loop {
        let rest = text[end..].trim_start();
        let Some(first) = rest.chars().next() else { return found };
        let start = text.len() - rest.len();
        let comment = match rest.get(..2) {
            Some("//") => Some(rest.find('\n')),
            Some("/*") => Some(rest[2..].find("*/").map(|at| at + 4)),
            _ => None,
        };
        end = start + comment.unwrap_or_else(|| length(first, rest)).unwrap_or(rest.len());
        if comment.is_none() {
            found.push(start..end);
        }
    }
}

/// `None` if the token takes all the text.
fn length(first: char, text: &str) -> Option<usize> {
    match first {
        '"' | '\'' => {
            let mut escaped = false;
            let closes = |c: char| {
                let closes = c == first && !escaped;
                escaped = c == '\\' && !escaped;
                closes
            };
            text[1..].find(closes).map(|at| at + 2)
        }
        '0'..='9' => {
            let is_sign = |at: usize, c| {
                matches!(c, '+' | '-') && text[..at].ends_with(['e', 'E']) && !text.starts_with("0x")
            };
            text.char_indices()
                .find(|&(at, c)| !is_in_name(c) && c != '.' && !is_sign(at, c))
                .map(|(at, _)| at)
        }
        _ if is_in_name(first) => text.find(|c| !is_in_name(c)),
        _ if PAIRS.iter().any(|pair| text.starts_with(pair)) => Some(2),
        _ => Some(first.len_utf8()),
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| is_in_name(c) && !c.is_ascii_digit())
}
