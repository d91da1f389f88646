//! Follows one element through the ops of a world.

use super::{Attribute, Case, Class, Element, Lane, Limits, NamedAttribute, Operation, Term, TermKind};
use crate::{
    model::{Frame, NodeId, Placed, Plan, Source, Universe, Val, ValueId, World},
    ops::{AttrDef, AttrKind, BROADCASTS, is_constant},
    sets::{ELEMENTS, SCALAR, USUAL, of_class},
    typed::{Rule, TARGETS, Var},
};
use std::collections::{HashMap, HashSet};

const MAX_CASES: usize = 20_000;
/// How long a chain of ops may be, which bounds the stack.
const MAX_DEPTH: usize = 1000;
/// These and the broadcasts hand each element on as it is. Which elements they pair up is not part of a proof.
const MOVES: [&str; 6] = [
    "llvm.extractelement",
    "vector.shape_cast",
    "tensor.cast",
    "tensor.extract",
    "tensor.splat",
    "builtin.unrealized_conversion_cast",
];

pub(super) fn cases<'p>(
    plan: &'p Plan<'p>,
    rule: Placed<'p, Rule>,
    has_meaning: fn(&str) -> bool,
) -> Result<Vec<Case>, String> {
    let root = &rule.it.root;
    if !(has_meaning(&root.name)
        || is_constant(root)
        || plan.program.meanings.iter().any(|meaning| meaning.root.name == root.name))
    {
        return Err(format!("`{}` has no meaning", root.name));
    }
    let mut universe = Universe::of_rule(rule.it);
    universe.elements &= !of_class(Class::Complex);
    // Most guesses are about sizes, on which no element depends.
    explore(plan, rule, universe, has_meaning, false)
        .or_else(|_| explore(plan, rule, universe, has_meaning, true))
}

fn explore<'p>(
    plan: &'p Plan<'p>,
    rule: Placed<'p, Rule>,
    universe: Universe,
    has_meaning: fn(&str) -> bool,
    skims: bool,
) -> Result<Vec<Case>, String> {
    let mut worlds = plan.worlds(universe, |world| {
        let op = world.any_op(&rule.it.root)?;
        let mut frame = world.matches(rule, op, false)?;
        let is_doubtful = world.doubtful;
        world.skims = skims;
        let replacement = world.rewrite(rule.it, &mut frame).ok()?;
        world.skims = false;
        case(world, (rule.it, &frame), op, &replacement, Lane { is_doubtful, ..Lane::default() }, has_meaning)
    });
    if skims {
        worlds = worlds.with_guesses(MAX_CASES / 4);
    }
    let mut seen = HashSet::new();
    let mut cases = Vec::new();
    while let Some(case) = worlds.next().filter(|_| !worlds.is_sample() && cases.len() < MAX_CASES) {
        cases.extend(seen.insert(case.clone()).then_some(case));
    }
    match cases.is_empty() {
        _ if !worlds.is_complete() || cases.len() == MAX_CASES => Err("it has too many cases".to_owned()),
        true => Err("it takes no integers or real floats".to_owned()),
        false => Ok(cases),
    }
}

fn case<'p>(
    world: &mut World<'p>,
    (rule, frame): (&Rule, &Frame),
    op: NodeId,
    replacement: &Val,
    lane: Lane,
    has_meaning: fn(&str) -> bool,
) -> Option<Case> {
    // Producers were matched after their users, and come first here.
    let matched: Vec<_> = (0..world.graph.nodes.len())
        .rev()
        .map(NodeId)
        .filter(|&node| world.graph.node(node).others.is_none())
        .collect();
    let types: Vec<_> = matched.iter().flat_map(|&node| world.types_of_op(node).concat()).collect();
    let elements: Vec<_> = types.iter().map(|ty| ELEMENTS[world.settle(ty.element, |_| 0)]).collect();
    if elements.iter().any(|element| element.class == Class::Complex) {
        return None;
    }
    // A condition or the result of a comparison says nothing new.
    let is_cast = elements.len() == 2 * matched.len()
        && !rule.root.relations.iter().any(|relation| relation.to != relation.from);
    let mut names: Vec<_> =
        elements.iter().map(|element| element.name).filter(|&name| is_cast || name != "i1").collect();
    if !is_cast {
        let mut seen = HashSet::new();
        names.retain(|&name| seen.insert(name));
    }
    names.dedup();
    let is_scalar = types.iter().all(|ty| world.domain(ty.shape) == SCALAR);
    let variables =
        rule.definition.routine.variables.iter().enumerate().filter(|(_, variable)| variable.named);
    let names_of_values = variables
        .rev()
        .map(|(index, variable)| (world.known(&frame.get(Var(index))), variable.name.clone()))
        .collect();
    let mut tracer = Tracer {
        world,
        has_meaning,
        is_scalar,
        lane,
        names: names_of_values,
        terms: HashMap::new(),
        flags: Vec::new(),
        depth: 0,
    };
    let lane = tracer.results(op, replacement).map(|()| tracer.finish());
    Some(Case {
        types: if names.is_empty() {
            "i1".to_owned()
        } else {
            names.join(if is_cast { " to " } else { " with " })
        },
        is_scalar,
        lane,
    })
}

