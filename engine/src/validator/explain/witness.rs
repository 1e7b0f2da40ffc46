//! What a check's terms are in the module at hand: their values, their names, and how they read.

use std::cell::RefCell;

use spirule_spirv::facts::IdKind;
use spirule_spirv::op;

use crate::Context;
use crate::access::{self, DATA_TYPE, MEMBER, TARGET, VARIABLE};
use crate::bucket::Bucket;
use crate::evaluate::naive;
use crate::frame::{Frame, word};
use crate::language::check::Piece;
use crate::language::english::Phraser;
use crate::language::idioms::valued;
use crate::language::site::Site;
use crate::language::term::{Form, Term, Type};
use crate::words::with_article;

pub(super) struct Explainer<'a> {
    pub context: &'a Context<'a>,
    /// Quantifier variables stay set to the item that fails.
    pub frame: RefCell<Frame<'a>>,
    pub site: &'a Site,
    /// The sentence demands nothing, and only leaves the instruction undefined.
    pub is_hazard: bool,
}

impl<'a> Explainer<'a> {
    pub fn new(frame: Frame<'a>, site: &'a Site, is_hazard: bool) -> Self {
        Self { context: frame.context, frame: RefCell::new(frame), site, is_hazard }
    }

    pub fn value(&self, term: &Term) -> Option<i64> {
        naive::value(&mut self.frame.borrow_mut(), term)
    }

    pub fn id(&self, term: &Term) -> Option<u32> {
        word(self.value(term)).filter(|_| term.of.is_id())
    }

    pub fn is(&self, term: &Term, truth: bool) -> bool {
        self.value(term) == Some(truth.into())
    }

    /// The variable that holds a built-in, or else what a decoration is on.
    pub fn decorated(&self) -> Option<u32> {
        let [target, _, variable, _] = self.frame.borrow().subject();
        variable.or(target)
    }

    pub fn worded<T>(&self, word: impl FnOnce(Phraser) -> T) -> T {
        word(Phraser::new(self.context.grammar).at(self.site).naming(&|term| self.name(term)))
    }

    pub fn phrase(&self, term: &Term) -> String {
        self.worded(|phraser| phraser.phrase(term))
    }

    /// That the instruction has the enumerant which the check is on. A decoration or a mode shows that by itself.
    pub fn use_of(&self, enumerant: &str) -> Option<String> {
        let is_class = self.context.grammar.kind_named("StorageClass")?.enumerant_named(enumerant).is_some();
        match self.site.bucket {
            Bucket::Decoration(_)
            | Bucket::BuiltIn(_)
            | Bucket::Opcode(op::ExecutionMode | op::ExecutionModeId) => None,
            _ if is_class => Some(format!("the storage class is {enumerant}")),
            _ => Some(format!("{} has {enumerant}", self.site.label)),
        }
    }

