//! Nodes, events, variables and types that a host declares as it runs.

use bpvm::{
    DynamicCall, DynamicReply, Error, Host, Library, NodeKind, Program, Signature, Ticket, Value, Values, World,
};

use super::{Outcome, assert_says, compile};
use crate::support::tiers::{FAST, TIERS};

#[derive(Default)]
struct Script {
    calls: Vec<Vec<Value>>,
    ticket: Option<Ticket<Values>>,
    speed: f64,
}

impl Host for Script {
    type State<'a> = Script;
}

fn variant(name: &str) -> Value {
    Value::Variant(name.to_owned())
}

fn hit(damage: f64, element: &str) -> Value {
    Value::Struct(vec![("Damage".to_owned(), damage.into()), ("Element".to_owned(), variant(element))])
}

fn library() -> Library<Script> {
    let mut library = Library::<Script>::new();
    library.dynamic_enum("Element", ["Fire", "Ice = 'Very cold'"]);
    library.dynamic_struct("Hit", ["Damage: Float = 2", "Element: Element"]);
    library.dynamic_handle("Entity");
    library.class("Pawn", "Actor");
    library.dynamic_variable("Pawn.Lives: Int = 3");
    library.dynamic_event(Signature::new("Pawn.Struck").inputs(["Hit: Hit", "By: Entity"]));
    library.interface("Usable");
    library.dynamic_event(Signature::new("Usable.Prompt").outputs(["Text: String"]));

    let record = Signature::new("Record").inputs(["Hit: Hit", "Tags: Array<Name> = ['a']", "By: Entity"]);
    library.dynamic_node(NodeKind::Action, record, |script, call| {
        script.calls.push(call.inputs.clone());
        Ok(Vec::new())
    });
    let freeze = Signature::new("Freeze").outputs(["Hit: Hit", "Count: Float"]);
    library.dynamic_node(NodeKind::Pure, freeze, |_, _| Ok(vec![hit(9.0, "Ice"), 2.into()])).help("A cold hit.");
    let pop = Signature::new("Pop").inputs(["ref Items: Array<Int>"]).exits(["Got", "Empty"]).outputs(["Item: Int"]);
    library.dynamic_node(NodeKind::Action, pop, |_, call| {
        let Value::Array(items) = &mut call.inputs[0] else { unreachable!() };
        Ok(items.pop().map_or(vec![variant("Empty"), 0.into()], |item| vec![variant("Got"), item]))
    });
    library.dynamic_node_with_cx(NodeKind::Action, Signature::new("Pawn.Give").inputs(["Lives: Int"]), |cx, call| {
        cx.set(call.target.unwrap(), "Lives", call.inputs[0].clone())?;
        Ok(Vec::new())
    });
    let speed = Signature::new("Pawn.Speed");
    library.dynamic_node(NodeKind::Property, speed.clone().outputs(["Speed: Float"]), |script, _| {
        Ok(vec![script.speed.into()])
    });
    library.dynamic_node(NodeKind::Setter, speed.inputs(["Value: Float"]), |script, call| {
        let [Value::Float(speed)] = call.inputs[..] else { unreachable!() };
        script.speed = speed;
        Ok(Vec::new())
    });
    let walk =
        Signature::new("Pawn.Walk").inputs(["Steps: Int64"]).exits(["Step", "Arrived"]).outputs(["Where: String"]);
    let start = |script: &mut Script, call: &mut DynamicCall| {
        script.ticket = call.ticket;
        script.calls.push(call.inputs.clone());
        Ok(Vec::new())
    };
    library.dynamic_node(NodeKind::Latent, walk, start).repeats(["Step"]).target_lost("Died");
    library
}

