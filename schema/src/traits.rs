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
    /// It stands directly in an op of one of these names.
    ParentIn(&'static [&'static str]),
    /// One of [`NATIVE_TRAITS`].
    Native(&'static str),
    /// A trait, an interface or a verifier that only C++ can check.
    Unchecked(&'static str),
}

impl Trait {
    /// Its name in C++, if MLIR must be told of it.
    pub fn native(&self) -> Option<&'static str> {
        use Trait::*;
        match *self {
            Commutative => Some("IsCommutative"),
            Terminator => Some("IsTerminator"),
            Constant => Some("ConstantLike"),
            SingleBlock => Some("SingleBlock"),
            Native(name) => Some(name),
            Pure | LooksOutside | OneBlockEach | ImplicitTerminator(_) | ParentIn(_) | Unchecked(_) => None,
        }
    }
}

/// The traits and interfaces that MLIR's own code verifies or acts on, once the driver's shim has told it of them.
pub const NATIVE_TRAITS: &str = "\
    AffineScope AutomaticAllocationScope Elementwise HasOnlyGraphRegion HasRecursiveMemoryEffects IsIsolatedFromAbove \
    NoRegionArguments NoTerminator OperandsAreFloatLike OperandsAreSignlessIntegerLike RegionKindInterface \
    ResultsAreBoolLike ResultsAreFloatLike ResultsAreSignlessIntegerLike ResultsBroadcastableShape \
    SameOperandsAndResultElementType SameOperandsAndResultRank SameOperandsAndResultShape SameOperandsAndResultType \
    SameOperandsElementType SameOperandsShape SameTypeOperands SymbolOpInterface SymbolTable";
