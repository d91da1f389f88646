//! The rule library gives the right numbers.
