//! What a program says of itself, and an inspector and a console that know nothing else.

use bpvm::{
    ClassInfo, ClassKind, Cx, FunctionKind, InputInfo, Library, Object, Origin, Program, Reflection, Type, Value,
    Values, World,
};

use super::{Outcome, compile};
use crate::support::tiers::{FAST, TIERS};

const GAME: &str = r#"
    constants: ["Most: Int = 40"],
    enums: {"Mood": ["Calm", "OnFire = 'On fire'"]},
    structs: {"Item": ["Name: String = 'stick'", "Price: Int = Most / 2", "Parts: Array<Item>"]},
    interfaces: {"Usable": {"Use": (inputs: ["Times: Int = 2"], outputs: ["Worked: Bool"])}},
    functions: {"Taxed": (pure: true, inputs: ["Price: Int", "Rate: Float = 1 / 4.0"], outputs: ["Gross: Float"], graph: {
        "entry": (node: "Entry", then: "done"),
        "done":  (node: "Return", wires: {"Gross": "Price * (1 + Rate)"}),
    })},
    details: {"Taxed": (help: "With tax."), "Item": (help: "Anything to carry."), "Item.Price": (min: 0)},
    blueprints: {
        "Lamp": (parent: "Component", variables: ["Watts: Int = 60"]),
        "Guard": (
            parent: "Pawn",
            help: "Keeps the gate.",
            implements: ["Usable"],
            variables: ["Health: Int = Most", "Temper: Mood", "Held: Item", "Foe: Guard", "Kind: Class<Pawn> = Class(Guard)"],
            components: {"Light": (class: "Lamp", defaults: {"Watts": "40"})},
            dispatchers: {"OnHurt": ["Damage: Int = 1", "Mood: Mood"]},
            machines: {"Brain": (states: {"Idle": (transitions: [(to: "Alert", after: 1.0)]), "Alert": ()})},
            details: {"Health": (help: "Hit points.", category: "Combat|Stats", max: 100), "Foe": (private: true)},
            functions: {
                "Hurt": (inputs: ["Damage: Int = 5", "Mood: Mood = Mood.OnFire"], outputs: ["Left: Int"], graph: {
                    "entry": (node: "Entry", then: "take"),
                    "take":  (node: "Decrement", wires: {"Value": "Health", "Amount": "Damage"}, then: "tell"),
                    "tell":  (node: "Call OnHurt", wires: {"Damage": "Damage", "Mood": "Mood"}, then: "done"),
                    "done":  (node: "Return", wires: {"Left": "Health"}),
                }),
                "Sort": (inputs: ["ref Items: Map<Name, Set<Int>>", "Done: Delegate<Bool>"], graph: {
                    "entry": (node: "Entry"),
                }),
            },
            graph: {
                "begin": (node: "Event BeginPlay", then: "once"),
                "once":  (node: "DoOnce", then: "wait"),
                "wait":  (node: "WaitFor OnHurt", then: "bind"),
                "bind":  (node: "Bind OnHurt", wires: {"Event": "hurt"}, then: "move"),
                "hurt":  (node: "CreateEvent Hurt"),
                "move":  (node: "SetActorLocation", wires: {"NewLocation": "Vector(1, 2, 3)"}),
                "rest":  (node: "CustomEvent Rest", params: ["Seconds: Float = 1.5"]),
            },
        ),
        "Captain": (parent: "Guard", defaults: {"Health": "90"}, variables: ["Rank: Byte = 3"], functions: {
            "Use": (inputs: ["Times: Int = 7"], outputs: ["Worked: Bool"], graph: {"entry": (node: "Entry")}),
        }, details: {"Use": (help: "Salutes.")}),
    },
"#;

fn library() -> Library {
    let mut library = Library::new();
    library.class("Pawn", "Actor");
    library.variable::<i32>("Pawn.Lives = 3");
    library.event::<f64>("Pawn.Landed", ["Speed"]);
    library.action("Pawn.Jump", [], |_: Object| ());
    library.property("Pawn.Speed", |_: Object| 0.0);
    library
}

fn reflection() -> Reflection {
    compile(&library(), GAME, FAST).unwrap().reflect()
}