    /// The branch that an `if` takes in this module; any other term as it is.
    pub fn taken<'t>(&self, term: &'t Term) -> &'t Term {
        let Form::If([condition, a, b]) = &term.form else { return term };
        self.value(condition).map_or(term, |holds| self.taken(if holds != 0 { a } else { b }))
    }

    /// A value as it is: an id by its type.
    pub fn found(&self, term: &Term) -> String {
        let (context, Some(id)) = (self.context, self.id(term)) else { return self.shown(term) };
        let is_type = context.facts.id(id).is_some_and(|facts| facts.kind() == IdKind::Type);
        match context.facts.type_of(id) {
            Some(ty) if is_type || context.facts.ty(ty).opcode() != op::TypeVoid => {
                context.describe_as(id, !self.phrase(term).contains(&context.name(ty)))
            }
            _ => self.origin(term),
        }
    }

    /// An id by what defines it.
    pub fn origin(&self, term: &Term) -> String {
        let context = self.context;
        let index = match term.of {
            Type::Instruction => word(self.value(term)).map(|index| index as usize),
            _ => self.id(term).and_then(|id| context.module.definition_index(id)),
        };
        let Some(definition) = index.and_then(|index| context.instruction(index as u32)) else {
            return self.shown(term);
        };
        let name = definition.extended_spec().map_or(definition.name(), |spec| spec.name());
        match definition.result().and_then(|id| context.facts.id(id)).map(|facts| facts.kind()) {
            _ if term.of == Type::Instruction => with_article(name),
            Some(IdKind::Type) => "a type".into(),
            Some(IdKind::Variable) => "a variable".into(),
            _ => with_article(name),
        }
    }

    /// A value by its name or number.
    pub fn shown(&self, term: &Term) -> String {
        let (context, value) = (self.context, self.value(term));
        match (term.of, word(value), value) {
            (Type::Id | Type::Declared, Some(id), _) => context.name(id),
            (Type::Instruction, Some(index), _) => {
                match (context.facts.entry_point(index), context.instruction(index)) {
                    (Some(entry), _) => format!(
                        "entry point {:?}",
                        entry.name(context.module).chars().take(80).collect::<String>()
                    ),
                    (_, Some(it)) => it
                        .result()
                        .map_or(it.name().into(), |id| format!("{} {}", it.name(), context.name(id))),
                    _ => "no instruction".into(),
                }
            }
            (_, _, Some(value)) => Phraser::new(context.grammar).constant(value, term.of),
            _ => "unknown".into(),
        }
    }

    /// An operand or a variable as this module names it.
    pub fn name(&self, term: &Term) -> Option<String> {
        match &term.form {
            _ if term.is_list => None,
            Form::If([condition, ..]) if self.value(condition).is_some() => {
                Some(self.phrase(self.taken(term)))
            }
            Form::Operand { name, .. } if name == "Result" => self.id(term).map(|id| self.context.name(id)),
            Form::Call(primitive, _) if primitive.name() == "this" => {
                (self.site.bucket == Bucket::Opcode(op::EntryPoint)).then(|| self.shown(term))
            }
            Form::Operand { name, .. } if term.of.is_id() => {
                self.value(term).map(|_| format!("{name} {}", self.shown(term)))
            }
            Form::Variable { slot, .. } => self.value(term).and_then(|_| match *slot {
                TARGET | VARIABLE => Phraser::new(self.context.grammar)
                    .at(self.site)
                    .decorated(term, &format!(" {}", self.shown(term))),
                MEMBER | DATA_TYPE => None,
                _ => Some(self.shown(term)),
            }),
            // "Index is 5" says all that "the value of Index %uint_5 is 5" does.
            _ => match valued(term)? {
                of if let Form::Operand { name, .. } = &of.form => {
                    let is_literal =
                        self.id(of).and_then(|id| self.context.facts.opcode(id)) == Some(op::Constant);
                    Some(if is_literal { name.clone() } else { self.phrase(of) })
                }
                _ => None,
            },
        }
    }

    pub fn piece(&self, piece: &Piece) -> String {
        match piece {
            Piece::Text(text) => text.clone(),
            Piece::Value(term) if term.of == Type::Declared && !matches!(term.form, Form::Operand { .. }) => {
                self.found(term)
            }
            Piece::Value(term) => self.shown(term),
        }
    }

    /// The first argument and the notes of the first primitive in a condition that has any notes.
    pub fn causes<'t>(&self, term: &'t Term) -> Option<(&'t Term, Vec<(usize, String)>)> {
        let Form::Call(primitive, arguments) = &term.form else {
            return term
                .form
                .children()
                .into_iter()
                .filter(|it| it.of == Type::Truth)
                .find_map(|it| self.causes(it));
        };
        let value = |at: usize| match arguments.get(at) {
            Some(it) if it.is_list || it.of == Type::Text => None,
            Some(it) => word(self.value(it)),
            None => Some(0),
        };
        let values = [value(0)?, value(1)?, value(2)?];
        let notes = primitive.notes(&self.frame.borrow(), values);
        arguments.first().filter(|_| !notes.is_empty()).zip(Some(notes))
    }

    /// Where the first operand that the term reads stands in the instruction.
    pub fn blamed_word(&self, term: &Term) -> Option<usize> {
        let instruction = self.frame.borrow().instruction?;
        match &term.form {
            Form::Operand { access, .. } => {
                access::offset(instruction, *access).filter(|&at| at < instruction.words().len())
            }
            Form::Variable { .. } if term.of.is_id() => {
                let id = word(self.value(term))?;
                instruction.used_ids_with_offsets().filter(|&(_, used)| used == id).last().map(|(at, _)| at)
            }
            Form::Described { arguments, value, .. } => {
                arguments.iter().chain([value]).find_map(|part| self.blamed_word(part))
            }
            form => form.children().into_iter().find_map(|part| self.blamed_word(part)),
        }
    }
}
