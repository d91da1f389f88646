//! The tables of a declared dialect.

use crate::{
    machine::Machine,
    settings::Settings,
    translator::{Translated, Translator, intern, leak},
};
use downhaul_driver::{
    Ir, Op, Outcome,
    dialect::{Dialect, OpDeclaration},
};
use downhaul_dsl::typed::{self, DeclaredOp};
use std::panic::AssertUnwindSafe;

/// Gives the closure the lifetimes of a verifier.
fn verifier<F: for<'r> Fn(Op<'r>, &Ir<'r>) -> Outcome<()>>(verify: F) -> F {
    verify
}

impl Translator<'_> {
    pub(crate) fn dialect(&mut self, dialect: &typed::Dialect) -> Translated<&'static Dialect> {
        let ops = dialect.ops.iter().map(|op| self.op(op)).collect::<Translated<Vec<_>>>()?;
        let (definitions, defines_all) = (dialect.definitions.clone().leak(), dialect.defines_all);
        Ok(leak(Dialect { name: intern(&dialect.name), ops: ops.leak(), definitions, defines_all }))
    }

    fn op(&mut self, DeclaredOp { def, form, verify, .. }: &DeclaredOp) -> Translated<OpDeclaration> {
        let declaration = OpDeclaration { name: intern(&def.name), form: *form, verify: None };
        let Some(verify) = verify else { return Ok(declaration) };
        (self.place, self.in_rule) = (def.declared.unwrap_or(self.place), false);
        // Neither changes once it is made.
        let fixed = AssertUnwindSafe((self.routine(verify)?, Settings::default()));
        let verify = verifier(move |op, ir| {
            let (routine, settings) = &*fixed;
            Machine::new(settings, Some(ir), None).call(routine, [op.into()]).map(drop)
        });
        Ok(OpDeclaration { verify: Some(leak(verify)), ..declaration })
    }
}
