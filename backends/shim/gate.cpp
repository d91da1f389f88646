// Leaves passes out of LLVM's code generator. The C API can do that only for the whole process.

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/OptBisect.h"

#include <map>
#include <mutex>

using namespace llvm;

namespace {
struct Gate : OptPassGate {
  SmallVector<StringRef> skipped;

  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef pass, StringRef) const override { return !is_contained(skipped, pass); }
};
} // namespace

// `names` has commas between the names, and lives as long as the process.
extern "C" void dh_skip_passes(LLVMContextRef context, const char *names) {
  static std::mutex lock;
  static auto &gates = *new std::map<StringRef, Gate>;
  std::lock_guard<std::mutex> guard(lock);
  auto [entry, isNew] = gates.try_emplace(names);
  if (isNew)
    SplitString(names, entry->second.skipped, ",");
  unwrap(context)->setOptPassGate(entry->second);
}
