//! Checks everything but the ops: that the tables refer only to what exists, and that signatures agree.

use foldhash::HashSet;

use super::hierarchy::Hierarchy;
use super::rule::{Check, ensure};
use crate::bytecode::{
    Callee, ClassId, Code, Declared, ExternKind, Function, FunctionId, Kind, Lifecycle, MethodId, MethodKind, Renamed,
    Role, Signature, SiteId, Table, Type, TypeId,
};

/// With columns, an offset into an instance this wide still fits 32 bits.
const MAX_INSTANCE_SLOTS: usize = 1 << 24;

/// How many placings of macros, and how many inlined calls, may lead to a node. A report of it walks them all.
const MAX_SITE_DEPTH: u16 = 512;

/// Checks frames, classes, defaults and waits. The [ids](check_ids) must have been checked.
pub fn check(code: &Code, hierarchy: &Hierarchy) -> Check {
    let width: usize = code.fields.items().iter().map(|field| code.types.width(field.ty)).sum();
    ensure(width < MAX_INSTANCE_SLOTS, "the fields take too many slots")?;
    for function in code.functions.items() {
        frame(code, function)?;
    }
    classes(code, hierarchy)?;
    for ty in code.types.ids() {
        let Some(default) = code.types.default_function(ty) else { continue };
        let function = function(code, default)?;
        let fits = function.class.is_none() && takes_and_gives(code, &function.signature, &[], code.types.kinds(ty));
        ensure(fits, "a default's function does not give its type")?;
    }
    let mut fields = HashSet::default();
    for wait in code.waits.items() {
        let field = code.fields.get(wait.field).ok_or("a wait has no field")?;
        ensure(field.role == Role::Wait && fields.insert(wait.field), "a wait's field is not its own")?;
        code.sites.get(wait.site).ok_or("a wait has no site")?;
        let params = function(code, wait.resume)?.signature.params.clone();
        ensure(params.iter().all(|param| !param.by_ref), "a wait resumes with a reference")?;
        let is_given = wait.node.map_or(params.is_empty(), |node| code.externs.get(node).is_some());
        ensure(is_given, "a wait resumes with values that no host node gives")?;
        let needs_flag = wait.node.is_some_and(|node| code.externs[node].rules.target_lost.is_some());
        let has_flag = params.last().is_some_and(|last| last.ty == TypeId::BOOL);
        ensure(has_flag || !needs_flag, "a wait cannot be told that its target is lost")?;
        runs_on(code, hierarchy, wait.resume, field.class, &Signature { params, outputs: Vec::new() })?;
    }
    Ok(())
}

