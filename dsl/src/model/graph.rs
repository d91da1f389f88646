//! The IR of one path: the matched ops as far as they have been looked at, and the ops that were built.

use super::{Flow, Path, Stop, Ty, Val, attribute_types::AttributeType};
use crate::{
    ops::{AttrKind, Derivation, OpDef, Port, Presence, Relation, Slot, is_constant},
    sets::{Class, ELEMENTS, Element, Set, elements},
};
use rustc_hash::FxHashMap;
use std::{rc::Rc, sync::Arc};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ValueId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(pub usize);

#[derive(Clone, PartialEq)]
pub(crate) enum Source {
    /// From the input, by an op that nobody has asked about yet.
    Unknown,
    Result(NodeId, usize),
    /// A literal of a rule.
    Literal,
    /// Another value at its converted type.
    Cast(ValueId),
    /// An argument of a region that was built.
    Argument,
    /// From code that is not modelled, with what that is.
    Opaque(Rc<str>),
}

pub(crate) struct Value {
    pub ty: Ty,
    pub source: Source,
    /// The number in all its elements, or absent.
    pub constant: Option<Val>,
    /// What has taken its place, or has turned out to be the same.
    pub forward: Option<ValueId>,
    not_from: Vec<(*const OpDef, usize)>,
    not_same: Vec<ValueId>,
}

pub(crate) struct Node {
    pub def: Arc<OpDef>,
    /// Lists, or symbols where their length is not known.
    pub operands: Val,
    pub results: Val,
    pub regions: Val,
    /// For a segmented op that was built.
    pub groups: Vec<Val>,
    pub attributes: Vec<(String, Val)>,
    /// What the attributes that are not listed are: open for a matched op, absent, or what a rule passed on.
    pub others: Option<Val>,
}

pub(crate) struct Region {
    pub arguments: Val,
    pub nodes: Vec<NodeId>,
}

#[derive(Default)]
pub(crate) struct Graph {
    pub values: Vec<Value>,
    pub nodes: Vec<Node>,
    pub regions: Vec<Region>,
    /// How many more ops of the input a match may still uncover, if that is limited.
    pub producers_left: Option<usize>,
    /// Whether the attributes that a rule does not mention are as it needs them.
    pub assumes_defaults: bool,
    /// Whether the types of attributes are followed, and those of the ops that were built.
    pub types_attributes: bool,
    pub(super) attribute_types: FxHashMap<(NodeId, String), AttributeType>,
}

impl Graph {
    pub(crate) fn resolve(&self, mut value: ValueId) -> ValueId {
        while let Some(next) = self.values[value.0].forward {
            value = next;
        }
        value
    }

    pub(crate) fn value(&self, value: ValueId) -> &Value {
        &self.values[self.resolve(value).0]
    }

    pub(crate) fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node.0]
    }

    pub(crate) fn add_value(&mut self, ty: Ty, source: Source) -> ValueId {
        let constant = matches!(source, Source::Argument | Source::Cast(_)).then_some(Val::Absent);
        self.values.push(Value {
            ty,
            source,
            constant,
            forward: None,
            not_from: Vec::new(),
            not_same: Vec::new(),
        });
        ValueId(self.values.len() - 1)
    }

    /// Adds the op, and makes it the source of its results.
    pub(crate) fn add_node(&mut self, node: Node) -> NodeId {
        let id = NodeId(self.nodes.len());
        for (index, result) in node.results.items().into_iter().flatten().enumerate() {
            if let Val::Value(value) = *result {
                let value = self.resolve(value).0;
                self.values[value].source = Source::Result(id, index);
                if !is_constant(&node.def) {
                    self.values[value].constant = Some(Val::Absent);
                }
            }
        }
        self.nodes.push(node);
        id
    }
}

