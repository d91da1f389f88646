//! Random ops in generic form, from the tables of a dialect. The verifier says which of them are valid.

use downhaul::{
    dialect::{Dialect, OpDeclaration},
    support::tables::*,
};
use downhaul_schema::{AttrKind, Attribute, Syntax};
use fastrand::Rng;
use std::string::String;

const TYPES: &str = "i1; i8; i32; i64; si32; ui8; index; f16; f32; f64; complex<f32>; vector<4xi1>; vector<4xi32>; \
    vector<4xf32>; vector<2x4xf32>; vector<[4]xf32>; vector<[4]xi1>; tensor<4xf32>; tensor<?xf32>; tensor<2x4xi32>; tensor<4xi1>; \
    tensor<?xindex>; tensor<*xf32>; tensor<f32>; tensor<1xi8>; tensor<1x2x4xf32>; tensor<1x2x2x4xf32>; memref<f32>; memref<4xf32>; \
    memref<?x4xi32>; memref<*xf32>; (i32) -> f32; tuple<i1, f32>; none";

const ATTRIBUTES: &str = r#"1 : i64; 0 : i32; 2 : i32; -3 : i8; 7 : index; 2.5 : f32; -0.0 : f64; true; unit; "a \22b\22"; "c" : i8;
    @f; @m::@f; @"x y"; i32; memref<4xf32>; (i32) -> (); []; [1, 2]; ["a"]; [i32]; [{}]; {}; {k = 1}; array<i64: 1, 2>; array<i32>;
    dense<1> : tensor<2xi64>; dense<[0, 1]> : tensor<2xindex>; dense<0.5> : tensor<4xf32>; affine_map<(d0) -> (d0)>"#;

fn one_of(rng: &mut Rng, pool: &str) -> String {
    rng.choice(pool.split(';').collect::<Vec<_>>()).unwrap().trim().to_owned()
}

