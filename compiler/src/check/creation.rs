//! Works out the pins of `Spawn`, `Construct` and `AddComponent`.

use bpvm_vm::bytecode::{ClassId, FieldId};

use super::graph::Start;
use super::kinds::KindResolver;
use super::template::{SPAWN_TRANSFORM, Template};
use crate::diagnostics::Problem;
use crate::model::keyword::Keyword;
use crate::model::members::Access;
use crate::model::syntax::{Node, Word};
use crate::names::{Found, Names, loosely_equal};

impl KindResolver<'_, '_> {
    /// The node has a pin for each variable of the class. It has one for a standard variable only if it gives that a value.
    pub(super) fn create(&mut self, keyword: Keyword, name: Word, node: &Node) -> Result<Template, Problem> {
        let class = self.symbols.expect_class(self.scope.home, name)?;
        self.require_keyword(keyword, class, name)?;
        let mut fields = self.own_variables(class);
        let own = fields.iter().map(|&field| self.symbols.fields[field].pin.name.clone());
        let own = Names::numbered(own.chain(["Class".into()]));
        let access = self.scope.access().max(Access::Initial);
        let mut transform = None;
        for key in node.pins().filter(|key| matches!(own.find(key), Found::None)) {
            if keyword == Keyword::Spawn && loosely_equal(key, SPAWN_TRANSFORM) {
                let part = |name| self.symbols.standard_field(class, name, false, access).expect("an actor has it");
                transform = Some(["Location", "Rotation", "Scale"].map(part));
            } else if let Some(field) = self.symbols.standard_field(class, key, false, access)
                && !fields.contains(&field)
            {
                fields.push(field);
            }
        }
        let start = match keyword {
            Keyword::AddComponent => {
                let adopt = self.symbols.standard_routine("AddComponent");
                Start::Adopted(self.symbols.routines[adopt].method.expect("it is a function of `Actor`"))
            }
            _ => Start::Now,
        };
        Ok(Template::create(self.symbols, class, fields, transform, start))
    }

    /// Fails unless `keyword` is the one that makes an instance of the class.
    fn require_keyword(&self, keyword: Keyword, class: ClassId, name: Word) -> Result<(), Problem> {
        let code = &self.symbols.types.code;
        let refused = |what: &str| Problem::new(name.span, format!("`{}` is {what}", name.text));
        let (fitting, help) = match class {
            _ if code.classes[class].is_interface => {
                return Err(refused("an interface, which has no instances of its own"));
            }
            _ if code.descends(class, ClassId::ACTOR) => (Keyword::Spawn, "an actor is made by `Spawn"),
            _ if code.descends(class, ClassId::COMPONENT) => {
                (Keyword::AddComponent, "a component is made by `AddComponent")
            }
            _ => (Keyword::Construct, "it is made by `Construct"),
        };
        let what = match (keyword, fitting) {
            _ if keyword == fitting => return Ok(()),
            (Keyword::Spawn, _) => "not an actor",
            (Keyword::AddComponent, _) => "not a component",
            (_, Keyword::Spawn) => "an actor",
            _ => "a component",
        };
        Err(refused(what).help(format!("{help} {}`", name.text)))
    }

    /// The variables that the class declares or inherits, and that a new instance can be given, inherited ones first.
    fn own_variables(&self, class: ClassId) -> Vec<FieldId> {
        let fields = self.symbols.lineage(class).flat_map(|class| class.fields.iter().map(|(_, &field)| field));
        let mut fields: Vec<_> = fields.filter(|&field| self.symbols.is_set_on_creation(field)).collect();
        fields.sort();
        fields
    }
}
