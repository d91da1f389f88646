//! The C++ that ODS generates for a dialect's own types and attributes: `isa` and the default `get`.

use super::{boolean, stored};
use crate::{
    import::{
        draft::{Draft, Sort, Term},
        drr::text as field,
        expr::{Expr, equal, or, text},
    },
    ops::AttrKind,
};
use downhaul_schema::Definition;
use tblgen::record::Record;

/// With `Type` or `Attr` after them and no namespace, these are MLIR's classes, whatever a dialect calls its own.
const BUILTIN: &str = "AffineMap Array Bool Complex Dictionary Float Function Graph Index Integer IntegerSet MemRef \
    None Opaque RankedTensor Shaped String SymbolRef Tensor Tuple Type Unit UnrankedMemRef UnrankedTensor Vector";

impl<'r> Draft<'_, 'r> {
    pub(super) fn own_function(&self, name: &str, classes: &[String], terms: &[Term]) -> Option<Term> {
        let (first, rest) = terms.split_first()?;
        match (name, classes, &first.sort) {
            ("isa" | "isa_and_nonnull", _, Sort::Type | Sort::Attr { kind: AttrKind::Other, .. })
                if rest.is_empty() =>
            {
                let is_a = |class: &String| {
                    let (_, definition) = self.definition(class)?;
                    (definition.is_type == (first.sort == Sort::Type))
                        .then(|| equal(first.expr.clone(), text(definition.name())))
                };
                boolean(or(classes.iter().map(is_a).collect::<Option<Vec<_>>>()?))
            }
            (".getType" | ".getAttr", [class], Sort::Builder) => self.get(class, rest),
            (_, [], Sort::Builder) => self.get(name.strip_suffix("::get")?, rest),
            _ => None,
        }
    }

    fn get(&self, class: &str, arguments: &[Term]) -> Option<Term> {
        let (record, definition) = self.definition(class)?;
        // Another builder may take the same arguments and mean something else by them.
        let has_builders = record.list_of_defs_value("builders").is_ok_and(|builders| !builders.is_empty());
        if has_builders || definition.syntax.is_none() || definition.parameters.len() != arguments.len() {
            return None;
        }
        let parameter = |term: &Term| match term.sort {
            Sort::Bool | Sort::Int | Sort::Ints | Sort::Float | Sort::Str | Sort::Case | Sort::Type => {
                Some(term.expr.clone())
            }
            _ => stored(term, &AttrKind::Other),
        };
        let made = Expr::Own(definition.name(), arguments.iter().map(parameter).collect::<Option<_>>()?);
        Some(if definition.is_type { Sort::Type } else { Sort::ATTR }.of(made))
    }

    /// The one definition that a C++ class stands for. An enum's attribute is written by its cases instead.
    fn definition(&self, class: &str) -> Option<(Record<'r>, &'static Definition)> {
        let stem = class.strip_suffix("Type").or(class.strip_suffix("Attr"));
        if BUILTIN.split(' ').any(|builtin| Some(builtin) == stem) {
            return None;
        }
        let is_meant = |record: &Record| {
            !record.subclass_of("EnumAttr")
                && format!("::{}", field(*record, "cppType")).ends_with(&format!("::{class}"))
        };
        let found: Vec<_> = self.records.derived("AttrOrTypeDef").into_iter().filter(is_meant).collect();
        let [record] = found[..] else { return None };
        let sigil = if record.subclass_of("TypeDef") { '!' } else { '#' };
        let dialect = field(record.def_value("dialect").ok()?, "name");
        Some((record, self.ops.definition(&format!("{sigil}{dialect}.{}", field(record, "mnemonic")))?))
    }
}