/// Checks that every id outside the ops is inside its table.
pub fn check_ids(code: &Code) -> Check {
    let has_class = |class: ClassId| code.classes.get(class).is_some();
    let has_type = |ty: TypeId| code.types.get(ty).is_some();
    let has_types =
        |signature: &Signature| signature.params.iter().chain(&signature.outputs).all(|param| has_type(param.ty));
    ensure(
        has_class(ClassId::COMPONENT) && code.methods.get(MethodId::END_PLAY).is_some(),
        "what is built in is missing",
    )?;
    for (id, built_in) in Code::default().methods.iter() {
        ensure(code.methods[id].signature == built_in.signature, "a built-in event has other parameters")?;
        let is_as_built_in = code.methods[id].kind == built_in.kind && code.methods[id].owner <= ClassId::ACTOR;
        ensure(is_as_built_in, "a built-in event has another kind or owner")?;
    }
    for ty in code.types.ids() {
        if let Type::Object(class) | Type::Class(class) = code.types[ty] {
            ensure(has_class(class), "a type names no class")?;
        }
    }
    for (id, class) in code.classes.iter() {
        ensure(class.parent.map_or(id == ClassId::OBJECT, |parent| parent < id), "a class comes before its parent")?;
        ensure(class.interfaces.iter().all(|&interface| has_class(interface)), "a class names no interface")?;
    }
    for field in code.fields.items() {
        ensure(has_class(field.class) && has_type(field.ty), "a field has no class or type")?;
        ensure(field.role != Role::Wait || field.ty == TypeId::INT64, "a wait's field is no Int64")?;
        let is_dispatcher = code.types.delegate_of(field.ty).is_some();
        ensure(field.role != Role::Dispatcher || is_dispatcher, "a dispatcher's field has another type")?;
    }
    for unwritten in &code.unwritten {
        let fields = code.fields.get(unwritten.variable).zip(code.fields.get(unwritten.flags));
        let (variable, flags) = fields.ok_or("an unwritten variable has no field")?;
        let has_flag = flags.class == variable.class && flags.role == Role::SetFlags && flags.ty == TypeId::INT64;
        ensure(has_flag && unwritten.bit < u64::BITS, "an unwritten variable has no flag")?;
    }
    for method in code.methods.items() {
        ensure(has_class(method.owner) && has_types(&method.signature), "a method has no class or type")?;
        let is_known = match method.kind {
            MethodKind::Adapter(adapted) => code.methods.get(adapted).is_some(),
            MethodKind::Resumes(dispatcher) => code.fields.get(dispatcher).is_some(),
            MethodKind::Declared | MethodKind::Launch => true,
        };
        ensure(is_known, "a method adapts or awaits nothing")?;
    }
    let mut ordered = HashSet::default();
    let is_listed_once = |&ty: &TypeId| has_type(ty) && ordered.insert(ty);
    ensure(code.default_order.iter().all(is_listed_once), "the order of defaults names no type, or one twice")?;
    for rename in &code.renames {
        let is_known = match rename.what {
            Renamed::Parameter(method) => code.methods.get(method).is_some(),
            Renamed::Type(ty) | Renamed::Member(ty) => {
                matches!(code.types.get(ty), Some(Type::Struct { .. } | Type::Enum { .. }))
            }
            _ => true,
        };
        ensure(is_known && has_class(rename.class), "a rename names no class, type or method")?;
    }
    for function in code.functions.items() {
        ensure(
            function.class.is_none_or(has_class) && has_types(&function.signature),
            "a function has no class or type",
        )?;
    }
    for wanted in code.externs.items() {
        let Signature { params, outputs } = &wanted.signature;
        let is_known = has_types(&wanted.signature) && code.sites.get(wanted.site).is_some();
        ensure(is_known && outputs.iter().all(|pin| !pin.by_ref), "an extern has a bad pin or site")?;
        let may_change = matches!(wanted.kind, ExternKind::Pure | ExternKind::Action);
        ensure(may_change || params.iter().all(|pin| !pin.by_ref), "a latent extern or a property has a `ref` pin")?;
        let has_target = |class| {
            has_class(class) && params.first().is_some_and(|target| matches!(code.types[target.ty], Type::Object(_)))
        };
        ensure(wanted.class.is_none_or(has_target), "an extern member has no target")?;
    }
    outline(code)?;
    lifecycle(code)?;
    sites(code)
}

fn outline(code: &Code) -> Check {
    let stands_alone = |function: FunctionId| {
        code.functions
            .get(function)
            .is_some_and(|function| function.class.is_none() && function.signature.params.is_empty())
    };
    let has_callee = |callee: Callee| match callee {
        Callee::Function(function) => code.functions.get(function).is_some(),
        Callee::Method(method) => code.methods.get(method).is_some(),
    };
    for declared in &code.outline {
        let is_known = match *declared {
            Declared::Type { ty, .. } => code.types.get(ty).is_some(),
            Declared::Field { field, .. } => code.fields.get(field).is_some(),
            Declared::Routine { class, callee, .. } => {
                class.is_none_or(|class| code.classes.get(class).is_some()) && has_callee(callee)
            }
        };
        ensure(is_known && declared.defaults().is_none_or(stands_alone), "the outline names what is not there")?;
    }
    Ok(())
}

