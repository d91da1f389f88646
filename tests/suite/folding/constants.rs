//! An op gives the same bits on constants as on arguments.
//!
//! Each variant of an op becomes one kernel. It holds the op once on arguments, and once more for each choice of
//! constants; each element of its result is selected from one of those.

use super::{
    CPU, NVVM, ROCM,
    elements::Element,
    ops::{self, Variant},
};
use crate::support::try_run;

const DIALECTS: [&str; 7] = ["arith", "math", "complex", "stablehlo", "mhlo", "chlo", "tosa"];
const VARIANTS_IN_A_PROGRAM: usize = 40;

/// For each operand, its value if it is a constant.
type Constants = Vec<Option<u128>>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    /// On scalars, in a loop.
    Scalar,
    Tensor,
}

struct Kernel {
    variant: Variant,
    form: Form,
    /// The first has no constant.
    instances: Vec<Constants>,
    /// For each element, its instance and its operands. Each odd one has the operands of the one before it.
    elements: Vec<(usize, Vec<u128>)>,
}

fn product<T: Clone>(choices: impl Iterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    choices.fold(vec![Vec::new()], |starts, choice| {
        starts
            .iter()
            .flat_map(|start| {
                choice.iter().map(|item| [start.as_slice(), std::slice::from_ref(item)].concat())
            })
            .collect()
    })
}

impl Kernel {
    /// Takes each choice of constants among the first two edge values, and `samples` of the others.
    fn new(variant: Variant, form: Form, samples: usize, random: &mut fastrand::Rng) -> Self {
        let edges: Vec<_> = variant.operands.iter().map(|ty| ty.edges()).collect();
        let choices = |edges: &Vec<u128>| edges.iter().copied().map(Some).chain([None]).collect();
        let mut all: Vec<Constants> = product(edges.iter().map(choices));
        all.retain(|constants| [1, constants.len()].contains(&constants.iter().flatten().count()));
        random.shuffle(&mut all);
        let is_foremost = |constants: &Constants| {
            constants
                .iter()
                .zip(&edges)
                .all(|(value, edges)| value.is_none_or(|value| edges[..2].contains(&value)))
        };
        let (foremost, others): (Vec<_>, Vec<_>) = all.into_iter().partition(is_foremost);

        let (mut instances, mut elements) = (vec![vec![None; edges.len()]], Vec::new());
        for constants in foremost.into_iter().chain(others.into_iter().take(samples)) {
            let choices = constants
                .iter()
                .zip(&edges)
                .map(|(value, edges)| value.map_or_else(|| edges.clone(), |value| vec![value]));
            let defined: Vec<_> =
                product(choices).into_iter().filter(|values| variant.is_defined(values)).collect();
            // Each instance is computed for every element, and must not divide by zero there.
            let is_safe = |values: &Vec<u128>| {
                variant.is_defined(&Vec::from_iter(
                    constants.iter().zip(values).map(|(constant, &value)| constant.unwrap_or(value)),
                ))
            };
            let may_trap = variant.op.starts_with("arith.") && variant.op.ends_with("divsi");
            if defined.is_empty()
                || may_trap
                    && !product(edges.iter().cloned())
                        .iter()
                        .filter(|values| variant.is_defined(values))
                        .all(is_safe)
            {
                continue;
            }
            elements.extend(
                defined.into_iter().flat_map(|values| [(0, values.clone()), (instances.len(), values)]),
            );
            instances.push(constants);
        }
        Self { variant, form, instances, elements }
    }

    fn tensor(&self, element: Element) -> String {
        format!("tensor<{}x{}>", self.elements.len(), element.0)
    }

    /// The instance of each element, and then the operands.
    fn inputs(&self) -> Vec<(Element, Vec<u128>)> {
        let instances = self.elements.iter().map(|&(instance, _)| instance as u128).collect();
        let operand =
            |(at, &ty)| (ty, self.elements.iter().map(|(_, values): &(_, Vec<_>)| values[at]).collect());
        [(Element("i32"), instances)]
            .into_iter()
            .chain(self.variant.operands.iter().enumerate().map(operand))
            .collect()
    }

