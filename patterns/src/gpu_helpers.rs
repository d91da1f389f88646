//! Helpers for the GPUs' kernels.
