//! The CPU's kernels against plain loops. Inputs are small integers, so sums are exact in any order.

use crate::{
    samples::{any_values, are_same},
    support::{DOWNHAUL, downhaul, f32_npy, finish, npy, run, to_f32},
};
use std::{fs, process::Command};

fn integers(count: usize, seed: u64) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| f32::from(random.i8(-8..=8))).collect()
}

fn tensor(shape: &[usize]) -> String {
    format!("tensor<{}f32>", shape.iter().map(|size| format!("{size}x")).collect::<String>())
}

fn compiled(program: &str, flags: &[&str]) -> String {
    downhaul(&[&["compile", "-"], flags].concat(), program).output()
}

/// A product as NumPy's `einsum` writes it, such as `ik,kj->ij`, with a size for each letter.
struct Einsum<'e> {
    terms: Vec<&'e str>,
    sizes: &'e [(char, usize)],
}

impl<'e> Einsum<'e> {
    fn new(formula: &'e str, sizes: &'e [(char, usize)]) -> Self {
        Self { terms: formula.split([',', '-', '>']).filter(|term| !term.is_empty()).collect(), sizes }
    }

    fn position(&self, letter: char) -> usize {
        self.sizes.iter().position(|&(known, _)| known == letter).unwrap()
    }

    fn shape(&self, term: usize) -> Vec<usize> {
        self.terms[term].chars().map(|letter| self.sizes[self.position(letter)].1).collect()
    }

    /// Adds the product to a third argument.
    fn program(&self, dynamic: bool) -> String {
        let list = |letters: &mut dyn Iterator<Item = char>| {
            letters.map(String::from).collect::<Vec<_>>().join(", ")
        };
        let loops = list(&mut self.sizes.iter().map(|&(letter, _)| letter));
        let maps: Vec<_> = self
            .terms
            .iter()
            .map(|term| format!("affine_map<({loops}) -> ({})>", list(&mut term.chars())))
            .collect();
        let [a, b, c] = [0, 1, 2].map(|term| match dynamic {
            true => format!("tensor<{}f32>", "?x".repeat(self.terms[term].len())),
            false => tensor(&self.shape(term)),
        });
        format!(
            "func.func @main(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
              %r = linalg.contract indexing_maps = [{}] ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}
              return %r : {c}
            }}",
            maps.join(", ")
        )
    }

    #[track_caller]
    fn check(&self, dynamic: bool) {
        let [a, b, mut c] = [0, 1, 2].map(|term| integers(self.shape(term).iter().product(), term as u64));
        let inputs: Vec<_> =
            (0..).zip([&a, &b, &c]).map(|(term, values)| f32_npy(&self.shape(term), values)).collect();
        let loops = [0, 1, 2]
            .map(|term| self.terms[term].chars().map(|letter| self.position(letter)).collect::<Vec<_>>());
        let mut point = vec![0; self.sizes.len()];
        for mut flat in 0..self.sizes.iter().map(|(_, size)| size).product() {
            for (index, (_, size)) in point.iter_mut().zip(self.sizes) {
                (*index, flat) = (flat % size, flat / size);
            }
            let at =
                |term: usize| loops[term].iter().fold(0, |flat, &at| flat * self.sizes[at].1 + point[at]);
            c[at(2)] += a[at(0)] * b[at(1)];
        }
        let results = run(&self.program(dynamic), &["--threads=3"], &inputs, 1);
        assert!(to_f32(&results[0]) == c, "{:?} at {:?}", self.terms, self.sizes);
    }
}

#[test]
fn products_are_right_at_every_edge_of_a_tile() {
    for [i, j, k] in [
        [6, 16, 4],
        [7, 17, 5],
        [4, 5, 2],
        [269, 33, 70],
        [13, 64, 601],
        [1, 300, 50],
        [50, 1, 300],
        [9, 9, 0],
        [16, 450, 130],
        [20, 41, 30],
        [50, 3, 200],
        [5, 70, 8300],
        [1, 1500, 401],
    ] {
        let sizes = [('i', i), ('j', j), ('k', k)];
        Einsum::new("ik,kj->ij", &sizes).check(false);
        Einsum::new("ik,kj->ij", &sizes).check(true);
    }
}