/// A value as a person would type it.
fn show(value: &Value) -> String {
    let list = |items: Vec<String>| items.join(" ");
    match value {
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => value.to_string(),
        Value::Float(value) => value.to_string(),
        Value::String(text) | Value::Variant(text) | Value::Class(Some(text)) => text.clone(),
        Value::Struct(fields) => format!("({})", list(fields.iter().map(|(_, value)| show(value)).collect())),
        Value::Array(items) => format!("[{}]", list(items.iter().map(show).collect())),
        Value::Object(Some(_)) => "object".to_owned(),
        _ => "None".to_owned(),
    }
}

fn pins(inputs: &[InputInfo]) -> String {
    let pin = |pin: &InputInfo| {
        let default = show(pin.default.as_ref().unwrap());
        format!("{}{}: {} = {default}", if pin.is_ref { "ref " } else { "" }, pin.name, pin.ty)
    };
    inputs.iter().map(pin).collect::<Vec<_>>().join(", ")
}

fn listing(class: &ClassInfo) -> Vec<String> {
    let variables = class.variables.iter().map(|each| {
        let mark = if each.details.is_read_only { " (read-only)" } else { "" };
        format!("{}: {} = {}{mark}", each.name, each.ty, show(each.default.as_ref().unwrap()))
    });
    let functions = class.functions.iter().map(|each| {
        let outputs: String = each.outputs.iter().map(|pin| format!(" -> {}: {}", pin.name, pin.ty)).collect();
        format!("{:?} {}({}){outputs}", each.kind, each.name, pins(&each.inputs))
    });
    let dispatchers = class.dispatchers.iter().map(|each| format!("Dispatcher {}({})", each.name, pins(&each.inputs)));
    variables.chain(functions).chain(dispatchers).collect()
}

#[test]
fn a_class_lists_all_that_was_declared_and_nothing_that_the_compiler_made() {
    let wanted = [
        "Actor.Location: Vector = (0 0 0) (read-only)",
        "Lives: Int = 3",
        "Health: Int = 90",
        "Temper: Mood = Calm",
        "Held: Item = (stick 20 [])",
        "Foe: Guard = None",
        "Kind: Class<Pawn> = Guard",
        "Light: Lamp = None (read-only)",
        "Brain: GuardBrain = None (read-only)",
        "Rank: Byte = 3",
        "Function Actor.SetActorLocation(NewLocation: Vector = (0 0 0))",
        "Event BeginPlay()",
        "Event Tick(DeltaSeconds: Float = 0)",
        "Event EndPlay()",
        "Event Landed(Speed: Float = 0)",
        "Function Use(Times: Int = 7) -> Worked: Bool",
        "Event GoToBrainState(State: GuardBrain = None)",
        "Pure IsInBrainState(State: GuardBrain = None) -> ReturnValue: Bool",
        "Function Hurt(Damage: Int = 5, Mood: Mood = OnFire) -> Left: Int",
        "Function Sort(ref Items: Map<Name, Set<Int>> = None, Done: Delegate<Bool> = None)",
        "Event Rest(Seconds: Float = 1.5)",
        "Dispatcher OnHurt(Damage: Int = 1, Mood: Mood = Calm)",
    ];
    assert_eq!(listing(reflection().class("captain").unwrap()), wanted);
}

#[test]
fn classes_have_their_kinds_parents_and_interfaces() {
    let reflection = reflection();
    let line = |each: &ClassInfo| {
        let bases: Vec<_> = each.parent.iter().chain(&each.interfaces).map(|class| class.name()).collect();
        format!("{:?} {:?} {} {bases:?}", each.origin, each.kind, each.class)
    };
    let wanted = [
        "Standard Object Object []",
        r#"Standard Actor Actor ["Object"]"#,
        r#"Standard Component Component ["Object"]"#,
        r#"Host Actor Pawn ["Actor"]"#,
        "Graph Interface Usable []",
        r#"Graph Component Lamp ["Component"]"#,
        r#"Graph Actor Guard ["Pawn", "Usable"]"#,
        r#"Graph Actor Captain ["Guard", "Usable"]"#,
    ];
    assert_eq!(reflection.classes.iter().map(line).collect::<Vec<_>>(), wanted);
    assert_eq!(listing(reflection.class("Usable").unwrap()), ["Function Use(Times: Int = 2) -> Worked: Bool"]);
    assert!(reflection.class("Dragon").is_none());
}

