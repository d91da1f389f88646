//! The custom syntax of a declared op.

use super::call::wrong_count;
use crate::{
    Error,
    ast::{self, Piece},
    error::Result,
    ops::OpDef,
    typed::{DeclaredKind, Syntax},
};

/// Each directive, the driver's name for it, and how many attributes it takes.
const DIRECTIVES: [(&str, &str, usize); 17] = [
    ("operands", "Operands", 0),
    ("attributes", "Attributes", 0),
    ("signature", "Signature", 0),
    ("short_types", "ShortTypes", 0),
    ("select_types", "SelectTypes", 0),
    ("complex_types", "ComplexTypes", 0),
    ("operand_types", "OperandTypes", 0),
    ("result_types", "ResultTypes", 0),
    ("pairwise_types", "PairwiseTypes", 0),
    ("tuple_type", "TupleType", 0),
    ("loop", "Loop", 0),
    ("symbol", "Symbol", 1),
    ("bare", "Bare", 1),
    ("typed", "Typed", 1),
    ("reduction", "Reduction", 1),
    ("float_format", "FloatFormat", 2),
    ("slices", "Slices", 3),
];

const PUNCTUATION: [&str; 15] = [",", ":", "=", "->", "(", ")", "[", "]", "{", "}", "<", ">", "?", "*", "+"];

pub(super) fn syntax(piece: &Piece, op: &OpDef, kinds: &[DeclaredKind]) -> Result<Syntax> {
    let position = |written: &ast::Ident| {
        let names = || op.attributes.iter().map(|attribute| format!("${}", attribute.name));
        names()
            .position(|name| name == written.text)
            .ok_or_else(|| Error::unknown(written.span, "attribute", &written.text, names()))
    };
    let attribute = |written: &ast::Ident| position(written).map(|index| op.attributes[index].name.clone());
    Ok(match piece {
        Piece::Token(token) if PUNCTUATION.contains(&token.text.as_str()) || is_word(&token.text) => {
            Syntax::Piece("Token", vec![token.text.clone()])
        }
        Piece::Token(token) => {
            return Err(Error::new(
                token.span,
                format!("a token is a keyword or one of {}", PUNCTUATION.join(" ")),
            ));
        }
        Piece::Optional(pieces, _) if matches!(pieces[0], Piece::Token(_)) => {
            Syntax::Optional(pieces.iter().map(|piece| syntax(piece, op, kinds)).collect::<Result<_>>()?)
        }
        Piece::Optional(_, span) => return Err(Error::new(*span, "an optional group starts with a token")),
        Piece::Attribute(name, None) => Syntax::Piece("Attr", vec![attribute(name)?]),
        Piece::Attribute(name, Some(field)) => match &kinds[position(name)?] {
            ("Struct", Some((_, fields))) if fields.contains(&field.text) => {
                Syntax::Piece("Field", vec![attribute(name)?, field.text.clone()])
            }
            ("Struct", Some((_, fields))) => {
                return Err(Error::unknown(field.span, "field", &field.text, fields));
            }
            _ => return Err(Error::new(field.span, format!("`{}` is no struct", name.text))),
        },
        Piece::Directive(name, arguments) => {
            match DIRECTIVES.iter().find(|directive| directive.0 == name.text) {
                Some(&(_, driver, count)) if count == arguments.len() => {
                    Syntax::Piece(driver, arguments.iter().map(attribute).collect::<Result<_>>()?)
                }
                Some(&(_, _, count)) => {
                    return Err(wrong_count(name.span, &name.text, count, "attribute", arguments.len()));
                }
                None => {
                    return Err(Error::unknown(
                        name.span,
                        "directive",
                        &name.text,
                        DIRECTIVES.map(|directive| directive.0),
                    ));
                }
            }
        }
    })
}

fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
