//! A judge for the ops that move or sum elements, and a few others: their specifications, evaluated element by element.
//!
//! It serves where the pipeline has no lowering but the rule that is being tested.

use super::{
    data::{Data, fitted, integer, parts, real},
    program::{Attribute, Operation, Program},
    types::Ty,
};
use downhaul_dsl::sketch::Number;
use half::{bf16, f16};
use std::collections::HashMap;

/// MLIR or LLVM lowers these wrongly on some inputs. The library's rules for them exist for that reason, so the
/// pipeline without those rules is no judge.
pub(super) const MISCOMPILED: [&str; 3] = ["index.ceildivs", "math.fma", "scf.index_switch"];

/// One number, or the parts of a complex one.
type Element = Vec<Number>;

/// The program's results, if each of its ops is known here.
pub(super) fn evaluate(program: &Program, inputs: &[Data]) -> Option<Vec<Data>> {
    let arguments = program.arguments.iter().map(|&(value, _)| value);
    let mut values: HashMap<_, _> = arguments.zip(inputs.iter().cloned()).collect();
    for op in &program.body {
        if op.name == "scf.index_switch" {
            let yielded = switch(op, &values)?;
            values.extend(op.results.iter().copied().zip(yielded));
            continue;
        }
        let operands: Vec<_> =
            op.operands.iter().map(|(value, _)| values.get(value)).collect::<Option<_>>()?;
        let result = |(index, &value): (usize, &usize)| {
            Some((value, result(op, index, &operands, &program.types[value])?))
        };
        let results: Vec<_> = op.results.iter().enumerate().map(result).collect::<Option<_>>()?;
        values.extend(results);
    }
    program.results.iter().map(|value| values.get(value).cloned()).collect()
}

/// What the chosen region yields, if the regions do nothing else.
fn switch(op: &Operation, values: &HashMap<usize, Data>) -> Option<Vec<Data>> {
    let Attribute::Ints(cases, _) = op.attribute("cases")? else { return None };
    let chosen = integer(*values.get(&op.operands.first()?.0)?.numbers.first()?);
    op.regions.iter().all(|(_, ops)| ops.len() == 1).then_some(())?;
    let region = cases.iter().position(|&case| i128::from(case) == chosen).map_or(0, |case| 1 + case);
    op.regions.get(region)?.1[0].operands.iter().map(|(value, _)| values.get(value).cloned()).collect()
}

/// In row-major order.
fn positions(sizes: &[usize]) -> Vec<Vec<i64>> {
    sizes.iter().fold(vec![Vec::new()], |outer, &size| {
        outer
            .iter()
            .flat_map(|start| (0..size as i64).map(move |index| [&start[..], &[index]].concat()))
            .collect()
    })
}

fn at(data: &Data, position: impl IntoIterator<Item = i64>) -> Option<Element> {
    let (mut offset, parts) = (0, parts(data.ty.element));
    for (index, dim) in position.into_iter().zip(&data.ty.dims) {
        offset = offset * dim.size + usize::try_from(index).ok().filter(|&index| index < dim.size)?;
    }
    data.numbers.get(offset * parts..(offset + 1) * parts).map(<[_]>::to_vec)
}

fn tabulate(ty: &Ty, element: impl Fn(&[i64]) -> Option<Element>) -> Option<Data> {
    let elements: Vec<_> =
        positions(&ty.sizes()).iter().map(|position| element(position)).collect::<Option<_>>()?;
    Some(Data {
        ty: ty.clone(),
        numbers: elements.concat().into_iter().map(|it| fitted(it, ty.element)).collect(),
    })
}

/// A position with `inner` along the axes, and `outer` along the others.
fn merged(axes: &[i64], inner: &[i64], outer: &[i64]) -> Vec<i64> {
    let mut others = outer.iter().copied();
    let index = |axis| {
        axes.iter().position(|&it| it == axis).map_or_else(|| others.next(), |at| inner.get(at).copied())
    };
    (0..(inner.len() + outer.len()) as i64).map_while(index).collect()
}

