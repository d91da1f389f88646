//! Whether a rule surely fails to match, and why.

use super::{Frame, NodeId, Path, Placed, Stop, Ty, Val};
use crate::{
    sets::USUAL,
    typed::{Expr, Function, Kind, Rule, Step},
};

/// The step at which a match fails.
pub(crate) struct Failure {
    /// Its place among the steps.
    pub position: usize,
    pub reason: String,
    /// The type that it is about.
    pub ty: Option<Ty>,
    /// Whether that has an element type on which a rule fires only if it names it.
    pub is_unnamed: bool,
}

impl<'p> Path<'p> {
    /// False only if the rule fails whatever the outcomes of its opaque tests are.
    pub(crate) fn may_match(&mut self, rule: Placed<'p, Rule>, node: NodeId) -> bool {
        let outer = (std::mem::take(&mut self.may_be_infeasible), self.is_optimistic, self.skips_unification);
        (self.is_optimistic, self.skips_unification) = (true, true);
        let entered = self.enter(&rule.it.definition.routine, rule.context, Val::Op(node));
        let may_match = entered.is_ok_and(|mut frame| {
            while !self.may_pass(&mut frame, rule.it.match_steps()) {
                if !(frame.next_order() && self.step().is_ok()) {
                    return false;
                }
            }
            true
        }) || self.may_be_infeasible;
        (self.may_be_infeasible, self.is_optimistic, self.skips_unification) = outer;
        may_match
    }

    fn may_pass(&mut self, frame: &mut Frame<'p>, steps: &'p [Step]) -> bool {
        for step in steps {
            let passes = self.run(frame, std::slice::from_ref(step)).is_ok();
            let was_opaque = std::mem::take(&mut self.may_be_infeasible);
            // After an opaque test, the later steps tell something only if no variable depends on it.
            if !passes || was_opaque && !matches!(step, Step::Check(_) | Step::Unpack(..)) {
                return was_opaque;
            }
        }
        true
    }

    /// Where the match fails, if options and the target let it start.
    pub(crate) fn failure(&mut self, rule: Placed<'p, Rule>, node: NodeId) -> Option<Failure> {
        let routine = &rule.it.definition.routine;
        let mut frame = self.enter(routine, rule.context, Val::Op(node)).ok()?;
        let (position, step, reason) =
            rule.it.match_steps().iter().enumerate().find_map(|(position, step)| {
                match (self.run(&mut frame, std::slice::from_ref(step)), step) {
                    (Err(_), Step::Producer { reason, .. }) => Some((position, step, reason.as_str())),
                    (Err(Stop::Mismatch(reason)), _) => Some((position, step, reason)),
                    _ => None,
                }
            })?;
        let mut types = Vec::new();
        for expr in step.parts().0 {
            expr.vars(&mut |var| match (&routine.variables[var.0].kind, frame.get(var)) {
                (Kind::Type | Kind::Value, typed) => types.push(self.as_type(&typed)),
                (_, Val::Op(node)) if is_usual_types(step) => types.extend(self.types_of_op(node).concat()),
                (_, Val::Op(node)) => types.extend(self.types_of_op(node)[1].first()),
                _ => {}
            });
        }
        types.retain(|ty| {
            !(self.is_opaque(ty.element) || is_usual_types(step) && self.domain(ty.element) & USUAL != 0)
        });
        let ty =
            types.first().copied().or_else(|| self.main_type(node).filter(|ty| !self.is_opaque(ty.element)));
        Some(Failure { position, reason: reason.to_owned(), ty, is_unnamed: is_usual_types(step) })
    }
}

fn is_usual_types(step: &Step) -> bool {
    matches!(step, Step::Check(Expr::Call(Function::UsualTypes(_), _)))
}
