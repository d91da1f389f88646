//! NumPy's `.npy` files.

use downhaul_backends::{Array, Element};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

/// The header, with its magic and length, is padded to a multiple of this.
const HEADER_ALIGNMENT: usize = 64;

pub(super) fn decode(mut file: Vec<u8>) -> Result<Array, String> {
    let mut rest = &file[..];
    let header =
        NpyHeader::from_reader(&mut rest).map_err(|error| format!("it is not a .npy file: {error}"))?;
    let unsupported =
        || format!("its elements, {}, are of no type that a program can take", header.dtype().descr());
    let DType::Plain(ty) = header.dtype() else { return Err(unsupported()) };
    let element = match (ty.type_char(), ty.size_field() as usize) {
        (TypeChar::Bool, 1) => Element::Bool,
        (TypeChar::Int, size) => Element::Int(size),
        (TypeChar::Uint, size) => Element::Unsigned(size),
        (TypeChar::Float, size @ ..=8) => Element::Float(size),
        (TypeChar::Complex, size @ ..=16) => Element::Complex(size),
        (TypeChar::RawData, 2) => Element::BFloat,
        _ => return Err(unsupported()),
    };
    let shape: Vec<_> = header.shape().iter().map(|&size| size as usize).collect();
    let wanted = shape.iter().fold(element.size(), |all, &size| all.saturating_mul(size));
    if rest.len() != wanted {
        return Err(format!("its header promises {wanted} bytes of data, but {} follow", rest.len()));
    }
    file.drain(..file.len() - wanted);

    if ty.endianness() == Endianness::Big {
        let part = if matches!(element, Element::Complex(_)) { element.size() / 2 } else { element.size() };
        file.chunks_mut(part).for_each(<[u8]>::reverse);
    }
    if element == Element::Bool {
        file.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    }
    let array = Array { element, shape, bytes: file };
    Ok(if header.order() == Order::Fortran { from_column_major(array) } else { array })
}

fn from_column_major(array: Array) -> Array {
    let (strides, size) = (array.strides(), array.element.size());
    let mut bytes = vec![0; array.bytes.len()];
    for (position, element) in array.bytes.chunks(size).enumerate() {
        let step =
            |(rest, place), (size, stride): (&usize, &usize)| (rest / size, place + rest % size * stride);
        let (_, place) = array.shape.iter().zip(&strides).fold((position, 0), step);
        bytes[place * size..][..size].copy_from_slice(element);
    }
    Array { bytes, ..array }
}

/// npyz writes only elements that are Rust types, and these are bytes already.
pub(super) fn encode(array: &Array) -> Vec<u8> {
    let kind = match array.element {
        Element::Bool => 'b',
        Element::Int(_) => 'i',
        Element::Unsigned(_) => 'u',
        Element::Float(_) => 'f',
        Element::BFloat => 'V',
        Element::Complex(_) => 'c',
    };
    let shape: String = array.shape.iter().map(|size| format!("{size},")).collect();
    let header =
        format!("{{'descr': '<{kind}{}', 'fortran_order': False, 'shape': ({shape})}}", array.element.size());
    let magic = b"\x93NUMPY\x01\x00";
    let length = (magic.len() + 2 + header.len() + 1).next_multiple_of(HEADER_ALIGNMENT) - magic.len() - 2;
    let header = format!("{header:<0$}\n", length - 1);
    [magic, &(length as u16).to_le_bytes()[..], header.as_bytes(), &array.bytes].concat()
}
