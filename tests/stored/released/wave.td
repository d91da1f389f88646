// Written against the first release. Do not edit: it must go on compiling, and doing the same.

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Wave_Dialect : Dialect {
  let name = "wave";
}

def Wave_SineOp : Op<Wave_Dialect, "sine", [Pure, SameOperandsAndResultType]> {
  let arguments = (ins AnyTypeOf<[F32, F64]>:$operand);
  let results = (outs AnyTypeOf<[F32, F64]>:$result);
  let assemblyFormat = "$operand attr-dict `:` type($result)";
}
