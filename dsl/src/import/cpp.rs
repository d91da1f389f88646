//! Parses the C++ expressions in DRR: calls, operators, literals and lambdas that only return.

/// More tokens than any one-liner has. It also bounds the depth of the tree.
const MAX_TOKENS: usize = 2000;
const MAX_NESTING: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Cpp {
    /// A placeholder, or a name without MLIR's and LLVM's namespaces.
    Name(String),
    Int(i64),
    Float(f64),
    Str(String),
    /// The name of a method starts with a dot, and its receiver is the first argument. An operator is a call too.
    Call {
        name: String,
        classes: Vec<String>,
        arguments: Vec<Cpp>,
    },
    Braces(Vec<Cpp>),
    /// With one parameter.
    Lambda(String, Box<Cpp>),
}

pub(super) fn parse(code: &str) -> Option<Cpp> {
    let mut parser = Parser { tokens: tokens(code)?, next: 0, depth: 0 };
    parser.binary(0).filter(|_| parser.next == parser.tokens.len())
}

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 8] =
    [&["||"], &["&&"], &["|"], &["&"], &["==", "!="], &["<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];

/// After these names a `<` opens a list of classes.
const TEMPLATES: [&str; 8] =
    ["isa", "cast", "dyn_cast", "create", "getType", "hasTrait", "ArrayRef", "isa_and_nonnull"];

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn tokens(code: &str) -> Option<Vec<&str>> {
    let (mut tokens, mut rest) = (Vec::new(), code.trim_start());
    while let Some(first) = rest.chars().next() {
        let run = |is_part: &dyn Fn(char) -> bool| {
            rest[1..].find(|next| !is_part(next)).map_or(rest.len(), |at| at + 1)
        };
        let length = match first {
            '/' if rest.starts_with("/*") => {
                rest = rest[2..].split_once("*/")?.1.trim_start();
                continue;
            }
            '"' => rest[1..].find(['"', '\\']).filter(|&at| rest[1 + at..].starts_with('"'))? + 2,
            '0'..='9' => {
                let end = run(&|next| is_word(next) || next == '.');
                let has_sign = rest[..end].ends_with(['e', 'E']) && rest[end..].starts_with(['+', '-']);
                if has_sign {
                    rest[end + 1..].find(|next| !is_word(next)).map_or(rest.len(), |at| end + 1 + at)
                } else {
                    end
                }
            }
            _ if is_word(first) || first == '$' => run(&is_word),
            _ if ["::", "->", "==", "!=", "<=", ">=", "&&", "||"]
                .iter()
                .any(|pair| rest.starts_with(pair)) =>
            {
                2
            }
            _ => first.len_utf8(),
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    (tokens.len() <= MAX_TOKENS).then_some(tokens)
}

fn call(name: impl Into<String>, arguments: Vec<Cpp>) -> Cpp {
    Cpp::Call { name: name.into(), classes: Vec::new(), arguments }
}

fn number(token: &str) -> Option<Cpp> {
    let digits = token.trim_end_matches(['l', 'L']);
    if let Some(hex) = digits.strip_prefix("0x") {
        i64::from_str_radix(hex, 16).ok().map(Cpp::Int)
    } else if digits.bytes().all(|byte| byte.is_ascii_digit()) {
        i64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok().map(Cpp::Int)
    } else if let Some(single) = token.strip_suffix(['f', 'F']) {
        single.parse::<f32>().ok().filter(|value| value.is_finite()).map(|value| Cpp::Float(value.into()))
    } else {
        token.parse::<f64>().ok().filter(|value| value.is_finite()).map(Cpp::Float)
    }
}

struct Parser<'c> {
    tokens: Vec<&'c str>,
    next: usize,
    depth: usize,
}

impl<'c> Parser<'c> {
    fn peek(&self) -> &'c str {
        self.tokens.get(self.next).copied().unwrap_or_default()
    }

    fn take(&mut self) -> Option<&'c str> {
        self.next += 1;
        self.tokens.get(self.next - 1).copied()
    }

    fn accept(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.accept(token).then_some(())
    }

    fn binary(&mut self, level: usize) -> Option<Cpp> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while operators.contains(&self.peek()) {
            left = call(self.take()?, vec![left, self.binary(level + 1)?]);
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Cpp> {
        self.depth += 1;
        let parsed = if self.depth > MAX_NESTING {
            None
        } else if self.accept("!") {
            Some(call("!", vec![self.unary()?]))
        } else if self.accept("-") {
            match self.unary()? {
                Cpp::Int(value) => value.checked_neg().map(Cpp::Int),
                Cpp::Float(value) => Some(Cpp::Float(-value)),
                other => Some(call("negate", vec![other])),
            }
        } else {
            self.postfix()
        };
        self.depth -= 1;
        parsed
    }

    fn postfix(&mut self) -> Option<Cpp> {
        let mut value = self.primary()?;
        loop {
            value = if self.accept(".") || self.accept("->") {
                self.accept("template");
                let method = self.take()?;
                let classes = self.classes(method)?;
                self.expect("(")?;
                // A cast that is used at once is taken to succeed.
                if let Cpp::Call { name, .. } = &mut value
                    && name == "dyn_cast"
                {
                    "cast".clone_into(name);
                }
                // MLIR once had these as methods.
                let name = if ["isa", "cast", "dyn_cast"].contains(&method) {
                    method.to_owned()
                } else {
                    format!(".{method}")
                };
                Cpp::Call { name, classes, arguments: [vec![value], self.list(")")?].concat() }
            } else if self.accept("[") {
                call("[]", [vec![value], self.list("]")?].concat())
            } else if self.accept("(") {
                call("()", [vec![value], self.list(")")?].concat())
            } else {
                return Some(value);
            };
        }
    }

    fn primary(&mut self) -> Option<Cpp> {
        let token = self.peek();
        if self.accept("(") {
            return self.binary(0).filter(|_| self.accept(")"));
        } else if self.accept("{") {
            return self.list("}").map(Cpp::Braces);
        } else if self.accept("[") {
            return self.lambda();
        } else if token.starts_with('"') {
            return self.take().map(|text| Cpp::Str(text[1..text.len() - 1].to_owned()));
        } else if token.starts_with(|first: char| first.is_ascii_digit()) {
            return number(self.take()?);
        }
        let name = self.path()?;
        let classes = self.classes(&name)?;
        if self.accept("(") {
            Some(Cpp::Call { name, classes, arguments: self.list(")")? })
        } else {
            classes.is_empty().then_some(Cpp::Name(name))
        }
    }

    fn path(&mut self) -> Option<String> {
        self.accept("::");
        let mut parts = Vec::new();
        while parts.is_empty() || self.accept("::") {
            parts.push(self.take().filter(|word| word.starts_with(|first| is_word(first) || first == '$'))?);
        }
        let namespaces = usize::from(parts.len() > 1 && ["mlir", "llvm"].contains(&parts[0]));
        Some(parts[namespaces..].join("::"))
    }

    fn classes(&mut self, name: &str) -> Option<Vec<String>> {
        let mut classes = Vec::new();
        if TEMPLATES.contains(&name) && self.accept("<") {
            while classes.is_empty() || self.accept(",") {
                classes.push(self.path()?);
            }
            self.expect(">")?;
        }
        Some(classes)
    }

    fn list(&mut self, end: &str) -> Option<Vec<Cpp>> {
        let mut items = Vec::new();
        while !self.accept(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(self.binary(0)?);
        }
        Some(items)
    }

    /// `[&](Type name) { return …; }`, after its first bracket.
    fn lambda(&mut self) -> Option<Cpp> {
        let _captures = self.accept("&") || self.accept("=");
        self.expect("]")?;
        self.expect("(")?;
        let mut name = "";
        while !self.accept(")") {
            name = self.take().filter(|token| *token != ",")?;
        }
        self.expect("{")?;
        self.expect("return")?;
        let body = self.binary(0)?;
        self.expect(";")?;
        self.expect("}")?;
        Some(Cpp::Lambda(name.to_owned(), Box::new(body)))
    }
}
