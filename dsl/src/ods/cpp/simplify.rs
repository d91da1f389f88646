//! Builds code in its shortest form, since generated Rust holds it and the verifier runs it on every op.

use downhaul_schema::{
    Code::{self, Call, Number, Unknown},
    Function, intern, intern_list,
};

const MAX_NODES: usize = 10_000;
const MAX_DEPTH: usize = 64;
const MAX_OPERANDS: usize = 1000;
const TOO_LARGE: Code = Unknown("an expression that is too large");

pub(in crate::ods) fn call(function: Function, arguments: &[Code]) -> Code {
    use Function::*;
    let unknown = arguments.iter().find(|argument| matches!(argument, Unknown(_)));
    match (function, arguments, unknown) {
        (And | Or, ..) => junction(function, arguments),
        (Choose, &[Number(test), then, otherwise], _) => [then, otherwise][usize::from(test == 0)],
        (Choose, [test, ..], _) if !matches!(test, Unknown(_)) => node(function, arguments),
        (Every(_), &[_, Code::TRUE], _) => Code::TRUE,
        (_, _, Some(&unknown)) => unknown,
        (Map(number), &[list, Code::Item(item)], _) if item == number => list,
        (Not, &[Number(value)], _) => Number((value == 0).into()),
        (SignExtend | ZeroExtend, &[number @ Number(0..)], _) => number,
        (BitOr, &[Number(a), Number(b)], _) => Number(a | b),
        (Subtract, &[Number(a), Number(b)], _) if a.checked_sub(b).is_some() => Number(a - b),
        (MakeInteger, &[Number(width @ 0..=0xffff), Number(sign @ 0..=2)], _) => {
            Code::TypeSpelled(intern(&format!("{}{width}", ["i", "si", "ui"][sign as usize])))
        }
        _ => node(function, arguments),
    }
}

fn node(function: Function, arguments: &[Code]) -> Code {
    fn fits(arguments: &[Code], depth: usize, nodes: &mut usize) -> bool {
        *nodes += arguments.len();
        let inner = |code: &Code| !matches!(code, Call(_, inner) if !fits(inner, depth + 1, nodes));
        depth < MAX_DEPTH && arguments.iter().all(inner) && *nodes < MAX_NODES
    }
    match fits(arguments, 0, &mut 0) {
        true => Call(function, intern_list(arguments.iter().copied())),
        false => TOO_LARGE,
    }
}

/// `&&` or `||`.
fn junction(function: Function, arguments: &[Code]) -> Code {
    let decisive = function == Function::Or;
    let flat = arguments.iter().flat_map(|argument| match argument {
        Call(inner, parts) if *inner == function => parts,
        other => std::slice::from_ref(other),
    });
    if flat.clone().count() > MAX_OPERANDS {
        return TOO_LARGE;
    }
    let mut parts: Vec<Code> = Vec::new();
    for &part in flat {
        if let Number(value) = part {
            if (value != 0) == decisive {
                return Number(decisive.into());
            }
        } else if let Some((at, both)) =
            parts.iter().enumerate().find_map(|(at, &earlier)| Some((at, merged(function, earlier, part)?)))
        {
            parts[at] = both;
        } else {
            parts.push(part);
        }
    }
    match parts[..] {
        [] => Number((!decisive).into()),
        [only] => only,
        _ => node(function, &parts),
    }
}

/// One test that does the work of two in a junction.
fn merged(junction: Function, first: Code, second: Code) -> Option<Code> {
    use Function::*;
    let among = |items: &[Code], last: Code, value: Code| {
        Some(call(Contains, &[call(MakeList, &[items, &[last]].concat()), value]))
    };
    match (junction, first, second) {
        (_, Unknown(_), Unknown(_)) => Some(first),
        _ if first == second => Some(first),
        (_, Call(Equal, [a, b]), Call(Equal, [c, d])) if (a, b) == (d, c) => Some(first),
        (Or, Call(Isa(some), a), Call(Isa(others), b)) if a == b => {
            let new = others.iter().filter(|class| !some.contains(class));
            Some(Call(Isa(intern_list(some.iter().chain(new).copied())), a))
        }
        (Or, Call(Equal, &[a, x @ Number(_)]), Call(Equal, &[b, y @ Number(_)])) if a == b => {
            among(&[x], y, a)
        }
        (Or, Call(Contains, &[Call(MakeList, items), a]), Call(Equal, &[b, y @ Number(_)])) if a == b => {
            among(items, y, a)
        }
        _ => None,
    }
}
