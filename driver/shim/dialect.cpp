// A dialect whose ops are described by Rust. It knows no op: parsing, printing and verification call back.

#include "traits.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/ExtensibleDialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

struct DhParser {
  OpAsmParser &parser;
  OperationState &state;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<OpAsmParser::Argument> arguments;
};

// These two mirror the structs of the same names in src/ffi/dialect.rs.
struct DhOp {
  const void *declaration;
  MlirStringRef name;
  const MlirStringRef *attributes;
  size_t attributeCount;
  bool pure, commutative, terminator, constant, hasSyntax;
};

struct DhHooks {
  bool (*parse)(const void *declaration, DhParser *);
  void (*print)(const void *declaration, MlirOperation, OpAsmPrinter *);
  bool (*verify)(const void *declaration, MlirOperation);
  MlirAttribute (*parseAttribute)(MlirContext, MlirStringRef dialect, MlirStringRef text);
  void (*printAttribute)(MlirAttribute, MlirStringCallback, void *);
};

namespace {

struct NoEffects : MemoryEffectOpInterface::FallbackModel<NoEffects> {
  void getEffects(Operation *, SmallVectorImpl<MemoryEffects::EffectInstance> &) const {}
};

struct AlwaysInline : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final { return true; }
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final { return true; }
};

// The properties are one Attribute for each declared attribute, in order.
struct DeclaredOp final : OperationName::Impl {
  DeclaredOp(Dialect *dialect, DhOp op, DhHooks hooks)
      : Impl(unwrap(op.name), dialect, TypeID::getFromOpaquePointer(op.declaration), {}), op(op), hooks(hooks) {
    if (op.pure)
      interfaceMap.insertModels<NoEffects>();
  }

  DhOp op;
  DhHooks hooks;

  MutableArrayRef<Attribute> slots(OpaqueProperties storage) { return {storage.as<Attribute *>(), op.attributeCount}; }
  Attribute *slot(OpaqueProperties storage, StringRef wanted) {
    auto found = llvm::find(attributeNames, wanted);
    return found == attributeNames.end() ? nullptr : &slots(storage)[found - attributeNames.begin()];
  }

  bool hasTrait(TypeID id) final {
    return (op.terminator && terminatorTrait.is(id)) ||
           (op.commutative && commutativeTrait.is(id)) ||
           (op.constant && constantTrait.is(id));
  }
  LogicalResult foldHook(Operation *self, ArrayRef<Attribute>, SmallVectorImpl<OpFoldResult> &results) final {
    if (op.constant)
      results.push_back(slots(self->getPropertiesStorage()).front());
    return success(op.constant);
  }
  OperationName::ParseAssemblyFn getParseAssemblyFn() final {
    return [this](OpAsmParser &parser, OperationState &state) -> ParseResult {
      if (!op.hasSyntax)
        return parser.emitError(parser.getNameLoc(), "has no custom syntax; write it in generic form");
      DhParser progress{parser, state, {}, {}};
      return success(hooks.parse(op.declaration, &progress));
    };
  }
  void printAssembly(Operation *self, OpAsmPrinter &printer, StringRef) final {
    if (!op.hasSyntax)
      return printer.printGenericOp(self);
    printer << name.getValue();
    hooks.print(op.declaration, wrap(self), &printer);
  }
  LogicalResult verifyInvariants(Operation *self) final { return success(hooks.verify(op.declaration, wrap(self))); }

  std::optional<Attribute> getInherentAttr(Operation *self, StringRef wanted) final {
    Attribute *found = slot(self->getPropertiesStorage(), wanted);
    return found ? std::optional(*found) : std::nullopt;
  }
  void setInherentAttr(Operation *self, StringAttr wanted, Attribute value) final {
    if (Attribute *found = slot(self->getPropertiesStorage(), wanted))
      *found = value;
  }
  void populateInherentAttrs(Operation *self, NamedAttrList &list) final {
    for (auto [key, value] : llvm::zip(attributeNames, slots(self->getPropertiesStorage())))
      if (value)
        list.append(key, value);
  }
  LogicalResult setPropertiesFromAttr(OperationName, OpaqueProperties storage, Attribute given,
                                      function_ref<InFlightDiagnostic()> emitError) final {
    auto entries = dyn_cast_or_null<DictionaryAttr>(given);
    if (!entries)
      return emitError() << "expected a dictionary";
    for (NamedAttribute entry : entries) {
      Attribute *found = slot(storage, entry.getName());
      if (!found)
        return emitError() << "unknown attribute " << entry.getName();
      *found = entry.getValue();
    }
    return success();
  }
  Attribute getPropertiesAsAttr(Operation *self) final {
    NamedAttrList list;
    populateInherentAttrs(self, list);
    return list.empty() ? Attribute() : list.getDictionary(self->getContext());
  }
  int getOpPropertyByteSize() final { return op.attributeCount * sizeof(Attribute); }
  void initProperties(OperationName, OpaqueProperties storage, OpaqueProperties from) final {
    if (from)
      copyProperties(storage, from);
    else
      llvm::fill(slots(storage), Attribute());
  }
  void copyProperties(OpaqueProperties to, OpaqueProperties from) final { llvm::copy(slots(from), slots(to).begin()); }
  bool compareProperties(OpaqueProperties a, OpaqueProperties b) final { return llvm::equal(slots(a), slots(b)); }
  llvm::hash_code hashProperties(OpaqueProperties storage) final { return llvm::hash_combine_range(slots(storage)); }

