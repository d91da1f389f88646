//! The library's passes, compiled against a table that has the change of the manual's walk-through. The other rule
//! files here are links to the library's.
#![allow(dead_code, reason = "the decompositions and their helpers are left out")]

#[path = "../../../../patterns/src/chlo_helpers.rs"]
mod helpers;

use downhaul::library::{mhlo, stablehlo};
use helpers::*;

downhaul::rules! {
    include "chlo_to_mhlo.haul";
    include "mhlo_to_stablehlo.haul";
}
