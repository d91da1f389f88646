//! The variables of one run of a routine, and calls of `fn`s and closures.

use super::{Fault, Flow, Path, Stop, Val};
use crate::typed::{Closure, Expr, Kind, Routine, Step, Subroutine, Var, Variable};

/// Bounds the stack. Closures that are passed down through many calls nest deeper than any expression does.
const MAX_OPEN_CALLS: usize = 200;

#[derive(Default)]
pub(crate) struct Frame<'p> {
    pub(super) context: usize,
    /// Whether the ops that it builds get converted types, or, in a `meaning`, the representations of their types.
    pub(super) converts: bool,
    pub(super) represents: bool,
    /// The routine's own, and one for each call of a `fn` that has not returned.
    activations: Vec<Activation<'p>>,
    /// The one whose steps are running. A closure runs in the one that made it.
    current: usize,
    open_calls: usize,
    closures: Vec<(&'p Closure, usize)>,
    /// For each commutative op in the order met, whether its operands are swapped.
    swapped: Vec<bool>,
    met: usize,
}

#[derive(Default)]
struct Activation<'p> {
    variables: &'p [Variable],
    values: Vec<Option<Val>>,
    /// The expressions that have given attributes to variables, the latest last.
    definitions: Vec<(Var, &'p Expr)>,
}

impl<'p> Activation<'p> {
    fn new(routine: &'p Routine, inputs: impl IntoIterator<Item = Val>) -> Self {
        Self {
            variables: &routine.variables,
            values: inputs.into_iter().map(Some).collect(),
            definitions: Vec::new(),
        }
    }
}

impl<'p> Frame<'p> {
    pub(super) fn without_variables(context: usize) -> Self {
        Self { context, activations: vec![Activation::default()], ..Self::default() }
    }

    pub(super) fn new(routine: &'p Routine, context: usize, input: Val) -> Self {
        Self { context, activations: vec![Activation::new(routine, [input])], ..Self::default() }
    }

    pub(super) fn is_in_call(&self) -> bool {
        self.open_calls > 0
    }

    pub(super) fn variable(&self, var: Var) -> &'p Variable {
        &self.activations[self.current].variables[var.0]
    }

    pub(crate) fn get(&self, var: Var) -> Val {
        self.activations[self.current].values.get(var.0).cloned().flatten().unwrap_or(Val::Absent)
    }

    pub(super) fn set(&mut self, var: Var, val: Val) {
        let values = &mut self.activations[self.current].values;
        if values.len() <= var.0 {
            values.resize(var.0 + 1, None);
        }
        values[var.0] = Some(val);
    }

    pub(super) fn define(&mut self, var: Var, expr: &'p Expr) {
        let kind = &self.variable(var).kind;
        if matches!(if let Kind::List(item) = kind { item } else { kind }, Kind::Attr(_)) {
            self.activations[self.current].definitions.push((var, expr));
        }
    }

    pub(super) fn definition(&self, var: Var) -> Option<&'p Expr> {
        let definitions = &self.activations[self.current].definitions;
        definitions.iter().rfind(|(defined, _)| *defined == var).map(|&(_, expr)| expr)
    }

    pub(super) fn close_over(&mut self, closure: &'p Closure) -> Val {
        self.closures.push((closure, self.current));
        Val::Closure(self.closures.len() - 1)
    }

    pub(super) fn swaps(&mut self) -> bool {
        self.met += 1;
        self.swapped.resize(self.swapped.len().max(self.met), false);
        self.swapped[self.met - 1]
    }

    /// Moves on to the next order of operands. False if all have been tried.
    pub(super) fn next_order(&mut self) -> bool {
        self.swapped.truncate(std::mem::take(&mut self.met));
        while self.swapped.pop_if(|swapped| *swapped).is_some() {}
        self.swapped.last_mut().map(|last| *last = true).is_some()
    }
}

impl<'p> Path<'p> {
    pub(super) fn call_subroutine(
        &mut self,
        frame: &mut Frame<'p>,
        callee: &'p Subroutine,
        arguments: &[Val],
    ) -> Flow<'p, Val> {
        frame.activations.push(Activation::new(&callee.routine, arguments.iter().cloned()));
        let result =
            self.run_in(frame, frame.activations.len() - 1, &callee.routine.steps, &callee.routine.output);
        frame.activations.pop();
        result
    }

    pub(super) fn call_closure(
        &mut self,
        frame: &mut Frame<'p>,
        closure: &Val,
        arguments: &[Val],
    ) -> Flow<'p, Val> {
        let &Val::Closure(index) = closure else { return Err(self.give_up()) };
        let (Closure { parameters, body, span, .. }, home) = frame.closures[index];
        // A closure with a fixed number of parameters starts by taking apart the list that `...` gives.
        if let (Some(Step::Unpack(binder, Expr::Var(list))), [Val::List(given)]) =
            (body.steps.first(), arguments)
            && parameters[..] == [*list]
            && (binder.spread.is_none() && binder.vars.len() != given.len())
        {
            let message = format!("this takes {} values, and gets {}", binder.vars.len(), given.len());
            return Err(Stop::Fault(Fault { span: *span, message }));
        }
        let caller = std::mem::replace(&mut frame.current, home);
        parameters.iter().zip(arguments).for_each(|(&var, val)| frame.set(var, val.clone()));
        frame.current = caller;
        self.run_in(frame, home, &body.steps, &body.outputs[0])
    }

    fn run_in(
        &mut self,
        frame: &mut Frame<'p>,
        activation: usize,
        steps: &'p [Step],
        output: &'p Expr,
    ) -> Flow<'p, Val> {
        if frame.open_calls == MAX_OPEN_CALLS {
            return Err(self.give_up());
        }
        let caller = std::mem::replace(&mut frame.current, activation);
        frame.open_calls += 1;
        let result = self.run(frame, steps).and_then(|()| self.eval(frame, output));
        (frame.current, frame.open_calls) = (caller, frame.open_calls - 1);
        result
    }
}
