//! Declares the constants and tables of a program, and finds them by name. Reads none of their values.

use bpvm_vm::bytecode::{Type, TypeId};
use bpvm_vm::ids;

use super::declarer::Declarer;
use super::pins::{DeclarationKind, pins, written_type};
use super::signature::Pin;
use super::symbols::{Home, Symbols};
use super::types::UNKNOWN;
use crate::diagnostics::{Problem, Span};
use crate::model::expression::CONSTANTS;
use crate::model::require_identifier;
use crate::model::syntax::{DataTable, Keyed, Word};

ids! {
    /// A constant or a table.
    ConstantId;
}

/// A value that has a name, and that each world makes once.
pub struct Constant<'a> {
    /// Its default is its value, unless it is a table.
    pub pin: Pin,
    pub table: Option<&'a DataTable>,
    /// A hidden struct whose default is the value. A world already makes, shares and frees the defaults of structs.
    pub holder: TypeId,
}

impl Constant<'_> {
    /// Such as "the table `Items`".
    pub fn describe(&self) -> String {
        format!("the {} `{}`", if self.table.is_some() { "table" } else { "constant" }, self.pin.name)
    }
}

impl<'a> Declarer<'_, 'a> {
    /// Every struct must have been defined.
    pub fn constants_and_tables(&mut self) {
        for file in self.files {
            for pin in pins(&mut self.symbols, self.problems, Home::Program, DeclarationKind::Values, &file.constants) {
                if pin.default.is_none() && pin.ty != UNKNOWN && file.exports_of.is_none() {
                    let problem = Problem::new(pin.span, format!("the constant `{}` has no value", pin.name));
                    self.problems.report(problem.help("a constant is written `Name: Type = value`"));
                }
                self.add_constant(pin, None);
            }
            for entry in &file.tables {
                require_identifier(entry.key.word(), self.problems);
                let ty = self.table_type(entry).unwrap_or_else(|problem| {
                    self.problems.report(problem);
                    UNKNOWN
                });
                self.add_constant(Pin { span: entry.key.span, ..Pin::new(&*entry.key, ty) }, Some(&entry.value));
            }
        }
    }

    fn table_type(&mut self, Keyed { key, value: table }: &Keyed<DataTable>) -> Result<TypeId, Problem> {
        let refused = |what: &str| Problem::new(key.span, format!("the table `{}` {what}", &**key));
        if CONSTANTS.contains(&&**key) {
            return Err(refused("has a name that is reserved"));
        }
        match (&table.file, &table.rows) {
            (Some(_), Some(_)) => return Err(refused("has both `file` and `rows`")),
            (None, None) => return Err(refused("has no rows").help("give it a `file`, or list its `rows`")),
            _ => {}
        }
        let written = table.row.as_ref().ok_or_else(|| refused("has no `row`").help("name the struct of its rows"))?;
        let row = written_type(&mut self.symbols, self.problems, Home::Program, written);
        if row != UNKNOWN && !self.symbols.structs.contains_key(&row) {
            let message = format!("a row is a struct, and this is {}", self.symbols.types.spell_one(row));
            return Err(Problem::new(written.span, message));
        }
        self.symbols.types.compose(Type::Map(TypeId::NAME, row)).map_err(|error| error.at(written.span))
    }

    fn add_constant(&mut self, pin: Pin, table: Option<&'a DataTable>) {
        let symbols = &mut self.symbols;
        if let Some(&first) = symbols.constant_names.exact(&pin.name) {
            return self.problems.report(Problem::declared_twice(
                &pin.name,
                pin.span,
                symbols.constants[first].pin.span,
            ));
        } else if self.problems.is_full() {
            return;
        }
        let types = &mut symbols.types.code.types;
        let holder = types.declare_struct(&format!("constant {}", pin.name));
        let fits = types.define_struct(holder, vec![("Value".to_owned(), pin.ty)]);
        debug_assert!(fits, "a struct of one field is as wide as that field");
        self.problems.spend(pin.size() + types.width(holder), pin.span);
        let name = pin.name.clone();
        let id = symbols.constants.push(Constant { pin, table, holder });
        symbols.constant_names.set(&name, id);
    }
}

impl Symbols<'_> {
    /// The constant with exactly this name, if it may hide a node or variable that matches only loosely. One of a file that
    /// is not imported may not.
    pub fn imported_constant(&self, home: Home, name: Word) -> Option<ConstantId> {
        let id = *self.constant_names.exact(name.text).filter(|_| sees_constants(home))?;
        self.is_imported(id, name.span).then_some(id)
    }

    /// The constant that a file means by `name`. Those that it imports come first, so that no other file can take one over.
    pub fn find_constant(&self, home: Home, name: Word) -> Option<ConstantId> {
        let imported = self.constant_names.find_where(name.text, |&id| self.is_imported(id, name.span));
        imported.or_else(|| self.constant_names.find(name.text)).one().copied().filter(|_| sees_constants(home))
    }

    fn is_imported(&self, id: ConstantId, used: Span) -> bool {
        self.imports.sees(used.file, self.constants[id].pin.span.file)
    }
}

fn sees_constants(home: Home) -> bool {
    matches!(home, Home::Program | Home::Class(_))
}
