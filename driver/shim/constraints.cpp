// What ODS's constraints ask of types and attributes, where the C API has no answer.

#include "unreported.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;

namespace {

// With the next, schema's BUILTIN_CLASSES.
#define CLASS(Name) {#Name, [](Type type) { return isa<Name>(type); }}
const llvm::StringMap<bool (*)(Type)> &typeClasses() {
  static const llvm::StringMap<bool (*)(Type)> all = {
      CLASS(IntegerType), CLASS(IndexType), CLASS(FloatType), CLASS(ComplexType), CLASS(NoneType), CLASS(FunctionType),
      CLASS(GraphType), CLASS(TupleType), CLASS(OpaqueType), CLASS(ShapedType), CLASS(VectorType), CLASS(TensorType),
      CLASS(RankedTensorType), CLASS(UnrankedTensorType), CLASS(BaseMemRefType), CLASS(MemRefType),
      CLASS(UnrankedMemRefType), CLASS(PtrLikeTypeInterface), CLASS(MemRefElementTypeInterface),
      CLASS(VectorElementTypeInterface), CLASS(BFloat16Type), CLASS(Float16Type), CLASS(FloatTF32Type),
      CLASS(Float32Type), CLASS(Float64Type), CLASS(Float80Type), CLASS(Float128Type), CLASS(Float8E5M2Type),
      CLASS(Float8E4M3Type), CLASS(Float8E4M3FNType), CLASS(Float8E5M2FNUZType), CLASS(Float8E4M3FNUZType),
      CLASS(Float8E4M3B11FNUZType), CLASS(Float8E3M4Type), CLASS(Float8E8M0FNUType), CLASS(Float6E2M3FNType),
      CLASS(Float6E3M2FNType), CLASS(Float4E2M1FNType), CLASS(FixedVectorType), CLASS(ScalableVectorType),
      // Not by the trait, whose id a host may spell differently.
      {"ValueSemantics", [](Type type) { return isa<VectorType, TensorType>(type); }}};
  return all;
}
#undef CLASS

#define CLASS(Name) {#Name, [](Attribute attribute) { return isa<Name>(attribute); }}
const llvm::StringMap<bool (*)(Attribute)> &attributeClasses() {
  static const llvm::StringMap<bool (*)(Attribute)> all = {
      CLASS(AffineMapAttr), CLASS(ArrayAttr), CLASS(BoolAttr), CLASS(DictionaryAttr), CLASS(FloatAttr),
      CLASS(IntegerAttr), CLASS(IntegerSetAttr), CLASS(LocationAttr), CLASS(StringAttr), CLASS(SymbolRefAttr),
      CLASS(FlatSymbolRefAttr), CLASS(TypeAttr), CLASS(UnitAttr), CLASS(TypedAttr), CLASS(ElementsAttr),
      CLASS(DenseElementsAttr), CLASS(DenseIntElementsAttr), CLASS(DenseFPElementsAttr),
      CLASS(DenseIntOrFPElementsAttr), CLASS(DenseStringElementsAttr), CLASS(DenseResourceElementsAttr),
      CLASS(SplatElementsAttr), CLASS(SparseElementsAttr), CLASS(DenseArrayAttr), CLASS(DenseBoolArrayAttr),
      CLASS(DenseI8ArrayAttr), CLASS(DenseI16ArrayAttr), CLASS(DenseI32ArrayAttr), CLASS(DenseI64ArrayAttr),
      CLASS(DenseF32ArrayAttr), CLASS(DenseF64ArrayAttr), CLASS(StridedLayoutAttr), CLASS(MemRefLayoutAttrInterface),
      CLASS(DistinctAttr)};
  return all;
}
#undef CLASS

} // namespace

extern "C" {

// -1 if there is no such class of types.
int dh_type_isa(MlirType type, MlirStringRef name) {
  auto test = typeClasses().lookup(unwrap(name));
  return test ? test(unwrap(type)) : -1;
}

int dh_attribute_isa(MlirAttribute attribute, MlirStringRef name) {
  auto test = attributeClasses().lookup(unwrap(name));
  return test ? test(unwrap(attribute)) : -1;
}

MlirStringRef dh_type_class(MlirType type) { return wrap(unwrap(type).getAbstractType().getName()); }
MlirStringRef dh_attribute_class(MlirAttribute value) { return wrap(unwrap(value).getAbstractAttribute().getName()); }

// False for another attribute, and for bits that are no int64_t.
bool dh_integer_bits(MlirAttribute attribute, bool withSign, int64_t *value) {
  auto integer = dyn_cast<IntegerAttr>(unwrap(attribute));
  if (!integer)
    return false;
  APInt bits = integer.getValue();
  if (bits.getBitWidth() == 0 || (withSign ? bits.getSignificantBits() > 64 : bits.getActiveBits() > 63))
    return false;
  *value = withSign ? bits.getSExtValue() : bits.getZExtValue();
  return true;
}

// -1 for what is no layout.
int dh_layout_is_identity(MlirAttribute attribute) {
  auto layout = dyn_cast<MemRefLayoutAttrInterface>(unwrap(attribute));
  return layout ? layout.isIdentity() : -1;
}

bool dh_type_is_strided(MlirType type) {
  auto buffer = dyn_cast<MemRefType>(unwrap(type));
  return buffer && buffer.isStrided();
}

// These three give null for a type that would be invalid. `sizes` is null for no shape.
MlirType dh_make_vector(const int64_t *sizes, const bool *scalable, size_t rank, MlirType element) {
  return wrap(Type(VectorType::getChecked(unreported(unwrap(element).getContext()), ArrayRef(sizes, rank),
                                          unwrap(element), ArrayRef(scalable, rank))));
}

MlirType dh_make_tensor(const int64_t *sizes, size_t rank, MlirType element, MlirAttribute encoding) {
  auto refuse = unreported(unwrap(element).getContext());
  if (!sizes)
    return wrap(Type(UnrankedTensorType::getChecked(refuse, unwrap(element))));
  return wrap(Type(RankedTensorType::getChecked(refuse, ArrayRef(sizes, rank), unwrap(element), unwrap(encoding))));
}

MlirType dh_make_complex(MlirType element) {
  return wrap(Type(ComplexType::getChecked(unreported(unwrap(element).getContext()), unwrap(element))));
}
}