fn lifecycle(code: &Code) -> Check {
    let lifecycle = &code.lifecycle;
    ensure(lifecycle.methods().count() <= Lifecycle::MAX_METHODS, "the lifecycle is too long")?;
    ensure(lifecycle.methods().all(|method| code.methods.get(method).is_some()), "the lifecycle names no method")?;
    let holds_objects =
        |field| code.fields.get(field).is_some_and(|field| code.types[field.ty] == Type::Array(TypeId::OBJECT));
    let holds_actor = |field| code.fields.get(field).is_some_and(|field| field.ty == TypeId::ACTOR);
    ensure(lifecycle.owner.is_none_or(holds_actor), "a component's owner is no actor")?;
    ensure(lifecycle.components.is_none_or(holds_objects), "the components are in no array of objects")
}

/// Checks that each site refers only to earlier ones, and that no chain of them is too long.
fn sites(code: &Code) -> Check {
    let mut placings = Table::<SiteId, u16>::default();
    let mut calls = Table::<SiteId, u16>::default();
    for (id, site) in code.sites.iter() {
        let mut others = site.placed_at.iter().chain(&site.called_from).chain(&site.origins);
        let is_earlier = others.all(|&other| other < id);
        ensure(is_earlier && code.files.get(site.file).is_some(), "a site names no file, or a later site")?;
        placings.push(site.placed_at.map_or(0, |other| placings[other] + 1));
        calls.push(site.called_from.map_or(0, |other| calls[other] + 1));
        ensure(placings[id].max(calls[id]) <= MAX_SITE_DEPTH, "a site lies too deep in others")?;
    }
    Ok(())
}

/// Checks a function's slots, and all else about it but its ops.
fn frame(code: &Code, function: &Function) -> Check {
    let signature = &function.signature;
    let is_erased = |kind: &Kind| match *kind {
        Kind::Plain => true,
        Kind::Owned(ty) => code.types.get(ty).is_some() && code.types.kinds(ty) == [*kind],
        Kind::Ref(ty) => code.types.get(ty).is_some(),
    };
    ensure(function.slots.items().iter().all(is_erased), "a slot's kind names no erased type")?;
    ensure(function.slots.items().starts_with(&signature.param_kinds(&code.types)), "a frame lacks its parameters")?;
    ensure(signature.outputs.iter().all(|output| !output.by_ref), "an output is a reference")?;
    ensure(function.ops.items().last().is_some_and(|op| op.is_exit()), "a function does not end in an exit")?;
    let has_sites = function.sites.items().iter().all(|&site| code.sites.get(site).is_some());
    ensure(has_sites && function.sites.len() == function.ops.len(), "an op has no site")
}

fn classes(code: &Code, hierarchy: &Hierarchy) -> Check {
    for (id, class) in code.classes.iter() {
        for &(method, function) in &class.methods {
            let method = code.methods.get(method).ok_or("a class names no method")?;
            runs_on(code, hierarchy, function, id, &method.signature)?;
        }
        for &setup in &class.setup {
            runs_on(code, hierarchy, setup, id, &Signature::default())?;
        }
    }
    Ok(())
}

/// Checks that a function may be called with this signature, on any instance of a class.
fn runs_on(code: &Code, hierarchy: &Hierarchy, id: FunctionId, class: ClassId, signature: &Signature) -> Check {
    let function = function(code, id)?;
    ensure(function.class.is_none_or(|own| hierarchy.descends(class, own)), "a function is listed by another class")?;
    let params = signature.param_kinds(&code.types);
    let outputs = signature.output_kinds(&code.types);
    ensure(takes_and_gives(code, &function.signature, &params, &outputs), "a function has another signature")
}

fn takes_and_gives(code: &Code, signature: &Signature, params: &[Kind], outputs: &[Kind]) -> bool {
    signature.param_kinds(&code.types) == params && signature.output_kinds(&code.types) == outputs
}

fn function(code: &Code, id: FunctionId) -> Check<&Function> {
    code.functions.get(id).ok_or("no such function")
}
