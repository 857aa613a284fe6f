//! Typed handles across reloads, and classes and delegates on the pins of a host's nodes.

use bpvm::{Class, Cx, Delegate, Error, Host, Library, Object, Value, World};

use crate::api::{Outcome, Stage, assert_says, compile, in_each_tier, library};
use crate::support::tiers::{FAST, TIERS};

const BANK: &str = r#"blueprints: {"Bank": (variables: ["Gold: Int = 5"], functions: {
    "Pay": (inputs: ["Sum: Int"], outputs: ["Left: Int"], graph: {
        "entry": (node: "Entry", then: "done"),
        "done":  (node: "Return", wires: {"Left": "Gold - Sum"}),
    }),
})}"#;

/// `BANK`, behind declarations that shift all its ids.
fn shifted() -> String {
    let first = r#"blueprints: {"Atm": (variables: ["Pin: String"], graph: {"beep": (node: "CustomEvent Beep")}), "#;
    BANK.replace("blueprints: {", first).replace(r#"["Gold"#, r#"["Name: String", "Gold"#)
}

#[test]
fn a_class_handle_names_a_class_wherever_a_string_does() -> Outcome {
    let fields = r#"interfaces: {"Usable": {}}, blueprints: {
        "Door": (implements: ["Usable"]), "Gate": (parent: "Door"), "Key": (parent: "Object")}"#;
    in_each_tier(&library(), fields, |Stage { world, game }| {
        let program = world.program().clone();
        let [door, gate, key, usable] = ["door", "Gate", "Key", "Usable"].map(|name| program.class(name).unwrap());
        assert_eq!((door.name(), program.class("Door")?), ("Door", door));
        let actors = [world.spawn(game, door)?, world.spawn(game, gate)?];
        let object = world.construct(key, &[])?;
        assert_eq!((world.actors(usable)?, world.actors(gate)?), (actors.to_vec(), vec![actors[1]]));
        assert_eq!((world.class(actors[1])?, world.class(object)?), (gate, key));
        assert!(world.is_a(actors[1], usable)? && !world.is_a(actors[0], "Gate")?);
        assert_says(world.spawn(game, key).unwrap_err(), "cannot spawn `Key`");
        assert_says(program.class("Wall").unwrap_err(), "there is no class `Wall`");
        assert_eq!(postcard::from_bytes::<Class>(&postcard::to_stdvec(&gate)?)?, gate);
        Ok(())
    })
}

#[test]
fn handles_survive_a_reload_that_shifts_every_id() -> Outcome {
    in_each_tier(&library(), BANK, |Stage { world, game }| {
        let program = world.program().clone();
        let class = program.class("Bank")?;
        let pay = program.function::<i32, i32>(class, "Pay")?;
        let gold = program.variable::<i32>(class, "Gold")?;
        let bank = world.spawn(game, class)?;
        world.set(bank, gold, 10)?;
        for edited in [&shifted(), BANK] {
            world.reload(&compile(&library(), edited, FAST)?)?;
            assert_eq!((world.get(bank, gold)?, world.call(game, bank, pay, 3)?), (10, 7));
            assert_eq!(world.actors(class)?, [bank]);
        }
        Ok(())
    })
}

