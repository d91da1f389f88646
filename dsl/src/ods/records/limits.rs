//! Finds the text that would make TableGen exhaust the stack, or run for ever.

use super::{Fault, Input, Place};
use crate::lexer::{Class, lex};
use std::{collections::HashSet, sync::Arc};

/// Its parser recurses at each bracket.
const MAX_NESTING: usize = 256;
/// A range or list whose length has this many digits may take long.
const MANY_DIGITS: usize = 5;

/// A class that names itself or is declared ahead, so that it can recurse, or a long range. Most such files do end.
pub(super) fn may_run_away(file: &Arc<Input>) -> Option<Place> {
    let words: Vec<_> = lex(file.text()).filter(|word| word.class != Class::Comment).collect();
    let (mut classes, mut current) = (HashSet::new(), "");
    let found = (1..words.len()).find(|&at| match (words[at - 1].text, words[at].text) {
        ("class", name) => {
            current = name;
            !classes.insert(name)
        }
        (_, "def" | "defm" | "multiclass") => {
            current = "";
            false
        }
        (_, digits) if words[at].class == Class::Number => {
            let mut before = words[at.saturating_sub(4)..at].iter();
            digits.len() >= MANY_DIGITS
                && before.any(|word| ["...", "in", "range", "listsplat"].contains(&word.text))
        }
        (name, "<") => name == current && at > 1 && words[at - 2].text != "class",
        _ => false,
    })?;
    Some(Place { file: file.clone(), offset: words[found].start })
}

pub(super) fn check_nesting(file: &Arc<Input>) -> Result<(), Fault> {
    let (text, mut offset, mut depth) = (file.text().as_bytes(), 0, 0_usize);
    let past = |start: usize, end: &[u8]| {
        text[start..]
            .windows(end.len())
            .position(|found| found == end)
            .map_or(text.len(), |at| start + at + end.len())
    };
    while offset < text.len() {
        offset = match &text[offset..] {
            [b'/', b'/', ..] => past(offset, b"\n"),
            [b'/', b'*', ..] => past(offset + 2, b"*/"),
            [b'[', b'{', ..] => past(offset + 2, b"}]"),
            [b'"', rest @ ..] => {
                let mut is_escaped = false;
                let is_end = |&byte: &u8| {
                    let was_escaped = std::mem::replace(&mut is_escaped, false);
                    is_escaped = byte == b'\\' && !was_escaped;
                    byte == b'\n' || byte == b'"' && !was_escaped
                };
                offset + 2 + rest.iter().position(is_end).unwrap_or(rest.len())
            }
            [b'(' | b'[' | b'{' | b'<', ..] if depth == MAX_NESTING => {
                let message = format!("brackets nest more than {MAX_NESTING} deep");
                return Err(Fault { place: Place { file: file.clone(), offset }, message });
            }
            [b'(' | b'[' | b'{' | b'<', ..] => {
                depth += 1;
                offset + 1
            }
            [b')' | b']' | b'}' | b'>', ..] => {
                depth = depth.saturating_sub(1);
                offset + 1
            }
            _ => offset + 1,
        };
    }
    Ok(())
}