#[test]
fn a_child_changes_defaults_and_help_only_for_itself() {
    let reflection = reflection();
    let [guard, captain] = ["Guard", "Captain"].map(|name| reflection.class(name).unwrap());
    let [usual, more] = [guard, captain].map(|class| class.variable("Health").unwrap());
    assert_eq!((&usual.default, &more.default), (&Some(40.into()), &Some(90.into())));
    assert_eq!((more.owner, &*more.details.help, more.details.max), (Some(guard.class), "Hit points.", Some(100.0)));
    assert_eq!(more.details.category, ["Combat", "Stats"]);
    assert!(guard.variable("Foe").unwrap().details.is_private);
    assert_eq!((&*guard.details.help, &*captain.details.help), ("Keeps the gate.", ""));
    let helps = [guard, captain].map(|class| &*class.function("Use").unwrap().details.help);
    assert_eq!(helps, ["", "Salutes."]);
    assert!(!guard.function("Actor.SetActorLocation").unwrap().details.help.is_empty());
}

#[test]
fn free_functions_structs_and_enums_are_listed() {
    let reflection = reflection();
    let [taxed] = &reflection.functions[..] else { panic!("{:?}", reflection.functions) };
    assert_eq!((taxed.kind, taxed.owner, &*taxed.details.help), (FunctionKind::Pure, None, "With tax."));
    assert_eq!(pins(&taxed.inputs), "Price: Int = 0, Rate: Float = 0.25");

    let own: Vec<_> = reflection.structs.iter().filter(|each| each.origin != Origin::Standard).collect();
    let [item] = own[..] else { panic!("{own:?}") };
    assert_eq!((&*item.details.help, item.fields[1].details.min), ("Anything to carry.", Some(0.0)));
    assert_eq!(item.fields[1].default, Some(20.into()));
    let Type::Array(part) = &item.fields[2].ty else { panic!("{item:?}") };
    assert!(matches!(**part, Type::Struct { index, .. } if reflection.structs[index] == *item));
    assert_eq!(show(reflection.struct_named("Transform").unwrap().fields[2].default.as_ref().unwrap()), "(1 1 1)");
    assert!(reflection.struct_named("Dispatcher").is_none() && reflection.struct_named("Most").is_none());

    let labels: Vec<_> = reflection.enum_named("Mood").unwrap().variants.iter().map(|each| &each.label).collect();
    assert_eq!(labels, ["Calm", "On fire"]);
}

#[test]
fn each_free_function_that_is_listed_can_be_called_with_its_defaults() -> Outcome {
    let curve = r#"curves: {"Swing": (keys: [(time: 0, value: 5), (time: 1, value: 9)])},"#;
    let program = compile(&library(), &format!("{curve}{GAME}"), FAST)?;
    let mut world = World::new(&program);
    let mut answers = Vec::new();
    for function in program.reflect().functions {
        let args: Vec<Value> = function.inputs.into_iter().filter_map(|input| input.default).collect();
        answers.push(format!(
            "{} {}",
            function.name,
            show(&world.call_free_by_name(&mut (), &function.name, &args)?[0])
        ));
    }
    assert_eq!(answers, ["Taxed 0", "Swing 5"]);
    Ok(())
}

#[test]
fn a_type_is_told_from_a_standard_one_that_it_hides() -> Outcome {
    let graph = r#"structs: {"Vector": ["Germ: String"]}, blueprints: {"Main": (variables: ["Own: Vector", "Place: Transform"])}"#;
    let reflection = compile(&library(), graph, FAST)?.reflect();
    let of = |ty: &Type| if let Type::Struct { index, .. } = *ty { &reflection.structs[index] } else { panic!("{ty}") };
    let main = reflection.class("Main").unwrap();
    assert_eq!(of(&main.variable("Own").unwrap().ty).fields[0].name, "Germ");
    assert_eq!(of(&of(&main.variable("Place").unwrap().ty).fields[0].ty).fields[0].name, "X");
    assert_eq!(reflection.struct_named("Vector").unwrap().origin, Origin::Graph);
    Ok(())
}