const GRAPH: &str = r#"blueprints: {"Main": (parent: "Pawn", implements: ["Usable"], variables: ["Items: Array<Int> = [1, 2]"], graph: {
    "begin":  (node: "Event BeginPlay", then: "give"),
    "give":   (node: "Give", wires: {"Lives": "Lives + 1"}, then: "hurry"),
    "hurry":  (node: "Increment", wires: {"Value": "Speed", "Amount": "Lives"}, then: "pop"),
    "pop":    (node: "Pop", wires: {"Items": "Items"}, exec: {"Got": "item", "Empty": "cold"}),
    "item":   (node: "PrintString", wires: {"InString": "pop.Item + ' of ' + Items"}, then: "pop"),
    "freeze": (node: "Freeze"),
    "cold":   (node: "PrintString", wires: {"InString": "freeze.Hit + ' ' + freeze.Count"}),
    "struck": (node: "Event Struck", then: "record"),
    "record": (node: "Record", wires: {"Hit": "struck.Hit", "By": "struck.By"}),
    "go":     (node: "CustomEvent Go", then: "walk"),
    "walk":   (node: "Walk", values: {"Steps": 2}, exec: {"Step": "step", "Arrived": "there"}),
    "step":   (node: "PrintString", wires: {"InString": "'past ' + walk.Where"}),
    "there":  (node: "PrintString", wires: {"InString": "'at ' + walk.Where"}),
})}"#;

fn printed(world: &mut World<Script>) -> Vec<String> {
    world.take_output().iter().map(ToString::to_string).collect()
}

fn pack() -> Vec<u8> {
    let files = [("main.ron", format!("(version: 1, {GRAPH})"))];
    bpvm::pack("main.ron", &mut files.as_slice(), &library(), &Default::default()).unwrap()
}

fn programs() -> Vec<Program<Script>> {
    let compiled = TIERS.map(|tier| compile(&library(), GRAPH, tier).unwrap());
    compiled.into_iter().chain([Program::from_pack(&pack(), &library()).unwrap()]).collect()
}

#[test]
fn graphs_use_dynamic_declarations_like_any_others() -> Outcome {
    for program in programs() {
        let (mut world, mut script) = (World::new(&program), Script::default());
        let main = world.spawn(&mut script, "Main")?;
        assert_eq!(printed(&mut world), ["2 of [1]", "1 of []", "(Damage=9.0, Element=Ice) 2.0"]);
        assert_eq!((world.get::<i32>(main, "Lives")?, script.speed), (4, 4.0));

        let struck = program.event::<Values>("Pawn", "Struck")?;
        world.call(&mut script, main, struck, Values(vec![Value::Struct(Vec::new()), Value::Handle(7)]))?;
        assert_eq!(script.calls, [[hit(2.0, "Fire"), vec!["a"].into(), Value::Handle(7)]]);
        let prompt = program.function::<Values, Values>("Usable", "Prompt")?;
        assert_eq!(world.call(&mut script, main, prompt, Values::default())?, Values(vec!["".into()]));
        assert_eq!(program.reflect().enum_named("Element").unwrap().variants[1].label, "Very cold");
    }
    Ok(())
}

#[test]
fn a_latent_node_is_fired_and_completed_with_values_also_after_a_save() -> Outcome {
    for program in programs() {
        let (mut world, mut script) = (World::new(&program), Script::default());
        let main = world.spawn(&mut script, "Main")?;
        world.call_by_name(&mut script, main, "Go", &[])?;
        assert_eq!(script.calls, [[Value::Int64(2)]]);
        let mut world = World::restore(&program, &world.save())?;

        let ticket = script.ticket.unwrap();
        let mut complete = |values: Vec<Value>| world.complete(ticket, Values(values)).unwrap_err();
        assert_says(complete(vec!["gate".into()]), "there are 1 values for 2 pins");
        assert_says(complete(vec![variant("Died"), "gate".into()]), "no variant `Died`");
        assert_says(complete(vec![variant("Arrived"), 1.into()]), "`#2`: the value is not of type `String`");
        world.fire_exit(ticket, Values(vec![variant("Step"), "well".into()]))?;
        world.complete(ticket, Values(vec![variant("Arrived"), "gate".into()]))?;
        world.tick(&mut script, 0.1)?;
        assert_eq!(printed(&mut world), ["past well", "at gate"]);
    }
    Ok(())
}

