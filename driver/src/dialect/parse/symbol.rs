//! Reads a dialect's own types and attributes. Here a type is held in a type attribute.

use super::{Comma, Reader, Subject};
use crate::{
    Attr, Type,
    dialect::{Dialect, attribute_syntax, defined},
    ffi::parser::{Parsed, Parser, Position},
    tools::did_you_mean,
};
use downhaul_schema::{AttrKind, Definition, OpForm, Syntax};

/// `source` is what follows the dialect's name, and the parser stands at its start.
pub(crate) fn parse_symbol<'a>(
    owner: &'static Dialect,
    mut parser: Parser<'a>,
    source: &[u8],
    is_type: bool,
    own_type: Option<Type<'a>>,
) -> Parsed<Attr<'a>> {
    let (start, text) = (parser.position(), String::from_utf8_lossy(source));
    let mnemonic = attribute_syntax::split_identifier(text.trim_start()).0;
    let candidates = || owner.definitions.iter().filter(|definition| definition.is_type == is_type);
    match candidates().find(|definition| definition.mnemonic == mnemonic) {
        Some(definition) if definition.syntax.is_some() => {
            parser.keyword();
            let mut reader = Reader::new(parser, owner.name, &OpForm::EMPTY);
            let values = reader.parameters(definition, own_type)?;
            if reader.parser.position() < Position::after(source) {
                return Err(reader.parser.error(&format!("unexpected text in {}", definition.name())));
            }
            reader.instance(definition, &values, start)
        }
        None if if is_type { owner.defines_all.0 } else { owner.defines_all.1 } => {
            let hint = did_you_mean(mnemonic, candidates().map(|definition| definition.mnemonic));
            let sort = if is_type { "type" } else { "attribute" };
            Err(parser.error(&format!("unknown {sort} `{mnemonic}` in dialect `{}`{hint}", owner.name)))
        }
        // It is kept as text, with runs of white space as one space.
        _ => {
            let expanded =
                has_alias(&text).then(|| without_aliases(&mut parser, source.len())).transpose()?;
            let source = expanded.as_ref().map_or(source, String::as_bytes);
            let words: Vec<_> =
                source.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
            let (context, data) = (parser.context(), words.join(&b' '));
            let text = std::str::from_utf8(&data).ok().filter(|_| !is_type && own_type.is_none());
            let typed = text.and_then(|text| attribute_syntax::parse_attribute(context, owner.name, text));
            Ok(typed.unwrap_or_else(|| context.opaque(owner.name, &data, is_type, own_type)))
        }
    }
}

/// Whether `#name` or `!name` stands outside strings, with no dialect before the name.
fn has_alias(text: &str) -> bool {
    let is_alias = |rest: &str| {
        let (name, after) = attribute_syntax::split_identifier(rest);
        name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && !name.contains('.')
            && !after.starts_with('<')
    };
    let unescaped = text.replace("\\\\", "").replace("\\\"", "");
    unescaped.split('"').step_by(2).any(|outside| outside.split(['#', '!']).skip(1).any(is_alias))
}

/// The next `length` bytes, with each alias written out. The printer defines aliases anew, so text cannot keep one.
fn without_aliases(parser: &mut Parser, mut length: usize) -> Parsed<String> {
    let mut text = String::new();
    while length > 0 {
        let mut value = None;
        let read = |parser: &mut Parser| {
            if matches!(parser.peek(), b'#' | b'!') {
                value = Some(parser.attribute(None)?.to_string());
            } else if !["<", "[", "(", "{", ">", "]", ")", "}"].iter().any(|bracket| parser.token(bracket))
                && !skip_token(parser)?
            {
                return Err(parser.error("unexpected token beside an alias; write the alias out"));
            }
            Ok(())
        };
        let piece = parser.text_of(read)?;
        let piece = piece.get(..length).unwrap_or(piece);
        text += &value.map_or_else(|| piece.to_owned(), |value| value + &piece[piece.trim_end().len()..]);
        length -= piece.len().max(1);
    }
    Ok(text)
}

/// The parameters in what follows the mnemonic.
pub(in crate::dialect) fn parameters<'a>(
    definition: &'static Definition,
    parser: Parser<'a>,
    own_type: Option<Type<'a>>,
) -> Parsed<Vec<Attr<'a>>> {
    let mut reader = Reader::new(parser, definition.dialect, &OpForm::EMPTY);
    let given = reader.parameters(definition, own_type)?;
    reader.checked(defined::completed(&reader.ir, definition, &given))
}

