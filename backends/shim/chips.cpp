// LLVM's C API cannot list chips or their features, and aborts on a chip that it does not know.

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

#include <cstring>

// With an empty `chip`, the names of all chips; else those of the chip's features. The caller frees the text.
extern "C" char *dh_chip_facts(const char *tripleName, const char *chip) {
  llvm::Triple triple(tripleName);
  std::string problem, words;
  if (const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, problem)) {
    std::unique_ptr<llvm::MCSubtargetInfo> info(target->createMCSubtargetInfo(triple, chip, ""));
    if (*chip)
      for (const auto &feature : info->getEnabledProcessorFeatures())
        words.append(feature.Key).append(" ");
    else
      for (const auto &known : info->getAllProcessorDescriptions())
        words.append(known.Key).append(" ");
  }
  return strdup(words.c_str());
}
