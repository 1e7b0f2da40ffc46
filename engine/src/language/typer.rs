//! Resolves the names in an expression for one site, and checks its types.

use spirule_spirv::{Grammar, KindId};

use super::block::Definition;
use super::english::Phraser;
use super::error::unknown;
use super::names;
use super::site::Site;
use super::sites::Sites;
use super::syntax::{Expr, Operator, Quantifier};
use super::template::Reading;
use super::term::{self, Form, Term, Type};
use super::vocabulary::Vocabulary;
use crate::access::RESERVED_VARIABLES;
use crate::bucket::Bucket;
use crate::primitives::Primitive;
use crate::words::spaced;
use crate::{Options, limits, real};

pub(super) type Typing = Result<Term, String>;

pub(super) struct Typer<'a> {
    pub grammar: &'a Grammar,
    pub vocabulary: &'a Vocabulary,
    pub site: &'a Site,
    /// The check's other sites: their operands are absent here, not unknown names.
    pub siblings: &'a Sites,
    names: Vec<(String, Term)>,
    variables: usize,
    /// The definitions being expanded.
    expanding: Vec<&'a str>,
    /// Counts expansions too, which can multiply without making the result larger.
    steps: usize,
}

impl<'a> Typer<'a> {
    pub fn new(
        grammar: &'a Grammar,
        vocabulary: &'a Vocabulary,
        site: &'a Site,
        siblings: &'a Sites,
    ) -> Self {
        let (names, expanding) = (Vec::new(), Vec::new());
        Self { grammar, vocabulary, site, siblings, names, variables: 0, expanding, steps: 0 }
    }

    pub fn bind(&mut self, name: &str, value: Term) {
        self.names.push((name.into(), value));
    }

    pub fn condition(&mut self, expr: &Expr) -> Typing {
        self.expecting(expr, Type::Truth)
    }

    fn expecting(&mut self, expr: &Expr, wanted: Type) -> Typing {
        let term = self.hinted(expr, wanted)?;
        self.fitted(term, wanted)
    }

    fn fitted(&self, term: Term, wanted: Type) -> Typing {
        let term = match (wanted, term.of, &term.form) {
            (Type::Instruction, ..) => term::instruction(&term),
            (Type::Real, Type::Integer, &Form::Constant(number)) => {
                Form::Constant(real::encode(number as f64).unwrap_or_default()).typed(Type::Real)
            }
            _ => term,
        };
        if term.of.fits(wanted) && !term.is_list {
            return Ok(term);
        }
        let found = if term.is_list { "a list" } else { term.of.english() };
        Err(format!("expected {}, but {} is {found}", wanted.english(), self.english(&term)))
    }

    pub fn english(&self, term: &Term) -> String {
        Phraser::new(self.grammar).phrase(term)
    }

    /// A bare name may be an enumerant of the kind that its place wants.
    fn hinted(&mut self, expr: &Expr, hint: Type) -> Typing {
        let word = match expr {
            Expr::Name(name) if !self.lookup(name).is_some_and(|term| term.of == hint) => name,
            _ => return self.term(expr),
        };
        match hint {
            // Asked first, as the error for an unknown enumerant takes a search to word.
            Type::Enumerant(kind)
                if self.grammar.kind(kind).enumerant_named(word).is_none() && self.lookup(word).is_some() =>
            {
                self.term(expr)
            }
            Type::Enumerant(kind) => {
                self.enumerant(kind, word).or_else(|error| self.term(expr).or(Err(error)))
            }
            Type::Absent => self.term(expr).or_else(|_| Ok(Form::Absent(word.clone()).typed(Type::Absent))),
            _ => self.term(expr),
        }
    }

    pub fn enumerant_value(&self, kind: KindId, name: &str) -> Result<u32, String> {
        let kind = self.grammar.kind(kind);
        kind.enumerant_named(name).map(|enumerant| enumerant.value()).ok_or_else(|| {
            unknown(&format!("{} enumerant", kind.name()), name, kind.enumerants().map(|known| known.name()))
        })
    }

    fn enumerant(&self, kind: KindId, name: &str) -> Typing {
        Ok(Form::Constant(self.enumerant_value(kind, name)?.into()).typed(Type::Enumerant(kind)))
    }

