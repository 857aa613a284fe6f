//! The names that a graph sees, besides the ids of its nodes.

use bpvm_vm::bytecode::{ClassId, FieldId, Id, Type, TypeId};

use super::graph::{Operand, Source};
use super::uses::Referents;
use crate::declare::constants::ConstantId;
use crate::declare::former::Namespace;
use crate::declare::signature::Pin;
use crate::declare::symbols::{Home, MacroId, Symbols};
use crate::declare::types::Params;
use crate::diagnostics::{Problem, Span};
use crate::model::members::Access;
use crate::model::standard::STANDARD_FILES;
use crate::model::syntax::Word;
use crate::names::{Found, Names};

pub struct Scope {
    pub home: Home,
    /// The type of Self. A function of no class has none, and a macro has that of its placing.
    pub this: Option<TypeId>,
    /// Inputs and locals. A local hides an input of its name.
    pub locals: Names<Operand>,
    pub context: GraphContext,
    /// Whether only a constant expression is allowed.
    pub constant: bool,
    pub referents: Referents,
}

/// What kind of graph it is, which decides the nodes that may begin and end it.
pub enum GraphContext {
    Events,
    Function { inputs: Vec<Pin>, outputs: Vec<Pin> },
    Macro { id: MacroId, params: Params },
}

impl Scope {
    pub fn new(symbols: &mut Symbols, home: Home, context: GraphContext) -> Self {
        let this = home.class().map(|class| symbols.types.object(class));
        Scope { home, this, locals: Names::default(), context, constant: false, referents: Referents::default() }
    }

    /// The scope of a default, which was declared at `span`.
    pub fn of_constant(symbols: &Symbols, span: Span) -> Self {
        let home = match span {
            Span::NOWHERE => Home::Library,
            _ if span.file.index() < STANDARD_FILES => Home::Library,
            _ if symbols.host.defaults.contains(&span) => Home::Host,
            _ => Home::Program,
        };
        Scope {
            home,
            this: None,
            locals: Names::default(),
            context: GraphContext::Events,
            constant: true,
            referents: Referents::default(),
        }
    }

    pub fn this(&self, span: Span) -> Result<Operand, Problem> {
        let this = self.this.map(|ty| Operand::new(ty, Source::This));
        let reason = if self.constant { "a default is a constant" } else { "this function belongs to no blueprint" };
        this.ok_or_else(|| Problem::new(span, format!("there is no `Self` here: {reason}")))
    }

    /// The class in which to look up `name`, which has no class before it.
    pub fn class(&self, name: Word) -> Result<ClassId, Problem> {
        let Home::Class(class) = self.home else {
            let problem = Problem::new(name.span, format!("`{}` needs a class here, outside a blueprint", name.text));
            return Err(problem.help(format!("write it like `Door.{}`", name.text)));
        };
        Ok(class)
    }

    /// The local, input, variable or placed actor with exactly this name.
    pub fn exact(&self, symbols: &Symbols, name: &str) -> Option<Operand> {
        let variable = || self.fields(symbols).find_map(|fields| variable(symbols, *fields.exact(name)?));
        let placed = || placed_actor(symbols, self.home.class()?, name, Source::Variable);
        self.locals.exact(name).cloned().or_else(variable).or_else(placed)
    }

    /// Which standard members the graph may name.
    pub fn access(&self) -> Access {
        if self.home == Home::Library { Access::Private } else { Access::Public }
    }

    /// The class of Self, if that is known.
    pub fn own_class(&self, symbols: &Symbols) -> Option<ClassId> {
        if let Type::Object(class) = symbols.types[self.this?] { Some(class) } else { None }
    }

    /// The standard variable of Self with this name. A macro outside any blueprint has no variables.
    pub fn standard_variable(&self, symbols: &mut Symbols, name: &str) -> Option<Operand> {
        let class = self.own_class(symbols).filter(|_| self.home != Home::Program)?;
        if self.fields(symbols).any(|fields| fields.loose(name).next().is_some()) {
            return None;
        }
        let field = symbols.standard_field(class, name, false, self.access())?;
        variable(symbols, field)
    }

