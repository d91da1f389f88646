//! The types that a variable can have, for an editor.

use super::{Plan, Universe, Val};
use crate::{
    Span, check,
    error::either,
    sets::{Container, ELEMENTS, NO_NUMBER, in_container, members},
    typed::{Program, Var},
};
use std::collections::BTreeSet;

/// Enough to see the types of any usual rule, at the speed of typing.
const MAX_PATHS: usize = 2000;

/// `f16 or f32 in a scalar or vector`, for the value or type that is bound at this place.
pub(crate) fn possible_types(program: &Program, binding: Span) -> Option<String> {
    let (budget, mut elements, mut shapes) = (check::budget(), 0, 0);
    let mut own = BTreeSet::new();
    for pass in &program.passes {
        let plan = Plan::new(program, pass, &budget);
        for rule in plan.own_rules() {
            let routine = &rule.it.definition.routine;
            let Some(var) = routine.variables.iter().position(|variable| variable.span == Some(binding))
            else {
                continue;
            };
            let paths = plan.paths(Universe::of_rule(rule.it), |path| {
                let root = path.any_op(&rule.it.root)?;
                let mut frame = path.matches(rule, root, false)?;
                path.rewrite(rule.it, &mut frame).ok()?;
                let val @ (Val::Value(_) | Val::Type(_)) = frame.get(Var(var)) else { return None };
                let ty = path.as_type(&val);
                (!path.is_opaque(ty.element)).then(|| {
                    (
                        path.domain(ty.element),
                        path.domain(ty.shape),
                        path.element_names(ty.element, NO_NUMBER),
                    )
                })
            });
            for (more_elements, more_shapes, names) in paths.take(MAX_PATHS) {
                (elements, shapes) = (elements | more_elements, shapes | more_shapes);
                own.extend(names);
            }
        }
    }
    let containers = Container::ALL
        .into_iter()
        .filter(|&container| in_container(container) & shapes != 0)
        .map(Container::name);
    (elements != 0).then(|| {
        format!(
            "{} in a {}",
            either(
                members(elements & !NO_NUMBER).map(|element| ELEMENTS[element].name.to_owned()).chain(own)
            ),
            either(containers)
        )
    })
}
