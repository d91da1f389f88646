//! Runs rules on IR of which nothing is known at first. Whenever a rule asks a question that is still open, the
//! run splits into one world for each answer. The checks and the prover look at what happens in each world.

pub(crate) mod claim;
mod describe;
mod eval;
mod exec;
mod facts;
mod graph;
pub(crate) mod hover;
mod plan;
mod types;
mod validity;
mod world;

pub(crate) use exec::Frame;
pub(crate) use facts::Val;
pub(crate) use graph::{NodeId, Source, ValueId, is_constant};
pub(crate) use plan::{Placed, Plan};
pub(crate) use types::{Ty, Universe};
pub(crate) use world::{Fault, Flow, Stop, World, Worlds};
