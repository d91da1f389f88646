// The fixed-point dialect of the manual's examples.

include "mlir/IR/OpBase.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Fx_Dialect : Dialect {
  let name = "fx";
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
}

def Fx_Fixed : TypeDef<Fx_Dialect, "Fixed"> {
  let mnemonic = "fixed";
  let parameters = (ins "unsigned":$width, "unsigned":$fraction);
  let assemblyFormat = "`<` params `>`";
}

def Fx_Range : AttrDef<Fx_Dialect, "Range"> {
  let mnemonic = "range";
  let parameters = (ins "int64_t":$low, "int64_t":$high);
  let assemblyFormat = "`<` params `>`";
}

def Fx_FloorOp : Op<Fx_Dialect, "floor", [Pure, SameOperandsAndResultType]> {
  let arguments = (ins Fx_Fixed:$input);
  let results = (outs Fx_Fixed:$result);
  let assemblyFormat = "$input attr-dict `:` qualified(type($result))";
}

def Fx_ClampOp : Op<Fx_Dialect, "clamp", [Pure, SameOperandsAndResultType]> {
  let arguments = (ins Fx_Fixed:$input, Fx_Range:$range);
  let results = (outs Fx_Fixed:$result);
  let assemblyFormat = "$input `,` $range attr-dict `:` qualified(type($result))";
}
