// A dialect with each kind of operand, attribute and result that DRR can match.

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kit_Dialect : Dialect {
  let name = "kit";
  let cppNamespace = "::kit";
}

class Kit_Op<string name, dag inputs, dag outputs, list<Trait> traits = [Pure]> : Op<Kit_Dialect, name, traits> {
  let arguments = inputs;
  let results = outputs;
}

def Kit_Up : I32EnumAttrCase<"Up", 0, "up">;
def Kit_Down : I32EnumAttrCase<"Down", 1, "down">;
def Kit_Mode : I32EnumAttr<"Mode", "a direction", [Kit_Up, Kit_Down]> {
  let cppNamespace = "::kit";
}

def Kit_InOp : Kit_Op<"in", (ins AnyType:$input), (outs AnyType:$output)>;
def Kit_OutOp : Kit_Op<"out", (ins AnyType:$input), (outs AnyType:$output)>;
def Kit_NegOp : Kit_Op<"neg", (ins AnyType:$input), (outs AnyType:$output), [Pure, SameOperandsAndResultType]>;
def Kit_PairOp : Kit_Op<"pair", (ins I32:$first, I32:$second), (outs I32:$output)>;
def Kit_SumOp : Kit_Op<"sum", (ins Variadic<I32>:$terms), (outs I32:$output)>;
def Kit_TotalOp : Kit_Op<"total", (ins I32:$start, Variadic<I32>:$terms), (outs I32:$output)>;
def Kit_ZipOp
  : Kit_Op<"zip", (ins Variadic<I32>:$left, Variadic<I32>:$right), (outs I32:$output), [Pure, AttrSizedOperandSegments]>;
def Kit_SplitOp : Kit_Op<"split", (ins I32:$input), (outs I32:$low, I32:$high)>;
def Kit_HalvesOp : Kit_Op<"halves", (ins I32:$input), (outs I32:$high, I32:$low)>;
def Kit_CarryOp : Kit_Op<"carry", (ins I32:$input), (outs I32:$sum, I1:$carry)>;
def Kit_RoundOp : Kit_Op<"round", (ins Kit_Mode:$mode, F32:$input, OptionalAttr<I64Attr>:$digits), (outs F32:$output)>;
def Kit_StepOp
  : Kit_Op<"step", (ins F32:$input, DefaultValuedAttr<I32Attr, "1">:$by, StrAttr:$label, UnitAttr:$fast), (outs F32:$output)>;
def Kit_LogOp : Kit_Op<"log", (ins I32:$input), (outs), []>;
def Kit_TraceOp : Kit_Op<"trace", (ins I32:$input), (outs), []>;
def Kit_ReadOp : Kit_Op<"read", (ins I32:$port), (outs I32:$output), []>;
def Kit_PollOp : Kit_Op<"poll", (ins I32:$first, I32:$second), (outs I32:$output), []>;
