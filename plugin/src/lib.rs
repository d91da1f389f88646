//! A plugin for mlir-opt, and for any tool on the same `libMLIR.so`, whose pass `haul` applies a rule file.

mod ffi;
mod load;
