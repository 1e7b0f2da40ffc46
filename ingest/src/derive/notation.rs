//! Reads the text of a template, or of a derived clause, into a term.

use super::term::{INFIXES, NEGATION, Operator, Part, Term};
use crate::regex;

/// No template or derived clause is longer. It bounds how deep the reader goes.
const MAX_TOKENS: usize = 300;

pub(super) fn parse(text: &str) -> Option<Term> {
    let token = regex!(r"is not\b|\d+\.\d+|\$\w+(:\w+)?(-\w+)?|\w[\w-]*|[=!<>]=|\S");
    let tokens: Vec<&str> = token.find_iter(text).map(|token| token.as_str()).collect();
    let mut reader = Reader { rest: Some(&tokens[..]).filter(|tokens| tokens.len() <= MAX_TOKENS)? };
    reader.expression().filter(|_| reader.rest.is_empty())
}

struct Reader<'t> {
    rest: &'t [&'t str],
}

impl<'t> Reader<'t> {
    fn take_if(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<&'t str> {
        let (&first, rest) = self.rest.split_first().filter(|(first, _)| is_wanted(first))?;
        self.rest = rest;
        Some(first)
    }

    fn take(&mut self, token: &str) -> Option<&'t str> {
        self.take_if(|first| first == token)
    }

    fn expression_before(&mut self, token: &str) -> Option<Term> {
        let term = self.expression()?;
        self.take(token).map(|_| term)
    }

    fn expression(&mut self) -> Option<Term> {
        if self.take("if").is_some() {
            let parts =
                [self.expression_before("then")?, self.expression_before("else")?, self.expression()?];
            return Some(Term::node(Operator::If, parts.into()));
        }
        if let Some(word) = self.take("all").or_else(|| self.take("any")) {
            let names = std::iter::from_fn(|| self.take_if(|it| it != "in")).filter(|&it| it != ",");
            let quantifier = Operator::Quantifier(word.into(), names.map(String::from).collect());
            self.take("in")?;
            return Some(Term::node(quantifier, vec![self.expression_before(":")?, self.expression()?]));
        }
        self.infixes(0)
    }

    fn infixes(&mut self, level: usize) -> Option<Term> {
        let Some(symbols) = INFIXES.get(level) else { return self.run() };
        if level == NEGATION + 1 && self.take("not").is_some() {
            return Some(Term::node(Operator::Not, vec![self.infixes(level)?]));
        }
        let mut left = self.infixes(level + 1)?;
        while let Some(&symbol) = symbols.iter().find(|symbol| self.take(symbol).is_some()) {
            let right = if symbol == "implies" { self.expression() } else { self.infixes(level + 1) };
            left = Term::infix(symbol, [left, right?]);
        }
        Some(left)
    }

    fn run(&mut self) -> Option<Term> {
        let mut words = vec![self.path()?];
        while self.rest.first().is_some_and(|next| starts_term(next)) {
            words.push(self.path()?);
        }
        Some(Term::node(Operator::Run, words))
    }

    /// An atom with its fields and indexes.
    fn path(&mut self) -> Option<Term> {
        let mut term = self.atom()?;
        loop {
            term = match self.take_if(|it| it == "." || it == "[") {
                Some(".") => Term::node(Operator::Field, vec![term, self.atom()?]),
                Some(_) => Term::node(Operator::Index, vec![term, self.expression_before("]")?]),
                None => return Some(term),
            };
        }
    }

    fn atom(&mut self) -> Option<Term> {
        if self.take("(").is_some() {
            return self.expression_before(")");
        }
        let token = self.take_if(starts_term)?;
        let mut arguments = Vec::new();
        if self.take("(").is_some() {
            arguments.push(self.expression()?);
            while self.take(",").is_some() {
                arguments.push(self.expression()?);
            }
            self.take(")")?;
        }
        Some(match token.strip_prefix('$') {
            Some(part) => {
                let (part, suffix) = part.split_at(part.find('-').unwrap_or(part.len()));
                let (name, filter) = part.split_once(':').unwrap_or((part, ""));
                let part = Part { name: name.into(), filter: filter.into(), suffix: suffix.into() };
                Term::Part(part, arguments.pop().map(Box::new))
            }
            None if token == "@" => Term::Hole,
            None if arguments.is_empty() => Term::word(token),
            None => Term::node(Operator::Call(token.into()), arguments),
        })
    }
}

fn starts_term(token: &str) -> bool {
    let is_keyword = ["then", "else"].contains(&token) || INFIXES.iter().any(|level| level.contains(&token));
    !is_keyword && token.starts_with(|c: char| c.is_alphanumeric() || "$@".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_term_prints_as_it_was_written() {
        for text in [
            "(a or b) implies not (x is 32-bit int | pointer to float) and count(x) * 2 >= y.OpTypeImage.Dim",
            "all item, i in f(x)[0]: (value(item) as Scope) is not Device or (any e in entries: version < 1.4)",
            "if present(Member) then a else b",
        ] {
            assert_eq!(parse(text).unwrap().to_string(), text);
        }
        assert_eq!(["a and", "f(a", "a )", &"(".repeat(100_000)].map(parse), [None, None, None, None]);
    }
}
