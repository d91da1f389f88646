//! The traits of an op.

/// A property of an op that its verifier checks, or that MLIR's passes use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trait {
    Pure,
    Commutative,
    Terminator,
    Constant,
    /// Its verifier calls a helper that is not local.
    LooksOutside,
    /// Each of its regions has exactly one block, as a `dialect` declaration implies.
    OneBlockEach,
    /// Each of its regions ends in the op of this name, which custom syntax may leave out.
    ImplicitTerminator(&'static str),
    /// Each of its regions has at most one block.
    SingleBlock,
}
