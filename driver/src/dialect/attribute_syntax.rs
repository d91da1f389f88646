//! Reads and writes the attributes of declared dialects that have no definition in ODS. MLIR's parser hands over the text behind the dialect's name.
//!
//! An attribute needs no declaration, and no text is an error: what has no known form stays text. Every attribute
//! prints as it was written.

use super::{AttrBody, DialectAttr};
use crate::{Attr, Literal, ffi::Context};

/// Lists and attributes inside more than this many others stay text, so that no input exhausts the stack.
const MAX_DEPTH: usize = 16;

/// The attribute `#dialect<text>`, or `None` if the dialect is not a declared one.
pub(super) fn parse_attribute<'r>(context: Context<'r>, dialect: &str, text: &str) -> Option<Attr<'r>> {
    Reader { context, depth: 0 }.attribute(dialect, text)
}

/// The parts of `#dialect<text>`.
pub(super) fn parts<'t, 'r>(context: Context<'r>, dialect: &'t str, text: &'t str) -> DialectAttr<'t, 'r> {
    Reader { context, depth: 0 }.parts(dialect, text)
}

#[derive(Clone, Copy)]
struct Reader<'r> {
    context: Context<'r>,
    depth: usize,
}

impl<'r> Reader<'r> {
    fn attribute(self, dialect: &str, text: &str) -> Option<Attr<'r>> {
        let parts = self.parts(dialect, text);
        parts.store(self.context, (print_parts(&parts) != text).then_some(text))
    }

    fn parts<'t>(self, dialect: &'t str, text: &'t str) -> DialectAttr<'t, 'r> {
        let (mnemonic, rest) = split_identifier(text);
        let body = match (enclosed(rest.trim_start(), '<', '>'), rest.strip_prefix(' ')) {
            (Some(inside), _) => self.layout(inside).unwrap_or_else(|| self.fields(inside)),
            (None, Some(case)) => AttrBody::Case(case),
            (None, None) => AttrBody::Text(rest),
        };
        DialectAttr { dialect, mnemonic, body }
    }

    fn fields<'t>(self, text: &'t str) -> AttrBody<'t, 'r> {
        let field = |entry: &'t str| {
            let (name, rest) = split_identifier(entry);
            match rest.trim_start().strip_prefix('=') {
                Some(value) if !name.is_empty() => (name, self.value(value.trim())),
                _ => ("", self.value(entry)),
            }
        };
        AttrBody::Fields(split_at_commas(text).map(field).collect())
    }

    /// Lists of names and numbers, joined by `x` or `->`: what can be read without brackets around it.
    fn layout<'t>(self, text: &'t str) -> Option<AttrBody<'t, 'r>> {
        let is_item = |word: &str| {
            let starts_well = word.starts_with(char::is_alphabetic) || word.parse::<i64>().is_ok();
            word == "?" || starts_well && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        let list = |piece: &'t str| {
            let (separator, items) = piece.strip_suffix(']')?.split_once('[')?;
            let is_valid =
                matches!(separator.trim(), "" | "x" | "->") && items.split(',').map(str::trim).all(is_item);
            is_valid.then(|| (separator.trim(), self.list(items)))
        };
        let lists: Vec<_> = text.split_inclusive(']').map(list).collect::<Option<_>>()?;
        (!lists.is_empty()).then_some(AttrBody::Layout(lists))
    }

    fn value(self, text: &str) -> Attr<'r> {
        let inner = Self { depth: self.depth + 1, ..self };
        let typed = match text {
            "true" | "false" => Some(self.context.bool(text == "true")),
            _ if self.depth >= MAX_DEPTH => None,
            "" => Some(self.context.i64_array(&[])),
            _ if text.starts_with('#') => inner.nested(&text[1..]),
            _ => enclosed(text, '[', ']').map(|items| inner.list(items)).or_else(|| self.number(text)),
        };
        typed.unwrap_or_else(|| self.context.string(text))
    }

    fn list(self, text: &str) -> Attr<'r> {
        match split_at_commas(text).map(str::parse).collect::<Result<Vec<i64>, _>>() {
            Ok(integers) => self.context.i64_array(&integers),
            Err(_) => {
                self.context.array(&split_at_commas(text).map(|item| self.value(item)).collect::<Vec<_>>())
            }
        }
    }

    /// `dialect.text` or `dialect<text>`
    fn nested(self, text: &str) -> Option<Attr<'r>> {
        let (dialect, rest) = text.split_at(text.find(['.', '<'])?);
        self.attribute(dialect, rest.strip_prefix('.').or_else(|| enclosed(rest, '<', '>'))?)
    }

    fn number(self, text: &str) -> Option<Attr<'r>> {
        if let Ok(integer) = text.parse::<i64>() {
            return Attr::number(integer.into(), self.context.integer_type(64)?);
        }
        // MLIR writes a float that has no exact decimal form as its bits.
        let bits = match text.strip_prefix("0x") {
            Some(digits) if digits.len() == 16 => u64::from_str_radix(digits, 16).ok()?,
            _ if text.contains(['.', 'e', 'E']) => text.parse::<f64>().ok()?.to_bits(),
            _ => return None,
        };
        Attr::number(Literal::Float(bits), self.context.f64_type())
    }
}

