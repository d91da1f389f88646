//! What a program must look like for a rule to fire, as far as its source and guard say so plainly.
//!
//! A sketch only steers the generation of test programs. The driver decides whether the rule fires on one.

use crate::{
    Compiled, Span,
    ops::{AttrDef, AttrKind, Derivation, IntsEncoding, OpDef, Presence, Slot},
    sets,
    typed::{Binder, Const, Expr, Function, Kind, Pass, Program, Routine, Rule, Step, Var},
    visit::Reach,
};
use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

/// One rule.
pub struct Sketch {
    pub pass: String,
    pub name: String,
    pub span: Span,
    pub within: Option<f64>,
    /// The ops of the source, the root first.
    pub ops: Vec<SourceOp>,
    pub values: Vec<SourceValue>,
    pub mentions: Mentions,
    /// The numbers in all of it, the result included.
    pub numbers: Vec<Number>,
    /// The options that it reads, each with values to try.
    pub options: BTreeMap<String, Vec<String>>,
    /// The fast-math flags that each of those takes for granted where it is on.
    pub assumptions: BTreeMap<String, Vec<String>>,
    pub reads_target: bool,
    /// A dialect's own type that its source needs.
    pub own_type: Option<String>,
}

pub struct SourceOp {
    def: Arc<OpDef>,
    /// All its operands, if the source lists them without groups.
    pub operands: Option<Places>,
    pub groups: BTreeMap<usize, Places>,
    pub regions: BTreeMap<usize, SourceRegion>,
    pub attributes: Vec<SourceAttribute>,
    /// The op that gives constants to its dialect.
    pub constant_op: String,
}

/// Indices into [`Sketch::values`]. The one at `spread` stands for any number of values.
#[derive(Clone, Default)]
pub struct Places {
    pub values: Vec<usize>,
    pub spread: Option<usize>,
}

#[derive(Default)]
pub struct SourceRegion {
    pub arguments: Places,
    /// An index into [`Sketch::ops`].
    pub terminator: Option<usize>,
}

#[derive(Clone, Default)]
pub struct SourceValue {
    /// An earlier value that it must be.
    pub same_as: Option<usize>,
    /// The op that gives it, and as which result.
    pub producer: Option<(usize, usize)>,
    pub literal: Option<Number>,
    /// Whether the guard looks for a constant here.
    pub is_inspected: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i128),
    Float(f64),
}

pub struct SourceAttribute {
    pub name: String,
    pub kind: AttributeKind,
    pub is_required: bool,
    /// Attributes that must be equal have this in common: the op and the position of one of them.
    pub class: (usize, usize),
    pub demand: Demand,
}

pub enum AttributeKind {
    Unit,
    Bool,
    /// With the name of its type.
    Number(String),
    Str,
    /// With the text before and after the items, in which `{count}` stands for their number.
    Ints(&'static str, &'static str),
    /// With `{name}` or `{value}` in its spelling.
    Enum {
        spelling: String,
        are_flags: bool,
        cases: Vec<(String, u64)>,
    },
    Other,
}

/// What the source says about an attribute.
#[derive(Clone, PartialEq)]
pub enum Demand {
    Any,
    Absent,
    /// As MLIR spells it.
    Text(String),
    Number(Number),
    /// One case, or flags separated by commas.
    Case(String),
    Items(Vec<Option<i64>>),
}

/// The constants in the source and the guard.
#[derive(Default)]
pub struct Mentions {
    pub numbers: Vec<Number>,
    pub strings: Vec<String>,
    pub types: Vec<String>,
    pub cases: Vec<String>,
}

/// An operand or a result, by its position in ODS.
#[derive(Clone, Copy, PartialEq)]
pub enum Port {
    Operand(usize),
    Result(usize),
}

