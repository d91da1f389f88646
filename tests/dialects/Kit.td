// A dialect with every part of the declarative assembly format. mlir-tblgen accepts it, and its C++ compiles.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/BuiltinTypeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def Kit_Dialect : Dialect {
  let name = "kit";
  let cppNamespace = "::mlir::kit";
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
}

// Enums.

def Kit_Warm : I8BitEnumCaseBit<"warm", 0>;
def Kit_Dry : I8BitEnumCaseBit<"dry", 1>;

let cppNamespace = "::mlir::kit" in {
  def Kit_Round : I32EnumAttr<"Round", "", [
    I32EnumAttrCase<"Down", 0, "down">, I32EnumAttrCase<"Up", 1, "up">, I32EnumAttrCase<"ToEven", 5, "to even">]>;
  def Kit_Access : I32BitEnumAttr<"Access", "access", [
    I32BitEnumAttrCaseNone<"none">, I32BitEnumAttrCaseBit<"read", 0>, I32BitEnumAttrCaseBit<"write", 1>]>;
  def Kit_Side : I32Enum<"Side", "side", [I32EnumCase<"Left", 0, "left">, I32EnumCase<"Right", 1, "right">]>;
  def Kit_Weather : I8BitEnum<"Weather", "weather", [
      I8BitEnumCaseNone<"none">, Kit_Warm, Kit_Dry, I8BitEnumCaseBit<"windy", 7>,
      BitEnumCaseGroup<"fair", [Kit_Warm, Kit_Dry]>]> {
    let separator = ", ";
    let printBitEnumPrimaryGroups = 1;
  }
}

def Kit_SideAttr : EnumAttr<Kit_Dialect, Kit_Side, "side">;
def Kit_WeatherAttr : EnumAttr<Kit_Dialect, Kit_Weather, "weather"> { let assemblyFormat = "`<` $value `>`"; }

// Types and attributes.

class Kit_Type<string name, string word, list<Trait> traits = []> : TypeDef<Kit_Dialect, name, traits> {
  let mnemonic = word;
}
class Kit_Attr<string name, string word, list<Trait> traits = []> : AttrDef<Kit_Dialect, name, traits> {
  let mnemonic = word;
}

def Kit_Token : Kit_Type<"Token", "token">;
def Kit_Fixed : Kit_Type<"Fixed", "fixed", [MemRefElementTypeInterface]> {
  let parameters = (ins "uint16_t":$width, DefaultValuedParameter<"int64_t", "-1">:$scale);
  let assemblyFormat = "`<` $width (`,` $scale^)? `>`";
}
def Kit_Box : Kit_Type<"Box", "box"> {
  let parameters = (ins "::mlir::Type":$content, OptionalParameter<"::mlir::Attribute">:$tag);
  let assemblyFormat = "`<` $content (`tag` $tag^)? `>`";
}
def Kit_Grid : Kit_Type<"Grid", "grid"> {
  let parameters = (ins OptionalArrayRefParameter<"int64_t">:$sizes, Kit_Fixed:$cell);
  let assemblyFormat = "`<` `[` (`]`) : ($sizes^ `]`)? `of` $cell `>`";
}
def Kit_Pair : Kit_Type<"Pair", "pair"> {
  let parameters = (ins "FixedType":$first, "bool":$ordered, ArrayRefParameter<"::mlir::Type">:$rest);
  let assemblyFormat = "`<` qualified($first) `->` $ordered `+` $rest `>`";
}

def Kit_Range : Kit_Attr<"Range", "range"> {
  let parameters = (ins "int64_t":$low, "uint64_t":$high, DefaultValuedParameter<"bool", "false">:$open,
                        OptionalParameter<"std::optional<int>">:$step);
  let assemblyFormat = "`<` struct(params) `>`";
}
def Kit_Note : Kit_Attr<"Note", "note"> {
  let parameters = (ins StringRefParameter<>:$text, "::mlir::ArrayAttr":$weights, EnumParameter<Kit_Side>:$side);
  let assemblyFormat = "`<` params `>`";
}
def Kit_Limits : Kit_Attr<"Limits", "limits"> {
  let parameters = (ins Kit_Range:$range, OptionalParameter<"::mlir::StringAttr">:$unit,
                        DefaultValuedParameter<"Side", "Side::Right">:$side);
  let assemblyFormat = "`<` $range `with` `{` struct($unit, $side) `}` `>`";
}
def Kit_Count : Kit_Attr<"Count", "count", [TypedAttrInterface]> {
  let parameters = (ins "unsigned":$value, AttributeSelfTypeParameter<"">:$type);
  let assemblyFormat = "`<` $value `>`";
}