#[test]
fn products_are_right_in_any_layout() {
    let sizes = [('b', 3), ('i', 11), ('j', 21), ('k', 9), ('l', 2)];
    for formula in ["bikl,bklj->bij", "kbli,jlkb->jbi", "bilk,jkl->bij", "ik,kbjl->iblj"] {
        Einsum::new(formula, &sizes).check(false);
    }
}

#[test]
fn a_thin_product_walks_along_the_rows_of_a_transposed_factor() {
    for [i, j, k] in [[3, 200, 300], [2, 150, 40], [200, 3, 13], [2, 300, 7]] {
        let sizes = [('i', i), ('j', j), ('k', k)];
        Einsum::new("ik,jk->ij", &sizes).check(false);
        Einsum::new("ik,jk->ij", &sizes).check(true);
    }
    let program = Einsum::new("ik,jk->ij", &[('i', 3), ('j', 200), ('k', 320)]).program(false);
    assert!(compiled(&program, &["--emit=llvm"]).contains("llvm.vector.reduce.fadd"));
}

#[test]
fn several_loops_count_as_one_axis_wherever_a_panel_cuts_them() {
    for [inner, outer] in [[3, 50], [64, 3], [150, 2], [256, 2]] {
        let sizes = [('i', 3), ('m', 5), ('j', 7), ('n', 10), ('k', outer), ('l', inner)];
        for formula in ["imkl,kljn->imjn", "kiml,jnkl->mijn"] {
            Einsum::new(formula, &sizes).check(false);
            Einsum::new(formula, &sizes).check(true);
        }
    }
}

/// Runs a program on arguments of these shapes. A simulated GPU, which has schedules of its own, is the judge.
#[track_caller]
fn has_kernels_and_is_right(program: &str, shapes: &[&[usize]], results: usize, kernels: usize) {
    let input = |(seed, shape): (u64, &&[usize])| f32_npy(shape, &integers(shape.iter().product(), seed));
    let inputs: Vec<_> = (0..).zip(shapes).map(input).collect();
    let [ours, judged] = [&["--threads=3"][..], &["--target=nvvm", "--simulate"]]
        .map(|flags| run(program, flags, &inputs, results));
    assert!(ours == judged, "{program}");
    let code = compiled(program, &["--emit=llvm"]);
    let is_kernel = |line: &&str| {
        line.starts_with("define") && line.contains("@downhaul.kernel") && !line.contains(".launch")
    };
    assert_eq!(code.lines().filter(is_kernel).count(), kernels, "{program}");
}

#[test]
fn a_convolution_with_its_epilogue_is_one_kernel() {
    let program = "!x = tensor<2x9x10x5xf32>\n!w = tensor<3x3x5x20xf32>\n!y = tensor<2x5x5x20xf32>
        func.func @main(%x: !x, %w: !w, %other: !y) -> !y {
          %sums = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
            window = {stride = [2, 2], pad = [[1, 1], [0, 1]]}
            {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !y
          %y = stablehlo.maximum %sums, %other : !y
          return %y : !y
        }";
    has_kernels_and_is_right(program, &[&[2, 9, 10, 5], &[3, 3, 5, 20], &[2, 5, 5, 20]], 1, 1);
}

#[test]
fn a_product_that_is_transposed_is_tiled_as_it_is_stored() {
    let program =
        "!a = tensor<20x70xf32>\n!b = tensor<20x130xf32>\n!s = tensor<70x130xf32>\n!y = tensor<130x70xf32>
        func.func @main(%a: !a, %b: !b, %other: !y) -> !y {
          %sums = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0] : (!a, !b) -> !s
          %turned = stablehlo.transpose %sums, dims = [1, 0] : (!s) -> !y
          %y = stablehlo.subtract %turned, %other : !y
          return %y : !y
        }";
    has_kernels_and_is_right(program, &[&[20, 70], &[20, 130], &[130, 70]], 1, 1);
    assert!(compiled(program, &["--emit=llvm", "--chip=x86-64-v3"]).contains("store <8 x float>"));
}

