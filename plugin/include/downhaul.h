// Downhaul's rules in a C++ compiler: as a pass, or as patterns for MLIR's own drivers.
//
//   extern "C" const downhaul::Library *my_rules(); // from downhaul::export!(my_rules, …)
//   downhaul::Rules rules(my_rules());
//   manager.addPass(rules.createPass({"my-pass", "an-option"}));
//
// The class Rules, at the end, is the whole interface.

#ifndef DOWNHAUL_H
#define DOWNHAUL_H

#include "mlir-c/Diagnostics.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"

namespace downhaul {

/// One pass of the rules. The rest is as for `downhaul opt --PASS="options" --target TARGET --chip CHIP`.
struct Choice {
  std::string pass, options = "", target = "cpu", chip = "";
};

/// How much of the program the driver of some patterns has to itself.
enum class Reach {
  /// Other threads may be changing other functions. A rule sees only its own, and cannot declare a symbol.
  Function,
  Module,
};

// These structs, and Library, mirror those of driver/src/ffi/host.rs.
namespace abi {
constexpr uint32_t version = 1;
struct Instance;
struct Choice {
  MlirStringRef pass, options, target, chip;
  bool asPatterns;
};
struct Rule {
  MlirStringRef name, root;
  uint16_t benefit;
};
struct Message {
  MlirDiagnosticSeverity severity;
  MlirStringRef text, file;
  size_t line, column;
};
struct Sink {
  void *data;
  void (*report)(void *, const Message *);
};
template <typename T> struct List {
  const T *items;
  size_t count;
  const T *begin() const { return items; }
  const T *end() const { return items + count; }
};
struct Change {
  List<MlirOperation> created, declared, absorbed;
  List<MlirValue> replacement;
};
struct Listener {
  void *data;
  void (*commit)(void *, const Change *);
  void (*mismatch)(void *, MlirStringRef);
};
} // namespace abi

struct Library {
  uint32_t version;
  MlirTypeID (*integerType)();
  void (*registerDialects)(const Library *, MlirContext);
  abi::Instance *(*create)(const Library *, MlirContext, const abi::Choice *, const abi::Sink *);
  void (*destroy)(abi::Instance *);
  bool (*apply)(const abi::Instance *, MlirOperation, const abi::Sink *);
  bool (*describe)(const abi::Instance *, size_t, abi::Rule *);
  bool (*rewrite)(const abi::Instance *, size_t, MlirOperation, bool, const abi::Sink *, const abi::Listener *);
};

namespace detail {

/// Turns messages into the host's diagnostics. Each waits for its notes.
class Reporter : public abi::Sink {
public:
  explicit Reporter(mlir::Location fallback) : Sink{this, take}, fallback(fallback) {}

private:
  static void take(void *data, const abi::Message *message) {
    auto &self = *static_cast<Reporter *>(data);
    std::optional<mlir::Location> own;
    if (message->file.length)
      own = mlir::FileLineColLoc::get(self.fallback.getContext(), unwrap(message->file), message->line, message->column);
    llvm::Twine text = unwrap(message->text);
    mlir::Location place = own.value_or(self.fallback);
    switch (message->severity) {
    case MlirDiagnosticNote:
      return void(self.last->attachNote(own) << text);
    case MlirDiagnosticError:
      return void(self.last.emplace(mlir::emitError(place, text)));
    case MlirDiagnosticWarning:
      return void(self.last.emplace(mlir::emitWarning(place, text)));
    case MlirDiagnosticRemark:
      return void(self.last.emplace(mlir::emitRemark(place, text)));
    }
  }

