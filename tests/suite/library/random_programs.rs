//! Random well-typed StableHLO programs give exactly what the scalar reference does.

use super::reference::{
    Element::{self, *},
    Number::{self, *},
    Tensor, positions,
};
use crate::support::run;
use fastrand::Rng;
use rayon::prelude::*;

const PROGRAMS: u64 = 60;
const OPS_IN_PROGRAM: usize = 12;
const ELEMENTS: [Element; 13] = [
    Bool,
    Signed(8),
    Signed(16),
    Signed(32),
    Signed(64),
    Unsigned(8),
    Unsigned(16),
    Unsigned(32),
    Unsigned(64),
    Single,
    Single,
    Single,
    Double,
];

/// A name in the program, and what it holds.
type Value = (String, Tensor);

struct Program {
    rng: Rng,
    /// Whether the types leave all sizes open.
    dynamic: bool,
    inputs: Vec<Value>,
    values: Vec<Value>,
    body: String,
}

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

fn number(rng: &mut Rng, element: Element) -> Number {
    let (least, greatest) = element.range();
    element.convert(match (element.is_float(), rng.u8(..4)) {
        (true, 0) => Float(pick(rng, &[0.0, -0.0, 1.0, 1e-41, 3e9, -1e19, f64::INFINITY, f64::NAN])),
        (true, _) => Float(rng.f64() * 600.0 - 300.0),
        (false, 0) => Int(pick(rng, &[0, -1, least, greatest])),
        (false, 1) => Int(rng.i128(-3..70)),
        (false, _) => Int(rng.i128(least..=greatest)),
    })
}

fn replaced(list: &[usize], at: usize, item: usize) -> Vec<usize> {
    [&list[..at], &[item], &list[at + 1..]].concat()
}

impl Program {
    fn ty(&self, tensor: &Tensor) -> String {
        let size = |size: &usize| if self.dynamic { "?x".to_owned() } else { format!("{size}x") };
        format!("tensor<{}{}>", tensor.shape.iter().map(size).collect::<String>(), tensor.element.name())
    }

    fn names_and_types(&self, values: &[Value]) -> (String, String) {
        let (names, types): (Vec<_>, Vec<_>) =
            values.iter().map(|(name, tensor)| (&name[..], self.ty(tensor))).unzip();
        (names.join(", "), types.join(", "))
    }

    fn size(&mut self) -> usize {
        pick(&mut self.rng, &[0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 5, 9, 17])
    }

    fn input(&mut self, element: Element, shape: &[usize]) -> Value {
        let value = (
            format!("%in{}", self.inputs.len()),
            Tensor::new(element, shape, |_| number(&mut self.rng, element)),
        );
        self.inputs.push(value.clone());
        value
    }

    /// An earlier result of this type, or a new input.
    fn operand(&mut self, element: Element, shape: &[usize]) -> Value {
        let fits = |(_, tensor): &&Value| tensor.element == element && tensor.shape == shape;
        let earlier = self.values.iter().find(fits).filter(|_| self.rng.bool()).cloned();
        earlier.unwrap_or_else(|| self.input(element, shape))
    }

    /// `syntax` is the op's text up to its types, with `@` for the list of operands.
    fn emit(&mut self, syntax: &str, operands: &[Value], result: Tensor) -> Value {
        let (name, (names, types)) = (format!("%v{}", self.values.len()), self.names_and_types(operands));
        self.body += &format!(
            "  {name} = stablehlo.{} : ({types}) -> {}\n",
            syntax.replace('@', &names),
            self.ty(&result)
        );
        self.values.push((name.clone(), result.clone()));
        (name, result)
    }

    fn binary(&mut self, a: Value) -> Value {
        const OPS: [&str; 13] = [
            "subtract",
            "divide",
            "remainder",
            "add",
            "multiply",
            "maximum",
            "minimum",
            "and",
            "or",
            "xor",
            "shift_left",
            "shift_right_logical",
            "shift_right_arithmetic",
        ];
        let Tensor { element, shape, .. } = a.1.clone();
        let allowed = if element.is_float() {
            0..7
        } else if element == Bool {
            3..10
        } else {
            0..13
        };
        let (op, b) = (pick(&mut self.rng, &OPS[allowed]), self.operand(element, &shape));
        let result = Tensor::new(element, &shape, |at| element.apply(op, a.1.at(at), b.1.at(at)));
        self.emit(&format!("{op} @"), &[a, b], result)
    }