struct Tracer<'w, 'p> {
    world: &'w mut World<'p>,
    has_meaning: fn(&str) -> bool,
    /// Whether all the matched values are scalars.
    is_scalar: bool,
    lane: Lane,
    names: HashMap<Val, String>,
    /// The term of each value, and of each constant that is not known.
    terms: HashMap<Val, usize>,
    flags: Vec<usize>,
    depth: usize,
}

impl Tracer<'_, '_> {
    fn results(&mut self, op: NodeId, replacement: &Val) -> Result<(), String> {
        let results = self.world.graph.node(op).results.clone();
        let (old, new) =
            results.items().zip(replacement.items()).ok_or("the number of results is not known")?;
        for (old, new) in old.iter().zip(new) {
            let (old, new) = (self.term(old)?, self.term(new)?);
            let new = self.cast(new, self.lane.terms[old].element)?;
            self.lane.results.push([old, new]);
        }
        Ok(())
    }

    fn finish(self) -> Lane {
        let Self { world, mut lane, .. } = self;
        lane.targets = TARGETS.to_vec();
        for (name, val) in &world.settings {
            match world.known(val) {
                Val::Text(only) if name == "target" => lane.targets.retain(|&target| target == &*only),
                Val::Case(index) if name == "target" => {
                    lane.targets.retain(|&target| world.cases_at(index).contains(&Some(target)))
                }
                known => {
                    let option = world
                        .plan
                        .pass()
                        .options
                        .iter()
                        .find(|option| option.name == *name && known == Val::Bool(true));
                    lane.assumes.extend(option.into_iter().flat_map(|option| option.assumes.clone()));
                    lane.settings.extend(world.fact(name, val));
                }
            }
        }
        lane
    }

    fn add(&mut self, element: Element, kind: TermKind) -> usize {
        self.lane.terms.push(Term { element, kind });
        self.lane.terms.len() - 1
    }

    fn element(&mut self, value: &Val) -> Result<Element, String> {
        let element = self.world.as_type(value).element;
        if self.world.is_vague(element) && !self.world.domain(element).is_power_of_two() {
            return Err("a Rust helper chooses one of its types".to_owned());
        }
        let index = self.world.settle(element, |_| 0);
        let element = ELEMENTS[index];
        if element.is_int() || USUAL >> index & 1 == 1 && element.class == Class::Float {
            Ok(element)
        } else {
            Err(format!("{} has no meaning", element.name))
        }
    }

    fn cast(&mut self, term: usize, element: Element) -> Result<usize, String> {
        match self.lane.terms[term].element {
            same if same == element => Ok(term),
            other if other.width == element.width => Ok(self.add(element, TermKind::Cast(term))),
            _ => Err("it changes the width of a type".to_owned()),
        }
    }

    fn term(&mut self, val: &Val) -> Result<usize, String> {
        let value = self.world.as_value(val);
        if let Some(&known) = self.terms.get(&Val::Value(value)) {
            return Ok(known);
        } else if self.depth == MAX_DEPTH {
            return Err(format!("more than {MAX_DEPTH} ops depend on each other"));
        }
        self.depth += 1;
        let term = self.new_term(value)?;
        self.depth -= 1;
        self.terms.insert(Val::Value(value), term);
        Ok(term)
    }

    fn new_term(&mut self, value: ValueId) -> Result<usize, String> {
        let (val, source) = (Val::Value(value), self.world.graph.value(value).source.clone());
        let constant =
            self.world.graph.value(value).constant.as_ref().map(|constant| self.world.known(constant));
        match (source, constant) {
            (Source::Opaque(what), _) => Err(format!("it depends on {what}")),
            (Source::Argument, _) => Err("it reads the old contents of its result".to_owned()),
            (Source::Cast(other), _) => {
                let term = self.term(&Val::Value(other))?;
                self.element(&val).map_or(Ok(term), |element| self.cast(term, element))
            }
            (Source::Result(node, index), _) if !is_constant(&self.world.graph.node(node).def) => {
                self.result(node, index)
            }
            (Source::Unknown, constant) if !matches!(constant, Some(Val::Int(_) | Val::Float(_))) => {
                let is_nonzero = self.world.is_known_nonzero(value);
                let (element, name) = (self.element(&val)?, self.name_of(&val));
                let limits = self.limits(constant.as_ref().unwrap_or(&Val::Absent), element);
                // The constant's value may be used apart from the operand.
                let input =
                    self.add(element, TermKind::Input { name, limits: Limits { is_nonzero, ..limits } });
                Ok(*constant
                    .filter(|constant| *constant != Val::Absent)
                    .map_or(&input, |constant| self.terms.entry(constant).or_insert(input)))
            }
            (_, constant) => {
                let element = self.element(&val)?;
                self.number(&constant.unwrap_or(Val::Absent), element)
            }
        }
    }

