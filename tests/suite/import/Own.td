// Types, attributes, defaults and properties for the kit dialect.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/PatternBase.td"
include "Kit.td"

def Kit_Box : TypeDef<Kit_Dialect, "Box"> {
  let mnemonic = "box";
  let parameters = (ins "unsigned":$size);
  let assemblyFormat = "`<` $size `>`";
}

def Kit_Token : TypeDef<Kit_Dialect, "Token"> {
  let mnemonic = "token";
}

def Kit_Range : AttrDef<Kit_Dialect, "Range"> {
  let mnemonic = "range";
  let parameters = (ins "int64_t":$low, "int64_t":$high);
  let assemblyFormat = "`<` $low `,` $high `>`";
  let constBuilderCall = "::kit::RangeAttr::get($_builder.getContext(), $0)";
}

def Kit_TagOp : Kit_Op<"tag", (ins AnyType:$input, AnyAttr:$tag), (outs AnyType:$output)>;
def Kit_ClampOp : Kit_Op<"clamp", (ins AnyType:$input, Kit_Range:$range), (outs AnyType:$output)>;
def Kit_PoolOp : Kit_Op<"pool", (ins F32:$input, DefaultValuedAttr<I64ArrayAttr, "{1, 1}">:$window), (outs F32:$output)>;
def Kit_WindowOp : Kit_Op<"window", (ins F32:$input, I64ArrayAttr:$window), (outs F32:$output)>;
def Kit_ShiftOp : Kit_Op<"shift", (ins I32:$input, I32Prop:$amount), (outs I32:$output)>;
def Kit_CastOp : Kit_Op<"cast", (ins AnyType:$input, TypeAttr:$to), (outs AnyType:$output)>;
def Kit_AsOp : Kit_Op<"as", (ins TypeAttr:$to, AnyType:$input), (outs AnyType:$output), [Pure, FirstAttrDerivedResultType]>;
def Kit_ConstantOp : Kit_Op<"constant", (ins TypedAttrInterface:$value), (outs AnyType:$output),
                            [Pure, ConstantLike, AllTypesMatch<["value", "output"]>]>;