fn result(op: &Operation, index: usize, operands: &[&Data], ty: &Ty) -> Option<Data> {
    let ints = |name: &str| {
        if let Attribute::Ints(items, _) = op.attribute(name)? { Some(items.clone()) } else { None }
    };
    let held = |operand: usize| {
        Some(operands.get(operand)?.numbers.iter().map(|&it| integer(it) as i64).collect::<Vec<_>>())
    };
    let sizes = |data: &Data| data.ty.dims.iter().map(|dim| dim.size as i64).collect::<Vec<_>>();
    let number = |value: i64| Data::splat(Ty::scalar(ty.element), Number::Int(value.into())).numbers;
    if let (Some((_, Attribute::Constant(data))), "constant" | "const" | "constant_like") =
        (op.attributes.first(), op.mnemonic())
    {
        return if op.operands.is_empty() {
            Some(data.clone())
        } else {
            tabulate(ty, |_| Some(data.numbers.clone()))
        };
    } else if op.name == "tosa.table" {
        return table(operands.first()?, &held(1)?, ty);
    } else if !["stablehlo", "mhlo"].contains(&op.dialect()) {
        let elements =
            |i: &[i64]| operands.iter().map(|operand| at(operand, i.to_vec())).collect::<Option<Vec<_>>>();
        // An empty result must not hide that the op is not known.
        scalar(&op.name, &vec![number(1); operands.len()], ty)?;
        return tabulate(ty, |i| scalar(&op.name, &elements(i)?, ty));
    } else if op.mnemonic().ends_with("iota") {
        let axis = *ints("iota_dimension")?.first()? as usize;
        return tabulate(ty, |i| Some(number(i[axis]))).filter(|_| ty.element.width > 1);
    }
    let (x, axes) = (*operands.get(index)?, || 0..ty.rank());
    match op.mnemonic() {
        "reshape" | "dynamic_reshape" | "optimization_barrier" => {
            Some(Data { ty: ty.clone(), numbers: x.numbers.clone() })
        }
        "broadcast_in_dim" | "dynamic_broadcast_in_dim" => {
            let along = ints("broadcast_dimensions")?;
            tabulate(ty, |i| {
                at(
                    x,
                    along
                        .iter()
                        .zip(sizes(x))
                        .map(|(&axis, size)| if size == 1 { 0 } else { i[axis as usize] }),
                )
            })
        }
        "broadcast" => tabulate(ty, |i| at(x, i[ty.rank() - x.ty.rank()..].to_vec())),
        "transpose" => {
            let permutation = ints("permutation")?;
            tabulate(ty, |i| at(x, merged(&permutation, i, &[])))
        }
        "reverse" => {
            let reversed = ints("dimensions")?;
            tabulate(ty, |i| {
                at(
                    x,
                    axes()
                        .map(|d| if reversed.contains(&(d as i64)) { sizes(x)[d] - 1 - i[d] } else { i[d] }),
                )
            })
        }
        "slice" | "real_dynamic_slice" => {
            let (starts, strides) =
                (ints("start_indices").or_else(|| held(1))?, ints("strides").or_else(|| held(3))?);
            tabulate(ty, |i| at(x, axes().map(|d| starts[d] + i[d] * strides[d])))
        }
        "dynamic_slice" => {
            let start = |d: usize| {
                integer(operands[1 + d].numbers[0]).min((sizes(x)[d] - ty.dims[d].size as i64).into()).max(0)
            };
            tabulate(ty, |i| at(x, axes().map(|d| start(d) as i64 + i[d])))
        }
        "pad" | "dynamic_pad" => {
            let (lows, gaps) = (
                ints("edge_padding_low").or_else(|| held(2))?,
                ints("interior_padding").or_else(|| held(4))?,
            );
            let source = |d: usize, i: i64| {
                if (i - lows[d]) % (gaps[d] + 1) == 0 { (i - lows[d]) / (gaps[d] + 1) } else { -1 }
            };
            tabulate(ty, |i| at(x, axes().map(|d| source(d, i[d]))).or_else(|| at(operands[1], [])))
        }
        "concatenate" => {
            let axis = *ints("dimension")?.first()? as usize;
            tabulate(ty, |i| {
                let mut within = i.to_vec();
                operands.iter().find_map(|piece| {
                    let element = at(piece, within.clone());
                    within[axis] -= sizes(piece)[axis];
                    element
                })
            })
        }
        "get_dimension_size" => {
            tabulate(ty, |_| Some(number(sizes(x)[*ints("dimension")?.first()? as usize])))
        }
        "complex" => tabulate(ty, |i| Some([at(x, i.to_vec())?, at(operands[1], i.to_vec())?].concat())),
        "bitcast_convert" => {
            let mut array = x.to_array();
            (array.element, array.shape) =
                (Data::splat(ty.clone(), Number::Int(0)).to_array().element, ty.sizes());
            Some(Data::of_array(&array, ty))
        }
        "reduce" => {
            let (reduced, count) = (ints("dimensions")?, op.results.len());
            let (arguments, body) = op.regions.first()?;
            let given = body.last()?.operands.get(index)?.0;
            let step = body.iter().find(|step| step.results == [given])?;
            step.operands
                .iter()
                .map(|&(value, _)| value)
                .eq([arguments[index], arguments[count + index]])
                .then_some(())?;
            let inner =
                positions(&reduced.iter().map(|&axis| x.ty.dims[axis as usize].size).collect::<Vec<_>>());
            let add = |i: &[i64], total, k: &Vec<i64>| {
                combine(step.mnemonic(), total, at(x, merged(&reduced, k, i))?, ty)
            };
            tabulate(ty, |i| {
                inner.iter().try_fold(at(operands[count + index], [])?, |total, k| add(i, total, k))
            })
        }
        "dot" | "dot_general" => dot(op, x, operands.get(1)?, ty),
        _ => None,
    }
}

