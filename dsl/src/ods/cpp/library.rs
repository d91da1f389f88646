//! The functions and methods of MLIR and LLVM that are understood.
//!
//! Each goes by its name and the number of its arguments. The name of a method starts with a dot, and its receiver
//! counts as the first argument. Contexts and builders don't count. Names that start with `__` are ours.

use super::parse::{Expr, expression};
use downhaul_schema::Function::{self, *};
use std::{collections::HashMap, sync::LazyLock};

/// What the driver computes itself.
const PRIMITIVES: &[(&str, usize, Function)] = &[
    ("equal_to equal", 2, Equal),
    ("size .size", 1, Length),
    ("__sublist", 3, Sublist),
    ("__replace", 3, Replace),
    ("SmallVector vector", 2, Repeat),
    ("is_contained", 2, Contains),
    ("product_of ShapedType::getNumElements", 1, Product),
    ("is_sorted", 1, IsSorted),
    ("__first_repeat", 1, FirstRepeat),
    (".getTypeID", 1, GetClass),
    (".getType", 1, GetType),
    (".getElementType", 1, GetElementType),
    (".getShape", 1, GetShape),
    (".getScalableDims", 1, GetScalableDims),
    (".getWidth .getIntOrFloatBitWidth", 1, GetWidth),
    (".getEncoding", 1, GetEncoding),
    (".getMemorySpace", 1, GetMemorySpace),
    (".hasRank", 1, HasRank),
    (".getLayout", 1, GetLayout),
    (".isIdentity", 1, IsIdentity),
    (".isStrided isStrided", 1, IsStrided),
    (".getInputs", 1, GetInputs),
    (".getResults", 1, GetResults),
    (".getTypes", 1, GetTypes),
    ("getFlattenedTypes", 1, GetFlattenedTypes),
    (".getOperands", 1, GetOperands),
    (".getRegions", 1, GetRegions),
    (".getParentOp", 1, GetParent),
    (".getArguments", 1, GetArguments),
    (".getValue .getValueAsDouble .strref .asArrayRef", 1, Unwrap),
    (".getInt .getSInt .getSExtValue", 1, SignExtend),
    (".getUInt .getZExtValue", 1, ZeroExtend),
    ("IntegerType::get", 2, MakeInteger),
    ("ComplexType::get", 1, MakeComplex),
    ("VectorType::get", 3, MakeVector),
    ("RankedTensorType::get", 2, MakeTensor),
    ("MemRefType::get", 2, MakeMemRef),
    ("TupleType::get .getTupleType", 1, MakeTuple),
    ("FunctionType::get .getFunctionType", 2, MakeFunction),
    (".clone .setElementType", 2, CloneWith),
    (".clone .cloneWith", 3, CloneWith),
];

