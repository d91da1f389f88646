//! The rule library gives the right numbers, and refuses what has none.

mod dynamic_elements;
mod hex_booleans;
pub mod random_programs;
mod reference;
mod refusals;
mod result_accuracy;
mod special_values;

/// The flags that run a program on the CPU and in each simulator.
const TARGETS: [&[&str]; 3] = [&[], &["--target=nvvm", "--simulate"], &["--target=rocm", "--simulate"]];