// Ops.

class Kit_Op<string name, list<Trait> traits = []> : Op<Kit_Dialect, name, traits>;

def Kit_YieldOp : Kit_Op<"yield", [Terminator]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}
def Kit_GroupsOp : Kit_Op<"groups", [AttrSizedOperandSegments, AttrSizedResultSegments]> {
  let arguments = (ins Variadic<Index>:$sizes, Optional<AnyType>:$start, Variadic<AnyType>:$rest);
  let results = (outs Optional<AnyType>:$status, Variadic<AnyType>:$values);
  let assemblyFormat = [{
    `[` $sizes `]` (`from` $start^ `:` type($start)) : (`fresh`)? `(` $rest `)` attr-dict-with-keyword
    `:` functional-type($rest, $values) (`,` type($status)^)?
  }];
}
def Kit_AllOp : Kit_Op<"all", [AttrSizedOperandSegments]> {
  let arguments = (ins Optional<AnyType>:$first, Variadic<AnyType>:$rest);
  let results = (outs Variadic<AnyType>:$values);
  let assemblyFormat = "`(` operands `)` attr-dict `:` functional-type(operands, results)";
}
def Kit_ListsOp : Kit_Op<"lists"> {
  let arguments = (ins VariadicOfVariadic<AnyType, "lengths">:$lists, DenseI32ArrayAttr:$lengths);
  let assemblyFormat = "`<` $lists `:` type($lists) `>` attr-dict";
}
def Kit_ClausesOp : Kit_Op<"clauses", [AttrSizedOperandSegments]> {
  let arguments = (ins Optional<I1>:$when, Variadic<AnyType>:$uses, UnitAttr:$eager, OptionalAttr<I64Attr>:$chunk,
                       DefaultValuedAttr<Kit_Round, "Round::Up">:$round);
  let assemblyFormat = [{
    oilist(`if` `(` $when `)` | `uses` `(` $uses `:` type($uses) `)` | `eager` $eager | `chunk` `=` $chunk | `round` $round)
    attr-dict
  }];
}
def Kit_ValuesOp : Kit_Op<"values"> {
  let arguments = (ins SymbolNameAttr:$name, FlatSymbolRefAttr:$callee, I8Attr:$small, F32Attr:$real, BoolAttr:$truth,
                       StrAttr:$text, TypeAttr:$kind, DenseI64ArrayAttr:$dims, DenseF32ArrayAttr:$weights,
                       ArrayAttr:$items, AnyAttr:$anything, Kit_Access:$access, Kit_Round:$round);
  let assemblyFormat = [{
    $name `=` $callee `,` $small `,` $real `,` $truth `,` $text `,` $kind `,` $dims `*` $weights `+` $items `,` $anything
    `\n` $access ` ` `` $round attr-dict
  }];
}
def Kit_OwnOp : Kit_Op<"own"> {
  let arguments = (ins Kit_Fixed:$stripped, Kit_Grid:$whole, Kit_Token:$token, Kit_Range:$range, Kit_Note:$note,
                       Kit_SideAttr:$side, DefaultValuedAttr<Kit_WeatherAttr, "Weather::none">:$weather,
                       OptionalAttr<Kit_Limits>:$limits);
  let assemblyFormat = [{
    $stripped `,` $whole `after` $token $range qualified($note) $side (`weather` `` $weather^)? (`limits` $limits^)? attr-dict
    `:` type($stripped) `,` qualified(type($whole))
  }];
}
def Kit_FlagsOp : Kit_Op<"flags"> {
  let arguments = (ins UnitAttr:$inPlace, UnitAttr:$slow, OptionalAttr<StrAttr>:$label,
                       DefaultValuedAttr<I32Attr, "4">:$width, DefaultValuedAttr<DenseI64ArrayAttr, "{1, 1}">:$strides,
                       DefaultValuedOptionalAttr<BoolAttr, "true">:$cached);
  let assemblyFormat = "(`in_place` $inPlace^)? (`fast`) : (`slow` $slow^)? ($label^)? (`width` $width^)? attr-dict";
}
def Kit_PropertiesOp : Kit_Op<"properties"> {
  let arguments = (ins I64Prop:$count, StringProp:$text, DefaultValuedProp<BoolProp, "true">:$truth, UnitProp:$flag,
                       ArrayProp<I32Prop>:$items, IntArrayProp<I32Prop>:$dims, OptionalProp<I64Prop>:$limit,
                       OptionalProp<StringProp, 0>:$label, EnumProp<Kit_Side>:$side,
                       NamedEnumProp<Kit_Weather, "weather">:$weather, I32Prop:$hidden, OptionalAttr<I32Attr>:$extra);
  let assemblyFormat = [{
    $count `,` $text (`truth` $truth^)? (`flag` $flag^)? $items $dims (`limit` $limit^)? `label` $label $side $weather
    prop-dict attr-dict
  }];
}
def Kit_RegionsOp : Kit_Op<"regions"> {
  let regions = (region AnyRegion:$body, AnyRegion:$otherwise, VariadicRegion<AnyRegion>:$cases);
  let assemblyFormat = "$body (`else` $otherwise^)? (`cases` $cases^)? attr-dict-with-keyword";
}
def Kit_ScopeOp : Kit_Op<"scope", [SingleBlockImplicitTerminator<"DoneOp">]> {
  let regions = (region SizedRegion<1>:$first, SizedRegion<1>:$second);
  let assemblyFormat = "regions attr-dict-with-keyword";
}
def Kit_DoneOp : Kit_Op<"done", [Terminator]> { let assemblyFormat = "attr-dict"; }
def Kit_BranchOp : Kit_Op<"branch", [Terminator]> {
  let successors = (successor AnySuccessor:$usual, VariadicSuccessor<AnySuccessor>:$others);
  let assemblyFormat = "$usual `[` $others `]` attr-dict";
}
def Kit_SameOp : Kit_Op<"same", [SameOperandsAndResultType]> {
  let arguments = (ins AnyType:$first, Variadic<AnyType>:$rest);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$first `(` $rest `)` attr-dict `:` type($result)";
}
def Kit_ConstantOp : Kit_Op<"constant", [AllTypesMatch<["value", "result"]>]> {
  let arguments = (ins TypedAttrInterface:$value);
  let results = (outs AnyType:$result);
  let assemblyFormat = "attr-dict $value";
}
def Kit_ElementOp : Kit_Op<"element", [
    TypesMatchWith<"the result is an element", "whole", "result", "::llvm::cast<::mlir::ShapedType>($_self).getElementType()">]> {
  let arguments = (ins AnyShaped:$whole, Index:$position);
  let results = (outs AnyType:$result, I1:$found);
  let assemblyFormat = "$whole `[` $position `]` attr-dict `:` type($whole)";
}

// MLIR's own printer loses something of these, or writes what it cannot read.

def Kit_HiddenOp : Kit_Op<"hidden", [AttrSizedOperandSegments]> {
  let arguments = (ins OptionalAttr<I32Attr>:$anchor, OptionalAttr<I32Attr>:$along, Optional<Index>:$first, Optional<Index>:$second);
  let assemblyFormat = "`(` (`at` $anchor^ `,` $along)? `)` (`,` $first^)? (`,` $second^)? attr-dict";
}
def Kit_OpenOp : Kit_Op<"open"> {
  let arguments = (ins Variadic<Index>:$values, OptionalAttr<StrAttr>:$label);
  let assemblyFormat = "attr-dict $values ($label^)?";
}
