// MLIR's parser and printer, for the custom syntax that Rust reads and writes.

#include "hooks.h"

namespace {

// 1: parsed, 0: absent, -1: malformed, and reported.
int outcome(OptionalParseResult result) { return !result.has_value() ? 0 : succeeded(*result) ? 1 : -1; }

OpAsmPrinter &ofOp(AsmPrinter *printer) { return *static_cast<OpAsmPrinter *>(printer); }

} // namespace

extern "C" {

MlirContext dh_parser_context(DhParser *p) { return wrap(p->parser.getContext()); }
const char *dh_parser_position(DhParser *p) { return p->parser.getCurrentLocation().getPointer(); }
void dh_parser_error(DhParser *p, const char *position, MlirStringRef message) {
  p->parser.emitError(SMLoc::getFromPointer(position), unwrap(message));
}

bool dh_parser_token(DhParser *p, MlirStringRef token) {
  using Step = ParseResult (AsmParser::*)();
  static const std::pair<StringRef, Step> punctuation[] = {
      {",", &AsmParser::parseOptionalComma},    {":", &AsmParser::parseOptionalColon},
      {"=", &AsmParser::parseOptionalEqual},    {"->", &AsmParser::parseOptionalArrow},
      {"(", &AsmParser::parseOptionalLParen},   {")", &AsmParser::parseOptionalRParen},
      {"[", &AsmParser::parseOptionalLSquare},  {"]", &AsmParser::parseOptionalRSquare},
      {"{", &AsmParser::parseOptionalLBrace},   {"}", &AsmParser::parseOptionalRBrace},
      {"<", &AsmParser::parseOptionalLess},     {">", &AsmParser::parseOptionalGreater},
      {"?", &AsmParser::parseOptionalQuestion}, {"*", &AsmParser::parseOptionalStar},
      {"+", &AsmParser::parseOptionalPlus},     {"-", &AsmParser::parseOptionalMinus},
      {"/", &AsmParser::parseOptionalSlash},    {"|", &AsmParser::parseOptionalVerticalBar},
      {"...", &AsmParser::parseOptionalEllipsis}};
  for (auto [text, step] : punctuation)
    if (text == unwrap(token))
      return succeeded((p->parser.*step)());
  return succeeded(p->parser.parseOptionalKeyword(unwrap(token)));
}

MlirStringRef dh_parser_keyword(DhParser *p) {
  StringRef keyword;
  (void)p->parser.parseOptionalKeyword(&keyword);
  return wrap(keyword);
}

int dh_parser_integer(DhParser *p, int64_t *value) { return outcome(p->parser.parseOptionalDecimalInteger(*value)); }

// The two halves of 128 bits. It may be hexadecimal, and a larger one is saturated.
int dh_parser_wide_integer(DhParser *p, uint64_t *halves) {
  APInt value;
  int result = outcome(p->parser.parseOptionalInteger(value));
  value = value.getBitWidth() > 128 ? value.truncSSat(128) : value.sext(128);
  llvm::copy(ArrayRef(value.getRawData(), 2), halves);
  return result;
}

MlirAttribute dh_parser_string(DhParser *p) {
  std::string text;
  bool found = succeeded(p->parser.parseOptionalString(&text));
  return wrap(found ? Attribute(StringAttr::get(p->parser.getContext(), text)) : Attribute());
}

MlirAttribute dh_parser_symbol(DhParser *p) {
  StringAttr name;
  (void)p->parser.parseOptionalSymbolName(name);
  return wrap(Attribute(name));
}

// `type` may be null.
MlirAttribute dh_parser_attribute(DhParser *p, MlirType type) {
  Attribute attribute;
  return wrap(succeeded(p->parser.parseAttribute(attribute, unwrap(type))) ? attribute : Attribute());
}

int dh_parser_optional_attribute(DhParser *p, MlirType type, MlirAttribute *found) {
  Attribute attribute;
  int result = outcome(p->parser.parseOptionalAttribute(attribute, unwrap(type)));
  *found = wrap(attribute);
  return result;
}

MlirType dh_parser_type(DhParser *p) {
  Type type;
  return wrap(succeeded(p->parser.parseType(type)) ? type : Type());
}

int dh_parser_optional_type(DhParser *p, MlirType *found) {
  Type type;
  int result = outcome(p->parser.parseOptionalType(type));
  *found = wrap(type);
  return result;
}

// `[1, 2]`, as `array<ELEMENT: 1, 2>`.
MlirAttribute dh_parser_dense_array(DhParser *p, MlirType element) {
  Type type = unwrap(element);
  auto parse = type.isF32()         ? DenseF32ArrayAttr::parse
               : type.isF64()       ? DenseF64ArrayAttr::parse
               : type.isInteger(1)  ? DenseBoolArrayAttr::parse
               : type.isInteger(8)  ? DenseI8ArrayAttr::parse
               : type.isInteger(16) ? DenseI16ArrayAttr::parse
               : type.isInteger(32) ? DenseI32ArrayAttr::parse
                                    : DenseI64ArrayAttr::parse;
  return wrap(parse(p->parser, Type()));
}

// The rest of the parser's functions are only for ops.

MlirLocation dh_parser_location(DhParser *p) { return wrap(p->state->location); }
const char *dh_parser_name_position(DhParser *p) { return p->parser.getNameLoc().getPointer(); }

int dh_parser_operand(DhParser *p) {
  OpAsmParser::UnresolvedOperand operand;
  int result = outcome(p->ofOp->parseOptionalOperand(operand));
  if (result > 0)
    p->operands.push_back(operand);
  return result;
}

bool dh_parser_argument(DhParser *p, bool typed) {
  return succeeded(p->ofOp->parseArgument(p->arguments.emplace_back(), typed));
}

void dh_parser_type_argument(DhParser *p, size_t index, MlirType type) { p->arguments[index].type = unwrap(type); }

MlirRegion dh_parser_new_region(DhParser *p) { return wrap(p->regions.emplace_back(std::make_unique<Region>()).get()); }

bool dh_parser_region(DhParser *p, MlirRegion region, const size_t *order, size_t count) {
  SmallVector<OpAsmParser::Argument> arguments;
  for (size_t index : ArrayRef(order, count))
    arguments.push_back(p->arguments[index]);
  return succeeded(p->ofOp->parseRegion(*unwrap(region), arguments));
}

int dh_parser_successor(DhParser *p, MlirBlock *found) {
  Block *block = nullptr;
  int result = outcome(p->ofOp->parseOptionalSuccessor(block));
  *found = wrap(block);
  return result;
}

bool dh_parser_attributes(DhParser *p) { return succeeded(p->parser.parseOptionalAttrDict(p->state->attributes)); }
MlirAttribute dh_parser_get_attribute(DhParser *p, MlirStringRef name) {
  return wrap(p->state->attributes.get(unwrap(name)));
}
void dh_parser_set_attribute(DhParser *p, MlirStringRef name, MlirAttribute value) {
  p->state->attributes.set(unwrap(name), unwrap(value));
}
void dh_parser_add_result(DhParser *p, MlirType type) { p->state->addTypes(unwrap(type)); }
void dh_parser_add_region(DhParser *p, MlirRegion region) { p->state->addRegion()->takeBody(*unwrap(region)); }
void dh_parser_add_successor(DhParser *p, MlirBlock block) { p->state->addSuccessors(unwrap(block)); }
bool dh_parser_resolve(DhParser *p, size_t index, MlirType type) {
  return succeeded(p->ofOp->resolveOperand(p->operands[index], unwrap(type), p->state->operands));
}

void dh_print_text(AsmPrinter *p, MlirStringRef text) { *p << unwrap(text); }
void dh_print_type(AsmPrinter *p, MlirType type) { *p << unwrap(type); }
void dh_print_attribute(AsmPrinter *p, MlirAttribute attribute) { *p << unwrap(attribute); }
void dh_print_without_type(AsmPrinter *p, MlirAttribute attribute) { p->printAttributeWithoutType(unwrap(attribute)); }

// The rest of the printer's functions are only for ops.

void dh_print_value(AsmPrinter *p, MlirValue value) { ofOp(p) << unwrap(value); }
void dh_print_argument(AsmPrinter *p, MlirValue value) { ofOp(p).printRegionArgument(cast<BlockArgument>(unwrap(value))); }
void dh_print_successor(AsmPrinter *p, MlirBlock block) { ofOp(p).printSuccessor(unwrap(block)); }
void dh_print_newline(AsmPrinter *p) { ofOp(p).printNewline(); }
void dh_print_region(AsmPrinter *p, MlirRegion region, bool arguments, bool terminators, bool emptyBlock) {
  ofOp(p).printRegion(*unwrap(region), arguments, terminators, emptyBlock);
}
void dh_print_attributes(AsmPrinter *p, MlirOperation op, const MlirStringRef *elided, size_t count) {
  SmallVector<StringRef> names;
  for (MlirStringRef name : ArrayRef(elided, count))
    names.push_back(unwrap(name));
  ofOp(p).printOptionalAttrDict(unwrap(op)->getAttrDictionary().getValue(), names);
}
}
