//! Downhaul's rule library: one module for each dialect and pass in `rules/`, and the helpers that those call.

// Generated code names the crate that users depend on, which re-exports the driver.
extern crate downhaul_driver as downhaul;

mod chlo_helpers;
mod constants;
mod cpu_helpers;
mod gpu_helpers;
mod indexing;
mod placement;
mod result_accuracy;
mod size_helpers;
#[doc(hidden)]
pub mod sums;

use chlo_helpers::*;
use constants::*;
use cpu_helpers::*;
use gpu_helpers::*;
use indexing::*;
use placement::*;
use result_accuracy::*;
use size_helpers::*;
use sums::*;

/// The Rust helpers that `pointwise.haul` calls.
pub mod helpers {
    pub use crate::indexing::{broadcast_maps, parallel_iterators, pointwise_maps};
}

downhaul_macros::include_rules!("../rules/library.haul", tables);
