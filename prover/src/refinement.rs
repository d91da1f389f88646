//! The formula that says that a replacement gives something which its source cannot.

use crate::{
    meaning::{Meaning, resized},
    script::{Number, Script, all, any, bits},
};
use downhaul_dsl::cases::{Attribute, Class, Lane, Limits, Operation, TermKind};
use std::collections::{HashMap, HashSet};

/// The flags that allow rewrites which round differently. Nothing says which, so they have no meaning here.
pub(crate) const LOOSE_FLAGS: [&str; 4] = ["reassoc", "arcp", "contract", "afn"];
/// A source that makes more free choices than this is not tried with all of them.
const MAX_CHOICES: usize = 6;

pub(crate) struct Input {
    pub term: usize,
    pub variable: usize,
    /// The variable that says whether it is poison, where it can be.
    pub poison: Option<usize>,
}

/// What one side computes.
#[derive(Clone)]
pub(crate) struct Side {
    pub results: Vec<Number>,
    pub undefined: String,
}

pub(crate) struct Refinement<'l> {
    pub lane: &'l Lane,
    pub script: Script,
    pub inputs: Vec<Input>,
    /// The variable of each flag that the rule passes on without a look, by the number of its attribute and its name.
    pub flags: HashMap<(usize, &'l str), usize>,
    /// Whether the source, and whether the replacement, needs each term.
    pub needs: [Vec<bool>; 2],
    pub source: Side,
    pub replacement: Side,
    /// The free choices of the ops that only the source has.
    pub choices: Vec<String>,
}

fn needed(lane: &Lane, side: usize) -> Vec<bool> {
    let mut needs = vec![false; lane.terms.len()];
    lane.results.iter().for_each(|pair| needs[pair[side]] = true);
    for (index, term) in lane.terms.iter().enumerate().rev() {
        match &term.kind {
            TermKind::Cast(operand) if needs[index] => needs[*operand] = true,
            TermKind::Op(op) if needs[index] => op.operands.iter().for_each(|&operand| needs[operand] = true),
            _ => {}
        }
    }
    needs
}

/// Each flag of an op: the number of its attribute, its name, and whether it is set if that is known.
fn flags_of(op: &Operation) -> impl Iterator<Item = (usize, &str, Option<bool>)> {
    let all = op.attributes.iter().filter_map(|attribute| {
        if let Attribute::Flags(number, flags) = &attribute.value { Some((*number, flags)) } else { None }
    });
    all.flat_map(|(number, flags)| flags.iter().map(move |(name, _, state)| (number, name.as_str(), *state)))
}

/// The facts that keep an input within its limits.
fn within(limits: &Limits, input: &Number) -> Vec<String> {
    let is_zero = if input.is_float() { format!("(fp.isZero {})", input.float) } else { input.is(0) };
    let is_signed = input.element.class != Class::Unsigned && input.element.width > 1;
    let value = resized(input, 64, is_signed);
    let relations = [("bvsge", limits.least), ("bvsle", limits.greatest)]
        .into_iter()
        .filter_map(|(relation, bound)| Some((relation, bound?)))
        .chain(limits.excluded.iter().map(|&number| ("distinct", number)));
    relations
        .map(|(relation, number)| format!("({relation} {value} {})", bits(number, 64)))
        .chain(limits.is_nonzero.then(|| format!("(not {is_zero})")))
        .collect()
}

impl<'l> Refinement<'l> {
    /// Fails with the op that has no meaning.
    pub(crate) fn of(lane: &'l Lane) -> Result<Self, String> {
        let (script, inputs, flags, choices) = Default::default();
        let (side, needs) =
            (Side { results: Vec::new(), undefined: String::new() }, [0, 1].map(|side| needed(lane, side)));
        let mut this =
            Self { lane, script, inputs, flags, needs, source: side.clone(), replacement: side, choices };
        // The tensors of frameworks hold no poison.
        let is_scalar =
            |op: &Operation| ["arith.", "math.", "llvm."].iter().any(|dialect| op.name.starts_with(dialect));
        let may_be_poison = this.ops(0).all(is_scalar);
        for (term, found) in
            lane.terms.iter().enumerate().filter(|(_, term)| matches!(term.kind, TermKind::Input { .. }))
        {
            let variable = this.script.variable(&format!("input {term}"), found.element.width);
            let poison = may_be_poison.then(|| this.script.variable(&format!("poison {term}"), 1));
            this.inputs.push(Input { term, variable, poison });
        }
        // A flag that stays behind only lets the source do more, so the source without it is the one to refine.
        let passed_on: Vec<_> = this
            .ops(1)
            .flat_map(flags_of)
            .filter(|(_, name, state)| state.is_none() && !LOOSE_FLAGS.contains(name))
            .collect();
        for (number, name, _) in passed_on {
            this.flags.insert((number, name), this.script.variable(&format!("flag {number} {name}"), 1));
        }
        [this.source, this.replacement] = this.sides(None)?;
        Ok(this)
    }

    /// The ops that one side needs.
    pub(crate) fn ops(&self, side: usize) -> impl Iterator<Item = &'l Operation> + use<'l> {
        let needed = self.lane.terms.iter().zip(self.needs[side].clone()).filter(|(_, needed)| *needed);
        needed.filter_map(|(term, _)| if let TermKind::Op(op) = &term.kind { Some(op) } else { None })
    }

