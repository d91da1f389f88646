// A dialect that Rust describes. It knows no op, type or attribute: parsing, printing and verification call back.

#include "declared_op.h"
#include "definitions.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/ExtensibleDialect.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"

namespace {

struct AlwaysInline : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final { return true; }
  // Only C++ could say what an op that leaves a function returns.
  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const final {
    return !terminatorTrait.on(op) || op->getNumSuccessors() != 0 || !isa<CallableOpInterface>(op->getParentOp());
  }
  // A branch stays as it is.
  void handleTerminator(Operation *, Block *) const final {}
};

// The class of the attributes that have no definition. Its parameters are other attributes, which Rust gives a meaning.
constexpr StringLiteral attributeClass = "downhaul_declared";

struct DeclaredDialect final : ExtensibleDialect {
  DeclaredDialect(MLIRContext *context, DhDialect dialect, DhHooks hooks)
      : ExtensibleDialect(unwrap(dialect.name), context, TypeID::getFromOpaquePointer(dialect.dialect)),
        identity(dialect.dialect), hooks(hooks) {
    addInterfaces<AlwaysInline>();
    registerDynamicAttr(DynamicAttrDefinition::get(attributeClass, this, [](auto, auto) { return success(); }));
    for (const DhDefinition &definition : ArrayRef(dialect.definitions, dialect.definitionCount))
      add(definition);
    for (const DhOp &op : ArrayRef(dialect.ops, dialect.opCount)) {
      SmallVector<StringRef> attributes;
      for (MlirStringRef attribute : ArrayRef(op.attributes, op.attributeCount))
        attributes.push_back(unwrap(attribute));
      RegisteredOperationName::insert(std::make_unique<DeclaredOp>(this, op, hooks), attributes);
    }
  }

  const void *identity;
  DhHooks hooks;

  void add(const DhDefinition &definition) {
    TypeID id = TypeID::getFromOpaquePointer(definition.definition);
    detail::InterfaceMap interfaces;
    if (definition.hasOwnType)
      interfaces.insertModels<HasOwnType>();
    if (definition.inMemrefs)
      interfaces.insertModels<InMemrefs>();
    if (definition.inVectors)
      interfaces.insertModels<InVectors>();
    if (definition.isType) {
      addType(id, DefinedType::describe(*this, std::move(interfaces), definition));
      detail::TypeUniquer::registerType<DefinedType>(getContext(), id);
    } else {
      addAttribute(id, DefinedAttr::describe(*this, std::move(interfaces), definition));
      detail::AttributeUniquer::registerAttribute<DefinedAttr>(getContext(), id);
    }
  }

  Attribute parse(DialectAsmParser &parser, bool isType, Type own) const {
    DhParser progress{parser};
    return unwrap(hooks.parseSymbol(identity, &progress, wrap(parser.getFullSymbolSpec()), isType, wrap(own)));
  }
  Attribute parseAttribute(DialectAsmParser &parser, Type own) const final { return parse(parser, false, own); }
  Type parseType(DialectAsmParser &parser) const final {
    Attribute parsed = parse(parser, true, Type());
    return parsed ? cast<TypeAttr>(parsed).getValue() : Type();
  }
  void printAttribute(Attribute attribute, DialectAsmPrinter &printer) const final {
    hooks.printSymbol(wrap(attribute), &printer);
  }
  void printType(Type type, DialectAsmPrinter &printer) const final { printAttribute(TypeAttr::get(type), printer); }
};

} // namespace

extern "C" {

// Everything that `dialect` points at must live for ever.
void dh_dialect_register(MlirContext context, DhDialect dialect, DhHooks hooks) {
  TypeID id = TypeID::getFromOpaquePointer(dialect.dialect);
  DialectRegistry registry;
  registry.insert(id, unwrap(dialect.name), [=](MLIRContext *into) {
    return into->getOrLoadDialect(unwrap(dialect.name), id,
                                  [&] { return std::make_unique<DeclaredDialect>(into, dialect, hooks); });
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

// What was registered under this name, or null.
const void *dh_definition_named(MlirContext context, MlirStringRef dialect, MlirStringRef name, bool isType) {
  unwrap(context)->getOrLoadDialect(unwrap(dialect));
  auto id = [](auto found) { return found ? found->get().getTypeID().getAsOpaquePointer() : nullptr; };
  return isType ? id(AbstractType::lookup(unwrap(name), unwrap(context)))
                : id(AbstractAttribute::lookup(unwrap(name), unwrap(context)));
}

// `definition` is one that dh_definition_named gave for this context. A type comes as a type attribute.
MlirAttribute dh_defined(MlirContext context, const void *definition, bool isType, const MlirAttribute *parameters,
                         size_t count, MlirType own) {
  TypeID id = TypeID::getFromOpaquePointer(definition);
  ArrayRef list(reinterpret_cast<const Attribute *>(parameters), count);
  return wrap(isType ? TypeAttr::get(DefinedType::get(unwrap(context), id, list, Type()))
                     : DefinedAttr::get(unwrap(context), id, list, unwrap(own)));
}

// The definition of an attribute or of the type in a type attribute, or null. The context owns the parameters.
const void *dh_defined_parts(MlirAttribute attribute, const MlirAttribute **parameters, size_t *count) {
  auto held = dyn_cast<TypeAttr>(unwrap(attribute));
  Type type = held ? held.getValue() : Type();
  StringRef name = type ? type.getAbstractType().getName() : unwrap(attribute).getAbstractAttribute().getName();
  if (!name.starts_with(definedPrefix))
    return nullptr;
  ArrayRef<Attribute> list = type ? DefinedType::keyOf(type).first : DefinedAttr::keyOf(unwrap(attribute)).first;
  *parameters = reinterpret_cast<const MlirAttribute *>(list.data());
  *count = list.size();
  return (type ? type.getTypeID() : unwrap(attribute).getTypeID()).getAsOpaquePointer();
}

// Whether the op is surely printed in generic form.
bool dh_op_lacks_syntax(MlirOperation op) {
  auto *owner = dyn_cast_or_null<ExtensibleDialect>(unwrap(op)->getDialect());
  if (!unwrap(op)->isRegistered() || !owner || !owner->lookupAttrDefinition(attributeClass))
    return !unwrap(op)->isRegistered();
  return !static_cast<const DeclaredOp *>(unwrap(op)->getName().getAsOpaquePointer())->op.hasSyntax;
}

void dh_load_text_reader(MlirContext context) { TextReader::load(unwrap(context)); }

bool dh_read_text(MlirContext context, MlirStringRef text, bool (*read)(void *, DhParser *), void *data) {
  TextReader::load(unwrap(context));
  TextReader::task = {read, data};
  Type done = parseType(("!" + TextReader::nameSpace() + "<" + unwrap(text) + ">").str(), unwrap(context));
  TextReader::task = {};
  return bool(done);
}
}
