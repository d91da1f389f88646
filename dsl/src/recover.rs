//! Goes on after a syntax error, so that one run reports all of a file's mistakes.

use crate::{
    Error,
    ast::Item,
    keywords,
    lexer::{Class, lex},
    parse::parse,
};
use std::ops::Range;

const MAX_SYNTAX_ERRORS: usize = 20;
/// The items that nothing else can refer to.
const LEAVES: [&str; 5] = ["def", "illegal", "legal", "unsupported", "meaning"];
/// The other items that can be left out, so that the rest of the file is searched for syntax errors.
const DEFINITIONS: [&str; 6] = ["fn", "helper", "private", "option", "type", "op"];

/// The items that parse, if any do, and whether what is left out defines nothing that they could refer to.
pub(crate) fn parse_all(file: usize, text: &str, errors: &mut Vec<Error>) -> (Vec<Item>, bool) {
    let (mut text, mut stands_alone) = (text.to_owned(), true);
    for _ in 0..MAX_SYNTAX_ERRORS {
        let error = match parse(file, &text) {
            Ok(items) => return (items, stands_alone),
            Err(error) => error,
        };
        let item = item_around(&text, error.span.start);
        errors.push(error);
        let Some(item) = item else { break };
        stands_alone &= LEAVES.iter().any(|word| text[item.clone()].trim_start().starts_with(word));
        // The line ends stay, because the next search goes by the indentation of what follows.
        let blanks: String =
            text[item.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
        text.replace_range(item, &blanks);
    }
    (Vec::new(), false)
}

/// The lines of the item in which a mistake was noticed, as far as keywords and indentation tell.
fn item_around(text: &str, mistake: usize) -> Option<Range<usize>> {
    let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1));
    let mut lines = starts.zip(text.split('\n')).filter_map(|(start, line)| {
        Some((start, line.len() - line.trim_start().len(), line.split_whitespace().next()?))
    });
    let starts_item = |word: &str| keywords::starts_item(word.trim_end_matches(';'));
    // A missing `;` is noticed at the first word of the next item.
    let before = lines.clone().take_while(|&(start, indent, _)| start + indent < mistake);
    // A `let` may just as well be a statement in a block.
    let (start, indent, word) = before.filter(|&(_, _, word)| starts_item(word) && word != "let").last()?;
    // An unfinished item takes the next one's keyword for a name.
    let last = lex(&text[..start]).filter(|word| word.class != Class::Comment).last();
    if last.is_some_and(|last| !matches!(last.text, ";" | "{" | "}")) {
        return item_around(text, start + indent);
    }
    let ends = |&(at, depth, word): &(usize, usize, &str)| {
        at > start && (depth < indent || depth == indent && starts_item(word))
    };
    let end = lines.find(ends).map_or(text.len(), |(at, ..)| at);
    let can_be_left_out = LEAVES.contains(&word) || DEFINITIONS.contains(&word);
    (can_be_left_out && !text[end.min(mistake)..mistake].contains(|c: char| !c.is_whitespace()))
        .then_some(start..end)
}
