//! Runs rules on IR of which nothing is known at first. Whenever a rule asks a question that is still open, the
//! run splits into one world for each answer. The checks and the prover look at what happens in each world.
//!
//! | word | meaning |
//! |---|---|
//! | vague | Said of an unknown that code outside the model, such as a helper, may know more about. |
//! | guess | An answer to a question about something vague. It may be impossible in truth. |
//! | doubtful | Said of a world that rests on a guess. What goes wrong in it proves nothing. |
//! | lenient | A mode in which no guess is made: the answer is yes, and the world does not split. |
//! | shrugs | Marks the world doubtful if a question is vague, and says whether leniency answers it. |
//! | abstains | A lenient mode in which a yes has no consequence either: two types that may be the same stay apart. |
//! | exact | The prover's mode, in which no possible answer is left out. See [`exact`]. |

mod attribute_types;
pub(crate) mod claim;
mod describe;
mod eval;
pub(crate) mod exact;
mod exec;
mod facts;
mod frame;
mod graph;
pub(crate) mod hover;
mod mismatch;
mod numbers;
mod parts;
mod plan;
mod settings;
mod types;
mod validity;
mod world;

pub(crate) use facts::Val;
pub(crate) use frame::Frame;
pub(crate) use graph::{NodeId, Source, ValueId};
pub(crate) use plan::{Budget, Placed, Plan};
pub(crate) use types::{Ty, Universe};
pub(crate) use world::{Fault, Flow, Stop, World, Worlds};