/// The rest, in terms of those and of each other. `$0` is the first argument.
const DEFINED: &[(&str, usize, &str)] = &[
    // Classes of types.
    (".isInteger", 1, "isa<IntegerType>($0)"),
    (".isInteger", 2, "$0.isSignlessInteger($1) || $0.isSignedInteger($1) || $0.isUnsignedInteger($1)"),
    (".isSignless", 1, "$0.isSignlessInteger()"),
    (".isSigned", 1, "$0.isSignedInteger()"),
    (".isUnsigned", 1, "$0.isUnsignedInteger()"),
    (".isIndex", 1, "isa<IndexType>($0)"),
    (".isFloat", 1, "isa<FloatType>($0)"),
    (".isFloat", 2, "isa<FloatType>($0) && $0.getWidth() == $1"),
    (".isBF16", 1, "isa<BFloat16Type>($0)"),
    (".isTF32", 1, "isa<FloatTF32Type>($0)"),
    (".isF16", 1, "isa<Float16Type>($0)"),
    (".isF32", 1, "isa<Float32Type>($0)"),
    (".isF64", 1, "isa<Float64Type>($0)"),
    (".isF80", 1, "isa<Float80Type>($0)"),
    (".isF128", 1, "isa<Float128Type>($0)"),
    (".isIntOrIndex", 1, "isa<IntegerType, IndexType>($0)"),
    (".isIntOrFloat", 1, "isa<IntegerType, FloatType>($0)"),
    (".isIntOrIndexOrFloat", 1, "isa<IntegerType, IndexType, FloatType>($0)"),
    (".isSignlessIntOrIndex", 1, "$0.isSignlessInteger() || isa<IndexType>($0)"),
    (".isSignlessIntOrFloat", 1, "$0.isSignlessInteger() || isa<FloatType>($0)"),
    (".isSignlessIntOrIndexOrFloat", 1, "$0.isSignlessInteger() || isa<IndexType, FloatType>($0)"),
    // Shapes.
    (".getRank", 1, "$0.getShape().size()"),
    (".getDimSize", 2, "$0.getShape()[$1]"),
    (".getNumElements", 1, "product_of($0.getShape())"),
    (".hasStaticShape", 1, "$0.hasRank() && !is_contained($0.getShape(), ShapedType::kDynamic)"),
    (".hasStaticShape", 2, "$0.hasStaticShape() && $0.getShape() == $1"),
    (".isDynamicDim", 2, "$0.getShape()[$1] == ShapedType::kDynamic"),
    (".isStaticDim", 2, "$0.getShape()[$1] != ShapedType::kDynamic"),
    ("ShapedType::isDynamic", 1, "$0 == ShapedType::kDynamic"),
    ("ShapedType::isStatic", 1, "$0 != ShapedType::kDynamic"),
    (".isScalable", 1, "is_contained($0.getScalableDims(), true)"),
    (".allDimsScalable", 1, "$0.isScalable() && !is_contained($0.getScalableDims(), false)"),
    (".getElementTypeBitWidth", 1, "$0.getElementType().getWidth()"),
    (".getMemorySpaceAsInt", 1, "$0.getMemorySpace() ? $0.getMemorySpace().getInt() : 0"),
    (".getShapedType", 1, "$0.getType()"),
    // Function types and tuples.
    (".getNumInputs", 1, "$0.getInputs().size()"),
    (".getInput", 2, "$0.getInputs()[$1]"),
    (".getType", 2, "$0.getTypes()[$1]"),
    // New types.
    ("IntegerType::get .getIntegerType", 1, "IntegerType::get($0, 0)"),
    (".getIntegerType", 2, "IntegerType::get($0, 2 - $1)"),
    (".getI1Type", 0, "IntegerType::get(1)"),
    (".getI2Type", 0, "IntegerType::get(2)"),
    (".getI4Type", 0, "IntegerType::get(4)"),
    (".getI8Type", 0, "IntegerType::get(8)"),
    (".getI16Type", 0, "IntegerType::get(16)"),
    (".getI32Type", 0, "IntegerType::get(32)"),
    (".getI64Type", 0, "IntegerType::get(64)"),
    (".getIndexType", 0, "IndexType::get()"),
    (".getNoneType", 0, "NoneType::get()"),
    (".getBF16Type", 0, "BFloat16Type::get()"),
    (".getTF32Type", 0, "FloatTF32Type::get()"),
    (".getF16Type", 0, "Float16Type::get()"),
    (".getF32Type", 0, "Float32Type::get()"),
    (".getF64Type", 0, "Float64Type::get()"),
    (".getF80Type", 0, "Float80Type::get()"),
    (".getF128Type", 0, "Float128Type::get()"),
    ("VectorType::get", 2, "VectorType::get($0, $1, {})"),
    ("UnrankedTensorType::get", 1, "RankedTensorType::get(nullptr, $0)"),
    (".setDim", 3, "$0.clone(__replace($0.getShape(), $1, $2))"),
    (".setShape", 2, "isa<VectorType>($0) ? VectorType::get($1, $0.getElementType()) : $0.clone($1)"),
    (
        "getI1SameShape",
        1,
        "isa<ShapedType>($0) ? $0.setElementType(IntegerType::get(1)) : IntegerType::get(1)",
    ),
    (
        "getTensorTypeFromMemRefType",
        1,
        "isa<BaseMemRefType>($0) \
         ? RankedTensorType::get($0.hasRank() ? $0.getShape() : nullptr, $0.getElementType()) : NoneType::get()",
    ),
    // Integers.
    ("APInt", 2, "$1"),
    (".isNegative", 1, "$0.getSExtValue() < 0"),
    (".isNonNegative", 1, "$0.getSExtValue() >= 0"),
    (".isStrictlyPositive", 1, "$0.getSExtValue() > 0"),
    (".isNonPositive", 1, "$0.getSExtValue() <= 0"),
    (".isZero", 1, "$0.getSExtValue() == 0"),
    (".isOne", 1, "$0.getZExtValue() == 1"),
    (".isAllOnes", 1, "$0.getSExtValue() == -1"),
    (".isPowerOf2", 1, "isPowerOf2_64($0.getZExtValue())"),
    ("isPowerOf2_32 isPowerOf2_64 has_single_bit", 1, "$0 > 0 && ($0 & ($0 - 1)) == 0"),
    (".getBitWidth", 1, "$0.getType().getWidth()"),
    (".eq", 2, "$0.getZExtValue() == $1.getZExtValue()"),
    (".slt", 2, "$0.getSExtValue() < $1.getSExtValue()"),
    (".sle", 2, "$0.getSExtValue() <= $1.getSExtValue()"),
    (".sgt", 2, "$0.getSExtValue() > $1.getSExtValue()"),
    (".sge", 2, "$0.getSExtValue() >= $1.getSExtValue()"),
    (".ult", 2, "$0.getZExtValue() < $1.getZExtValue()"),
    (".ule", 2, "$0.getZExtValue() <= $1.getZExtValue()"),
    (".ugt", 2, "$0.getZExtValue() > $1.getZExtValue()"),
    (".uge", 2, "$0.getZExtValue() >= $1.getZExtValue()"),
    ("not_equal_to", 2, "$0 != $1"),
    ("min", 2, "$1 < $0 ? $1 : $0"),
    ("max", 2, "$0 < $1 ? $1 : $0"),
    // Lists. A list stands for its first iterator, and its length for its last.
    (".empty", 1, "$0.size() == 0"),
    (".has_value", 1, "!!$0"),
    (".value_or", 2, "$0 ? $0[0] : $1"),
    (".front .value", 1, "$0[0]"),
    (".back", 1, "$0[$0.size() - 1]"),
    (".drop_front drop_begin", 1, "$0.drop_front(1)"),
    (".drop_front drop_begin", 2, "__sublist($0, $1, $0.size())"),
    (".drop_back drop_end", 1, "$0.drop_back(1)"),
    (".drop_back drop_end", 2, "__sublist($0, 0, $0.size() - $1)"),
    (".take_front", 2, "__sublist($0, 0, min($1, $0.size()))"),
    (".take_back", 2, "__sublist($0, max(0, $0.size() - $1), $0.size())"),
    (".starts_with", 2, "$0.take_front($1.size()) == $1"),
    (".ends_with", 2, "$0.take_back($1.size()) == $1"),
    ("begin to_vector .str .getBlocks .getOperations .getOperation .convertToDouble", 1, "$0"),
    ("end", 1, "$0.size()"),
    ("adjacent_find", 2, "__first_repeat($0)"),
    ("optional", 1, "{$0}"),
    ("hasSingleElement .hasOneBlock", 1, "$0.size() == 1"),
    ("hasNItems", 2, "$0.size() == $1"),
    ("hasNItemsOrMore", 2, "$0.size() >= $1"),
    ("hasNItemsOrLess", 2, "$0.size() <= $1"),
    ("none_of", 2, "all_of($0, [](auto item) { return !$1(item); })"),
    ("any_of", 2, "!none_of($0, $1)"),
    ("all_equal", 1, "all_of($0, [](auto item) { return item == $0[0]; })"),
    // Ops, regions and blocks.
    (".getOperand", 2, "$0.getOperands()[$1]"),
    (".getResult", 2, "$0.getResults()[$1]"),
    (".getRegion", 2, "$0.getRegions()[$1]"),
    (".getArgument", 2, "$0.getArguments()[$1]"),
    (".getNumOperands", 1, "$0.getOperands().size()"),
    (".getNumResults", 1, "$0.getResults().size()"),
    (".getNumRegions", 1, "$0.getRegions().size()"),
    (".getNumArguments", 1, "$0.getArguments().size()"),
    (".getOperandTypes", 1, "$0.getOperands().getType()"),
    (".getResultTypes", 1, "$0.getResults().getType()"),
    (".getArgumentTypes", 1, "$0.getArguments().getType()"),
];