#[test]
fn an_epilogue_spoils_nothing_that_is_still_needed() {
    let program = |rest: &str| {
        format!(
            "!t = tensor<140x140xf32>
            func.func @main(%x: !t, %w: !t) -> (!t, !t) {{
              %own = stablehlo.negate %x : !t
              %sums = stablehlo.dot %own, %w : (!t, !t) -> !t
              {rest}
            }}"
        )
    };
    for (rest, kernels) in [
        ("%y = stablehlo.add %sums, %x : !t\nreturn %y, %sums : !t, !t", 1),
        // The sum may take the place of the left factor, or read other sums than its own.
        ("%y = linalg.add ins(%sums, %own : !t, !t) outs(%own : !t) -> !t\nreturn %y, %sums : !t, !t", 3),
        (
            "%turned = stablehlo.transpose %sums, dims = [1, 0] : (!t) -> !t
            %y = stablehlo.add %sums, %turned : !t\nreturn %y, %sums : !t, !t",
            2,
        ),
    ] {
        has_kernels_and_is_right(&program(rest), &[&[140, 140], &[140, 140]], 2, kernels);
    }
}

#[test]
fn a_transpose_is_right_at_the_edges_of_its_tiles() {
    let program = "!x = tensor<70x2x131xf32>\n!y = tensor<131x2x70xf32>
        func.func @main(%x: !x, %other: !y) -> !y {
          %turned = stablehlo.transpose %x, dims = [2, 1, 0] : (!x) -> !y
          %y = stablehlo.subtract %turned, %other : !y
          return %y : !y
        }";
    has_kernels_and_is_right(program, &[&[70, 2, 131], &[131, 2, 70]], 1, 1);
    assert!(compiled(program, &["--emit=mlir"]).contains("llvm.shufflevector"));
}

#[test]
fn products_use_the_vector_registers_of_each_chip() {
    let program = Einsum::new("ik,kj->ij", &[('i', 96), ('j', 128), ('k', 64)]).program(false);
    for (chip, instruction, register, sums) in [
        ("x86-64-v3", "vfmadd", "ymm", 12),
        ("x86-64-v4", "vfmadd", "zmm", 24),
        ("neoverse-n1", "fmla", ".4s", 24),
    ] {
        let assembly = compiled(&program, &["--chip", chip]);
        let found =
            assembly.lines().filter(|line| line.contains(instruction) && line.contains(register)).count();
        assert!(found >= sums, "{chip} has {found} of {instruction}:\n{assembly}");
    }
}

#[test]
fn a_tile_of_three_vectors_is_never_taken_apart() {
    let program = Einsum::new("ik,kj->ij", &[('i', 96), ('j', 48), ('k', 64)]).program(false);
    let assembly = compiled(&program, &["--chip=x86-64-v4"]);
    assert!(assembly.contains("vfmadd") && !assembly.contains("vinsertps"), "{assembly}");
}

