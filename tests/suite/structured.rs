//! Gather, scatter, sort, scans, transforms and control flow, in what the random comparison with XLA does not reach:
//! long inputs, threads, memory and messages.

use crate::{
    gpu::compile,
    support::{EVERY_TARGET, downhaul, f32_npy, files_in, npy, run, to_f32, try_run},
};
use std::{f64::consts::TAU, fs};

const SUM: &str = "({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      %sum = stablehlo.add %a, %b : tensor<f32>
      stablehlo.return %sum : tensor<f32>
    })";

fn main_of(arguments: &str, body: &str, results: &str, types: &str) -> String {
    format!("func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {results} : {types}\n}}")
}

fn random_numbers(count: usize, number: impl Fn(&mut fastrand::Rng) -> f32) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(count as u64);
    (0..count).map(|_| number(&mut random)).collect()
}

fn to_i32(data: &[u8]) -> Vec<i32> {
    to_f32(data).into_iter().map(|bits| bits.to_bits().cast_signed()).collect()
}

/// The simulator checks each access, so it also runs the loops that the rules build for the CPU.
#[test]
fn each_program_prints_what_its_comments_say_and_stays_inside_its_buffers() {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    for file in files_in("tests/structured", "mlir") {
        let text = fs::read_to_string(&file).unwrap();
        let expected: Vec<_> = text.lines().filter_map(|line| line.trim().strip_prefix("// => ")).collect();
        let check = |program: &str, flags: &[&str]| {
            let printed = downhaul(&[&["run", "-"], flags].concat(), program).output();
            assert_eq!(words(&printed), expected.join(" "), "{} with {flags:?}", file.display());
        };
        EVERY_TARGET.into_iter().for_each(|flags| check(&text, flags));
        if text.contains("scatter") {
            let for_cpu =
                downhaul(&["opt", "-", "--stablehlo-legalize-to-linalg", "--tosa-to-linalg"], &text);
            check(&for_cpu.output(), EVERY_TARGET[1]);
        }
    }
}

#[test]
fn a_long_sort_is_stable_and_top_k_gives_its_start() {
    const COUNT: usize = 40_000;
    let keys = random_numbers(COUNT, |random| random.u16(..500).into());
    let body = "%positions = stablehlo.iota dim = 0 : tensor<40000xi32>
        %sorted:2 = \"stablehlo.sort\"(%x, %positions) ({
        ^bb0(%a: tensor<f32>, %b: tensor<f32>, %i: tensor<i32>, %j: tensor<i32>):
          %first = stablehlo.compare GT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
          stablehlo.return %first : tensor<i1>
        }) : (tensor<40000xf32>, tensor<40000xi32>) -> (tensor<40000xf32>, tensor<40000xi32>)
        %best:2 = chlo.top_k(%x, k = 30) : tensor<40000xf32> -> (tensor<30xf32>, tensor<30xi32>)";
    let program =
        main_of("%x: tensor<40000xf32>", body, "%sorted#1, %best#1", "tensor<40000xi32>, tensor<30xi32>");
    let mut order = Vec::from_iter(0..COUNT as i32);
    order.sort_by(|&a, &b| keys[b as usize].total_cmp(&keys[a as usize]));
    for flags in &EVERY_TARGET[..2] {
        let results = run(&program, flags, &[f32_npy(&[COUNT], &keys)], 2);
        assert!(to_i32(&results[0]) == order && to_i32(&results[1]) == order[..30], "{flags:?}");
    }
}

/// A quadratic algorithm would take 10^12 steps.
#[test]
fn a_cumulative_sum_of_a_million_numbers_is_right_from_either_end() {
    const COUNT: usize = 1_000_003;
    let (terms, ty) = (random_numbers(COUNT, |random| random.u8(..4).into()), format!("tensor<{COUNT}xf32>"));
    let sums = |name: &str, low: usize, high: usize| {
        format!(
            "%{name} = \"stablehlo.reduce_window\"(%x, %zero) {SUM} {{window_dimensions = array<i64: {COUNT}>,
              padding = dense<[[{low}, {high}]]> : tensor<1x2xi64>}} : ({ty}, tensor<f32>) -> {ty}\n"
        )
    };
    let body = "%zero = stablehlo.constant dense<0.0> : tensor<f32>\n".to_owned()
        + &sums("forwards", COUNT - 1, 0)
        + &sums("backwards", 0, COUNT - 1);
    let program = main_of(&format!("%x: {ty}"), &body, "%forwards, %backwards", &format!("{ty}, {ty}"));
    let running = |total: &mut f32, term: &f32| {
        *total += term;
        Some(*total)
    };
    for flags in &EVERY_TARGET[..2] {
        let results = run(&program, flags, &[f32_npy(&[COUNT], &terms)], 2);
        assert!(to_f32(&results[0]).into_iter().eq(terms.iter().scan(0.0, running)), "{flags:?}");
        assert!(to_f32(&results[1]).into_iter().rev().eq(terms.iter().rev().scan(0.0, running)), "{flags:?}");
    }
}

