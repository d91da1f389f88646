//! Makes a program on which a rule goes wrong, and its inputs, as small as it can.

use super::{
    bench::Bench,
    choices::Choices,
    data::{Data, fitted, real},
    generate::generate,
    inputs::Domain,
    pair::{Difference, Finding, Pair, Row},
    program::Program,
    search::{Found, ROWS, rows},
    settings::Setting,
};
use downhaul_dsl::sketch::Number;
use fastrand::Rng;
use std::collections::HashSet;

/// How many smaller programs are compiled, and how often the inputs are made plainer, at most.
const MAX_PROGRAMS: usize = 40;
const MAX_STEPS: usize = 40;

fn size(program: &Program) -> (usize, usize) {
    (program.types.iter().map(|ty| ty.count() + ty.rank()).sum(), program.text("main").len())
}

fn first_difference(pair: &Pair, rows: &[Row]) -> Option<Difference> {
    match pair.check(rows).ok()?.pop()? {
        Finding::Differs(difference) => Some(difference),
        Finding::Agrees(_) => None,
    }
}

pub(super) fn shrink(
    bench: &Bench,
    setting: &Setting,
    mut best: Found,
    mut difference: Difference,
) -> (Program, Difference) {
    let (mut random, mut tried) = (Rng::with_seed(0), HashSet::new());
    while let Some(smaller) = smaller_programs(bench, &best).into_iter().find_map(|found| {
        let text = found.program.text("main");
        let is_new = tried.len() < MAX_PROGRAMS
            && bench.rewrite(&text, setting).is_ok()
            && tried.insert((text, size(&found.program)));
        let pair = is_new.then(|| bench.pair(&[&found.program], setting).ok())??;
        let mut rows = rows(bench, &[&found.program], ROWS.1, &mut random);
        rows.extend(splats(&found.program, &difference.inputs));
        Some((found, first_difference(&pair, &rows)?))
    }) {
        (best, difference) = smaller;
    }
    if let Ok(pair) = bench.pair(&[&best.program], setting) {
        for _ in 0..MAX_STEPS {
            let Some(plainer) = first_difference(&pair, &plainer_inputs(&difference.inputs)) else { break };
            difference = plainer;
        }
    }
    (best.program, difference)
}

/// Inputs for a smaller program from those on which a larger one went wrong: the numbers at one position in each.
fn splats(program: &Program, inputs: &[Data]) -> Vec<Row> {
    let row = |position: usize| {
        let splat = |(index, (value, domain)): (usize, &(usize, Domain))| {
            let numbers = &inputs.get(index.checked_rem(inputs.len())?)?.numbers;
            let data =
                Data::splat(program.types[*value].clone(), numbers[position.checked_rem(numbers.len())?]);
            domain.holds(&data.numbers).then_some(data)
        };
        Some(vec![program.arguments.iter().enumerate().map(splat).collect::<Option<_>>()?])
    };
    let positions = inputs.iter().map(|data| data.numbers.len()).max().unwrap_or(0);
    (0..positions.min(ROWS.1)).filter_map(row).collect()
}

/// What comes of lowering or removing one choice, the smallest first.
fn smaller_programs(bench: &Bench, Found { program, record }: &Found) -> Vec<Found> {
    let edits = (0..record.len()).flat_map(|at| {
        let with =
            move |choice: Option<usize>| [&record[..at], choice.as_slice(), &record[at + 1..]].concat();
        [Some(0), Some(1), Some(record[at] / 2), record[at].checked_sub(1), None].map(with)
    });
    let generated = edits.filter_map(|given| {
        let mut choices = Choices::new(given, None);
        let program = generate(bench.subject.sketch, &mut choices)?;
        Some(Found { program, record: choices.into_record() })
    });
    let mut smaller: Vec<_> = generated.filter(|found| size(&found.program) < size(program)).collect();
    smaller.sort_by_cached_key(|found| size(&found.program));
    smaller
}

/// The inputs with 0 or 1 for all the numbers of one, for half of them, and so on.
fn plainer_inputs(inputs: &[Data]) -> Vec<Row> {
    let cost = |&number: &Number| {
        [0.0_f64, 1.0].iter().position(|it| it.to_bits() == real(number).to_bits()).unwrap_or(2)
    };
    let mut rows = Vec::new();
    for (index, data) in inputs.iter().enumerate() {
        let lengths = std::iter::successors(Some(data.numbers.len()), |&length| {
            (length > 1).then(|| length.div_ceil(2))
        });
        for length in lengths.take(5).filter(|&length| length > 0) {
            for (start, plain) in
                (0..data.numbers.len()).step_by(length).flat_map(|start| [(start, 0), (start, 1)])
            {
                let mut row = inputs.to_vec();
                let part =
                    row[index].numbers[start..].iter_mut().take(length).filter(|number| cost(number) > plain);
                if part.map(|number| *number = fitted(Number::Int(plain as i128), data.ty.element)).count()
                    > 0
                {
                    rows.push(vec![row]);
                }
            }
        }
    }
    rows
}