#[test]
fn every_tier_and_a_pack_say_the_same() -> Outcome {
    for tier in TIERS {
        assert_eq!(compile(&library(), GAME, tier)?.reflect(), reflection(), "{tier}");
    }
    let files = [("game.ron", format!("(version: 1, {GAME})"))];
    let pack = bpvm::pack("game.ron", &mut files.as_slice(), &library(), &Default::default())?;
    assert_eq!(Program::from_pack(&pack, &library())?.reflect(), reflection());
    Ok(())
}

#[test]
fn a_node_can_inspect_its_caller() -> Outcome {
    let mut library = Library::<()>::new();
    library.pure("Variables", [], |cx: &mut Cx<()>| {
        let class = cx.class(cx.this().unwrap()).unwrap();
        cx.reflect().class(class).unwrap().variables.iter().map(|each| each.name.clone()).collect::<Vec<_>>()
    });
    let graph = r#"blueprints: {"Main": (variables: ["A: Int", "B: Bool"], graph: {
        "begin": (node: "Event BeginPlay", then: "say"),
        "say":   (node: "PrintString", wires: {"InString": "Variables()"}),
    })}"#;
    let mut world = World::new(&compile(&library, graph, FAST)?);
    world.spawn(&mut (), "Main")?;
    assert_eq!(world.take_output()[0].to_string(), "[A, B]");
    Ok(())
}

/// Inspects and drives any program, by commands.
struct Console {
    world: World,
    reflection: Reflection,
    selected: Option<Object>,
    heard: std::sync::mpsc::Sender<String>,
}

type Answer<T = String> = Result<T, Box<dyn std::error::Error>>;

impl Console {
    fn run(&mut self, line: &str) -> Answer {
        let words: Vec<&str> = line.split(' ').collect();
        if let ["spawn", class] = words[..] {
            let class =
                self.reflection.class(class).filter(|class| class.kind == ClassKind::Actor).ok_or("no such actor")?;
            self.selected = Some(self.world.spawn(&mut (), class.class)?);
            return Ok(class.class.to_string());
        }
        let object = self.selected.ok_or("nothing is selected")?;
        let class = self.reflection.class(self.world.class(object)?).ok_or("no such class")?;
        match words[..] {
            ["changed"] => {
                let mut lines = Vec::new();
                for variable in class.variables.iter().filter(|variable| !variable.details.is_read_only) {
                    let value: Value = self.world.get(object, &*variable.name)?;
                    if Some(&value) != variable.default.as_ref() {
                        lines.push(format!("{} = {}", variable.name, show(&value)));
                    }
                }
                Ok(lines.join(", "))
            }
            ["set", name, ref rest @ ..] => {
                let variable = class.variable(name).ok_or("no such variable")?;
                let value = self.parse(&variable.ty, &mut rest.iter().copied())?;
                self.world.set(object, &*variable.name, value)?;
                Ok(variable.details.help.clone())
            }
            ["call", name, ref rest @ ..] => {
                let function = class.function(name).ok_or("no such function")?;
                let args = self.arguments(&function.inputs, rest)?;
                let values = self.world.call_by_name(&mut (), object, &function.name, &args)?;
                Ok(function
                    .outputs
                    .iter()
                    .zip(&values)
                    .map(|(pin, value)| format!("{} = {}", pin.name, show(value)))
                    .collect())
            }
            ["watch"] => {
                for dispatcher in class.dispatchers.clone() {
                    let (name, heard) = (dispatcher.name.clone(), self.heard.clone());
                    let tell = move |_: &mut (), Values(args)| _ = heard.send(format!("{name} {}", show(&args.into())));
                    self.world.bind(object, &dispatcher.name, tell)?;
                }
                Ok(String::new())
            }
            _ => Err("no such command".into()),
        }
    }

    /// Inputs that are left out take their defaults.
    fn arguments(&self, inputs: &[InputInfo], words: &[&str]) -> Answer<Vec<Value>> {
        let mut words = words.iter().copied();
        let argument = |input: &InputInfo| match words.len() {
            0 => Ok(input.default.clone().ok_or("no default")?),
            _ => self.parse(&input.ty, &mut words),
        };
        inputs.iter().map(argument).collect()
    }