#[test]
fn handles_follow_renames() -> Outcome {
    let renamed = BANK.replace("Gold", "Coins").replace("Pay", "Spend");
    let renamed =
        renamed.replace(r#""Bank": ("#, r#""Vault": (was: {"Vault": "Bank", "Coins": "Gold", "Spend": "Pay"}, "#);
    in_each_tier(&library(), BANK, |Stage { world, game }| {
        let old = world.program().clone();
        world.reload(&compile(&library(), &renamed, FAST)?)?;
        let vault = world.spawn(game, old.class("Bank")?)?;
        assert_eq!(world.class(vault)?, world.program().class(old.class("Bank")?)?);
        assert_eq!(world.get(vault, old.variable::<i32>("Bank", "Gold")?)?, 5);
        assert_eq!(world.call(game, vault, old.function::<i32, i32>("Bank", "Pay")?, 1)?, 4);
        Ok(())
    })
}

#[test]
fn a_handle_to_what_is_gone_or_retyped_says_so() -> Outcome {
    let program = compile(&library(), BANK, FAST)?;
    let (pay, gold) = (program.function::<i32, i32>("Bank", "Pay")?, program.variable::<i32>("Bank", "Gold")?);
    let retyped = BANK.replace("Int", "Float");
    for (edited, of_call, of_get) in [
        (&*retyped, "`Pay` takes `Float`, not the host's `Int`", "`Gold` is `Float`, not the host's `Int`"),
        (r#"blueprints: {"Bank": ()}"#, "`Bank` has no event or function `Pay`", "`Bank` has no variable `Gold`"),
        (r#"blueprints: {"Shop": ()}"#, "there is no class `Bank`", "there is no class `Bank`"),
    ] {
        in_each_tier(&library(), edited, |Stage { world, game }| {
            // Handles of the same names and the new types must not lend their answers to the old ones.
            let _ = world.program().function::<f64, f64>("Bank", "Pay");
            let _ = world.program().variable::<f64>("Bank", "Gold");
            let actor = world.spawn(game, "Actor")?;
            assert_says(world.call(game, actor, pay, 1).unwrap_err(), of_call);
            assert_says(world.get(actor, gold).unwrap_err(), of_get);
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn each_of_many_handles_keeps_its_own_meaning() -> Outcome {
    let variables: Vec<String> = (0..500).map(|index| format!("V{index}: Int = {index}")).collect();
    let program = compile(&library(), &format!(r#"blueprints: {{"Wide": (variables: {variables:?})}}"#), FAST)?;
    let handles: Vec<_> =
        (0..500).map(|index| program.variable::<i32>("Wide", &format!("V{index}")).unwrap()).collect();
    let mut world = World::new(&program);
    let wide = world.spawn(&mut Default::default(), "Wide")?;
    assert!(handles.into_iter().map(|handle| world.get(wide, handle).unwrap()).eq(0..500));
    Ok(())
}

#[test]
fn a_node_takes_a_class_and_spawns_it() -> Outcome {
    let mut library = library();
    library.action("Summon", ["Kind: Class<Actor>"], |cx: &mut Cx<crate::api::Game>, kind: Class| cx.spawn(kind));
    library.pure("Either", ["A", "B"], |a: Option<Class>, b: Option<Class>| a.or(b));
    let fields = r#"blueprints: {"Imp": (), "Note": (parent: "Object"), "Mage": (variables: ["Pet: Class<Actor>"], graph: {
        "cast":   (node: "CustomEvent Conjure", then: "summon"),
        "summon": (node: "Summon", wires: {"Kind": "Pet"}, then: "log"),
        "log":    (node: "Log", wires: {"Text": "'' + summon + ' ' + Either(None, Pet)"}),
    })}"#;
    in_each_tier(&library, fields, |stage| {
        let mage = stage.spawn("Mage");
        assert_eq!(stage.world.get::<Option<Class>>(mage, "Pet")?, None);
        assert_says(stage.call(mage, "Conjure", &[]).unwrap_err(), "the class is None");
        assert_eq!(stage.output().len(), 1);

        let (imp, note) = (stage.world.program().class("Imp")?, stage.world.program().class("Note")?);
        assert_says(stage.world.set(mage, "Pet", note).unwrap_err(), "`Pet`: the value is not of type `Class<Actor>`");
        stage.world.set(mage, "Pet", imp)?;
        assert_eq!(stage.world.get::<Value>(mage, "Pet")?, imp.into());
        stage.call(mage, "Conjure", &[])?;
        assert_eq!(stage.log(), ["Imp_0 Imp"]);
        Ok(())
    })
}

#[derive(Default)]
struct Keys(Vec<Delegate<i32>>);

impl Host for Keys {
    type State<'a> = Keys;
}

fn keys() -> Library<Keys> {
    let mut library = Library::<Keys>::new();
    library.action("OnKey", ["Event"], |keys: &mut Keys, event: Delegate<i32>| keys.0.push(event));
    library
}

/// `Add` has an output, so a delegate names it through an adapter.
const HERO: &str = r#"blueprints: {"Hero": (variables: ["Sum: Int", "Kept: Delegate<Int>", "Other: Delegate<Float>"],
    functions: {"Add": (inputs: ["Key: Int"], outputs: ["Total: Int"], graph: {
        "entry": (node: "Entry", then: "add"),
        "add":   (node: "Increment", wires: {"Value": "Sum", "Amount": "Key"}, then: "done"),
        "done":  (node: "Return", wires: {"Total": "Sum"}),
    })},
    dispatchers: {"OnTest": ["Key: Int"]},
    graph: {
        "begin": (node: "Event BeginPlay", then: "first"),
        "add":   (node: "CreateEvent Add"),
        "first": (node: "OnKey", wires: {"Event": "add"}, then: "none"),
        "none":  (node: "OnKey", wires: {"Event": "Kept"}),
        "test":  (node: "CustomEvent Test", then: "bind"),
        "bind":  (node: "Bind OnTest", wires: {"Event": "Kept"}, then: "call"),
        "call":  (node: "Call OnTest", values: {"Key": 100}),
    },
)}"#;

#[test]
fn a_node_keeps_a_delegate_across_a_save_and_a_reload() -> Outcome {
    let shifted = HERO.replace("blueprints: {", r#"blueprints: {"Pet": (graph: {"sit": (node: "CustomEvent Sit")}), "#);
    for tier in TIERS {
        let (mut world, mut host) = (World::new(&compile(&keys(), HERO, tier)?), Keys::default());
        let hero = world.spawn(&mut host, "Hero")?;
        let [add, none] = host.0[..] else { panic!("two delegates were given") };
        assert_eq!((add.object(), add.name(), none), (Some(hero), Some("Add"), Delegate::default()));
        assert_eq!(world.call_delegate(&mut host, none, 1), Err(Error::Gone));
        world.call_delegate(&mut host, add, 1)?;

        let (add, hero): (Delegate<i32>, Object) = postcard::from_bytes(&postcard::to_stdvec(&(add, hero))?)?;
        let mut world = World::restore(world.program(), &world.save())?;
        world.call_delegate(&mut host, add, 2)?;
        world.reload(&compile(&keys(), &shifted, tier)?)?;
        world.call_delegate(&mut host, add, 4)?;
        assert_eq!(world.get::<i32>(hero, "Sum")?, 7);

        world.set(hero, "Kept", add)?;
        assert_eq!(world.get::<Delegate<i32>>(hero, "Kept")?, add);
        world.call_by_name(&mut host, hero, "Test", &[])?;
        assert_eq!(world.get::<i32>(hero, "Sum")?, 107);
        assert_says(world.set(hero, "Other", Value::from(add)).unwrap_err(), "not of type `Delegate<Float>`");

        let mistyped: Delegate<f64> = postcard::from_bytes(&postcard::to_stdvec(&add)?)?;
        assert_says(world.call_delegate(&mut host, mistyped, 1.0).unwrap_err(), "`Add` takes `Int`, not");
        world.reload(&compile(&keys(), r#"blueprints: {"Hero": ()}"#, tier)?)?;
        assert_says(world.call_delegate(&mut host, add, 1).unwrap_err(), "`Hero` has no event or function `Add`");
        world.destroy(&mut host, hero)?;
        assert_eq!(world.call_delegate(&mut host, add, 1), Err(Error::Gone));
    }
    Ok(())
}