    fn list(&mut self, expr: &Expr) -> Typing {
        let term = self.term(expr)?;
        if term.is_list || term.of == Type::Absent {
            Ok(term)
        } else {
            Err(format!("{} is not a list", self.english(&term)))
        }
    }

    pub fn term(&mut self, expr: &Expr) -> Typing {
        self.steps += 1;
        let too_large = || "this check is too large once its names are replaced by their values".to_owned();
        if self.steps > limits::TERM_SIZE {
            return Err(too_large());
        }
        let term = self.unbounded(expr)?;
        let within = term.summary.size <= limits::TERM_SIZE && term.summary.depth <= limits::TERM_DEPTH;
        if within { Ok(term) } else { Err(too_large()) }
    }

    fn unbounded(&mut self, expr: &Expr) -> Typing {
        Ok(match expr {
            Expr::Number(value) => term::number(*value),
            Expr::Version(value) => Form::Constant((*value).into()).typed(Type::Version),
            Expr::Text(text) => Form::Text(text.clone()).typed(Type::Text),
            Expr::Name(name) => match self.lookup(name) {
                Some(term) => term,
                None => self.call(name, &[])?,
            },
            Expr::Call(name, arguments) => self.call(name, arguments)?,
            Expr::Member(of, name) => self.member(of, name)?,
            Expr::Index(list, index) => {
                let list = self.list(list)?;
                let of = list.of;
                Form::Index(list, self.expecting(index, Type::Integer)?).typed(of)
            }
            Expr::Cast(value, kind) => {
                let (value, of) = (self.expecting(value, Type::Integer)?, self.type_named(kind)?);
                Form::Described { reading: Reading::Cast, arguments: vec![value.clone()], value }.typed(of)
            }
            Expr::Not(condition) => Form::Not(self.condition(condition)?).typed(Type::Truth),
            Expr::Logic(connective, a, b) => term::logic(*connective, self.condition(a)?, self.condition(b)?),
            Expr::Binary(operator @ (Operator::Equal | Operator::NotEqual), a, b) => {
                let (a, b) = self.pair(a, b)?;
                term::binary(*operator, a, b)
            }
            Expr::Binary(operator, a, b) => {
                let a = self.term(a)?;
                let of = if a.of == Type::Real && operator.compares() { Type::Real } else { Type::Integer };
                term::binary(*operator, self.fitted(a, of)?, self.expecting(b, of)?)
            }
            Expr::If(parts) => {
                let (condition, (a, b)) = (self.condition(&parts[0])?, self.pair(&parts[1], &parts[2])?);
                let of = if a.of == Type::Absent { b.of } else { a.of };
                Form::If([condition, a, b]).typed(of)
            }
            Expr::Is { subject, patterns } => {
                let subject = self.expecting(subject, Type::Absent)?;
                self.matches(&subject, patterns)?
            }
            Expr::Has { mask, bits } => self.has(mask, bits)?,
            Expr::Quantified { quantifier, item, position, list, body } => {
                self.quantified(*quantifier, item, position.as_deref(), list, body)?
            }
        })
    }

    /// Two values of one type. An id that meets a type stands for its own type.
    fn pair(&mut self, a: &Expr, b: &Expr) -> Result<(Term, Term), String> {
        let a = self.term(a).and_then(|a| self.fitted(a, Type::Absent))?;
        let b = self.expecting(b, a.of)?;
        let mixed = a.of == Type::Declared || b.of == Type::Declared;
        Ok(if mixed { (term::type_of(&a), term::type_of(&b)) } else { (a, b) })
    }

    fn lookup(&self, name: &str) -> Option<Term> {
        let local = self.names.iter().rev().find(|(known, _)| known == name).map(|(_, term)| term.clone());
        local.or_else(|| self.site.name(name)).or_else(|| {
            let elsewhere = self.siblings.name(name)?;
            Some(Form::Absent(spaced(name)).shaped(elsewhere.of, elsewhere.is_list))
        })
    }

    fn has(&mut self, mask: &Expr, names: &[String]) -> Typing {
        let mask = self.expecting(mask, Type::Integer)?;
        let bits = match mask.of {
            Type::Enumerant(kind) if names::is_mask(self.grammar, kind) => names
                .iter()
                .try_fold(0, |bits, name| self.enumerant_value(kind, name).map(|bit| bits | bit))?,
            Type::Absent => 0,
            _ => return Err(format!("{} is not a mask", self.english(&mask))),
        };
        Ok(term::has(&mask, bits, names.to_vec()))
    }

