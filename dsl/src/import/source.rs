//! A source pattern, as a rule's source and the tests that go with it.

use super::{
    draft::{Draft, Sort, Term, split_symbol},
    drr::{self, Argument, Form, Node, Result, text as field, title},
    expr::{Dag, Expr, Id, call, equal, not, or, text},
    native::{Scope, stored},
    rule::Role,
};
use crate::ops::{AttrKind, Law, OpDef, Presence, is_constant};
use tblgen::record::Record;

/// The operands of an op from those of each of its groups, which need brackets only if several are variadic.
pub(super) fn operand_list(groups: Vec<(bool, Vec<Expr>)>) -> Vec<Expr> {
    let needs_brackets = groups.iter().filter(|(is_variadic, _)| *is_variadic).count() > 1;
    let written =
        |(is_variadic, items)| if is_variadic && needs_brackets { vec![Expr::List(items)] } else { items };
    groups.into_iter().flat_map(written).collect()
}

pub(super) fn check_count(def: &OpDef, wanted: usize, found: usize) -> Result<()> {
    let problem = || format!("it gives `{}` {found} of its {wanted} operands and attributes", def.name);
    (wanted == found).then_some(()).ok_or_else(problem)
}

impl<'r> Draft<'_, 'r> {
    pub(super) fn match_root(&mut self, node: &Node<'r>) -> Result<Expr> {
        let (op, arguments) = match &node.form {
            Form::Dag(op, arguments) if op.subclass_of("Op") => (*op, arguments),
            _ => return Err("its source does not start with an op".to_owned()),
        };
        let mut results = Vec::new();
        for (index, port) in self.op(op)?.results.iter().enumerate() {
            let id = self.variables.add("result", Role::Result { index, is_variadic: port.variadic });
            self.results.push(id);
            results.push(Some(if port.variadic { Sort::Values } else { Sort::Value }.of(Expr::Var(id))));
        }
        self.bind(node.name.as_deref().map(|name| split_symbol(name).0), results)?;
        self.match_op(op, arguments, None)
    }

    /// `value` is the operand that the op defines.
    fn match_op(&mut self, op: Record<'r>, written: &[Node<'r>], value: Option<Id>) -> Result<Expr> {
        let (def, arguments) = (self.op(op)?, drr::arguments(op));
        let is_pair = matches!(&def.operands[..], [left, right] if !left.variadic && !right.variadic);
        let (mut commutes, mut nodes) = (def.commutative && is_pair, Vec::new());
        for node in written {
            let is_single = |offset| {
                arguments
                    .get(nodes.len() + offset)
                    .is_some_and(|it: &Argument| it.is_operand() && !it.is_variadic())
            };
            match node.directive("either") {
                Some([first, second]) if is_single(0) && is_single(1) => {
                    let is_swapped =
                        !std::mem::take(&mut commutes) && self.choose(2, |_| "Swapped".to_owned()) == 1;
                    nodes.extend(if is_swapped { [second, first] } else { [first, second] });
                }
                Some(_) => return Err("`either` takes two operands that are not variadic".to_owned()),
                None => nodes.push(node),
            }
        }
        check_count(&def, arguments.len(), nodes.len())?;

        let (mut attributes, mut groups) = (Vec::new(), Vec::new());
        let is_own_constant = drr::has_trait(op, "ConstantLike") && def.laws.contains(&Law::Holds(0));
        for (argument, node) in arguments.iter().zip(nodes) {
            // A given attribute reads better in its place than as a test of the value.
            let is_given = matches!(node.form, Form::Def(it) if it.subclass_of("ConstantAttr"));
            let constant = value.filter(|_| is_constant(&def) || is_own_constant && !is_given);
            if argument.is_variadic() {
                groups.push((true, self.match_variadic(node, argument)?));
            } else if argument.is_operand() {
                groups.push((false, vec![Expr::Bind(self.match_operand(node, argument)?)]));
            } else if let Some(id) = self.match_attribute(node, argument, &def, constant)? {
                attributes.push((argument.name.clone(), Expr::Bind(id)));
            }
        }
        let mut operands = operand_list(groups);
        operands.extend(def.regions.iter().map(|region| text(if region.variadic { "_..." } else { "_" })));
        Ok(Expr::Dag(Dag { def, attributes, operands, commutes }))
    }

    fn match_variadic(&mut self, node: &Node<'r>, argument: &Argument<'r>) -> Result<Vec<Expr>> {
        let name = node.name.as_deref();
        if let Some(items) = node.directive("variadic") {
            let ids =
                items.iter().map(|item| self.match_operand(item, argument)).collect::<Result<Vec<_>>>()?;
            self.bind(
                name,
                vec![Some(Sort::Values.of(Expr::List(ids.iter().map(|&id| Expr::Var(id)).collect())))],
            )?;
            return Ok(ids.into_iter().map(Expr::Bind).collect());
        }
        let id = self.variables.add(name.unwrap_or(&argument.name), Role::Operand);
        let values = Sort::Values.of(Expr::Var(id));
        match node.form {
            Form::Unset => {}
            Form::Def(constraint) if constraint == argument.constraint => {}
            Form::Def(constraint) if constraint.subclass_of("TypeConstraint") => {
                self.require_type(constraint, &values)?
            }
            _ => {
                return Err(format!(
                    "the variadic operand `{}` needs a symbol or `(variadic …)`",
                    argument.name
                ));
            }
        }
        self.bind(name, vec![Some(values)])?;
        Ok(Expr::Bind(id).spread())
    }

    fn match_operand(&mut self, node: &Node<'r>, argument: &Argument<'r>) -> Result<Id> {
        let name = node.name.as_deref();
        let id = self.variables.add(name.unwrap_or(&argument.name), Role::Operand);
        let value = Sort::Value.of(Expr::Var(id));
        match &node.form {
            Form::Unset => {}
            Form::Def(constraint) if *constraint == argument.constraint => {}
            Form::Def(constraint) if constraint.subclass_of("TypeConstraint") => {
                self.require_type(*constraint, &value)?
            }
            Form::Dag(op, arguments) if op.subclass_of("Op") => {
                return self.match_producer(*op, arguments, name, id);
            }
            Form::Dag(matcher, arguments) if matcher.subclass_of("NativeCodeCall") => {
                self.match_natively(*matcher, arguments, id)?;
            }
            Form::Def(other) | Form::Dag(other, _) => {
                return Err(format!("`{}` cannot match an operand", title(*other)));
            }
            Form::Str(_) => return Err("a string cannot match an operand".to_owned()),
        }
        self.bind(name, vec![Some(value)]).map(|()| id)
    }

    /// DRR takes any result of the op.
    fn match_producer(
        &mut self,
        op: Record<'r>,
        arguments: &[Node<'r>],
        symbol: Option<&str>,
        id: Id,
    ) -> Result<Id> {
        let def = self.op(op)?;
        let (name, index) = symbol.map(split_symbol).unzip();
        let count = def.results.len();
        let index = match index.flatten() {
            _ if count == 0 => return Err(format!("`{}` has no result to be an operand", def.name)),
            Some(index) => index,
            None => self.choose(count, |index| format!("Result{index}")),
        };
        if def.results.iter().any(|result| result.variadic) {
            self.remark(&format!(
                "The pattern takes any result of `{}`, and this rule only result {index}.",
                def.name
            ));
        }
        let value = |place| (place == index).then(|| Sort::Value.of(Expr::Var(id)));
        self.bind(name, (0..count.max(index.min(count) + 1)).map(value).collect())?;
        let dag = self.match_op(op, arguments, Some(id))?;
        self.variables[id].pattern = Some(if count == 1 && index == 0 { dag } else { dag.at(text(index)) });
        Ok(id)
    }

    fn match_natively(&mut self, matcher: Record<'r>, captures: &[Node<'r>], id: Id) -> Result<()> {
        if let ("ConstantLikeMatcher", [capture]) = (title(matcher), captures) {
            let constant = Sort::Constant(id).of(call("constant_value", [Expr::Var(id)]));
            self.variables[id].name = capture.name.clone().unwrap_or_else(|| "constant".to_owned());
            self.guard.push(call("is_constant", [Expr::Var(id)]));
            return self.capture(capture, constant);
        }
        let is_attribute =
            |node: &Node| matches!(node.form, Form::Def(it) if it.subclass_of("AttrConstraint"));
        let attributes = captures.iter().filter(|capture| is_attribute(capture)).count();
        let (kind, sort) = match (captures.len(), attributes) {
            (0, _) => ("bool", Sort::Bool),
            (1, 0) => ("value", Sort::Value),
            (_, 0) => ("[value]", Sort::Value),
            (1, 1) => ("attr", Sort::ATTR),
            (all, _) if all == attributes => ("[attr]", Sort::ATTR),
            _ => return Err(format!("`{}` captures both values and attributes", title(matcher))),
        };
        let scope = Scope { subject: Some(Sort::Value.of(Expr::Var(id))), arguments: Vec::new() };
        let found = self.call_function(field(matcher, "expression"), &[matcher], &scope, kind)?;
        let name = |capture: &Node| capture.name.clone().unwrap_or_else(|| "captured".to_owned());
        let ids: Vec<_> =
            captures.iter().map(|capture| self.variables.add(&name(capture), Role::Local)).collect();
        self.guard.push(match ids[..] {
            [] => found,
            [only] => Expr::Let(Box::new([Expr::Bind(only), found])),
            _ => Expr::Let(Box::new([Expr::List(ids.iter().copied().map(Expr::Bind).collect()), found])),
        });
        captures
            .iter()
            .zip(ids)
            .try_for_each(|(capture, id)| self.capture(capture, sort.clone().of(Expr::Var(id))))
    }

    fn capture(&mut self, node: &Node<'r>, term: Term) -> Result<()> {
        match node.form {
            Form::Unset => {}
            Form::Def(constraint) if term.sort == Sort::Value => self.require_type(constraint, &term)?,
            Form::Def(constraint) => {
                let test = self.attribute_test(constraint, &term)?;
                self.guard.push(test);
            }
            Form::Str(_) | Form::Dag(..) => {
                return Err("a native matcher takes only symbols and constraints".to_owned());
            }
        }
        self.bind(node.name.as_deref(), vec![Some(term)])
    }

    /// The default of an attribute, which DRR fills in, and a rule does not if it is more than a number, string or case.
    pub(super) fn default_of(&mut self, argument: &Argument<'r>, kind: &AttrKind) -> Result<Option<Expr>> {
        let [builder, default] =
            ["constBuilderCall", "defaultValue"].map(|it| field(argument.constraint, it));
        if builder.is_empty() || default.is_empty() || *kind == AttrKind::Unit {
            return Ok(None);
        }
        let code = builder.replace("$0", default);
        match self.evaluate(&code, &Scope::default()) {
            Some(term) if term.sort == Sort::Null => return Ok(None),
            Some(term) => {
                if let Some(written) = stored(&term, &AttrKind::Other).or_else(|| stored(&term, kind)) {
                    return Ok(Some(written));
                }
            }
            None => {}
        }
        let known = self.needs.len();
        let made = self.call_function(&code, &[], &Scope::default(), "attr")?;
        self.default_needs.extend(self.needs.drain(known..));
        Ok(Some(made))
    }

    /// Gives no variable for an attribute that ODS has but the built-in dialect has not.
    /// `constant` is the value that the op defines, if it is a constant.
    fn match_attribute(
        &mut self,
        node: &Node<'r>,
        argument: &Argument<'r>,
        def: &OpDef,
        constant: Option<Id>,
    ) -> Result<Option<Id>> {
        let Some(attribute) = def.attributes.iter().find(|attribute| attribute.name == argument.name) else {
            return match node.form {
                Form::Unset => Ok(None),
                _ => Err(format!("rules do not know the attribute `{}` of `{}`", argument.name, def.name)),
            };
        };
        let id = self.variables.add(node.name.as_deref().unwrap_or(&argument.name), Role::Attribute);
        let is_optional = attribute.presence == Presence::Optional;
        let sort = match constant {
            Some(value) if def.attributes.len() == 1 && attribute.kind == AttrKind::Other => {
                Sort::Constant(value)
            }
            _ => Sort::Attr { kind: attribute.kind.clone(), is_optional },
        };
        let (term, present) = (sort.of(Expr::Var(id)), call("present", [Expr::Var(id)]));
        let default = if is_optional { self.default_of(argument, &attribute.kind)? } else { None };
        let may_be_absent = is_optional && default.is_none();
        let filled = default.map_or(term.clone(), |default| {
            Sort::Attr { kind: attribute.kind.clone(), is_optional: false }
                .of(call("or_default", [Expr::Var(id), default]))
        });
        match node.form {
            Form::Unset => {}
            Form::Def(constant)
                if constant.subclass_of("ConstantAttr") && attribute.kind == AttrKind::Unit =>
            {
                self.guard.push(if field(constant, "value") == "false" { not(present) } else { present });
            }
            // DRR fills in the default, which rules know only if it is no C++.
            Form::Def(constant) if is_optional && argument.defaults_to(constant) => {
                let written = self.constant(constant).and_then(|default| self.compare(&term, &default));
                self.guard.push(or([not(present)].into_iter().chain(written)));
            }
            Form::Def(constraint) => {
                let is_own = constraint == argument.constraint
                    || argument.constraint.def_value("baseAttr") == Ok(constraint);
                let is_constant =
                    constraint.subclass_of("ConstantAttr") || constraint.subclass_of("EnumCase");
                let subject = if is_constant { &term } else { &filled };
                let test = if is_own { text(true) } else { self.attribute_test(constraint, subject)? };
                if may_be_absent && !is_constant && !Self::condition_of(constraint)?.contains("!$_self") {
                    self.guard.push(present);
                }
                self.guard.push(test);
            }
            Form::Str(_) | Form::Dag(..) => {
                return Err(format!("the attribute `{}` needs a symbol or a constraint", argument.name));
            }
        }
        self.bind(node.name.as_deref(), vec![Some(filled)]).map(|()| Some(id))
    }

    fn attribute_test(&mut self, constraint: Record<'r>, attribute: &Term) -> Result<Expr> {
        if constraint.subclass_of("BitEnumCaseBase") {
            return Err(format!(
                "DRR does not test the flag `{}`; `ConstantEnumCase` does",
                title(constraint)
            ));
        } else if let Some(test) =
            self.constant(constraint).and_then(|wanted| self.compare(attribute, &wanted))
        {
            return Ok(test);
        } else if let (true, Sort::Attr { kind: AttrKind::Int(_), .. }, Ok(number)) =
            (constraint.subclass_of("EnumCase"), &attribute.sort, constraint.int_value("value"))
        {
            return Ok(equal(attribute.expr.clone(), text(number)));
        } else if !constraint.subclass_of("AttrConstraint") && !constraint.subclass_of("PropConstraint") {
            return Err(format!("`{}` cannot match an attribute", title(constraint)));
        }
        self.test(constraint, &Scope { subject: Some(attribute.clone()), arguments: Vec::new() })
    }
}
