//! CHLO on unsigned and complex elements, where the sizes are known only at run time.

use super::TARGETS;
use crate::support::{npy, run};

#[test]
fn unsigned_elements_stay_unsigned() {
    let program = "func.func @main(%a: tensor<?x?xui8>, %b: tensor<?xui8>) -> (tensor<?x?xui8>, tensor<2x2xui8>, tensor<?xui8>, tensor<?xui8>) {
        %quotient = chlo.broadcast_divide %a, %b : (tensor<?x?xui8>, tensor<?xui8>) -> tensor<?x?xui8>
        %larger = chlo.broadcast_maximum %a, %b : (tensor<?x?xui8>, tensor<?xui8>) -> tensor<2x2xui8>
        %high = chlo.mulhi %b, %b : tensor<?xui8>, tensor<?xui8> -> tensor<?xui8>
        %filled = \"chlo.constant_like\"(%b) {value = 250 : ui8} : (tensor<?xui8>) -> tensor<?xui8>
        return %quotient, %larger, %high, %filled : tensor<?x?xui8>, tensor<2x2xui8>, tensor<?xui8>, tensor<?xui8>
    }";
    let inputs = [npy("|u1", &[2, 2], &[255, 201, 7, 100]), npy("|u1", &[2], &[2, 200])];
    for flags in TARGETS {
        let wanted = [&[127, 1, 3, 0][..], &[255, 201, 7, 200], &[0, 156], &[250, 250]];
        assert_eq!(run(program, flags, &inputs, 4), wanted, "{flags:?}");
    }
}

#[test]
fn complex_elements_are_broadcast() {
    let program = "func.func @main(%a: tensor<?xcomplex<f32>>, %b: tensor<?xcomplex<f32>>) -> tensor<?xcomplex<f32>> {
        %sum = chlo.broadcast_add %a, %b : (tensor<?xcomplex<f32>>, tensor<?xcomplex<f32>>) -> tensor<?xcomplex<f32>>
        %square = chlo.square %sum : tensor<?xcomplex<f32>> -> tensor<?xcomplex<f32>>
        return %square : tensor<?xcomplex<f32>>
    }";
    let bytes = |parts: &[f32]| parts.iter().flat_map(|part| part.to_le_bytes()).collect::<Vec<_>>();
    let inputs = [npy("<c8", &[2], &bytes(&[1.0, 2.0, 3.0, 0.0])), npy("<c8", &[1], &bytes(&[1.0, 1.0]))];
    for flags in TARGETS {
        assert_eq!(run(program, flags, &inputs, 1), [bytes(&[-5.0, 12.0, 15.0, 8.0])], "{flags:?}");
    }
}
