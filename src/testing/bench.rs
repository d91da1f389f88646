//! Applies one rule to programs, and runs them before and after.

use super::{
    Subject,
    compare::Tolerance,
    data::Data,
    defined::{is_defined, watched},
    inputs::{Sampler, Style},
    program::{Attribute, Program, dialect, function},
    reference::{MISCOMPILED, evaluate},
    respell::respelt,
    settings::Setting,
};
use downhaul_backends::{Array, Executable, Machine};
use downhaul_driver::{Diagnostics, Op, PatternSet, Severity, tools};
use melior::{Context, ir::Module};
use std::collections::HashSet;

/// After this many calls on which a source stops, its other inputs are not tried.
const MAX_STOPS: usize = 6;

/// Everything that testing one rule takes.
pub(super) struct Bench<'b> {
    pub subject: &'b Subject<'b>,
    pub context: &'b Context,
    pub machine: &'b Machine,
    /// The error that is allowed against the exact result.
    pub claim: Option<f64>,
}

type Rewritten<'b> = Result<Result<Module<'b>, String>, Obstacle>;

/// Why a program shows nothing.
pub(super) enum Obstacle {
    Invalid,
    NoMatch,
    Unwatchable(String),
    Source(String),
    OnlyRoute,
    Replacement(String),
    Undefined,
    System(String),
}

impl Obstacle {
    /// How far the program got.
    pub(super) fn stage(&self) -> u8 {
        match self {
            Self::Invalid => 0,
            Self::NoMatch => 1,
            Self::Unwatchable(_) => 2,
            Self::Source(_) => 3,
            Self::Replacement(_) => 4,
            Self::Undefined => 5,
            Self::OnlyRoute => 6,
            Self::System(_) => 7,
        }
    }
}

/// How a rule goes wrong on one list of inputs.
#[derive(Clone)]
pub(super) struct Difference {
    pub inputs: Vec<Data>,
    pub expected: Vec<Data>,
    /// The results of the replacement, or why it has none.
    pub found: Result<Vec<Data>, String>,
}

pub(super) enum Finding {
    /// On this many different lists of inputs.
    Agrees(usize),
    Differs(Difference),
}

/// Some programs, compiled together.
pub(super) struct Pair<'p> {
    cases: Vec<Case<'p>>,
    source: Judge,
    /// Or why the rule fails, or gives something that is not valid.
    replacement: Result<Executable, String>,
}

/// What gives the results of the sources.
enum Judge {
    Compiled(Executable),
    Reference,
}

struct Case<'p> {
    program: &'p Program,
    /// What runs in place of the source: without flags, with more results, and perhaps in f64.
    judge: Program,
    tolerance: Tolerance,
}

fn first_error(errors: &Diagnostics) -> String {
    let error = errors.0.iter().find(|message| message.severity == Severity::Error);
    error.and_then(|error| error.message.lines().next()).unwrap_or_default().to_owned()
}

impl<'p> Case<'p> {
    fn new(program: &'p Program, claim: Option<f64>) -> Result<Self, Obstacle> {
        let (mut judge, tolerance) = (program.clone(), Tolerance::of(program, claim));
        judge.results.extend(watched(program).map_err(|op| Obstacle::Unwatchable(op.name.clone()))?);
        judge.edit(&|op| {
            op.attributes.retain(|(_, attribute)| !matches!(attribute, Attribute::Flags(..)));
            for (_, attribute) in &mut op.attributes {
                if let (Attribute::Constant(data), true) = (attribute, tolerance.is_wide) {
                    *data = data.widened();
                }
            }
        });
        judge.types.iter_mut().filter(|_| tolerance.is_wide).for_each(|ty| *ty = ty.widened());
        Ok(Self { program, judge, tolerance })
    }

    /// The source's results, if they count. `seen` holds those of the judge.
    fn expected(&self, inputs: &[Data], mut seen: Vec<Data>) -> Option<Vec<Data>> {
        let arguments = self.program.arguments.iter().map(|&(value, _)| value).zip(inputs);
        let values = arguments.chain(self.judge.results.iter().copied().zip(&seen)).collect();
        let counts = is_defined(self.program, &values) && self.tolerance.covers(inputs);
        seen.truncate(self.program.results.len());
        counts.then_some(seen)
    }
}

/// Takes the program's results from those of a call.
fn results(program: &Program, arrays: &mut std::slice::Iter<Array>) -> Vec<Data> {
    program
        .results
        .iter()
        .zip(arrays)
        .map(|(&value, array)| Data::of_array(array, &program.types[value]))
        .collect()
}

