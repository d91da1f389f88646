// Parsing and MLIR's own passes, as mlir-opt offers them.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

extern "C" {

void dh_context_quiet(MlirContext context) { unwrap(context)->printOpOnDiagnostic(false); }
bool dh_context_is_threaded(MlirContext context) { return unwrap(context)->isMultithreadingEnabled(); }

MlirModule dh_parse(MlirContext context, MlirStringRef text, MlirStringRef name) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(unwrap(text), unwrap(name)), {});
  return wrap(parseSourceFile<ModuleOp>(sources, ParserConfig(unwrap(context))).release());
}

// Passes that want a function are nested under it, which the C API refuses to do.
bool dh_run_pipeline(MlirOperation op, MlirStringRef pipeline, MlirStringCallback onBadPipeline, void *data) {
  PassManager manager(unwrap(op)->getName(), PassManager::Nesting::Implicit);
  manager.enableVerifier(false);
  std::string problem;
  llvm::raw_string_ostream stream(problem);
  if (failed(parsePassPipeline(unwrap(pipeline), manager, stream))) {
    onBadPipeline(wrap(StringRef(problem)), data);
    return false;
  }
  return succeeded(manager.run(unwrap(op)));
}

// The registry can be enumerated only through the command-line options that it creates.
void dh_each_pass(void (*visit)(MlirStringRef name, MlirStringRef summary, void *), void *data) {
  static PassPipelineCLParser options("", "");
  for (auto &option : llvm::cl::getRegisteredOptions()) {
    const PassRegistryEntry *entry = PassInfo::lookup(option.first);
    if (entry || (entry = PassPipelineInfo::lookup(option.first)))
      visit(wrap(entry->getPassArgument()), wrap(entry->getPassDescription()), data);
  }
}

bool dh_pass_exists(MlirStringRef name) { return PassInfo::lookup(unwrap(name)) || PassPipelineInfo::lookup(unwrap(name)); }
}
