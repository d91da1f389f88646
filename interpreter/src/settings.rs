//! The values of a pass's options, and the target.

use crate::{
    machine::{Code, Machine},
    translator::intern,
};
use downhaul_driver::{
    OptionError, Target,
    dynamic::{self, Datum},
    prelude::OptionValue,
};
use downhaul_dsl::typed::{Kind, flag};

/// A case of an enum is its name.
#[derive(Clone, Copy)]
pub(crate) enum Setting {
    Bool(bool),
    Int(i64),
    Text(&'static str),
}

#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub options: Vec<(&'static str, Setting)>,
    pub target: Target,
}

impl From<Setting> for Datum<'_> {
    fn from(setting: Setting) -> Self {
        match setting {
            Setting::Bool(bit) => bit.into(),
            Setting::Int(number) => number.into(),
            Setting::Text(text) => text.into(),
        }
    }
}

impl Setting {
    /// Takes the option's value from the command line, if that has one.
    pub(crate) fn read(
        &mut self,
        given: &dynamic::Settings,
        name: &str,
        kind: &Kind,
    ) -> Result<(), OptionError> {
        let name = &flag(name);
        match (self, kind) {
            (Self::Bool(bit), _) => given.read(name, bit),
            (Self::Int(number), _) => given.read(name, number),
            (Self::Text(case), Kind::Choice(choice)) => {
                let cases: Vec<_> = choice.cases.iter().map(|case| flag(case)).collect();
                given.read_with(name, case, &format!("one of {}", cases.join(", ")), |text| {
                    let wanted = flag(text?);
                    Some(intern(&choice.cases[cases.iter().position(|case| *case == wanted)?]))
                })
            }
            (Self::Text(old), _) => given.read_with(name, old, String::EXPECTED, |text| text.map(intern)),
        }
    }
}

impl Settings {
    pub(crate) fn option(&self, name: &str) -> Setting {
        self.options.iter().find(|option| option.0 == name).expect("a rule reads only its pass's options").1
    }

    /// The value of an expression of options and the target, unless its arithmetic fails.
    pub(crate) fn evaluate(&self, setting: &Code) -> Option<Setting> {
        Some(match setting(&mut Machine::new(self, None, None)).ok()? {
            Datum::Bool(bit) => Setting::Bool(bit),
            Datum::Int(number) => Setting::Int(number),
            text => Setting::Text(intern(text.get())),
        })
    }

    pub(crate) fn satisfy(&self, conditions: &[Code]) -> bool {
        conditions.iter().all(|condition| matches!(self.evaluate(condition), Some(Setting::Bool(true))))
    }
}