impl<'b> Bench<'b> {
    fn parse(&self, text: &str) -> Result<Module<'b>, Obstacle> {
        tools::parse(self.context, text, "test.mlir").map_err(|_| Obstacle::Invalid)
    }

    /// The text after the rule, or what is wrong with that, if the text is valid and the rule fires.
    ///
    /// A rule may count on its pass: on an earlier rule to take some ops, or on a later one to finish the work.
    /// So where it fails alone, the whole pass decides.
    pub(super) fn rewrite(&self, text: &str, setting: &Setting) -> Rewritten<'b> {
        self.apply(text, &setting.rule)?
            .map_or_else(|_| self.apply(text, &setting.pass), |module| Ok(Ok(module)))
    }

    fn apply(&self, text: &str, rules: &PatternSet) -> Rewritten<'b> {
        let mut module = self.parse(text)?;
        let remarks = match rules.apply(&mut module) {
            Ok(remarks) => remarks,
            Err(errors) => return Ok(Err(first_error(&errors))),
        };
        let fired =
            rules.rules().find(|rule| self.subject.name.is(rule)).map(|rule| format!("rewritten by {rule}"));
        if !fired.is_some_and(|fired| remarks.iter().any(|remark| remark.message.ends_with(&fired))) {
            return Err(Obstacle::NoMatch);
        }
        let invalid = |errors| format!("the replacement is not valid: {}", first_error(&errors));
        Ok(tools::verify(&module).map(drop).map_err(invalid).map(|()| module))
    }

    /// Lowers the ops of the user's dialects, with whichever of the user's passes have rules for them.
    pub(super) fn lower_own_ops(&self, module: &mut Module) -> Result<(), Diagnostics> {
        let is_own = |op: &str| self.subject.dialects.iter().any(|own| own.name == dialect(op));
        for pass in self.subject.passes.iter().cycle().take(2 * self.subject.passes.len()) {
            let mut has_own = false;
            Op::of(module).walk(&mut |op| has_own |= is_own(op.name()));
            if let Some(Ok(mut set)) = has_own.then(|| pass.patterns("", self.machine.target())) {
                set.keep_only(|rule| is_own(rule.root()));
                set.apply(module)?;
            }
        }
        Ok(())
    }

    fn compile(&self, mut module: Module) -> Result<Executable, String> {
        let is_vendors = |name: &str| name.starts_with("__nv_") || name.starts_with("__ocml_");
        if Op::of(&module).children().any(|symbol| symbol.attr("sym_name").as_str().is_some_and(is_vendors)) {
            return Err("it calls a GPU vendor's library".to_owned());
        }
        let lowered = self.lower_own_ops(&mut module);
        lowered
            .and_then(|()| Executable::new(&mut module, "main", self.machine))
            .map_err(|errors| first_error(&errors))
    }

    /// The pipeline may hold this very rule, which must not be its own judge.
    fn judge(&self, programs: &[&Program]) -> Result<Judge, Obstacle> {
        let compile = |programs: &[&Program]| {
            self.compile(self.parse(&function("main", programs))?).map_err(Obstacle::Source)
        };
        let can_evaluate = || {
            let mut sampler = Sampler { random: fastrand::Rng::with_seed(0), named: &[] };
            programs
                .iter()
                .all(|program| evaluate(program, &sampler.arguments(program, Style::Tiny)).is_some())
        };
        if MISCOMPILED.contains(&self.subject.name.root.as_str()) && can_evaluate() {
            return Ok(Judge::Reference);
        }
        let obstacle = match self.subject.name.leave_out(|| compile(programs)) {
            Ok(code) => return Ok(Judge::Compiled(code)),
            Err(obstacle) => obstacle,
        };
        if can_evaluate() {
            return Ok(Judge::Reference);
        }
        let others: Vec<_> = programs.iter().map(|program| respelt(program)).collect();
        let either: Vec<_> =
            others.iter().zip(programs).map(|(other, &own)| other.as_ref().unwrap_or(own)).collect();
        match others.iter().any(Option::is_some).then(|| self.subject.name.leave_out(|| compile(&either))) {
            Some(Ok(code)) => Ok(Judge::Compiled(code)),
            _ if programs.len() == 1 && compile(programs).is_ok() => Err(Obstacle::OnlyRoute),
            _ => Err(obstacle),
        }
    }

    pub(super) fn pair<'p>(&self, programs: &[&'p Program], setting: &Setting) -> Result<Pair<'p>, Obstacle> {
        let cases = programs.iter().map(|program| Case::new(program, self.claim));
        let cases = cases.collect::<Result<Vec<_>, _>>()?;
        let source = self.judge(&cases.iter().map(|case| &case.judge).collect::<Vec<_>>())?;
        // Under the whole pass, other rules could take some of several programs.
        let text = function("main", programs);
        let rewritten =
            if programs.len() == 1 { self.rewrite(&text, setting) } else { self.apply(&text, &setting.rule) };
        let replacement = match rewritten? {
            Ok(module) => Ok(self.compile(module).map_err(Obstacle::Replacement)?),
            Err(fault) => Err(fault),
        };
        Ok(Pair { cases, source, replacement })
    }
}

