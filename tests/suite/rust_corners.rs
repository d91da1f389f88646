//! Rules that are awkward in Rust. `scripts/random-rules` looks for more.

use downhaul::prelude::*;
use regex::Regex;

downhaul::rules! {
    dialect t {
        enum mode { UP, DOWN }
        op f<xs: ints, n: i64>($x:T);
        op note<v: any>($inputs...) -> R;
        op moded<mode: mode>();
    }

    // Its enum's table and its op's form would both be `ADD_OP`.
    dialect add {
        enum op { X, Y }
        op add<how: op>() if $how == X;
    }

    fn note(v: attr) -> value = (t.note<v>):i32;

    pass empty_lists {
        def Empty : (t.f<[], _> _) => { note("empty"); [] };
        def Others : (t.f<$xs, $n> $x:T) => {
            note([[] == shape(T), $xs != [], [shape(T), []][$n] == [], [] in [shape(T), axes(T)]]);
            note(len(fold($xs, [], |all, _| all)));
            note(fold($xs, [], |types, _| [map(types, elem)..., type_of($x)])[1]);
            []
        };
    }

    pass missing_item {
        def Missing : (t.f<_, $n> _) => { note([][$n]); [] };
    }

    pass nested_lists {
        def Nested : (t.f<$xs, $n> _:T) => {
            let [first, rest...] = filter([shape(T), axes(T), range($n)], |list| len(list) > $n);
            note([first, rest[0], position(axes(T), [shape(T), axes(T)])]);
            note([range($n), $xs + 0][$n]);
            []
        };
    }

    fn applied(f, n) = f(n);
    fn sum_of(f: fn(int) -> float) -> float = f(1) + f(2);
    fn ignoring(_f, n) = n;

    pass closures {
        def Closures : (t.f<$xs, $n> _) => {
            note(applied(|k: int| -> int { k + 1 }, $n));
            note(ignoring(|k: int| -> int { k / $n }, 7));
            note(sum_of(|k| power_of_two(k)));
            note(fold($xs, 0, |so_far, x| { let add = |k: int| -> int { so_far + k }; add(x) + add(0) }));
            []
        };
    }

    fn n_setting(n: int) -> int = n + 100;
    fn ensure(n: int) -> int = n + 1;
    fn text(n: int) -> int = n * 2;

    pass names {
        option n: int = 5;
        option claim: enum { a, b } = a;
        fn n_of(T: type) -> int = rank(T);

        def T_MODE : (t.f<_, $self> $t:T) if claim == a => {
            let $aB = $self + 1;
            let $a_b = $self + 2;
            let $rw = ensure($aB);
            note([$aB, $a_b, $rw, n_setting(n), n_of(T), rank($t)]);
            (t.moded<UP>);
            []
        };
    }

    pass settings {
        option n: int = 6;
        def Bits : (t.f<_, $k> _) => { note([$k + (n & 3), $k + (n | 1), $k + (n ^ 2), $k + (n << 1)]); [] };
    }

    fn is_quiet($x: value) -> bool = !has_effects($x);

    pass effects {
        legal t.note if has_effects(root);
        def Quiet : (t.f<_...> $x) if is_quiet($x) => { note(1); [] };
    }

    pass rows {
        foreach (Name, N, Text, Function) in [(A, 1, "one", ensure), (B, 2, "two", text)] {
            def Name : (t.f<_, N> _) => { note([Text, Function(N + 10), text(N)]); [] };
        }
    }

    fn joined($a: value, $bs: [value]) -> value = (t.note<"joined"> $a, $bs):i32;

    pass order {
        def Order : (t.f<_...> _) => {
            let $a_name_so_long_that_the_call_no_longer_fits_on_its_line = joined(note(1), [note(2)]);
            (t.note<"last"> $a_name_so_long_that_the_call_no_longer_fits_on_its_line):i32;
            []
        };
    }
}

/// What the pass notes about a `t.f` with these attributes, in order.
fn notes(pass: &Pass, xs: &str, n: i64) -> Vec<String> {
    let context = downhaul::context();
    t::DIALECT.register(&context);
    let op = format!("\"t.f\"(%x) {{xs = array<i64{xs}>, n = {n}}} : (tensor<4x5xf32>) -> ()");
    let text = format!("func.func @f(%x: tensor<4x5xf32>) {{ {op} return }}");
    let mut module = downhaul::parse(&context, &text, "in.mlir").unwrap();
    pass.patterns("", &Target::default()).unwrap().apply(&mut module).unwrap();
    let printed = downhaul_driver::tools::print(&module, false, false).replace(" : i64", "");
    Regex::new(r"\{v = (.*?)\}").unwrap().captures_iter(&printed).map(|found| found[1].to_owned()).collect()
}

#[test]
fn an_empty_list_can_be_matched_compared_and_grown() {
    assert_eq!(notes(&empty_lists::PASS, "", 1), ["\"empty\""]);
    assert_eq!(
        notes(&empty_lists::PASS, ": 7, 8", 1),
        ["[false, true, true, false]", "0", "tensor<4x5xf32>"]
    );
    assert!(notes(&missing_item::PASS, "", 0).is_empty());
}

#[test]
fn lists_can_hold_lists() {
    assert_eq!(notes(&nested_lists::PASS, ": 7, 8", 1), ["[[4, 5], [0, 1], 1]", "[7, 8]"]);
}

#[test]
fn a_closure_that_states_its_kinds_can_be_called_dropped_or_given_an_accumulator() {
    assert_eq!(notes(&closures::PASS, ": 7, 8", 0), ["1", "7", "6.000000e+00 : f64", "22"]);
}

#[test]
fn names_that_meet_in_rust_keep_their_meanings() {
    assert_eq!(notes(&names::PASS, "", 10), ["[11, 12, 12, 105, 2, 2]"]);
    assert_eq!(add::DIALECT.name, "add");
}

#[test]
fn bit_operators_on_options_give_integers() {
    assert_eq!(notes(&settings::PASS, "", 10), ["[12, 17, 14, 22]"]);
}

#[test]
fn effects_can_be_asked_about_without_a_rewriter() {
    assert_eq!(notes(&effects::PASS, "", 0), ["1"]);
}

#[test]
fn rows_that_share_a_function_keep_their_constants() {
    assert_eq!(notes(&rows::PASS, "", 1), ["[\"one\", 12, 2]"]);
    assert_eq!(notes(&rows::PASS, "", 2), ["[\"two\", 24, 4]"]);
}

#[test]
fn ops_are_built_in_reading_order_where_a_long_call_is_split() {
    assert_eq!(notes(&order::PASS, "", 0), ["1", "2", "\"joined\"", "\"last\""]);
}
