//! GPU code, its launch plan and its simulation.
