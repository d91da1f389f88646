//! The commands around rule files and the installation.

use super::Result;
use clap::Subcommand;

#[derive(Subcommand)]
pub(super) enum Command {}

impl Command {
    pub(super) fn execute(&self) -> Result<()> {
        match *self {}
    }
}