fn scalar(op: &str, operands: &[Element], ty: &Ty) -> Option<Element> {
    use Number::{Float, Int};
    let negated = |element: &Element| element.iter().map(|&part| Float(-real(part))).collect();
    match (op, operands, &operands.concat()[..]) {
        ("arith.addi", _, &[Int(a), Int(b)]) => Some(vec![Int(a + b)]),
        ("arith.subi", _, &[Int(a), Int(b)]) => Some(vec![Int(a - b)]),
        ("arith.xori", _, &[Int(a), Int(b)]) => Some(vec![Int(a ^ b)]),
        ("arith.addf" | "complex.add", [a, b], _) => combine("add", a.clone(), b.clone(), ty),
        ("arith.subf" | "complex.sub", [a, b], _) => combine("add", a.clone(), negated(b), ty),
        ("arith.muli" | "arith.mulf", [a, b], _) => combine("multiply", a.clone(), b.clone(), ty),
        ("arith.maximumf", [a, b], _) => combine("maximum", a.clone(), b.clone(), ty),
        // Where it is undefined, the result is not looked at.
        ("index.ceildivs", _, &[Int(a), Int(b)]) => {
            let rounds_up = a.checked_rem(b).is_some_and(|rest| rest != 0 && (rest < 0) == (b < 0));
            Some(vec![Int(a.checked_div(b).unwrap_or(0) + i128::from(rounds_up))])
        }
        ("math.fma", _, &[Float(a), Float(b), Float(c)]) if ty.element.width == 16 => {
            let sum = sum_rounded_to_odd(a * b, c);
            // From an f64, `half` does not look at the last bits.
            let is_bf16 = ty.element.name == "bf16";
            Some(vec![Float(if is_bf16 { bf16::from_f32(sum).into() } else { f16::from_f32(sum).into() })])
        }
        _ => None,
    }
}

/// An inexact sum gets an odd last bit, so that rounding it to 16 bits gives what rounding the exact sum would.
fn sum_rounded_to_odd(a: f64, b: f64) -> f32 {
    let (large, small) = if a.abs() >= b.abs() { (a, b) } else { (b, a) };
    let (sum, near) = (a + b, (a + b) as f32);
    match (sum - f64::from(near)) + (small - (sum - large)) {
        rest if !near.is_finite() || near.to_bits() & 1 == 1 || rest == 0.0 => near,
        rest if rest > 0.0 => near.next_up(),
        _ => near.next_down(),
    }
}

