//! Text that the grammar refuses or must not be given, in words.

use crate::{
    Error, Span,
    error::{Result, either},
    lexer::{Class, lex},
    parse::{MAX_NESTING, grammar::Rule as R},
};
use pest::error::{ErrorVariant, InputLocation};

/// The words that start the grammar's `mlir_type`.
const TYPES: [&str; 4] = ["complex", "tensor", "vector", "memref"];
const KIND: &str = "a kind such as `value` or `[int]`";

pub(crate) fn check_nesting(file: usize, text: &str) -> Result<()> {
    let (mut brackets, mut angles, mut at) = (0_usize, 0_usize, 0);
    // For each open list of parameters, and each type inside one, the number of other brackets around it.
    let mut instances = Vec::new();
    while let Some(next) = text[at..].chars().next() {
        let rest = &text[at..];
        let skip_to = |end: &str| rest[2..].find(end).map_or(rest.len(), |found| found + 2 + end.len());
        let mut length = next.len_utf8();
        let opens_type = || angles > 0 || TYPES.iter().any(|name| text[..at].ends_with(name));
        match next {
            '<' if ends_in_instance_name(&text[..at]) || !instances.is_empty() && opens_type() => {
                instances.push(brackets);
            }
            '>' if instances.last() == Some(&brackets) => drop(instances.pop()),
            // A type is raw text, and its angle brackets are the only ones that nest without another bracket.
            '<' if opens_type() => angles += 1,
            '/' | '"' if angles > 0 && instances.is_empty() => {}
            '/' if rest.starts_with("//") => length = skip_to("\n"),
            '/' if rest.starts_with("/*") => length = skip_to("*/"),
            '"' => {
                let mut escaped = true;
                let closes = |c| {
                    !std::mem::replace(&mut escaped, false)
                        && (c == '"' || c == '\n' || {
                            escaped = c == '\\';
                            false
                        })
                };
                length = rest.find(closes).map_or(rest.len(), |found| found + 1);
            }
            '(' | '[' | '{' => brackets += 1,
            ')' | ']' | '}' => brackets = brackets.saturating_sub(1),

            '>' => angles = angles.saturating_sub(1),
            '\n' => angles = 0,
            _ => {}
        }
        if brackets.max(angles) + instances.len() > MAX_NESTING {
            return Err(Error::new(
                Span { file, start: at, end: at + 1 },
                format!("brackets nest more than {MAX_NESTING} deep"),
            ));
        }
        at += length;
    }
    Ok(())
}

fn ends_in_instance_name(text: &str) -> bool {
    let before = text.trim_end_matches(|last: char| last.is_ascii_alphanumeric() || "_.".contains(last));
    before.ends_with(['!', '#']) && text[before.len()..].contains('.')
}

pub(crate) fn syntax_error(file: usize, text: &str, error: &pest::error::Error<R>) -> Error {
    let (InputLocation::Pos(start) | InputLocation::Span((start, _))) = error.location;
    let last = lex(&text[..start]).filter(|word| word.class != Class::Comment).last();
    let last = last.map_or("", |word| word.text);
    let expected = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => expected(positives, last),
        ErrorVariant::CustomError { .. } => Vec::new(),
    };
    let rest = &text[start..];
    let word = rest.find(|c: char| !(c.is_alphanumeric() || "_$".contains(c))).unwrap_or(rest.len());
    let length = if word > 0 { word } else { rest.chars().next().map_or(0, char::len_utf8) };
    let found = if length == 0 {
        "the end of the text".to_owned()
    } else {
        format!("`{}`", rest[..length].escape_debug())
    };
    let message = if expected.is_empty() {
        format!("unexpected {found}")
    } else if last == ")" && rest.starts_with("->") && expected == ["`=`"] {
        // The parameters could be read only as those of a function without a signature.
        "before `->`, each parameter needs a kind such as `value`, `[int]` or `fn(int) -> type`".to_owned()
    } else {
        format!("expected {}, found {found}", either(expected))
    };
    // At the end of the text, the last line that has any is the one to show.
    let start = if length == 0 { text.trim_end().len() } else { start };
    Error::new(Span { file, start, end: start + length }, message)
}

/// What could have followed the word `last`.
fn expected(rules: &[R], last: &str) -> Vec<&'static str> {
    if last == "private" && rules.iter().all(|&rule| describe(rule).is_none()) {
        return vec!["`fn`", "`let`", "`helper`"];
    }
    // A name can stand where `fn` can only in a kind.
    let is_kind = rules.contains(&R::name) && (last == "->" || rules.contains(&R::keyword));
    let mut expected = Vec::new();
    for &rule in rules {
        let description = if is_kind && [R::name, R::var, R::keyword].contains(&rule) {
            Some(KIND)
        } else {
            describe(rule)
        };
        expected.extend(description.filter(|description| !expected.contains(description)));
    }
    expected
}

/// What a missing rule is called. Suffixes that could always follow are not worth listing.
fn describe(rule: R) -> Option<&'static str> {
    Some(match rule {
        R::end => "`;`",
        R::comma => "`,`",
        R::colon => "`:`",
        R::equals => "`=`",
        R::arrow => "`->`",
        R::fat_arrow => "`=>`",
        R::open_paren => "`(`",
        R::close_paren => "`)`",
        R::open_brace | R::items | R::settings | R::block => "`{`",
        R::close_brace => "`}`",
        R::close_bracket => "`]`",
        R::close_angle | R::close_shape => "`>`",
        R::kw_in => "`in`",
        R::kw_ulp => "`ulp`",
        R::kw_if | R::guard => "`if`",
        R::kw_benefit | R::benefit => "`benefit`",
        R::item | R::keyword | R::verdict | R::private => "an item such as `pass`, `def` or `fn`",
        R::ident | R::name | R::pasted | R::mnemonic | R::field | R::kind | R::parameter | R::var => "a name",
        R::data_kind => KIND,
        R::loop_names => "a name",
        R::string => "a string",
        R::number => "a number",
        R::instance_parameter | R::parameter_sum => "an expression",
        R::value | R::expr | R::let_chain | R::sum | R::term | R::not | R::attribute | R::binding => {
            "an expression"
        }
        _ => return None,
    })
}