    /// The flags of `LOOSE_FLAGS` that some op of one side surely has.
    pub(crate) fn loose_flags(&self, side: usize) -> HashSet<&'l str> {
        self.ops(side)
            .flat_map(flags_of)
            .filter(|&(_, name, state)| state == Some(true) && LOOSE_FLAGS.contains(&name))
            .map(|(_, name, _)| name)
            .collect()
    }

    /// The source makes the choices that are the bits of `fixed`, or else those that the same op would make in
    /// the replacement.
    fn sides(&mut self, fixed: Option<usize>) -> Result<[Side; 2], String> {
        let (mut numbers, mut undefined, lane) = (Vec::<Number>::new(), [Vec::new(), Vec::new()], self.lane);
        let mut met = 0;
        for (index, term) in lane.terms.iter().enumerate() {
            let (element, script) = (term.element, &mut self.script);
            let number = match &term.kind {
                TermKind::Int(value) if !element.is_int() => script.real(element, *value as f64),
                TermKind::Int(value) => script.integer(element, *value),
                TermKind::Float(bits) => script.real(element, f64::from_bits(*bits)),
                TermKind::Cast(of) => Number {
                    poison: numbers[*of].poison.clone(),
                    ..script.of_bits(element, numbers[*of].bits.clone())
                },
                TermKind::Input { limits, .. } => {
                    let Input { variable, poison, .. } =
                        self.inputs.iter().find(|input| input.term == index).expect("each input was listed");
                    let number = script.of_bits(element, format!("v{variable}"));
                    script.facts.extend(within(limits, &number));
                    Number {
                        poison: poison.map_or(number.poison.clone(), |poison| format!("(= v{poison} #b1)")),
                        ..number
                    }
                }
                TermKind::Op(op) => {
                    let (is_source, choices) = (!self.needs[1][index], &mut self.choices);
                    let state = |(number, name, state): (usize, &'l str, Option<bool>)| match (
                        state,
                        self.flags.get(&(number, name)),
                    ) {
                        (None, Some(variable)) => (name, format!("(= v{variable} #b1)")),
                        _ => (name, (state == Some(true)).to_string()),
                    };
                    let assumed = lane
                        .assumes
                        .iter()
                        .filter(|_| is_source)
                        .map(|flag| (flag.as_str(), "true".to_owned()));
                    let mut choose = |script: &mut Script, what: &str| {
                        met += usize::from(is_source);
                        match fixed.filter(|_| is_source) {
                            Some(fixed) => (fixed >> (met - 1) & 1 == 1).to_string(),
                            None => {
                                choices.extend(is_source.then(|| what.to_owned()));
                                format!("(= v{} #b1)", script.variable(what, 1))
                            }
                        }
                    };
                    let flags = flags_of(op).map(state).chain(assumed).collect();
                    let mut meaning = Meaning {
                        script,
                        op,
                        element,
                        flags,
                        terms: &numbers,
                        choose: &mut choose,
                        poison: Vec::new(),
                        undefined: Vec::new(),
                    };
                    let number = meaning.value().ok_or_else(|| {
                        format!("`{}` has no meaning with these types or attributes", op.name)
                    })?;
                    (0..2)
                        .filter(|&side| self.needs[side][index])
                        .for_each(|side| undefined[side].extend(meaning.undefined.clone()));
                    number
                }
            };
            numbers.push(number);
        }
        Ok([0, 1].map(|side| Side {
            results: lane.results.iter().map(|pair| numbers[pair[side]].clone()).collect(),
            undefined: self.script.truth(any(&undefined[side])),
        }))
    }

    /// Whether both sides are the same computation, which needs no solver.
    pub(crate) fn is_trivial(&self) -> bool {
        self.goal_against(&self.source) == "false"
    }

    fn goal_against(&self, source: &Side) -> String {
        let differs = |(old, new): (&Number, &Number)| {
            let (a, b) = if old.is_float() { (&old.float, &new.float) } else { (&old.bits, &new.bits) };
            let unequal = if a == b { "false".to_owned() } else { format!("(distinct {a} {b})") };
            match any([if new.poison == old.poison { "false" } else { &new.poison }, &unequal]) {
                never if never == "false" => never,
                worse => format!("(and (not {}) {worse})", old.poison),
            }
        };
        let undefined = &self.replacement.undefined;
        let undefined = (*undefined != source.undefined).then(|| undefined.clone());
        match any(source.results.iter().zip(&self.replacement.results).map(differs).chain(undefined)) {
            never if never == "false" => never,
            differs => format!("(and (not {}) {differs})", source.undefined),
        }
    }

    /// If this cannot hold, the rule is sound: the source can make its choices as the replacement does.
    pub(crate) fn quick_goal(&self) -> String {
        self.goal_against(&self.source)
    }

    /// If this can hold, the rule is not sound, whatever the source chooses.
    pub(crate) fn exact_goal(&mut self) -> Result<String, String> {
        match self.choices.len() {
            0 => Ok(self.quick_goal()),
            count @ ..=MAX_CHOICES => {
                let goals = (0..1 << count)
                    .map(|fixed| self.sides(Some(fixed)).map(|[source, _]| self.goal_against(&source)));
                goals.collect::<Result<Vec<_>, _>>().map(all)
            }
            _ => Err("its source leaves too many signs of zero open".to_owned()),
        }
    }
}