fn combine(op: &str, a: Element, b: Element, ty: &Ty) -> Option<Element> {
    use Number::{Float, Int};
    let parts = match (op, &a[..], &b[..]) {
        ("add", &[Int(a)], &[Int(b)]) if ty.element.width == 1 => vec![Int(a | b)],
        ("add", &[Int(a)], &[Int(b)]) => vec![Int(a + b)],
        ("multiply", &[Int(a)], &[Int(b)]) => vec![Int(a.wrapping_mul(b))],
        ("maximum", &[Int(a)], &[Int(b)]) => vec![Int(a.max(b))],
        ("minimum", &[Int(a)], &[Int(b)]) => vec![Int(a.min(b))],
        ("and", &[Int(a)], &[Int(b)]) => vec![Int(a & b)],
        ("or", &[Int(a)], &[Int(b)]) => vec![Int(a | b)],
        ("xor", &[Int(a)], &[Int(b)]) => vec![Int(a ^ b)],
        ("add", ..) => a.iter().zip(&b).map(|(&a, &b)| Float(real(a) + real(b))).collect(),
        ("multiply", &[Float(a)], &[Float(b)]) => vec![Float(a * b)],
        ("multiply", &[Float(a), Float(b)], &[Float(c), Float(d)]) => {
            vec![Float(a * c - b * d), Float(a * d + b * c)]
        }
        ("maximum" | "minimum", &[Float(a)], &[Float(b)]) if a.is_nan() || b.is_nan() => {
            vec![Float(f64::NAN)]
        }
        ("maximum", &[Float(a)], &[Float(b)]) => vec![Float(std::cmp::max_by(a, b, f64::total_cmp))],
        ("minimum", &[Float(a)], &[Float(b)]) => vec![Float(std::cmp::min_by(a, b, f64::total_cmp))],
        _ => return None,
    };
    Some(parts.into_iter().map(|part| fitted(part, ty.element)).collect())
}

fn dot(op: &Operation, lhs: &Data, rhs: &Data, ty: &Ty) -> Option<Data> {
    let field = |name: &str| -> Option<Vec<i64>> {
        let Attribute::Text(text) = op.attribute("dot_dimension_numbers")? else { return None };
        let (items, _) = text.split_once(&format!("{name}_dimensions = ["))?.1.split_once(']')?;
        items.split_terminator(',').map(|item| item.trim().parse().ok()).collect()
    };
    let [lhs_batch, rhs_batch, lhs_summed, rhs_summed] = match op.mnemonic() {
        "dot" => [Vec::new(), Vec::new(), vec![lhs.ty.rank() as i64 - 1], vec![0]],
        _ => [
            field("lhs_batching")?,
            field("rhs_batching")?,
            field("lhs_contracting")?,
            field("rhs_contracting")?,
        ],
    };
    let inner =
        positions(&lhs_summed.iter().map(|&axis| lhs.ty.dims[axis as usize].size).collect::<Vec<_>>());
    let lhs_free = lhs.ty.rank() - lhs_batch.len() - lhs_summed.len();
    let zero = Data::splat(Ty::scalar(ty.element), Number::Int(0)).numbers;
    tabulate(ty, |i| {
        let (batch, free) = i.split_at(lhs_batch.len());
        inner.iter().try_fold(zero.clone(), |total, k| {
            let paired = [batch, k].concat();
            let a = at(lhs, merged(&[&lhs_batch[..], &lhs_summed].concat(), &paired, &free[..lhs_free]))?;
            let b = at(rhs, merged(&[&rhs_batch[..], &rhs_summed].concat(), &paired, &free[lhs_free..]))?;
            combine("add", total, combine("multiply", a, b, ty)?, ty)
        })
    })
}

/// An i8 is looked up. Of an i16, the upper nine bits are, and the lower seven interpolate.
fn table(x: &Data, entries: &[i64], ty: &Ty) -> Option<Data> {
    tabulate(ty, |i| {
        let value = integer(*at(x, i.to_vec())?.first()?) as i64;
        let entry = |index: i64| entries.get(index as usize).copied();
        let found = match x.ty.element.width {
            8 => entry(value + 128)?,
            _ => {
                let (base, next) = (entry((value >> 7) + 256)?, entry((value >> 7) + 257)?);
                (base << 7) + (next - base) * (value & 127)
            }
        };
        Some(vec![Number::Int(found.into())])
    })
}