    /// What the guard has demanded of a constant. Only of one integer does that say what each element is.
    fn limits(&mut self, constant: &Val, element: Element) -> Limits {
        let &Val::Symbol(index) = constant else { return Limits::default() };
        let ((least, greatest), excluded) = self.world.bounds(index);
        let integers =
            excluded.iter().filter_map(|val| if let Val::Int(number) = *val { Some(number) } else { None });
        let limits = Limits {
            is_nonzero: false,
            least: Some(least).filter(|&least| least > i64::MIN.into()),
            greatest: Some(greatest).filter(|&greatest| greatest < i64::MAX.into()),
            excluded: integers.collect(),
        };
        // An operand that only differs from some numbers need not be a constant, and can then have any value.
        if !excluded.contains(&Val::Absent) {
            self.lane.is_doubtful |= limits.least.or(limits.greatest).is_some();
            return Limits::default();
        }
        let is_one_integer = self.is_scalar && element.is_int();
        let is_whole = excluded.len() == limits.excluded.len() + 1;
        self.lane.is_doubtful |= !is_whole || !is_one_integer && limits != Limits::default();
        if is_one_integer { limits } else { Limits::default() }
    }

    /// Whether the rule has a name for this part of its input.
    fn is_bound(&self, val: &Val) -> bool {
        self.names.contains_key(val) && !self.world.is_computed(val)
    }

    fn name_of(&self, val: &Val) -> String {
        let inputs = self.lane.terms.iter().filter(|term| matches!(term.kind, TermKind::Input { .. }));
        self.names.get(val).cloned().unwrap_or_else(|| format!("input {}", inputs.count()))
    }

    fn number(&mut self, constant: &Val, element: Element) -> Result<usize, String> {
        let constant = self.world.settled(constant);
        let kind = match constant {
            Val::Int(number) => TermKind::Int(number),
            Val::Bool(bit) => TermKind::Int(bit.into()),
            Val::Float(bits) => TermKind::Float(bits),
            _ if self.terms.contains_key(&constant) => return self.cast(self.terms[&constant], element),
            Val::Symbol(_) if !self.world.is_computed(&constant) => {
                TermKind::Input { name: self.name_of(&constant), limits: self.limits(&constant, element) }
            }
            _ => return Err("it computes a constant in a way that is not followed".to_owned()),
        };
        let term = self.add(element, kind);
        if let Val::Symbol(_) = constant {
            self.terms.insert(constant, term);
        }
        Ok(term)
    }

    fn result(&mut self, id: NodeId, index: usize) -> Result<usize, String> {
        let node = self.world.graph.node(id);
        let (def, operands, results, is_built) =
            (node.def.clone(), node.operands.clone(), node.results.clone(), node.others.is_some());
        let mut meanings =
            self.world.plan.program.meanings.iter().filter(|meaning| meaning.root.name == def.name);
        if let Some(meant) = meanings.find_map(|meaning| self.world.expand(meaning, id)) {
            return self.term(meant.items().and_then(|values| values.get(index)).unwrap_or(&meant));
        } else if def.name == "linalg.generic" && is_built {
            return self.yielded(id, index);
        } else if let Some(first) = self
            .world
            .graph
            .first_operands
            .get(&id)
            .filter(|_| MOVES.iter().chain(&BROADCASTS).any(|&name| name == def.name))
        {
            let term = self.term(&first.clone())?;
            let result =
                results.items().and_then(<[Val]>::first).and_then(|result| self.element(result).ok());
            return result.map_or(Ok(term), |element| self.cast(term, element));
        } else if let ("llvm.insertelement", Some([_, lane, _])) = (def.name.as_str(), operands.items())
            && self.is_abridged(&results)
        {
            // A loop that fills a vector lane by lane.
            return self.term(lane);
        } else if self.is_abridged(&results) {
            return Err("it builds in a loop whose length is not known".to_owned());
        }
        let operands = match operands.items() {
            Some(operands) if (self.has_meaning)(&def.name) => {
                operands.iter().map(|operand| self.term(operand)).collect::<Result<_, _>>()?
            }
            _ => return Err(format!("`{}` has no meaning", def.name)),
        };
        let result_types: Vec<_> = results
            .items()
            .into_iter()
            .flatten()
            .map(|result| self.element(result))
            .collect::<Result<_, _>>()?;
        let (element, mut attributes) = (result_types[index], Vec::new());
        for declared in &def.attributes {
            attributes.extend(self.attribute(id, declared, element)?);
        }
        Ok(self.add(
            element,
            TermKind::Op(Operation {
                name: def.name.clone(),
                attributes,
                operands,
                result: index,
                result_types,
            }),
        ))
    }