/// With `d = x - max(x)` in each row, `d / sum(1 - d)`: the structure of a softmax. Returns `%r`, and `%d` if asked.
fn normalise(rows: usize, columns: usize, keeps_difference: bool) -> String {
    let (all, each) = (tensor(&[rows, columns]), tensor(&[rows]));
    let (extra_type, extra) =
        if keeps_difference { (format!(", {all}"), ", %d") } else { Default::default() };
    format!(
        "func.func @main(%x: {all}) -> ({all}{extra_type}) {{
          %least = stablehlo.constant dense<0xFF800000> : tensor<f32>
          %zero = stablehlo.constant dense<0.0> : tensor<f32>
          %one = stablehlo.constant dense<1.0> : {all}
          %max = stablehlo.reduce(%x init: %least) applies stablehlo.maximum across dimensions = [1] : ({all}, tensor<f32>) -> {each}
          %maxes = stablehlo.broadcast_in_dim %max, dims = [0] : ({each}) -> {all}
          %d = stablehlo.subtract %x, %maxes : {all}
          %size = stablehlo.subtract %one, %d : {all}
          %sum = stablehlo.reduce(%size init: %zero) applies stablehlo.add across dimensions = [1] : ({all}, tensor<f32>) -> {each}
          %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : ({each}) -> {all}
          %r = stablehlo.divide %d, %sums : {all}
          return %r{extra} : {all}{extra_type}
        }}"
    )
}

#[test]
fn fused_rows_are_right() {
    for (rows, columns, keeps_difference) in
        [(1, 40, false), (9, 3, false), (37, 1001, true), (700, 256, false), (2, 70_000, true)]
    {
        let mut x = integers(rows * columns, 1);
        // A NaN must survive a vectorised maximum, and stay in its row.
        x[columns / 2] = if rows > 1 { f32::NAN } else { 0.0 };
        let results = run(
            &normalise(rows, columns, keeps_difference),
            &[],
            &[f32_npy(&[rows, columns], &x)],
            1 + usize::from(keeps_difference),
        );
        let (mut quotients, mut differences) = (Vec::new(), Vec::new());
        for row in x.chunks(columns) {
            let max = row.iter().fold(f32::MIN, |max, &x| if x > max || x.is_nan() { x } else { max });
            let sum: f32 = row.iter().map(|x| 1.0 - (x - max)).sum();
            differences.extend(row.iter().map(|x| x - max));
            quotients.extend(row.iter().map(|x| (x - max) / sum));
        }
        for (found, wanted) in results.iter().zip([quotients, differences]) {
            let same = |(a, b): (&f32, &f32)| a == b || a.is_nan() && b.is_nan();
            assert!(to_f32(found).iter().zip(&wanted).all(same), "{rows} x {columns}");
        }
    }
}

#[test]
fn a_large_softmax_prefetches_and_is_right() {
    let (rows, columns) = (300, 1000);
    let program = normalise(rows, columns, false)
        .replace("stablehlo.subtract %one, %d", "stablehlo.exponential %d")
        .replace("divide %d", "divide %size");
    assert!(compiled(&program, &["--emit=llvm"]).contains("@llvm.prefetch"));
    let x = integers(rows * columns, 5);
    let found = to_f32(&run(&program, &[], &[f32_npy(&[rows, columns], &x)], 1)[0]);
    for (found, row) in found.chunks(columns).zip(x.chunks(columns)) {
        let sum: f64 = row.iter().map(|&x| f64::from(x).exp()).sum();
        assert!(
            found
                .iter()
                .zip(row)
                .all(|(&y, &x)| (f64::from(y) * sum / f64::from(x).exp() - 1.0).abs() < 1e-5)
        );
    }
}

#[test]
fn fused_rows_are_one_vectorised_kernel_that_allocates_only_its_result() {
    let code = compiled(&normalise(2048, 1024, false), &["--chip=x86-64-v3", "--emit=llvm"]);
    let calls =
        |name: &str| code.lines().filter(|line| line.contains("call ") && line.contains(name)).count();
    assert_eq!((calls("@malloc"), calls("@downhaul_parallel_for")), (1, 1), "{code}");
    assert_eq!((calls("@llvm.vector.reduce.fmaximum"), calls("@llvm.vector.reduce.fadd")), (1, 1), "{code}");
}

#[test]
fn the_constants_of_a_decomposition_fuse_at_dynamic_sizes() {
    let program = "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
      %y = chlo.bessel_i1e %x : tensor<?xf32> -> tensor<?xf32>
      return %y : tensor<?xf32>
    }";
    let allocations = |program: &str| compiled(program, &["--emit=mlir"]).matches("call @malloc").count();
    assert_eq!(allocations(program), allocations(&program.replace('?', "100000")));
}

