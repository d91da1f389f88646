//! Types.

use super::{Read, Reader};

/// Every float type that MLIR has.
pub(crate) const FLOATS: [&str; 18] = [
    "f16",
    "bf16",
    "tf32",
    "f32",
    "f64",
    "f80",
    "f128",
    "f4E2M1FN",
    "f6E2M3FN",
    "f6E3M2FN",
    "f8E3M4",
    "f8E4M3",
    "f8E4M3FN",
    "f8E4M3FNUZ",
    "f8E4M3B11FNUZ",
    "f8E5M2",
    "f8E5M2FNUZ",
    "f8E8M0FNU",
];

/// No integer type is as wide as this.
const TOO_WIDE: u32 = 1 << 24;

pub(super) struct Type<'t> {
    /// With the spaces that MLIR would print, as far as that is known.
    pub text: String,
    pub form: Form<'t>,
}

pub(super) enum Form<'t> {
    /// With the letters before its width.
    Int(&'t str, u32),
    Float,
    Complex(Box<Type<'t>>),
    /// The container, its sizes if all are known, and the element.
    Shaped(&'t str, Option<Vec<u64>>, Box<Type<'t>>),
    OfDialect,
    Other,
}

impl<'t> Reader<'t> {
    pub(super) fn ty(&mut self) -> Read<Type<'t>> {
        let (form, text) = self.with_text(|this| this.nested(Self::form))?;
        let has_free_text = text.contains([',', '!', '"', '/']);
        let text = if has_free_text { text.to_owned() } else { text.split_whitespace().collect() };
        Ok(Type { text, form })
    }

    fn form(&mut self) -> Read<Form<'t>> {
        if self.eat("!") {
            return self.of_dialect().map(|_| Form::OfDialect);
        } else if self.eat("(") {
            self.items(")", Self::ty)?;
            self.expect("->")?;
            if self.eat("(") { self.items(")", Self::ty).map(drop) } else { self.ty().map(drop) }?;
            return Ok(Form::Other);
        }
        let word = self.word();
        let (letters, digits) = word.split_at(word.find(|next: char| next.is_ascii_digit()).unwrap_or(0));
        match (word, digits.parse()) {
            ("", _) => self.expected("a type"),
            ("none", _) => Ok(Form::Other),
            ("index", _) => Ok(Form::Int(word, 64)),
            ("tuple", _) => self.expect("<").and_then(|()| self.items(">", Self::ty)).map(|_| Form::Other),
            ("complex", _) => {
                self.expect("<")?;
                let part = self.ty()?;
                if !matches!(part.form, Form::Float | Form::Int("i" | "si" | "ui", _)) {
                    return Err(format!("a complex number cannot have parts of {}", part.text));
                }
                self.expect(">").map(|()| Form::Complex(part.into()))
            }
            ("vector" | "tensor" | "memref", _) => self.shaped(word),
            _ if FLOATS.contains(&word) => Ok(Form::Float),
            (_, Ok(width @ ..TOO_WIDE)) if ["i", "si", "ui"].contains(&letters) => {
                Ok(Form::Int(letters, width))
            }
            _ => Err(format!("`{word}` is unknown")),
        }
    }

    fn shaped(&mut self, container: &'t str) -> Read<Form<'t>> {
        self.expect("<")?;
        let sizes = self.sizes(container == "vector")?;
        let element = self.ty()?;
        let is_element = match element.form {
            Form::Int(..) | Form::Float | Form::OfDialect => true,
            Form::Complex(_) | Form::Shaped("vector", ..) => container != "vector",
            Form::Shaped(inner, ..) => inner == "memref" && container == "memref",
            Form::Other => false,
        };
        if !is_element {
            return Err(format!("a {container} cannot have elements of {}", element.text));
        }
        // An encoding, a layout or a memory space.
        while container != "vector" && self.eat(",") {
            self.attribute()?;
            if container == "tensor" {
                break;
            }
        }
        self.expect(">").map(|()| Form::Shaped(container, sizes, element.into()))
    }

    fn sizes(&mut self, is_vector: bool) -> Read<Option<Vec<u64>>> {
        if !is_vector && self.eat("*") {
            return self.expect("x").map(|()| None);
        }
        let mut sizes = Vec::new();
        loop {
            let is_scalable = is_vector && self.eat("[");
            sizes.push(match self.peek() {
                Some('?') if !is_vector => self.expect("?").map(|()| None)?,
                Some('0'..='9') => {
                    let digits = self.take_while(|next| next.is_ascii_digit());
                    let size = digits.parse::<i64>().ok().filter(|&size| size > 0 || !is_vector);
                    Some(size.ok_or_else(|| format!("a size cannot be {digits} here"))?.unsigned_abs())
                }
                _ if is_scalable => return self.expected("a size"),
                _ => return Ok(sizes.into_iter().collect()),
            });
            if is_scalable {
                self.expect("]")?;
            }
            self.expect("x")?;
        }
    }
}
