//! Parses expressions.

use super::lexer::{Token, tokens};
use super::syntax::{Connective, Expr, Operator, Pattern, Quantifier};
use crate::limits;

const KEYWORDS: [&str; 13] =
    ["and", "or", "implies", "not", "if", "then", "else", "is", "has", "lacks", "in", "of", "to"];

pub(super) struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    depth: usize,
}

type Parsed<T> = Result<T, String>;

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Parsed<Self> {
        let tokens = tokens(text)?;
        if tokens.len() > limits::STATEMENT_TOKENS {
            return Err(format!("a statement may have at most {} tokens", limits::STATEMENT_TOKENS));
        }
        Ok(Self { tokens, at: 0, depth: 0 })
    }

    /// Parses all of `text` as one expression.
    pub fn whole(text: &'a str) -> Parsed<Expr> {
        let mut parser = Self::new(text)?;
        let expr = parser.expression()?;
        parser.finish().map(|()| expr)
    }

    pub fn finish(&self) -> Parsed<()> {
        if self.at == self.tokens.len() { Ok(()) } else { self.unexpected("the end of the statement") }
    }

    fn peek(&self, ahead: usize) -> Option<Token<'a>> {
        self.tokens.get(self.at + ahead).copied()
    }

    /// Consumes a keyword or a symbol, if it is next.
    pub fn eat(&mut self, wanted: &str) -> bool {
        let found = matches!(self.peek(0), Some(Token::Word(next) | Token::Symbol(next)) if next == wanted);
        self.at += usize::from(found);
        found
    }

    pub fn expect(&mut self, wanted: &str) -> Parsed<()> {
        if self.eat(wanted) { Ok(()) } else { self.unexpected(&format!("`{wanted}`")) }
    }

    fn unexpected<T>(&self, wanted: &str) -> Parsed<T> {
        Err(match self.peek(0) {
            Some(Token::Word(found) | Token::Symbol(found)) => format!("expected {wanted}, found `{found}`"),
            Some(Token::Text(found)) => format!("expected {wanted}, found {found:?}"),
            None => format!("expected {wanted}, but the statement ends"),
        })
    }

    pub fn name(&mut self) -> Parsed<String> {
        match self.peek(0) {
            Some(Token::Word(word)) if !KEYWORDS.contains(&word) => {
                self.at += 1;
                Ok(word.into())
            }
            _ => self.unexpected("a name"),
        }
    }

    pub fn text(&mut self) -> Parsed<String> {
        let Some(Token::Text(text)) = self.peek(0) else { return self.unexpected("text in quotes") };
        self.at += 1;
        Ok(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub fn separated<T>(&mut self, by: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(by) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == limits::EXPRESSION_DEPTH {
            return Err(format!("an expression may nest at most {} deep", limits::EXPRESSION_DEPTH));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| {
            let condition = parser.connected("or", Connective::Or, |parser| {
                parser.connected("and", Connective::And, Self::negation)
            })?;
            if !parser.eat("implies") {
                return Ok(condition);
            }
            Ok(Expr::Logic(Connective::Implies, condition.into(), parser.expression()?.into()))
        })
    }

    fn connected(&mut self, word: &str, by: Connective, item: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let mut left = item(self)?;
        while self.eat(word) {
            left = Expr::Logic(by, left.into(), item(self)?.into());
        }
        Ok(left)
    }

    fn negation(&mut self) -> Parsed<Expr> {
        if self.eat("not") { Ok(Expr::Not(self.nested(Self::negation)?.into())) } else { self.comparison() }
    }

    fn comparison(&mut self) -> Parsed<Expr> {
        let left = self.sum()?;
        let (negated, test) = if self.eat("is") {
            let negated = self.eat("not");
            (negated, Expr::Is { subject: left.into(), patterns: self.separated("|", Self::pattern)? })
        } else if let Some(verb) = ["has", "lacks"].into_iter().find(|verb| self.eat(verb)) {
            (verb == "lacks", Expr::Has { mask: left.into(), bits: self.separated("|", Self::name)? })
        } else if let Some(operator) = self.operator(&Operator::ALL[..6]) {
            (false, Expr::Binary(operator, left.into(), self.sum()?.into()))
        } else {
            (false, left)
        };
        Ok(if negated { Expr::Not(test.into()) } else { test })
    }

    fn pattern(&mut self) -> Parsed<Pattern> {
        let mut words = vec![self.name()?];
        while let Ok(word) = self.name() {
            words.push(word);
        }
        let inner =
            if self.eat("of") || self.eat("to") { Some(self.nested(Self::pattern)?.into()) } else { None };
        Ok(Pattern { words, inner })
    }

    fn operator(&mut self, among: &[(&str, Operator)]) -> Option<Operator> {
        among.iter().find(|(symbol, _)| self.eat(symbol)).map(|&(_, operator)| operator)
    }

    fn sum(&mut self) -> Parsed<Expr> {
        self.chain(&Operator::ALL[6..8], |parser| parser.chain(&Operator::ALL[8..], Self::postfix))
    }

    fn chain(&mut self, among: &[(&str, Operator)], item: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let mut left = item(self)?;
        while let Some(operator) = self.operator(among) {
            left = Expr::Binary(operator, left.into(), item(self)?.into());
        }
        Ok(left)
    }

    fn postfix(&mut self) -> Parsed<Expr> {
        let mut expr = self.primary()?;
        loop {
            expr = if self.eat(".") {
                Expr::Member(expr.into(), self.name()?)
            } else if self.eat("as") {
                Expr::Cast(expr.into(), self.name()?)
            } else if self.eat("[") {
                let index = self.expression()?;
                self.expect("]")?;
                Expr::Index(expr.into(), index.into())
            } else {
                return Ok(expr);
            };
        }
    }

    fn primary(&mut self) -> Parsed<Expr> {
        if let Some(Token::Text(_)) = self.peek(0) {
            return self.text().map(Expr::Text);
        }
        if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        if self.eat("-") {
            let magnitude = self.nested(Self::primary)?;
            return Ok(Expr::Binary(Operator::Subtract, Expr::Number(0).into(), magnitude.into()));
        }
        if self.eat("if") {
            let condition = self.expression()?;
            self.expect("then")?;
            let then = self.expression()?;
            self.expect("else")?;
            return Ok(Expr::If([condition, then, self.expression()?].into()));
        }
        let name = self.name().or_else(|_| self.unexpected("a value"))?;
        if self.eat("(") {
            let arguments = self.separated(",", Self::expression)?;
            return self.expect(")").map(|()| Expr::Call(name, arguments));
        }
        let quantifier = ["all", "any", "count", "sum"].iter().position(|word| *word == name);
        match quantifier {
            Some(quantifier) if matches!(self.peek(1), Some(Token::Word("in") | Token::Symbol(","))) => {
                self.quantified(Quantifier::ALL[quantifier])
            }
            _ => Ok(literal(&name).unwrap_or(Expr::Name(name))),
        }
    }

    fn quantified(&mut self, quantifier: Quantifier) -> Parsed<Expr> {
        let item = self.name()?;
        let position = if self.eat(",") { Some(self.name()?) } else { None };
        self.expect("in")?;
        let list = self.nested(Self::postfix)?.into();
        self.expect(":")?;
        Ok(Expr::Quantified { quantifier, item, position, list, body: self.expression()?.into() })
    }
}

pub(super) fn literal(word: &str) -> Option<Expr> {
    if let Some((major, minor)) = word.split_once('.') {
        return Some(Expr::Version(crate::target::version(major.parse().ok()?, minor.parse().ok()?)));
    }
    let number = word.strip_prefix("0x").map_or_else(|| word.parse(), |hex| i64::from_str_radix(hex, 16));
    number.ok().map(Expr::Number)
}
