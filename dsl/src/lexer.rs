//! Splits any text into the language's words, whether or not it parses.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Class {
    /// A name, with its dots; a keyword; or a `$variable`.
    Word,
    Number,
    Str,
    Comment,
    Punctuation,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lexeme<'t> {
    pub class: Class,
    pub text: &'t str,
    pub start: usize,
}

impl Lexeme<'_> {
    pub(crate) fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

const LONG_PUNCTUATION: [&str; 10] = ["...", "<<", "=>", "->", "==", "!=", "<=", ">=", "&&", "||"];

pub(crate) fn lex(text: &str) -> impl Iterator<Item = Lexeme<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = text[end..].trim_start();
        let (class, length) = first(rest)?;
        let start = text.len() - rest.len();
        end = start + length;
        Some(Lexeme { class, text: &rest[..length], start })
    })
}

/// The class and length of what the text starts with. A string or comment may lack its end.
fn first(text: &str) -> Option<(Class, usize)> {
    let line = || text.split('\n').next().unwrap_or(text);
    Some(match text.chars().next()? {
        '/' if text.starts_with("//") => (Class::Comment, line().trim_end().len()),
        '/' if text.starts_with("/*") => {
            (Class::Comment, text[2..].find("*/").map_or(text.len(), |at| at + 4))
        }
        '"' => (Class::Str, string_length(text)),
        '0'..='9' => (Class::Number, word_length(text)),
        '$' | '_' | 'a'..='z' | 'A'..='Z' => (Class::Word, word_length(text)),
        other => {
            let long = LONG_PUNCTUATION.iter().find(|long| text.starts_with(**long));
            (Class::Punctuation, long.map_or(other.len_utf8(), |long| long.len()))
        }
    })
}

/// A last dot belongs to the word, as in a half-written `arith.`, unless it starts a `...`.
fn word_length(text: &str) -> usize {
    let goes_on = |&at: &usize| match text.as_bytes()[at] {
        b'.' => !text[at..].starts_with(".."),
        byte => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    1 + (1..text.len()).take_while(goes_on).count()
}

fn string_length(text: &str) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        match character {
            '"' => return at + 1,
            '\n' => return at,
            '\\' => drop(characters.next()),
            _ => {}
        }
    }
    text.len()
}