/// The elements that can hold a literal.
fn fitting(literal: &Val) -> Set {
    elements(|whole| {
        let element = Element::named(whole.part()).unwrap_or(*whole);
        let overflows = |size: f64, (exponent, precision): (u32, u32)| {
            size.is_finite()
                && size / 2_f64.powi((1 << (exponent - 1)) - 1) >= 2.0 - 0.5_f64.powi(precision as i32)
        };
        match (literal, element.float_format()) {
            (Val::Int(number), _) if element.is_int() => {
                element.width >= 127 || (-(1 << (element.width - 1))..1 << element.width).contains(number)
            }
            (Val::Int(number), Some(format)) => {
                let size = number.unsigned_abs();
                size == 0 || size >> size.trailing_zeros() >> format.1 == 0 && !overflows(size as f64, format)
            }
            (Val::Float(bits), Some(format)) => !overflows(f64::from_bits(*bits).abs(), format),
            (Val::Float(_), _) => element.class == Class::Float,
            _ => element.class != Class::Other,
        }
    })
}

/// One form for `true`, `1` and `1.0`.
pub(super) fn number(literal: Val) -> Val {
    match literal {
        Val::Bool(bit) => Val::Int(bit.into()),
        Val::Float(bits) if (f64::from_bits(bits) as i64 as f64).to_bits() == bits => {
            Val::Int((f64::from_bits(bits) as i64).into())
        }
        other => other,
    }
}

impl<'p> Path<'p> {
    pub(super) fn fitting(&self, literal: &Val) -> Set {
        let key = if matches!(literal, Val::Int(_) | Val::Float(_)) { literal.clone() } else { Val::Absent };
        *self.plan.fitting.borrow_mut().entry(key).or_insert_with_key(fitting)
    }

    pub(crate) fn as_value(&mut self, val: &Val) -> ValueId {
        let make = |path: &mut Self| {
            let ty = path.as_type(val);
            Val::Value(
                path.graph
                    .add_value(ty, Source::Opaque("a list, a region or a choice that is not known".into())),
            )
        };
        match *val {
            Val::Value(value) => self.graph.resolve(value),
            _ => {
                let value = self.memo("value", std::slice::from_ref(val), make);
                self.as_value(&value)
            }
        }
    }

    /// Any valid op of this kind, unless this path has made it invalid.
    pub(crate) fn any_op(&mut self, def: &Arc<OpDef>) -> Option<NodeId> {
        self.op_with(def, |_, _| None)
    }

    /// As `any_op`, with the operands and results that `given` has for their positions, which count on through both.
    pub(crate) fn op_with(
        &mut self,
        def: &Arc<OpDef>,
        mut given: impl FnMut(&mut Self, usize) -> Option<ValueId>,
    ) -> Option<NodeId> {
        let mut values = |path: &mut Self, ports: &[Port], start: usize| {
            if ports.iter().any(|port| port.variadic) {
                return path.symbol(true, false);
            }
            let value = |(port, position): (&Port, usize)| {
                Val::Value(given(path, position).unwrap_or_else(|| {
                    let ty = path.port_type(def, port.constraint.as_deref());
                    path.graph.add_value(ty, Source::Unknown)
                }))
            };
            Val::list(ports.iter().zip(start..).map(value))
        };
        let (operands, results) =
            (values(self, &def.operands, 0), values(self, &def.results, def.operands.len()));
        if self.follows_numbers() && operands.items().is_none() {
            self.shape_first_operands(def, &operands);
        }
        let regions = match def.regions.iter().any(|port| port.variadic) {
            true => self.symbol(true, false),
            false => Val::list(def.regions.iter().map(|_| self.symbol(true, false))),
        };
        let mut node = Node {
            def: def.clone(),
            operands,
            results,
            regions,
            groups: Vec::new(),
            attributes: Vec::new(),
            others: None,
        };
        let result = node.results.items().and_then(<[Val]>::first).filter(|_| is_constant(def)).cloned();
        if let Some((Val::Value(result), attribute)) = result.zip(def.attributes.first()) {
            let constant = self.constant_of(result);
            (!self.equal(&constant, &Val::Absent)).then_some(())?;
            node.attributes.push((attribute.name.clone(), constant));
        }
        let node = self.graph.add_node(node);
        self.optimistically(|path| path.validate(node)).is_ok().then_some(node)
    }

