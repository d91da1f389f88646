//! Helpers for CHLO.
