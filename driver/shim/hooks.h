// What the shim and src/ffi/dialect.rs hand to each other. The structs but DhParser mirror those of the same names there.

#pragma once

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/OpImplementation.h"

using namespace mlir;

struct DhParser {
  AsmParser &parser;
  // Null for a type or an attribute.
  OpAsmParser *ofOp = nullptr;
  OperationState *state = nullptr;
  // What has been read, and waits for its place in the op.
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<std::unique_ptr<Region>> regions;
};

struct DhOp {
  const void *declaration;
  MlirStringRef name;
  const MlirStringRef *attributes;
  size_t attributeCount;
  // The names of native traits.
  const MlirStringRef *traits;
  size_t traitCount;
  bool pure, constant, hasSyntax;
};

struct DhDefinition {
  const void *definition;
  // What it is registered as.
  MlirStringRef name;
  bool isType, hasOwnType, inMemrefs, inVectors;
};

struct DhDialect {
  const void *dialect;
  MlirStringRef name;
  const DhOp *ops;
  size_t opCount;
  const DhDefinition *definitions;
  size_t definitionCount;
};

struct DhHooks {
  bool (*parse)(const void *declaration, DhParser *);
  // Prints nothing if it fails.
  bool (*print)(const void *declaration, MlirOperation, AsmPrinter *);
  bool (*verify)(const void *declaration, MlirOperation);
  bool (*usesSymbols)(const void *declaration);
  bool (*verifySymbols)(const void *declaration, MlirOperation);
  MlirAttribute (*defaultValue)(const void *declaration, MlirContext, size_t attribute);
  // A type comes as a type attribute.
  MlirAttribute (*parseSymbol)(const void *dialect, DhParser *, MlirStringRef text, bool isType, MlirType ownType);
  void (*printSymbol)(MlirAttribute, AsmPrinter *);
};
