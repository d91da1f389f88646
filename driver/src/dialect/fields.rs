//! Reads the attributes of declared dialects, which MLIR keeps as text.

use crate::{Attr, Mismatch, Outcome};

impl<'r> Attr<'r> {
    /// `GT` of `#dialect<mnemonic GT>`.
    pub(super) fn case_of(self, dialect: &str, mnemonic: &str) -> Option<&'r str> {
        let (owner, text) = self.as_opaque()?;
        text.strip_prefix(mnemonic)?.strip_prefix(' ').filter(|_| owner == dialect)
    }

    /// What is between the brackets of `#dialect.mnemonic<…>`.
    pub(super) fn struct_body(self) -> Option<&'r str> {
        Some(self.as_opaque()?.1.split_once('<')?.1.strip_suffix('>')?.trim())
    }

    /// Each `name = value` of a struct attribute. Text that is no such pair has an empty name.
    pub(super) fn fields(self) -> Vec<(&'r str, &'r str)> {
        let mut depth = 0_i32;
        let outer_comma = |c| {
            depth += i32::from("<[({".contains(c)) - i32::from(">])}".contains(c));
            c == ',' && depth == 0
        };
        let entries = self
            .struct_body()
            .unwrap_or_default()
            .split(outer_comma)
            .filter(|entry| !entry.trim().is_empty());
        entries
            .map(|entry| {
                entry.split_once('=').map_or(("", entry), |(name, value)| (name.trim(), value.trim()))
            })
            .collect()
    }

    /// The integers in one field of a struct attribute of a declared dialect; none if the field is left out.
    pub fn field(self, name: &str) -> Outcome<Vec<i64>> {
        let text = self.fields().into_iter().find(|field| field.0 == name).map_or("", |field| field.1);
        let items = text.trim_start_matches('[').trim_end_matches(']').split(',').map(str::trim);
        let numbers: Result<_, _> = items.filter(|item| !item.is_empty()).map(str::parse).collect();
        numbers.map_err(|_| Mismatch::new(format!("field `{name}` is no list of integers")))
    }
}