    /// Computes `%y{last instance}` from the instance's number `%x0` and the operands from `%x1` on.
    fn body(&self) -> String {
        let Variant { op, attributes, operands, results, result } = &self.variant;
        let is_hlo = op.contains("hlo.");
        let ty = |element: Element| {
            if self.form == Form::Scalar { element.0.to_owned() } else { self.tensor(element) }
        };
        let dialect = if is_hlo { "stablehlo" } else { "arith" };
        let constant = |element: Element, bits| match self.form {
            Form::Scalar => element.scalar_constant(bits),
            Form::Tensor => format!("{dialect}.constant dense<{}> : {}", element.literal(bits), ty(element)),
        };
        let (number, test, output) = (ty(Element("i32")), ty(Element("i1")), ty(self.variant.element()));
        let (mut lines, mut parameters, mut types) =
            (Vec::new(), String::new(), Vec::from_iter(operands.iter().copied().map(ty)));
        for (at, element) in self.variant.parameters().into_iter().enumerate() {
            types.push(format!("tensor<1x{}>", element.0));
            lines.push(format!(
                "%p{at} = arith.constant dense<{}> : tensor<1x{}>",
                element.literal(0),
                element.0
            ));
            parameters += &format!(", %p{at}");
        }
        let signature = format!(
            "({}) -> ({})",
            types.join(", "),
            Vec::from_iter(results.iter().copied().map(ty)).join(", ")
        );
        for (n, constants) in self.instances.iter().enumerate() {
            let mut names = Vec::new();
            for (at, (value, &element)) in (1..).zip(constants.iter().zip(operands)) {
                lines.extend(value.map(|bits| format!("%c{n}_{at} = {}", constant(element, bits))));
                names.push(if value.is_some() { format!("%c{n}_{at}") } else { format!("%x{at}") });
            }
            let (names, count) = (names.join(", "), results.len());
            lines.push(format!(
                "%r{n}:{count} = \"{op}\"({names}{parameters}) {{{attributes}}} : {signature}"
            ));
            if n > 0 {
                let others = if n == 1 { format!("%r0#{result}") } else { format!("%y{}", n - 1) };
                lines.push(format!(
                    "%n{n} = {}
                     %is{n} = arith.cmpi eq, %x0, %n{n} : {number}
                     %y{n} = \"{dialect}.select\"(%is{n}, %r{n}#{result}, {others}) : ({test}, {output}, {output}) -> {output}",
                    constant(Element("i32"), n as u128)
                ));
            }
        }
        lines.join("\n")
    }

    fn function(&self, name: usize) -> String {
        let types: Vec<_> = self.inputs().iter().map(|&(element, _)| self.tensor(element)).collect();
        let each = |text: &dyn Fn(usize, &str) -> String| {
            Vec::from_iter(types.iter().enumerate().map(|(at, ty)| text(at, ty)))
        };
        let (body, last, output) =
            (self.body(), self.instances.len() - 1, self.tensor(self.variant.element()));
        let (input, body) = match self.form {
            Form::Tensor => ("%x", format!("{body}\nreturn %y{last} : {output}")),
            Form::Scalar => (
                "%all",
                format!(
                    "%zero = arith.constant 0 : index
                     %one = arith.constant 1 : index
                     %count = arith.constant {} : index
                     %empty = tensor.empty() : {output}
                     %full = scf.for %i = %zero to %count step %one iter_args(%filled = %empty) -> {output} {{
                       {}
                       {body}
                       %next = tensor.insert %y{last} into %filled[%i] : {output}
                       scf.yield %next : {output}
                     }}
                     return %full : {output}",
                    self.elements.len(),
                    each(&|at, ty| format!("%x{at} = tensor.extract %all{at}[%i] : {ty}")).join("\n")
                ),
            ),
        };
        let parameters = each(&|at, ty| format!("{input}{at}: {ty}")).join(", ");
        format!("func.func private @f{name}({parameters}) -> {output} {{\n{body}\n}}\n")
    }

    fn first_difference(&self, data: &[u8]) -> Option<String> {
        let (element, Variant { op, attributes, operands, .. }) = (self.variant.element(), &self.variant);
        let found = element.decode(data);
        assert_eq!(found.len(), self.elements.len());
        let mut pairs = found.chunks(2).zip(self.elements.iter().skip(1).step_by(2));
        let (pair, (instance, values)) = pairs.find(|(pair, _)| !element.same(pair[0], pair[1]))?;
        Some(format!(
            "{op} {{{attributes}}} {operands:?} -> {element:?}, {:?}: {values:x?} gives {:#x}, but {:#x} with the constants {:x?}",
            self.form, pair[0], pair[1], self.instances[*instance]
        ))
    }
}

