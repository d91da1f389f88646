//! An imported rule, and how what its guard says moves into its source.

use super::expr::{Expr, Id, call, conjuncts};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    /// A value, or a list of values, in the source.
    Operand,
    Attribute,
    /// A result of the matched op. A rule can name only its type.
    Result {
        index: usize,
        is_variadic: bool,
    },
    /// Bound by a `let`.
    Local,
    /// Of a closure.
    Parameter,
}

#[derive(Clone)]
pub(super) struct Variable {
    /// Without `$`, and not yet distinct.
    pub name: String,
    pub role: Role,
    /// The op or the literal that it must match.
    pub pattern: Option<Expr>,
    /// Whether it is an attribute that the source leaves out.
    pub is_absent: bool,
    /// A pattern for its type.
    pub type_pattern: Option<String>,
    /// The earlier variable that it must equal, and the one whose type it must have; else itself.
    pub same: Id,
    pub same_type: Id,
    /// The one type that it, and those of its type, must have.
    pub fixed_type: Option<Expr>,
}

#[derive(Clone, Default)]
pub(super) struct Variables(pub Vec<Variable>);

impl Variables {
    pub(super) fn add(&mut self, name: &str, role: Role) -> Id {
        let id = Id(self.0.len());
        self.0.push(Variable {
            // ODS's operands need no names.
            name: if name.starts_with('#') || name.is_empty() {
                "operand".to_owned()
            } else {
                super::identifier(name)
            },
            role,
            pattern: None,
            is_absent: false,
            type_pattern: None,
            same: id,
            same_type: id,
            fixed_type: None,
        });
        id
    }

    /// The first of the variables that must equal this one.
    pub(super) fn first(&self, id: Id) -> Id {
        if self[id].same == id { id } else { self.first(self[id].same) }
    }

    /// The first of the variables that must have this one's type.
    pub(super) fn first_of_type(&self, id: Id) -> Id {
        let id = self.first(id);
        if self[id].same_type == id { id } else { self.first_of_type(self[id].same_type) }
    }

    /// Whether the source has a place for its type.
    pub(super) fn has_type_place(&self, id: Id) -> bool {
        matches!(self[id].role, Role::Operand | Role::Result { .. })
    }
}

impl std::ops::Index<Id> for Variables {
    type Output = Variable;
    fn index(&self, id: Id) -> &Variable {
        &self.0[id.0]
    }
}

impl std::ops::IndexMut<Id> for Variables {
    fn index_mut(&mut self, id: Id) -> &mut Variable {
        &mut self.0[id.0]
    }
}

#[derive(Clone)]
pub(super) struct Rule {
    pub variables: Variables,
    pub source: Expr,
    /// The results of the matched op.
    pub results: Vec<Id>,
    pub guard: Vec<Expr>,
    pub benefit: i64,
    pub statements: Vec<Expr>,
    pub replacement: Expr,
}

impl Rule {
    /// Each expression of the guard and the result.
    pub(super) fn walk(&self, mut visit: impl FnMut(&Expr)) {
        self.guard
            .iter()
            .chain(&self.statements)
            .chain([&self.replacement])
            .for_each(|expr| expr.walk(&mut visit));
    }

    /// Whether the name is needed: the guard or the result has it, or the source has it twice.
    pub(super) fn uses(&self, id: Id) -> bool {
        let (variables, first) = (&self.variables, self.variables.first(id));
        let mut is_used =
            (0..variables.0.len()).any(|other| Id(other) != first && variables.first(Id(other)) == first);
        self.walk(|expr| match *expr {
            Expr::Var(other) => is_used |= variables.first(other) == first,
            Expr::TypeOf(other) => is_used |= other == first && !variables.has_type_place(other),
            _ => {}
        });
        is_used
    }

    /// Whether it takes the operands of some op in either order, unlike its pattern.
    pub(super) fn commutes(&self) -> bool {
        let mut commutes = false;
        for pattern in self.variables.0.iter().flat_map(|variable| &variable.pattern).chain([&self.source]) {
            pattern.walk(&mut |expr| commutes |= matches!(expr, Expr::Dag(dag) if dag.commutes));
        }
        commutes
    }

    /// Whether it builds the commutative op that it matches, with the operands swapped.
    pub(super) fn swaps_operands(&self) -> bool {
        let Expr::Dag(matched) = &self.source else { return false };
        let [Expr::Bind(left), Expr::Bind(right)] = matched.operands[..] else { return false };
        let mut swaps = false;
        self.walk(|expr| {
            swaps |= matches!(expr, Expr::Dag(built) if built.def.name == matched.def.name
                && built.operands == [Expr::Var(right), Expr::Var(left)]);
        });
        swaps && matched.commutes
    }

