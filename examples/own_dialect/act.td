// A dialect of activation functions, in ODS. It needs no C++: Downhaul registers it from this file.

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Act_Dialect : Dialect {
  let name = "act";
}

class Act_Op<string mnemonic> : Op<Act_Dialect, mnemonic, [Pure, SameOperandsAndResultType]> {
  let arguments = (ins RankedTensorOf<[F32, F64]>:$operand);
  let results = (outs RankedTensorOf<[F32, F64]>:$result);
  let assemblyFormat = "$operand attr-dict `:` type($result)";
}

def Act_ReluOp : Act_Op<"relu"> {
  let summary = "the greater of x and 0";
}

def Act_TanhOp : Act_Op<"tanh"> {
  let summary = "the hyperbolic tangent";
}
