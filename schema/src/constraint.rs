//! What ODS demands of a type, an attribute, a region, a successor or an op.

use crate::Definition;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    /// The name of its record.
    pub name: &'static str,
    /// What it admits, in ODS's words.
    pub summary: &'static str,
    pub code: Code,
}

/// A snippet of C++ from ODS, as far as it is understood. As in C++, a truth is a number, and a handle is true
/// unless it is null. A `std::optional` is a list of at most one item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    /// C++ whose value could be anything.
    Unknown(&'static str),
    /// `$_self`.
    This,
    /// `$_op`.
    ThisOp,
    /// The item that the enclosing [`Function::Every`] or [`Function::Map`] of this number is at.
    Item(usize),
    Null,
    Number(i64),
    /// The bits of an f64.
    Real(u64),
    Text(&'static str),
    TypeSpelled(&'static str),
    /// The op's group of this number: a list if it is variadic, and else a value or null.
    OperandsAt(usize),
    ResultsAt(usize),
    /// The op's attribute, or null.
    AttrNamed(&'static str),
    Call(Function, &'static [Code]),
}

impl Code {
    pub const TRUE: Self = Self::Number(1);
    pub const FALSE: Self = Self::Number(0);

    /// The first part that is not understood.
    pub fn unknown(&self) -> Option<&'static str> {
        match self {
            Self::Unknown(text) => Some(text),
            Self::Call(_, arguments) => arguments.iter().find_map(Self::unknown),
            _ => None,
        }
    }
}

/// What code is made of. The rest of MLIR's API is defined in these terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    // One argument can decide these, though another is unknown.
    And,
    Or,
    /// `a ? b : c`.
    Choose,
    /// Whether the second argument holds for each item of the first.
    Every(usize),

    Not,
    Equal,
    Less,
    AtMost,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    ShiftLeft,
    ShiftRight,

    // An array attribute is a list too; so is a string, a region of its blocks, and a block of its ops.
    MakeList,
    Length,
    At,
    /// The list, the first position, and the position after the last.
    Sublist,
    /// The list, a position, and the new item there.
    Replace,
    /// A count and an item.
    Repeat,
    /// The list and the item.
    Contains,
    /// The second argument for each item of the first.
    Map(usize),
    Product,
    IsSorted,
    /// The position of the first item that equals the next, or the length.
    FirstRepeat,

    /// Whether a type, an attribute or an op is of one of the classes.
    Isa(&'static [Class]),
    /// The name that MLIR registers a type's class under.
    GetClass,
    /// Of a value, a list of values, or an attribute.
    GetType,
    GetElementType,
    /// `getElementTypeOrSelf`. The classes are the dialect's own shaped types, whose element only C++ knows.
    GetElementOrSelf(&'static [Class]),
    HasRank,
    GetShape,
    GetScalableDims,
    GetWidth,
    GetEncoding,
    GetMemorySpace,
    GetLayout,
    IsIdentity,
    IsStrided,
    GetInputs,
    /// Of a function type or an op.
    GetResults,
    /// Of a tuple, or a list of values.
    GetTypes,
    GetFlattenedTypes,
    /// The parameter of this number, as it is stored.
    GetParameter(&'static Definition, usize),
    GetOperands,
    GetRegions,
    GetParent,
    /// Of a block, or of a region's first.
    GetArguments,

    /// The C++ value of an attribute: a type, a string, a float, a list, or an integer that is not negative.
    Unwrap,
    /// The bits of an integer attribute.
    SignExtend,
    ZeroExtend,

    /// A width, and 0 for signless, 1 for signed or 2 for unsigned.
    MakeInteger,
    MakeComplex,
    /// A shape, an element type, and which dimensions are scalable.
    MakeVector,
    /// A shape or null, and an element type.
    MakeTensor,
    MakeMemRef,
    MakeTuple,
    MakeFunction,
    /// A shaped type, and then a new shape, a new element type, or both. Null changes nothing.
    CloneWith,
    /// From the values of its parameters.
    MakeDefined(&'static Definition),
}

/// A set of types, attributes or ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Integer types of this width: signless, signed and unsigned.
    I(u32),
    Si(u32),
    Ui(u32),
    AnyI,
    AnySi,
    AnyUi,
    /// One of [`BUILTIN_CLASSES`].
    Builtin(&'static str),
    /// The types, attributes or ops that go by `dialect.mnemonic`.
    Called(&'static str),
    /// Whatever is not of the builtin dialect.
    NotBuiltin,
}

/// The classes, interfaces and traits of `mlir::` for which the driver has a test.
pub const BUILTIN_CLASSES: &str = "\
    IntegerType IndexType FloatType ComplexType NoneType FunctionType GraphType TupleType OpaqueType ShapedType \
    VectorType FixedVectorType ScalableVectorType TensorType RankedTensorType UnrankedTensorType BaseMemRefType \
    MemRefType UnrankedMemRefType ValueSemantics PtrLikeTypeInterface MemRefElementTypeInterface \
    VectorElementTypeInterface BFloat16Type Float16Type FloatTF32Type Float32Type Float64Type Float80Type Float128Type \
    Float8E5M2Type Float8E4M3Type Float8E4M3FNType Float8E5M2FNUZType Float8E4M3FNUZType Float8E4M3B11FNUZType \
    Float8E3M4Type Float8E8M0FNUType Float6E2M3FNType Float6E3M2FNType Float4E2M1FNType \
    AffineMapAttr ArrayAttr BoolAttr DictionaryAttr FloatAttr IntegerAttr IntegerSetAttr LocationAttr StringAttr \
    SymbolRefAttr FlatSymbolRefAttr TypeAttr UnitAttr TypedAttr ElementsAttr DenseElementsAttr DenseIntElementsAttr \
    DenseFPElementsAttr DenseIntOrFPElementsAttr DenseStringElementsAttr DenseResourceElementsAttr SplatElementsAttr \
    SparseElementsAttr DenseArrayAttr DenseBoolArrayAttr DenseI8ArrayAttr DenseI16ArrayAttr DenseI32ArrayAttr \
    DenseI64ArrayAttr DenseF32ArrayAttr DenseF64ArrayAttr StridedLayoutAttr MemRefLayoutAttrInterface DistinctAttr";
