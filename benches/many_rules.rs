//! Times 2 and 200 rules of one root on the same module, in which the same two of them fire.

use downhaul::{Pass, Target};
use std::time::Instant;

downhaul::rules! {
    include "mlir/Dialect/Arith/IR/ArithOps.td";

    pass few {
        foreach (Name, Constant) in [(A, 20), (B, 21)] {
            def Name : (arith.addi (arith.shrui $x, $y), Constant)
                trusted "only its speed matters" => (arith.subi $x, $y);
        }
    }

    pass many {
        foreach (Name, Op) in [
            (Sub, arith.subi), (Mul, arith.muli), (And, arith.andi), (Or, arith.ori), (Xor, arith.xori),
            (Max, arith.maxsi), (Min, arith.minsi), (Shl, arith.shli), (Shrs, arith.shrsi), (Shru, arith.shrui),
        ] {
            foreach Constant in [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21] {
                def Name # Constant : (arith.addi (Op $x, $y), Constant)
                    trusted "only its speed matters" => (arith.subi $x, $y);
            }
        }
    }
}

/// 100,000 additions, of which a third each meet the last rule but one, the last rule, and none.
fn module() -> String {
    let constants: String =
        (20..23).map(|value| format!("%c{value} = arith.constant {value} : i32\n")).collect();
    let step = |at: usize| {
        let (constant, next) = (20 + at % 3, at + 1);
        format!("%s{at} = arith.shrui %{at}, %0 : i32\n%{next} = arith.addi %s{at}, %c{constant} : i32\n")
    };
    let body = constants + &(0..200).map(step).collect::<String>();
    (0..500)
        .map(|number| format!("func.func @f{number}(%0: i32) -> i32 {{\n{body}return %200 : i32\n}}\n"))
        .collect()
}

fn seconds(pass: &Pass, text: &str) -> f64 {
    let context = downhaul::context();
    context.enable_multi_threading(false);
    let mut module = downhaul::parse(&context, text, "many_rules").unwrap();
    let (set, start) = (pass.patterns("", &Target::default()).unwrap(), Instant::now());
    set.apply(&mut module).unwrap();
    let elapsed = start.elapsed();
    assert_eq!(module.as_operation().to_string().matches("arith.subi").count(), 500 * 134);
    elapsed.as_secs_f64()
}

fn main() {
    let text = module();
    let rounds = [(); 5].map(|()| [&few::PASS, &many::PASS].map(|pass| seconds(pass, &text)));
    for (column, rules) in [2, 200].into_iter().enumerate() {
        let mut times = rounds.map(|round| round[column]);
        times.sort_by(f64::total_cmp);
        println!("{rules}\t{}", times[times.len() / 2]);
    }
}
