//! Programs on which rules fire, for tests that compare two ways to apply them.

use super::{
    Subject, Suite,
    choices::Choices,
    generate::{generate, knows},
    settings::settings,
};
use downhaul_driver::{Pass, Target};
use downhaul_dsl::{Compiled, sketch::Sketch, typed::flag};
use fastrand::Rng;
use rayon::prelude::*;

/// How many programs are tried for one rule.
const GUESSES: u64 = 60;

fn example(suite: &Suite, sketch: &Sketch) -> Option<(&'static Pass, String)> {
    let pass = suite.passes.iter().find(|pass| pass.flag == flag(&sketch.pass))?;
    let subject = Subject::new(suite, sketch);
    let settings = settings(&subject, pass, &Target::default(), &mut Rng::with_seed(0));
    let context = sketch.ops.iter().all(knows).then(crate::context)?;
    context.enable_multi_threading(false);
    let guess = |seed| {
        let text = generate(sketch, &mut Choices::new(Vec::new(), Some(Rng::with_seed(seed))))?.text("main");
        let mut module = crate::parse(&context, &text, "example").ok()?;
        let remarks = settings.first()?.rule.apply(&mut module).ok()?;
        remarks.iter().any(|remark| remark.message.contains(": rewritten by ")).then_some((*pass, text))
    };
    (0..GUESSES).find_map(guess)
}

/// For each rule of the library's passes for which one is found quickly, its pass and a program on which it fires.
pub fn library_examples(rules: &Compiled) -> Vec<(&'static Pass, String)> {
    let suite = Suite { rules, passes: downhaul_patterns::PASSES, dialects: &[] };
    rules.sketches().par_iter().filter_map(|sketch| example(&suite, sketch)).collect()
}
