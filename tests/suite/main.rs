//! Tests of the whole product. They are one binary, because each links all of MLIR.

mod accuracy;
mod checker;
mod cpu;
mod driver;
mod editor;
mod extremes;
mod filecheck;
mod folding;
mod fusion;
mod generated;
mod gpu;
mod language;
mod library;
mod macros;
mod manual;
mod meanings;
mod prover;
mod reductions;
mod samples;
mod stages;
mod stored;
mod sums;
mod support;
mod threads;
mod tutorial;
mod xla;