  void getCanonicalizationPatterns(RewritePatternSet &, MLIRContext *) final {}
  void populateDefaultAttrs(const OperationName &, NamedAttrList &) final {}
  void populateDefaultProperties(OperationName, OpaqueProperties) final {}
  void deleteProperties(OpaqueProperties) final {}
  LogicalResult verifyRegionInvariants(Operation *) final { return success(); }
  LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &, function_ref<InFlightDiagnostic()>) final {
    return success();
  }
};

// Each dialect has one class of attributes. Its parameters are other attributes, which Rust gives a meaning.
constexpr StringLiteral attributeClass = "downhaul_declared";

// The dialect's types are kept as their text, with runs of white space as one space.
struct DeclaredDialect final : ExtensibleDialect {
  DeclaredDialect(StringRef name, MLIRContext *context, TypeID id, DhHooks hooks)
      : ExtensibleDialect(name, context, id), hooks(hooks) {
    addInterfaces<AlwaysInline>();
    registerDynamicAttr(DynamicAttrDefinition::get(attributeClass, this, [](auto, auto) { return success(); }));
  }

  DhHooks hooks;

  static std::string text(DialectAsmParser &parser) {
    SmallVector<StringRef> words;
    llvm::SplitString(parser.getFullSymbolSpec(), words);
    return llvm::join(words, " ");
  }
  StringAttr prefix() const { return StringAttr::get(getContext(), getNamespace()); }
  Attribute parseAttribute(DialectAsmParser &parser, Type) const final {
    std::string body = text(parser);
    Attribute typed = unwrap(hooks.parseAttribute(wrap(getContext()), wrap(getNamespace()), wrap(StringRef(body))));
    // Rust takes only UTF-8.
    return typed ? typed : OpaqueAttr::get(prefix(), body, NoneType::get(getContext()));
  }
  void printAttribute(Attribute attribute, DialectAsmPrinter &printer) const final {
    auto write = [](MlirStringRef piece, void *out) { *static_cast<raw_ostream *>(out) << unwrap(piece); };
    hooks.printAttribute(wrap(attribute), write, &printer.getStream());
  }
  Type parseType(DialectAsmParser &parser) const final { return OpaqueType::get(prefix(), text(parser)); }
};

// 1: parsed, 0: absent, -1: malformed, and reported.
int outcome(OptionalParseResult result) { return !result.has_value() ? 0 : succeeded(*result) ? 1 : -1; }

} // namespace

