#pragma once

#include "mlir/IR/Diagnostics.h"

// For `getChecked`: an error that is never reported. An empty diagnostic would count as success.
inline auto unreported(mlir::MLIRContext *context) {
  return [=] {
    mlir::InFlightDiagnostic error = emitError(mlir::UnknownLoc::get(context));
    error.abandon();
    return error;
  };
}
