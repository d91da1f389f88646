//! Syntax trees to the typed form. This is an interpreter: what is known at compile time is computed, and
//! whatever needs the IR is written down as a step.

mod build;
mod builtins;
mod call;
mod coerce;
mod control;
mod dialect;
mod draft;
mod escape;
mod eval;
mod infer;
mod operators;
mod options;
mod pass;
mod rule;
mod scope;
mod source;
mod syntax;
mod uses;

pub(crate) use builtins::built_in_functions;

use crate::{
    Error, Sources, Span,
    ast::{self, Item, ItemKind},
    error::Result,
    load::{Origin, Parsed},
    ops::Ops,
    rust_names::{is_identifier, is_reserved},
    typed::{Helper, Kind, Program, Routine},
};
use draft::Draft;
use scope::{Binding, Scope, Scopes, Term};
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

/// How many items `foreach` may expand to in all.
const MAX_ITEMS: usize = 100_000;

/// Whatever has no mistake, and the messages.
pub(crate) fn elaborate(sources: &Sources, ops: Ops, files: &[Parsed]) -> (Program, Vec<Error>) {
    let (scopes, errors, draft, signatures, helpers, failed) = Default::default();
    let mut this = Elaborator {
        sources,
        ops,
        scopes,
        errors,
        draft,
        signatures,
        helpers,
        failed,
        items_left: MAX_ITEMS,
        work: 0,
    };
    // The library's files have scopes of their own, so that a new name in a later release cannot clash with a user's.
    let [shared, built_in] = [(); 2].map(|()| this.scopes.child(None));
    let global = this.scopes.child(Some(shared));
    let scope_of = |file: &Parsed| match file.origin {
        Origin::User => global,
        Origin::Shared => shared,
        Origin::BuiltIn | Origin::Mirror => built_in,
    };
    files.iter().for_each(|file| this.define(scope_of(file), &file.items));
    let (mut dialects, mut passes, mut meanings) = (Vec::new(), Vec::new(), Vec::new());
    for file in files {
        for placed in this.expand(scope_of(file), &file.items) {
            match &placed.item.kind {
                ItemKind::Dialect(..) => dialects.push((placed, file.origin)),
                ItemKind::Pass(..) => passes.push(placed),
                ItemKind::Meaning(_) => meanings.push(placed),
                ItemKind::Include(_) if placed.scope == scope_of(file) => {}
                _ => this.errors.push(misplaced(placed.item)),
            }
        }
    }
    let dialects = this.dialects(&dialects);
    let passes = this.passes(&passes, &dialects);
    let meanings = meanings.iter().filter_map(|placed| this.meaning(placed)).collect();
    // A rule with a mistake is not read to its end, and a file without a pass is there to be included.
    if this.errors.is_empty() && !passes.is_empty() {
        this.errors.extend(this.scopes.unused());
    }
    let Elaborator { ops, signatures, helpers, errors, .. } = this;
    (Program { dialects, passes, ops, signatures, meanings, helpers }, errors)
}

struct Elaborator<'a> {
    sources: &'a Sources,
    ops: Ops,
    scopes: Scopes<'a>,
    errors: Vec<Error>,
    /// The routine in the making.
    draft: Draft<'a>,
    signatures: HashMap<String, Routine>,
    helpers: Vec<(String, Span)>,
    /// The items that have had a mistake in some row of a `foreach`.
    failed: HashSet<Span>,
    items_left: usize,
    /// The expressions evaluated so far, in all routines.
    work: usize,
}

/// An item, as one row of the `foreach` loops around it sees it.
#[derive(Clone)]
struct Placed<'a> {
    item: &'a Item,
    scope: Scope,
    /// Each `foreach` name, and what it stands for.
    instance: Vec<(String, String)>,
}

fn misplaced(item: &Item) -> Error {
    let place = match item.kind {
        ItemKind::Include(_) | ItemKind::Pass(..) | ItemKind::Dialect(..) | ItemKind::Meaning(_) => {
            "at the top of a file"
        }
        ItemKind::Op(_) | ItemKind::Enum(..) | ItemKind::Struct(..) => "inside a `dialect`",
        _ => "inside a `pass`",
    };
    Error::new(item.span, format!("this belongs {place}"))
}

