// A fixed-point dialect, with some more types and attributes that have parameters of every kind.

include "mlir/IR/OpBase.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Fx_Dialect : Dialect {
  let name = "fx";
  let cppNamespace = "::fx";
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
}

class Fx_Type<string name, string word> : TypeDef<Fx_Dialect, name> { let mnemonic = word; }
class Fx_Attr<string name, string word> : AttrDef<Fx_Dialect, name> { let mnemonic = word; }
class Fx_Op<string word, list<Trait> traits = []> : Op<Fx_Dialect, word, traits # [Pure]>;

def Fx_Rounding : I32Enum<"Rounding", "", [I32EnumCase<"Down", 0, "down">, I32EnumCase<"Nearest", 1, "nearest">]> {
  let cppNamespace = "::fx";
}
def Fx_RoundingAttr : EnumAttr<Fx_Dialect, Fx_Rounding, "rounding"> { let assemblyFormat = "`<` $value `>`"; }

def Fx_Fixed : Fx_Type<"Fixed", "fixed"> {
  let parameters = (ins "unsigned":$width, "unsigned":$fraction);
  let assemblyFormat = "`<` $width `,` $fraction `>`";
}

def Fx_Q : Fx_Type<"Q", "q"> {
  let parameters = (ins "unsigned":$whole, "unsigned":$fraction, "bool":$is_signed);
  let assemblyFormat = "`<` params `>`";
}

def Fx_Box : Fx_Type<"Box", "box"> {
  let parameters = (ins "::mlir::Type":$content);
  let assemblyFormat = "`<` $content `>`";
}

def Fx_Token : Fx_Type<"Token", "token">;

def Fx_Secret : Fx_Type<"Secret", "secret"> {
  let parameters = (ins "unsigned":$key);
  let hasCustomAssemblyFormat = 1;
}

def Fx_Range : Fx_Attr<"Range", "range"> {
  let parameters = (ins "int64_t":$low, "int64_t":$high);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Fx_Mask : Fx_Attr<"Mask", "mask"> {
  let parameters = (ins "uint64_t":$bits, "int64_t":$step);
  let assemblyFormat = "`<` params `>`";
}

def Fx_Gain : Fx_Attr<"Gain", "gain"> {
  let parameters = (ins "double":$factor);
  let assemblyFormat = "`<` $factor `>`";
}

def Fx_Record : Fx_Type<"Record", "record"> {
  let parameters = (ins
    StringRefParameter<>:$name,
    ArrayRefParameter<"int64_t">:$sizes,
    ArrayRefParameter<"::mlir::Type">:$members,
    EnumParameter<Fx_Rounding>:$rounding,
    Fx_Range:$range,
    "::mlir::Attribute":$note,
    DefaultValuedParameter<"unsigned", "4">:$alignment,
    OptionalParameter<"::mlir::Type">:$tag);
  let assemblyFormat = [{
    `<` $name `,` `[` $sizes `]` `,` `(` $members `)` `,` $rounding `,` $range `,` $note
    (`align` $alignment^)? (`tag` $tag^)? `>`
  }];
}

def Fx_FixedLike : AnyTypeOf<[Fx_Fixed, RankedTensorOf<[Fx_Fixed]>]>;

class Fx_BinaryOp<string word, TypeConstraint type> : Fx_Op<word, [SameOperandsAndResultType]> {
  let arguments = (ins type:$lhs, type:$rhs);
  let results = (outs type:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` qualified(type($result))";
}

def Fx_AddOp : Fx_BinaryOp<"add", Fx_FixedLike>;
def Fx_MulOp : Fx_BinaryOp<"mul", Fx_Fixed>;
def Fx_MaxOp : Fx_BinaryOp<"max", Fx_Q>;
def Fx_MinOp : Fx_BinaryOp<"min", AnyTypeOf<[Fx_Fixed, Fx_Q, F32]>>;

class Fx_UnaryOp<string word, TypeConstraint type, dag attributes = (ins)> : Fx_Op<word, [SameOperandsAndResultType]> {
  let arguments = !con((ins type:$input), attributes);
  let results = (outs type:$result);
}

def Fx_DoubleOp : Fx_UnaryOp<"double", Fx_Fixed>;
def Fx_ClampOp : Fx_UnaryOp<"clamp", Fx_Fixed, (ins Fx_Range:$range)>;
def Fx_WholeOp : Fx_UnaryOp<"whole", Fx_Fixed, (ins Fx_RoundingAttr:$rounding)>;
def Fx_AmplifyOp : Fx_UnaryOp<"amplify", F32, (ins Fx_Gain:$gain)>;
def Fx_StepOp : Fx_UnaryOp<"step", Fx_Fixed, (ins Fx_Mask:$mask)>;
def Fx_TurnOp : Fx_UnaryOp<"turn", Fx_Fixed, (ins Fx_RoundingAttr:$rounding, UnitAttr:$back)>;
def Fx_FlipOp : Fx_UnaryOp<"flip", Fx_Box>;
def Fx_WaitOp : Fx_UnaryOp<"wait", Fx_Token>;

class Fx_CastOp<string word, TypeConstraint type> : Fx_Op<word> {
  let arguments = (ins type:$input);
  let results = (outs type:$result);
}

def Fx_RescaleOp : Fx_CastOp<"rescale", Fx_Fixed>;
def Fx_AnyOp : Fx_CastOp<"any", AnyType>;

def Fx_NoteOp : Fx_Op<"note"> {
  let arguments = (ins AnyType:$input, AnyAttr:$note);
  let results = (outs AnyType:$result);
}

def Fx_Short : Type<And<[Fx_Fixed.predicate, CPred<"::llvm::cast<::fx::FixedType>($_self).getWidth() == 16">]>>;
def Fx_SwapOp : Fx_UnaryOp<"swap", Fx_Short>;

def Fx_ToFloatOp : Fx_Op<"to_float"> {
  let arguments = (ins Fx_Fixed:$input);
  let results = (outs F32:$result);
}
