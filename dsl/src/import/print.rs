//! The text of an imported rule. Only the names that it needs are written.

use super::{
    expr::{Dag, Expr, Id},
    rule::{Role, Rule},
};
use crate::ops::{AttrDef, AttrKind, Presence};
use std::collections::{HashMap, HashSet};

/// What the checks may call for.
#[derive(Clone, Copy, Default)]
pub(super) struct Style {
    /// Whether commutative ops match only in the order written.
    pub keeps_order: bool,
    pub claims_to_end: bool,
}

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 7] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">=", "in"],
    &["|"],
    &["&"],
    &["+", "-"],
    &["*", "/", "%"],
];
const COMPARISON: usize = 2;
const TIGHTEST: usize = OPERATORS.len();

pub(super) fn definition(rule: &Rule, name: &str, style: Style) -> String {
    let printer = Printer::new(rule, style);
    let types: Vec<_> = rule.results.iter().map(|&id| printer.result_type(id)).collect();
    let mut text = format!("def {name} : {}", printer.expr(&rule.source, 0));
    match &types[..] {
        _ if types.iter().all(|ty| ty.trim_end_matches('.') == "_") => {}
        [only] if !only.ends_with("...") => text += &format!(":{only}"),
        _ => text += &format!(":[{}]", types.join(", ")),
    }
    let level = usize::from(rule.guard.len() > 1);
    let mut seen = HashSet::new();
    let guard = rule.guard.iter().map(|test| printer.expr(test, level));
    let guard: Vec<_> = guard.filter(|test| seen.insert(test.clone())).collect();
    text.extend((!guard.is_empty()).then(|| format!(" if {}", guard.join(" && "))));
    text.extend((rule.benefit != 1).then(|| format!(" benefit {}", rule.benefit)));
    text.extend(style.claims_to_end.then_some(" terminates \"its functions end the rewriting\""));
    let replacement = printer.expr(&rule.replacement, 0);
    if rule.statements.is_empty() {
        return format!("{text} => {replacement};");
    }
    let statements: String =
        rule.statements.iter().map(|statement| printer.expr(statement, 0) + ";\n").collect();
    format!("{text} => {{\n{statements}{replacement}\n}};")
}

/// `name`, or else the first of `name_2`, `name_3` … that is free. It is then taken.
pub(super) fn distinct(name: &str, taken: &mut HashSet<String>) -> String {
    let candidates =
        (1..).map(|number| if number == 1 { name.to_owned() } else { format!("{name}_{number}") });
    let free = candidates.into_iter().find(|candidate| !taken.contains(candidate)).unwrap_or_default();
    taken.insert(free.clone());
    free
}

struct Printer<'r> {
    rule: &'r Rule,
    style: Style,
    /// Of the variables and the types that are needed, each under the first that shares it.
    names: HashMap<Id, String>,
    type_names: HashMap<Id, String>,
}

impl<'r> Printer<'r> {
    fn new(rule: &'r Rule, style: Style) -> Self {
        let (variables, mut taken) = (&rule.variables, HashSet::new());
        let all = || (0..variables.0.len()).map(Id);
        let used = all().filter(|&id| variables.first(id) == id && rule.uses(id));
        let names = used.map(|id| (id, format!("${}", distinct(&variables[id].name, &mut taken)))).collect();

        let shared = all().filter(|&id| variables[id].same_type != id);
        let mut needed: HashSet<_> = shared.map(|id| variables.first_of_type(id)).collect();
        rule.walk(|expr| match *expr {
            Expr::TypeOf(id) if variables.has_type_place(id) => needed.extend([variables.first_of_type(id)]),
            _ => {}
        });
        let mut letters =
            ["T", "U", "V", "W"].map(str::to_owned).into_iter().chain((5..).map(|n| format!("T{n}")));
        let type_name = |id: Id| match variables[id].role {
            Role::Result { index, is_variadic } => {
                let number = if rule.results.len() > 1 { index.to_string() } else { String::new() };
                (id, format!("R{}{number}", if is_variadic { "s" } else { "" }))
            }
            Role::Operand | Role::Attribute | Role::Local | Role::Parameter => {
                (id, letters.next().unwrap_or_default())
            }
        };
        let open = all().filter(|id| needed.contains(id) && variables[*id].fixed_type.is_none());
        Self { rule, style, names, type_names: open.map(type_name).collect() }
    }

    fn name(&self, id: Id) -> Option<&str> {
        self.names.get(&self.rule.variables.first(id)).map(String::as_str)
    }

    fn type_name(&self, id: Id) -> Option<String> {
        let first = self.rule.variables.first_of_type(id);
        let fixed = self.rule.variables[first].fixed_type.as_ref();
        fixed.map(|ty| self.expr(ty, 0)).or_else(|| self.type_names.get(&first).cloned())
    }

    fn result_type(&self, id: Id) -> String {
        let is_variadic = matches!(self.rule.variables[id].role, Role::Result { is_variadic: true, .. });
        self.type_name(id).unwrap_or_else(|| "_".to_owned()) + if is_variadic { "..." } else { "" }
    }

    fn list(&self, items: &[Expr]) -> String {
        items.iter().map(|item| self.expr(item, 0)).collect::<Vec<_>>().join(", ")
    }