  mlir::Location fallback;
  std::optional<mlir::InFlightDiagnostic> last;
};

/// Why the library cannot be used in this process, or null.
inline const char *incompatibility(const Library *library) {
  if (library->version != abi::version)
    return "the rules were built with another version of Downhaul than downhaul.h is from";
  if (unwrap(library->integerType()) != mlir::IntegerType::getTypeID())
    return "the rules and this program have a copy of MLIR each; both must link the same libMLIR.so";
  return nullptr;
}

/// Null after an error, which has been reported.
inline std::shared_ptr<abi::Instance> instantiate(const Library *library, mlir::MLIRContext *context,
                                                  const Choice &choice, bool asPatterns) {
  mlir::Location nowhere = mlir::UnknownLoc::get(context);
  if (const char *problem = incompatibility(library))
    return mlir::emitError(nowhere, problem), nullptr;
  // This finds nothing to do after getDependentDialects.
  context->loadAllAvailableDialects();
  auto text = [](llvm::StringRef string) { return wrap(string); };
  abi::Choice raw{text(choice.pass), text(choice.options), text(choice.target), text(choice.chip), asPatterns};
  Reporter reporter(nowhere);
  abi::Instance *instance = library->create(library, wrap(context), &raw, &reporter);
  return instance ? std::shared_ptr<abi::Instance>(instance, library->destroy) : nullptr;
}

/// Runs an action on each context that gets the registry. There is one action for each `identity`.
struct OnContext : mlir::DialectExtension<OnContext, mlir::BuiltinDialect> {
  std::function<void(mlir::MLIRContext *)> action;

  void apply(mlir::MLIRContext *context, mlir::BuiltinDialect *) const final { action(context); }
  static void add(mlir::DialectRegistry &registry, const void *identity, decltype(action) action) {
    auto extension = std::make_unique<OnContext>();
    extension->action = std::move(action);
    registry.addExtension(mlir::TypeID::getFromOpaquePointer(identity), std::move(extension));
  }
};

// A helper may build an op of any dialect, and none can be loaded while threads run.
inline void addDependentDialects(const Library *library, mlir::DialectRegistry &registry) {
  OnContext::add(registry, &library->create, [library](mlir::MLIRContext *context) {
    // Registering a dialect frees the names of the ops that were parsed without it.
    if (!incompatibility(library) && !context->allowsUnregisteredDialects())
      library->registerDialects(library, wrap(context));
    context->loadAllAvailableDialects();
  });
}

/// Runs Downhaul's driver inside any op.
class BasePass : public mlir::OperationPass<> {
public:
  explicit BasePass(mlir::TypeID id) : OperationPass(id) {}
  BasePass(const BasePass &other) : OperationPass(other), library(other.library), instance(other.instance) {}

protected:
  mlir::LogicalResult start(const Library *rules, const std::string &pass, mlir::MLIRContext *context) {
    library = rules;
    instance = instantiate(library, context, {pass, options, target, chip}, false);
    return mlir::success(instance != nullptr);
  }
  void runOnOperation() final {
    Reporter reporter(getOperation()->getLoc());
    if (!library->apply(instance.get(), wrap(getOperation()), &reporter))
      signalPassFailure();
  }

  Option<std::string> options{*this, "options", llvm::cl::desc("The options of the rules' pass")};
  Option<std::string> target{*this, "target", llvm::cl::desc("cpu, nvvm or rocm"), llvm::cl::init("cpu")};
  Option<std::string> chip{*this, "chip", llvm::cl::desc("LLVM's name of the chip")};
  const Library *library = nullptr;
  std::shared_ptr<abi::Instance> instance;
};

class CompiledPass final : public BasePass {
public:
  CompiledPass(const Library *rules, const Choice &choice)
      : BasePass(mlir::TypeID::get<CompiledPass>()), name(choice.pass) {
    library = rules;
    options = choice.options;
    target = choice.target;
    chip = choice.chip;
  }

  llvm::StringRef getName() const final { return name; }
  llvm::StringRef getArgument() const final { return name; }
  llvm::StringRef getDescription() const final { return "Applies Downhaul rules"; }
  void getDependentDialects(mlir::DialectRegistry &registry) const final { addDependentDialects(library, registry); }
  mlir::LogicalResult initialize(mlir::MLIRContext *context) final { return start(library, name, context); }
  std::unique_ptr<Pass> clonePass() const final { return std::make_unique<CompiledPass>(*this); }

private:
  std::string name;
};

/// One rule. It builds its new ops itself, and leaves each change of what exists to the rewriter.
class RulePattern final : public mlir::RewritePattern {
public:
  RulePattern(mlir::MLIRContext *context, const abi::Rule &rule, const Library *library,
              std::shared_ptr<abi::Instance> instance, size_t number, Reach reach)
      : RewritePattern(unwrap(rule.root), rule.benefit, context), library(library), instance(std::move(instance)),
        number(number), reach(reach) {
    setDebugName(unwrap(rule.name));
    setHasBoundedRewriteRecursion();
  }

