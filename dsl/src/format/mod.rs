//! The formatter. It keeps the author's line breaks, sets spaces and indentation, and breaks lines that are too long.

mod breaks;
mod layout;
mod tokens;

use crate::{Error, File, Sources, Span, parse::parse};
use tokens::Tokens;

/// The formatted text, with the line ends that it had; or its syntax errors, with the source that they point into.
/// Messages call it `name`.
pub fn format(name: &str, text: &str) -> Result<String, (Vec<Error>, Sources)> {
    let file = File::new(name.to_owned(), None, text);
    let uses_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    match formatted(&file.text) {
        Ok(text) if uses_crlf => Ok(text.replace('\n', "\r\n")),
        Ok(text) => Ok(text),
        Err(errors) => Err((errors, Sources { files: vec![file], ..Sources::default() })),
    }
}

fn formatted(text: &str) -> Result<String, Vec<Error>> {
    parse(0, text).map_err(|error| vec![error])?;
    // White space tells `(f -x)` from `(f - x)`, so the result is read back before it is trusted.
    let checked = Tokens::read(text).and_then(|mut tokens| {
        let result = layout::lay_out(&mut tokens);
        Tokens::read(&result)?.says_the_same_as(&tokens).then_some(result)
    });
    let start = Span { file: 0, start: 0, end: 0 };
    checked.ok_or_else(|| vec![Error::new(start, "formatting would change what this file means")])
}
