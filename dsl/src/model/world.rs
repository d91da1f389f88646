//! One run, with the answers that it has given so far, and the search through all of them.

use super::{
    Plan, Ty, Universe, Val,
    exact::Ledger,
    facts::Facts,
    graph::{Graph, NodeId},
};
use crate::{Span, sets::Set};
use rustc_hash::FxHashMap;

/// The steps that all the worlds of one question may take together.
const MAX_STEPS: usize = 5_000_000;

/// Guesses multiply, and little follows from a world that rests on them, so only so many are varied.
const MAX_GUESSES: usize = 48;

/// Why a routine ends early.
pub(crate) enum Stop<'p> {
    /// As at run time, with the reason.
    Mismatch(&'p str),
    Fault(Fault),
}

/// A rule has built something that MLIR would refuse.
pub(crate) struct Fault {
    pub span: Span,
    pub message: String,
}

pub(crate) type Flow<'p, T> = Result<T, Stop<'p>>;

/// One of a set of alternatives: an element type, a shape or a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Unknown(usize);

struct Class {
    parent: Unknown,
    domain: Set,
    /// The alternatives that stand for one thing only. Two shapes of the same rank can still differ.
    unique: Set,
    /// Whether code that is not modelled, such as a helper, may know more about it.
    vague: bool,
}

pub(crate) struct World<'p> {
    pub plan: &'p Plan<'p>,
    pub universe: Universe,
    /// Whether it rests on an answer that may be impossible in truth.
    pub doubtful: bool,
    pub graph: Graph,
    /// The places where an op or constant has been built validly.
    pub passed: Vec<Span>,
    /// The ops that the rule which ran last has built.
    pub built: Vec<NodeId>,
    /// Set while an op is verified. A question that only a guess could answer then gets a yes that is not recorded.
    pub(super) lenient: bool,
    /// Whether such a yes also leaves two unknowns apart.
    pub(super) abstains: bool,
    pub ledger: Ledger,
    pub(super) facts: Facts,
    pub(super) converted: FxHashMap<Ty, Ty>,
    /// Options and facts about the target, by name, in the order asked for.
    pub settings: Vec<(String, Val)>,
    classes: Vec<Class>,
    distinct: Vec<(Unknown, Unknown)>,
    /// Each answer, and whether it is a guess.
    answers: Vec<(bool, bool)>,
    asked: usize,
    steps: usize,
    ruled_out: bool,
}

impl<'p> World<'p> {
    /// Drops this world, whose answers describe no valid IR.
    pub(super) fn rule_out(&mut self) {
        self.ruled_out = true;
    }

    /// Answers an open question: first with no, and in a later world with yes.
    pub(crate) fn choose(&mut self) -> bool {
        if self.asked == self.answers.len() {
            self.answers.push((false, self.doubtful));
        }
        self.asked += 1;
        self.answers[self.asked - 1].0
    }

    pub(super) fn step(&mut self) -> Flow<'p, ()> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.ruled_out {
            Err(Stop::Mismatch("the world is given up"))
        } else {
            Ok(())
        }
    }

    /// Ends the search, which then counts as cut short.
    pub(super) fn give_up(&mut self) -> Stop<'p> {
        self.steps = MAX_STEPS + 1;
        Stop::Mismatch("the world is given up")
    }

    pub(super) fn unknown(&mut self, domain: Set, unique: Set, vague: bool) -> Unknown {
        let parent = Unknown(self.classes.len());
        self.classes.push(Class { parent, domain, unique, vague });
        parent
    }

    pub(crate) fn root(&self, mut unknown: Unknown) -> Unknown {
        while self.classes[unknown.0].parent != unknown {
            unknown = self.classes[unknown.0].parent;
        }
        unknown
    }

    pub(crate) fn domain(&self, unknown: Unknown) -> Set {
        self.classes[self.root(unknown).0].domain
    }

    pub(crate) fn is_vague(&self, unknown: Unknown) -> bool {
        self.classes[self.root(unknown).0].vague
    }

    /// Notes a question about something `vague`, and says whether to leave it unasked.
    pub(super) fn shrugs(&mut self, vague: bool) -> bool {
        self.doubtful |= vague;
        vague && self.lenient
    }

    /// Whether it is one of these alternatives.
    pub(crate) fn is_in(&mut self, unknown: Unknown, set: Set) -> bool {
        let root = self.root(unknown).0;
        let Class { domain, vague, .. } = self.classes[root];
        if self.shrugs(vague) {
            return true;
        }
        let inside = domain & set != 0 && (domain & !set == 0 || self.choose());
        self.classes[root].domain &= if inside { set } else { !set };
        inside
    }

    /// Leaves only these alternatives, without a world for the others.
    pub(super) fn narrow(&mut self, unknown: Unknown, set: Set) {
        let root = self.root(unknown).0;
        self.classes[root].domain &= set;
    }

    /// Settles it as far as `like` can tell its alternatives apart, and returns the first that is left.
    pub(crate) fn settle(&mut self, unknown: Unknown, like: impl Fn(usize) -> Set) -> usize {
        loop {
            let first = crate::sets::first(self.domain(unknown));
            // Asking for the others makes the plainest alternative the first to be tried.
            if self.shrugs(self.is_vague(unknown)) || !self.is_in(unknown, !(like(first) | 1 << first)) {
                return first;
            }
        }
    }

    pub(crate) fn same(&mut self, a: Unknown, b: Unknown) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        if a == b {
            return true;
        }
        let (first, second) = (&self.classes[a.0], &self.classes[b.0]);
        let (common, vague) = (first.domain & second.domain, first.vague && second.vague);
        // A guess must not narrow what is known.
        let known = if first.vague { second.domain } else { first.domain };
        let shrugs = self.shrugs(first.vague || second.vague);
        let same = match (self.only(a), self.only(b)) {
            _ if shrugs && (common == 0 || self.abstains) => return true,
            _ if shrugs => true,
            (Some(only), _) => self.is_in(b, only),
            (_, Some(only)) => self.is_in(a, only),
            _ if common == 0
                || self
                    .distinct
                    .iter()
                    .any(|&(x, y)| [(a, b), (b, a)].contains(&(self.root(x), self.root(y)))) =>
            {
                false
            }
            _ if self.choose() => true,
            _ => {
                self.distinct.push((a, b));
                false
            }
        };
        if same {
            self.classes[b.0].parent = a;
            (self.classes[a.0].domain, self.classes[a.0].vague) =
                (if shrugs { known } else { common }, vague);
        }
        same
    }

    /// The one thing that it can be.
    fn only(&self, unknown: Unknown) -> Option<Set> {
        let Class { domain, unique, .. } = self.classes[self.root(unknown).0];
        (domain.is_power_of_two() && domain & unique != 0).then_some(domain)
    }

    fn is_consistent(&self) -> bool {
        let differ = |&(a, b): &(Unknown, Unknown)| {
            self.root(a) != self.root(b) && (self.only(a).is_none() || self.only(a) != self.only(b))
        };
        !self.ruled_out && self.distinct.iter().all(differ)
    }
}