impl<'a> Reader<'a> {
    fn parameters(
        &mut self,
        definition: &'static Definition,
        own_type: Option<Type<'a>>,
    ) -> Parsed<Vec<Attr<'a>>> {
        let read = |reader: &mut Self| reader.pieces(definition.syntax.unwrap_or_default()).map(|()| true);
        Ok(self.within(definition, own_type, read)?.unwrap_or_default())
    }

    /// The parameters that `read` gives values, if it finds the type or the attribute.
    fn within(
        &mut self,
        definition: &'static Definition,
        own_type: Option<Type<'a>>,
        read: impl FnOnce(&mut Self) -> Parsed<bool>,
    ) -> Parsed<Option<Vec<Attr<'a>>>> {
        let Definition { dialect, parameters: attributes, .. } = *definition;
        let outer = std::mem::replace(
            &mut self.subject,
            Subject { dialect, is_op: false, attributes, values: Vec::new() },
        );
        let is_there = read(self);
        let inner = std::mem::replace(&mut self.subject, outer);
        if is_there.is_ok() && self.comma == Comma::Read {
            return Err(self.after_comma());
        }
        let value = |parameter: &downhaul_schema::Attribute| match own_type {
            Some(ty) if parameter.kind == AttrKind::OwnType => ty.to_attr(),
            _ => inner.value(parameter.name),
        };
        Ok(is_there?.then(|| attributes.iter().map(value).collect()))
    }

    fn instance(
        &self,
        definition: &'static Definition,
        given: &[Attr<'a>],
        start: Position,
    ) -> Parsed<Attr<'a>> {
        // Syntax that shows no items gives an empty list.
        let value = |(parameter, value): (&downhaul_schema::Attribute, &Attr<'a>)| match parameter.kind {
            AttrKind::Sequence(&[item, ..]) if !parameter.may_be_left_out() => {
                value.or(self.sequence_of(item, &[]))
            }
            _ => *value,
        };
        let values: Vec<_> = definition.parameters.iter().zip(given).map(value).collect();
        defined::instance(&self.ir, definition, &values)
            .map_err(|reason| self.parser.error_at(start, &reason.to_string()))
    }

    /// Whether what is next could be the definition's syntax without its name.
    pub(super) fn is_stripped(&self, definition: &Definition) -> bool {
        !matches!(self.parser.peek(), b'!' | b'#') && definition.syntax != Some(&[])
    }

    /// A type or an attribute without its dialect and mnemonic, if one is next.
    pub(super) fn stripped(&mut self, definition: &'static Definition) -> Parsed<Option<Attr<'a>>> {
        let start = self.parser.position();
        let Some(syntax) = definition.syntax else { return self.stripped_text(definition) };
        let read = |reader: &mut Self| {
            let mut pieces = syntax.iter().filter(|piece| !piece.is_layout());
            // Only optional groups may be missing before the first piece that is there.
            while let Some(piece) = pieces.next() {
                if reader.attempt(piece)? {
                    return pieces.try_for_each(|piece| reader.piece(piece)).map(|()| true);
                } else if !matches!(piece, Syntax::Anchored(..)) {
                    break;
                }
            }
            Ok(false)
        };
        self.within(definition, None, read)?
            .map(|values| self.instance(definition, &values, start))
            .transpose()
    }

    /// Where the syntax is C++, only text in angle brackets has an end that can be found.
    fn stripped_text(&mut self, definition: &Definition) -> Parsed<Option<Attr<'a>>> {
        if self.parser.peek() != b'<' {
            return Ok(None);
        }
        let text = definition.name() + self.parser.text_of(|parser| skip_tokens(parser, true))?;
        let parsed = if definition.is_type {
            self.ir.parse_type(&text).map(Type::to_attr)
        } else {
            self.ir.parse_attr(&text)
        };
        self.checked(parsed).map(Some)
    }
}

/// Skips the text of a type or an attribute: one bracketed group, or else everything up to an outer comma.
pub(super) fn skip_tokens(parser: &mut Parser, bracketed: bool) -> Parsed {
    let mut depth = 0_usize;
    if bracketed && !parser.token("<") {
        return Err(parser.error("expected '<'"));
    }
    depth += usize::from(bracketed);
    while depth > 0 || !bracketed {
        let inner = depth > 0;
        let mut any = |tokens: &[&str]| tokens.iter().any(|token| parser.token(token));
        if any(if inner { &["<", "[", "(", "{"] } else { &["["] }) {
            depth += 1;
        } else if inner && any(&[">", "]", ")", "}"]) {
            depth -= 1;
        } else if !(if inner { skip_token(parser)? } else { any(&["->", "x"]) }) {
            return if inner { Err(parser.error("unexpected token in an attribute")) } else { Ok(()) };
        }
    }
    Ok(())
}

/// Skips one token that is no bracket, or a type or an attribute of a dialect.
fn skip_token(parser: &mut Parser) -> Parsed<bool> {
    let is_mark = ["->", ",", ":", "=", "?", "*", "+", "|", "/", "..."].iter().any(|mark| parser.token(mark));
    if is_mark || parser.keyword().is_some() || parser.string().or_else(|| parser.symbol()).is_some() {
        return Ok(true);
    }
    match parser.peek() {
        b'!' | b'#' => parser.attribute(None).map(|_| true),
        b'-' => Ok(parser.token("-")),
        b'0'..=b'9' if parser.wide_integer()?.is_some() => Ok(true),
        b'0'..=b'9' => parser.attribute(Some(parser.context().f64_type())).map(|_| true),
        _ => Ok(false),
    }
}