    fn member(&mut self, of: &Expr, name: &str) -> Typing {
        match of {
            Expr::Name(mask) => {
                if let Some(parameter) = self.lookup(&format!("{mask}.{name}")) {
                    return Ok(parameter);
                }
                let Type::Enumerant(kind) = self.type_named(mask)? else {
                    return Err(format!("`{mask}` has no members"));
                };
                self.enumerant(kind, name)
            }
            Expr::Member(id, instruction) => {
                let id = self.expecting(id, Type::Absent)?;
                let id = if instruction.starts_with("OpType") { term::type_of(&id) } else { id };
                let holder = self.fitted(id, Type::Instruction)?;
                let other = Site::of_instruction(self.grammar, self.site.set(), instruction)
                    .ok_or_else(|| format!("unknown instruction `{instruction}`"))?;
                let operand = other.name(name).ok_or_else(|| unknown("operand", name, other.names()))?;
                let Form::Operand { name, access } = &operand.form else { return Ok(operand) };
                let field = Form::Field {
                    name: name.clone(),
                    instruction: holder,
                    bucket: other.bucket,
                    access: *access,
                };
                Ok(field.shaped(operand.of, operand.is_list))
            }
            _ => Err(format!("expected `id.Instruction.{name}`")),
        }
    }

    fn quantified(
        &mut self,
        quantifier: Quantifier,
        item: &str,
        position: Option<&str>,
        list: &Expr,
        body: &Expr,
    ) -> Typing {
        let list = self.list(list)?;
        let slot = RESERVED_VARIABLES + self.variables;
        let wanted = if quantifier == Quantifier::Sum { Type::Integer } else { Type::Truth };
        let body = self.with_item(item, position, list.of, |typer| typer.expecting(body, wanted))?;
        let of =
            if matches!(quantifier, Quantifier::All | Quantifier::Any) { Type::Truth } else { Type::Integer };
        let list = if of == Type::Integer || body.tells_apart(slot) { term::whole_list(&list) } else { list };
        Ok(Form::Quantified { quantifier, name: item.into(), slot, list, body }.typed(of))
    }

    /// Types a clause's message, which after `all x in …` may name the item that fails.
    pub fn after<T>(
        &mut self,
        condition: &Expr,
        message: impl FnOnce(&mut Self) -> Result<T, String>,
    ) -> Result<T, String> {
        let Expr::Quantified { quantifier: Quantifier::All, item, position, list, .. } = condition else {
            return message(self);
        };
        let of = self.list(list)?.of;
        self.with_item(item, position.as_deref(), of, message)
    }

    /// Runs `inside` with a quantifier's names bound.
    fn with_item<T>(
        &mut self,
        item: &str,
        position: Option<&str>,
        of: Type,
        inside: impl FnOnce(&mut Self) -> Result<T, String>,
    ) -> Result<T, String> {
        if self.variables + 2 > limits::VARIABLES {
            return Err(format!("at most {} quantifiers may nest", limits::VARIABLES / 2));
        }
        let (slot, outer) = (RESERVED_VARIABLES + self.variables, self.names.len());
        self.bind(item, Form::Variable { name: item.into(), slot }.typed(of));
        if let Some(name) = position {
            self.bind(name, Form::Variable { name: name.into(), slot: slot + 1 }.typed(Type::Integer));
        }
        self.variables += 2;
        let typed = inside(self);
        self.variables -= 2;
        self.names.truncate(outer);
        typed
    }

    fn type_named(&self, name: &str) -> Result<Type, String> {
        Ok(match name {
            "id" => Type::Id,
            "type" => Type::Declared,
            "int" => Type::Integer,
            "real" => Type::Real,
            "version" => Type::Version,
            "truth" => Type::Truth,
            "text" => Type::Text,
            "instruction" => Type::Instruction,
            "opcode" => Type::Opcode,
            _ => Type::Enumerant(
                names::kind_named(self.grammar, self.site.set(), name)
                    .ok_or(format!("unknown operand or kind `{name}`"))?,
            ),
        })
    }

