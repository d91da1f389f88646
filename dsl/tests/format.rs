//! The formatter's style, one aspect a test.

use downhaul_dsl::format::format;

#[track_caller]
fn formats(text: &str, expected: &str) {
    let once = |text| format("a.haul", text).unwrap_or_else(|(errors, _)| panic!("{errors:?}"));
    assert_eq!(once(text), expected);
    assert_eq!(once(expected), expected, "formatting is not idempotent");
}

#[track_caller]
fn keeps(text: &str) {
    formats(text, text);
}

#[test]
fn sets_spaces() {
    formats(
        "pass p{option  x :bool=false ;def A:( a.b< k=$f , _ ... > $x : T,-1 ) : R if!x&&rank(T)<2=>f( $x [0],|$y|$y ) ;}",
        "pass p {
  option x: bool = false;
  def A : (a.b<k = $f, _...> $x:T, -1):R if !x && rank(T) < 2 => f($x[0], |$y| $y);
}
",
    );
    formats("helper h (a:[ int ],b:type)->attr;", "helper h(a: [int], b: type) -> attr;\n");
}

#[test]
fn keeps_the_spaces_that_carry_meaning() {
    keeps("fn f(a, b) = [(a -b), (a - b), (a [0]), (a[0]), (a (b)), (a(b)), - 1, -1, tensor<4 x f32>];\n");
    formats("fn f(a, b) = (a-b);", "fn f(a, b) = (a - b);\n");
}

#[test]
fn keeps_comments_where_they_are() {
    formats(
        "// größer\n\n\n/// Doc.\npass p { // opens\n\n/* a\n   b */\ndef A : (a.b /* c */ $x) => [ // d\n$x // e\n];   // f  \n// last\n\n}\n// end",
        "// größer

/// Doc.
pass p { // opens
  /* a
   b */
  def A : (a.b /* c */ $x) => [ // d
    $x, // e
  ]; // f
  // last
}
// end
",
    );
}

#[test]
fn keeps_the_authors_breaks_and_indents_them() {
    formats(
        "pass p\n{\ndef A : (a.b $x)\nif a\n&& b => { let $y =\nif a { 1 }\nelse if b { 2 } else { 3 }; f($y, |$z|\n$z) }\n;\n}",
        "pass p {
  def A : (a.b $x)
    if a
      && b => {
    let $y =
      if a { 1 }
      else if b { 2 }
      else { 3 };
    f($y, |$z|
      $z)
  };
}
",
    );
}

#[test]
fn a_list_has_a_last_comma_only_over_several_lines() {
    formats("let A = [1, 2,];", "let A = [1, 2];\n");
    formats("let A = [1, 2,\n3];", "let A = [\n  1, 2,\n  3,\n];\n");
}

#[test]
fn breaks_long_lines() {
    let name = "n".repeat(50);
    formats(
        &format!("pass p {{ def A : (a.b $x) if {name} => f({name}, $x); }}"),
        &format!("pass p {{\n  def A : (a.b $x) if {name} =>\n    f({name}, $x);\n}}\n"),
    );
    formats(
        &format!("let A = [{name}, {name}, {name}];"),
        &format!("let A = [\n  {name}, {name},\n  {name},\n];\n"),
    );
    formats(
        &format!("fn f($x) = {{ let $y = {name}; let $z = {name}; $z }};"),
        &format!("fn f($x) = {{\n  let $y = {name};\n  let $z = {name};\n  $z\n}};\n"),
    );
    keeps(&format!("let A = 1; // {name} {name} {name}\n"));
}

#[test]
fn sets_the_spaces_of_signatures_comprehensions_and_subscripts() {
    formats(
        "private\nfn f( $x :value,n:[ int ],g:fn ( value ... , int )->( ),$r:value ...,)->( value,[type] )=1;",
        "private fn f($x: value, n: [int], g: fn(value..., int) -> (), $r: value...) -> (value, [type]) = 1;\n",
    );
    formats(
        "let A=[|$x:value,n:int|->value{$x},| |->[int]{[]},|$x: T|$x];",
        "let A = [|$x: value, n: int| -> value { $x }, | | -> [int] { [] }, |$x:T| $x];\n",
    );
    formats(
        "let A=[[a+b for a,b in x,[1]],[$t[ $i,0 ] for $i in(y)if $i>0],$t[ ],x[ [0] ]];",
        "let A = [[a + b for a, b in x, [1]], [$t[$i, 0] for $i in (y) if $i > 0], $t[], x[[0]]];\n",
    );
}

#[test]
fn tells_bit_operators_from_closures_and_angle_brackets() {
    formats("let A=|a,b|a|~ b&1<<2^(a>>b);", "let A = |a, b| a | ~b & 1 << 2 ^ (a >> b);\n");
    formats("let A=(a.b<$f|$g&[nsz]>|$x|$x|1);", "let A = (a.b<$f | $g & [nsz]> |$x| $x | 1);\n");
    formats(
        "pass p{elements  any;def A:(a.b $x:T)if let[m,n]=shape(T)&&let k=m*n&&k>1=>[$x,_];}",
        "pass p {\n  elements any;\n  def A : (a.b $x:T) if let [m, n] = shape(T) && let k = m * n && k > 1 => [$x, _];\n}\n",
    );
}

#[test]
fn a_signature_is_on_one_line_or_opened_up() {
    formats("fn f(a: int,\nb: int) -> int = a;", "fn f(\n  a: int,\n  b: int,\n) -> int = a;\n");
    keeps("fn f(a,\n  b) = a;\n");
    let (a, b) = ("a".repeat(40), "b".repeat(40));
    formats(
        &format!("fn f({a}: int, {b}: int) -> (int, int) = g({a}, {b});"),
        &format!("fn f({a}: int, {b}: int) -> (int, int) =\n  g({a}, {b});\n"),
    );
    formats(
        &format!(
            "fn f({a}: int, {b}: int, g: fn(value, value, value) -> value) -> int = {{ let c = 1;\nc }};"
        ),
        &format!(
            "fn f(\n  {a}: int, {b}: int,\n  g: fn(value, value, value) -> value,\n) -> int = {{\n  let c = 1;\n  c\n}};\n"
        ),
    );
}

#[test]
fn a_long_comprehension_breaks_before_its_clauses() {
    formats("let A = [a\nfor a in b];", "let A = [\n  a\n  for a in b\n];\n");
    let name = "n".repeat(55);
    formats(
        &format!("let A = [f({name}, a) for a in g({name}, 1) if h({name}, a)];"),
        &format!("let A = [\n  f({name}, a)\n  for a in g({name}, 1)\n  if h({name}, a)\n];\n"),
    );
}

#[test]
fn keeps_line_ends_and_ends_the_last_line() {
    formats("\u{feff}let A=1;\r\nlet B=2;", "let A = 1;\r\nlet B = 2;\r\n");
    formats(" \n\n", "");
}

#[test]
fn refuses_a_syntax_error() {
    let (errors, sources) = format("a.haul", "let A = 1;\nlet B = ;").unwrap_err();
    assert!(errors[0].render(&sources).starts_with("a.haul:2:9: error: expected an expression"));
}
