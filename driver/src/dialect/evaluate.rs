//! Evaluates the C++ snippets of ODS.

use crate::{Ir, Type};
use downhaul_schema::Code;

/// The type or the types that the code gives, with `source` as `$_self`.
pub(super) fn types<'r>(code: Code, _: &Ir<'r>, _source: &[Type<'r>]) -> Option<Vec<Type<'r>>> {
    match code {
        Code::Unknown(_) => None,
    }
}
