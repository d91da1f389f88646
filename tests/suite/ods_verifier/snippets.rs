//! Each kind of C++ that constraints are written in.

use crate::ods_syntax::Subject;
use downhaul_schema::{BUILTIN_CLASSES, NATIVE_TRAITS};
use std::fs;

/// A dialect with one op `t.opN` for each of these lists of its traits and fields.
fn dialect(ops: impl Iterator<Item = (String, String)>) -> Subject {
    let ops = ops
        .enumerate()
        .map(|(at, (traits, body))| format!("def Op{at} : Op<T, \"op{at}\", [{traits}]> {{ {body} }}\n"));
    let file = tempfile::Builder::new().suffix(".td").tempfile().unwrap();
    let start = "include \"mlir/IR/OpBase.td\"\ndef T : Dialect { let name = \"t\"; }\n";
    fs::write(&file, start.to_owned() + &String::from_iter(ops)).unwrap();
    Subject::of(file.path())
}

/// An op with one attribute. Unless it is to be asked of that, the predicate is asked of the type in it.
fn confined(cpp: &str, of_attribute: bool) -> (String, String) {
    let predicate = format!("CPred<[{{ {} }}]>", cpp.replace('@', "$_self"));
    let constraint =
        if of_attribute { format!("Attr<{predicate}>") } else { format!("TypeAttrOf<Type<{predicate}>>") };
    (String::new(), format!("let arguments = (ins {constraint}:$a);"))
}

fn accepts(subject: &Subject, op: usize, value: &str) -> bool {
    match subject.print(&format!("\"t.op{op}\"() <{{a = {value}}}> : () -> ()"), true) {
        Ok(_) => true,
        Err(message) if message.contains("failed to satisfy") => false,
        Err(message) => panic!("{message}"),
    }
}

/// Each line has a predicate on `@`, a value for which it holds, and one for which it doesn't.
#[track_caller]
fn assert_understood(table: &str, of_attribute: bool) {
    let rows: Vec<Vec<_>> = table.trim().lines().map(|line| line.trim().split(" # ").collect()).collect();
    let subject = dialect(rows.iter().map(|row| confined(row[0], of_attribute)));
    for (op, row) in rows.iter().enumerate() {
        assert_eq!((accepts(&subject, op, row[1]), accepts(&subject, op, row[2])), (true, false), "{row:?}");
    }
}

#[test]
fn questions_about_types() {
    assert_understood(
        "
        @.isSignlessInteger() # i7 # ui7
        @.isInteger(8) && !@.isSignedInteger() # ui8 # si8
        @.isIntOrFloat() && @.getIntOrFloatBitWidth() % 8 == 0 # bf16 # i7
        @.isFloat(16) || @.isIndex() # f16 # f32
        cast<ShapedType>(@).hasStaticShape() # memref<2xf32> # memref<*xf32>
        ::llvm::cast<::mlir::ShapedType>(@).getNumElements() >= 1 << 3 # tensor<2x4xi1> # tensor<7xi1>
        cast<ShapedType>(@).getShape().drop_front() == ArrayRef<int64_t>{2, 3} # tensor<?x2x3xi1> # tensor<2x3xi1>
        llvm::any_of(cast<ShapedType>(@).getShape(), [](int64_t n) { return ShapedType::isDynamic(n); }) # tensor<1x?xi1> # tensor<1xi1>
        llvm::all_equal(cast<ShapedType>(@).getShape()) # tensor<3x3xi1> # tensor<3x4xi1>
        cast<VectorType>(@).getScalableDims().back() # vector<2x[4]xi1> # vector<[2]x4xi1>
        cast<MemRefType>(@).getLayout().isIdentity() # memref<2xi8> # memref<2xi8, strided<[2]>>
        cast<MemRefType>(@).isStrided() # memref<2xi8, strided<[2]>> # memref<2xi8, affine_map<(i) -> (i mod 2)>>
        cast<MemRefType>(@).getMemorySpaceAsInt() == 3 # memref<i8, 3> # memref<i8>
        !cast<RankedTensorType>(@).getEncoding() # tensor<i8> # tensor<i8, 1>
        getElementTypeOrSelf(@).isF32() # f32 # complex<f32>
        cast<FunctionType>(@).getInputs() == cast<FunctionType>(@).getResults() # (i1) -> i1 # (i1) -> ()
        getFlattenedTypes(cast<TupleType>(@)).back().isF32() # tuple<i1, tuple<i1, f32>> # tuple<f32, tuple<i1>>
        [](Type t) { if (auto v = dyn_cast<VectorType>(t)) return v.getRank() == 1; return t.isF32(); }(@) # f32 # vector<f32>
        [&] { auto a = 1; { auto a = 2; } /* a > 1 */ return @.isInteger(a); }() # i1 # i2
        @ == getI1SameShape(@) # vector<[2]xi1> # tensor<*xi8>
        @ == VectorType::get({2}, $_builder.getIntegerType(8, false)) # vector<2xui8> # vector<2xsi8>
        @ == cast<ShapedType>(@).cloneWith({}, Float32Type::get(@.getContext())) # tensor<2xf32, 1> # tensor<2xf16>
        @ == VectorType::Builder(cast<VectorType>(@)).setDim(0, 4) # vector<[4]xi1> # vector<[2]xi1>
        getTensorTypeFromMemRefType(@) == RankedTensorType::get({2}, $_builder.getI8Type()) # memref<2xi8> # memref<*xi8>
        !(mystery(@) || @.isF32()) # f64 # f32
        @.isF32() && (this is ? not C++) # f32 # f64
        ",
        false,
    );
}