    fn compare_and_select(&mut self, a: Value) -> Value {
        type Test = fn(&Number, &Number) -> bool;
        let tests: [(&str, Test); 4] =
            [("LT", Number::lt), ("GE", Number::ge), ("EQ", Number::eq), ("NE", Number::ne)];
        let ((direction, test), b) = (pick(&mut self.rng, &tests), self.operand(a.1.element, &a.1.shape));
        let holds = Tensor::new(Bool, &a.1.shape, |at| Int(test(&a.1.at(at), &b.1.at(at)).into()));
        let holds = self.emit(&format!("compare {direction}, @"), &[a.clone(), b.clone()], holds);
        let chosen = Tensor::new(a.1.element, &a.1.shape, |at| {
            if holds.1.at(at) == Int(1) { a.1.at(at) } else { b.1.at(at) }
        });
        self.emit("select @", &[holds, a, b], chosen)
    }

    fn convert(&mut self, a: Value) -> Value {
        let element = pick(&mut self.rng, &ELEMENTS);
        let result = Tensor::new(element, &a.1.shape, |at| element.convert(a.1.at(at)));
        self.emit("convert @", &[a], result)
    }

    fn transpose(&mut self, a: Value) -> Value {
        let mut order: Vec<_> = (0..a.1.shape.len()).collect();
        self.rng.shuffle(&mut order);
        let shape: Vec<_> = order.iter().map(|&from| a.1.shape[from]).collect();
        let result = Tensor::new(a.1.element, &shape, |at| {
            a.1.at(&order
                .iter()
                .zip(at)
                .fold(at.to_vec(), |source, (&from, &index)| replaced(&source, from, index)))
        });
        self.emit(&format!("transpose @, dims = {order:?}"), &[a], result)
    }

    fn broadcast(&mut self, a: Value) -> Value {
        let (new, mut shape) = (self.rng.usize(..=a.1.shape.len()), a.1.shape.clone());
        shape.insert(new, self.size());
        let kept: Vec<_> = (0..shape.len()).filter(|&dimension| dimension != new).collect();
        let result = Tensor::new(a.1.element, &shape, |at| a.1.at(&[&at[..new], &at[new + 1..]].concat()));
        self.emit(&format!("broadcast_in_dim @, dims = {kept:?}"), &[a], result)
    }

    fn reshape(&mut self, a: Value) -> Value {
        let count = a.1.data.len();
        let divisors: Vec<_> = (1..8).filter(|divisor| count.is_multiple_of(*divisor)).collect();
        let rows = pick(&mut self.rng, &divisors);
        let result = Tensor { shape: vec![rows, count / rows], ..a.1.clone() };
        self.emit("reshape @", &[a], result)
    }

    fn reverse(&mut self, a: Value, along: usize) -> Value {
        let result = Tensor::new(a.1.element, &a.1.shape, |at| {
            a.1.at(&replaced(at, along, a.1.shape[along] - 1 - at[along]))
        });
        self.emit(&format!("reverse @, dims = [{along}]"), &[a], result)
    }

    fn slice(&mut self, a: Value, along: usize) -> Value {
        let size = a.1.shape[along];
        let (start, limit, stride) =
            (self.rng.usize(..=size / 2), self.rng.usize(size.div_ceil(2)..=size), self.rng.usize(1..4));
        let mut ranges: Vec<_> = a.1.shape.iter().map(|size| format!("0:{size}")).collect();
        ranges[along] = format!("{start}:{limit}:{stride}");
        let shape = replaced(&a.1.shape, along, (limit - start).div_ceil(stride));
        let result =
            Tensor::new(a.1.element, &shape, |at| a.1.at(&replaced(at, along, start + at[along] * stride)));
        self.emit(&format!("slice @ [{}]", ranges.join(", ")), &[a], result)
    }

    fn pad(&mut self, a: Value, along: usize) -> Value {
        let (size, padding) = (a.1.shape[along] as i64, self.input(a.1.element, &[]));
        let [low, high, gap] = [self.rng.i64(-size / 2..3), self.rng.i64(-size / 2..3), self.rng.i64(0..3)];
        let shape = replaced(&a.1.shape, along, (low + high + size + (size - 1).max(0) * gap) as usize);
        let result = Tensor::new(a.1.element, &shape, |at| {
            let source = (0..size).find(|index| low + index * (gap + 1) == at[along] as i64);
            source.map_or(padding.1.at(&[]), |index| a.1.at(&replaced(at, along, index as usize)))
        });
        let [low, high, gap] = [low, high, gap].map(|amount| {
            (0..shape.len()).map(|dimension| if dimension == along { amount } else { 0 }).collect::<Vec<_>>()
        });
        self.emit(
            &format!("pad @, low = {low:?}, high = {high:?}, interior = {gap:?}"),
            &[a, padding],
            result,
        )
    }

    fn concatenate(&mut self, a: Value, along: usize) -> Value {
        let (size, more) = (a.1.shape[along], self.size());
        let b = self.operand(a.1.element, &replaced(&a.1.shape, along, more));
        let result = Tensor::new(a.1.element, &replaced(&a.1.shape, along, size + more), |at| {
            if at[along] < size { a.1.at(at) } else { b.1.at(&replaced(at, along, at[along] - size)) }
        });
        self.emit(&format!("concatenate @, dim = {along}"), &[a, b], result)
    }

