//! Parses C++ expressions, with lambdas. What doesn't parse spoils only the parentheses that it stands in.

use super::token::{is_name, tokens};
use std::{ops::Range, sync::Arc};

const MAX_DEPTH: usize = 100;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 9] = [
    &["||"],
    &["&&"],
    &["|"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub(crate) struct Expr {
    pub kind: Kind,
    source: Arc<str>,
    range: Range<usize>,
}

impl Expr {
    /// Its text, on one line.
    pub(super) fn text(&self) -> String {
        self.source[self.range.clone()].split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

pub(crate) enum Kind {
    Unparsed,
    /// A number or a string.
    Literal(String),
    Name(Name),
    Braces(Vec<Expr>),
    /// Any number of operands for `&&` and `||`, three for `?`, and two for `[]`.
    Operator(&'static str, Vec<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    Method(Box<Expr>, Name, Vec<Expr>),
    Lambda(Arc<Lambda>),
}

/// `a::b<c, d>`.
#[derive(Default)]
pub(crate) struct Name {
    pub path: String,
    pub template: Vec<String>,
}

pub(crate) struct Lambda {
    pub parameters: Vec<Variable>,
    pub body: Vec<Statement>,
}

pub(crate) struct Variable {
    pub class: String,
    pub name: String,
}

pub(crate) enum Statement {
    Declare(Variable, Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    Block(Vec<Statement>),
    Return(Expr),
}

pub(crate) fn expression(text: &str) -> Expr {
    let mut parser = Parser::new(text);
    let whole = parser.expression().filter(|_| parser.peek().trim_matches(';').is_empty());
    whole.unwrap_or(Expr { kind: Kind::Unparsed, source: parser.source, range: 0..text.len() })
}

/// The method of this name, if a class declaration defines exactly one.
pub(super) fn method(declaration: &str, name: &str) -> Option<Lambda> {
    let mut parser = Parser::new(declaration);
    let mut nesting = 0;
    let starts: Vec<_> = (0..parser.tokens.len())
        .filter(|&at| {
            nesting += i32::from(parser.token(at) == "{") - i32::from(parser.token(at) == "}");
            nesting == 0 && parser.token(at) == name && parser.token(at + 1) == "("
        })
        .collect();
    let [start] = starts[..] else { return None };
    parser.at = start + 1;
    parser.function()
}

struct Parser<'t> {
    text: &'t str,
    source: Arc<str>,
    tokens: Vec<Range<usize>>,
    at: usize,
    depth: usize,
}

impl<'t> Parser<'t> {
    fn new(text: &'t str) -> Self {
        Self { text, source: text.into(), tokens: tokens(text), at: 0, depth: 0 }
    }

    fn token(&self, at: usize) -> &'t str {
        self.tokens.get(at).map_or("", |range| &self.text[range.clone()])
    }

    fn peek(&self) -> &'t str {
        self.token(self.at)
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn word(&mut self) -> Option<&'t str> {
        let word = Some(self.peek()).filter(|token| is_name(token))?;
        self.at += 1;
        Some(word)
    }

    /// The node whose first token is at `start`, and whose last has just been read.
    fn node(&self, start: usize, kind: Kind) -> Expr {
        let range = self.tokens[start].start..self.tokens[self.at - 1].end;
        Expr { kind, source: self.source.clone(), range }
    }

    /// Counts one more level of the tree, until the enclosing [`Self::nested`] ends.
    fn deepen(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth < MAX_DEPTH).then_some(())
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let depth = self.depth;
        let parsed = self.deepen().and_then(|()| parse(self));
        self.depth = depth;
        parsed
    }

    /// Moves past the bracket that closes the one at hand.
    fn skip(&mut self, open: &str, close: &str) -> Option<()> {
        let mut nesting = 0;
        self.at = 1
            + (self.at..self.tokens.len()).find(|&at| {
                nesting += i32::from(self.token(at) == open) - i32::from(self.token(at) == close);
                nesting == 0
            })?;
        Some(())
    }

    fn until<T>(&mut self, close: &str, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn expression(&mut self) -> Option<Expr> {
        self.nested(|this| {
            let (start, test) = (this.at, this.binary(0)?);
            if !this.eat("?") {
                return Some(test);
            }
            let then = this.expression()?;
            this.expect(":")?;
            let otherwise = this.expression()?;
            Some(this.node(start, Kind::Operator("?", vec![test, then, otherwise])))
        })
    }

    /// The binary operator at hand, and how tightly it binds.
    fn operator(&self) -> Option<(&'static str, usize)> {
        let token = if self.peek() == ">" && self.token(self.at + 1) == ">" { ">>" } else { self.peek() };
        let mut levels = OPERATORS.iter().enumerate();
        levels.find_map(|(level, all)| Some((*all.iter().find(|&&known| known == token)?, level)))
    }

    fn binary(&mut self, loosest: usize) -> Option<Expr> {
        let (start, depth) = (self.at, self.depth);
        let mut left = self.unary()?;
        self.depth = depth;
        while let Some((operator, level)) = self.operator().filter(|found| found.1 >= loosest) {
            self.deepen()?;
            let mut operands = vec![left];
            while operands.len() == 1 || level < 2 && self.peek() == operator {
                self.at += 1 + usize::from(operator == ">>");
                operands.push(self.binary(level + 1)?);
            }
            left = self.node(start, Kind::Operator(operator, operands));
        }
        self.depth = depth;
        Some(left)
    }

    fn unary(&mut self) -> Option<Expr> {
        let start = self.at;
        if let Some(operator) = ["!", "-", "~", "*"].into_iter().find(|operator| self.eat(operator)) {
            let operand = self.nested(Self::unary)?;
            return Some(self.node(start, Kind::Operator(operator, vec![operand])));
        }
        let mut whole = self.primary()?;
        loop {
            let kind = if self.eat("(") {
                Kind::Call(Box::new(whole), self.until(")", Self::expression)?)
            } else if matches!(whole.kind, Kind::Name(_)) && self.peek() == "{" {
                Kind::Call(Box::new(whole), vec![self.primary()?])
            } else if self.eat("[") {
                let index = self.expression()?;
                self.expect("]")?;
                Kind::Operator("[]", vec![whole, index])
            } else if self.eat(".") || self.eat("->") {
                self.eat("template");
                let name = self.name()?;
                self.expect("(")?;
                Kind::Method(Box::new(whole), name, self.until(")", Self::expression)?)
            } else {
                return Some(whole);
            };
            self.deepen()?;
            whole = self.node(start, kind);
        }
    }

    fn primary(&mut self) -> Option<Expr> {
        let (start, token) = (self.at, self.peek());
        let kind = if self.eat("(") {
            if let Some(inner) = self.expression().filter(|_| self.eat(")")) {
                return Some(inner);
            }
            self.at = start;
            self.skip("(", ")")?;
            Kind::Unparsed
        } else if self.eat("{") {
            Kind::Braces(self.until("}", Self::expression)?)
        } else if token == "[" {
            self.skip("[", "]")?;
            Kind::Lambda(Arc::new(self.function()?))
        } else if token.starts_with(|c: char| c == '"' || c.is_ascii_digit()) {
            self.at += 1;
            Kind::Literal(token.to_owned())
        } else {
            Kind::Name(self.name()?)
        };
        Some(self.node(start, kind))
    }

    fn name(&mut self) -> Option<Name> {
        let mut name = Name::default();
        loop {
            if self.eat("::") {
                name.path.push_str("::");
            } else if !name.path.is_empty() {
                return Some(name);
            }
            name.path.push_str(self.word()?);
            if let Some(template) = self.template() {
                name.template = template;
            }
        }
    }

    /// The arguments of a template, unless the `<` at hand is a comparison.
    fn template(&mut self) -> Option<Vec<String>> {
        let (mut arguments, mut nesting) = (vec![String::new()], 0);
        for at in self.at..self.tokens.len() {
            match (self.token(at), nesting) {
                ("<", 0) => nesting = 1,
                (_, 0) => return None,
                (">", 1) => {
                    self.at = at + 1;
                    return Some(arguments);
                }
                (",", 1) => arguments.push(String::new()),
                (token, _)
                    if ["<", ">", ",", "::"].contains(&token) || is_name(token) || is_digits(token) =>
                {
                    nesting += i32::from(token == "<") - i32::from(token == ">");
                    arguments.last_mut()?.push_str(token);
                }
                _ => return None,
            }
        }
        None
    }

    /// The parameters and the body of a lambda or a method.
    fn function(&mut self) -> Option<Lambda> {
        let parameters = if self.eat("(") { self.until(")", Self::variable)? } else { Vec::new() };
        self.eat("const");
        if self.eat("->") {
            self.name()?;
        }
        (self.peek() == "{").then_some(())?;
        Some(Lambda { parameters, body: vec![self.statement()?] })
    }

    fn variable(&mut self) -> Option<Variable> {
        while ["const", "constexpr", "static"].into_iter().any(|word| self.eat(word)) {}
        let class = self.name()?.path;
        while ["const", "&", "&&", "*"].into_iter().any(|token| self.eat(token)) {}
        Some(Variable { class, name: self.word()?.to_owned() })
    }

    fn declaration(&mut self) -> Option<(Variable, Expr)> {
        let variable = self.variable()?;
        if self.eat("[") {
            self.expect("]")?;
        }
        // `T x(a)` is taken for `T x = a`, which is wrong for the constructors of lists.
        let converts = self.peek() == "(" && variable.class.ends_with("::Builder");
        (converts || self.eat("=")).then_some(())?;
        Some((variable, self.expression()?))
    }

    fn statement(&mut self) -> Option<Statement> {
        self.nested(|this| {
            if this.eat("{") {
                let mut block = Vec::new();
                while !this.eat("}") {
                    if !this.eat(";") {
                        this.deepen()?;
                        block.push(this.statement()?);
                    }
                }
                Some(Statement::Block(block))
            } else if this.eat("if") {
                this.conditional()
            } else if this.eat("return") {
                this.expression().filter(|_| this.eat(";")).map(Statement::Return)
            } else {
                let (variable, value) = this.declaration()?;
                this.eat(";").then_some(Statement::Declare(variable, value))
            }
        })
    }

    /// What follows `if`. The test may declare a variable.
    fn conditional(&mut self) -> Option<Statement> {
        self.expect("(")?;
        let start = self.at;
        let declares = self.variable().is_some() && self.peek() == "=";
        self.at = start;
        let mut block = Vec::new();
        let test = if declares {
            let (variable, value) = self.declaration()?;
            let name = Name { path: variable.name.clone(), template: Vec::new() };
            block.push(Statement::Declare(variable, value));
            self.node(start, Kind::Name(name))
        } else {
            self.expression()?
        };
        self.expect(")")?;
        let then = vec![self.statement()?];
        let otherwise = if self.eat("else") { vec![self.statement()?] } else { Vec::new() };
        block.push(Statement::If(test, then, otherwise));
        Some(Statement::Block(block))
    }
}

fn is_digits(token: &str) -> bool {
    token.bytes().all(|byte| byte.is_ascii_digit())
}
