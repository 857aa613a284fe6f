//! Notes what each written name resolves to, for the index. An ordinary compilation notes nothing.

use std::cell::RefCell;

use bpvm_vm::bytecode::{ClassId, FieldId, Id, TypeId};

use super::constants::ConstantId;
use super::symbols::{Callable, MacroId, Symbols};
use crate::diagnostics::Span;
use crate::model::standard::STANDARD_FILES;
use crate::model::syntax::Word;
use crate::names::Name;

/// What a name stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Referent {
    Type(TypeId),
    /// A variant of an enum or a field of a struct, by its position.
    Part(TypeId, usize),
    Field(FieldId),
    Callable(Callable),
    Constant(ConstantId),
    /// Whatever is declared at this span with this name, such as a node, a pin or a local.
    Declared(Span, Name),
    /// An exec pin of one of the program's macros.
    MacroPin(MacroId, Side, Name),
    /// An actor of the level whose map is this variable.
    Placed(FieldId, Name),
    /// A pin that no file declares, of the node whose id is declared as `node`.
    StandardPin {
        node: (Span, Name),
        side: Side,
        name: Name,
        ty: TypeId,
    },
    /// Whatever the name at this span stands for.
    SameAs(Span),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Input,
    Output,
}

/// Why a name is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// It declares the symbol.
    Definition,
    /// It ends a key of `was`, whose value has the symbol's former names.
    Was,
    /// It ends a key of `details` or an item of `exports`. Like a key of `was`, this stands for all that have the name.
    Listing,
    /// Any other use.
    Reference,
}

pub struct Note {
    /// It may be wider than the name, as for one in quotes or brackets.
    pub span: Span,
    pub written: Box<str>,
    pub referent: Referent,
    pub role: Role,
}

#[derive(Default)]
pub struct Uses {
    /// Name resolution only reads the symbols, hence the cell.
    notes: Option<RefCell<Vec<Note>>>,
    /// For each table that is a spreadsheet, the span of its name and the column that names its rows.
    pub key_columns: Vec<(Span, usize)>,
}

impl Uses {
    pub fn recording() -> Self {
        Uses { notes: Some(RefCell::default()), key_columns: Vec::new() }
    }

    #[inline]
    pub fn is_recording(&self) -> bool {
        self.notes.is_some()
    }

    #[inline]
    pub fn note(&self, name: Word, referent: Referent) {
        self.note_as(Role::Reference, name, referent);
    }

    #[inline]
    pub fn note_as(&self, role: Role, name: Word, referent: Referent) {
        if let Some(notes) = &self.notes
            && is_of_program(name.span)
        {
            notes.borrow_mut().push(Note { span: name.span, written: name.text.trim().into(), referent, role });
        }
    }

    /// Takes back the last note if it is of this name, since that has turned out to mean something else.
    pub fn withdraw(&self, name: Word) {
        if let Some(notes) = &self.notes {
            notes.borrow_mut().pop_if(|last| last.span == name.span);
        }
    }

    pub fn take(&mut self) -> Vec<Note> {
        self.notes.take().unwrap_or_default().into_inner()
    }
}

impl Symbols<'_> {
    /// Notes a key of a blueprint's `was`, which stands for the blueprint and each of its members that is called `name`.
    pub(super) fn note_renamed(&mut self, class: ClassId, key: Word, name: &str) {
        if !self.uses.is_recording() {
            return;
        }
        let itself = (self.class_name(class) == name).then(|| Referent::Type(self.types.object(class)));
        let field = self.classes[class].fields.exact(name).copied().map(Referent::Field);
        let callable = self.classes[class].callables.exact(name).copied();
        let callable = callable.filter(|&each| self.home_of(each).class() == Some(class)).map(Referent::Callable);
        for referent in [itself, field, callable].into_iter().flatten() {
            self.uses.note_as(Role::Was, key, referent);
        }
    }
}

/// Whether a span is in a file, other than the standard ones.
pub fn is_of_program(span: Span) -> bool {
    span != Span::NOWHERE && span.file.index() >= STANDARD_FILES
}
