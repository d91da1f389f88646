// The one class of all ops of declared dialects. Only dialect.cpp includes this.

#pragma once

#include "hooks.h"
#include "native_traits.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

#include <mutex>

namespace {

struct NoEffects : MemoryEffectOpInterface::FallbackModel<NoEffects> {
  void getEffects(Operation *, SmallVectorImpl<MemoryEffects::EffectInstance> &) const {}
};

// MLIR calls this when it verifies the symbol table around the op, and no pass is changing what that holds.
struct SymbolUser : SymbolUserOpInterface::FallbackModel<SymbolUser> {
  LogicalResult verifySymbolUses(Operation *op, SymbolTableCollection &) const;
};

// The properties are one Attribute for each declared attribute, in order.
struct DeclaredOp final : OperationName::Impl {
  DeclaredOp(Dialect *dialect, DhOp op, DhHooks hooks)
      : Impl(unwrap(op.name), dialect, TypeID::getFromOpaquePointer(op.declaration), {}), op(op), hooks(hooks) {
    if (hooks.usesSymbols(op.declaration))
      interfaceMap.insertModels<SymbolUser>();
    if (op.pure)
      interfaceMap.insertModels<NoEffects>();
    auto has = [&](StringRef wanted) {
      return llvm::any_of(ArrayRef(op.traits, op.traitCount), [&](auto name) { return unwrap(name) == wanted; });
    };
    llvm::copy_if(nativeTraits, std::back_inserter(traits), [&](const NativeTrait &trait) { return has(trait.name); });
    if (has("RegionKindInterface") && has("HasOnlyGraphRegion"))
      interfaceMap.insertModels<GraphRegions<true>>();
    else if (has("RegionKindInterface"))
      interfaceMap.insertModels<GraphRegions<false>>();
  }

  DhOp op;
  DhHooks hooks;
  SmallVector<NativeTrait, 0> traits;
  std::once_flag hasDefaults;
  SmallVector<Attribute> defaults;

  MutableArrayRef<Attribute> slots(OpaqueProperties storage) { return {storage.as<Attribute *>(), op.attributeCount}; }
  Attribute *slot(OpaqueProperties storage, StringRef wanted) {
    auto found = llvm::find(attributeNames, wanted);
    return found == attributeNames.end() ? nullptr : &slots(storage)[found - attributeNames.begin()];
  }

  bool hasTrait(TypeID id) final {
    return llvm::any_of(traits, [&](const NativeTrait &trait) { return trait.is && trait.is(id); });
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
      DhParser progress{parser, &parser, &state};
      return success(hooks.parse(op.declaration, &progress));
    };
  }
  void printAssembly(Operation *self, OpAsmPrinter &printer, StringRef) final {
    if (!op.hasSyntax || !hooks.print(op.declaration, wrap(self), &printer))
      printer.printGenericOp(self);
  }
  LogicalResult verifyInvariants(Operation *self) final {
    auto holds = [&](const NativeTrait &trait) { return !trait.verify || succeeded(trait.verify(self)); };
    return success(hooks.verify(op.declaration, wrap(self)) && llvm::all_of(traits, holds));
  }
  LogicalResult verifyRegionInvariants(Operation *self) final {
    auto holds = [&](const NativeTrait &trait) { return !trait.verifyRegions || succeeded(trait.verifyRegions(self)); };
    return success(llvm::all_of(traits, holds));
  }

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
      return copyProperties(storage, from);
    // Not sooner, because a default may be an attribute of the dialect that is being loaded.
    std::call_once(hasDefaults, [&] {
      for (size_t index = 0; index < op.attributeCount; ++index)
        defaults.push_back(unwrap(hooks.defaultValue(op.declaration, wrap(name.getContext()), index)));
    });
    llvm::copy(defaults, slots(storage).begin());
  }
  void copyProperties(OpaqueProperties to, OpaqueProperties from) final { llvm::copy(slots(from), slots(to).begin()); }
  bool compareProperties(OpaqueProperties a, OpaqueProperties b) final { return llvm::equal(slots(a), slots(b)); }
  llvm::hash_code hashProperties(OpaqueProperties storage) final { return llvm::hash_combine_range(slots(storage)); }

  void getCanonicalizationPatterns(RewritePatternSet &, MLIRContext *) final {}
  void populateDefaultAttrs(const OperationName &, NamedAttrList &) final {}
  void populateDefaultProperties(OperationName, OpaqueProperties) final {}
  void deleteProperties(OpaqueProperties) final {}
  LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &, function_ref<InFlightDiagnostic()>) final {
    return success();
  }
};

LogicalResult SymbolUser::verifySymbolUses(Operation *op, SymbolTableCollection &) const {
  auto &declared = *static_cast<DeclaredOp *>(static_cast<OperationName::Impl *>(op->getName().getAsOpaquePointer()));
  return success(declared.hooks.verifySymbols(declared.op.declaration, wrap(op)));
}

} // namespace
