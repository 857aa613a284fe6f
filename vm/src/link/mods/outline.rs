//! Adds a mod's own types and members to the outline of the linked code, so that reflection lists them.

use super::{Linker, Linking};
use crate::bytecode::{Callee, Declared, FunctionId, Origin, Type};

impl Linker<'_> {
    pub(super) fn link_outline(&mut self) -> Linking {
        for declared in &self.from.outline {
            let linked = self.own_declaration(declared.clone())?;
            self.out.outline.extend(linked);
        }
        Ok(())
    }

    /// Returns `None` for what is the game's, and for a free function, which only the mod can call.
    fn own_declaration(&mut self, mut declared: Declared) -> Linking<Option<Declared>> {
        let (from, imports) = (self.from, self.imports);
        let is_own = |class| !imports.classes.contains(&class);
        match &mut declared {
            Declared::Type { ty, origin: Origin::Graph, .. } if !imports.types.contains(ty) => {
                if matches!(from.types[*ty], Type::Object(class) if !is_own(class)) {
                    return Ok(None);
                }
                *ty = self.ty(*ty)?;
            }
            Declared::Field { field, defaults, .. } if is_own(from.fields[*field].class) => {
                *field = self.field(*field)?;
                self.link_input_defaults(defaults)?;
            }
            Declared::Routine { class: Some(class), callee: Callee::Method(method), defaults, .. }
                if is_own(*class) =>
            {
                // An interface of the game may have lost a function that the mod never implemented.
                let Ok(linked) = self.method(*method) else { return Ok(None) };
                *method = linked;
                *class = self.class(*class)?;
                self.link_input_defaults(defaults)?;
            }
            _ => return Ok(None),
        }
        Ok(Some(declared))
    }

    fn link_input_defaults(&mut self, defaults: &mut Option<FunctionId>) -> Linking {
        *defaults = defaults.map(|function| self.way_in(function)).transpose()?;
        Ok(())
    }
}
