//! What a dialect declares, as plain data. The language fills these tables from ODS or from a `dialect` declaration,
//! and the driver parses, prints and verifies by them.
//!
//! Generated code holds the tables as constants, which it gets from their `Debug` text. So every list is a
//! `&'static [T]`, no two enums share the name of a variant, and the only other references are to [`Constraint`],
//! [`Definition`] and [`Enumeration`], which each become a constant of their own.

#![allow(missing_docs, reason = "only Downhaul's own crates use this one")]

mod constraint;
mod form;
mod intern;
mod syntax;
mod traits;
mod value;

pub use constraint::*;
pub use form::*;
pub use intern::{intern, intern_list, intern_one};
pub use syntax::*;
pub use traits::*;
pub use value::*;

/// Every name that the `Debug` text of a table has.
pub mod tables {
    pub use crate::{
        Arity::*, AttrKind::*, Class::*, Code::*, Constraint, Definition, Enumeration, Function::*, Group,
        Inference, MANY, ONE, OpForm, Place::*, Syntax::*, Trait::*, TypeSource::*,
    };
}