  mlir::LogicalResult matchAndRewrite(mlir::Operation *op, mlir::PatternRewriter &rewriter) const final {
    Site site{op, rewriter};
    abi::Listener listener{
        &site, [](void *data, const abi::Change *change) { static_cast<Site *>(data)->commit(*change); },
        [](void *data, MlirStringRef reason) { static_cast<Site *>(data)->mismatch(unwrap(reason)); }};
    Reporter reporter(op->getLoc());
    return mlir::success(library->rewrite(instance.get(), number, wrap(op), reach == Reach::Module, &reporter, &listener));
  }

private:
  struct Site {
    mlir::Operation *root;
    mlir::PatternRewriter &rewriter;

    void mismatch(llvm::StringRef reason) { (void)rewriter.notifyMatchFailure(root, reason); }

    void commit(const abi::Change &change) {
      for (MlirOperation symbol : change.declared)
        declare(unwrap(symbol));
      for (MlirOperation op : change.created)
        announce(unwrap(op));
      for (MlirOperation op : change.absorbed)
        rewriter.eraseOp(unwrap(op));
      llvm::SmallVector<mlir::Value> values;
      for (MlirValue value : change.replacement)
        values.push_back(unwrap(value));
      rewriter.replaceOp(root, values);
    }

    // A declaration goes to the start of the table and a definition to its end, unless the name is there.
    void declare(mlir::Operation *symbol) {
      mlir::Operation *table = root->getParentWithTrait<mlir::OpTrait::SymbolTable>();
      if (mlir::SymbolTable::lookupSymbolIn(table, mlir::SymbolTable::getSymbolName(symbol)))
        return symbol->destroy();
      mlir::Block &body = table->getRegion(0).front();
      bool hasBody = llvm::any_of(symbol->getRegions(), [](mlir::Region &region) { return !region.empty(); });
      auto end = body.back().hasTrait<mlir::OpTrait::IsTerminator>() ? std::prev(body.end()) : body.end();
      body.getOperations().insert(hasBody ? end : body.begin(), symbol);
      announce(symbol);
    }

    void announce(mlir::Operation *op) {
      mlir::OpBuilder::Listener *listener = rewriter.getListener();
      if (!listener)
        return;
      listener->notifyOperationInserted(op, {});
      for (mlir::Region &region : op->getRegions())
        for (mlir::Block &block : region) {
          listener->notifyBlockInserted(&block, nullptr, {});
          for (mlir::Operation &nested : block)
            announce(&nested);
        }
    }
  };

  const Library *library;
  std::shared_ptr<abi::Instance> instance;
  size_t number;
  Reach reach;
};

} // namespace detail

/// The passes and dialects that a crate exports. Mistakes are reported as diagnostics of the context.
class Rules {
public:
  explicit Rules(const Library *library) : library(library) {}

  /// Lets a context parse the rules' own dialects. One that the host has in C++ stays the host's.
  void registerDialects(mlir::DialectRegistry &registry) const {
    detail::OnContext::add(registry, library, [library = library](mlir::MLIRContext *context) {
      if (!detail::incompatibility(library))
        library->registerDialects(library, wrap(context));
    });
  }

  /// A pass on any op, with type conversion and legality. Its pass options are `options`, `target` and `chip`.
  std::unique_ptr<mlir::Pass> createPass(const Choice &choice) const {
    return std::make_unique<detail::CompiledPass>(library, choice);
  }

  /// Adds a pattern for each rule, with its benefit. It fails if the pass converts types. The context must outlive them.
  mlir::LogicalResult populate(mlir::RewritePatternSet &patterns, const Choice &choice,
                               Reach reach = Reach::Function) const {
    auto instance = detail::instantiate(library, patterns.getContext(), choice, true);
    abi::Rule rule{};
    for (size_t number = 0; instance && library->describe(instance.get(), number, &rule); ++number)
      patterns.add(std::make_unique<detail::RulePattern>(patterns.getContext(), rule, library, instance, number, reach));
    return mlir::success(instance != nullptr);
  }

  /// A pass that calls `populate` must call this from its own getDependentDialects.
  void getDependentDialects(mlir::DialectRegistry &registry) const { detail::addDependentDialects(library, registry); }

private:
  const Library *library;
};

} // namespace downhaul

#endif // DOWNHAUL_H