    /// The locals and inputs that are loosely equal to `name`, or else the variables.
    pub fn loose<'s>(&'s self, symbols: &'s Symbols, name: &str) -> Vec<(&'s str, Operand)> {
        let mut found: Vec<_> = self.locals.loose(name).map(|(name, local)| (name, local.clone())).collect();
        if found.is_empty() {
            let fields = self.fields(symbols).flat_map(|fields| fields.loose(name));
            found.extend(fields.filter_map(|(name, &field)| Some((name, variable(symbols, field)?))));
        }
        found
    }

    /// The constant or table that `name` means, unless a node, local or variable has exactly that name.
    pub fn imported_constant(&self, symbols: &Symbols, name: Word) -> Option<Operand> {
        Some(constant(symbols, symbols.imported_constant(self.home, name)?))
    }

    /// The constant or table that `name` means if it means nothing else.
    pub fn any_constant(&self, symbols: &Symbols, name: Word) -> Option<Operand> {
        Some(constant(symbols, symbols.find_constant(self.home, name)?))
    }

    /// Fails if `name` is the former name of a variable.
    pub fn refuse_former_variable(&self, symbols: &Symbols, name: Word) -> Result<(), Problem> {
        match self.home.class() {
            Some(class) if self.locals.exact(name.text).is_none() => {
                symbols.refuse_former_member(class, Namespace::Fields, name)
            }
            _ => Ok(()),
        }
    }

    /// The place that a `Get` or `Set` names, which may be a standard variable.
    pub fn expect(&self, symbols: &mut Symbols, name: Word) -> Result<Operand, Problem> {
        self.refuse_former_variable(symbols, name)?;
        let is_own = self.exact(symbols, name.text).is_some()
            || !self.loose(symbols, name.text).is_empty()
            || self.any_constant(symbols, name).is_some();
        if !is_own && let Some(place) = self.standard_variable(symbols, name.text) {
            return Ok(place);
        }
        self.expect_own(symbols, name)
    }

    /// Like [`Self::expect`], without the standard variables.
    pub fn expect_own(&self, symbols: &Symbols, name: Word) -> Result<Operand, Problem> {
        self.refuse_former_variable(symbols, name)?;
        let loose = || Found::only(self.loose(symbols, name.text).into_iter()).one();
        let exact = self.exact(symbols, name.text).or_else(|| self.imported_constant(symbols, name));
        exact.or_else(loose).or_else(|| self.any_constant(symbols, name)).ok_or_else(|| {
            if self.fields(symbols).any(|fields| fields.exact(name.text).is_some()) {
                return Problem::new(name.span, format!("`{}` is a dispatcher, not a variable", name.text));
            }
            let problem = Problem::new(name.span, format!("there is no variable `{}` here", name.text));
            symbols.unless_inherited(self.home, problem).suggest(name.text, self.names(symbols))
        })
    }

    pub fn names<'s>(&'s self, symbols: &'s Symbols) -> impl Iterator<Item = &'s str> {
        let variables =
            self.fields(symbols).flat_map(Names::iter).filter(|&(_, &field)| variable(symbols, field).is_some());
        let levels = symbols.lineage(self.home.class().unwrap_or(ClassId::OBJECT)).flat_map(|class| &class.level);
        self.locals
            .names()
            .chain(variables.map(|(name, _)| &**name))
            .chain(levels.flat_map(|level| level.types.names()))
            .chain(symbols.constant_names.names())
    }

    fn fields<'s>(&self, symbols: &'s Symbols) -> impl Iterator<Item = &'s Names<FieldId>> {
        let class = self.home.class().unwrap_or(ClassId::OBJECT);
        symbols.lineage(class).map(|class| &class.fields)
    }
}

/// The field of Self as a place, unless it is a dispatcher.
pub fn variable(symbols: &Symbols, field: FieldId) -> Option<Operand> {
    let declared = &symbols.fields[field];
    declared.params.is_none().then(|| Operand::new(declared.pin.ty, Source::Variable(field)))
}

fn constant(symbols: &Symbols, id: ConstantId) -> Operand {
    Operand::new(symbols.constants[id].pin.ty, Source::Constant(id))
}

/// The actor with exactly this name, if `class` is a level that places one. `reach` gives the place of a variable of that level.
pub fn placed_actor(
    symbols: &Symbols,
    class: ClassId,
    name: &str,
    reach: impl FnOnce(FieldId) -> Source,
) -> Option<Operand> {
    let level = symbols.lineage(class).find_map(|class| class.level.as_ref())?;
    let &ty = level.types.exact(name)?;
    let slot = placed_slot(symbols, reach(level.field), level.field, name);
    Some(Operand::new(ty, Source::Converted(slot.into())))
}

/// The element for one actor in a level's map, which is the variable `field` at the place `map`.
pub fn placed_slot(symbols: &Symbols, map: Source, field: FieldId, name: &str) -> Operand {
    let map = Operand::new(symbols.fields[field].pin.ty, map);
    Operand::new(TypeId::ACTOR, Source::Element(Box::new([map, Operand::text(name)])))
}
