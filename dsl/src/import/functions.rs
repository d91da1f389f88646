//! The functions that a person has to write: one for each distinct piece of C++ that is not understood.

use super::{
    draft::{Draft, Sort, Term},
    drr::{Result, text as field, title},
    expr::{Expr, call, quoted, text},
    native::{SUPPORT, Scope},
    print::distinct,
};
use crate::{elaborate::built_in_functions, keywords, ops::AttrKind, rust_names};
use heck::ToSnakeCase;
use std::collections::HashSet;
use tblgen::record::Record;

/// The classes that say nothing about what their records do.
const GENERAL: &str = "NativeCodeCall NativeCodeCallVoid CPred Concat Constraint TypeConstraint AttrConstraint \
    PropConstraint Type Attr ConstantAttr ConfinedAttr ConfinedType AllAttrOf";
/// Nor do these calls.
const PLUMBING: &str =
    "cast dyn_cast isa static_cast success succeeded get getType getValue getDefiningOp getContext";
/// Words of the rule language that are no keywords of items.
const WORDS: &str =
    "root target inf nan benefit declare terminates within index value region string float bool affine";

pub(super) struct Function {
    pub cpp: String,
    pub summary: String,
    /// Whether a pattern ignores what it gives.
    pub is_effect: bool,
    /// One for each list of kinds that it is used with: its name, and its parameters and result.
    pub signatures: Vec<(String, String)>,
}

pub(super) struct Functions {
    pub all: Vec<Function>,
    taken: HashSet<String>,
}

impl Functions {
    pub(super) fn new() -> Self {
        let names = built_in_functions().map(|(name, _)| name).chain(SUPPORT.map(|(name, _)| name));
        let names = names.chain(WORDS.split(' ')).chain(rust_names::VALUES);
        Self { all: Vec::new(), taken: names.map(str::to_owned).collect() }
    }

    pub(super) fn mark_as_effect(&mut self, name: &str) {
        let called =
            self.all.iter_mut().filter(|function| function.signatures.iter().any(|(known, _)| known == name));
        called.for_each(|function| function.is_effect = true);
    }

    fn declare(&mut self, cpp: &str, records: &[Record], signature: String) -> String {
        let is_same = |function: &Function| function.cpp.split_whitespace().eq(cpp.split_whitespace());
        let index = self.all.iter().position(is_same).unwrap_or_else(|| {
            let summary =
                records.iter().map(|&record| field(record, "summary")).find(|summary| !summary.is_empty());
            self.all.push(Function {
                cpp: cpp.to_owned(),
                summary: summary.unwrap_or_default().to_owned(),
                is_effect: false,
                signatures: Vec::new(),
            });
            self.all.len() - 1
        });
        let signatures = &mut self.all[index].signatures;
        if let Some((name, _)) = signatures.iter().find(|(_, known)| *known == signature) {
            return name.clone();
        }
        let stem = signatures.first().map_or_else(|| name_for(cpp, records), |(first, _)| first.clone());
        let name = distinct(&stem, &mut self.taken);
        signatures.push((name.clone(), signature));
        name
    }
}

/// After the first record that has a name, or a telling class; else after what the C++ calls.
fn name_for(cpp: &str, records: &[Record]) -> String {
    let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let is_telling = |name: &&str| !GENERAL.split(' ').chain(PLUMBING.split(' ')).any(|word| word == *name);
    let named =
        records.iter().filter(|record| !record.anonymous()).chain(records).map(|&record| title(record));
    let called = cpp.split('(').rev().skip(1).map(|before| before.trim_end_matches("::get"));
    let called = called.filter_map(|before| before.rsplit(|it| !is_word(it)).next());
    let called: Vec<_> = called.filter(|name| !name.is_empty()).collect();
    let name = named.chain(called.into_iter().rev()).find(is_telling).unwrap_or("native");
    let name = name.replace("StableHLO", "Stablehlo").replace(|it| !is_word(it), "_").to_snake_case();
    let is_free = rust_names::is_identifier(&name) && !keywords::starts_item(&name);
    if is_free { name } else { format!("native_{name}") }
}

/// The text after each mention of a placeholder.
pub(super) fn mentions<'c>(cpp: &'c str, placeholder: &str) -> Vec<&'c str> {
    let after = cpp.match_indices(placeholder).map(|(at, _)| &cpp[at + placeholder.len()..]);
    after.filter(|rest| !rest.starts_with(|next: char| next.is_ascii_digit())).collect()
}

impl Draft<'_, '_> {
    /// A call of the function that stands for this C++. The records may give it its name.
    pub(super) fn call_function(
        &mut self,
        cpp: &str,
        records: &[Record],
        scope: &Scope,
        result: &str,
    ) -> Result<Expr> {
        if cpp.trim().is_empty() {
            return Err("a constant in it has no `constBuilderCall`, or some C++ is empty".to_owned());
        } else if scope.subject.is_none() && cpp.contains("$_self") {
            return Err(format!("`$_self` stands for nothing in `{}`", name_for(cpp, records)));
        }
        let subject =
            scope.subject.iter().filter(|_| cpp.contains("$_self")).map(|term| ("_self".to_owned(), term));
        let numbered = scope.arguments.iter().enumerate().map(|(index, term)| (index.to_string(), term));
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for (label, term) in subject.chain(numbered) {
            let uses = mentions(cpp, &format!("${label}"));
            let is_only_typed = !uses.is_empty() && uses.iter().all(|rest| rest.starts_with(".getType()"));
            let (kind, argument) = match self.result_index(term) {
                _ if is_only_typed && term.sort == Sort::Value && !cpp.contains("...") => {
                    ("type", term.expr.clone().type_of())
                }
                Some(_) => ("op", text("root")),
                None => self.argument(term)?,
            };
            parameters.push(format!("{}{label}: {kind}", kind.replace('[', "").replace(']', "s")));
            arguments.push(argument);
            if let Some(index) = self.result_index(term).filter(|_| kind == "op" && self.results.len() > 1) {
                parameters.push(format!("result{label}: int"));
                arguments.push(text(index));
            }
        }
        let name = self.functions.declare(cpp, records, format!("({}) -> {result}", parameters.join(", ")));
        if !self.needs.contains(&name) {
            self.needs.push(name.clone());
        }
        Ok(call(&name, arguments))
    }

    fn argument(&self, term: &Term) -> Result<(&'static str, Expr)> {
        let kind = match (&term.sort, &term.expr) {
            (Sort::Value, _) => "value",
            (Sort::Values, _) => "[value]",
            (Sort::Root, _) => "op",
            (Sort::Type | Sort::ComplexType, _) => "type",
            (Sort::Attr { .. } | Sort::Constant(_), _) => "attr",
            (Sort::Bool, _) => "bool",
            (Sort::Int, _) => "int",
            (Sort::Ints, _) => "[int]",
            (Sort::Float, _) => "float",
            (Sort::Str, _) => "string",
            (Sort::Case, Expr::Text(case)) => return Ok(("string", quoted(case.trim_matches('"')))),
            (Sort::Made(..) | Sort::Case | Sort::Null | Sort::Uses | Sort::Producer | Sort::Builder, _) => {
                let attribute = super::native::stored(term, &AttrKind::Other);
                return Ok(("attr", attribute.ok_or("it hands C++ a constant that rules cannot spell")?));
            }
        };
        Ok((kind, term.expr.clone()))
    }
}