#[test]
fn long_transforms_agree_with_the_definition() {
    for length in [2 * 4 * 3 * 5 * 7 * 11 * 13, 100_003] {
        let (signal, half) = (random_numbers(length, |random| random.f32() - 0.5), length / 2 + 1);
        let (ty, spectrum) = (format!("tensor<{length}xf32>"), format!("tensor<{half}xcomplex<f32>>"));
        let body = format!("%y = stablehlo.fft %x, type = RFFT, length = [{length}] : ({ty}) -> {spectrum}");
        let program = main_of(&format!("%x: {ty}"), &body, "%y", &spectrum);
        let found = to_f32(&run(&program, &[], &[f32_npy(&[length], &signal)], 1)[0]);
        for frequency in [0, 1, 77, 30_011, half - 1] {
            let angles = (0..length).map(|at| -TAU * (at * frequency % length) as f64 / length as f64);
            for (part, wave) in [f64::cos, f64::sin].into_iter().enumerate() {
                let exact: f64 =
                    angles.clone().zip(&signal).map(|(angle, &x)| wave(angle) * f64::from(x)).sum();
                let error = (f64::from(found[2 * frequency + part]) - exact).abs();
                assert!(error < 1e-6 * (length as f64).sqrt(), "{length} at {frequency}: {error}");
            }
        }
    }
}

#[test]
fn a_scatter_of_one_window_is_shared_out_and_cut_at_the_edges() {
    let body = format!(
        "%at = stablehlo.constant dense<[-1, 3]> : tensor<2xi32>
        %y = \"stablehlo.scatter\"(%x, %at, %new) {SUM} {{scatter_dimension_numbers = #stablehlo.scatter<
          update_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 0>}}
          : (tensor<400x500xf32>, tensor<2xi32>, tensor<400x500xf32>) -> tensor<400x500xf32>"
    );
    let program =
        main_of("%x: tensor<400x500xf32>, %new: tensor<400x500xf32>", &body, "%y", "tensor<400x500xf32>");
    let x = Vec::from_iter((0..200_000).map(|at| at as f32));
    let found = run(&program, &["--threads=3"], &[(); 2].map(|()| f32_npy(&[400, 500], &x)), 1);
    let wanted =
        (0..x.len()).map(|at| x[at] + if at < 399 * 500 && at % 500 >= 3 { x[at + 497] } else { 0.0 });
    assert!(to_f32(&found[0]).into_iter().eq(wanted));
    let code = downhaul(&["compile", "-", "--emit=llvm"], &program).output();
    assert!(
        code.contains(".launch(i64 800,"),
        "each half of a row is a step that a thread can take:\n{code}"
    );
}

fn segment_sum(operand: &str) -> String {
    format!(
        "\"stablehlo.scatter\"({operand}, %at, %rows) {SUM} {{scatter_dimension_numbers = #stablehlo.scatter<
          update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}}
          : (tensor<3x2000xf32>, tensor<200xi32>, tensor<200x2000xf32>) -> tensor<3x2000xf32>"
    )
}

const SEGMENTS: &str = "%at: tensor<200xi32>, %rows: tensor<200x2000xf32>";

#[test]
fn a_scatter_on_the_cpu_adds_in_order_on_any_number_of_threads() {
    let rows = random_numbers(200 * 2000, fastrand::Rng::f32);
    let segments: Vec<_> = (0..200).flat_map(|row: i32| (row * row % 3).to_le_bytes()).collect();
    let mut sums = vec![0.0_f32; 3 * 2000];
    rows.iter().enumerate().for_each(|(at, x)| sums[(at / 2000).pow(2) % 3 * 2000 + at % 2000] += x);
    let body = format!(
        "%zeros = stablehlo.constant dense<0.0> : tensor<3x2000xf32>\n%y = {}",
        segment_sum("%zeros")
    );
    let inputs = [npy("<i4", &[200], &segments), f32_npy(&[200, 2000], &rows)];
    for threads in ["--threads=1", "--threads=3"] {
        let results = run(&main_of(SEGMENTS, &body, "%y", "tensor<3x2000xf32>"), &[threads], &inputs, 1);
        assert!(to_f32(&results[0]) == sums, "{threads}");
    }
}