#[test]
fn small_tensors_stay_on_the_calling_thread() {
    assert!(!compiled(&normalise(16, 64, false), &["--emit=llvm"]).contains("downhaul_parallel_for"));
}

#[test]
fn rows_that_read_each_other_are_not_fused() {
    const SIZE: usize = 40;
    let ty = tensor(&[SIZE, SIZE]);
    let program = format!(
        "func.func @main(%x: {ty}) -> {ty} {{
          %square = stablehlo.multiply %x, %x : {ty}
          %turned = stablehlo.transpose %square, dims = [1, 0] : ({ty}) -> {ty}
          %r = stablehlo.subtract %square, %turned : {ty}
          return %r : {ty}
        }}"
    );
    let x = integers(SIZE * SIZE, 2);
    let wanted: Vec<_> =
        (0..x.len()).map(|at| x[at].powi(2) - x[at % SIZE * SIZE + at / SIZE].powi(2)).collect();
    assert_eq!(to_f32(&run(&program, &[], &[f32_npy(&[SIZE, SIZE], &x)], 1)[0]), wanted);
}

#[test]
fn sums_are_right_along_any_dimensions() {
    let shape = [5, 37, 2100];
    let x = integers(shape.iter().product(), 3);
    for summed in [&[0][..], &[1], &[2], &[0, 1], &[0, 2], &[0, 1, 2]] {
        let kept: Vec<_> = (0..3).filter(|dimension| !summed.contains(dimension)).collect();
        let sizes: Vec<_> = kept.iter().map(|&dimension| shape[dimension]).collect();
        let (from, to) = (tensor(&shape), tensor(&sizes));
        let program = format!(
            "func.func @main(%x: {from}) -> {to} {{
              %zero = stablehlo.constant dense<0.0> : tensor<f32>
              %r = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = {summed:?} : ({from}, tensor<f32>) -> {to}
              return %r : {to}
            }}"
        );
        let mut wanted = vec![0.0; sizes.iter().product()];
        for (at, value) in x.iter().enumerate() {
            let index = [at / shape[2] / shape[1], at / shape[2] % shape[1], at % shape[2]];
            wanted[kept.iter().fold(0, |flat, &dimension| flat * shape[dimension] + index[dimension])] +=
                value;
        }
        assert!(to_f32(&run(&program, &[], &[f32_npy(&shape, &x)], 1)[0]) == wanted, "{summed:?}");
    }
}

#[test]
fn rounding_does_not_depend_on_threads_or_on_reused_buffers() {
    let x: Vec<_> = integers(600 * 1000, 4).into_iter().map(|value| value / 7.0).collect();
    let (program, inputs) = (normalise(600, 1000, true), [f32_npy(&[600, 1000], &x)]);
    assert!(
        run(&program, &["--threads=1"], &inputs, 2)
            == run(&program, &["--threads=5", "--repeat=3"], &inputs, 2)
    );
}

#[test]
fn a_parallel_loop_of_the_user_runs_each_step_once() {
    let program = "func.func @main(%steps: index) -> memref<?x7xi32> {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %seven = arith.constant 7 : index
      %r = memref.alloc(%steps) : memref<?x7xi32>
      scf.parallel (%i, %j) = (%zero, %zero) to (%steps, %seven) step (%one, %one) {
        %product = arith.muli %i, %j : index
        %value = arith.index_cast %product : index to i32
        memref.store %value, %r[%i, %j] : memref<?x7xi32>
      }
      return %r : memref<?x7xi32>
    }";
    let results = run(program, &["--threads=3"], &[npy("<i8", &[], &100_003_i64.to_le_bytes())], 1);
    assert!(
        results[0] == (0..700_021_i32).flat_map(|at| (at / 7 * (at % 7)).to_le_bytes()).collect::<Vec<_>>()
    );
}

