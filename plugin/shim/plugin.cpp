// The pass `haul` and the option --haul-dialects. Both take a rule file, which Rust loads.

#include "downhaul.h"

using namespace mlir;

// These libraries live for ever. One that could not be loaded has only its errors, and they come as text too.
extern "C" const downhaul::Library *dh_plugin_load(const char *path);
extern "C" const char *dh_plugin_errors(const char *path);
extern "C" const downhaul::Library *dh_plugin_hlo();

namespace {

class Haul final : public downhaul::detail::BasePass {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Haul)
  Haul() : BasePass(TypeID::get<Haul>()) {}
  Haul(const Haul &other) : BasePass(other) {}

  StringRef getName() const final { return "Haul"; }
  StringRef getArgument() const final { return "haul"; }
  StringRef getDescription() const final { return "Checks, proves and applies a pass of a Downhaul rule file"; }
  std::unique_ptr<Pass> clonePass() const final { return std::make_unique<Haul>(*this); }

  void getDependentDialects(DialectRegistry &registry) const final {
    downhaul::detail::addDependentDialects(dh_plugin_load(rules.c_str()), registry);
  }

  LogicalResult initialize(MLIRContext *context) final {
    if (rules.empty() || pass.empty())
      return emitError(UnknownLoc::get(context), "haul needs a file and a pass: haul{rules=FILE pass=NAME}");
    return start(dh_plugin_load(rules.c_str()), pass, context);
  }

private:
  Option<std::string> rules{*this, "rules", llvm::cl::desc("The rule file")};
  Option<std::string> pass{*this, "pass", llvm::cl::desc("The name of one of its passes")};
};

// No context exists yet to take diagnostics, so a file with mistakes is a wrong value of the option.
struct RuleFile : llvm::cl::parser<std::string> {
  using parser::parser;
  bool parse(llvm::cl::Option &option, StringRef, StringRef path, std::string &value) {
    value = path.str();
    const char *errors = dh_plugin_errors(value.c_str());
    return errors && option.error(Twine("the rules cannot be loaded\n") + errors);
  }
};

} // namespace

extern "C" void dh_plugin_register_pass() { PassRegistration<Haul>(); }

// The host reads its input before it looks at the pipeline, so the input's dialects cannot come from the pass.
extern "C" void dh_plugin_register_dialects(DialectRegistry *registry) {
  static llvm::cl::list<std::string, bool, RuleFile> files(
      "haul-dialects", llvm::cl::value_desc("file"), llvm::cl::desc("Lets the input use the dialects of a rule file"));
  downhaul::Rules(dh_plugin_hlo()).registerDialects(*registry);
  downhaul::detail::OnContext::add(*registry, &files, [](MLIRContext *context) {
    for (const std::string &path : files)
      if (const downhaul::Library *library = dh_plugin_load(path.c_str()); !downhaul::detail::incompatibility(library))
        library->registerDialects(library, wrap(context));
  });
}
