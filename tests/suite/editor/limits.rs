//! Past each stated limit the refusal names it. Up to the limit, the input works.

use super::Folder;
use crate::support::{Done, downhaul};

const TOY: &str = "dialect toy { op a($x:T) -> T; op b($x:T) -> T; }\n";

fn expand(text: &str) -> Done {
    downhaul(&["expand", "-"], &format!("{TOY}{text}"))
}

fn with_result(definitions: &str, result: &str) -> Done {
    expand(&format!("{definitions}\npass p {{ def A : (toy.a $x) => {result}; }}"))
}

#[test]
fn brackets_in_rules() {
    let nested = |depth| with_result("", &format!("{}$x{}", "(toy.b ".repeat(depth), ")".repeat(depth)));
    assert_eq!(nested(63).output().matches("\"toy.b\"").count(), 63 + 1);
    nested(64).fails(1, &["<stdin>:3:", "brackets nest more than 64 deep"]);
    for opener in ["(", "[", "{", "tensor<"] {
        with_result("", &opener.repeat(100_000)).fails(1, &["brackets nest more than 64 deep"]);
    }
}

#[test]
fn chains_of_operators() {
    let chain = |link: &str, count| {
        with_result("", &format!("if {}true {{ $x }} else {{ (toy.b $x) }}", link.repeat(count)))
    };
    chain("true && ", 63).output();
    for link in ["true && ", "!", "1 + "] {
        chain(link, 5000).fails(1, &["chains more than 64 operations"]);
    }
}

#[test]
fn foreach_expansion() {
    let loops = "foreach A in range(1000) { foreach B in range(1000) { foreach C in range(1000) { } } }";
    expand(loops).fails(1, &["<stdin>:2:", "expand to more than 100000 items"]);
    expand("foreach A in range(1000000000000) { }").fails(1, &["expands to more than 100000 expressions"]);
}

#[test]
fn functions_that_double_their_work() {
    let doubling: String = (0..40).map(|n| format!("fn f{}($x) = f{n}(f{n}($x));\n", n + 1)).collect();
    with_result(&format!("fn f0($x) = (toy.b $x);\n{doubling}"), "f40($x)")
        .fails(1, &["expands to more than"]);
    let pasting: String = (0..40).map(|n| format!("let $s{} = $s{n} # $s{n}; ", n + 1)).collect();
    with_result("", &format!("{{ let $s0 = \"a\"; {pasting} $x }}")).fails(1, &["longer than 4096 bytes"]);
}

#[test]
fn recursion() {
    with_result("fn f($x) = f($x);", "f($x)").fails(1, &["<stdin>:2:12", "`f` calls itself"]);
    with_result("fn f($x) = g($x); fn g($x) = f($x);", "f($x)").fails(1, &["`f` calls itself"]);
    with_result("let A = B; let B = A;", "A").fails(1, &["does one refer to itself?"]);
    with_result("", "{ let $w = |$f| $f($f); $w($w) }").fails(1, &["does one refer to itself?"]);
    expand("fn f($x) = (f $x); pass p { def A : (f $x) => $x; }").fails(1, &["does one refer to itself?"]);
    expand("pass p { use q; } pass q { use p; }").fails(1, &["pass `p` uses itself"]);
}

#[test]
fn include_depth() {
    let folder = Folder::with(&[("32.haul", "")]);
    (0..32).for_each(|n| folder.write(&format!("{n}.haul"), format!("include \"{}.haul\";", n + 1)));
    folder.run("expand 1.haul").output();
    folder.run("expand 0.haul").fails(1, &["31.haul:1:9", "includes nest more than 32 deep"]);
}

#[test]
fn include_cycles() {
    let folder = Folder::with(&[
        ("a.haul", "include \"sub/b.haul\";"),
        ("sub/b.haul", "include \"../a.haul\";"),
        ("self.haul", "include \"self.haul\";"),
        ("diamond.haul", "include \"one.haul\"; include \"sub/../one.haul\";"),
        ("one.haul", "pass p {}"),
        ("ods.haul", "include \"loop.td\";"),
        ("loop.td", "include \"loop.td\"\n"),
    ]);
    folder.run("expand a.haul").fails(1, &["sub/b.haul:1:9", "`../a.haul` includes itself"]);
    folder.run("expand self.haul").fails(1, &["`self.haul` includes itself"]);
    folder.run("expand ods.haul").fails(1, &["ods.haul:1:9", "loop.td includes itself"]);
    assert_eq!(folder.run("expand diamond.haul").output().matches("pub mod p").count(), 1);
}

#[test]
fn brackets_in_mlir() {
    let nested = |depth| downhaul(&["opt"], &format!("{}{}", "module {".repeat(depth), "}".repeat(depth)));
    assert_eq!(nested(256).output().matches("module").count(), 256);
    nested(100_000).fails(1, &["<stdin>:1:", "brackets nest more than 256 deep"]);
}

#[test]
fn a_dense_array_of_indices() {
    let with = |value| {
        downhaul(
            &["opt", "--allow-unregistered-dialect"],
            &format!("!i = index !j = !i !k = i64 module attributes {{a.b = {value}}} {{}}"),
        )
    };
    for value in ["array<index: 1>", "array<index>", "[array< index : 1>]", "array<!i: 1>", "array<!j>"] {
        with(value).fails(1, &["<stdin>:1:", "a dense array cannot hold `index`"]);
    }
    for value in ["array<!k: 1>", "!a.array<index>", "!a.list<array<index>>", "\"= array<index>\""] {
        with(value).output();
    }
}
