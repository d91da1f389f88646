//! Code for the CPU.