#[test]
fn questions_about_attributes() {
    assert_understood(
        r#"
        cast<IntegerAttr>(@).getValue().isNegative() # 200 : ui8 # 100 : ui8
        cast<IntegerAttr>(@).getValue().ult(0x10) # 15 : i8 # -1 : i8
        !(cast<IntegerAttr>(@).getValue().getZExtValue() & ~(1u | 4u)) # 5 # 2
        cast<IntegerAttr>(@).getInt() < 0 # 99999999999999999999 : i128 # 1 : i128
        cast<BoolAttr>(@).getValue() # true # false
        cast<FloatAttr>(@).getValueAsDouble() >= -0.5 # -0.5 # 0x7FF8000000000000 : f64
        cast<StringAttr>(@).getValue().starts_with("ab") # "abc" # "a"
        !cast<StringAttr>(@).empty() && cast<StringAttr>(@).getValue() != "x" # "y" # "x"
        is_contained(cast<DenseI8ArrayAttr>(@).asArrayRef(), -1) # array<i8: 0, -1> # array<i8>
        cast<DenseElementsAttr>(@).size() == 6 # dense<1> : tensor<2x3xi8> # dense<1> : tensor<2xi8>
        cast<TypedAttr>(@).getType().isIndex() # 1 : index # "a"
        "#,
        true,
    );
}

#[test]
fn the_driver_has_a_test_for_each_builtin_class() {
    let classes = || BUILTIN_CLASSES.split(' ');
    let ops = classes().flat_map(|class| {
        ["", "!"].map(|not| confined(&format!("{not}isa<{class}>(@)"), class.contains("Attr")))
    });
    let subject = dialect(ops);
    for (at, class) in classes().enumerate() {
        assert_ne!(accepts(&subject, 2 * at, "i32"), accepts(&subject, 2 * at + 1, "i32"), "{class}");
    }
}

#[test]
fn each_native_trait_about_types_rejects_something() {
    let is_about_types =
        |name: &&str| ["Same", "Results", "Operands", "Element"].iter().any(|start| name.starts_with(start));
    let traits: Vec<_> = NATIVE_TRAITS.split(' ').filter(is_about_types).collect();
    let body = "let arguments = (ins Variadic<AnyType>:$a); let results = (outs AnyType:$r);";
    let subject = dialect(traits.iter().map(|name| (format!("NativeOpTrait<{name:?}>"), body.to_owned())));
    let types = "tensor<2xcomplex<f32>>, tensor<3x3xi8>";
    for (at, name) in traits.iter().enumerate() {
        let op = format!(
            "%a, %b = \"u.make\"() : () -> ({types})\n\"t.op{at}\"(%a, %b) : ({types}) -> tensor<5xui8>"
        );
        let message = subject.print(&op, true).expect_err(name);
        assert!(message.contains(&format!("'t.op{at}' op")), "{message}");
    }
}

#[test]
fn endless_cpp_is_unknown() {
    let doubling: String = (0..80).map(|at| format!("auto a{} = a{at} + a{at};", at + 1)).collect();
    let snippets = [
        format!("{}false{}", "(".repeat(5000), ")".repeat(5000)),
        format!("{}false", "!".repeat(5000)),
        format!("0{}", " + 0 * @.getWidth()".repeat(5000)),
        format!("[] {{ auto a0 = @.getWidth(); {doubling} return a80 < 0; }}()"),
        "[](auto f) { return f(f) && f(f); }([](auto f) { return f(f) && f(f); })".to_owned(),
        "false é \"".to_owned(),
    ];
    let subject = dialect(snippets.iter().map(|cpp| confined(cpp, false)));
    assert!((0..snippets.len()).all(|op| accepts(&subject, op, "i32")));
}