/// How the type of a port follows from that of another.
pub enum Follows<'s> {
    Same,
    Element,
    Real,
    Complex,
    WithElement(&'s str),
    Fixed(&'s str),
}

impl Places {
    /// How many values it names one by one.
    pub fn fixed(&self) -> usize {
        self.values.len() - usize::from(self.spread.is_some())
    }

    /// The value at a position in a list of this length.
    pub fn at(&self, position: usize, length: usize) -> Option<usize> {
        let index = match self.spread {
            Some(spread) if position >= spread => {
                (self.values.len() + position).checked_sub(length).filter(|&index| index > spread)?
            }
            _ => position,
        };
        self.values.get(index).copied()
    }
}

impl SourceOp {
    pub fn name(&self) -> &str {
        &self.def.name
    }

    pub fn is_commutative(&self) -> bool {
        self.def.commutative
    }

    pub fn is_constant(&self) -> bool {
        crate::ops::is_constant(&self.def)
    }

    /// Whether it records the sizes of its operand groups.
    pub fn is_segmented(&self) -> bool {
        self.def.segmented
    }

    pub fn has_regions(&self) -> bool {
        !self.def.regions.is_empty()
    }

    /// For each group of operands, whether it can have any size.
    pub fn variadic_operands(&self) -> Vec<bool> {
        self.def.operands.iter().map(|port| port.variadic).collect()
    }

    pub fn variadic_results(&self) -> Vec<bool> {
        self.def.results.iter().map(|port| port.variadic).collect()
    }

    /// Whether ODS may allow the type at this port.
    pub fn admits(&self, port: Port, ty: &str) -> bool {
        let port = match port {
            Port::Operand(index) => self.def.operands.get(index),
            Port::Result(index) => self.def.results.get(index),
        };
        let (_, shapes, element) = sets::classify(ty);
        let constraint = port.and_then(|port| port.constraint.as_ref());
        constraint.is_none_or(|it| sets::members(shapes).any(|shape| it.admits[shape] & element != 0))
    }

    /// Each port whose type follows from another's, that other one, and how.
    pub fn relations(&self) -> impl Iterator<Item = (Port, Port, Follows<'_>)> {
        let port = |slot| match slot {
            Slot::Operand(index) => Port::Operand(index),
            Slot::Result(index) => Port::Result(index),
        };
        self.def.relations.iter().map(move |relation| {
            let how = match &relation.how {
                Derivation::Same => Follows::Same,
                Derivation::Element => Follows::Element,
                Derivation::Real => Follows::Real,
                Derivation::Complex => Follows::Complex,
                Derivation::WithElement(element) => Follows::WithElement(element),
                Derivation::Fixed(ty) => Follows::Fixed(ty),
            };
            (port(relation.to), port(relation.from), how)
        })
    }
}

impl Compiled {
    /// A sketch of each rule, in the order written.
    #[doc(hidden)]
    pub fn sketches(&self) -> Vec<Sketch> {
        let of_pass = |pass| Pass::rules(pass).map(move |rule| sketch(&self.program, pass, rule));
        self.program.passes.iter().flat_map(of_pass).collect()
    }
}

/// The part of the source that an expression stands for. The first number is that of an op.
#[derive(Clone, Copy)]
enum Part {
    Op(usize),
    Operands(usize),
    Group(usize, usize),
    Regions(usize),
    Region(usize, usize),
    Arguments(usize, usize),
    Terminator(usize, usize),
    Attribute(usize, usize),
    Item(usize, usize, usize),
    Value(usize),
}

struct Reader<'p> {
    program: &'p Program,
    ops: Vec<SourceOp>,
    values: Vec<SourceValue>,
    parts: HashMap<Var, Part>,
}