    fn is_abridged(&self, results: &Val) -> bool {
        results.items().into_iter().flatten().any(|result| self.world.abridged.contains(result))
    }

    /// What the body of a linalg.generic yields for the elements of its inputs.
    fn yielded(&mut self, generic: NodeId, index: usize) -> Result<usize, String> {
        let graph = &self.world.graph;
        let parts = || {
            let &[Val::Region(region)] = graph.node(generic).regions.items()? else { return None };
            let (region, inputs) = (&graph.regions[region], graph.node(generic).groups.first()?.items()?);
            let pairs: Vec<_> =
                region.arguments.items()?.iter().cloned().zip(inputs.iter().cloned()).collect();
            Some((pairs, graph.node(*region.nodes.last()?).operands.items()?.get(index)?.clone()))
        };
        let (pairs, yielded) = parts().ok_or("the body or the inputs of a linalg.generic are not known")?;
        for (argument, input) in pairs {
            let term = self.term(&input)?;
            self.terms.insert(argument, term);
        }
        self.term(&yielded)
    }

    fn attribute(
        &mut self,
        node: NodeId,
        declared: &AttrDef,
        element: Element,
    ) -> Result<Option<NamedAttribute>, String> {
        let val = self.world.attribute_or_default(node, &declared.name);
        if matches!(declared.kind, AttrKind::Unit | AttrKind::Bool)
            && !self.world.equal(&val, &Val::Absent)
            && declared.kind == AttrKind::Bool
        {
            self.world.truth(&val);
        }
        let (value, spelling) = match (self.world.settled(&val), &declared.kind) {
            (Val::Absent, _) => return Ok(None),
            (_, AttrKind::Unit) => (Attribute::Int(1), "unit".to_owned()),
            (number, AttrKind::Other)
                if ["min_val", "max_val", "value"].contains(&declared.name.as_str()) =>
            {
                (Attribute::Term(self.number(&number, element)?), String::new())
            }
            (Val::Bool(bit), _) => (Attribute::Int(bit.into()), bit.to_string()),
            (Val::Int(number), AttrKind::Int(ty)) => (Attribute::Int(number), format!("{number} : {ty}")),
            (symbol @ Val::Symbol(_), AttrKind::Int(ty)) if self.is_bound(&symbol) => {
                match Element::named(ty) {
                    Some(element) => (Attribute::Term(self.number(&symbol, element)?), String::new()),
                    None => (Attribute::Unknown, String::new()),
                }
            }
            (Val::Text(case), AttrKind::Enum(definition)) => {
                let found = definition.cases.iter().find(|(name, _)| name.trim_start_matches('_') == &*case);
                (
                    Attribute::Text(case.to_string()),
                    found.map(|case| definition.spell(case)).unwrap_or_default(),
                )
            }
            (Val::Text(text), _) => (Attribute::Text(text.to_string()), String::new()),
            (Val::Flags(index), AttrKind::Enum(definition)) => {
                let number = self.flags.iter().position(|&known| known == index).unwrap_or(self.flags.len());
                self.flags.extend((number == self.flags.len()).then_some(index));
                let flags = self.world.flags_at(index);
                let state = |name: &String| {
                    let bit =
                        flags.definition.cases.iter().find(|(own, _)| own == name).map_or(0, |case| case.1);
                    (bit == 0 || flags.decided & bit != 0).then_some(flags.set & bit != 0)
                };
                let single = definition.cases.iter().filter(|(_, bit)| bit.is_power_of_two());
                (
                    Attribute::Flags(
                        number,
                        single.map(|(name, bit)| (name.clone(), *bit, state(name))).collect(),
                    ),
                    definition.spelling.clone(),
                )
            }
            _ => (Attribute::Unknown, String::new()),
        };
        Ok(Some(NamedAttribute { name: declared.name.clone(), value, spelling }))
    }
}
