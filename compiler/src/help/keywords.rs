//! Describes the nodes that are part of the language and so in no library, for `bpvm nodes spawn` to find.

use super::{NodeHelp, PinHelp};

/// Name, inputs, outputs and help. A pin with no type is an exec pin.
#[rustfmt::skip]
const KEYWORDS: &[(&str, &[&str], &[&str], &str)] = &[
    ("Event X", &[], &["Then", "Delegate: Delegate"],
     "Starts a chain for BeginPlay, Tick, EndPlay, or an inherited or interface event. Also gives its parameters."),
    ("CustomEvent X", &[], &["Then", "Delegate: Delegate"],
     "Declares an event with `params`, and starts its chain. Also gives the parameters."),
    ("Parent X", &["In"], &["Then"],
     "Calls the parent class's body for an event or function, if it has one. Also has the pins of `X`."),
    ("Entry", &[], &["Then"], "Starts a function. Also gives its inputs."),
    ("Return", &["In"], &[], "Ends a function. Also takes its outputs."),
    ("Inputs", &[], &[], "Gives a macro's inputs, exec pins too, to its graph."),
    ("Outputs", &[], &[], "Takes a macro's outputs, exec pins too, from its graph."),
    ("Get V", &[], &["Value: Wildcard"], "A variable. As `Get Class.V` it takes a `Target`."),
    ("Set V", &["In", "Value: Wildcard"], &["Then", "Value: Wildcard"],
     "Writes a variable. As `Set Class.V` it takes a `Target`."),
    ("Make S", &[], &["ReturnValue: S"], "A new struct, from an input for each field."),
    ("Break S", &["Value: S"], &[], "Gives a copy of each field of a struct."),
    ("Cast C", &["In", "Object: Object"], &["Then", "CastFailed", "Result: C"],
     "Branches on whether an object is of a class or interface."),
    ("Spawn C", &["In", "Class: Class<C>"], &["Then", "ReturnValue: C"],
     "Makes an actor and runs its BeginPlay. Also has an input for each variable, and SpawnTransform, Owner and Tags."),
    ("Construct C", &["In", "Class: Class<C>"], &["Then", "ReturnValue: C"],
     "Makes an object that lives while a variable holds it. Also has an input for each variable."),
    ("AddComponent C", &["In", "Class: Class<C>", "Target: Actor"], &["Then", "ReturnValue: C"],
     "Gives an actor, Self by default, a new component and runs its BeginPlay. Also has an input for each variable."),
    ("Bind D", &["In", "Event: Delegate"], &["Then"],
     "Adds an event to a dispatcher. As `Class.D`, every dispatcher node takes a `Target`."),
    ("Unbind D", &["In", "Event: Delegate"], &["Then"], "Removes an event from a dispatcher."),
    ("UnbindAll D", &["In"], &["Then"], "Removes every event from a dispatcher."),
    ("Call D", &["In"], &["Then"], "Calls a dispatcher's events, in order. Also takes its parameters."),
    ("WaitFor D", &["In", "Cancel"], &["Completed"],
     "Goes on inside the next call of a dispatcher. Also gives its parameters."),
    ("CallLater X", &["In", "Delay: Float"], &["Then", "ReturnValue: TimerHandle"],
     "Calls an event after Delay, with an input for each parameter. Each call is pending on its own."),
    ("CreateEvent X", &[], &["Delegate: Delegate"],
     "A delegate for an event or function. As `CreateEvent Class.X` it takes a `Target`."),
];

#[doc(hidden)]
pub fn keyword_help() -> impl Iterator<Item = NodeHelp> {
    KEYWORDS.iter().map(|&(name, inputs, outputs, help)| NodeHelp {
        name: name.to_owned(),
        category: "Language".to_owned(),
        help: help.to_owned(),
        inputs: inputs.iter().copied().map(pin).collect(),
        outputs: outputs.iter().copied().map(pin).collect(),
    })
}

fn pin(declaration: &str) -> PinHelp {
    let (name, ty) = declaration.split_once(": ").unwrap_or((declaration, "Exec"));
    PinHelp { name: name.to_owned(), ty: ty.to_owned(), default: None, by_ref: false }
}
