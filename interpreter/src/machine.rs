//! The state of one run of a routine.

use crate::settings::Settings;
use downhaul_driver::{Ir, Outcome, Rewriter, dynamic::Datum};
use downhaul_dsl::typed::Var;
use smallvec::SmallVec;

/// Gives the value of an expression.
pub(crate) type Code = Box<dyn for<'r> Fn(&mut Machine<'_, 'r>) -> Outcome<Datum<'r>> + Send + Sync>;
/// Carries out a step.
pub(crate) type Action = Box<dyn for<'r> Fn(&mut Machine<'_, 'r>) -> Outcome<()> + Send + Sync>;

pub(crate) fn code(
    run: impl for<'r> Fn(&mut Machine<'_, 'r>) -> Outcome<Datum<'r>> + Send + Sync + 'static,
) -> Code {
    Box::new(run)
}

pub(crate) fn action(
    run: impl for<'r> Fn(&mut Machine<'_, 'r>) -> Outcome<()> + Send + Sync + 'static,
) -> Action {
    Box::new(run)
}

/// A rule, a `fn` or anything else with variables of its own. The first are its inputs.
pub(crate) struct Routine {
    pub variables: usize,
    pub body: Code,
}

/// It shares the variables of the routine that it stands in.
pub(crate) struct Closure {
    pub parameters: Vec<Var>,
    pub body: Code,
}

pub(crate) struct Machine<'m, 'r> {
    pub settings: &'m Settings,
    /// There is none while a set is populated.
    ir: Option<&'m Ir<'r>>,
    pub rewriter: Option<&'m Rewriter<'r>>,
    /// The variables of each open routine. Those of the innermost start at `base`.
    stack: SmallVec<[Datum<'r>; 24]>,
    base: usize,
    /// Each with the base of its routine.
    closures: Vec<(&'static Closure, usize)>,
}

impl<'m, 'r> Machine<'m, 'r> {
    #[inline]
    pub(crate) fn new(
        settings: &'m Settings,
        ir: Option<&'m Ir<'r>>,
        rewriter: Option<&'m Rewriter<'r>>,
    ) -> Self {
        Self { settings, ir, rewriter, stack: SmallVec::new(), base: 0, closures: Vec::new() }
    }

    #[inline]
    pub(crate) fn ir(&self) -> &'m Ir<'r> {
        self.ir.expect("a setting does not look at the IR")
    }

    #[inline]
    pub(crate) fn rw(&self) -> &'m Rewriter<'r> {
        self.rewriter.expect("only a rule builds")
    }

    #[inline]
    pub(crate) fn get(&self, var: Var) -> &Datum<'r> {
        &self.stack[self.base + var.0]
    }

    #[inline]
    pub(crate) fn set(&mut self, var: Var, datum: impl Into<Datum<'r>>) {
        self.stack[self.base + var.0] = datum.into();
    }

    #[inline]
    pub(crate) fn perform(&mut self, steps: &[Action]) -> Outcome<()> {
        steps.iter().try_for_each(|step| step(self))
    }

    #[inline]
    pub(crate) fn call(
        &mut self,
        routine: &Routine,
        inputs: impl IntoIterator<Item = Datum<'r>>,
    ) -> Outcome<Datum<'r>> {
        let (base, closures) = (self.stack.len(), self.closures.len());
        self.stack.extend(inputs);
        self.stack.resize_with(base + routine.variables, || Datum::Nothing);
        let result = self.at(base, &routine.body);
        self.stack.truncate(base);
        self.closures.truncate(closures);
        result
    }

    pub(crate) fn close_over(&mut self, closure: &'static Closure) -> Datum<'r> {
        self.closures.push((closure, self.base));
        Datum::Closure(self.closures.len() - 1)
    }

    pub(crate) fn invoke(
        &mut self,
        closure: &Datum,
        arguments: impl IntoIterator<Item = Datum<'r>>,
    ) -> Outcome<Datum<'r>> {
        let &Datum::Closure(number) = closure else { unreachable!("only a closure is invoked") };
        let (closure, base) = self.closures[number];
        for (parameter, argument) in closure.parameters.iter().zip(arguments) {
            self.stack[base + parameter.0] = argument;
        }
        self.at(base, &closure.body)
    }

    #[inline]
    fn at(&mut self, base: usize, body: &Code) -> Outcome<Datum<'r>> {
        let outer = std::mem::replace(&mut self.base, base);
        let result = body(self);
        self.base = outer;
        result
    }
}