/// What `run` gives in each world where it gives anything.
pub(crate) struct Worlds<'p, F> {
    plan: &'p Plan<'p>,
    universe: Universe,
    run: F,
    /// The answers that the next world starts with, unless all have been seen.
    next: Option<Vec<(bool, bool)>>,
    steps: usize,
    /// How many more guesses may be taken back, to try the other answer.
    guesses: usize,
    is_sample: bool,
}

impl<'p> Plan<'p> {
    pub(crate) fn worlds<T, F: FnMut(&mut World<'p>) -> Option<T>>(
        &'p self,
        universe: Universe,
        run: F,
    ) -> Worlds<'p, F> {
        Worlds {
            plan: self,
            universe,
            run,
            next: Some(Vec::new()),
            steps: 0,
            guesses: MAX_GUESSES,
            is_sample: false,
        }
    }
}

impl<F> Worlds<'_, F> {
    /// Whether some guess has been left at its first answer.
    pub(crate) fn is_sample(&self) -> bool {
        self.is_sample
    }

    /// Varies up to this many guesses.
    pub(crate) fn with_guesses(self, guesses: usize) -> Self {
        Self { guesses, ..self }
    }

    /// After the last item: whether every world has been seen, also those that rest on guesses.
    pub(crate) fn is_complete(&self) -> bool {
        !(self.was_cut_short() || self.is_sample)
    }

    /// After the last item: whether there were too many worlds to see them all.
    pub(crate) fn was_cut_short(&self) -> bool {
        self.next.is_some() || self.steps > MAX_STEPS
    }
}

impl<'p, T, F: FnMut(&mut World<'p>) -> Option<T>> Iterator for Worlds<'p, F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let Self { plan, universe, .. } = *self;
        while self.steps <= MAX_STEPS && !plan.budget.is_spent() {
            let (graph, passed, built, facts, converted, settings, classes, distinct) = Default::default();
            let (answers, steps) = (self.next.take()?, self.steps + 20);
            let (doubtful, lenient, abstains, ledger, asked, ruled_out) = Default::default();
            let mut world = World {
                plan,
                universe,
                doubtful,
                graph,
                passed,
                built,
                lenient,
                abstains,
                ledger,
                facts,
                converted,
                settings,
                classes,
                distinct,
                answers,
                asked,
                steps,
                ruled_out,
            };
            let found = (self.run)(&mut world).filter(|_| world.is_consistent() && world.steps <= MAX_STEPS);
            plan.budget.spend(world.steps - self.steps);
            self.steps = world.steps;
            while let Some((answer, is_guess)) = world.answers.pop() {
                let is_skipped = is_guess && self.guesses == 0;
                self.is_sample |= is_skipped && !answer;
                if !(answer || is_skipped) {
                    self.guesses -= usize::from(is_guess);
                    world.answers.push((true, is_guess));
                    self.next = Some(world.answers);
                    break;
                }
            }
            if found.is_some() {
                return found;
            }
        }
        None
    }
}
