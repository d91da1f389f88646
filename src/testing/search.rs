//! Tests one rule: finds programs on which it fires, and compares them in batches.

use super::{
    Config, Verdict,
    bench::{Bench, Obstacle},
    choices::Choices,
    compare::Tolerance,
    counterexample,
    generate::{can_have, generate, knows},
    inputs::{STYLES, Sampler},
    pair::{Difference, Finding, Row},
    program::{Attribute, Program, list},
    settings::{Setting, settings},
    shrink,
    types::Ty,
};
use downhaul_dsl::typed::flag;
use fastrand::Rng;
use std::collections::{BTreeSet, HashSet};

/// How many programs are compiled together.
const BATCH: usize = 8;
/// Each program gets lists of inputs with about this many numbers in all, but no fewer or more lists than this.
const NUMBERS: usize = 2048;
pub(super) const ROWS: (usize, usize) = (48, 192);
/// The first batch may get more, since a rule on one scalar type has few programs with arguments.
const MOST_ROWS_AT_FIRST: usize = 2048;
/// For this many guesses, a program must have element types, or a kind of shapes, that none had before.
const CHOOSY: usize = 30;
/// The search ends after this many guesses in a row that give nothing new.
const PATIENCE: usize = 2000;
/// It also ends if this many programs could not be compared, besides two for each that could.
const MAX_FAILURES: usize = 12;

/// A program on which the rule fires, and the choices that give it.
#[derive(Clone)]
pub(super) struct Found {
    pub program: Program,
    pub record: Vec<usize>,
}

struct Search<'s> {
    bench: &'s Bench<'s>,
    random: Rng,
    seen: HashSet<String>,
    kinds: HashSet<String>,
    records: Vec<Vec<usize>>,
    furthest: Option<Obstacle>,
    /// How many programs and inputs agree, and how many programs could not be compared.
    programs: usize,
    inputs: usize,
    failures: usize,
    /// How many of those only the rule itself lowers.
    unjudged: usize,
    /// Whether some result that was compared has an element.
    has_numbers: bool,
}

pub(super) fn test(bench: &Bench, config: &Config) -> Verdict {
    let (subject, sketch) = (bench.subject, bench.subject.sketch);
    let Some(pass) = subject.passes.iter().find(|pass| pass.flag == flag(&sketch.pass)) else {
        return Verdict::NotTested(format!("its pass `{}` was not added to the tool", sketch.pass));
    };
    if let Some(op) = sketch.ops.iter().find(|op| !knows(op) && !subject.is_own(op.name())) {
        return Verdict::NotTested(format!("there is no generator for `{}`", op.name()));
    }
    // A rule's programs do not depend on the other rules, nor on the threads.
    let seed = sketch
        .pass
        .bytes()
        .chain(sketch.name.bytes())
        .fold(config.seed, |seed, byte| Rng::with_seed(seed ^ u64::from(byte)).u64(..));
    let mut random = Rng::with_seed(seed);
    let mut settings = settings(subject, pass, bench.machine.target(), &mut random);
    if settings.is_empty() {
        return Verdict::NotTested("no options and target were found that enable it".to_owned());
    }
    let (seen, kinds, records, furthest, programs, inputs, failures, unjudged, has_numbers) =
        Default::default();
    let mut search = Search {
        bench,
        random,
        seen,
        kinds,
        records,
        furthest,
        programs,
        inputs,
        failures,
        unjudged,
        has_numbers,
    };
    let size = BATCH.min(config.programs.div_ceil(settings.len()));
    while !settings.is_empty() && search.programs < config.programs && !search.is_hopeless() {
        let setting = settings.remove(0);
        let wanted = size.min(config.programs - search.programs);
        let batch: Vec<_> = (0..wanted).map_while(|_| search.next_program(&setting)).collect();
        if let Some((found, difference)) = search.compare(&batch, &setting) {
            let (program, difference) = shrink::shrink(bench, &setting, found, difference);
            return Verdict::Differs(counterexample::describe(bench, &setting, &program, &difference));
        }
        settings.extend((batch.len() == wanted).then_some(setting));
    }
    search.verdict()
}

