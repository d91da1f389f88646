//! Tidies a routine before it is written out.

use super::overflow::can_fail;
use crate::{
    arithmetic::is_bitwise,
    typed::{Binder, Const, Expr, Function, Kind, Routine, Step, Subroutine, Var, Variable},
    visit::{each_expr, each_expr_mut, each_own_part, each_step},
};
use std::collections::HashSet;

/// A routine whose settings, the parts that options and the target decide, have become variables.
pub(super) struct Prepared {
    pub routine: Routine,
    pub settings: Vec<(Var, Expr)>,
}

pub(super) fn prepare(routine: &Routine) -> Prepared {
    let mut routine = tidy(routine);
    let Routine { variables, steps, output, .. } = &mut routine;
    let mut settings = Vec::new();
    each_expr_mut(steps, &mut |expr| hoist(expr, variables, &mut settings));
    hoist(output, variables, &mut settings);
    Prepared { routine, settings }
}

/// The body of a `fn` and its parameters. It gets the settings that it reads as further ones.
pub(super) fn prepare_subroutine(callee: &Subroutine) -> (Routine, Vec<Var>) {
    let mut routine = tidy(&callee.routine);
    let Routine { variables, steps, output, .. } = &mut routine;
    let settings: Vec<_> = callee.settings.iter().map(|setting| add_setting(setting, variables)).collect();
    let mut replace = |expr: &mut Expr| {
        *expr = expr.substitute(&mut |part| {
            Some(Expr::Var(settings[callee.settings.iter().position(|setting| setting == part)?]))
        });
    };
    each_expr_mut(steps, &mut replace);
    replace(output);
    (routine, (0..callee.signature.parameters.len()).map(Var).chain(settings).collect())
}

/// Leaves the operands or result types of the matched op in one list where the rule only hands them all on. Rows of a
/// `foreach` for ops with different numbers of them can then share their code.
pub(super) fn keep_lists_whole(Routine { variables, steps, output, .. }: &mut Routine) {
    for at in 0..steps.len() {
        let Step::Unpack(
            Binder { vars, spread: None },
            list @ Expr::Call(Function::Operands | Function::ResultTypes, of),
        ) = &steps[at]
        else {
            continue;
        };
        let (vars, items) =
            (vars.clone(), Expr::Call(Function::List, vars.iter().copied().map(Expr::Var).collect()));
        let (mut in_lists, mut in_all) = (0, 0);
        each_own_part(steps, Some(output), &mut |part| {
            in_lists += if *part == items { vars.len() } else { 0 };
            in_all += usize::from(matches!(part, Expr::Var(var) if vars.contains(var)));
        });
        if *of != [Expr::Var(Routine::INPUT)]
            || in_lists == 0
            || in_lists != in_all
            || vars.iter().any(|var| variables[var.0].named)
        {
            continue;
        }
        let whole = &mut variables[vars[0].0];
        whole.name = if whole.kind == Kind::Value { "operands" } else { "result_types" }.to_owned();
        whole.kind = whole.kind.clone().list();
        steps[at] = Step::Let(vars[0], list.clone());
        let mut replace = |expr: &mut Expr| {
            *expr = expr.substitute(&mut |part| (*part == items).then_some(Expr::Var(vars[0])))
        };
        each_expr_mut(steps, &mut replace);
        replace(output);
    }
}

/// Leaves out the steps of a verifier that only count, since the driver has done that.
pub(super) fn drop_counting(steps: &mut Vec<Step>) {
    let mut used = HashSet::new();
    each_expr(steps, &mut |expr| expr.vars(&mut |var| used.extend([var])));
    steps.retain(|step| match step {
        Step::Unpack(
            binder,
            Expr::Call(Function::Operands | Function::ResultTypes | Function::Regions, _),
        ) => binder.vars.iter().any(|var| used.contains(var)),
        _ => true,
    });
}

fn tidy(routine: &Routine) -> Routine {
    let mut routine = routine.clone();
    drop_unused(&mut routine.steps, &routine.variables);
    mark_unused_results(&mut routine);
    each_expr_mut(&mut routine.steps, &mut pass_settings);
    pass_settings(&mut routine.output);
    routine
}

