//! The rule library gives the right numbers, and refuses what has none.

mod dynamic_elements;
mod hex_booleans;
mod random_programs;
mod reference;
mod refusals;
mod result_accuracy;
mod special_values;