    /// Only ops whose result does not depend on the order, from their neutral element.
    fn reduce(&mut self, a: Value, along: usize) -> Value {
        let element = a.1.element;
        let choices = [("maximum", Int(element.range().0)), ("add", Int(0)), ("multiply", Int(1))];
        let (op, neutral) = if element.is_float() {
            ("minimum", Float(f64::INFINITY))
        } else {
            pick(&mut self.rng, &choices)
        };
        let initial = (format!("%in{}", self.inputs.len()), Tensor::new(element, &[], |_| neutral));
        self.inputs.push(initial.clone());
        let result = Tensor::new(element, &[&a.1.shape[..along], &a.1.shape[along + 1..]].concat(), |at| {
            let row =
                (0..a.1.shape[along]).map(|index| a.1.at(&[&at[..along], &[index], &at[along..]].concat()));
            row.fold(neutral, |so_far, x| element.apply(op, so_far, x))
        });
        let syntax = format!(
            "reduce({} init: {}) applies stablehlo.{op} across dimensions = [{along}]",
            a.0, initial.0
        );
        self.emit(&syntax, &[a, initial], result)
    }

    fn dot(&mut self, a: Value, along: usize) -> Value {
        let (element, depth, columns) = (a.1.element, a.1.shape[along], self.size());
        let b = self.operand(element, &[columns, depth]);
        let result = Tensor::new(
            element,
            &[&a.1.shape[..along], &a.1.shape[along + 1..], &[columns]].concat(),
            |at| {
                let (&column, row) = at.split_last().unwrap();
                positions(&[depth]).iter().fold(Int(0), |sum, k| {
                    let x = a.1.at(&[&row[..along], &k[..], &row[along..]].concat());
                    element.apply("add", sum, element.apply("multiply", x, b.1.at(&[column, k[0]])))
                })
            },
        );
        self.emit(&format!("dot_general @, contracting_dims = [{along}] x [1]"), &[a, b], result)
    }

    fn step(&mut self, a: Value) -> Value {
        let rank = a.1.shape.len();
        let along = self.rng.usize(..rank.max(1));
        match self.rng.u8(..15) {
            0 => self.compare_and_select(a),
            1 | 2 => self.convert(a),
            3 => self.transpose(a),
            4 if !self.dynamic && rank < 3 => self.broadcast(a),
            5 if !self.dynamic => self.reshape(a),
            6 if rank > 0 => self.reverse(a, along),
            7 if rank > 0 => self.slice(a, along),
            8 if rank > 0 => self.pad(a, along),
            9 if rank > 0 => self.concatenate(a, along),
            10 if rank > 0 => self.reduce(a, along),
            11 if rank > 0 && !a.1.element.is_float() => self.dot(a, along),
            _ => self.binary(a),
        }
    }
}

/// The text of a program, its inputs and its results.
fn random_program(seed: u64) -> (String, Vec<Value>, [Value; 3]) {
    let (inputs, values, body) = Default::default();
    let mut program =
        Program { rng: Rng::with_seed(seed), dynamic: seed.is_multiple_of(4), inputs, values, body };
    let shape: Vec<_> = (0..program.rng.usize(1..4)).map(|_| program.size()).collect();
    let element = pick(&mut program.rng, &ELEMENTS);
    let first = program.input(element, &shape);
    let last = (0..OPS_IN_PROGRAM).fold(first, |value, _| program.step(value));
    let results = [last, pick(&mut program.rng, &program.values), pick(&mut program.rng, &program.values)];

    let parameters: Vec<_> =
        program.inputs.iter().map(|(name, tensor)| format!("{name}: {}", program.ty(tensor))).collect();
    let (names, types) = program.names_and_types(&results);
    let text = format!(
        "func.func @main({}) -> ({types}) {{\n{}  return {names} : {types}\n}}\n",
        parameters.join(", "),
        program.body
    );
    (text, program.inputs, results)
}

pub fn text_of_program(seed: u64) -> String {
    random_program(seed).0
}

fn check(seed: u64) {
    let (text, inputs, results) = random_program(seed);
    let inputs: Vec<_> = inputs.iter().map(|(_, tensor)| tensor.npy()).collect();
    for ((name, wanted), data) in results.iter().zip(run(&text, &[], &inputs, results.len())) {
        // As text, NaN equals NaN and the zeros differ.
        let (found, wanted) = (format!("{:?}", wanted.element.decode(&data)), format!("{:?}", wanted.data));
        assert_eq!(found, wanted, "{name} with seed {seed} in\n{text}");
    }
}

#[test]
fn random_programs_match_the_reference() {
    (0..PROGRAMS).into_par_iter().for_each(check);
}
