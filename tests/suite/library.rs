//! The rule library gives the right numbers, and refuses what has none.

mod random_programs;
mod reference;
mod refusals;
mod special_values;
