//! Helpers for the CPU's kernels.