#[test]
fn code_for_another_architecture_is_not_run() {
    let chip = if cfg!(target_arch = "x86_64") { "neoverse-n1" } else { "x86-64-v3" };
    downhaul(&["run", "-", "--chip", chip], "func.func @main() { return }")
        .fails(1, &["cannot run on this CPU"]);
}

#[test]
fn a_c_program_calls_an_object_file_through_its_header() {
    let program = "module @demo {
      func.func @main(%x: tensor<?x3xf32>, %count: i32) -> (tensor<?x3xf32>, i32) {
        %square = stablehlo.multiply %x, %x : tensor<?x3xf32>
        %twice = arith.addi %count, %count : i32
        return %square, %twice : tensor<?x3xf32>, i32
      }
      func.func @tanh(%x: f64) -> f64 { %y = math.tanh %x : f64  return %y : f64 }
      func.func @\"same*/\"(%x: tensor<2xi16>) -> tensor<2xi16> { return %x : tensor<2xi16> }
    }";
    let caller = r#"
        #include "demo.h"
        #include <stdio.h>
        #include <stdlib.h>
        int main(void) {
          const float x[] = {1, 2, 3, 4, 5, -6};
          const int16_t pair[] = {7, -8};
          demo_main_result0 square;
          demo_same___result0 copy;
          int32_t twice;
          demo_main(x, 2, 21, &square, &twice);
          demo_same__(pair, &copy);
          for (int at = 0; at < square.sizes[0] * square.sizes[1]; at++) printf("%g ", square.data[at]);
          double tangent;
          demo_tanh(20, &tangent);
          printf("%d %d %g", twice, copy.data[1], tangent);
          free(square.allocation);
          free(copy.allocation);
          return 0;
        }"#;
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("caller.c"), caller).unwrap();
    let step = |name: &str, arguments: &str, input| {
        finish(Command::new(name).current_dir(&folder).args(arguments.split_whitespace()), input).output()
    };
    step(DOWNHAUL, "compile - --emit obj -o demo.o --interface demo.h", program);
    step("cc", "-std=c99 -Wall -Wextra -pedantic -Werror caller.c demo.o -lm -o caller", "");
    assert_eq!(step(folder.path().join("caller").to_str().unwrap(), "", ""), "1 4 9 16 25 36 42 -8 1");
}

#[test]
fn a_large_constant_of_one_number_is_computed_and_not_stored() {
    let program = "func.func @main() -> tensor<100x100xf32> {
      %ones = stablehlo.constant dense<1.5> : tensor<100x100xf32>
      return %ones : tensor<100x100xf32>
    }";
    assert!(!compiled(program, &["--emit", "llvm"]).contains("[100 x [100 x float]]"));
    assert_eq!(to_f32(&run(program, &[], &[], 1)[0]), [1.5; 10_000]);
}

#[test]
fn bf16_is_moved_and_chosen_in_whole_vectors() {
    let program = "!t = tensor<4096xbf16>
        func.func @main(%x: !t, %y: !t) -> (!t, !t) {
          %size = stablehlo.abs %x : !t
          %negated = stablehlo.negate %y : !t
          %most = stablehlo.maximum %size, %negated : !t
          %signed = math.copysign %x, %y : !t
          %least = stablehlo.minimum %x, %signed : !t
          return %most, %least : !t, !t
        }";
    let inputs = [0, 1].map(|seed| any_values("bf16", &[4096], seed));
    let [ours, judged] =
        [&[][..], &["--target=nvvm", "--simulate"]].map(|flags| run(program, flags, &inputs, 2));
    assert!(ours.iter().zip(&judged).all(|(ours, judged)| are_same("bf16", ours, judged)));
    let code = compiled(program, &["--emit=llvm", "--chip=x86-64-v3"]);
    assert!(code.contains(" x i16>") && !code.contains(" x bfloat>"), "{code}");
}
