//! XLA's high-level op passes.
