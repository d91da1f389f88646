//! Narrows the rules of one root to those whose needs an op meets. Each question is put to the op once,
//! however many rules ask it.

use crate::{Attr, Enum, Ir, Literal, Op, Rule, Type, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};
use std::hash::BuildHasher;

/// Something that must hold of the value at the end of `path` for a rule to match.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub path: &'static [usize],
    pub wanted: Wanted,
}

#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    Producer(&'static str),
    Literal(Literal),
    Type(&'static str),
    Element(&'static str),
    Case(&'static str, &'static Enum, &'static str),
    Int(&'static str, i64),
    Text(&'static str, &'static str),
}

#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Producer,
    Literal,
    Type,
    Element,
    Attr(&'static str),
    Int(&'static str),
    Text(&'static str),
}

/// Equal things give equal answers. Unequal ones rarely do, and then only cost a match.
type Answer = u64;

fn answer(thing: impl std::hash::Hash) -> Answer {
    FxBuildHasher.hash_one(thing)
}

/// Rules, by their position among those of the root.
pub(super) struct Rules(SmallVec<[u64; 4]>);

/// Copies the words at once, where the derived clone would collect them one by one.
impl Clone for Rules {
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl Rules {
    fn none(of: usize) -> Self {
        Self(smallvec![0; of.div_ceil(64)])
    }

    fn add(&mut self, rule: usize) {
        self.0[rule / 64] |= 1 << (rule % 64);
    }

    fn has(&self, rule: usize) -> bool {
        self.0[rule / 64] >> (rule % 64) & 1 == 1
    }

    /// Keeps those that are also in `other` or, with `inverted`, those that are not.
    fn intersect(&mut self, other: &Self, inverted: bool) {
        let flip = if inverted { u64::MAX } else { 0 };
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= other ^ flip);
    }

    fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    /// Takes out the earliest rule.
    pub(super) fn pop_first(&mut self) -> Option<usize> {
        let (at, word) = self.0.iter_mut().enumerate().find(|(_, word)| **word != 0)?;
        let bit = word.trailing_zeros() as usize;
        *word &= *word - 1;
        Some(64 * at + bit)
    }
}

struct Question<'r> {
    path: &'static [usize],
    topic: Topic,
    asked_by: Rules,
    met_by: FxHashMap<Answer, Rules>,
    /// A literal is another attribute at each type, so these enter `met_by` as types turn up.
    literals: Vec<(usize, Literal)>,
    literal_types: FxHashSet<Type<'r>>,
}

pub(super) struct Index<'r> {
    count: usize,
    all: Rules,
    questions: Vec<Question<'r>>,
}

impl<'r> Index<'r> {
    /// With fewer rules than this, trying them is as quick as asking.
    const WORTHWHILE: usize = 4;

    pub(super) fn new<'s>(rules: impl ExactSizeIterator<Item = &'s Rule>, ir: &Ir<'r>) -> Self {
        let count = rules.len();
        let mut index = Self { count, all: Rules::none(count), questions: Vec::new() };
        for (position, rule) in rules.enumerate() {
            index.all.add(position);
            if count >= Self::WORTHWHILE {
                rule.needs.iter().for_each(|need| index.add(position, need, ir));
            }
        }
        index
    }

    fn add(&mut self, rule: usize, &Need { path, wanted }: &Need, ir: &Ir<'r>) {
        let (topic, expected) = match wanted {
            Wanted::Producer(name) => (Topic::Producer, Some(answer(ir.name(name)))),
            Wanted::Literal(_) => (Topic::Literal, None),
            Wanted::Type(spelling) => (Topic::Type, ir.ty(spelling).ok().map(answer)),
            Wanted::Element(spelling) => (Topic::Element, ir.ty(spelling).ok().map(answer)),
            Wanted::Case(name, of, case) => (Topic::Attr(name), ir.case(of, case).ok().map(answer)),
            Wanted::Int(name, value) => (Topic::Int(name), Some(answer(value))),
            Wanted::Text(name, text) => (Topic::Text(name), Some(answer(text))),
        };
        // A rule asks the same of both operands of a commutative op in two questions.
        let is_same =
            |known: &Question| (known.path, known.topic) == (path, topic) && !known.asked_by.has(rule);
        let position = self.questions.iter().position(is_same).unwrap_or_else(|| {
            let (asked_by, (met_by, literals, literal_types)) = (Rules::none(self.count), Default::default());
            self.questions.push(Question { path, topic, asked_by, met_by, literals, literal_types });
            self.questions.len() - 1
        });
        let question = &mut self.questions[position];
        question.asked_by.add(rule);
        if let Some(expected) = expected {
            question.met_by.entry(expected).or_insert_with(|| Rules::none(self.count)).add(rule);
        }
        if let Wanted::Literal(literal) = wanted {
            question.literals.push((rule, literal));
        }
    }

    /// The rules that can match the op.
    pub(super) fn candidates(&mut self, root: Op<'r>, ir: &Ir<'r>) -> Rules {
        let mut candidates = self.all.clone();
        for question in &mut self.questions {
            let mut unmet = question.asked_by.clone();
            unmet.intersect(&candidates, false);
            if unmet.is_empty() {
                continue;
            }
            follow(Some(root), root.results().next(), question.path, &mut |op, value| {
                let answer = question.ask(op, value, self.count, ir);
                if let Some(met) = answer.and_then(|answer| question.met_by.get(&answer)) {
                    unmet.intersect(met, true);
                }
            });
            candidates.intersect(&unmet, true);
        }
        candidates
    }
}

/// Visits each value that the path can lead to, with its producer.
fn follow<'r>(
    op: Option<Op<'r>>,
    value: Option<Value<'r>>,
    path: &[usize],
    visit: &mut impl FnMut(Option<Op<'r>>, Option<Value<'r>>),
) {
    let Some((&number, rest)) = path.split_first() else { return visit(op, value) };
    let Some(op) = op else { return };
    let (first, count) = if number == Rule::EITHER { (0, 2) } else { (number, 1) };
    for operand in op.operands().skip(first).take(count) {
        follow(operand.producer(), Some(operand), rest, visit);
    }
}

impl<'r> Question<'r> {
    fn ask(
        &mut self,
        op: Option<Op<'r>>,
        value: Option<Value<'r>>,
        rules: usize,
        ir: &Ir<'r>,
    ) -> Option<Answer> {
        Some(match self.topic {
            Topic::Producer => answer(op?.interned_name()),
            Topic::Literal => answer(self.constant(value?, rules, ir)?),
            Topic::Type => answer(value?.ty()),
            Topic::Element => answer(value?.ty().elem()),
            Topic::Attr(name) => answer(op?.attr(name)),
            Topic::Int(name) => answer(op?.attr(name).as_int()?),
            Topic::Text(name) => answer(op?.attr(name).text().ok()?),
        })
    }

    fn constant(&mut self, value: Value<'r>, rules: usize, ir: &Ir<'r>) -> Option<Attr<'r>> {
        let (element, ty) = value.splat()?;
        if self.literal_types.insert(ty) {
            for &(rule, literal) in &self.literals {
                if let Some(expected) = ir.element(literal, ty) {
                    self.met_by.entry(answer(expected)).or_insert_with(|| Rules::none(rules)).add(rule);
                }
            }
        }
        Some(element)
    }
}
