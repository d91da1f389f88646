//! Whether the text of an attribute is what an op takes in its place.

use super::{Attribute, Read, attribute};
use crate::{
    error::unknown,
    ops::{AttrKind, EnumDef, IntsEncoding},
};

impl AttrKind {
    /// Says why the text is no attribute of this kind.
    pub(crate) fn check_text(&self, text: &str) -> Read<()> {
        let found = attribute(text)?;
        let is_i64 = |item: &&str| matches!(attribute(item), Ok(Attribute::Int(ty, _)) if ty == "i64");
        let (fits, wanted) = match (self, &found) {
            (Self::Other, _) => return Ok(()),
            (Self::Enum(definition), _) => return definition.read(text).map(drop),
            (Self::Enums(definition), Attribute::Array(items)) => {
                return items.iter().try_for_each(|item| definition.read(item).map(drop));
            }
            (Self::Enums(_), _) => (false, "a list of enum cases".to_owned()),
            (Self::Unit, _) => (matches!(found, Attribute::Unit), "`unit`".to_owned()),
            (Self::Bool, _) => (matches!(found, Attribute::Int(ty, _) if ty == "i1"), "a bool".to_owned()),
            (Self::Int(wanted) | Self::Float(wanted), _) => (
                matches!(found, Attribute::Int(ty, _) | Attribute::Float(ty) if ty == *wanted),
                format!("a number of {wanted}"),
            ),
            (Self::Str, _) => (matches!(found, Attribute::Str), "a string".to_owned()),
            (Self::Symbol, _) => (matches!(found, Attribute::Symbol), "a symbol".to_owned()),
            (Self::Type, _) => (matches!(found, Attribute::Type), "a type".to_owned()),
            (Self::Ints(encoding @ (IntsEncoding::I64Array | IntsEncoding::I32Array)), _) => {
                let wanted = if *encoding == IntsEncoding::I64Array { "i64" } else { "i32" };
                (matches!(found, Attribute::DenseArray(ty) if ty == wanted), format!("`array<{wanted}: …>`"))
            }
            (Self::Ints(IntsEncoding::List), _) => (
                matches!(found, Attribute::Array(items) if items.iter().all(is_i64)),
                "a list of i64".to_owned(),
            ),
            (Self::Ints(IntsEncoding::Tensor), _) => {
                (matches!(found, Attribute::Elements(_)), "dense integers".to_owned())
            }
        };
        if fits { Ok(()) } else { Err(mismatch(&wanted, text)) }
    }
}

fn mismatch(wanted: &str, text: &str) -> String {
    format!("expected {wanted}, found the attribute `{}`", text.escape_debug())
}

impl EnumDef {
    /// The case that the text of an attribute stands for, or its flags with commas between them. `None` if the text may
    /// be right, but in a syntax that only the dialect knows.
    pub(crate) fn read(&self, text: &str) -> Read<Option<String>> {
        let wrong = || {
            let example = self.cases.first().map_or_else(String::new, |case| self.spell(case));
            Err(mismatch(&format!("an enum case such as `{example}`"), text))
        };
        let (by_name, by_value) =
            (self.spelling.replace("{name}", "_"), self.spelling.replace("{value}", "0"));
        match (attribute(text)?, attribute(&by_name).or_else(|_| attribute(&by_value))) {
            (Attribute::Int(ty, Some(value)), Ok(Attribute::Int(wanted, _))) if ty == wanted => {
                self.cases_of_value(value).map(Some).ok_or_else(|| format!("no case has the value {value}"))
            }
            // A property that is stored as a number can also be given as an attribute of its dialect.
            (Attribute::OfDialect(dialect, body), Ok(Attribute::Int(..)))
                if self.name.starts_with(dialect) =>
            {
                self.cases_named(split(body).1.trim_matches(['<', '>'])).map(|_| None)
            }
            (Attribute::OfDialect(dialect, body), Ok(Attribute::OfDialect(own, model)))
                if (dialect, split(body).0) == (own, split(model).0) =>
            {
                let (cases, has_brackets) = (split(body).1, split(model).1.starts_with('<'));
                match cases.strip_prefix('<').and_then(|inner| inner.strip_suffix('>')) {
                    Some(inner) if has_brackets => self.cases_named(inner),
                    None if has_brackets => wrong(),
                    Some(inner) => self.cases_named(inner).map(|_| None),
                    None => self.cases_named(cases),
                }
            }
            _ => wrong(),
        }
    }

    fn cases_of_value(&self, value: i128) -> Option<String> {
        let (value, all) =
            (u64::try_from(value).ok()?, || self.cases.iter().map(|case| case.1).zip(self.names()));
        all().find(|case| case.0 == value).map(|(_, name)| name.to_owned()).or_else(|| {
            let (bits, names): (Vec<_>, Vec<_>) =
                all().filter(|(bit, _)| self.flags && bit.is_power_of_two() && value & bit != 0).unzip();
            (value != 0 && bits.into_iter().fold(0, |set, bit| set | bit) == value).then(|| names.join(", "))
        })
    }

    fn cases_named(&self, text: &str) -> Read<Option<String>> {
        let names = text.split([',', '|']).map(|name| name.trim().trim_matches('"').trim_start_matches('_'));
        let names: Vec<_> = names.collect();
        match names.iter().find(|&name| !self.names().any(|case| case == *name)) {
            Some(name) if name.contains(['(', '[', '{', '<', '=']) => Ok(None),
            Some(name) => Err(unknown("case", name, self.names())),
            None if names.len() > 1 && !self.flags => Err(format!("expected one case, found `{text}`")),
            None => Ok(Some(names.join(", "))),
        }
    }
}

/// The mnemonic of a dialect's attribute, and what follows it.
fn split(body: &str) -> (&str, &str) {
    let end = body.find(|next: char| !(next.is_alphanumeric() || "_.$".contains(next)));
    let (mnemonic, rest) = body.split_at(end.unwrap_or(body.len()));
    (mnemonic, rest.trim())
}