#[test]
fn a_wrong_reply_is_a_fault_that_names_its_cause() -> Outcome {
    type Node = fn(&mut (), &mut DynamicCall) -> DynamicReply;
    let cases: [(Node, &str); 7] = [
        (|_, _| Ok(Vec::new()), "`Try` must return 2 values, not 0"),
        (|_, _| Ok(vec![1.into(), 1.into()]), "`Try` must return the name of an exit first"),
        (|_, _| Ok(vec![variant("Maybe"), 1.into()]), "`Try` has no exit `Maybe`"),
        (|_, _| Ok(vec![variant("Yes"), "one".into()]), "`Sum`: the value is not of type `Int`"),
        (
            |_, call| Ok(vec![variant("Yes"), std::mem::replace(&mut call.inputs[0], true.into())]),
            "`N`: the value is not",
        ),
        (|_, call| Ok(vec![variant("Yes"), call.inputs.remove(0)]), "`Try` must leave 1 inputs in its call, not 0"),
        (|_, _| Err("out of luck".into()), "out of luck"),
    ];
    for (node, cause) in cases {
        let mut library = Library::<()>::new();
        let signature = Signature::new("Try").inputs(["ref N: Int"]).exits(["Yes", "No"]).outputs(["Sum: Int"]);
        library.dynamic_node(NodeKind::Action, signature, node);
        let graph = super::main_with(r#""go": (node: "CustomEvent Go", then: "try"), "try": (node: "Try")"#);
        let mut world = World::new(&compile(&library, &graph, FAST)?);
        let main = world.spawn(&mut (), "Main")?;
        let Err(Error::Fault(report)) = world.call_by_name(&mut (), main, "Go", &[]) else { panic!("{cause}") };
        assert_says(report, cause);
    }
    Ok(())
}

#[test]
fn a_pack_is_refused_if_a_pin_or_a_type_in_it_has_changed() {
    let library = |pin: &str, field: &str| {
        let mut library = Library::<()>::new();
        library.dynamic_struct("Hit", [field]);
        library.dynamic_node(NodeKind::Action, Signature::new("Take").inputs([pin]), |_, _| Ok(Vec::new()));
        library
    };
    let graph = super::main_with(r#""begin": (node: "Event BeginPlay", then: "take"), "take": (node: "Take")"#);
    let files = [("main.ron", format!("(version: 1, {graph})"))];
    let first = library("Hits: Map<Int, Hit>", "Damage: Float");
    let pack = bpvm::pack("main.ron", &mut files.as_slice(), &first, &Default::default()).unwrap();
    assert!(Program::from_pack(&pack, &library("Hits: map<int,Hit> = {}", "Damage: Float = 1")).is_ok());
    let refusal = Program::from_pack(&pack, &library("Hits: Array<Hit>", "Damage: Float")).unwrap_err();
    assert_says(refusal, "the host has `Take(Hits: Array<Hit>)`; the graph needs `Take(Hits: Map<Int, Hit>)`");
    let refusal = Program::from_pack(&pack, &library("Hits: Map<Int, Hit>", "Damage: Int")).unwrap_err();
    assert_says(refusal, "the host has `Take(");
}

#[test]
fn a_mistake_in_a_declaration_is_reported() {
    let mistakes = |declare: fn(&mut Library)| {
        let mut library = Library::new();
        declare(&mut library);
        compile(&library, "", FAST).unwrap_err()
    };
    let untyped = mistakes(|library| _ = library.dynamic_event(Signature::new("Hurt").inputs(["Damage = 1"])));
    assert_says(untyped, "the host's `Hurt` is declared wrongly: its pin `Damage` needs a type");
    let exits = mistakes(|library| _ = library.dynamic_event(Signature::new("Hurt").exits(["Dead"])));
    assert_says(exits, "only an action or a latent node has exits");
    assert_says(mistakes(|library| library.dynamic_struct("Hit", ["Damage: Flaot"])), "Flaot");
    let variable = mistakes(|library| {
        library.class("Pawn", "Actor");
        library.dynamic_variable("Pawn.Lives");
    });
    assert_says(variable, "the host's variable `Pawn.Lives` needs a type");
}