fn system(error: std::io::Error) -> Obstacle {
    Obstacle::System(error.to_string())
}

/// The inputs of each program.
type Row = Vec<Vec<Data>>;

impl Pair<'_> {
    fn arrays(&self, row: &Row, is_judge: bool) -> Vec<Array> {
        let of_case = self.cases.iter().zip(row).flat_map(|(case, inputs)| {
            let is_wide = is_judge && case.tolerance.is_wide;
            inputs.iter().map(move |data| if is_wide { data.widened().to_array() } else { data.to_array() })
        });
        of_case.collect()
    }

    /// Each row on which the sources finish, with what their judges return.
    fn judged<'r>(&self, rows: &'r [Row]) -> Result<Vec<(&'r Row, Row)>, Obstacle> {
        let Judge::Compiled(code) = &self.source else {
            let all = |row: &Row| {
                self.cases.iter().zip(row).map(|(case, inputs)| evaluate(&case.judge, inputs)).collect()
            };
            return Ok(rows.iter().filter_map(|row| Some(row).zip(all(row))).collect());
        };
        let calls: Vec<_> = rows.iter().map(|row| self.arrays(row, true)).collect();
        let (mut judged, mut next) = (Vec::new(), 0);
        for _ in 0..MAX_STOPS {
            let (returned, stop) = code.run_apart(&calls[next..]).map_err(system)?;
            for (row, returned) in rows[next..].iter().zip(&returned) {
                let mut returned = returned.iter();
                judged
                    .push((row, self.cases.iter().map(|case| results(&case.judge, &mut returned)).collect()));
            }
            next += returned.len() + 1;
            match stop {
                Some(_) if self.cases.len() > 1 => return Err(Obstacle::Undefined),
                Some(_) if next < rows.len() => {}
                _ => break,
            }
        }
        Ok(judged)
    }

    /// Runs both sides on each row, and returns what it finds for each program. Where one of several programs stops,
    /// it is not known which, and none gets a finding.
    pub(super) fn check(&self, rows: &[Row]) -> Result<Vec<Finding>, Obstacle> {
        let mut counted = Vec::new();
        for (row, seen) in self.judged(rows)? {
            let cases = self.cases.iter().zip(row).zip(seen);
            let expected: Vec<_> = cases.map(|((case, inputs), seen)| case.expected(inputs, seen)).collect();
            counted.extend(expected.iter().any(Option::is_some).then_some((row, expected)));
        }
        let calls: Vec<_> = counted.iter().map(|(row, _)| self.arrays(row, false)).collect();
        let (returned, stop) = match &self.replacement {
            Ok(code) if calls.iter().all(|inputs| code.takes(inputs)) => {
                code.run_apart(&calls).map_err(system)?
            }
            Ok(_) => {
                return Err(Obstacle::Replacement("the pass changes the types of the arguments".to_owned()));
            }
            Err(fault) => (Vec::new(), Some(fault.clone())),
        };
        if stop.is_some() && self.cases.len() > 1 {
            return Err(Obstacle::Undefined);
        }
        let mut findings: Vec<_> = self.cases.iter().map(|_| Finding::Agrees(0)).collect();
        let mut seen = HashSet::new();
        let outcomes = returned.iter().map(Ok).chain(stop.iter().map(Err));
        for ((row, expected), outcome) in counted.into_iter().zip(outcomes) {
            let mut outcome = outcome.map(|returned| returned.iter()).map_err(String::clone);
            for ((case, inputs), (expected, finding)) in
                self.cases.iter().zip(row).zip(expected.into_iter().zip(&mut findings))
            {
                let found = outcome
                    .as_mut()
                    .map(|returned| results(case.program, returned))
                    .map_err(|cause| cause.clone());
                let (Some(expected), Finding::Agrees(count)) = (expected, &mut *finding) else { continue };
                let agrees = |found: &Vec<Data>| {
                    expected.len() == found.len()
                        && expected.iter().zip(found).all(|(a, b)| case.tolerance.accepts(a, b))
                };
                if found.as_ref().is_ok_and(agrees) {
                    let bytes: Vec<_> = inputs.iter().map(|data| data.to_array().bytes).collect();
                    *count += usize::from(seen.insert((std::ptr::from_ref(case), bytes)));
                } else {
                    *finding = Finding::Differs(Difference { inputs: inputs.clone(), expected, found });
                }
            }
        }
        Ok(findings)
    }
}