    /// Lets the operands before a variadic group have any shape that their constraints admit, if no other type of the op
    /// has a say in that.
    fn shape_first_operands(&mut self, def: &OpDef, operands: &Val) {
        let ties_shapes =
            |relation: &Relation| !matches!(relation.how, Derivation::Element | Derivation::Fixed(_));
        if def.declared.is_some() || !def.laws.is_empty() || def.relations.iter().any(ties_shapes) {
            return;
        }
        for (index, port) in def.operands.iter().take_while(|port| !port.variadic).enumerate() {
            if def.relations.iter().all(|relation| relation.to != Slot::Operand(index)) {
                let (item, shape) = (
                    self.opaque("at", &[operands.clone(), Val::Int(index as i128)]),
                    self.port_type(def, port.constraint.as_deref()).shape,
                );
                self.memo("type", &[item], |path| Val::Type(Ty { shape, ..path.opaque_type() }));
            }
        }
    }

    pub(super) fn producer(&mut self, value: ValueId, def: &Arc<OpDef>, result: usize) -> Flow<'p, Val> {
        let (mismatch, key) =
            (Err(Stop::Mismatch("an operand comes from another op")), (Arc::as_ptr(def), result));
        match self.graph.value(value).source {
            Source::Result(node, index)
                if index == result && Arc::ptr_eq(&self.graph.node(node).def, def) =>
            {
                return Ok(Val::Op(node));
            }
            Source::Unknown
                if self.graph.producers_left != Some(0)
                    && !self.graph.value(value).not_from.contains(&key) => {}
            Source::Opaque(_) if self.graph.producers_left.is_none() => self.may_be_infeasible = true,
            _ => return mismatch,
        }
        let constant = self.constant_of(value);
        if !self.fork() || self.equal(&constant, &Val::Absent) == is_constant(def) {
            self.graph.values[value.0].not_from.push(key);
            return mismatch;
        }
        self.graph.producers_left = self.graph.producers_left.map(|left| left - 1);
        let node =
            self.op_with(def, |_, position| (position == def.operands.len() + result).then_some(value));
        let Some(node) = node else {
            self.mark_infeasible();
            return mismatch;
        };
        self.graph.values[value.0].source = Source::Result(node, result);
        Ok(Val::Op(node))
    }

    pub(crate) fn constant_of(&mut self, value: ValueId) -> Val {
        let value = self.graph.resolve(value).0;
        if self.graph.values[value].constant.is_none() {
            let opaque = !matches!(self.graph.values[value].source, Source::Unknown);
            self.graph.values[value].constant = Some(self.symbol(opaque, true));
        }
        self.graph.values[value].constant.clone().unwrap_or(Val::Absent)
    }

    pub(super) fn is_literal(&mut self, value: ValueId, literal: &Val) -> bool {
        let (constant, literal, element) =
            (self.constant_of(value), self.concretized(literal), self.graph.value(value).ty.element);
        let raw = if let Val::Bool(bit) = literal { Val::Int(bit.into()) } else { literal };
        match (self.known(&constant), number(raw.clone())) {
            (Val::Absent, _) => false,
            (Val::Symbol(_), _)
                if self.graph.producers_left == Some(0)
                    && self.graph.value(value).source == Source::Unknown =>
            {
                false
            }
            _ if !self.is_in(element, self.fitting(&raw)) => false,
            // -1 is 255 in eight bits.
            (Val::Int(a), Val::Int(b)) if a != b => self.is_in(
                element,
                crate::sets::select(ELEMENTS, |found| {
                    found.is_int() && a.wrapping_sub(b).trailing_zeros() >= found.width
                }),
            ),
            // Unknown numbers range over i64 only.
            (Val::Symbol(_), Val::Int(large)) if i64::try_from(large).is_err() => {
                self.opaque_test("==", &[constant, Val::Int(large)])
            }
            (_, literal) => self.equal(&constant, &literal),
        }
    }

    pub(super) fn same_value(&mut self, a: ValueId, b: ValueId) -> bool {
        let (a, b) = (self.graph.resolve(a), self.graph.resolve(b));
        let (a, b) = if self.graph.value(b).source == Source::Unknown { (a, b) } else { (b, a) };
        let (first, second) = (self.graph.value(a), self.graph.value(b));
        let is_apart =
            |from: &Value, other| from.not_same.iter().any(|&value| self.graph.resolve(value) == other);
        let may_be = match (&first.source, &second.source) {
            _ if a == b => return true,
            _ if is_apart(first, b) || is_apart(second, a) => false,
            (Source::Opaque(_), _) | (_, Source::Opaque(_)) => {
                return self.opaque_test("==", &[Val::Value(a), Val::Value(b)]);
            }
            (&Source::Result(node, index), Source::Unknown) => {
                let node = self.graph.node(node);
                node.others.is_none()
                    && !second.not_from.contains(&(Arc::as_ptr(&node.def), index))
                    && !self.depends_on(a, b)
            }
            (source, other) => *source == Source::Unknown && *other == Source::Unknown,
        };
        let (types, constants) = ((first.ty, second.ty), (first.constant.clone(), second.constant.clone()));
        let same = may_be
            && self.same_type(types.0, types.1)
            && self.fork()
            && constants.0.as_ref().zip(constants.1.as_ref()).is_none_or(|(a, b)| self.equal(a, b));
        if same {
            let not_from = std::mem::take(&mut self.graph.values[b.0].not_from);
            self.graph.values[a.0].not_from.extend(not_from);
            self.graph.values[a.0].constant = constants.0.or(constants.1);
            self.graph.values[b.0].forward = Some(a);
        } else {
            self.graph.values[a.0].not_same.push(b);
        }
        same
    }

    pub(super) fn is_operand_of_input(&self, value: ValueId) -> bool {
        let matched = self.graph.nodes.iter().filter(|node| node.others.is_none());
        let mut operands = matched.flat_map(|node| node.operands.items()).flatten();
        operands.any(|operand| self.known(operand) == self.known(&Val::Value(value)))
    }

    fn depends_on(&self, value: ValueId, other: ValueId) -> bool {
        let Source::Result(node, _) = self.graph.value(value).source else {
            return self.graph.resolve(value) == other;
        };
        let mut operands = self.graph.node(node).operands.items().into_iter().flatten();
        operands.any(|operand| matches!(*operand, Val::Value(operand) if self.depends_on(operand, other)))
    }

    pub(crate) fn attribute(&mut self, node: NodeId, name: &str) -> Val {
        let Node { def, attributes, others, .. } = self.graph.node(node);
        if let Some((_, found)) = attributes.iter().find(|(known, _)| known == name) {
            return found.clone();
        }
        let (def, others) = (def.clone(), others.clone());
        let declared = def.attributes.iter().find(|attribute| attribute.name == name);
        let optional = declared.is_none_or(|attribute| attribute.presence == Presence::Optional);
        let own = declared.and_then(|attribute| attribute.definition).filter(|it| self.is_named(it));
        let found = match (others, declared.map(|attribute| &attribute.kind)) {
            (Some(Val::Absent), _) => Val::Absent,
            (Some(others), _) if self.is_exact() => {
                declared.map_or(Val::Absent, |declared| self.passed_on(&others, declared))
            }
            (Some(Val::Op(from)), _) => self.attribute(from, name),
            (Some(_), _) => self.symbol(true, optional),
            (None, Some(AttrKind::Enum(definition))) => self.any_case(definition, optional),
            (None, Some(AttrKind::Other)) if own.is_some() => {
                let symbol = self.symbol(false, optional);
                self.owner(&symbol)
                    .into_iter()
                    .for_each(|owner| self.instance_mut(owner).among = own.map(|it| vec![it]));
                symbol
            }
            // An op's verifier may restrict a list in ways that are not followed.
            (None, kind) => self.symbol(
                matches!(kind, Some(AttrKind::Other | AttrKind::Ints(_) | AttrKind::Enums(_)))
                    && !self.is_exact(),
                optional,
            ),
        };
        self.graph.nodes[node.0].attributes.push((name.to_owned(), found.clone()));
        found
    }
}