pub(super) enum Meaning {
    Primitive(Function),
    Defined(Expr),
}

pub(super) fn meaning(name: &str, arguments: usize) -> Option<&'static Meaning> {
    static ALL: LazyLock<HashMap<&str, Vec<(usize, Meaning)>>> = LazyLock::new(|| {
        let mut all = HashMap::<_, Vec<_>>::new();
        for &(names, count, function) in PRIMITIVES {
            for name in names.split(' ') {
                all.entry(name).or_default().push((count, Meaning::Primitive(function)));
            }
        }
        for &(names, count, body) in DEFINED {
            for name in names.split(' ') {
                all.entry(name).or_default().push((count, Meaning::Defined(expression(body))));
            }
        }
        all
    });
    ALL.get(name)?.iter().find(|found| found.0 == arguments).map(|found| &found.1)
}

pub(super) fn constant(name: &str) -> Option<i64> {
    Some(match name {
        "false" | "IntegerType::Signless" => 0,
        "true" | "IntegerType::Signed" => 1,
        "IntegerType::Unsigned" => 2,
        "ShapedType::kDynamic" => i64::MIN,
        _ => return None,
    })
}

/// How MLIR spells the type of a builtin class that has only one.
pub(super) fn only_type(class: &str) -> Option<String> {
    Some(match class.strip_suffix("Type")? {
        name @ ("Index" | "None") => name.to_lowercase(),
        "BFloat16" => "bf16".to_owned(),
        "FloatTF32" => "tf32".to_owned(),
        name => format!("f{}", name.strip_prefix("Float").filter(|format| !format.is_empty())?),
    })
}
