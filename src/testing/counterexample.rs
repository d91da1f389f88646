//! What a user is shown of a rule that goes wrong.

use super::{
    Counterexample,
    bench::Bench,
    data::Data,
    inputs::Domain,
    pair::Difference,
    program::{Operation, Program, list},
    settings::Setting,
    types::Ty,
};
use downhaul_driver::{Op, tools};
use melior::ir::Module;

pub(super) fn describe(
    bench: &Bench,
    setting: &Setting,
    program: &Program,
    difference: &Difference,
) -> Counterexample {
    let Difference { inputs, expected, found } = difference;
    let input = |((value, _), data): (&(usize, Domain), &Data)| format!("%v{value} = {data}");
    let given = match list(program.arguments.iter().zip(inputs).map(input)) {
        given if given.is_empty() => given,
        given => format!(", where {given}"),
    };
    let typed = |all: &[Data]| format!("{} of {}", list(all), list(all.iter().map(|data| &data.ty)));
    let outcome = match found {
        Ok(found) if expected.iter().zip(found).any(|(a, b)| a.ty.sizes() != b.ty.sizes()) => {
            format!("{}, but the replacement gives {}", typed(expected), typed(found))
        }
        Ok(found) => format!("{}, but the replacement gives {}", list(expected), list(found)),
        Err(cause) => format!("{}, but after the rule, {cause}", list(expected)),
    };
    let summary = format!("{}{given}: the source gives {outcome}", setting.description);
    let (name, mut source) = (&bench.subject.sketch.name, program.text("source"));
    let reproducer = match with_both_sides(bench, setting, program, inputs) {
        Some(both) => format!(
            "// The results of the source of `{name}`, and then those of its replacement{summary}.\n{both}"
        ),
        None => {
            let module = tools::parse(bench.context, &source, "source.mlir").ok();
            let alone = module.and_then(|module| calling(&[("source", &module)], inputs));
            let text = alone.as_ref().unwrap_or(&source);
            format!("// The source of `{name}`, to be run with `--rules`{summary}.\n{text}")
        }
    };
    if let Some(op) = bench.meant(program).ops().find(|op| bench.subject.is_own(&op.name)) {
        source += &format!(
            "note: `{}` has no `meaning`, so other rules lowered it, and one of those may be wrong\n",
            op.name
        );
    }
    Counterexample { summary, source, reproducer }
}

/// A module whose `main` calls the source and the replacement on the inputs.
fn with_both_sides(bench: &Bench, setting: &Setting, program: &Program, inputs: &[Data]) -> Option<String> {
    let mut source = tools::parse(bench.context, &program.text("source"), "source.mlir").ok()?;
    bench.subject.name.leave_out(|| bench.lower_own_ops(&mut source)).ok()?;
    let mut replacement = bench.rewrite(&program.text("replacement"), setting).ok()?.ok()?;
    bench.lower_own_ops(&mut replacement).ok()?;
    calling(&[("source", &source), ("replacement", &replacement)], inputs)
}

/// These modules in one, with a `main` that calls the named function of each on the inputs.
fn calling(sides: &[(&str, &Module)], inputs: &[Data]) -> Option<String> {
    let (mut main, mut functions) = (Program::default(), String::new());
    for &(name, module) in sides {
        let function = Op::of(module).children().find(|op| op.attr("sym_name").as_str() == Some(name))?;
        let (takes, gives) = function.attr("function_type").as_type()?.signature()?;
        let operand = |(ty, data): (&downhaul_driver::Type, &Data)| {
            constant(&mut main, Ty::parse(&ty.to_string())?, data)
        };
        let operands = takes.iter().zip(inputs).map(operand).collect::<Option<_>>()?;
        let results: Vec<_> = gives
            .iter()
            .map(|ty| Some(main.add_value(Ty::parse(&ty.to_string())?)))
            .collect::<Option<_>>()?;
        main.results.extend(&results);
        let attributes = vec![("callee".to_owned(), super::program::Attribute::Text(format!("@{name}")))];
        main.body.push(Operation {
            name: "func.call".to_owned(),
            operands,
            attributes,
            results,
            regions: Vec::new(),
        });
        functions += &without_module(&tools::print(module, false, false), name)?;
    }
    Some(functions + &main.text("main"))
}

fn constant(main: &mut Program, ty: Ty, data: &Data) -> Option<(usize, Domain)> {
    let fixed = data.ty.fixed().with_element(ty.element);
    let mut value = main.add_value(fixed.clone());
    main.body.push(Operation::constant(
        Data { ty: fixed.clone(), numbers: data.numbers.clone() },
        "arith.constant",
        value,
    ));
    if ty != fixed {
        let operands = vec![(value, Domain::Any)];
        value = main.add_value(ty);
        main.body.push(Operation {
            name: "tensor.cast".to_owned(),
            operands,
            results: vec![value],
            ..Operation::default()
        });
    }
    Some((value, Domain::Any))
}

/// The aliases and the ops of a printed module. The names of its maps start with `prefix`, so that two can be joined.
fn without_module(text: &str, prefix: &str) -> Option<String> {
    let (aliases, rest) = text.split_once("module {\n")?;
    let ops = rest
        .trim_end()
        .strip_suffix('}')?
        .lines()
        .map(|line| format!("{}\n", line.strip_prefix("  ").unwrap_or(line)));
    Some((aliases.to_owned() + &ops.collect::<String>()).replace("#map", &format!("#{prefix}_map")))
}
