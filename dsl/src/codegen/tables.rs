//! Writes the tables of `downhaul_schema` as Rust, from their `Debug` text.

use super::{
    layout::{INDENT, one_line, wrapped},
    names::snake,
    unit::Unit,
};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{format_ident, quote};
use std::fmt::Debug;

/// The structs that tables refer to, each with the field that names one. Each becomes a constant of the module.
const SHARED: [(&str, &str); 3] =
    [("Constraint", "name"), ("Definition", "mnemonic"), ("Enumeration", "name")];

/// An expression for the value. Only inside a table are its names in scope, but a shared struct needs none of them.
pub(super) fn constant(unit: &mut Unit, value: &impl Debug) -> TokenStream {
    as_rust(unit, format!("{value:?}").parse().expect("the text of a table is made of tokens"))
}

fn as_rust(unit: &mut Unit, text: TokenStream) -> TokenStream {
    let (mut tokens, mut code) = (text.into_iter().peekable(), TokenStream::new());
    while let Some(token) = tokens.next() {
        let shared =
            SHARED.iter().find(|(name, _)| matches!(&token, TokenTree::Ident(found) if found == name));
        match (token, shared, tokens.peek()) {
            (_, Some(&(ty, field)), Some(TokenTree::Group(fields))) => {
                let (wish, fields) = (name_in(fields, field), as_rust(unit, fields.stream()));
                tokens.next();
                let value = format!(": {ty} = {ty} {{ {} }}", one_line(&fields));
                let name = unit.constant(&format!("{}_{ty}", snake(&wish)), value, |name, value| {
                    format!("table! {{\n{}}}\n", wrapped(INDENT, &format!("{name}{value}")))
                });
                let name = format_ident!("{name}");
                code.extend(quote!(#name));
            }
            (TokenTree::Group(group), ..) => {
                code.extend((group.delimiter() == Delimiter::Bracket).then(|| quote!(&)));
                code.extend([TokenTree::Group(Group::new(group.delimiter(), as_rust(unit, group.stream())))]);
            }
            (token, ..) => code.extend([token]),
        }
    }
    code
}

/// The letters and digits of the string in this field.
fn name_in(fields: &Group, field: &str) -> String {
    let mut tokens = fields
        .stream()
        .into_iter()
        .skip_while(|token| !matches!(token, TokenTree::Ident(found) if found == field));
    let text = tokens.nth(2).map(|value| value.to_string()).unwrap_or_default();
    let name = text.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    Some(name.trim_start_matches(|c: char| !c.is_ascii_alphabetic()).trim_end_matches('_'))
        .filter(|name| !name.is_empty())
        .unwrap_or("unnamed")
        .to_owned()
}