fn joined(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

pub struct Generator {
    pub rng: Rng,
    pub dialect: &'static Dialect,
}

/// The choices that make one op.
#[derive(Clone)]
pub struct Sample {
    declaration: &'static OpDeclaration,
    operands: Vec<String>,
    results: Vec<String>,
    attributes: Vec<(&'static str, Option<String>)>,
    regions: Vec<String>,
    successors: usize,
    discardable: &'static str,
    /// The op that comes next.
    next: &'static str,
}

impl Generator {
    fn several(&mut self, least: usize, mut item: impl FnMut(&mut Self) -> String) -> String {
        joined((0..self.rng.usize(least..3)).map(|_| item(self)))
    }

    fn ty(&mut self, depth: usize) -> String {
        let own: Vec<_> =
            self.dialect.definitions.iter().filter(|it| it.is_type && it.syntax.is_some()).collect();
        match self.rng.choice(own).filter(|_| depth < 2 && self.rng.usize(..3) == 0) {
            Some(definition) => self.instance(definition, depth),
            None => one_of(&mut self.rng, TYPES),
        }
    }

    /// A type or an attribute, in full.
    pub fn instance(&mut self, definition: &Definition, depth: usize) -> String {
        let (sigil, body) = (
            if definition.is_type { '!' } else { '#' },
            self.text(definition, definition.syntax.unwrap_or_default(), depth),
        );
        let (gap, body) = if definition.syntax.is_none() { ("", "<1>") } else { (" ", body.as_str()) };
        let has_type = definition.parameters.iter().any(|parameter| parameter.kind == OwnType);
        format!(
            "{sigil}{}<{}{gap}{body}>{}",
            definition.dialect,
            definition.mnemonic,
            if has_type { " : i32" } else { "" }
        )
    }

    fn text(&mut self, definition: &Definition, pieces: &[Syntax], depth: usize) -> String {
        let declared = |name| *definition.parameters.iter().find(|parameter| parameter.name == name).unwrap();
        let mut piece = |piece: &Syntax| match *piece {
            Literal(text) => text.to_owned(),
            Attr(name) | QualifiedAttr(name) => self.written(declared(name).kind, depth),
            Anchored(then, _, otherwise) => {
                let branch = if self.rng.bool() { then } else { otherwise };
                self.text(definition, branch, depth)
            }
            Listed(items) => joined(items.iter().map(|item| self.text(definition, &[*item], depth))),
            Keyed(items) => {
                let mut names: Vec<_> = items.iter().filter_map(Syntax::value_name).collect();
                names.retain(|&name| !declared(name).may_be_left_out() || self.rng.bool());
                self.rng.shuffle(&mut names);
                joined(
                    names
                        .into_iter()
                        .map(|name| format!("{name} = {}", self.text(definition, &[Attr(name)], depth))),
                )
            }
            other => panic!("{other:?} is only for ops"),
        };
        Vec::from_iter(pieces.iter().map(&mut piece)).join(" ")
    }

    fn integer(&mut self, width: u32, is_signed: bool) -> i128 {
        let (least, most) =
            if is_signed { (-(1 << (width - 1)), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) };
        self.rng.choice([least, most, 0, 1, 4, 16]).unwrap()
    }

    fn case(&mut self, enumeration: &Enumeration) -> (&'static str, u64) {
        *self.rng.choice(enumeration.cases).unwrap()
    }

    /// A parameter as its syntax has it.
    fn written(&mut self, kind: AttrKind, depth: usize) -> String {
        match kind {
            Integer(width, is_signed, _) => self.integer(width, is_signed).to_string(),
            Float(_) => one_of(&mut self.rng, "0.5; -2.0e10"),
            Keywords(enumeration) => {
                let count = if enumeration.separator.is_some() && self.rng.bool() { 2 } else { 1 };
                let names: Vec<_> = (0..count).map(|_| self.case(enumeration).0).collect();
                let quote =
                    if names.iter().all(|name| downhaul_schema::is_keyword(name)) { "" } else { "\"" };
                format!("{quote}{}{quote}", names.join(enumeration.separator.unwrap_or_default()))
            }
            Sequence(&[item]) => self.several(1, |this| this.written(item, depth)),
            _ => self.stored(kind, depth + 1),
        }
    }

    /// A value as the generic form has it.
    fn stored(&mut self, kind: AttrKind, depth: usize) -> String {
        match kind {
            Integer(width, is_signed, stored) => format!("{} : i{stored}", self.integer(width, is_signed)),
            Untyped(ty) | Float(ty) if ty.contains('f') => {
                format!("{} : {ty}", one_of(&mut self.rng, "0.5; -0.0; 3.0"))
            }
            Untyped(ty) => format!("{} : {ty}", one_of(&mut self.rng, "0; 1; 4; 8; -1")),
            Keywords(enumeration) => {
                let more = if enumeration.separator.is_some() { self.case(enumeration).1 } else { 0 };
                format!("{} : i{}", self.case(enumeration).1 | more, enumeration.width)
            }
            Defined(definition) => self.instance(definition, depth),
            DenseArray(element) => {
                let pool = if element == "i1" {
                    "true; false"
                } else if element.starts_with('f') {
                    "0.5; -1.0"
                } else {
                    "0; 1; -2"
                };
                let items = self.several(0, |this| one_of(&mut this.rng, pool));
                format!("array<{element}{}{items}>", if items.is_empty() { "" } else { ": " })
            }
            Bracketed(&[item]) => format!("[{}]", self.several(0, |this| this.stored(item, depth))),
            Maybe(&[inner]) | MaybeBare(&[inner]) if self.rng.bool() => {
                format!("[{}]", self.stored(inner, depth))
            }
            Maybe(_) | MaybeBare(_) => "[]".to_owned(),
            Labelled(_, &[inner]) => self.stored(inner, depth),
            Unit => "unit".to_owned(),
            UnitFlag => one_of(&mut self.rng, "unit; false"),
            Bool => one_of(&mut self.rng, "true; false"),
            AttrKind::String | SymbolName => one_of(&mut self.rng, r#""name"; "two words"; "\0A\22""#),
            Symbol => one_of(&mut self.rng, r#"@f; @"x y""#),
            Dictionary => one_of(&mut self.rng, "{}; {k = 1}"),
            List => one_of(&mut self.rng, r#"[]; [1, 2]; ["a"]; [i32]; [{}]; [@f]; [1 : i32]; [true]"#),
            Type | OwnType => self.ty(depth),
            _ => one_of(&mut self.rng, ATTRIBUTES),
        }
    }

    fn attribute(&mut self, declared: &Attribute) -> Option<String> {
        let is_given = !declared.may_be_left_out() || self.rng.bool();
        is_given.then(|| self.stored(declared.kind, 0))
    }

    /// The group of each member, and the attributes that record the sizes.
    fn members(
        &mut self,
        groups: &'static [Group],
        record: &'static str,
        sizes: &mut Vec<(&'static str, Vec<usize>)>,
    ) -> Vec<&'static Group> {
        let mut size = |group: &Group| match group.arity {
            One => 1,
            AtMostOne => self.rng.usize(..2),
            Many => self.rng.usize(..3),
            ManyLists(name) => {
                sizes.push((name, (0..self.rng.usize(..3)).map(|_| self.rng.usize(..3)).collect()));
                sizes.last().unwrap().1.iter().sum()
            }
        };
        let counts: Vec<_> = groups.iter().map(&mut size).collect();
        sizes.push((record, counts.clone()));
        groups.iter().zip(counts).flat_map(|(group, count)| vec![group; count]).collect()
    }

    pub fn sample(&mut self, declaration: &'static OpDeclaration) -> Sample {
        let (form, common, mut sizes) = (&declaration.form, self.ty(0), Vec::new());
        let [operands, results, regions, successors] = [
            (form.operands, downhaul_schema::OPERAND_SEGMENTS),
            (form.results, downhaul_schema::RESULT_SEGMENTS),
            (form.regions, ""),
            (form.successors, ""),
        ]
        .map(|(groups, record)| self.members(groups, record, &mut sizes));
        let is_mixed = self.rng.usize(..4) == 0;
        let [operands, results] = [operands, results].map(|members| {
            let mut ty =
                |group: &Group| match group.definition.filter(|_| !common.starts_with('!') || is_mixed) {
                    Some(definition) => self.instance(definition, 0),
                    None if is_mixed => self.ty(0),
                    None => common.clone(),
                };
            members.into_iter().map(&mut ty).collect()
        });
        let mut attribute = |declared: &Attribute| match sizes.iter().find(|(name, _)| *name == declared.name)
        {
            Some((_, sizes)) if sizes.is_empty() => Some("array<i32>".to_owned()),
            Some((_, sizes)) => Some(format!("array<i32: {}>", joined(sizes.iter().map(usize::to_string)))),
            None => self.attribute(declared),
        };
        let attributes =
            form.attributes.iter().map(|declared| (declared.name, attribute(declared))).collect();
        let end = format!("\"{}\"() : () -> ()", form.implicit_terminator().unwrap_or("test.end"));
        let bodies = [
            "",
            "^entry:",
            "END",
            "^entry(%x: i32): \"test.use\"(%x) : (i32) -> ()\nEND",
            "END\n^second: END",
        ];
        let regions = regions
            .iter()
            .map(|_| format!("{{{}}}", self.rng.choice(bodies).unwrap().replace("END", &end)))
            .collect();
        let next = match form.traits.contains(&Terminator) {
            true => "",
            false => self
                .rng
                .choice([
                    "%n = \"test.next\"() : () -> i1\n\"test.end\"() : () -> ()",
                    "\"test.end\"() : () -> ()",
                ])
                .unwrap(),
        };
        let discardable = self.rng.choice(["", "", "{test.note = 1}"]).unwrap();
        Sample {
            declaration,
            operands,
            results,
            attributes,
            regions,
            successors: successors.len(),
            discardable,
            next,
        }
    }

    /// Chooses again what the verifier's message names, if it names one thing.
    pub fn mend(&mut self, sample: &mut Sample, message: &str) -> bool {
        let number = |label: &str| {
            message.split_once(label)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()
        };
        let mut attributes = sample.declaration.form.attributes.iter();
        if let Some(ty) = number("operand #").and_then(|at| sample.operands.get_mut(at)) {
            *ty = self.ty(0);
        } else if let Some(ty) = number("result #").and_then(|at| sample.results.get_mut(at)) {
            *ty = self.ty(0);
        } else if let Some(at) =
            attributes.position(|declared| message.contains(&format!("attribute '{}'", declared.name)))
        {
            sample.attributes[at].1 = self.attribute(&sample.declaration.form.attributes[at]);
        } else if message.contains("failed to verify") || message.contains("requires the same") {
            // One type becomes another of the op's, or the element type of that.
            let mut types: Vec<_> = sample.operands.iter_mut().chain(&mut sample.results).collect();
            let Some(other) = self.rng.choice(&types).map(|ty| ty.to_string()) else { return false };
            let element = other.rsplit(['x', '<']).next().unwrap().trim_end_matches('>');
            let at = self.rng.usize(..types.len());
            *types[at] = if self.rng.bool() && !other.contains("index") { element.to_owned() } else { other };
        } else {
            return false;
        }
        true
    }
}

impl Sample {
    /// The op inside one that MLIR knows nothing of.
    pub fn text(&self) -> String {
        let operands = (0..self.operands.len()).map(|at| format!("%a{at}"));
        let arguments =
            joined(operands.clone().zip(&self.operands).map(|(name, ty)| format!("{name}: {ty}")));
        let around = |open: &str, inside: String, close: &str| {
            if inside.is_empty() { inside } else { format!("{open}{inside}{close}") }
        };
        let given =
            self.attributes.iter().filter_map(|(name, value)| Some(format!("{name} = {}", value.as_ref()?)));
        let blocks = (0..self.successors).map(|at| format!("^next{at}: \"test.end\"() : () -> ()\n"));
        format!(
            "\"test.around\"() ({{\n^start({arguments}):\n{}\"{}\"({}){} {} {} {} : ({}) -> ({})\n{}\n{}}}) : () -> ()\n",
            if self.results.is_empty() { String::new() } else { format!("%r:{} = ", self.results.len()) },
            self.declaration.name,
            joined(operands),
            around("[", joined((0..self.successors).map(|at| format!("^next{at}"))), "]"),
            around("<{", joined(given), "}>"),
            around("(", self.regions.join(", "), ")"),
            self.discardable,
            self.operands.join(", "),
            self.results.join(", "),
            self.next,
            String::from_iter(blocks),
        )
    }
}
