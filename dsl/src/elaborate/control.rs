//! `if`, `map`, `filter` and `fold`: unrolled where the condition or list is known, and else steps with bodies.

use super::{
    Elaborator,
    builtins::method,
    coerce::common_kind,
    eval::Argument,
    flags::is_names,
    scope::{Closure, Origin, Scope, Term},
};
use crate::{
    Error, Span, ast,
    error::Result,
    typed::{Body, Const, Expr, Function, Kind, Step, Var},
};

impl<'a> Elaborator<'a> {
    pub(super) fn conditional(
        &mut self,
        scope: Scope,
        condition: &'a ast::Expr,
        then: &'a ast::Expr,
        otherwise: Option<&'a ast::Expr>,
    ) -> Result<Term<'a>> {
        let test = self.eval_as(scope, condition, &Kind::Bool)?;
        let branch = |this: &mut Self, taken| match if taken { Some(then) } else { otherwise } {
            Some(body) => this.eval(scope, body),
            None => Ok(Term::NOTHING),
        };
        if let Expr::Const(Const::Bool(taken)) = test {
            return branch(self, taken);
        }
        let branches = [self.nested(|this| branch(this, true))?, self.nested(|this| branch(this, false))?];
        self.choose(test, branches, otherwise.unwrap_or(then).span)
    }

    /// One of two terms, each computed by its own steps.
    pub(super) fn choose(
        &mut self,
        condition: Expr,
        branches: [(Term<'a>, Vec<Step>); 2],
        span: Span,
    ) -> Result<Term<'a>> {
        let [(first, first_steps), (second, second_steps)] = branches;
        let names = [&first, &second].map(is_names);
        let is_nothing = |term: &Term| matches!(term, Term::List(none) if none.is_empty());
        if names.contains(&true)
            && (names[0] || is_nothing(&first))
            && (names[1] || is_nothing(&second))
            && first_steps.is_empty()
            && second_steps.is_empty()
        {
            return Ok(Term::Either(condition, Box::new([first, second])));
        }
        let (columns, several): (Vec<_>, _) = match (first, second) {
            (Term::List(a), Term::List(b)) if a.len() == b.len() => {
                (a.into_iter().zip(b).map(<[_; 2]>::from).collect(), true)
            }
            pair => (vec![pair.into()], false),
        };
        let differ = |[a, b]: &[Term; 2]| {
            Error::new(span, format!("one branch gives {} and the other {}", a.describe(), b.describe()))
        };
        let kind = |pair: &[Term<'a>; 2]| {
            let listed = pair.iter().find_map(|term| {
                if let Term::List(items) = term { common_kind(items).map(Kind::list) } else { None }
            });
            common_kind(pair)
                .or(listed)
                .filter(|kind| !matches!(kind, Kind::Function(_)))
                .ok_or_else(|| differ(pair))
        };
        let kinds = columns.iter().map(kind).collect::<Result<Vec<_>>>()?;

        let mut branches = [first_steps, second_steps].map(|steps| Body { steps, outputs: Vec::new() });
        for (side, body) in branches.iter_mut().enumerate() {
            let coerce = |this: &mut Self| {
                columns
                    .iter()
                    .zip(&kinds)
                    .map(|(pair, kind)| this.coerce_for_good(pair[side].clone(), kind, span))
                    .collect()
            };
            let (outputs, constants) = self.nested(coerce)?;
            body.outputs = outputs;
            body.steps.extend(constants);
        }

        let plain = !several
            && !matches!(kinds[0], Kind::Value | Kind::List(_))
            && branches.iter().all(|body| body.steps.is_empty());
        if plain {
            let operands =
                std::iter::once(condition).chain(branches.into_iter().flat_map(|body| body.outputs));
            return Ok(Term::Run(Expr::Call(Function::IfElse, operands.collect()), kinds[0].clone()));
        }
        let results: Vec<_> = kinds.into_iter().map(|kind| self.draft.var("chosen", kind)).collect();
        for (index, &result) in results.iter().enumerate() {
            branches.iter().for_each(|body| self.flows_into(&body.outputs[index], result));
        }
        let mut terms: Vec<_> = results.iter().map(|&var| self.draft.term(var)).collect();
        self.draft.steps.push(Step::If { results, condition, branches });
        Ok(if several { Term::List(terms) } else { terms.remove(0) })
    }

    /// A branch takes its type from where the result goes. Branches may differ, so the reverse is a last resort.
    fn flows_into(&mut self, output: &Expr, result: Var) {
        if let (&Expr::Var(value), Kind::Value) = (output, &self.draft.variables[result.0].kind) {
            self.draft.hints.add(value, Expr::type_of(result));
            self.draft.hints.add_fallback(result, Expr::type_of(value));
        }
    }

    /// `map(LIST…, |ITEM…| …)`
    pub(super) fn map(&mut self, mut arguments: Vec<Argument<'a>>, span: Span) -> Result<Term<'a>> {
        let function = arguments.pop().filter(|_| !arguments.is_empty());
        let function =
            function.ok_or_else(|| Error::new(span, "expected one or more lists and a function"))?;
        let lists = arguments.into_iter().map(|list| list.term).collect();
        self.map_with(lists, |this, items| this.invoke(&function, items), function.span, span)
    }

    /// `[ITEM for NAMES in LISTS if FILTER]`
    pub(super) fn comprehension(
        &mut self,
        scope: Scope,
        written: &'a ast::Comprehension,
        span: Span,
    ) -> Result<Term<'a>> {
        let closure = |function: &'a ast::Function| {
            let term = Term::Closure(Closure { function, scope, origin: Origin::Anonymous });
            Argument { term, span: function.body.span, spread: false }
        };
        let mut lists = Vec::new();
        for list in &written.lists {
            let mut argument = Argument { term: self.eval(scope, list)?, span: list.span, spread: false };
            if let Some(filter) = &written.filter {
                argument.term = self.filter(vec![argument.clone(), closure(filter)], span)?;
            }
            lists.push(argument);
        }
        let item = &written.item;
        if written.filter.is_some()
            && matches!(&item.body.kind, ast::ExprKind::Name(name) if *name == item.parameters[0].name.text)
        {
            return Ok(lists.remove(0).term);
        }
        let (lists, item) =
            (self.side_by_side(lists.into_iter().map(|list| list.term).collect(), span)?, closure(item));
        self.map_with(lists, |this, items| this.invoke(&item, items), item.span, span)
    }

    /// The lists, after a step that fails unless they have one length.
    pub(super) fn side_by_side(&mut self, lists: Vec<Term<'a>>, span: Span) -> Result<Vec<Term<'a>>> {
        if lists.len() < 2 || lists.iter().all(|list| matches!(list, Term::List(_))) {
            return Ok(lists);
        }
        let lists: Vec<_> = lists.into_iter().map(|list| self.draft.share("items", list)).collect();
        let mut lengths = Vec::new();
        for list in &lists {
            let length = match list {
                Term::List(items) => Expr::Const(Const::Int(items.len() as i128)),
                _ => Expr::call(Function::Length, [self.any_list(list.clone(), span)?.0]),
            };
            lengths.extend((!lengths.contains(&length)).then_some(length));
        }
        if lengths.len() > 1 {
            self.draft
                .steps
                .extend(lengths.into_iter().reduce(|a, b| method("same length", [a, b])).map(Step::Check));
        }
        Ok(lists)
    }

    /// The list of what `apply`, which is written at `place`, makes of the lists' items side by side.
    pub(super) fn map_with(
        &mut self,
        lists: Vec<Term<'a>>,
        apply: impl Fn(&mut Self, Vec<Term<'a>>) -> Result<Term<'a>>,
        place: Span,
        span: Span,
    ) -> Result<Term<'a>> {
        let is_read_once = lists.len() == 1 && !matches!(lists[0], Term::List(_));
        let lists: Vec<_> = if is_read_once {
            lists
        } else {
            lists.into_iter().map(|list| self.draft.share("items", list)).collect()
        };
        let apply_at = |this: &mut Self, index: Term<'a>| {
            let items = lists
                .iter()
                .map(|list| this.item(list.clone(), index.clone(), span))
                .collect::<Result<_>>()?;
            apply(this, items)
        };
        if let Some(length) =
            lists.iter().find_map(|list| if let Term::List(items) = list { Some(items.len()) } else { None })
        {
            if lists.iter().any(|list| matches!(list, Term::List(items) if items.len() != length)) {
                return Err(Error::new(span, "the lists differ in length"));
            }
            return Ok(Term::List(
                (0..length).map(|index| apply_at(self, Term::int(index as i128))).collect::<Result<_>>()?,
            ));
        }

        let (mut list, mut kind) = self.any_list(lists[0].clone(), span)?;
        if lists.len() > 1 {
            (list, kind) = (Expr::call(Function::Range, [Expr::call(Function::Length, [list])]), Kind::Int);
        }
        let item = self.draft.var(if lists.len() > 1 { "index" } else { "item" }, kind);
        let each = self.draft.term(item);
        let (output, steps) =
            self.nested(|this| if lists.len() > 1 { apply_at(this, each) } else { apply(this, vec![each]) })?;
        let (output, kind) = match output {
            Term::Run(output, kind) if !matches!(kind, Kind::List(_) | Kind::Function(_)) => {
                (self.coerce(Term::Run(output, kind.clone()), &kind, place)?, kind)
            }
            other => return Err(self.mismatch(&other, "one item for each of the list", place)),
        };
        let result = self.draft.var("items", kind.list());
        self.draft.steps.push(Step::Loop {
            result,
            item,
            list,
            carried: None,
            body: Body { steps, outputs: vec![output] },
        });
        Ok(self.draft.term(result))
    }

    /// The items that pass, if they and the answers about them are all known at compile time.
    fn known_to_pass(&mut self, items: &[Term<'a>], test: &Argument<'a>) -> Result<Option<Vec<Term<'a>>>> {
        let (mut kept, before) = (Vec::new(), self.draft.steps.len());
        if items.iter().any(|item| item.kind().is_some() && item.as_const().is_none()) {
            return Ok(None);
        }
        for item in items {
            let Some(&Const::Bool(passes)) = self.invoke(test, vec![item.clone()])?.as_const() else {
                self.draft.steps.truncate(before);
                return Ok(None);
            };
            kept.extend(passes.then(|| item.clone()));
        }
        Ok(Some(kept))
    }

    /// `filter(LIST, |ITEM| …)`. Unless its outcome is known, it is a fold that appends the items that pass.
    pub(super) fn filter(&mut self, arguments: Vec<Argument<'a>>, span: Span) -> Result<Term<'a>> {
        let [list, test] = &arguments[..] else {
            return Err(Error::new(span, "expected a list and a function"));
        };
        if let Term::List(items) = &list.term
            && let Some(kept) = self.known_to_pass(items, test)?
        {
            return Ok(Term::List(kept));
        }
        let (list, kind) = self.any_list(list.term.clone(), span)?;
        let (item, so_far) =
            (self.draft.var("item", kind.clone()), self.draft.var("so_far", kind.clone().list()));
        let (passes, steps) = self.nested(|this| {
            let passes = this.invoke(test, vec![this.draft.term(item)])?;
            this.coerce(passes, &Kind::Bool, test.span)
        })?;
        let longer =
            Expr::call(Function::Concat, [Expr::Var(so_far), Expr::call(Function::List, [Expr::Var(item)])]);
        let body =
            Body { steps, outputs: vec![Expr::call(Function::IfElse, [passes, longer, Expr::Var(so_far)])] };
        let (result, carried) =
            (self.draft.var("kept", kind.list()), (so_far, Expr::call(Function::List, [])));
        self.draft.steps.push(Step::Loop { result, item, list, carried: Some(carried), body });
        Ok(self.draft.term(result))
    }

    /// `fold(LIST, INITIAL, |SO_FAR, ITEM| …)`. Without INITIAL, the first item is taken.
    pub(super) fn fold(&mut self, arguments: Vec<Argument<'a>>, span: Span) -> Result<Term<'a>> {
        let (list, initial, function) = match &arguments[..] {
            [list, initial, function] => (list.term.clone(), initial.term.clone(), function),
            [Argument { term: Term::List(items), .. }, function] if !items.is_empty() => {
                (Term::List(items[1..].to_vec()), items[0].clone(), function)
            }
            [Argument { term: Term::Run(list, Kind::List(item)), .. }, function] => {
                let mut parts = self.draft.unpack(list.clone(), item, "item", 2, Some(1));
                (parts.remove(1), parts.remove(0), function)
            }
            _ => return Err(Error::new(span, "expected a list, an initial value and a function")),
        };
        if let Term::List(items) = list {
            return items
                .into_iter()
                .try_fold(initial, |so_far, item| self.invoke(function, vec![so_far, item]));
        }

        let (list, item_kind) = self.any_list(list, span)?;
        let kind = match &initial {
            // The kind of an empty list is that of what a round makes of it.
            Term::List(none) if none.is_empty() => {
                let item = self.draft.var("item", item_kind.clone());
                let (trial, _) =
                    self.nested(|this| this.invoke(function, vec![Term::NOTHING, this.draft.term(item)]))?;
                Some(self.any_list(trial, function.span)?.1.list())
            }
            Term::List(items) => common_kind(items).map(Kind::list),
            other => other.kind().cloned(),
        };
        let kind = kind.ok_or_else(|| self.mismatch(&initial, "an initial value", span))?;
        if matches!(kind, Kind::Function(_)) {
            return Err(Error::new(span, "a `fold` over a list of unknown length cannot carry a function"));
        }
        let initial = self.coerce(initial, &kind, span)?;
        let (item, so_far) = (self.draft.var("item", item_kind), self.draft.var("so_far", kind.clone()));
        let (output, steps) = self.nested(|this| {
            let output = this.invoke(function, vec![this.draft.term(so_far), this.draft.term(item)])?;
            this.coerce_for_good(output, &kind, function.span)
        })?;
        let result = self.draft.var("folded", kind);
        self.flows_into(&output, so_far);
        self.flows_into(&initial, result);
        let body = Body { steps, outputs: vec![output] };
        self.draft.steps.push(Step::Loop { result, item, list, carried: Some((so_far, initial)), body });
        Ok(self.draft.term(result))
    }
}
