//! Reads the C++ in ODS's predicates and type builders as [`Code`](downhaul_schema::Code).

mod library;
mod methods;
mod names;
pub(crate) mod parse;
mod predicate;
mod simplify;
mod token;
mod translate;

pub(super) use names::Names;
pub(super) use predicate::predicate;
pub(super) use simplify::call;
pub(super) use translate::Subject;
