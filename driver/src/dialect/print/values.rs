//! Writes the value of an attribute, a property or a parameter, by its kind.

use super::{Subject, Writer, select::Chosen, write_parameters};
use crate::{
    Attr,
    dialect::{attribute_syntax::print_struct_body, defined, kinds},
};
use downhaul_schema::{AttrKind, Definition, Enumeration, Syntax, is_keyword};

impl<'a> Writer<'_, 'a> {
    pub(super) fn named_value(&self, piece: &Syntax) {
        let name = piece.value_name().unwrap_or_default();
        self.value(
            self.subject.kind_of(name),
            self.subject.value(name),
            matches!(piece, Syntax::QualifiedAttr(_)),
        );
    }

    fn value(&self, kind: AttrKind, value: Attr<'a>, is_qualified: bool) {
        use AttrKind::*;
        let (out, ints) = (self.out, || value.as_ints().unwrap_or_default());
        let case = |item: Attr| item.as_case().unwrap_or_default().to_owned();
        let each = |kinds: &[AttrKind], items: Option<Vec<Attr<'a>>>| {
            let Some(&kind) = kinds.first() else { return };
            out.separated(items.unwrap_or_default(), |item| self.value(kind, item, is_qualified));
        };
        let around = |before: &str, inside: &dyn Fn(), after: &str| {
            out.text(before);
            inside();
            out.text(after);
        };
        let is_none = || value.items().is_none_or(|items| items.len() == 0);
        match kind {
            Any | Bool | String | Symbol | Type | Elements | Dictionary | Unit | List | OwnType => {
                out.attribute(value)
            }
            Defined(_) | DenseArray(_) if is_qualified => out.attribute(value),
            Defined(definition) => self.stripped(definition, value),
            Untyped(_) | Float(_) => out.attribute_without_type(value),
            UnitFlag if value.as_bool() == Some(false) => out.text("unit_absent"),
            UnitFlag => out.text("unit"),
            SymbolName => self.symbol_name(value),
            DenseArray(_) => {
                let text = value.to_string();
                around(
                    "[",
                    &|| out.text(text.split_once(": ").map_or("", |(_, items)| items.trim_end_matches('>'))),
                    "]",
                );
            }
            Keywords(enumeration) => self.keywords(enumeration, value),
            Integer(_, is_signed, stored) => {
                out.text(&kinds::integer_of(value, is_signed, stored).unwrap_or_default().to_string())
            }
            Sequence(item) => each(item, item.first().and_then(|&item| kinds::sequence(item, value))),
            Bracketed(item) => around("[", &|| each(item, kinds::array(value)), "]"),
            Maybe(_) | MaybeBare(_) if is_none() => out.text("none"),
            Maybe(inner) => around("some<", &|| each(inner, kinds::array(value)), ">"),
            MaybeBare(inner) => each(inner, kinds::array(value)),
            Labelled(label, inner) => around(&format!("{label}<"), &|| each(inner, Some(vec![value])), ">"),
            I32 | I64 => out.text(&value.as_int().unwrap_or_default().to_string()),
            Ints | DenseInts => out.text(&format!("{:?}", ints())),
            Bools => out.text(&format!("{:?}", ints().into_iter().map(|bit| bit != 0).collect::<Vec<_>>())),
            Pairs => out.text(&format!("{:?}", ints().chunks(2).collect::<Vec<_>>())),
            Enum(..) => out.text(&case(value)),
            Enums(..) => around(
                "[",
                &|| out.separated(value.items().into_iter().flatten(), |item| out.text(&case(item))),
                "]",
            ),
            Struct(..) => around("<", &|| out.text(&print_struct_body(value)), ">"),
        }
    }

    /// A string, as `@name`.
    pub(super) fn symbol_name(&self, name: Attr) {
        self.out.text("@");
        match name.as_str().filter(|name| is_keyword(name)) {
            Some(word) => self.out.text(word),
            None => self.out.attribute(name),
        }
    }

    fn keywords(&self, enumeration: &Enumeration, value: Attr) {
        let names = kinds::case_names(enumeration, value).unwrap_or_default();
        let text = names.join(enumeration.separator.unwrap_or_default());
        let are_bare = names.len() == 1 || names.len() > 1 && !enumeration.quoted;
        if are_bare && names.iter().all(|name| is_keyword(name)) {
            self.out.text(&text);
        } else {
            self.out.attribute(self.subject.ir.string(&text));
        }
    }

    /// An attribute, or the type in a type attribute, without its dialect and mnemonic where that can be read back.
    pub(super) fn stripped(&self, definition: &'static Definition, value: Attr<'a>) {
        match value.defined_parts().filter(|_| defined::is_instance(value, definition)) {
            _ if value.own_type().is_some() => {}
            Some((definition, values)) => {
                let subject = Subject::of_parameters(self.subject.ir, definition, values);
                let is_text =
                    |choice: &Chosen| matches!(choice, Chosen::Written(piece) if !piece.is_layout());
                // Text that starts with a value of a dialect would be taken for the full form.
                let is_clear = |choice: Chosen| match choice {
                    Chosen::Written(&(Syntax::Attr(name) | Syntax::QualifiedAttr(name))) => {
                        matches!(
                            subject.kind_of(name),
                            AttrKind::Keywords(_) | AttrKind::Integer(..) | AttrKind::String
                        )
                    }
                    other => !matches!(other, Chosen::Written(Syntax::Listed(_))),
                };
                if subject.select().into_iter().find(is_text).is_some_and(is_clear) {
                    return write_parameters(self.out, &subject);
                }
            }
            None => {
                let text = defined::text_after_mnemonic(value, definition).unwrap_or_default();
                let is_bracketed = text.starts_with('<') && text.ends_with('>');
                if is_bracketed
                    || definition.syntax.is_some() && !text.is_empty() && !text.trim().starts_with(['#', '!'])
                {
                    return self.out.text(&text);
                }
            }
        }
        self.out.attribute(value);
    }
}
