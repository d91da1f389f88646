//! What a declared op demands beyond its signature: the guard, which checks and proofs follow, and the requirements,
//! which only the verifier tests.

use super::{Elaborator, builtins::method, scope::Scope};
use crate::{
    ast,
    error::Result,
    typed::{Expr, Function, Kind, Step},
    visit::each_expr_mut,
};

/// The trait of an op whose signature and guard take a quantized tensor for the floats that it stands for.
pub(super) const QUANTIZABLE: &str = "quantizable";

impl<'a> Elaborator<'a> {
    /// Completes the steps that have matched the op's signature.
    pub(super) fn conditions(&mut self, scope: Scope, op: &'a ast::Op, is_verifier: bool) -> Result<()> {
        self.explain_signature(op);
        let (matching, bound) = (self.draft.steps.len(), self.draft.variables.len());
        op.guard.iter().try_for_each(|guard| self.guard(scope, guard))?;
        if !is_verifier {
            return Ok(());
        }
        if op.traits.iter().any(|written| written.text == QUANTIZABLE) {
            self.see_through_quantization(matching, bound);
        }
        op.requirements.iter().try_for_each(|requirements| self.guard(scope, requirements))
    }

    /// A type variable means nothing to the reader of a message, unless the signature is there too.
    fn explain_signature(&mut self, op: &ast::Op) {
        let typed = |input: &ast::Parameter| {
            Some(format!("{}:{}", input.name.text, self.sources.one_line(input.ty.as_ref()?.span)))
        };
        let inputs: Vec<_> = op.inputs.iter().filter_map(typed).collect();
        let results =
            op.results.as_ref().map_or("[]".to_owned(), |results| self.sources.one_line(results.span));
        for step in &mut self.draft.steps {
            if let Step::Require(_, reason) = step {
                *reason = format!("its types must fit `({}) -> {results}`", inputs.join(", "));
            }
        }
    }

    /// The first `matching` steps have bound the first `bound` variables. Those keep the op's own types.
    fn see_through_quantization(&mut self, matching: usize, bound: usize) {
        let variables = &self.draft.variables;
        let mut expressed = |part: &Expr| {
            let kind = match part {
                Expr::Var(var) if var.0 < bound => variables[var.0].kind.clone(),
                Expr::Call(Function::TypeOf, _) => Kind::Type,
                Expr::Call(Function::TypesOf | Function::ArgumentTypes | Function::YieldedTypes, _) => {
                    Kind::Type.list()
                }
                _ => return None,
            };
            let name = if kind == Kind::Type { "as expressed" } else { "all as expressed" };
            (*kind.item() == Kind::Type).then(|| method(name, [part.clone()]))
        };
        for (index, step) in self.draft.steps.iter_mut().enumerate() {
            if index >= matching || matches!(step, Step::Require(..)) {
                each_expr_mut(std::slice::from_mut(step), &mut |expr| {
                    *expr = expr.substitute(&mut expressed)
                });
            }
        }
    }
}