fn sketch(program: &Program, pass: &Pass, rule: &Rule) -> Sketch {
    let mut reader = Reader { program, ops: Vec::new(), values: Vec::new(), parts: HashMap::new() };
    reader.add_op(Routine::INPUT, &rule.root);
    rule.match_steps().iter().for_each(|step| reader.step(step));

    let (routine, mut mentions) = (&rule.definition.routine, Mentions::default());
    let conditions = || routine.enabled.iter().map(|(condition, _)| condition);
    Reach::of(rule.match_steps()).each_part(&mut |part| mentions.add(part));
    conditions().for_each(|condition| condition.walk(&mut |part| mentions.add(part)));
    crate::visit::each_own_part(&routine.steps, Some(&routine.output), &mut |part| {
        reader.note_inspection(part)
    });

    let (mut options, mut reads_target) = (BTreeMap::new(), false);
    let mut note_setting = |part: &Expr| match part {
        Expr::Call(Function::Option(name, kind), _) => {
            options.insert(name.replace('_', "-"), mentions.option_values(kind));
        }
        _ => reads_target |= part.reads_setting(),
    };
    Reach::new(&routine.steps, Some(&routine.output)).each_part(&mut note_setting);
    conditions().for_each(|condition| condition.walk(&mut note_setting));
    let assumed = pass.options.iter().map(|option| (option.name.replace('_', "-"), option.assumes.clone()));
    let assumptions =
        assumed.filter(|(name, flags)| options.contains_key(name) && !flags.is_empty()).collect();
    let mut numbers = mentions.numbers.clone();
    Reach::new(rule.build_steps(), Some(&routine.output)).each_part(&mut |part| numbers.extend(number(part)));
    Sketch {
        pass: pass.name.clone(),
        name: rule.definition.name.clone(),
        span: rule.definition.head(),
        within: rule.claims.within,
        ops: reader.ops,
        values: reader.values,
        mentions,
        numbers,
        options,
        assumptions,
        reads_target,
        own_type: own_type(rule),
    }
}

/// One that the source or the guard demands, or else that ODS leaves no way around.
fn own_type(rule: &Rule) -> Option<String> {
    let demanded = rule.match_steps().iter().find_map(|step| match step {
        Step::Require(test, _) => test.definition().filter(|it| it.is_type),
        _ => None,
    });
    let mut constraints = rule.root.operands.iter().chain(&rule.root.results).filter(|port| !port.variadic);
    let forced = constraints.find_map(|port| {
        let constraint = port.constraint.as_ref()?;
        constraint
            .own_types
            .first()
            .filter(|_| constraint.admits.iter().all(|set| set & !sets::NO_NUMBER == 0))
    });
    demanded.map(|it| it.name()).or(forced.cloned())
}

fn number(expr: &Expr) -> Option<Number> {
    match expr {
        &Expr::Const(Const::Int(value)) => Some(Number::Int(value)),
        &Expr::Const(Const::Bool(value)) => Some(Number::Int(value.into())),
        &Expr::Const(Const::Float(value)) => Some(Number::Float(value)),
        Expr::Call(Function::Encode(_), held) => number(held.first()?),
        _ => None,
    }
}

impl Mentions {
    fn add(&mut self, part: &Expr) {
        match part {
            Expr::Const(Const::Str(text)) => self.strings.push(text.clone()),
            Expr::Const(Const::Type(name)) => self.types.push(name.clone()),
            Expr::Const(Const::Case(_, cases)) | Expr::Call(Function::Has(_, cases), _) => {
                self.cases.extend(cases.split(',').map(|case| case.trim().to_owned()));
            }
            _ => self.numbers.extend(number(part)),
        }
    }

    fn option_values(&self, kind: &Kind) -> Vec<String> {
        match kind {
            Kind::Choice(choice) => choice.cases.iter().map(|case| case.replace('_', "-")).collect(),
            Kind::Str => self.strings.iter().map(|text| format!("{text:?}")).collect(),
            Kind::Int => {
                let named = self.numbers.iter().flat_map(|number| match *number {
                    Number::Int(value) => vec![value - 1, value, value + 1],
                    Number::Float(_) => Vec::new(),
                });
                named.chain([0, 1, 2, 8]).map(|value| value.to_string()).collect()
            }
            _ => vec!["true".to_owned(), "false".to_owned()],
        }
    }
}

fn attribute_kind(attribute: &AttrDef) -> AttributeKind {
    match &attribute.kind {
        _ if attribute.native => AttributeKind::Other,
        AttrKind::Unit => AttributeKind::Unit,
        AttrKind::Bool => AttributeKind::Bool,
        AttrKind::Int(ty) | AttrKind::Float(ty) => AttributeKind::Number(ty.clone()),
        AttrKind::Str => AttributeKind::Str,
        AttrKind::Ints(IntsEncoding::I64Array) => AttributeKind::Ints("array<i64: ", ">"),
        AttrKind::Ints(IntsEncoding::I32Array) => AttributeKind::Ints("array<i32: ", ">"),
        AttrKind::Ints(IntsEncoding::List) => AttributeKind::Ints("[", "]"),
        AttrKind::Ints(IntsEncoding::Tensor) => AttributeKind::Ints("dense<[", "]> : tensor<{count}xi64>"),
        AttrKind::Enum(it) => AttributeKind::Enum {
            spelling: it.spelling.clone(),
            are_flags: it.flags,
            cases: it.cases.clone(),
        },
        _ => AttributeKind::Other,
    }
}