    /// Moves each test that a source can say into the source.
    pub(super) fn simplify(&mut self) {
        self.guard = conjuncts(std::mem::take(&mut self.guard));
        // Equal values first, so that a type is required of the variable that remains.
        for step in [Self::join_values, Self::join_types, Self::match_constant] {
            let mut index = 0;
            while index < self.guard.len() {
                let test = self.guard.remove(index);
                if !step(self, &test) {
                    self.guard.insert(index, test);
                    index += 1;
                }
            }
        }
        let variables = &self.variables.0;
        let literals =
            (0..variables.len()).filter(|&index| matches!(variables[index].pattern, Some(Expr::Text(_))));
        let implied: Vec<_> = literals.map(|index| call("is_constant", [Expr::Var(Id(index))])).collect();
        let names_integer = |of: &Expr| {
            let fixed = if let Expr::TypeOf(id) = *of {
                &self.variables[self.variables.first_of_type(id)].fixed_type
            } else {
                &None
            };
            let element = self.guard.iter().find_map(|test| match test {
                Expr::Binary("==", sides) if sides[0].container() == Some(of) => Some(&sides[1]),
                _ => None,
            });
            matches!(fixed.as_ref().or(element), Some(Expr::Text(ty)) if ty.starts_with(['i', 'u']))
        };
        let is_needed = |test: &&Expr| match test {
            Expr::Call(name, of) if name == "is_int" => !names_integer(&of[0]),
            Expr::Call(name, of) if name == "is_scalar" => !matches!(of[0], Expr::TypeOf(id)
                if self.variables[self.variables.first_of_type(id)].fixed_type.is_some()),
            _ => !implied.contains(test),
        };
        self.guard = self.guard.iter().filter(is_needed).cloned().collect();
    }

    fn join_values(&mut self, test: &Expr) -> bool {
        let Expr::Binary("==", sides) = test else { return false };
        let [Expr::Var(left), Expr::Var(right)] = **sides else { return false };
        let [left, right] = [left, right].map(|id| self.variables.first(id));
        let role = self.variables[left].role;
        let can_join = role == self.variables[right].role && matches!(role, Role::Operand | Role::Attribute);
        if can_join {
            self.variables[Id(left.0.max(right.0))].same = Id(left.0.min(right.0));
        }
        can_join
    }

    fn join_types(&mut self, test: &Expr) -> bool {
        let Expr::Binary("==", sides) = test else { return false };
        // The bare name of a dialect's type is a pattern, and no one type.
        if let [subject, Expr::Text(name)] = &**sides
            && name.starts_with('!')
        {
            let &Expr::TypeOf(id) = subject else { return false };
            let variable = &mut self.variables[id];
            return variable.role == Role::Operand
                && variable.type_pattern.get_or_insert_with(|| name.clone()) == name;
        }
        let open = |side: &Expr| match *side {
            Expr::TypeOf(id) if self.variables.has_type_place(id) => Some(self.variables.first_of_type(id)),
            _ => None,
        };
        let is_free = |id: Id| self.variables[id].fixed_type.is_none();
        match (open(&sides[0]), open(&sides[1]), &sides[1]) {
            (Some(left), Some(right), _) if left == right => {}
            (Some(left), Some(right), _) if is_free(right) => self.variables[right].same_type = left,
            (Some(left), Some(right), _) if is_free(left) => self.variables[left].same_type = right,
            (Some(left), None, ty @ (Expr::Text(_) | Expr::Own(..)))
                if is_free(left) && ty.children().iter().all(|part| matches!(part, Expr::Text(_))) =>
            {
                self.variables[left].fixed_type = Some(ty.clone())
            }
            _ => return false,
        }
        true
    }

    fn match_constant(&mut self, test: &Expr) -> bool {
        let (subject, constant) = match test {
            Expr::Binary("==", sides) => (&sides[0], Some(&sides[1])),
            Expr::Not(inner) => match &**inner {
                Expr::Call(name, of) if name == "present" => (&of[0], None),
                _ => return false,
            },
            _ => return false,
        };
        let &Expr::Var(id) = subject else { return false };
        let mut is_constant = true;
        constant.iter().for_each(|constant| {
            constant.walk(&mut |part| {
                is_constant &= matches!(part, Expr::Text(_) | Expr::List(_) | Expr::Call(..) | Expr::Own(..))
            });
        });
        let is_unused = |(_, value): &(String, Expr)| matches!(*value, Expr::Bind(id) if !self.uses(id) && self.variables[id].pattern.is_none());
        let variable = &self.variables[id];
        let fits = match (variable.role, &variable.pattern, constant) {
            (Role::Attribute, None, _) => is_constant && !variable.is_absent && !self.uses(id),
            (Role::Operand, None, Some(Expr::Text(_))) => true,
            (Role::Operand, Some(Expr::Dag(dag)), Some(Expr::Text(_))) => {
                crate::ops::is_constant(&dag.def) && dag.attributes.iter().all(is_unused)
            }
            _ => false,
        };
        if fits {
            let variable = &mut self.variables[id];
            (variable.pattern, variable.is_absent) = (constant.cloned(), constant.is_none());
        }
        fits
    }
}