/// The identifier at the start, which may be empty, and the rest.
pub(super) fn split_identifier(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && !"_.$".contains(c)).unwrap_or(text.len()))
}

/// Each character that is in no string and no brackets, with its position. The outermost brackets are among them.
fn outer_characters(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut in_string, mut previous) = (0_usize, false, ' ');
    text.char_indices().filter(move |&(_, c)| {
        let (was_outside, is_escaped) = (depth == 0, in_string && previous == '\\');
        match c {
            '"' if !is_escaped => in_string = !in_string,
            _ if in_string => {}
            '<' | '[' | '(' | '{' => depth += 1,
            '>' if previous == '-' => {}
            '>' | ']' | ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = if is_escaped { ' ' } else { c };
        !in_string && (was_outside || depth == 0)
    })
}

/// What is inside, if the whole text is one pair of these brackets.
fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    let inside = text.strip_prefix(open)?.strip_suffix(close)?;
    (outer_characters(text).count() == 2).then(|| inside.trim())
}

/// The pieces between the outer commas, without empty ones.
fn split_at_commas(text: &str) -> impl Iterator<Item = &str> {
    let ends = outer_characters(text).filter(|&(_, c)| c == ',').map(|(end, _)| end).chain([text.len()]);
    let pieces = ends.scan(0, |start, end| Some(text[std::mem::replace(start, end + 1)..end].trim()));
    pieces.filter(|piece| !piece.is_empty())
}

/// The `text` of `#dialect<text>`.
pub(super) fn print_attribute(attribute: Attr) -> String {
    let usual = || attribute.as_dialect_attr().map(|parts| print_parts(&parts));
    attribute.own_spelling().map(str::to_owned).or_else(usual).unwrap_or_default()
}

/// What is between the brackets of `#dialect.mnemonic<…>`.
pub(super) fn print_struct_body(attribute: Attr) -> String {
    let text = print_attribute(attribute);
    text.split_once('<').and_then(|(_, rest)| rest.strip_suffix('>')).unwrap_or_default().trim().to_owned()
}

pub(super) fn print_parts(DialectAttr { mnemonic, body, .. }: &DialectAttr) -> String {
    match body {
        AttrBody::Case(case) => format!("{mnemonic} {case}"),
        AttrBody::Fields(fields) => {
            let field = |&(name, value): &(&str, Attr)| match name {
                "" => print_value(value),
                _ => format!("{name} = {}", print_value(value)),
            };
            format!("{mnemonic}<{}>", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        AttrBody::Layout(lists) => {
            let list = |&(separator, list): &(&str, Attr)| separator.to_owned() + &print_value(list);
            format!("{mnemonic}<{}>", lists.iter().map(list).collect::<String>())
        }
        AttrBody::Text(text) => format!("{mnemonic}{text}"),
    }
}

fn print_value(value: Attr) -> String {
    if let Some(text) = value.as_str() {
        text.to_owned()
    } else if let Some(truth) = value.as_bool() {
        truth.to_string()
    } else if let Some(integer) = value.as_int() {
        integer.to_string()
    } else if value.is_i64_array() {
        format!("{:?}", value.as_ints().unwrap_or_default())
    } else if let Some(items) = value.items() {
        format!("[{}]", items.map(print_value).collect::<Vec<_>>().join(", "))
    } else {
        value.to_string().trim_end_matches(" : f64").to_owned()
    }
}
