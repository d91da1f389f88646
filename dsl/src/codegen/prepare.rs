//! Tidies a routine before it is written out.

use super::overflow::can_fail;
use crate::{
    typed::{Const, Expr, Function, Kind, Routine, Step, Var, Variable},
    visit::each_expr_mut,
};

/// A routine whose settings, the parts that options and the target decide, have become variables.
pub(super) struct Prepared {
    pub routine: Routine,
    pub settings: Vec<(Var, Expr)>,
}

pub(super) fn prepare(routine: &Routine) -> Prepared {
    let mut routine = routine.clone();
    let Routine { variables, steps, output, .. } = &mut routine;
    drop_unused(steps, variables);
    let mut settings = Vec::new();
    each_expr_mut(steps, &mut |expr| hoist(expr, variables, &mut settings));
    hoist(output, variables, &mut settings);
    Prepared { routine, settings }
}

fn drop_unused(steps: &mut Vec<Step>, variables: &[Variable]) {
    steps.retain(|step| !matches!(step, Step::Let(var, _) if variables[var.0].is_unused));
    let nested = steps.iter_mut().flat_map(|step| step.parts_mut().1);
    nested.for_each(|(steps, _)| drop_unused(steps, variables));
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
        variables.push(Variable {
            name,
            named: true,
            span: None,
            kind: setting_kind(expr),
            text: None,
            is_unused: false,
        });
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
