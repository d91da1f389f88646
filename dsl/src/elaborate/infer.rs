//! Gives each new op and constant an expression for its type, made of what exists before it is built.

use crate::{
    Error, Span,
    error::Result,
    ops::Ops,
    typed::{Expr, Function, Routine, Step, Var, Variable},
};
use std::collections::{HashMap, HashSet};

/// Bounds the search, and so the stack, in a long chain of ops whose types all depend on the last.
const MAX_DISTANCE: usize = 200;

/// What is known about the types of values that a rule builds.
#[derive(Default)]
pub(super) struct Hints {
    /// Expressions that equal a value's type, the most direct first. They may mention values built later.
    types: HashMap<Var, Vec<Expr>>,
    /// Tried only if nothing else gives the type.
    fallbacks: HashMap<Var, Vec<Expr>>,
    /// The dialect of the first op that uses a literal.
    dialects: HashMap<Var, String>,
}

impl Hints {
    pub(super) fn add(&mut self, value: Var, ty: Expr) {
        self.types.entry(value).or_default().push(ty);
    }

    pub(super) fn add_written(&mut self, value: Var, ty: Expr) {
        self.types.entry(value).or_default().insert(0, ty);
    }

    pub(super) fn add_fallback(&mut self, value: Var, ty: Expr) {
        self.fallbacks.entry(value).or_default().push(ty);
    }

    pub(super) fn used_by(&mut self, value: Var, dialect: &str) {
        self.dialects.entry(value).or_insert_with(|| dialect.to_owned());
    }

    /// Replaces each `TypeOf` of a value that does not exist yet, and chooses the op of each constant.
    pub(super) fn resolve(&self, steps: &mut [Step], variables: &[Variable], ops: &Ops) -> Result<()> {
        let strings =
            (0..).zip(variables).filter(|(_, variable)| variable.text.is_some()).map(|(index, _)| Var(index));
        Resolver { hints: self, ops, visible: strings.chain([Routine::INPUT]).collect() }.block(steps, &[])
    }
}

struct Resolver<'h> {
    hints: &'h Hints,
    ops: &'h Ops,
    visible: HashSet<Var>,
}

impl Resolver<'_> {
    fn block(&mut self, steps: &mut [Step], arguments: &[Var]) -> Result<()> {
        self.visible.extend(arguments);
        for step in steps.iter_mut() {
            match step {
                Step::Build(build) => {
                    let what = format!("the result of `{}`; write it, as in `({0} …):T`", build.def.name);
                    build.results.iter_mut().try_for_each(|(_, ty)| self.fill(ty, build.span, &what))?;
                }
                Step::Constant { result, op, ty, span, .. } => {
                    self.fill(ty, *span, "this literal; write it, as in `0:i32`")?;
                    *op = self
                        .ops
                        .constant_for(self.hints.dialects.get(result).map_or("arith", String::as_str))
                        .to_owned();
                }
                _ => {
                    let arguments = step.arguments();
                    step.parts_mut()
                        .1
                        .into_iter()
                        .try_for_each(|(nested, _)| self.block(nested, &arguments))?;
                }
            }
            self.visible.extend(step.results());
        }
        for var in steps.iter().flat_map(Step::results).chain(arguments.iter().copied()) {
            self.visible.remove(&var);
        }
        Ok(())
    }

    fn fill(&self, ty: &mut Expr, span: Span, what: &str) -> Result<()> {
        let found = [false, true]
            .into_iter()
            .find_map(|fallbacks| self.express(ty, fallbacks, &mut HashSet::new(), 0));
        *ty = found.ok_or_else(|| Error::new(span, format!("cannot infer the type of {what}")))?;
        Ok(())
    }

    fn is_available(&self, expr: &Expr) -> bool {
        !expr.any(|part| matches!(part, Expr::Var(var) if !self.visible.contains(var)))
    }

    /// The expression in terms of visible variables.
    fn express(
        &self,
        expr: &Expr,
        fallbacks: bool,
        tried: &mut HashSet<Var>,
        distance: usize,
    ) -> Option<Expr> {
        if self.is_available(expr) {
            return Some(expr.clone());
        }
        let Expr::Call(function, arguments) = expr else { return None };
        let (Function::TypeOf, &[Expr::Var(value)]) = (function, &arguments[..]) else {
            let arguments =
                arguments.iter().map(|argument| self.express(argument, fallbacks, tried, distance));
            return Some(Expr::Call(function.clone(), arguments.collect::<Option<_>>()?));
        };
        if distance > MAX_DISTANCE || !tried.insert(value) {
            return None;
        }
        let last_resort = self.hints.fallbacks.get(&value).filter(|_| fallbacks);
        let hints = self.hints.types.get(&value).into_iter().chain(last_resort).flatten();
        (hints.clone().find(|hint| self.is_available(hint)).cloned())
            .or_else(|| hints.into_iter().find_map(|hint| self.express(hint, fallbacks, tried, distance + 1)))
    }
}
