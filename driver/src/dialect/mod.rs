//! Dialects that a rule file declares, or reads from ODS. The macros generate their tables, and MLIR then parses,
//! prints and verifies by them.

mod attribute;
mod attribute_syntax;
mod defined;
mod evaluate;
mod groups;
mod kinds;
mod parse;
mod print;
mod verify;

#[doc(hidden)]
pub use attribute::{AttrBody, DialectAttr};
#[doc(hidden)]
pub use downhaul_schema::{AttrKind, Definition, OpForm};
pub(crate) use parse::{parse_op, parse_symbol};
pub(crate) use print::{print_op, print_symbol};
pub(crate) use verify::verify;

use crate::{Ir, Op, Outcome};
use downhaul_schema::Trait;
use std::panic::RefUnwindSafe;

/// A declared dialect, which the macros generate as `DIALECT`.
pub struct Dialect {
    /// The prefix of its ops.
    pub name: &'static str,
    /// Its ops.
    #[doc(hidden)]
    pub ops: &'static [OpDeclaration],
    /// The types and attributes that ODS defines for it.
    #[doc(hidden)]
    pub definitions: &'static [&'static Definition],
    /// Whether it has no other types than those, and no other attributes. Otherwise any text is one.
    #[doc(hidden)]
    pub defines_all: (bool, bool),
}

impl Dialect {
    /// Makes the dialect known to a context, unless that has one of the same name. If a signature calls a helper
    /// that is not local, this turns the context's threads off.
    pub fn register(&'static self, context: &melior::Context) {
        if self.ops.iter().any(|op| op.form.traits.contains(&Trait::LooksOutside)) {
            context.enable_multi_threading(false);
        }
        crate::ffi::dialect::register(context, self);
    }
}

/// One op of a declared dialect.
#[doc(hidden)]
pub struct OpDeclaration {
    /// The full name.
    pub name: &'static str,
    /// Its parts and its syntax.
    pub form: OpForm,
    /// Checks the signature and the guard of a `dialect` declaration, once the form holds.
    pub verify: Option<&'static Verify>,
}

type Verify = dyn for<'r> Fn(Op<'r>, &Ir<'r>) -> Outcome<()> + Sync + RefUnwindSafe;

impl OpDeclaration {
    pub const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    fn dialect(&self) -> &'static str {
        self.name.split('.').next().unwrap_or(self.name)
    }
}

/// Whether the op can follow `applies` in a reduction. XLA's dialects read only their commutative ops there.
fn can_apply(dialect: &str, op: &str) -> bool {
    const COMMUTATIVE: [&str; 7] = [".add", ".multiply", ".maximum", ".minimum", ".and", ".or", ".xor"];
    !matches!(dialect, "stablehlo" | "mhlo")
        || op.strip_prefix(dialect).is_some_and(|name| COMMUTATIVE.contains(&name))
}