impl<'a> Elaborator<'a> {
    fn report<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.errors.push(error)).ok()
    }

    /// Elaborates an item, unless an earlier row has failed: the later ones would mostly repeat its mistake.
    fn attempt<T>(&mut self, placed: &Placed, action: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        if self.failed.contains(&placed.item.span) {
            return None;
        }
        let outcome = action(self);
        self.failed.extend(outcome.is_err().then_some(placed.item.span));
        self.report(outcome)
    }

    /// Binds the items' `fn`, `let` and `helper` names, which can be used before their definition.
    fn define(&mut self, scope: Scope, items: &'a [Item]) {
        for item in items {
            let (name, binding) = match &item.kind {
                ItemKind::Function(name, function) => (name, Ok(Binding::Function(function, item.span))),
                ItemKind::Constant(name, value) => (name, Ok(Binding::Lazy(value, scope))),
                ItemKind::Helper(name, parameters, result, traits) => {
                    (name, helper(name, parameters, result, traits))
                }
                _ => continue,
            };
            if self.scopes.defines(scope, &name.text) {
                self.errors.push(Error::new(name.span, format!("`{}` is defined twice", name.text)));
            } else if let Some(binding) = self.report(binding) {
                self.scopes.bind(scope, &name.text, binding);
                // An included file may offer more than this one needs.
                if item.span.file == 0 {
                    let what = if matches!(item.kind, ItemKind::Constant(..)) {
                        "the constant"
                    } else {
                        "the helper"
                    };
                    self.scopes.watch(scope, what, &name.text, name.span);
                }
                if matches!(item.kind, ItemKind::Helper(..)) {
                    self.helpers.push((name.text.clone(), name.span));
                }
            }
        }
    }

    /// The items other than definitions, with each `foreach` unrolled.
    fn expand(&mut self, scope: Scope, items: &'a [Item]) -> Vec<Placed<'a>> {
        let mut placed = Vec::new();
        let outcome = self.expand_into(scope, items, &[], &mut placed);
        if self.report(outcome).is_some() { placed } else { Vec::new() }
    }

    fn expand_into(
        &mut self,
        scope: Scope,
        items: &'a [Item],
        instance: &[(String, String)],
        placed: &mut Vec<Placed<'a>>,
    ) -> Result<()> {
        for item in items {
            self.count_item(item.span)?;
            match &item.kind {
                ItemKind::Function(..) | ItemKind::Constant(..) | ItemKind::Helper(..) => {}
                ItemKind::Foreach(foreach) => {
                    let rows = self.rows(scope, foreach);
                    for row in self.report(rows).unwrap_or_default() {
                        self.count_item(item.span)?;
                        let (inner, mut instance) = (self.scopes.child(Some(scope)), instance.to_vec());
                        for (name, term) in foreach.names.iter().zip(row) {
                            instance.extend(self.spelling(&term).map(|text| (name.text.clone(), text)));
                            self.scopes.bind(inner, &name.text, Binding::Term(term));
                        }
                        self.define(inner, &foreach.items);
                        self.expand_into(inner, &foreach.items, &instance, placed)?;
                    }
                }
                _ => placed.push(Placed { item, scope, instance: instance.to_vec() }),
            }
        }
        Ok(())
    }

    fn count_item(&mut self, span: Span) -> Result<()> {
        let left = self.items_left.checked_sub(1);
        self.items_left =
            left.ok_or_else(|| Error::new(span, format!("the rules expand to more than {MAX_ITEMS} items")))?;
        Ok(())
    }

    fn rows(&mut self, scope: Scope, foreach: &'a ast::Foreach) -> Result<Vec<Vec<Term<'a>>>> {
        let span = foreach.rows.span;
        let Term::List(rows) = self.constant(scope, &foreach.rows)? else {
            return Err(Error::new(span, "`foreach` needs a list that is known at compile time"));
        };
        let count = foreach.names.len();
        let row = |(index, row): (usize, Term<'a>)| match row {
            single if !foreach.unpacks || count == 1 => Ok(vec![single]),
            Term::List(items) if items.len() == count => Ok(items),
            _ => Err(Error::new(
                foreach.rows.items().get(index).map_or(span, |row| row.span),
                format!("each row needs {count} items"),
            )),
        };
        rows.into_iter().enumerate().map(row).collect()
    }

    /// Evaluates an expression that stands outside any rule.
    fn constant(&mut self, scope: Scope, expr: &'a ast::Expr) -> Result<Term<'a>> {
        self.draft = Draft::default();
        let term = self.eval(scope, expr)?;
        if self.draft.steps.is_empty() {
            Ok(term)
        } else {
            Err(Error::new(expr.span, "this is not known at compile time"))
        }
    }
}

fn helper<'a>(
    name: &ast::Ident,
    parameters: &[ast::Field],
    result: &ast::KindName,
    traits: &[ast::Ident],
) -> Result<Binding<'a>> {
    const KINDS: [(&str, Kind); 9] = [
        ("value", Kind::Value),
        ("type", Kind::Type),
        ("attr", Kind::ATTR),
        ("region", Kind::Region),
        ("op", Kind::Op),
        ("bool", Kind::Bool),
        ("int", Kind::Int),
        ("float", Kind::Float),
        ("string", Kind::Str),
    ];
    let kind = |written: &ast::KindName| {
        let found = KINDS.into_iter().find(|(known, _)| *known == written.name.text);
        let (_, kind) = found.ok_or_else(|| {
            Error::unknown(written.name.span, "kind", &written.name.text, KINDS.map(|entry| entry.0))
        })?;
        Ok(if written.is_list { kind.list() } else { kind })
    };
    rust_name(&name.text, name.span)?;
    if let Some(other) = traits.iter().find(|written| written.text != "local") {
        return Err(Error::unknown(other.span, "trait", &other.text, ["local"]));
    }
    let parameters = parameters.iter().map(|field| kind(&field.kind)).collect::<Result<_>>()?;
    Ok(Binding::Term(Term::Helper(Arc::new(Helper {
        name: name.text.clone(),
        parameters,
        result: kind(result)?,
        is_local: !traits.is_empty(),
    }))))
}

/// Checks a name that generated code uses as it is.
fn rust_name(name: &str, span: Span) -> Result<()> {
    if is_identifier(name) {
        Ok(())
    } else {
        Err(Error::new(span, format!("`{name}` cannot be a name in Rust")))
    }
}

fn check_type_name(name: &str, span: Span) -> Result<()> {
    if !name.starts_with(char::is_uppercase) {
        return Err(Error::new(
            span,
            format!("`{name}` becomes a Rust type, so it must start with a capital"),
        ));
    }
    rust_name(name, span)?;
    if is_reserved(name) {
        Err(Error::new(span, format!("generated code needs the name `{name}`; choose another")))
    } else {
        Ok(())
    }
}
