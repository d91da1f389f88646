//! Rules that try the corners of `downhaul.h`. The tests preload them into the CMake example, in place of its own.

use downhaul::prelude::*;

downhaul::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";
    include "mlir/Dialect/Func/IR/FuncOps.td";

    helper explode() -> bool;

    dialect t {
        op outline($operand:T) -> T;
        op boom($operand:T) -> T;
        op first();
        op second();
    }

    pass lower_act {
        trusted "a test";
        unsupported t.outline;
        def Boom : (t.boom $x) if explode() => $x;
    }

    pass outline {
        trusted "a test";
        def Outline : (t.outline $x:f32) => {
            declare (func.func<sym_name = "negate", function_type = function_type([$x], [f32]), sym_visibility = "private">
                |$y:f32| (func.return (arith.negf $y)));
            (func.call<callee = "negate"> $x):f32
        };
        def Fresh : (t.outline $x:f64) => {
            let $name = fresh_symbol("outside");
            declare (func.func<sym_name = $name, function_type = function_type([$x], [f64]), sym_visibility = "private"> {});
            (func.call<callee = $name> $x):f64
        };
    }

    pass widen {
        trusted "a test";
        type Widen : f16 => f32;
        convert t.boom;
    }

    pass too_beneficial {
        def Negate : (arith.negf (arith.negf $x)) benefit 70000 => $x;
    }
}

fn explode(_: &Ir) -> Outcome<bool> {
    panic!("as it was told to")
}

/// Erases `t.second` together with the `t.first` before it. Without one, it gives up after it has built an op.
struct Pair;

impl Pattern for Pair {
    fn rule(&self) -> Rule {
        Rule::new("Pair", "t.second")
    }

    fn rewrite<'r>(&self, op: Op<'r>, rw: &Rewriter<'r>) -> Outcome<Replaced> {
        let Some(first) = op.previous().filter(|first| first.name() == "t.first") else {
            rw.op("t.first").finish()?;
            return Err(Mismatch::new("it stands alone"));
        };
        rw.absorb(first)?;
        rw.replace([])
    }
}

static PAIR: Pass = Pass {
    flag: "pair",
    populate: &|set, _, _| {
        set.add(Pair);
        Ok(())
    },
    ..Pass::PLAIN
};

downhaul::export!(
    my_rules,
    &[&lower_act::PASS, &outline::PASS, &widen::PASS, &too_beneficial::PASS, &PAIR],
    &[&t::DIALECT]
);