    /// With brackets if it binds less tightly than `level`.
    fn expr(&self, expr: &Expr, level: usize) -> String {
        match expr {
            Expr::Text(text) => text.clone(),
            &Expr::Var(id) => self.name(id).unwrap_or("_").to_owned(),
            &Expr::TypeOf(id) => {
                self.type_name(id).unwrap_or_else(|| format!("type_of({})", self.expr(&Expr::Var(id), 0)))
            }
            &Expr::Bind(id) => self.binding(id),
            Expr::Call(name, arguments) => {
                format!(
                    "{name}({})",
                    Vec::from_iter(arguments.iter().map(|it| self.as_type(it, 0))).join(", ")
                )
            }
            Expr::Own(name, parameters) if parameters.is_empty() => name.clone(),
            Expr::Own(name, parameters) => {
                let parameters: Vec<_> = parameters.iter().map(|it| self.expr(it, COMPARISON + 1)).collect();
                format!("{name}<{}>", parameters.join(", "))
            }
            Expr::Binary(operator, sides) => {
                let own = OPERATORS.iter().position(|group| group.contains(operator)).unwrap_or_default();
                let left = self.expr(&sides[0], own + usize::from(own == COMPARISON));
                let text = format!("{left} {operator} {}", self.expr(&sides[1], own + 1));
                if own < level { format!("({text})") } else { text }
            }
            Expr::Not(inner) => format!("!{}", self.expr(inner, TIGHTEST)),
            Expr::List(items) => format!("[{}]", self.list(items)),
            Expr::Index(pair) => format!("{}[{}]", self.expr(&pair[0], TIGHTEST), self.expr(&pair[1], 0)),
            Expr::Spread(inner) => self.expr(inner, TIGHTEST) + "...",
            Expr::Typed(pair) => {
                format!("{}:{}", self.expr(&pair[0], TIGHTEST), self.as_type(&pair[1], TIGHTEST))
            }
            Expr::Closure(id, body) => format!("|{}| {}", self.expr(&Expr::Var(*id), 0), self.expr(body, 0)),
            Expr::Let(pair) => {
                format!("let {} = {}", self.expr(&pair[0], 0), self.expr(&pair[1], COMPARISON))
            }
            Expr::Dag(dag) => self.dag(dag),
        }
    }

    /// In a place that takes nothing but a type if it takes one, a value stands for its type.
    fn as_type(&self, expr: &Expr, level: usize) -> String {
        match *expr {
            Expr::TypeOf(id) if matches!(self.rule.variables[id].role, Role::Local | Role::Parameter) => {
                self.expr(&Expr::Var(id), level)
            }
            _ => self.expr(expr, level),
        }
    }

    fn binding(&self, id: Id) -> String {
        let variable = &self.rule.variables[id];
        let bound =
            match (self.name(id), variable.pattern.as_ref().map(|pattern| self.expr(pattern, TIGHTEST))) {
                (Some(name), Some(pattern)) => format!("{name} @ {pattern}"),
                (Some(name), None) => name.to_owned(),
                (None, pattern) => pattern.unwrap_or_else(|| "_".to_owned()),
            };
        let types = self
            .type_name(id)
            .filter(|_| variable.same == id)
            .into_iter()
            .chain(variable.type_pattern.clone());
        types.fold(bound, |text, ty| format!("{text}:{ty}"))
    }

    fn dag(&self, dag: &Dag) -> String {
        let mut operands: Vec<_> = dag.operands.iter().map(|operand| self.expr(operand, 0)).collect();
        if dag.commutes && self.style.keeps_order {
            operands.insert(2, "_...".to_owned());
        }
        let space = if operands.is_empty() { "" } else { " " };
        format!("({}{}{space}{})", dag.def.name, self.attributes(dag), operands.join(", "))
    }

    /// Those that the op requires stand in its order, as far as they come first, and the others by name.
    fn attributes(&self, dag: &Dag) -> String {
        let is_absent = |value: &Expr| matches!(*value, Expr::Bind(id) if self.rule.variables[id].is_absent);
        let written = |attribute: &AttrDef| {
            let (_, value) =
                dag.attributes.iter().find(|(name, value)| *name == attribute.name && !is_absent(value))?;
            Some(self.expr(value, COMPARISON + 1))
        };
        let values: Vec<_> = dag.def.attributes.iter().map(written).collect();
        // `_...` stands for several attributes that match anything, unless another must be absent.
        let has_rest = values.iter().all(Option::is_some)
            && values.iter().flatten().filter(|value| *value == "_").count() > 1;
        let (mut items, mut is_leading) = (Vec::new(), true);
        for (attribute, value) in dag.def.attributes.iter().zip(values) {
            let is_required = attribute.presence == Presence::Required;
            let is_flags = matches!(&attribute.kind, AttrKind::Enum(definition) if definition.only_permits());
            let value = value.filter(|value| value != "_" || !has_rest && (is_required || !is_flags));
            is_leading &= is_required && value.is_some();
            items.extend(
                value.map(|value| if is_leading { value } else { format!("{} = {value}", attribute.name) }),
            );
        }
        items.extend(has_rest.then(|| "_...".to_owned()));
        if items.is_empty() { String::new() } else { format!("<{}>", items.join(", ")) }
    }
}
