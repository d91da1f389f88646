//! Walks over the typed form.

use crate::typed::{Const, Expr, Function, Routine, Step, Var};

impl Expr {
    pub(crate) fn call(function: Function, arguments: impl Into<Vec<Expr>>) -> Expr {
        Expr::Call(function, arguments.into())
    }

    pub(crate) fn type_of(value: Var) -> Expr {
        Expr::call(Function::TypeOf, [Expr::Var(value)])
    }

    pub(crate) fn walk<'e>(&'e self, visit: &mut impl FnMut(&'e Expr)) {
        visit(self);
        if let Expr::Call(_, arguments) = self {
            arguments.iter().for_each(|argument| argument.walk(visit));
        }
    }

    pub(crate) fn any(&self, test: impl Fn(&Expr) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |part| found |= test(part));
        found
    }

    pub(crate) fn vars(&self, visit: &mut impl FnMut(Var)) {
        self.walk(&mut |part| {
            if let Expr::Var(var) = part {
                visit(*var);
            }
        });
    }

    /// Whether options and the target decide it, without a look at the IR.
    pub(crate) fn is_setting(&self) -> bool {
        use Function::*;
        !self.any(|part| match part {
            Expr::Var(_) | Expr::Const(Const::Type(_) | Const::Attr(_) | Const::Absent | Const::Case(..)) => {
                true
            }
            Expr::Const(_) => false,
            Expr::Call(function, _) => !matches!(
                function,
                Option(..)
                    | Target
                    | Chip
                    | Feature(_)
                    | Not
                    | Operator(_)
                    | IfElse
                    | List
                    | Contains
                    | All
                    | Any
            ),
        })
    }
}

impl Routine {
    /// Whether all the helpers that it calls are local.
    pub(crate) fn is_local(&self) -> bool {
        let may_leave =
            |part: &Expr| matches!(part, Expr::Call(Function::Helper(helper), _) if !helper.is_local);
        let mut found = self.output.any(may_leave);
        each_expr(&self.steps, &mut |expr| found |= expr.any(may_leave));
        !found
    }
}

/// Writes a method once for shared and once for exclusive references.
macro_rules! parts {
    ($name:ident, $iter:ident $(, $mutable:tt)?) => {
        /// The expressions evaluated before the nested steps, and those steps with what is evaluated after them.
        pub(crate) fn $name(&$($mutable)? self) -> (Vec<&$($mutable)? Expr>, Vec<(&$($mutable)? Vec<Step>, &$($mutable)? [Expr])>) {
            match self {
                Step::Let(_, expr) | Step::Unpack(_, expr) | Step::Require(expr, _) | Step::Check(expr) => (vec![expr], vec![]),
                Step::Producer { value, .. } => (vec![value], vec![]),
                Step::Constant { literal, ty, .. } => (vec![literal, ty], vec![]),
                Step::Build(build) => {
                    let attributes = build.attributes.$iter().map(|(_, value)| value).chain(build.other_attributes.$iter());
                    let inputs = attributes.chain(build.operands.$iter()).chain(build.regions.$iter());
                    (inputs.chain(build.results.$iter().map(|(_, ty)| ty)).collect(), vec![])
                }
                Step::Region { types, steps, .. } => (vec![types], vec![(steps, &$($mutable)? [])]),
                Step::If { condition, branches, .. } => {
                    (vec![condition], branches.$iter().map(|body| (&$($mutable)? body.steps, &$($mutable)? body.outputs[..])).collect())
                }
                Step::Loop { list, carried, body, .. } => {
                    let inputs = std::iter::once(list).chain(carried.$iter().map(|(_, initial)| initial));
                    (inputs.collect(), vec![(&$($mutable)? body.steps, &$($mutable)? body.outputs[..])])
                }
                Step::Call(group) | Step::Callback(group) => (vec![], vec![(&$($mutable)? group.steps, &$($mutable)? [])]),
            }
        }
    };
}

#[allow(clippy::type_complexity, reason = "the pair is explained at the macro")]
impl Step {
    parts!(parts, iter);
    parts!(parts_mut, iter_mut, mut);

    /// The variables that later steps can use.
    pub(crate) fn results(&self) -> Vec<Var> {
        match self {
            Step::Let(var, _) | Step::Producer { op: var, .. } | Step::Region { region: var, .. } => {
                vec![*var]
            }
            Step::Constant { result, .. } | Step::Loop { result, .. } => vec![*result],
            Step::Unpack(binder, _) => binder.vars.clone(),
            Step::Require(..) | Step::Check(_) => vec![],
            Step::Build(build) => build.results.iter().map(|&(var, _)| var).collect(),
            Step::If { results, .. } => results.clone(),
            Step::Call(group) | Step::Callback(group) => group.outputs.clone(),
        }
    }

    /// The variables that only its nested steps can use.
    pub(crate) fn arguments(&self) -> Vec<Var> {
        match self {
            Step::Region { arguments, .. } => arguments.vars.clone(),
            Step::Loop { item, carried, .. } => carried.iter().map(|&(var, _)| var).chain([*item]).collect(),
            _ => vec![],
        }
    }
}

/// Visits each step at any depth, before the steps nested in it.
pub(crate) fn each_step<'s>(steps: &'s [Step], visit: &mut impl FnMut(&'s Step)) {
    for step in steps {
        visit(step);
        step.parts().1.into_iter().for_each(|(nested, _)| each_step(nested, visit));
    }
}

/// Visits each outermost expression of the steps, at any depth.
pub(crate) fn each_expr<'s>(steps: &'s [Step], visit: &mut impl FnMut(&'s Expr)) {
    each_step(steps, &mut |step| {
        let (inputs, nested) = step.parts();
        inputs.into_iter().chain(nested.into_iter().flat_map(|(_, outputs)| outputs)).for_each(&mut *visit);
    });
}

pub(crate) fn each_expr_mut(steps: &mut [Step], visit: &mut impl FnMut(&mut Expr)) {
    for step in steps {
        let (inputs, nested) = step.parts_mut();
        inputs.into_iter().for_each(&mut *visit);
        for (steps, outputs) in nested {
            each_expr_mut(steps, visit);
            outputs.iter_mut().for_each(&mut *visit);
        }
    }
}