/// Marks each fold whose result nothing reads, and each closure that no `fn` is given.
fn mark_unused_results(Routine { variables, steps, output, .. }: &mut Routine) {
    let mut used = HashSet::new();
    each_own_part(steps, Some(output), &mut |part| match part {
        Expr::Var(var) if !matches!(variables[var.0].kind, Kind::Function(_)) => drop(used.insert(*var)),
        Expr::Call(Function::Call(_), arguments) => used.extend(
            arguments.iter().filter_map(|it| if let Expr::Var(var) = it { Some(*var) } else { None }),
        ),
        _ => {}
    });
    each_step(steps, &mut |step| {
        let (var, is_carried) = match step {
            Step::Loop { result, carried: Some((so_far, _)), .. } => (result, used.contains(so_far)),
            Step::Closure(closure) => (&closure.closure, false),
            _ => return,
        };
        variables[var.0].is_unused = !is_carried && !used.contains(var);
    });
}

fn pass_settings(expr: &mut Expr) {
    if let Expr::Call(function, arguments) = expr {
        arguments.iter_mut().for_each(pass_settings);
        if let Function::Call(callee) = function {
            arguments.extend_from_slice(&callee.settings);
        }
    }
}

fn drop_unused(steps: &mut Vec<Step>, variables: &[Variable]) {
    steps.retain(|step| !matches!(step, Step::Let(var, _) if variables[var.0].is_unused));
    let nested = steps.iter_mut().flat_map(|step| step.parts_mut().1);
    nested.for_each(|(steps, _)| drop_unused(steps, variables));
}

fn hoist(expr: &mut Expr, variables: &mut Vec<Variable>, settings: &mut Vec<(Var, Expr)>) {
    if !expr.any(Expr::reads_setting) {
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
        let var = add_setting(expr, variables);
        settings.push((var, expr.clone()));
        var
    });
    *expr = Expr::Var(var);
}

fn add_setting(setting: &Expr, variables: &mut Vec<Variable>) -> Var {
    let (name, kind) = (setting_name(setting), setting_kind(setting));
    variables.push(Variable { name, named: true, span: None, kind, is_unused: false });
    Var(variables.len() - 1)
}

fn setting_name(setting: &Expr) -> String {
    let Expr::Call(function, arguments) = setting else { return "setting".to_owned() };
    match (function, &arguments[..]) {
        (Function::Option(name, _), _) => name.clone(),
        (Function::Feature(feature), _) => format!("has_{feature}"),
        (Function::Target, _) => "target_kind".to_owned(),
        (Function::Chip, _) => "chip".to_owned(),
        (Function::Not, [inner]) => format!("not_{}", setting_name(inner)),
        (Function::Operator(operator @ ("==" | "!=")), [_, Expr::Const(Const::Target(case))]) => {
            format!("is{}_{case}", if *operator == "==" { "" } else { "_not" })
        }
        _ => {
            arguments.iter().find(|part| part.any(Expr::reads_setting)).map_or("setting".to_owned(), |part| {
                format!("by_{}", setting_name(part).trim_start_matches("by_"))
            })
        }
    }
}

pub(super) fn setting_kind(expr: &Expr) -> Kind {
    match expr {
        Expr::Call(Function::Option(_, kind), _) => kind.clone(),
        Expr::Call(Function::Target, _) | Expr::Const(Const::Target(_)) => Kind::Target,
        Expr::Call(Function::Chip, _) | Expr::Const(Const::Str(_)) => Kind::Str,
        Expr::Call(Function::IfElse | Function::Operator("+" | "-" | "*" | "/" | "%"), operands) => {
            setting_kind(&operands[1])
        }
        Expr::Call(Function::Operator(operator), _) if is_bitwise(operator) => Kind::Int,
        Expr::Const(Const::Choice(choice, _)) => Kind::Choice(choice.clone()),
        Expr::Const(Const::Int(_)) => Kind::Int,
        Expr::Const(Const::Float(_)) => Kind::Float,
        _ => Kind::Bool,
    }
}
