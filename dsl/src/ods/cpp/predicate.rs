//! Writes a tree of ODS predicates as the one C++ expression that mlir-tblgen makes of it.

use crate::ods::text;
use tblgen::record::Record;

const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 100;

/// `None` if the tree is past the limits of size, or of a kind that ODS doesn't have.
pub(in crate::ods) fn predicate(record: Record) -> Option<String> {
    let mut out = String::new();
    write(record, &[], 0, &mut out).map(|()| out)
}

/// `substitutions` are those of the enclosing `SubstLeaves`, innermost first.
fn write(record: Record, substitutions: &[(&str, &str)], depth: usize, out: &mut String) -> Option<()> {
    (depth < MAX_DEPTH && out.len() < MAX_BYTES).then_some(())?;
    let substituted = |field: &str| {
        substitutions.iter().try_fold(record.str_value(field).ok()?.to_owned(), |code, (from, to)| {
            (code.matches(from).count() * to.len() < MAX_BYTES).then(|| code.replace(from, to))
        })
    };
    if record.subclass_of("CPred") {
        // The line's end closes a comment.
        *out += &format!("({}\n)", substituted("predExpr")?);
        return Some(());
    }
    let children = record.list_of_defs_value("children").ok()?;
    let (before, between, after) = match (record.def_value("kind").ok()?.name().ok()?, &children[..]) {
        ("PredCombinerAnd", []) => ("true".to_owned(), "", String::new()),
        ("PredCombinerOr", []) => ("false".to_owned(), "", String::new()),
        ("PredCombinerAnd", _) => ("(".to_owned(), " && ", ")".to_owned()),
        ("PredCombinerOr", _) => ("(".to_owned(), " || ", ")".to_owned()),
        ("PredCombinerNot", [_]) => ("!".to_owned(), "", String::new()),
        ("PredCombinerConcat", [_]) => {
            (format!("({}", substituted("prefix")?), "", substituted("suffix")? + ")")
        }
        ("PredCombinerSubstLeaves", &[child]) => {
            let own = [(text(record, "pattern"), text(record, "replacement"))];
            return write(child, &[&own, substitutions].concat(), depth + 1, out);
        }
        _ => return None,
    };
    *out += &before;
    for (index, &child) in children.iter().enumerate() {
        *out += if index == 0 { "" } else { between };
        write(child, substitutions, depth + 1, out)?;
    }
    *out += &after;
    Some(())
}
