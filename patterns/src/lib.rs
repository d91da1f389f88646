//! Downhaul's rule library: one module for each dialect and pass in `rules/`, and the helpers that those call.

// Generated code names the crate that users depend on, which re-exports the driver.
extern crate downhaul_driver as downhaul;

mod constants;
mod indexing;
mod placement;
mod sizes;

use constants::*;
use indexing::*;
use placement::*;
use sizes::*;

downhaul_macros::include_rules!("../rules/library.haul");

/// Every dialect that the library declares.
pub static DIALECTS: [&downhaul::dialect::Dialect; 4] =
    [&chlo::DIALECT, &mhlo::DIALECT, &sdy::DIALECT, &stablehlo::DIALECT];
