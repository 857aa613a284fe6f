//! A host calls free functions, fires dispatchers, destroys objects, asks for collections and slows actors.

use bpvm::{Cx, Error, Value};

use crate::api::{Game, Outcome, Stage, assert_says, compile, in_each_tier, library};
use crate::support::tiers::FAST;

const TOWN: &str = r#"
    functions: {"Shout": (pure: true, inputs: ["Words: String", "Times: Int"], outputs: ["Said: String"], graph: {
        "entry": (node: "Entry", then: "done"),
        "done":  (node: "Return", wires: {"Said": "Words + ' x' + Times"}),
    })},
    constants: ["Limit: Int = 3"],
    blueprints: {
        "Note": (parent: "Object"),
        "Bell": (dispatchers: {"OnRung": ["Tune: String", "Times: Int"]}),
        "Monk": (variables: ["Bell: Bell", "IsDeaf: Bool"], graph: {
            "begin": (node: "Event BeginPlay", then: "bind"),
            "bind":  (node: "Bind Bell.OnRung", wires: {"Target": "Bell", "Event": "hear.Delegate"}),
            "hear":  (node: "CustomEvent Hear", params: ["Tune: String", "Times: Int"], then: "check"),
            "check": (node: "Assert", wires: {"Condition": "!IsDeaf"}, then: "log"),
            "log":   (node: "Log", wires: {"Text": "'' + Self + ' ' + Shout(hear.Tune, hear.Times)"}),
        }),
        "Clock": (variables: ["Elapsed: Float"], graph: {
            "tick": (node: "Event Tick", then: "add"),
            "add":  (node: "Set Elapsed", wires: {"Value": "Elapsed + tick.DeltaSeconds"}),
        }),
    }"#;

#[test]
fn a_host_calls_a_free_function() -> Outcome {
    let shifted = TOWN.replace("functions: {", r#"functions: {"Rest": (graph: {"entry": (node: "Entry")}), "#);
    in_each_tier(&library(), TOWN, |Stage { world, game }| {
        let program = world.program().clone();
        let shout = program.free_function::<(&str, i32), String>("shout")?;
        assert_eq!(world.call_free(game, shout, ("ho", 2))?, "ho x2");
        assert_eq!(world.call_free_by_name(game, "Shout", &["hi".into(), 1.into()])?, [Value::from("hi x1")]);
        assert_says(world.call_free_by_name(game, "Shout", &[]).unwrap_err(), "`Shout` takes 2 arguments, not 0");
        assert_says(program.free_function::<i32, String>("Shout").unwrap_err(), "`Shout` takes `(String, Int)`");
        for hidden in ["Limit.value", "Monk.Hear"] {
            assert_says(world.call_free_by_name(game, hidden, &[]).unwrap_err(), "there is no free function");
        }
        world.reload(&compile(&library(), &shifted, FAST)?)?;
        assert_eq!(world.call_free(game, shout, ("ho", 3))?, "ho x3");
        Ok(())
    })
}

#[test]
fn a_host_fires_a_dispatcher_and_a_fault_skips_only_its_own_binding() -> Outcome {
    in_each_tier(&library(), TOWN, |stage| {
        let bell = stage.spawn("Bell");
        let Stage { world, game } = stage;
        let first = world.spawn_with(game, "Monk", &[("Bell", bell.into())])?;
        world.bind(bell, "OnRung", |game, (tune, _): (String, i32)| game.log.push(tune))?;
        world.spawn_with(game, "Monk", &[("Bell", bell.into())])?;
        world.fire(game, bell, "OnRung", ("ding", 2))?;
        assert_eq!(std::mem::take(&mut game.log), ["Monk_0 ding x2", "ding", "Monk_1 ding x2"]);

        world.set(first, "IsDeaf", true)?;
        let fault = world.fire_with_values(game, bell, "OnRung", &["dong".into(), 1.into()]).unwrap_err();
        assert_says(fault, "assertion failed");
        assert_says(world.fire(game, bell, "OnRung", 1).unwrap_err(), "`OnRung` takes `(String, Int)`");
        assert_says(world.fire(game, bell, "OnLost", ()).unwrap_err(), "`Bell` has no dispatcher `OnLost`");
        assert_says(world.fire_with_values(game, bell, "OnRung", &[]).unwrap_err(), "takes 2 arguments, not 0");
        let mistyped = world.fire_with_values(game, bell, "OnRung", &["a".into(), "b".into()]).unwrap_err();
        assert_says(mistyped, "`OnRung`: the value is not of type `Int`");
        assert_eq!(stage.log(), ["dong", "Monk_1 dong x1"]);
        assert_eq!(stage.output().len(), 1);
        Ok(())
    })
}

#[test]
fn a_host_destroys_a_constructed_object_and_asks_for_a_collection() -> Outcome {
    in_each_tier(&library(), TOWN, |Stage { world, game }| {
        world.tick(game, 0.1)?;
        let [rooted, loose] = [world.construct("Note", &[])?, world.construct("Note", &[])?];
        world.root(rooted)?;
        world.destroy(game, rooted)?;
        assert_eq!(world.destroy(game, rooted), Err(Error::Gone));
        world.tick(game, 0.1)?;
        assert!(world.is_alive(loose));
        world.request_collection();
        world.tick(game, 0.1)?;
        assert!(!world.is_alive(loose));
        Ok(())
    })
}

#[test]
fn a_host_slows_and_stops_one_actor() -> Outcome {
    in_each_tier(&library(), TOWN, |stage| {
        let clocks = [(); 3].map(|()| stage.spawn("Clock"));
        stage.world.set_actor_time_dilation(clocks[1], 0.5)?;
        stage.world.set_actor_time_dilation(clocks[2], 0.0)?;
        stage.tick();
        assert_eq!(clocks.map(|clock| stage.world.get::<f64>(clock, "Elapsed").unwrap()), [0.25, 0.125, 0.0]);
        Ok(())
    })
}

#[test]
fn a_node_makes_the_same_requests() -> Outcome {
    let mut library = library();
    library.action("Vespers", [], |cx: &mut Cx<Game>| {
        let said = cx.call_free_by_name("Shout", &["amen".into(), 1.into()])?;
        cx.fire_with_values(cx.actors("Bell")?[0], "OnRung", &[said[0].clone(), 2.into()])?;
        cx.request_collection();
        cx.destroy(cx.this().ok_or(Error::Gone)?)
    });
    let note = r#""Note": (parent: "Object", graph: {
        "read": (node: "CustomEvent Read", then: "pray"),
        "pray": (node: "Vespers", then: "log"),
        "log":  (node: "Log", wires: {"Text": "'' + IsValid(Self)"}),
    }),"#;
    in_each_tier(&library, &TOWN.replace(r#""Note": (parent: "Object"),"#, note), |stage| {
        let bell = stage.spawn("Bell");
        stage.world.spawn_with(&mut stage.game, "Monk", &[("Bell", bell.into())])?;
        let note = stage.world.construct("Note", &[])?;
        stage.call(note, "Read", &[])?;
        assert_eq!(stage.log(), ["Monk_0 amen x1 x2", "false"]);
        assert!(!stage.world.is_idle());
        Ok(())
    })
}
