//! Tidies a routine before it is written out.

use super::overflow::can_fail;
use crate::{
    typed::{Const, Expr, Function, Kind, Routine, Step, Var, Variable},
    visit::{each_expr, each_expr_mut, each_step},
};
use std::collections::HashSet;

/// A routine whose settings, the parts that options and the target decide, have become variables.
pub(super) struct Prepared {
    pub routine: Routine,
    pub settings: Vec<(Var, Expr)>,
}

pub(super) fn prepare(routine: &Routine) -> Prepared {
    let mut routine = routine.clone();
    let Routine { variables, steps, output, .. } = &mut routine;
    loop {
        let mut used = HashSet::new();
        output.vars(&mut |var| used.extend([var]));
        each_expr(steps, &mut |expr| expr.vars(&mut |var| used.extend([var])));
        each_step(steps, &mut |step| {
            if let Step::Call(group) | Step::Callback(group) = step {
                used.extend(&group.outputs);
            }
        });
        if !drop_unused(steps, &used) {
            break;
        }
    }
    let mut settings = Vec::new();
    each_expr_mut(steps, &mut |expr| hoist(expr, variables, &mut settings));
    hoist(output, variables, &mut settings);
    Prepared { routine, settings }
}

/// Removes the `let`s that nothing uses and that can neither build nor refuse. Says whether there were any.
fn drop_unused(steps: &mut Vec<Step>, used: &HashSet<Var>) -> bool {
    let matters = |part: &Expr| match part {
        Expr::Call(Function::Method(method), _) => method.fallible,
        other => matches!(other, Expr::Call(Function::Helper(_) | Function::Inline, _)),
    };
    let before = steps.len();
    steps.retain(|step| !matches!(step, Step::Let(var, expr) if !used.contains(var) && !expr.any(matters)));
    let mut dropped = steps.len() < before;
    for (nested, _) in steps.iter_mut().flat_map(|step| step.parts_mut().1) {
        dropped |= drop_unused(nested, used);
    }
    dropped
}

fn hoist(expr: &mut Expr, variables: &mut Vec<Variable>, settings: &mut Vec<(Var, Expr)>) {
    let asks = |part: &Expr| {
        matches!(
            part,
            Expr::Call(Function::Option(..) | Function::Target | Function::Chip | Function::Feature(_), _)
        )
    };
    if !expr.any(asks) {
        return;
    }
    // What can fail stays in the rule, which then does not match.
    if !expr.is_setting() || can_fail(expr) || matches!(expr, Expr::Call(Function::List, _)) {
        if let Expr::Call(_, arguments) = expr {
            arguments.iter_mut().for_each(|argument| hoist(argument, variables, settings));
        }
        return;
    }
    let known = settings.iter().find(|(_, setting)| setting == expr).map(|&(var, _)| var);
    let var = known.unwrap_or_else(|| {
        let name = match &*expr {
            Expr::Call(Function::Option(name, _), _) => name.clone(),
            Expr::Call(Function::Feature(feature), _) => format!("has_{feature}"),
            _ => "setting".to_owned(),
        };
        variables.push(Variable { name, named: true, span: None, kind: setting_kind(expr), text: None });
        settings.push((Var(variables.len() - 1), expr.clone()));
        Var(variables.len() - 1)
    });
    *expr = Expr::Var(var);
}

pub(super) fn setting_kind(expr: &Expr) -> Kind {
    match expr {
        Expr::Call(Function::Option(_, kind), _) => kind.clone(),
        Expr::Call(Function::Target, _) | Expr::Const(Const::Target(_)) => Kind::Target,
        Expr::Call(Function::Chip, _) | Expr::Const(Const::Str(_)) => Kind::Str,
        Expr::Call(Function::IfElse | Function::Operator("+" | "-" | "*" | "/" | "%"), operands) => {
            setting_kind(&operands[1])
        }
        Expr::Const(Const::Choice(choice, _)) => Kind::Choice(choice.clone()),
        Expr::Const(Const::Int(_)) => Kind::Int,
        Expr::Const(Const::Float(_)) => Kind::Float,
        _ => Kind::Bool,
    }
}