/// Inputs for the programs, from the plainest on.
pub(super) fn rows(bench: &Bench, programs: &[&Program], most: usize, random: &mut Rng) -> Vec<Row> {
    let arguments =
        programs.iter().flat_map(|program| program.arguments.iter().map(|&(value, _)| &program.types[value]));
    let numbers: usize = arguments.map(|ty| ty.count().max(1)).sum();
    // A program without arguments takes time too.
    let affordable = NUMBERS * programs.len() / (numbers + programs.len()).max(1);
    let count = if numbers == 0 { 1 } else { affordable.clamp(ROWS.0, most) };
    let mut rows = vec![Vec::new(); count];
    for program in programs {
        let program = &bench.meant(program);
        let constants =
            program.ops().flat_map(|op| &op.attributes).filter_map(|(_, attribute)| match attribute {
                Attribute::Constant(data) => data.numbers.first().copied(),
                _ => None,
            });
        let named: Vec<_> = constants.chain(bench.subject.sketch.numbers.iter().copied()).collect();
        let mut sampler = Sampler { random: random.fork(), named: &named };
        rows.iter_mut()
            .zip(STYLES.into_iter().cycle())
            .for_each(|(row, style)| row.push(sampler.arguments(program, style)));
    }
    rows
}

impl Search<'_> {
    fn is_hopeless(&self) -> bool {
        self.failures >= MAX_FAILURES + 2 * self.programs
    }

    fn note(&mut self, obstacle: Obstacle) {
        if self.furthest.as_ref().is_none_or(|known| known.stage() < obstacle.stage()) {
            self.furthest = Some(obstacle);
        }
    }

    /// What the next program should be new in: by turns its element types, and which sizes are 1 and which hidden.
    fn kind_of(&self, program: &Program) -> String {
        let of_type = |ty: &Ty| match self.records.len() % 2 {
            0 => ty.element.name.to_owned(),
            _ => format!("{:?}", Vec::from_iter(ty.dims.iter().map(|dim| (dim.size == 1, dim.is_dynamic)))),
        };
        program.types.iter().map(of_type).collect()
    }

    fn next_program(&mut self, setting: &Setting) -> Option<Found> {
        (0..PATIENCE).find_map(|miss| {
            // Where the rule seldom fires, small changes to a program on which it did are the better guess.
            let earlier = self.random.choice(&self.records).filter(|_| miss > 50 && miss % 2 == 0);
            let mut given = earlier.cloned().unwrap_or_default();
            given.iter_mut().for_each(|choice| {
                if self.random.u8(..6) == 0 {
                    *choice = self.random.u32(..) as usize;
                }
            });
            let mut choices = Choices::new(given, Some(self.random.fork()));
            let program = generate(self.bench.subject.sketch, &mut choices)?;
            (self.kinds.insert(self.kind_of(&program)) || miss >= CHOOSY).then_some(())?;
            let text = program.text("main");
            let sizes: Vec<_> = program.types.iter().map(|ty| ty.sizes()).collect();
            self.seen.insert(format!("{text}{sizes:?}{}", setting.description)).then_some(())?;
            self.bench.rewrite(&text, setting).map(drop).map_err(|obstacle| self.note(obstacle)).ok()?;
            let record = choices.into_record();
            self.records.push(record.clone());
            Some(Found { program, record })
        })
    }

    /// Counts the programs that agree, up to one that does not.
    fn compare(&mut self, batch: &[Found], setting: &Setting) -> Option<(Found, Difference)> {
        let programs: Vec<_> = batch.iter().map(|found| &found.program).collect();
        let most = if self.programs < BATCH { MOST_ROWS_AT_FIRST } else { ROWS.1 };
        let rows = rows(self.bench, &programs, most, &mut self.random);
        let check = || self.bench.pair(&programs, setting)?.check(&rows);
        match (!batch.is_empty()).then(check)? {
            Ok(findings) => {
                for (index, (found, mut finding)) in batch.iter().zip(findings).enumerate() {
                    if let Finding::Differs(_) = finding {
                        let own: Vec<_> = rows.iter().map(|row| vec![row[index].clone()]).collect();
                        finding = self
                            .against_exact(&found.program, setting, &own)
                            .map_or(finding, Finding::Agrees);
                    }
                    match finding {
                        Finding::Agrees(0) => self.fail(Obstacle::Undefined),
                        Finding::Agrees(count) => {
                            self.programs += 1;
                            self.has_numbers |=
                                found.program.results.iter().any(|&it| found.program.types[it].count() > 0);
                            self.inputs += count;
                        }
                        Finding::Differs(difference) => return Some((found.clone(), difference)),
                    }
                }
            }
            Err(obstacle) if batch.len() == 1 => self.fail(obstacle),
            Err(_) => return batch.chunks(1).find_map(|one| self.compare(one, setting)),
        }
        None
    }

    /// Where the source's last bits are open, a replacement may be more accurate than the source's code. This gives
    /// the number of inputs if it agrees with the source in f64 on all.
    fn against_exact(&self, program: &Program, setting: &Setting, rows: &[Row]) -> Option<usize> {
        let meant = self.bench.meant(program);
        let ulp = Tolerance::of(&meant, None).ulp;
        (self.bench.claim.is_none() && ulp > 0.0 && Tolerance::of(&meant, Some(ulp)).is_wide).then_some(())?;
        let bench = Bench { claim: Some(ulp), ..*self.bench };
        match bench.pair(&[program], setting).ok()?.check(rows).ok()?.pop()? {
            Finding::Agrees(count) => Some(count),
            Finding::Differs(_) => None,
        }
    }

    fn fail(&mut self, obstacle: Obstacle) {
        self.failures += 1;
        self.unjudged += usize::from(matches!(obstacle, Obstacle::OnlyRoute));
        self.note(obstacle);
    }

    fn verdict(self) -> Verdict {
        let Self { programs, inputs, failures, .. } = self;
        // Without the rule, the pipeline still compiles the few programs that are empty or fold to a constant.
        if self.has_numbers && self.unjudged <= programs {
            return Verdict::Passed { programs, inputs, uncompared: failures };
        }
        let sketch = self.bench.subject.sketch;
        let root = sketch.ops[0].name();
        if programs == 0 && matches!(self.furthest, None | Some(Obstacle::Invalid | Obstacle::NoMatch)) {
            let beyond = sketch.mentions.types.iter().filter(|ty| !can_have(ty));
            let beyond: BTreeSet<_> = beyond.map(|ty| format!("`{ty}`")).collect();
            if let Some(ty) = &sketch.own_type {
                return Verdict::NotTested(format!(
                    "its source needs values of `{ty}`, and only numbers are generated; a `meaning` lets it be proved"
                ));
            } else if !beyond.is_empty() {
                return Verdict::NotTested(format!(
                    "it names {}, which no generated program has",
                    list(beyond)
                ));
            }
        }
        Verdict::NotTested(match self.furthest {
            Some(Obstacle::OnlyRoute) => {
                let is_own = self.bench.subject.is_own(root);
                let advice = if is_own { "; a `meaning` would be another" } else { "" };
                format!("nothing else lowers `{root}`, so it would be its own judge{advice}")
            }
            _ if programs > 0 => "the generated programs had only empty results".to_owned(),
            None | Some(Obstacle::Invalid) => {
                format!("no valid program with its source's `{root}` was generated")
            }
            Some(Obstacle::NoMatch) => "it fired on none of the generated programs".to_owned(),
            Some(Obstacle::Unwatchable(op)) => {
                format!("it cannot be seen whether `{op}` in a region is defined")
            }
            Some(Obstacle::Source(cause)) => format!("its source does not compile for the CPU: {cause}"),
            Some(Obstacle::Replacement(cause)) => format!("its replacement does not run on the CPU: {cause}"),
            Some(Obstacle::Undefined) => "its source had no single defined result on any input".to_owned(),
            Some(Obstacle::System(cause)) => format!("programs cannot be run: {cause}"),
        })
    }
}