/// Runs the kernels as one program.
fn differences(kernels: &[Kernel], flags: &[&str]) -> Vec<String> {
    let (mut inputs, mut parameters, mut calls, mut outputs) =
        (Vec::new(), Vec::new(), String::new(), Vec::new());
    for (number, kernel) in kernels.iter().enumerate() {
        let (mut names, mut types) = (Vec::new(), Vec::new());
        for (element, values) in kernel.inputs() {
            let (name, ty) = (format!("%a{}", inputs.len()), kernel.tensor(element));
            parameters.push(format!("{name}: {ty}"));
            names.push(name);
            types.push(ty);
            inputs.push(element.npy(&values));
        }
        outputs.push(kernel.tensor(kernel.variant.element()));
        calls += &format!(
            "%{number} = call @f{number}({}) : ({}) -> {}\n",
            names.join(", "),
            types.join(", "),
            outputs[number]
        );
    }
    let functions: String =
        kernels.iter().enumerate().map(|(number, kernel)| kernel.function(number)).collect();
    let results = Vec::from_iter((0..kernels.len()).map(|number| format!("%{number}"))).join(", ");
    let (parameters, outputs) = (parameters.join(", "), outputs.join(", "));
    let program = format!(
        "{functions}func.func @main({parameters}) -> ({outputs}) {{\n{calls}return {results} : {outputs}\n}}"
    );
    match (try_run(&program, flags, &inputs, kernels.len()), kernels) {
        (Ok(found), _) => {
            kernels.iter().zip(found).filter_map(|(kernel, data)| kernel.first_difference(&data)).collect()
        }
        (Err(done), [kernel]) => {
            vec![format!("{:?}, {:?} fails: {}", kernel.variant, kernel.form, done.stderr)]
        }
        (Err(done), _) => {
            let halves: Vec<_> =
                kernels.chunks(kernels.len().div_ceil(2)).flat_map(|half| differences(half, flags)).collect();
            if halves.is_empty() { vec![done.stderr] } else { halves }
        }
    }
}

/// Tries at most `variants` of each op of these dialects, each with `samples` choices of constants beyond the foremost.
fn constants_agree(dialects: &[&str], flags: &[&str], variants: usize, samples: usize) {
    let mut random = fastrand::Rng::with_seed(flags.concat().len() as u64);
    let mut kernels = Vec::new();
    for &dialect in dialects {
        let forms: &[_] = match dialect {
            "arith" | "math" => &[Form::Scalar, Form::Tensor],
            "complex" => &[Form::Scalar],
            _ => &[Form::Tensor],
        };
        let ops = ops::of_dialect(dialect);
        assert!(
            ops.len() > 20 && ops.iter().all(|all| !all.is_empty()),
            "some ops of {dialect} are not tried"
        );
        for (mut all, &form) in
            ops.into_iter().flat_map(|all| forms.iter().map(move |form| (all.clone(), form)))
        {
            random.shuffle(&mut all);
            kernels.extend(
                all.into_iter()
                    .take(variants)
                    .map(|variant| Kernel::new(variant, form, samples, &mut random)),
            );
        }
    }
    // Such as a signed division of i1, whose only divisor can overflow.
    kernels.retain(|kernel| kernel.instances.len() > 1);
    let found: Vec<_> =
        kernels.chunks(VARIANTS_IN_A_PROGRAM).flat_map(|batch| differences(batch, flags)).collect();
    assert!(found.is_empty(), "{flags:?}:\n{}", found.join("\n"));
}

// The other dialects are lowered to these two before anything folds, so these get the most tries.
#[test]
fn arith_and_math_on_the_cpu() {
    constants_agree(&DIALECTS[..2], CPU, 8, 12);
}

#[test]
fn other_dialects_on_the_cpu() {
    constants_agree(&DIALECTS[2..], CPU, 1, 4);
}

#[test]
fn every_op_on_nvvm() {
    constants_agree(&DIALECTS, NVVM, 1, 2);
}

#[test]
fn every_op_on_rocm() {
    constants_agree(&DIALECTS, ROCM, 1, 2);
}

#[test]
#[ignore = "it takes minutes"]
fn every_variant_on_the_cpu() {
    constants_agree(&DIALECTS, CPU, usize::MAX, 8);
}

#[test]
#[ignore = "it takes minutes"]
fn every_variant_on_nvvm() {
    constants_agree(&DIALECTS, NVVM, usize::MAX, 2);
}

#[test]
#[ignore = "it takes minutes"]
fn every_variant_on_rocm() {
    constants_agree(&DIALECTS, ROCM, usize::MAX, 2);
}
