// The types and attributes that ODS defines. Each is a list of attributes, one for each parameter, and null where an
// optional one is absent. Only dialect.cpp includes this.

#pragma once

#include "hooks.h"

#include "mlir/IR/BuiltinTypes.h"

namespace {

// Keeps the names apart from those of a C++ dialect.
constexpr StringLiteral definedPrefix = "downhaul.";

template <typename Base> struct DefinedStorage : Base {
  // The parameters, and an attribute's own type.
  using KeyTy = std::pair<ArrayRef<Attribute>, Type>;
  explicit DefinedStorage(KeyTy key) : key(key) {}
  bool operator==(const KeyTy &other) const { return key == other; }
  static llvm::hash_code hashKey(const KeyTy &key) { return llvm::hash_combine(key.first, key.second); }
  static DefinedStorage *construct(StorageUniquer::StorageAllocator &allocator, const KeyTy &key) {
    return new (allocator.allocate<DefinedStorage>()) DefinedStorage({allocator.copyInto(key.first), key.second});
  }

  KeyTy key;
};

template <typename Handle, typename Abstract, typename Uniquer> struct Defined : Handle {
  using ImplType = DefinedStorage<typename Handle::ImplType>;
  using Handle::Handle;

  static typename ImplType::KeyTy keyOf(Handle handle) { return static_cast<ImplType *>(handle.getImpl())->key; }
  static Handle get(MLIRContext *context, TypeID id, ArrayRef<Attribute> parameters, Type own) {
    return Uniquer::template getWithTypeID<Defined>(context, id, parameters, own);
  }

  static Abstract describe(Dialect &dialect, detail::InterfaceMap interfaces, const DhDefinition &definition) {
    // MLIR keeps only references to these.
    static const auto walk = [](Handle self, function_ref<void(Attribute)> onAttribute, function_ref<void(Type)> onType) {
      auto [parameters, own] = keyOf(self);
      for (Attribute parameter : parameters)
        if (parameter)
          onAttribute(parameter);
      if (own)
        onType(own);
    };
    static const auto replace = [](Handle self, ArrayRef<Attribute> attributes, ArrayRef<Type> types) {
      SmallVector<Attribute> parameters(keyOf(self).first);
      for (Attribute &parameter : parameters)
        if (parameter)
          parameter = attributes.consume_front();
      return get(self.getContext(), self.getTypeID(), parameters, types.empty() ? Type() : types.front());
    };
    return Abstract::get(dialect, std::move(interfaces), [](TypeID) { return false; }, walk, replace,
                         TypeID::getFromOpaquePointer(definition.definition), unwrap(definition.name));
  }
};

using DefinedType = Defined<Type, AbstractType, detail::TypeUniquer>;
using DefinedAttr = Defined<Attribute, AbstractAttribute, detail::AttributeUniquer>;

struct HasOwnType : TypedAttr::FallbackModel<HasOwnType> {
  Type getType(Attribute self) const {
    Type own = DefinedAttr::keyOf(self).second;
    return own ? own : NoneType::get(self.getContext());
  }
};
struct InMemrefs : MemRefElementTypeInterface::FallbackModel<InMemrefs> {};
struct InVectors : VectorElementTypeInterface::FallbackModel<InVectors> {};

// MLIR makes a parser only for a dialect, so this one borrows it for text of our own.
struct TextReader final : Dialect {
  struct Task {
    bool (*read)(void *data, DhParser *);
    void *data;
  };
  static inline thread_local Task task;

  // A process may hold several copies of the shim.
  alignas(8) static inline const char identity = 0;
  static StringRef nameSpace() {
    static const std::string name = "downhaul_reader_" + std::to_string(reinterpret_cast<uintptr_t>(&identity));
    return name;
  }
  static void load(MLIRContext *context) {
    if (!context->getLoadedDialect(nameSpace()))
      context->getOrLoadDialect(nameSpace(), TypeID::getFromOpaquePointer(&identity),
                                [&] { return std::make_unique<TextReader>(context); });
  }

  explicit TextReader(MLIRContext *context) : Dialect(nameSpace(), context, TypeID::getFromOpaquePointer(&identity)) {}

  Type parseType(DialectAsmParser &parser) const final {
    Task now = std::exchange(task, {});
    DhParser progress{parser};
    return now.read && now.read(now.data, &progress) ? NoneType::get(getContext()) : Type();
  }
};

} // namespace
