//! Tensors of booleans in hex. MLIR 22 packs eight elements into a byte, and later releases, such as JAX's, give each
//! its own. Neither reads the other's form, so both are read here, and neither is written.

use std::{borrow::Cow, ops::Range};

/// `dense<"0x…"> : tensor<…xi1>` in a text.
struct Constant {
    /// Where the string is, with its quotes.
    string: Range<usize>,
    bytes: Vec<u8>,
    shape: Vec<usize>,
    count: usize,
}

/// The text after the token, which may follow white space.
fn after<'t>(text: &'t str, token: &str) -> Option<&'t str> {
    text.trim_start().strip_prefix(token)
}

impl Constant {
    /// The constant whose word `dense` ends at this offset. What is malformed is left for MLIR to report.
    fn at(text: &str, offset: usize) -> Option<Self> {
        let string = after(&text[offset..], "<")?.trim_start();
        let (digits, rest) = string.strip_prefix("\"0x")?.split_once('"')?;
        let ty = after(after(rest, ">")?, ":")?;
        let mut element = after(after(ty, "tensor").or_else(|| after(ty, "vector"))?, "<")?.trim_start();
        let mut shape = Vec::new();
        while let Some(length) = element.find(|c: char| !c.is_ascii_digit()).filter(|&length| length > 0) {
            shape.push(element[..length].parse().ok()?);
            element = after(&element[length..], "x")?.trim_start();
        }
        let end = ["i1", "ui1", "si1"].iter().find_map(|name| element.strip_prefix(name))?;
        after(end, ">").or_else(|| after(end, ","))?;
        let byte = |pair: &[u8]| {
            let digit = |at: usize| char::from(*pair.get(at)?).to_digit(16);
            Some((digit(0)? << 4 | digit(1)?) as u8)
        };
        Some(Self {
            string: text.len() - string.len()..text.len() - rest.len(),
            bytes: digits.as_bytes().chunks(2).map(byte).collect::<Option<_>>()?,
            count: shape.iter().try_fold(1_usize, |count, &size| count.checked_mul(size))?,
            shape,
        })
    }
}

/// Puts what `spell` makes of each constant in place of its string.
fn respelt(text: &str, spell: impl Fn(&Constant) -> Option<String>) -> Cow<'_, str> {
    let (mut result, mut copied) = (String::new(), 0);
    for (offset, word) in text.match_indices("dense") {
        if let Some(constant) = Constant::at(text, offset + word.len())
            && let Some(spelling) = spell(&constant)
        {
            result.extend([&text[copied..constant.string.start], &spelling]);
            copied = constant.string.end;
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(result + &text[copied..]) }
}

/// Packs the constants that have a byte for each element, or one for all. Spaces keep every column where it was.
pub(crate) fn packed(text: &str) -> Cow<'_, str> {
    respelt(text, |Constant { string, bytes, count, .. }| {
        let pack = |eight: &[u8]| eight.iter().rev().fold(0, |bits, &byte| bits << 1 | u8::from(byte != 0));
        let digits: String = match bytes[..] {
            [1] if *count > 8 => "FF".to_owned(),
            _ if bytes.len() == *count => {
                bytes.chunks(8).map(|eight| format!("{:02X}", pack(eight))).collect()
            }
            _ => return None,
        };
        let spelling = format!("\"0x{digits}\"");
        let padding = " ".repeat(string.len() - spelling.len());
        Some(spelling + &padding)
    })
}

/// Writes the packed constants as lists of `true` and `false`.
pub(crate) fn listed(text: String) -> String {
    let list = |Constant { bytes, shape, count, .. }: &Constant| {
        (*count > 0 && bytes.len() == count.div_ceil(8)).then_some(())?;
        let times = |length: &mut usize, size: &usize| {
            *length *= size;
            Some(*length)
        };
        let row_lengths: Vec<_> = shape.iter().rev().scan(1, times).collect();
        let rows_from =
            |index: usize| row_lengths.iter().take_while(move |&&length| index.is_multiple_of(length));
        let mut list = String::new();
        for index in 0..*count {
            list += if index == 0 { "" } else { ", " };
            list.extend(rows_from(index).map(|_| '['));
            list += if bytes[index / 8] >> (index % 8) & 1 == 1 { "true" } else { "false" };
            list.extend(rows_from(index + 1).map(|_| ']'));
        }
        Some(list)
    };
    match respelt(&text, list) {
        Cow::Borrowed(_) => text,
        Cow::Owned(changed) => changed,
    }
}
