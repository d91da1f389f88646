//! A user's own ODS ops as a `dialect` declaration, so that their dialect can be registered without any C++.

use crate::{
    ops::{AttrKind, Derivation, IntsEncoding, Law, OpDef, Port, Presence, Slot},
    sets::{ALL_ELEMENTS, Container, ELEMENTS, NO_NUMBER, in_container, members},
};

pub(crate) fn declaration(op: &OpDef) -> String {
    let attributes = op.attributes.iter().map(|attribute| {
        let optional = if attribute.presence == Presence::Required { "" } else { "?" };
        format!("{}: {}{optional}", attribute.name, kind(&attribute.kind))
    });
    let slots = (0..op.operands.len()).map(Slot::Operand).chain((0..op.results.len()).map(Slot::Result));
    let slots: Vec<_> = slots.zip(op.operands.iter().chain(&op.results)).collect();
    // Slots of the same type take the variable of the first.
    let variable = |slot: Slot| {
        let same = |other: Slot| {
            op.relations
                .iter()
                .any(|found| (found.to, found.from, &found.how) == (slot, other, &Derivation::Same))
        };
        format!(
            "T{}",
            slots
                .iter()
                .position(|&(other, port)| other == slot || same(other) && !port.variadic)
                .unwrap_or_default()
        )
    };
    let (mut inputs, mut results, mut tests) = (Vec::new(), Vec::new(), vec!["true".to_owned()]);
    for (index, &(slot, port)) in slots.iter().enumerate() {
        let ty = variable(slot);
        match (slot, port.variadic) {
            (Slot::Operand(_), true) => inputs.push(format!("$operand{index}...")),
            (Slot::Operand(_), false) => inputs.push(format!("$operand{index}:{ty}")),
            (Slot::Result(_), true) => results.push(format!("Rest{index}...")),
            (Slot::Result(_), false) => results.push(ty.clone()),
        }
        tests.extend(admits(port, &ty).filter(|test| !tests.contains(test)));
    }
    let fixed: Vec<_> =
        slots.iter().filter(|(_, port)| !port.variadic).map(|&(slot, _)| variable(slot)).collect();
    for pair in fixed.windows(2).filter(|pair| pair[0] != pair[1]) {
        tests.extend(
            op.laws.contains(&Law::SameShape).then(|| format!("same_shape({}, {})", pair[0], pair[1])),
        );
        tests.extend(
            op.laws.contains(&Law::SameElement).then(|| format!("elem({}) == elem({})", pair[0], pair[1])),
        );
    }
    let regions = op.regions.iter().enumerate();
    inputs.extend(
        regions
            .map(|(index, port)| format!("$region{index}:region{}", if port.variadic { "..." } else { "" })),
    );
    let traits = [(op.pure, "pure"), (op.commutative, "commutative"), (op.terminator, "terminator")];
    let traits: Vec<_> = traits.into_iter().filter_map(|(has, name)| has.then_some(name)).collect();
    format!(
        "dialect {} {{ op {}<{}>({}) -> [{}]{} if {}{}; }}\n",
        op.dialect(),
        &op.name[op.dialect().len() + 1..],
        attributes.collect::<Vec<_>>().join(", "),
        inputs.join(", "),
        results.join(", "),
        if traits.is_empty() { String::new() } else { format!(" is {}", traits.join(", ")) },
        tests.join(" && "),
        syntax(op).map_or_else(String::new, |pieces| format!(" syntax {pieces}")),
    )
}

fn kind(kind: &AttrKind) -> &str {
    match kind {
        AttrKind::Bool => "bool",
        AttrKind::Int(ty) if ty == "i32" || ty == "i64" => ty,
        AttrKind::Str => "string",
        AttrKind::Symbol => "symbol",
        AttrKind::Type => "type",
        AttrKind::Ints(IntsEncoding::I64Array) => "ints",
        _ => "any",
    }
}

/// The test of a port's container and element, if its constraint is one on numbers.
fn admits(port: &Port, ty: &str) -> Option<String> {
    let admits = &port.constraint.as_ref().filter(|_| !port.variadic)?.admits;
    let mut tests = Vec::new();
    for container in Container::ALL {
        let name = container.name();
        match members(in_container(container)).fold(0, |all, shape| all | admits[shape]) {
            0 => {}
            any if any == ALL_ELEMENTS || any & NO_NUMBER != 0 => tests.push(format!("is_{name}({ty})")),
            some => {
                let names: Vec<_> = members(some).map(|element| ELEMENTS[element].name).collect();
                tests.push(format!("is_{name}({ty}) && elem({ty}) in [{}]", names.join(", ")));
            }
        }
    }
    (!tests.is_empty()).then(|| format!("({})", tests.join(" || ")))
}

/// The op's `assemblyFormat`, if it lists the operands in order and ends in one type or a function type.
fn syntax(op: &OpDef) -> Option<String> {
    let operands: Vec<_> = op.operands.iter().map(|port| format!("${}", port.name)).collect();
    let format = op.format.split_whitespace().collect::<Vec<_>>().join(" ");
    let (front, types) = format.rsplit_once("`:` ")?;
    let types = match types.split_once('(')? {
        ("functional-type", _) => "signature",
        ("type", one) if !one.contains('(') => "short_types",
        ("type", _) if op.operands.len() == 1 && types.contains("`->`") => {
            r#"operand_types "->" result_types"#
        }
        _ => return None,
    };
    let front = if operands.is_empty() {
        front.to_owned()
    } else {
        front.replacen(&operands.join(" `,` "), "operands", 1)
    };
    let piece = |piece: &str| match piece {
        "attr-dict" => Some("attributes".to_owned()),
        "operands" => Some(piece.to_owned()),
        _ if op.attributes.iter().any(|attribute| piece.strip_prefix('$') == Some(&attribute.name)) => {
            Some(piece.to_owned())
        }
        _ => Some(format!(
            "{:?}",
            piece.strip_prefix('`')?.strip_suffix('`').filter(|token| !token.is_empty())?
        )),
    };
    Some(format!(
        r#"{} ":" {types}"#,
        front.split_whitespace().map(piece).collect::<Option<Vec<_>>>()?.join(" ")
    ))
}