extern "C" {

// `identity`, `name` and everything that `ops` points at must live for ever.
void dh_dialect_register(MlirContext context, const void *identity, MlirStringRef name, const DhOp *ops,
                         size_t opCount, DhHooks hooks) {
  TypeID id = TypeID::getFromOpaquePointer(identity);
  DialectRegistry registry;
  registry.insert(id, unwrap(name), [=](MLIRContext *into) {
    return into->getOrLoadDialect(unwrap(name), id, [&] {
      auto dialect = std::make_unique<DeclaredDialect>(unwrap(name), into, id, hooks);
      for (const DhOp &op : ArrayRef(ops, opCount)) {
        SmallVector<StringRef> attributes;
        for (MlirStringRef attribute : ArrayRef(op.attributes, op.attributeCount))
          attributes.push_back(unwrap(attribute));
        RegisteredOperationName::insert(std::make_unique<DeclaredOp>(dialect.get(), op, hooks), attributes);
      }
      return dialect;
    });
  });
  unwrap(context)->appendDialectRegistry(registry);
}

bool dh_dialect_exists(MlirContext context, MlirStringRef name) {
  return llvm::is_contained(unwrap(context)->getAvailableDialects(), unwrap(name));
}

// Null unless the dialect is a declared one.
MlirAttribute dh_declared_attribute(MlirContext context, MlirStringRef dialect, const MlirAttribute *parameters,
                                    size_t count) {
  auto *owner = dyn_cast_or_null<ExtensibleDialect>(unwrap(context)->getOrLoadDialect(unwrap(dialect)));
  DynamicAttrDefinition *definition = owner ? owner->lookupAttrDefinition(attributeClass) : nullptr;
  if (!definition)
    return {};
  return wrap(Attribute(DynamicAttr::get(definition, {reinterpret_cast<const Attribute *>(parameters), count})));
}

// Null for any other attribute. The context owns the parameters.
const MlirAttribute *dh_declared_parameters(MlirAttribute attribute, MlirStringRef *dialect, size_t *count) {
  auto dynamic = dyn_cast_or_null<DynamicAttr>(unwrap(attribute));
  if (!dynamic || dynamic.getAttrDef()->getName() != attributeClass)
    return nullptr;
  *dialect = wrap(dynamic.getDialect().getNamespace());
  *count = dynamic.getParams().size();
  return reinterpret_cast<const MlirAttribute *>(dynamic.getParams().data());
}

MlirLocation dh_parser_location(DhParser *p) { return wrap(p->state.location); }
const char *dh_parser_position(DhParser *p) { return p->parser.getCurrentLocation().getPointer(); }
void dh_parser_error(DhParser *p, MlirStringRef message) {
  p->parser.emitError(p->parser.getCurrentLocation(), unwrap(message));
}

bool dh_parser_token(DhParser *p, MlirStringRef token) {
  using Step = ParseResult (AsmParser::*)();
  static const std::pair<StringRef, Step> punctuation[] = {
      {",", &AsmParser::parseOptionalComma},   {":", &AsmParser::parseOptionalColon},
      {"=", &AsmParser::parseOptionalEqual},   {"->", &AsmParser::parseOptionalArrow},
      {"(", &AsmParser::parseOptionalLParen},  {")", &AsmParser::parseOptionalRParen},
      {"[", &AsmParser::parseOptionalLSquare}, {"]", &AsmParser::parseOptionalRSquare},
      {"{", &AsmParser::parseOptionalLBrace},  {"}", &AsmParser::parseOptionalRBrace},
      {"<", &AsmParser::parseOptionalLess},    {">", &AsmParser::parseOptionalGreater},
      {"?", &AsmParser::parseOptionalQuestion}, {"*", &AsmParser::parseOptionalStar},
      {"+", &AsmParser::parseOptionalPlus}};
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

MlirAttribute dh_parser_attribute(DhParser *p) {
  Attribute attribute;
  return wrap(succeeded(p->parser.parseAttribute(attribute)) ? attribute : Attribute());
}

MlirType dh_parser_type(DhParser *p) {
  Type type;
  return wrap(succeeded(p->parser.parseType(type)) ? type : Type());
}

int dh_parser_operand(DhParser *p) {
  OpAsmParser::UnresolvedOperand operand;
  int result = outcome(p->parser.parseOptionalOperand(operand));
  if (result > 0)
    p->operands.push_back(operand);
  return result;
}

bool dh_parser_argument(DhParser *p, bool typed) {
  return succeeded(p->parser.parseArgument(p->arguments.emplace_back(), typed));
}

void dh_parser_type_argument(DhParser *p, size_t index, MlirType type) { p->arguments[index].type = unwrap(type); }

bool dh_parser_region(DhParser *p, const size_t *order, size_t count) {
  SmallVector<OpAsmParser::Argument> arguments;
  for (size_t index : ArrayRef(order, count))
    arguments.push_back(p->arguments[index]);
  return succeeded(p->parser.parseRegion(*p->state.addRegion(), arguments));
}

MlirRegion dh_parser_empty_region(DhParser *p) { return wrap(p->state.addRegion()); }
bool dh_parser_attributes(DhParser *p) { return succeeded(p->parser.parseOptionalAttrDict(p->state.attributes)); }
void dh_parser_set_attribute(DhParser *p, MlirStringRef name, MlirAttribute value) {
  p->state.attributes.set(unwrap(name), unwrap(value));
}
void dh_parser_add_result(DhParser *p, MlirType type) { p->state.addTypes(unwrap(type)); }
bool dh_parser_resolve(DhParser *p, size_t index, MlirType type) {
  return succeeded(p->parser.resolveOperand(p->operands[index], unwrap(type), p->state.operands));
}

void dh_print_text(OpAsmPrinter *p, MlirStringRef text) { *p << unwrap(text); }
void dh_print_value(OpAsmPrinter *p, MlirValue value) { *p << unwrap(value); }
void dh_print_type(OpAsmPrinter *p, MlirType type) { *p << unwrap(type); }
void dh_print_attribute(OpAsmPrinter *p, MlirAttribute attribute) { *p << unwrap(attribute); }
void dh_print_symbol(OpAsmPrinter *p, MlirStringRef name) { p->printSymbolName(unwrap(name)); }
void dh_print_signature(OpAsmPrinter *p, MlirOperation op) { p->printFunctionalType(unwrap(op)); }
void dh_print_argument(OpAsmPrinter *p, MlirValue value) { p->printRegionArgument(cast<BlockArgument>(unwrap(value))); }
void dh_print_region(OpAsmPrinter *p, MlirRegion region, bool arguments) { p->printRegion(*unwrap(region), arguments); }
void dh_print_newline(OpAsmPrinter *p) { p->printNewline(); }
void dh_print_attributes(OpAsmPrinter *p, MlirOperation op, const MlirStringRef *elided, size_t count) {
  SmallVector<StringRef> names;
  for (MlirStringRef name : ArrayRef(elided, count))
    names.push_back(unwrap(name));
  p->printOptionalAttrDict(unwrap(op)->getAttrDictionary().getValue(), names);
}
}
