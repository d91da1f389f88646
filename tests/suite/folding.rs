//! What MLIR and LLVM fold or simplify keeps its value, on every target.

mod constants;
mod elements;
mod known_faults;
mod known_vector_faults;
mod ops;
mod rounding;

const CPU: &[&str] = &[];
const NVVM: &[&str] = &["--target=nvvm", "--simulate"];
const ROCM: &[&str] = &["--target=rocm", "--simulate"];
