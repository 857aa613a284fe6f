//! Checks that the tables of exports and imports name only what exists.

use super::rule::{Check, ensure};
use crate::bytecode::{ClassId, Code, Exports, FieldId, FunctionId, Imports, MethodId, TypeId};

pub fn check(code: &Code) -> Check {
    let has_type = |&ty: &TypeId| code.types.get(ty).is_some();
    let has_class = |&class: &ClassId| code.classes.get(class).is_some();
    let has_field = |&field: &FieldId| code.fields.get(field).is_some();
    let has_method = |&method: &MethodId| code.methods.get(method).is_some();
    let has_function = |&function: &FunctionId| code.functions.get(function).is_some();
    if let Some(Exports { text: _, types, classes, fields, methods, overridable, functions, hooks }) =
        &code.modding.exports
    {
        let hooked = hooks.iter().flat_map(|hooks| hooks.before.iter().chain(&hooks.body).chain(&hooks.after));
        let is_known = types.iter().all(has_type)
            && classes.keys().chain(hooks.iter().map(|hooks| &hooks.class)).all(has_class)
            && fields.keys().all(has_field)
            && methods.keys().chain(overridable).chain(hooks.iter().map(|hooks| &hooks.method)).all(has_method)
            && functions.iter().chain(hooked).all(has_function);
        ensure(is_known, "an export names nothing")?;
    }
    if let Some(Imports { name, main, types, classes, functions, broadcasts }) = &code.modding.imports {
        let is_known = types.iter().all(has_type)
            && classes.iter().chain(main).all(has_class)
            && functions.iter().all(has_function)
            && broadcasts.iter().all(|(method, field)| has_method(method) && has_field(field));
        ensure(is_known, "an import names nothing")?;
        ensure(Imports::is_name(name), "the mod's name is not one")?;
        ensure(main.is_none_or(|main| !classes.contains(&main)), "a mod's main class is not its own")?;
        let are_built_in = [ClassId::OBJECT, ClassId::ACTOR, ClassId::COMPONENT].map(|class| classes.contains(&class));
        ensure(are_built_in == [true; 3], "a mod has a built-in class of its own")?;
        let defaults = code.classes.items().iter().flat_map(|class| &class.written_defaults);
        ensure(defaults.into_iter().all(has_field), "a default is of no variable")?;
    }
    Ok(())
}