    fn parse<'w>(&self, ty: &Type, words: &mut impl ExactSizeIterator<Item = &'w str>) -> Answer<Value> {
        if let Type::Struct { index, .. } = *ty {
            let fields = self.reflection.structs[index].fields.iter().take(words.len());
            let fields = fields.map(|field| Ok((field.name.clone(), self.parse(&field.ty, words)?)));
            return fields.collect::<Answer<_>>().map(Value::Struct);
        }
        let word = words.next().ok_or("too few words")?;
        Ok(match *ty {
            Type::Byte | Type::Int => word.parse::<i32>()?.into(),
            Type::Float => word.parse::<f64>()?.into(),
            Type::String | Type::Name => word.into(),
            Type::Class(_) => Value::Class(Some(word.to_owned())),
            Type::Enum { index, .. } => {
                let variant = self.reflection.enums[index].variants.get(word.parse::<usize>()?);
                Value::Variant(variant.ok_or("no such variant")?.name.clone())
            }
            _ => return Err(format!("cannot read a `{ty}`").into()),
        })
    }
}

#[test]
fn a_console_that_knows_no_names_inspects_sets_calls_and_listens() -> Outcome {
    for tier in TIERS {
        let program = compile(&library(), GAME, tier)?;
        let (heard, log) = std::sync::mpsc::channel();
        let mut console = Console { world: World::new(&program), reflection: program.reflect(), selected: None, heard };
        for (command, answer) in [
            ("spawn captain", "Captain"),
            ("changed", ""),
            ("set health 70", "Hit points."),
            ("set temper 1", ""),
            ("set held axe", ""),
            ("set kind Captain", ""),
            ("watch", ""),
            ("call hurt", "Left = 65"),
            ("changed", "Health = 65, Temper = OnFire, Held = (axe 20 []), Kind = Captain"),
            ("call Actor.SetActorLocation 4 5 6", ""),
            ("call IsInBrainState 1", "ReturnValue = true"),
        ] {
            assert_eq!(console.run(command)?, answer, "{command}");
        }
        assert_eq!(log.try_iter().collect::<Vec<_>>(), ["OnHurt [5 OnFire]"]);
        assert_eq!(show(&console.world.get(console.selected.unwrap(), "Actor.Location")?), "(4 5 6)");
        assert_eq!(console.run("spawn lamp").unwrap_err().to_string(), "no such actor");
    }
    Ok(())
}

#[test]
fn a_loaded_mod_is_listed_in_its_namespace() -> Outcome {
    let game =
        compile(&library(), r#"exports: ["Enemy"], blueprints: {"Enemy": (variables: ["Health: Int = 9"])}"#, FAST)?;
    let bats = r#"(version: 1, mod: "bats", enums: {"Wing": ["Left", "Right"]}, blueprints: {"Bat": (
        parent: "Enemy",
        variables: ["Best: Wing = Wing.Right"],
        defaults: {"Health": "2"},
        details: {"Best": (help: "The stronger one.")},
        graph: {"flap": (node: "CustomEvent Flap", params: ["Times: Int = 1 + 2"])},
    )})"#;
    let bats = bpvm::compile_mod("bats.ron", &mut [("bats.ron", bats)].as_slice(), &game, &Default::default())?;
    let mut world = World::new(&game);
    let bat = world.load_mod(&mut (), bats)?.unwrap();
    let reflection = world.program().reflect();
    let class = reflection.class(world.class(bat)?).unwrap();
    assert_eq!((class.class.name(), class.parent.unwrap().name()), ("bats::Bat", "Enemy"));
    let listed = listing(class);
    for wanted in ["Health: Int = 2", "Best: bats::Wing = Right", "Event Flap(Times: Int = 3)"] {
        assert!(listed.contains(&wanted.to_owned()), "{listed:?}");
    }
    assert_eq!(class.variable("Best").unwrap().details.help, "The stronger one.");
    assert_eq!(reflection.enum_named("bats::Wing").unwrap().origin, Origin::Graph);
    assert_eq!(reflection.classes.len(), game.reflect().classes.len() + 1);
    Ok(())
}
