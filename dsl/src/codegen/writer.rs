//! What is known while the body of one Rust function is written.

use super::{
    locals::{Locals, Wish, placeholder},
    names::snake,
    unit::Unit,
};
use crate::typed::{Callee, Expr, Function, Kind, Var, Variable};
use proc_macro2::TokenStream;
use std::collections::{HashMap, HashSet};

/// The columns that a name or constant is taken to need, if rows that are to share code may differ in it.
pub(super) const USUAL_WIDTH: usize = 8;

pub(super) struct Writer<'w, 'p> {
    pub unit: &'w mut Unit<'p>,
    pub variables: &'w [Variable],
    /// Whether there is no `rw`, as in `populate`.
    pub is_setting: bool,
    /// The lists and closures that are borrowed.
    pub borrowed: HashSet<Var>,
    /// The variables that share another's local.
    pub aliases: HashMap<Var, Var>,
    /// How many blocks the code stands in.
    pub depth: usize,
    /// One for each variable, and then those that only the Rust code has.
    pub locals: Locals,
    /// The constants so far, if this is one row of a `foreach` rule.
    pub holes: Option<Vec<Hole>>,
    /// The `fn` that each local for a function stands for.
    pub callees: HashMap<usize, Callee>,
    /// The results of ops, which keep the op's name, and the variables that have a role.
    pub settled: HashSet<Var>,
    pub has_role: HashSet<Var>,
}

/// A constant in which the rows of a `foreach` may differ.
pub(super) struct Hole {
    pub local: usize,
    pub value: TokenStream,
    pub ty: TokenStream,
    /// Names for it, the best first.
    pub roles: Vec<String>,
}

impl<'w, 'p> Writer<'w, 'p> {
    pub(super) fn new(unit: &'w mut Unit<'p>, variables: &'w [Variable]) -> Self {
        // `$a` and `A` would have one name in Rust.
        let is_type = |variable: &Variable| *variable.kind.item() == Kind::Type;
        let others = variables.iter().filter(|variable| variable.named && !is_type(variable));
        let others: HashSet<_> = others.map(|variable| snake(&variable.name)).collect();
        let wish = |variable: &Variable| match variable.named {
            true if is_type(variable) && others.contains(&snake(&variable.name)) => Wish::Authored(
                variable.name.clone() + if variable.kind == Kind::Type { "_type" } else { "_types" },
            ),
            true => Wish::Authored(variable.name.clone()),
            false => Wish::Temporary(vec![variable.name.clone()]),
        };
        let locals = Locals { wishes: variables.iter().map(wish).collect(), ..Locals::default() };
        let (borrowed, aliases, callees, settled, has_role) = Default::default();
        Self {
            unit,
            variables,
            is_setting: false,
            borrowed,
            aliases,
            depth: 1,
            locals,
            holes: None,
            callees,
            settled,
            has_role,
        }
    }

    pub(super) fn local_of(&self, var: Var) -> usize {
        self.aliases.get(&var).unwrap_or(&var).0
    }

    pub(super) fn variable(&self, var: Var) -> TokenStream {
        placeholder(self.local_of(var))
    }

    pub(super) fn add_local(&mut self, wish: Wish) -> usize {
        self.locals.wishes.push(wish);
        self.locals.wishes.len() - 1
    }

    /// A constant of the Rust type `ty`.
    pub(super) fn constant_code(
        &mut self,
        value: TokenStream,
        ty: TokenStream,
        role: &'static str,
    ) -> TokenStream {
        self.hole(Wish::Fixed(value.clone()), value.clone(), ty, role).map_or(value, placeholder)
    }

    /// A placeholder that is `wish` unless the rows differ in `value`, if this is a row.
    pub(super) fn hole(
        &mut self,
        wish: Wish,
        value: TokenStream,
        ty: TokenStream,
        role: &'static str,
    ) -> Option<usize> {
        self.holes.as_ref()?;
        let local = self.add_local(wish);
        self.holes.as_mut()?.push(Hole { local, value, ty, roles: vec![role.to_owned()] });
        Some(local)
    }

    /// Lets the constants in what `write` writes be called after the place that it goes to.
    pub(super) fn in_role<T>(&mut self, role: &str, write: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.holes.as_ref().map_or(0, Vec::len);
        let written = write(self);
        for hole in self.holes.iter_mut().flatten().skip(before) {
            hole.roles.insert(hole.roles.len() - 1, role.trim_start_matches('$').to_owned());
        }
        written
    }

    pub(super) fn keep_name(&mut self, var: Var) {
        self.settled.insert(var);
    }

    /// Gives a variable without a name of the author's these names to choose from.
    pub(super) fn wish_for(&mut self, var: Var, names: impl IntoIterator<Item = String>) {
        if let Wish::Temporary(wishes) = &mut self.locals.wishes[var.0] {
            wishes.splice(0..0, names);
        }
    }

    /// Lets such a variable be called after the function that computes it.
    pub(super) fn name_after(&mut self, var: Var, value: &Expr) {
        let name = match value {
            Expr::Call(Function::Method(method), _) => method.rust,
            Expr::Call(Function::Call(callee), _) => &callee.name,
            Expr::Call(Function::Helper(helper), _) => &helper.name,
            Expr::Call(Function::Invoke(_), _) => &self.variables[var.0].name,
            Expr::Call(Function::Range, _) => "numbers",
            Expr::Call(Function::Decode(_) | Function::At, parts) => {
                let Expr::Var(whole) = parts[0] else { return };
                let part = if matches!(value, Expr::Call(Function::At, _)) { "item" } else { "held" };
                return self.wish_for(var, [format!("{}_{part}", self.variables[whole.0].name)]);
            }
            Expr::Call(..) | Expr::Var(_) | Expr::Const(_) => return,
        };
        self.wish_for(var, [name.to_owned(), format!("{name}_result")]);
    }

    /// Lets a variable without a name of the author's be called after the first place that it goes to.
    pub(super) fn give_role(&mut self, expr: &Expr, user: &str, role: &str) {
        let &Expr::Var(var) = expr else { return };
        let local = self.local_of(var);
        if let (Wish::Temporary(wishes), true) = (&mut self.locals.wishes[local], self.has_role.insert(var)) {
            let role = role.trim_start_matches('$');
            let at = if self.settled.contains(&var) { wishes.len() } else { 0 };
            wishes.splice(at..at, [role.to_owned(), format!("{user}_{role}")]);
        }
    }

    pub(super) fn is_temporary(&self, local: usize) -> bool {
        matches!(self.locals.wishes[local], Wish::Temporary(_))
    }

    pub(super) fn local_width(&self, local: usize) -> usize {
        match &self.locals.wishes[local] {
            Wish::Authored(name) => name.len(),
            Wish::Function(name) if self.holes.is_none() => name.len(),
            Wish::Temporary(_) | Wish::Unread(_) | Wish::Function(_) => USUAL_WIDTH,
            Wish::Fixed(_) => 2 * USUAL_WIDTH,
        }
    }

    /// The columns of the name that a local is likely to get.
    pub(super) fn name_width(&self, local: usize) -> usize {
        match &self.locals.wishes[local] {
            Wish::Temporary(names) if self.holes.is_none() => names[0].len(),
            _ => self.local_width(local),
        }
    }

    /// Writes the inside of a block.
    pub(super) fn indented<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        let written = write(self);
        self.depth -= 1;
        written
    }

    /// Completes the function that this writer's code stands in.
    pub(super) fn finish(self, function: TokenStream) -> TokenStream {
        self.locals.name(function)
    }
}
