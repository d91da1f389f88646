//! Files in Fortran order and with big-endian numbers, which are rearranged before any target sees them.

use super::SIMULATED;
use crate::{
    samples::tensor,
    support::{npy, run},
};

/// What a function that returns its argument makes of the file, on the CPU and on a GPU.
fn read_back(file: Vec<u8>, shape: &[usize], element: &str) -> Vec<u8> {
    let ty = tensor(shape, element, false);
    let program = format!("func.func @main(%x: {ty}) -> {ty} {{ return %x : {ty} }}");
    let [on_cpu, on_gpu] =
        [&[][..], &SIMULATED[0]].map(|flags| run(&program, flags, std::slice::from_ref(&file), 1).remove(0));
    assert_eq!(on_cpu, on_gpu);
    on_cpu
}

fn in_fortran_order(mut file: Vec<u8>) -> Vec<u8> {
    let place = file.windows(5).position(|word| word == b"False").unwrap();
    file[place..][..5].copy_from_slice(b"True ");
    file
}

#[test]
fn fortran_order_has_the_first_index_change_fastest() {
    let number = |i: i16, j: i16, k: i16| 100 * i + 10 * j + k;
    let stored = (0..4)
        .flat_map(|k| (0..3).flat_map(move |j| (0..2).flat_map(move |i| number(i, j, k).to_be_bytes())));
    let wanted = (0..2)
        .flat_map(|i| (0..3).flat_map(move |j| (0..4).flat_map(move |k| number(i, j, k).to_le_bytes())));
    let file = in_fortran_order(npy(">i2", &[2, 3, 4], &Vec::from_iter(stored)));
    assert_eq!(read_back(file, &[2, 3, 4], "i16"), Vec::from_iter(wanted));
    assert_eq!(read_back(in_fortran_order(npy("<f4", &[0, 3], &[])), &[0, 3], "f32"), [0_u8; 0]);
}

#[test]
fn each_part_of_a_big_endian_number_is_turned_round() {
    let (doubles, parts) = ([1.5_f64, -1e300], [1.5_f32, -2.25]);
    let file = npy(">f8", &[2], &doubles.map(f64::to_be_bytes).concat());
    assert_eq!(read_back(file, &[2], "f64"), doubles.map(f64::to_le_bytes).concat());
    let file = npy(">c8", &[], &parts.map(f32::to_be_bytes).concat());
    assert_eq!(read_back(file, &[], "complex<f32>"), parts.map(f32::to_le_bytes).concat());
}