    fn call(&mut self, name: &str, arguments: &[Expr]) -> Typing {
        match (name, arguments) {
            ("true" | "false", []) => return Ok(Form::Constant((name == "true").into()).typed(Type::Truth)),
            ("length", [list]) => return Ok(Form::Length(self.list(list)?).typed(Type::Integer)),
            ("present" | "known", [value]) => {
                let value = self.term(value)?;
                let known = if value.is_list {
                    let length = Form::Length(value.clone()).typed(Type::Integer);
                    Form::Known(
                        Form::Index(value.clone(), term::binary(Operator::Subtract, length, term::number(1)))
                            .typed(value.of),
                    )
                } else {
                    Form::Known(value.clone())
                };
                let reading = if name == "present" { Reading::Present } else { Reading::Known };
                return Ok(term::described(reading, &value, known.typed(Type::Truth)));
            }
            ("opcode", []) => {
                if let Bucket::Opcode(opcode) = self.site.bucket {
                    let value = Form::Constant(opcode.into()).typed(Type::Opcode);
                    return Ok(Form::Described {
                        reading: Reading::Template("the instruction".into()),
                        arguments: vec![],
                        value,
                    }
                    .typed(Type::Opcode));
                }
                return self.call(name, &[Expr::Name("this".into())]);
            }
            ("option", [Expr::Text(option)]) if !Options::names().any(|known| known == option) => {
                return Err(unknown("option", option, Options::names()));
            }
            _ => {}
        }
        if let Some(primitive) = Primitive::named(name) {
            return self.primitive(primitive, arguments);
        }
        let Some(definition) = self.vocabulary.definition(name) else {
            let functions = Primitive::all().map(|primitive| primitive.name());
            let words = self.vocabulary.defined_names();
            let mut error = unknown("name", name, self.site.names().chain(functions).chain(words));
            if name.starts_with(char::is_uppercase) {
                let operands: Vec<&str> = self.site.names().filter(|name| !name.contains('.')).collect();
                error += &format!(" ({} has {})", self.site.label, operands.join(", "));
            }
            return Err(error);
        };
        let kinds: Vec<&str> =
            definition.parameters.iter().map(|(_, kind)| kind.as_deref().unwrap_or("id")).collect();
        let arguments = self.arguments(name, &kinds, arguments)?;
        self.expand(definition, arguments)
    }

    fn arguments(&mut self, function: &str, kinds: &[&str], arguments: &[Expr]) -> Result<Vec<Term>, String> {
        if kinds.len() != arguments.len() {
            return Err(format!(
                "`{function}` takes ({}), but is given {}",
                kinds.join(", "),
                arguments.len()
            ));
        }
        let typed = kinds.iter().zip(arguments).map(|(kind, argument)| match *kind {
            "list" => self.list(argument),
            _ => self.expecting(argument, self.type_named(kind)?),
        });
        typed.collect()
    }

    fn primitive(&mut self, primitive: Primitive, arguments: &[Expr]) -> Typing {
        let arguments = self.arguments(primitive.name(), primitive.signature().parameters, arguments)?;
        if arguments
            .iter()
            .any(|argument| argument.of == Type::Text && !matches!(argument.form, Form::Text(_)))
        {
            return Err(format!("`{}` takes text in quotes", primitive.name()));
        }
        if primitive.name() == "type" {
            return Ok(term::type_of(&arguments[0]));
        }
        Ok(Form::Call(primitive, arguments)
            .shaped(self.type_named(primitive.signature().result)?, primitive.gives_list()))
    }

    pub fn expand(&mut self, definition: &'a Definition, arguments: Vec<Term>) -> Typing {
        if self.expanding.contains(&definition.name.as_str())
            || self.expanding.len() == limits::DEFINITION_DEPTH
        {
            return Err(format!(
                "`{}` is defined through itself, or through too many others",
                definition.name
            ));
        }
        let names: Vec<_> = definition.parameters.iter().map(|(name, _)| name.clone()).collect();
        let outer = std::mem::replace(
            &mut self.names,
            names.iter().cloned().zip(arguments.iter().cloned()).collect(),
        );
        self.expanding.push(&definition.name);
        let value =
            self.term(&definition.value).map_err(|error| format!("{error}, in `{}`", definition.name));
        self.expanding.pop();
        self.names = outer;
        let value = value?;
        let (of, is_list) = (value.of, value.is_list);
        let reading = Reading::of_definition(&definition.english, &names, of == Type::Truth);
        Ok(Form::Described { reading, arguments, value }.shaped(of, is_list))
    }
}
