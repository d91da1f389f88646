//! Tests of the whole product. They are one binary, because each links all of MLIR.

mod cpu;
mod driver;
mod editor;
mod filecheck;
mod gpu;
mod library;
mod support;
mod xla;