#[test]
fn a_loop_updates_its_tensor_in_place_and_counts_on_the_host() {
    let ty = "tensor<3x2000xf32>";
    let body = format!(
        "%zero = stablehlo.constant dense<0> : tensor<i32>
        %last:3 = stablehlo.while(%i = %zero, %y = %x, %same = %row) : tensor<i32>, {ty}, tensor<1x2000xf32>
        cond {{
          %goes_on = stablehlo.compare LT, %i, %steps : (tensor<i32>, tensor<i32>) -> tensor<i1>
          stablehlo.return %goes_on : tensor<i1>
        }} do {{
          %one = stablehlo.constant dense<1> : tensor<i32>
          %next = stablehlo.add %i, %one : tensor<i32>
          %scattered = {}
          %updated = stablehlo.dynamic_update_slice %scattered, %same, %i, %zero
            : ({ty}, tensor<1x2000xf32>, tensor<i32>, tensor<i32>) -> {ty}
          stablehlo.return %next, %updated, %same : tensor<i32>, {ty}, tensor<1x2000xf32>
        }}",
        segment_sum("%y")
    );
    let body = format!("%steps = stablehlo.constant dense<5> : tensor<i32>\n{body}");
    let program = main_of(&format!("%x: {ty}, %row: tensor<1x2000xf32>, {SEGMENTS}"), &body, "%last#1", ty);
    let plan = compile(&program, &["--target=nvvm"]).1;
    let count =
        |kind: &str| plan["steps"].as_array().unwrap().iter().filter(|step| step["step"] == kind).count();
    // The argument is copied once. Then come the scatter and the update.
    assert_eq!([count("launch"), count("allocate"), count("read")], [3, 1, 0], "{plan:#}");
}

#[test]
fn a_failed_shape_assertion_has_the_sizes_in_its_message() {
    let body = "%size = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
        %least = stablehlo.constant dense<4> : tensor<i32>
        %short = stablehlo.subtract %size, %least : tensor<i32>
        %holds = stablehlo.compare GE, %size, %least : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.custom_call @shape_assertion(%holds, %size, %short)
          {error_message = \"'b' = {0}, {1} off (= {0}) {x}\", has_side_effect = true} : (tensor<i1>, tensor<i32>, tensor<i32>) -> ()";
    let program = main_of("%x: tensor<?xf32>", body, "%x", "tensor<?xf32>");
    for flags in EVERY_TARGET {
        let failure = try_run(&program, flags, &[f32_npy(&[3], &[0.0; 3])], 1).expect_err("3 is too few");
        failure.fails(1, &["'b' = 3, -1 off (= 3) {x}"]);
    }
    run(&program, &[], &[f32_npy(&[4], &[0.0; 4])], 1);
}

#[test]
fn rng_draws_new_numbers_of_its_distribution_each_time() {
    let draw = |name: &str, distribution: &str| {
        format!(
            "%{name} = stablehlo.rng %a, %b, %shape, distribution = {distribution}
              : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<20000xf32>\n"
        )
    };
    let body = "%a = stablehlo.constant dense<2.0> : tensor<f32>
        %b = stablehlo.constant dense<5.0> : tensor<f32>
        %shape = stablehlo.constant dense<20000> : tensor<1xi64>\n";
    let body =
        body.to_owned() + &draw("first", "UNIFORM") + &draw("second", "UNIFORM") + &draw("third", "NORMAL");
    let program = main_of("", &body, "%first, %second, %third", &["tensor<20000xf32>"; 3].join(", "));
    for flags in &EVERY_TARGET[..2] {
        let results: Vec<_> = run(&program, flags, &[], 3).iter().map(|data| to_f32(data)).collect();
        assert!(results[0] != results[1] && results[0].iter().all(|x| (2.0..5.0).contains(x)));
        for (numbers, mean, deviation) in [(&results[0], 3.5, 0.75_f32.sqrt()), (&results[2], 2.0, 5.0)] {
            let moment =
                |power| numbers.iter().map(|x| ((x - mean) / deviation).powi(power)).sum::<f32>() / 20_000.0;
            assert!(moment(1).abs() < 0.03 && (moment(2) - 1.0).abs() < 0.04, "{flags:?}");
        }
    }
}

#[test]
fn what_leaves_the_program_is_refused_with_what_to_do_instead() {
    let call =
        |target: &str| format!("%y = stablehlo.custom_call @{target}(%x) : (tensor<2xf32>) -> tensor<2xf32>");
    let two_devices = format!(
        "%y = \"stablehlo.all_reduce\"(%x) {SUM} {{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}}
          : (tensor<2xf32>) -> tensor<2xf32>"
    );
    for (op, texts) in [
        (call("lapack_spotrf_ffi"), ["`lapack_spotrf_ffi`", "platforms=[\"tpu\"]"]),
        (call("xla_ffi_python_cpu_callback"), ["`xla_ffi_python_cpu_callback`", "jax.debug.print"]),
        (call("my_kernel"), ["`my_kernel`", "is not supported"]),
        (two_devices, ["'stablehlo.all_reduce'", "one device"]),
    ] {
        downhaul(&["compile", "-"], &main_of("%x: tensor<2xf32>", &op, "%y", "tensor<2xf32>"))
            .fails(1, &texts);
    }
}

#[test]
fn the_simulator_stops_at_a_division_by_zero() {
    let body =
        "%seven = arith.constant dense<7> : tensor<1xi32>\n%y = arith.divsi %seven, %x : tensor<1xi32>";
    let program = main_of("%x: tensor<1xi32>", body, "%y", "tensor<1xi32>");
    let failure =
        try_run(&program, EVERY_TARGET[1], &[npy("<i4", &[1], &[0; 4])], 1).expect_err("it divides by zero");
    failure.fails(1, &["division by zero"]);
}
