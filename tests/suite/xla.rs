//! CHLO's decompositions, the encodings of high-level ops, and the export to HLO.

mod asinh;
mod decompositions;
mod programs;
mod walkthrough;
