//! Affine expressions and maps.

use super::{Attr, Context};
use crate::{Outcome, ensure};
use mlir_sys::*;
use smallvec::{SmallVec, smallvec};

/// MLIR recurses over expressions, and a rule can build one in a loop.
const MAX_PARTS: usize = 1000;

handle!(
    /// One result of an affine map.
    pub AffineExpr(MlirAffineExpr)
);

#[derive(Clone, Copy)]
pub(crate) enum AffineOperator {
    Add,
    Multiply,
    FloorDivide,
    Modulo,
}

impl<'a> AffineExpr<'a> {
    pub(crate) fn constant(context: Context<'a>, value: i64) -> Self {
        Self::wrap(live!(mlirAffineConstantExprGet(context.raw, value)))
    }

    pub(crate) fn dimension(context: Context<'a>, position: usize) -> Self {
        Self::wrap(live!(mlirAffineDimExprGet(context.raw, position as isize)))
    }

    pub(crate) fn symbol(context: Context<'a>, position: usize) -> Self {
        Self::wrap(live!(mlirAffineSymbolExprGet(context.raw, position as isize)))
    }

    pub(crate) fn combine(self, operator: AffineOperator, other: Self) -> Outcome<Self> {
        // MLIR folds the constants of both sides, and lets those overflow.
        let fits = self.largest_constant().zip(other.largest_constant()).and_then(|(a, b)| match operator {
            AffineOperator::Add => a.checked_add(b),
            AffineOperator::Multiply => a.checked_mul(b),
            AffineOperator::FloorDivide | AffineOperator::Modulo => Some(a),
        });
        ensure(fits.is_some(), "an affine expression is too large")?;
        let has_no_dimension = |expr: Self| live!(mlirAffineExprIsSymbolicOrConstant(expr.raw));
        // SAFETY: the value is read only from a constant.
        let is_divisor = has_no_dimension(other)
            && unsafe {
                !mlirAffineExprIsAConstant(other.raw) || mlirAffineConstantExprGetValue(other.raw) > 0
            };
        let (make, is_affine): (unsafe extern "C" fn(_, _) -> _, _) = match operator {
            AffineOperator::Add => (mlirAffineAddExprGet, true),
            AffineOperator::Multiply => {
                (mlirAffineMulExprGet, has_no_dimension(self) || has_no_dimension(other))
            }
            AffineOperator::FloorDivide => (mlirAffineFloorDivExprGet, is_divisor),
            AffineOperator::Modulo => (mlirAffineModExprGet, is_divisor),
        };
        ensure(
            is_affine,
            "an expression is not affine: it multiplies dimensions, or divides by one or by less than 1",
        )?;
        Ok(Self::wrap(live!(make(self.raw, other.raw))))
    }

    /// By magnitude, and at least 1. `None` if it has too many parts.
    fn largest_constant(self) -> Option<i64> {
        let mut largest = 1;
        let is_small = self.all_leaves(|leaf| {
            if live!(mlirAffineExprIsAConstant(leaf)) {
                largest = largest.max(live!(mlirAffineConstantExprGetValue(leaf)).saturating_abs());
            }
            true
        });
        is_small.then_some(largest)
    }

    /// False too if it has more than `MAX_PARTS` parts.
    fn all_leaves(self, mut test: impl FnMut(MlirAffineExpr) -> bool) -> bool {
        let mut open: SmallVec<[_; 8]> = smallvec![self.raw];
        for _ in 0..=MAX_PARTS {
            let Some(part) = open.pop() else { return true };
            if live!(mlirAffineExprIsABinary(part)) {
                // SAFETY: it has just been found to have two sides.
                open.extend(unsafe {
                    [mlirAffineBinaryOpExprGetLHS(part), mlirAffineBinaryOpExprGetRHS(part)]
                });
            } else if !test(part) {
                return false;
            }
        }
        false
    }

    /// The map, unless a result uses a dimension or symbol that it lacks.
    pub(crate) fn map(
        context: Context<'a>,
        dimensions: usize,
        symbols: usize,
        results: &[Self],
    ) -> Option<Attr<'a>> {
        let (dimensions, symbols) = (dimensions as isize, symbols as isize);
        // SAFETY: each position is read after the test of its kind of expression.
        let is_known = |leaf| unsafe {
            (!mlirAffineExprIsADim(leaf) || mlirAffineDimExprGetPosition(leaf) < dimensions)
                && (!mlirAffineExprIsASymbol(leaf) || mlirAffineSymbolExprGetPosition(leaf) < symbols)
        };
        results.iter().all(|result| result.all_leaves(is_known)).then(|| {
            let mut results: SmallVec<[_; 8]> = results.iter().map(|result| result.raw).collect();
            let map = live!(mlirAffineMapGet(
                context.raw,
                dimensions,
                symbols,
                results.len() as isize,
                results.as_mut_ptr()
            ));
            Attr::wrap(live!(mlirAffineMapAttrGet(map)))
        })
    }
}

impl<'a> Attr<'a> {
    /// The numbers of dimensions and symbols, and the results.
    pub(crate) fn as_affine_map(self) -> Option<(i64, i64, Vec<AffineExpr<'a>>)> {
        // SAFETY: the map is read only from an attribute that holds one, and each index is below the count.
        (self.is_present() && live!(mlirAttributeIsAAffineMap(self.raw))).then(|| unsafe {
            let map = mlirAffineMapAttrGetValue(self.raw);
            let results = (0..mlirAffineMapGetNumResults(map))
                .map(|at| AffineExpr::wrap(mlirAffineMapGetResult(map, at)));
            (mlirAffineMapGetNumDims(map) as i64, mlirAffineMapGetNumSymbols(map) as i64, results.collect())
        })
    }
}