impl Reader<'_> {
    fn add_op(&mut self, var: Var, def: &Arc<OpDef>) -> usize {
        let op = self.ops.len();
        let attribute = |(position, attribute): (usize, &AttrDef)| SourceAttribute {
            name: attribute.name.clone(),
            kind: attribute_kind(attribute),
            is_required: attribute.presence == Presence::Required,
            class: (op, position),
            demand: Demand::Any,
        };
        self.ops.push(SourceOp {
            def: def.clone(),
            operands: None,
            groups: BTreeMap::new(),
            regions: BTreeMap::new(),
            attributes: def.attributes.iter().enumerate().map(attribute).collect(),
            constant_op: self.program.ops.constant_for(def.dialect()).to_owned(),
        });
        self.parts.insert(var, Part::Op(op));
        op
    }

    fn part(&self, expr: &Expr) -> Option<Part> {
        let (function, arguments) = match expr {
            Expr::Var(var) => return self.parts.get(var).copied(),
            Expr::Const(_) => return None,
            Expr::Call(function, arguments) => (function, arguments),
        };
        Some(match (function, self.part(arguments.first()?)?) {
            (Function::Operands | Function::EitherOrder | Function::ConstantLast, Part::Op(op)) => {
                Part::Operands(op)
            }
            (&Function::Group(group, _), Part::Op(op)) => Part::Group(op, group),
            (Function::Regions, Part::Op(op)) => Part::Regions(op),
            (Function::Arguments, Part::Region(op, region)) => Part::Arguments(op, region),
            (Function::Terminator, Part::Region(op, region)) => Part::Terminator(op, region),
            (Function::Attribute { name, .. }, Part::Op(op)) => {
                Part::Attribute(op, self.ops[op].attributes.iter().position(|it| it.name == *name)?)
            }
            (Function::OrDefault | Function::Decode(_) | Function::ForgetEnum, held) => held,
            _ => return None,
        })
    }

    /// The earliest value that the expression must be.
    fn value(&self, expr: &Expr) -> Option<usize> {
        let Part::Value(value) = self.part(expr)? else { return None };
        std::iter::successors(Some(value), |&value| self.values[value].same_as).last()
    }

    fn step(&mut self, step: &Step) {
        match step {
            Step::Let(var, expr) => self.parts.extend(self.part(expr).map(|part| (*var, part))),
            Step::Unpack(binder, list) => self.unpack(binder, list),
            Step::Require(condition, _) | Step::Check(condition) => self.require(condition),
            Step::Producer { op, def, value, result, .. } => {
                let op = self.add_op(*op, def);
                if let Some(value) = self.value(value) {
                    self.values[value].producer = Some((op, *result));
                }
            }
            // The others compute, and say nothing about the shape of the program.
            _ => {}
        }
    }

    fn unpack(&mut self, binder: &Binder, list: &Expr) {
        let (count, first) = (binder.vars.len(), self.values.len());
        let Some(list) = self.part(list) else { return };
        let places = Places { values: (first..first + count).collect(), spread: binder.spread };
        match list {
            Part::Operands(op) => self.ops[op].operands = Some(places),
            Part::Group(op, group) => drop(self.ops[op].groups.insert(group, places)),
            Part::Arguments(op, region) => self.ops[op].regions.entry(region).or_default().arguments = places,
            Part::Attribute(op, position) if binder.spread.is_none() => {
                self.ops[op].attributes[position].demand = Demand::Items(vec![None; count]);
            }
            Part::Regions(_) => {}
            _ => return,
        }
        self.values.resize(first + count, SourceValue::default());
        for (index, &var) in binder.vars.iter().enumerate().filter(|&(index, _)| Some(index) != binder.spread)
        {
            let part = match list {
                Part::Regions(op) => Part::Region(op, index),
                Part::Attribute(op, position) => Part::Item(op, position, index),
                _ => Part::Value(first + index),
            };
            self.parts.insert(var, part);
        }
    }

    fn require(&mut self, condition: &Expr) {
        let Expr::Call(function, arguments) = condition else { return };
        match (function, &arguments[..]) {
            (Function::Operator("&&"), both) => both.iter().for_each(|side| self.require(side)),
            (Function::Operator("==") | Function::SameItems, [a, b]) => self.equate(a, b),
            (Function::IsLiteral, [value, literal]) => {
                if let Some(value) = self.value(value) {
                    self.values[value].literal = number(literal);
                }
            }
            (Function::Lacks(names), [op]) => {
                let Some(Part::Op(op)) = self.part(op) else { return };
                let lacking = self.ops[op].attributes.iter_mut().filter(|it| names.contains(&it.name));
                lacking.for_each(|attribute| attribute.demand = Demand::Absent);
            }
            (Function::Is(name), [last @ Expr::Var(var)]) => {
                if let (Some(Part::Terminator(op, region)), Some(def)) =
                    (self.part(last), self.program.ops.get(name))
                {
                    let terminator = self.add_op(*var, def);
                    self.ops[op].regions.entry(region).or_default().terminator = Some(terminator);
                }
            }
            _ => {}
        }
    }

    fn equate(&mut self, a: &Expr, b: &Expr) {
        if let (Some(a), Some(b)) = (self.value(a), self.value(b))
            && a != b
        {
            let later = std::mem::take(&mut self.values[a.max(b)]);
            self.values[a.max(b)].same_as = Some(a.min(b));
            let earlier = &mut self.values[a.min(b)];
            (earlier.producer, earlier.literal) =
                (earlier.producer.or(later.producer), earlier.literal.or(later.literal));
        }
        match (self.part(a), self.part(b)) {
            (Some(Part::Attribute(op, position)), Some(Part::Attribute(other, at))) => {
                let (from, to) =
                    (self.ops[op].attributes[position].class, self.ops[other].attributes[at].class);
                let all = self.ops.iter_mut().flat_map(|op| &mut op.attributes);
                all.filter(|it| it.class == from).for_each(|attribute| attribute.class = to);
            }
            (Some(Part::Attribute(op, position)), None) => {
                if let Some(demand) = demand(b) {
                    self.ops[op].attributes[position].demand = demand;
                }
            }
            (Some(Part::Item(op, position, index)), None) => {
                if let Demand::Items(items) = &mut self.ops[op].attributes[position].demand
                    && let Some(item) = items.get_mut(index)
                {
                    *item = integer(b);
                }
            }
            _ => {}
        }
    }

    fn note_inspection(&mut self, part: &Expr) {
        let Expr::Call(function, arguments) = part else { return };
        let inspects = match function {
            Function::Method(method) => ["constant_value", "has_no_zero"].contains(&method.name),
            other => matches!(other, Function::IsConstant | Function::IsLiteral),
        };
        if let Some(value) = arguments.first().filter(|_| inspects).and_then(|value| self.value(value)) {
            self.values[value].is_inspected = true;
        }
    }
}

fn integer(expr: &Expr) -> Option<i64> {
    if let Number::Int(value) = number(expr)? { value.try_into().ok() } else { None }
}

/// What it takes for an attribute to equal the expression.
fn demand(expr: &Expr) -> Option<Demand> {
    Some(match expr {
        Expr::Const(Const::Absent) => Demand::Absent,
        Expr::Const(Const::Attr(text)) => Demand::Text(text.clone()),
        Expr::Const(Const::Str(text)) => Demand::Text(format!("{text:?}")),
        Expr::Const(Const::Case(_, cases)) => Demand::Case(cases.clone()),
        Expr::Call(Function::List, items) => Demand::Items(items.iter().map(integer).collect()),
        Expr::Call(Function::Encode(_), held) => demand(held.first()?)?,
        _ => Demand::Number(number(expr)?),
    })
}
