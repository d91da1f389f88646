//! A pass: its members and legality.

use super::{
    Elaborator, Placed, check_type_name,
    draft::{Draft, Purpose},
    misplaced,
    options::type_name,
    rule::{admit, keep_to_numbers},
    rust_name,
    scope::{Binding, Scope, Term},
    source::At,
    uses::follow_uses,
};
use crate::{
    Error,
    ast::{self, ItemKind},
    error::Result,
    typed::{
        Const, Definition, Dialect, Elements, Expr, Function, Kind, Member, Pass, Routine, Use, Verdict,
    },
};
use heck::ToUpperCamelCase;
use std::collections::{HashMap, HashSet};

impl<'a> Elaborator<'a> {
    pub(super) fn passes(&mut self, written: &[Placed<'a>], dialects: &[Dialect]) -> Vec<Pass> {
        let dialects: HashSet<_> = dialects.iter().map(|dialect| &dialect.name).collect();
        // Every pass's options come first, because a pass may use a later one.
        let (mut passes, mut indices, mut bodies) = (Vec::<Pass>::new(), HashMap::new(), Vec::new());
        for placed in written {
            let ItemKind::Pass(name, items) = &placed.item.kind else { continue };
            let (span, name) = (name[0].span, self.pasted(placed.scope, name, false));
            let Some(name) = self.report(name) else { continue };
            if indices.contains_key(&name) {
                self.errors.push(Error::new(span, format!("pass `{name}` is defined twice")));
                continue;
            }
            if dialects.contains(&name) {
                self.errors.push(Error::new(
                    span,
                    format!("a dialect is called `{name}` too, and each becomes a Rust module of its name"),
                ));
            }
            indices.insert(name.clone(), passes.len());
            let scope = self.nested_scope(placed);
            self.define(scope, scope, items);
            let mut items = self.expand(scope, items);
            items.iter_mut().for_each(|item| drop(item.instance.splice(0..0, placed.instance.clone())));
            let options = self.options(scope, &items);
            let doc = self.sources.doc(placed.item.span);
            passes.push(Pass {
                name,
                doc,
                span,
                options,
                presets: Vec::new(),
                members: Vec::new(),
                converts_types: false,
                is_local: false,
                trusted: None,
                must_be_proved: false,
                elements: Elements::Usual,
            });
            bodies.push(items);
        }

        for (index, items) in bodies.iter().enumerate() {
            let mut types = passes[index].options.iter().filter_map(type_name).collect();
            for placed in items {
                self.attempt(placed, |this| {
                    this.add_member(&mut passes, &indices, index, placed, &mut types)
                });
            }
        }
        for pass in &mut passes {
            for member in &mut pass.members {
                let Member::Rule(rule) = member else { continue };
                if pass.must_be_proved {
                    keep_to_numbers(rule);
                }
                admit(rule, pass.elements);
            }
        }
        self.errors.extend(follow_uses(&mut passes));
        passes
    }

    /// `A # B`, with the names that `foreach` binds filled in. An op stands for its mnemonic.
    pub(super) fn pasted(&mut self, scope: Scope, parts: &[ast::Ident], camel_case: bool) -> Result<String> {
        let name = self.joined_name(scope, parts, camel_case);
        rust_name(&name, parts[0].span).map(|()| name)
    }

    pub(super) fn joined_name(&self, scope: Scope, parts: &[ast::Ident], camel_case: bool) -> String {
        let part = |part: &ast::Ident| {
            let Some((Binding::Term(term), _)) = self.scopes.find(scope, &part.text) else {
                return part.text.clone();
            };
            let Some(text) = self.spelling(&term) else { return part.text.clone() };
            let text = text.rsplit('.').next().unwrap_or_default();
            let as_written =
                !camel_case || text.starts_with(char::is_uppercase) && text.contains(char::is_lowercase);
            if as_written { text.to_owned() } else { text.to_upper_camel_case() }
        };
        parts.iter().map(part).collect()
    }

    /// `indices` finds a pass by its name, and `types` holds the Rust types that this one has so far.
    fn add_member(
        &mut self,
        passes: &mut [Pass],
        indices: &HashMap<String, usize>,
        index: usize,
        placed: &Placed<'a>,
        types: &mut HashSet<String>,
    ) -> Result<()> {
        let scope = self.scopes.child(Some(placed.scope));
        let members = match &placed.item.kind {
            ItemKind::Option(..) => return Ok(()),
            ItemKind::Trusted(reason) => {
                passes[index].trusted = Some(reason.clone());
                Vec::new()
            }
            ItemKind::Proved => {
                passes[index].must_be_proved = true;
                Vec::new()
            }
            ItemKind::Elements(name) => {
                let known = [("any_integer", Elements::AnyInteger), ("any", Elements::Any)];
                let found = known.into_iter().find(|known| known.0 == name.text);
                let unknown = || Error::new(name.span, "expected `any_integer` or `any`");
                if std::mem::replace(&mut passes[index].elements, found.ok_or_else(unknown)?.1)
                    != Elements::Usual
                {
                    return Err(Error::new(placed.item.span, "the pass says `elements` twice"));
                }
                Vec::new()
            }
            ItemKind::Preset(name, settings) => {
                let settings = self.settings(scope, &passes[index], settings, true)?;
                return self.add_preset(&mut passes[index], name, settings, placed.item.span);
            }
            ItemKind::Use(name, settings) => {
                let text = self.joined_name(scope, std::slice::from_ref(name), false);
                let &used = indices
                    .get(&text)
                    .ok_or_else(|| Error::unknown(name.span, "pass", &text, indices.keys()))?;
                let settings = self.settings(scope, &passes[used], settings, false)?;
                let sets_all = settings.len() == passes[used].options.len();
                vec![Member::Use(Use { pass: text, index: used, span: name.span, settings, sets_all })]
            }
            ItemKind::Convert(ops) => {
                let names =
                    ops.iter().map(|op| self.op_names(scope, op, false)).collect::<Result<Vec<_>>>()?;
                vec![Member::ConvertInPlace(names.concat())]
            }
            ItemKind::Legality { verdict, subjects, guard } => subjects
                .iter()
                .map(|subject| self.leniently(|this| this.legality(scope, *verdict, subject, guard.as_ref())))
                .collect::<Result<_>>()?,
            ItemKind::Rule(rule) | ItemKind::TypeRule(rule) => {
                let (span, name) = (rule.name[0].span, self.pasted(scope, &rule.name, true)?);
                check_type_name(&name, span)?;
                if !types.insert(name.clone()) {
                    return Err(Error::new(span, format!("`{name}` is defined twice in this pass")));
                }
                let (span, instance) = (placed.item.span, placed.instance.clone());
                let name_end = rule.name[rule.name.len() - 1].span.end;
                let doc = self.sources.doc(span);
                let definition = |routine| Definition {
                    name: name.clone(),
                    doc: doc.clone(),
                    span,
                    name_end,
                    instance: instance.clone(),
                    routine,
                };
                vec![match placed.item.kind {
                    ItemKind::Rule(_) => {
                        Member::Rule(self.leniently(|this| this.rule(scope, rule, definition))?)
                    }
                    _ => Member::TypeRule(definition(self.leniently(|this| this.type_rule(scope, rule))?)),
                }]
            }
            _ => return Err(misplaced(placed.item)),
        };
        passes[index].members.extend(members);
        Ok(())
    }

    /// The ops that a name or a list of names stands for; with `wide`, also dialects and `*`.
    fn op_names(&mut self, scope: Scope, expr: &'a ast::Expr, wide: bool) -> Result<Vec<String>> {
        let terms = match self.constant(scope, expr)? {
            Term::List(items) => items,
            single => vec![single],
        };
        let name = |term: Term| match term {
            Term::Symbol(name)
                if wide
                    && (name == "*" || name == "builtin" || self.ops.of_dialect(&name).next().is_some()) =>
            {
                Ok(name)
            }
            Term::Symbol(name) if wide && !name.contains('.') => Err(Error::unknown(
                expr.span,
                "dialect",
                &name,
                self.ops.names().filter_map(|op| op.split('.').next()),
            )),
            Term::Symbol(name) => self.op(&name, expr.span).map(|_| name),
            other => Err(self.mismatch(&other, "an op", expr.span)),
        };
        terms.into_iter().map(name).collect()
    }

    fn legality(
        &mut self,
        outer: Scope,
        verdict: Verdict,
        subject: &'a ast::Expr,
        guard: Option<&'a ast::Expr>,
    ) -> Result<Member> {
        let (scope, (ops, ty)) = (self.scopes.child(Some(outer)), subject.without_type());
        let names = self.op_names(scope, ops, true)?;
        self.draft = Draft::new("op", Kind::Op, Purpose::Query);
        if let Some(ty) = ty {
            let result = Expr::call(Function::ResultType(0), [Expr::Var(Routine::INPUT)]);
            self.pattern(At { scope, depth: 0 }, ty, Term::Run(result, Kind::Type))?;
        }
        guard.into_iter().try_for_each(|guard| self.guard(scope, guard))?;
        Ok(Member::Legality {
            verdict,
            names,
            span: subject.span,
            test: self.finish(Expr::Const(Const::Bool(true)))?,
        })
    }
}
