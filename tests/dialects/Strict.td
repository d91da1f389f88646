// Ops with the constraints and traits that the tests of the verifier break.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/RegionKindInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Strict_Dialect : Dialect {
  let name = "strict";
  let cppNamespace = "::strict";
  let useDefaultTypePrinterParser = 1;
}

class Strict_Op<string name, list<Trait> traits = []> : Op<Strict_Dialect, name, traits>;

def Strict_Box : TypeDef<Strict_Dialect, "Box"> {
  let mnemonic = "box";
  let parameters = (ins AnyFloat:$content, "unsigned":$count);
  let assemblyFormat = "`<` $content `,` $count `>`";
  let extraClassDeclaration = [{ bool isPair() const { return getCount() == 2; } }];
}

def Strict_Pair : Type<And<[Strict_Box.predicate, CPred<"::llvm::cast<BoxType>($_self).isPair()">]>, "pair">;

def Strict_PackOp : Strict_Op<"pack", [
    TypesMatchWith<"the box holds the items", "first", "box", "BoxType::get($_self.getContext(), $_self, 2)">,
    AllTypesMatch<["first", "second"]>]> {
  let arguments = (ins AnyFloat:$first, AnyType:$second);
  let results = (outs Strict_Pair:$box);
  let assemblyFormat = "$first `,` $second attr-dict `:` type($first)";
}

def Strict_Mode : I32EnumAttr<"Mode", "mode", [I32EnumAttrCase<"Fast", 1>, I32EnumAttrCase<"Safe", 4>]> {
  let cppNamespace = "::strict";
}

def Strict_TuneOp : Strict_Op<"tune", [
    PredOpTrait<"a fast op has no limit", CPred<"getMode() != Mode::Fast || !getLimit()">>]> {
  let arguments = (ins
    DefaultValuedAttr<Strict_Mode, "Mode::Safe">:$mode,
    OptionalAttr<ConfinedAttr<I32Attr, [IntMinValue<-2>, IntMaxValue<8>]>>:$limit,
    OptionalAttr<IntValidAlignment<I64Attr>>:$alignment,
    OptionalAttr<ConfinedAttr<DenseI64ArrayAttr, [DenseArrayStrictlySorted<DenseI64ArrayAttr>]>>:$axes,
    OptionalAttr<ConfinedAttr<I64ArrayAttr, [IntArrayNthElemInRange<1, 0, 3>]>>:$window,
    OptionalAttr<RankedF32ElementsAttr<[2]>>:$scales,
    OptionalAttr<TypeAttrOf<AnyTensor>>:$shape,
    OptionalAttr<SymbolRefAttr>:$target,
    ArrayProp<ConfinedProp<I64Prop, CPred<"$_self > -5">, "above -5">>:$steps);
}

def Strict_Odd : Type<And<[AnyInteger.predicate, CPred<"isOddEnough($_self)">]>, "odd integer">;

def Strict_GuessOp : Strict_Op<"guess", [NativeOpTrait<"Lucky">]> {
  let arguments = (ins Strict_Odd:$input);
  let hasVerifier = 1;
}

def Strict_SplitOp : Strict_Op<"split", [AttrSizedOperandSegments]> {
  let arguments = (ins Optional<I1>:$flag, VariadicOfVariadic<I32, "sizes">:$rows, DenseI32ArrayAttr:$sizes);
}

def Strict_EndOp : Strict_Op<"end", [Pure, Terminator, ParentOneOf<["ScopeOp", "::strict::LoopOp"]>]>;

def Strict_ScopeOp : Strict_Op<"scope", [IsolatedFromAbove, NoRegionArguments, AutomaticAllocationScope]> {
  let regions = (region SizedRegion<1>:$body);
}

def Strict_LoopOp : Strict_Op<"loop", [SingleBlockImplicitTerminator<"EndOp">, RecursiveMemoryEffects]> {
  let regions = (region AnyRegion:$body);
}

def Strict_GraphOp : Strict_Op<"graph", [GraphRegionNoTerminator, SymbolTable]> {
  let regions = (region AnyRegion:$body);
}

def Strict_NameOp : Strict_Op<"name", [Symbol, Pure]> {
  let arguments = (ins SymbolNameAttr:$sym_name);
}

def Strict_JumpOp : Strict_Op<"jump", [Pure, Terminator]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let successors = (successor Successor<CPred<"$_self->getNumArguments() < 2">, "narrow block">:$to);
}

def Strict_LeaveOp : Strict_Op<"leave", [Terminator]>;

def Strict_ConstantOp : Strict_Op<"constant", [Pure, ConstantLike]> {
  let arguments = (ins I32Attr:$value);
  let results = (outs I32);
}

// Its attribute is not its value.
def Strict_PowerOp : Strict_Op<"power", [Pure, ConstantLike]> {
  let arguments = (ins I64Attr:$exponent);
  let results = (outs I32);
}

def Strict_StoreOp : Strict_Op<"store", [NoMemoryEffect]> {
  let arguments = (ins Arg<AnyMemRef, "", [MemWrite]>:$buffer);
}
