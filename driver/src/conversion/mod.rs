//! The conversion driver: which patterns apply where, and what must be gone afterwards.

mod attempt;
mod casts;
mod hosted;
mod index;
mod legality;
mod schedule;
mod selection;
mod session;
mod set;
mod worker;
mod worklist;

pub(crate) use attempt::{Attempt, panic_text};
pub(crate) use hosted::Change;
pub(crate) use index::{Need, Wanted};
pub use selection::RuleName;
pub(crate) use session::Session;
pub use set::PatternSet;
