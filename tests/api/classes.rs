//! The host's events, interfaces and classes.

use bpvm::{Cx, Library, Object, Ticket};

use crate::api::{Game, Outcome, assert_says, compile, in_each_tier, library};
use crate::support::tiers::FAST;

#[test]
fn every_actor_has_the_hosts_events_and_a_call_reaches_the_override() -> Outcome {
    let mut library = library();
    library.event::<(&str, f64)>("Hurt", ["By", "Damage"]);
    let file = r#"blueprints: {
        "Rock": (),
        "Cat": (graph: {
            "hurt": (node: "Event Hurt", then: "log"),
            "log":  (node: "Log", wires: {"Text": "hurt.By + ' deals ' + hurt.Damage"}),
        }),
        "Lion": (parent: "Cat", graph: {
            "hurt": (node: "Event Hurt", then: "half"),
            "half": (node: "Parent Hurt", wires: {"By": "hurt.By", "Damage": "hurt.Damage / 2"}),
        }),
    }"#;
    in_each_tier(&library, file, |stage| {
        let hurt = stage.world.program().event::<(&str, f64)>("Actor", "Hurt")?;
        for class in ["Rock", "Cat", "Lion"] {
            let (actor, by) = (stage.spawn(class), class.to_lowercase());
            stage.world.call(&mut stage.game, actor, hurt, (&by, 5.0))?;
        }
        assert_eq!(stage.log(), ["cat deals 5.0", "lion deals 2.5"]);
        Ok(())
    })
}

#[test]
fn blueprints_implement_the_hosts_interfaces() -> Outcome {
    let mut library = library();
    library.interface("Usable");
    library.event::<()>("Usable.Use", []);
    library.function::<i32, (String, bool)>("Usable.Prompt", ["Level"]).outputs(["Text", "Enabled"]);
    let file = r#"blueprints: {
        "Rock": (),
        "Lever": (implements: ["Usable"]),
        "Door": (
            implements: ["Usable"],
            functions: {"Prompt": (inputs: ["Level: Int"], outputs: ["Text: String", "Enabled: Bool"], graph: {
                "entry": (node: "Entry", then: "done"),
                "done":  (node: "Return", wires: {"Text": "'Open'", "Enabled": "Level > 2"}),
            })},
            graph: {"use": (node: "Event Use", then: "log"), "log": (node: "Log", values: {"Text": "creak"})},
        ),
    }"#;
    in_each_tier(&library, file, |stage| {
        let prompt = stage.world.program().function::<i32, (String, bool)>("Usable", "Prompt")?;
        let [rock, lever, door] = ["Rock", "Lever", "Door"].map(|class| stage.spawn(class));
        assert_eq!(stage.world.actors("Usable")?, [lever, door]);
        assert_eq!(stage.world.call(&mut stage.game, door, prompt, 3)?, ("Open".to_owned(), true));
        assert_eq!(stage.world.call(&mut stage.game, lever, prompt, 3)?, (String::new(), false));
        assert_says(
            stage.world.call(&mut stage.game, rock, prompt, 3).unwrap_err(),
            "the object's class is `Rock`, which is no `Usable`",
        );
        stage.call(door, "Use", &[])?;
        assert_eq!(stage.log(), ["creak"]);
        Ok(())
    })
}

fn pawns() -> Library<Game> {
    let mut library = library();
    library.class("Pawn", "Actor");
    library.variable::<i32>("Pawn.Lives = 3");
    library.event::<f64>("Pawn.Landed", ["Speed"]);
    library.property("Pawn.Score", |game: &Game, _: Object| game.score);
    library.setter("Pawn.Score", |game: &mut Game, _: Object, score: i32| game.score = score);
    library.property("Pawn.Kind", |cx: &mut Cx<Game>, pawn: Object| cx.class_of(pawn).map(str::to_lowercase));
    library.pure("Pawn.Twice", ["N"], |_: Object, n: i32| 2 * n);
    library.action("Pawn.Die", [], |cx: &mut Cx<Game>, pawn: Object| {
        let lives = cx.get::<i32>(pawn, "Lives")? - 1;
        cx.set(pawn, "Lives", lives).map(|()| lives)
    });
    library.latent("Pawn.Listen", [], |game: &mut Game, ticket: Ticket<String>, _: Object| game.tickets.push(ticket));
    library
}

#[test]
fn a_blueprint_inherits_variables_properties_events_and_methods() -> Outcome {
    let file = r#"blueprints: {"Hero": (parent: "Pawn", defaults: {"Lives": "Max(4, 5)"}, graph: {
        "landed": (node: "Event Landed", then: "score"),
        "score":  (node: "Set Score", wires: {"Value": "Score + Twice(Round(landed.Speed))"}, then: "die"),
        "die":    (node: "Die", then: "listen"),
        "listen": (node: "Listen", then: "log"),
        "log":    (node: "Log", wires: {"Text": "Kind + ' ' + Score + ' ' + Lives + ' ' + die + ' ' + listen"}),
    })}"#;
    in_each_tier(&pawns(), file, |stage| {
        let (pawn, hero) = (stage.spawn("Pawn"), stage.spawn("Hero"));
        assert_eq!(stage.world.get(pawn, "Lives"), Ok(3));
        stage.game.score = 100;
        stage.call(hero, "Landed", &[4.into()])?;
        assert_eq!(stage.game.score, 108);
        stage.game.score += 1;
        stage.world.complete(stage.game.tickets[0], "hush".to_owned())?;
        stage.tick();
        assert_eq!(stage.log(), ["hero 109 4 4 hush"]);
        Ok(())
    })
}

#[test]
fn a_member_of_none_warns_and_does_not_reach_the_host() -> Outcome {
    let file = r#"blueprints: {"Main": (graph: {
        "use":   (node: "CustomEvent Use", params: ["Who: Pawn"], then: "score"),
        "score": (node: "Set Pawn.Score", wires: {"Value": "7", "Target": "use.Who"}, then: "die"),
        "die":   (node: "Pawn.Die", wires: {"Target": "use.Who"}, then: "log"),
        "log":   (node: "Log", wires: {"Text": "die + ' ' + use.Who.Kind"}),
    })}"#;
    in_each_tier(&pawns(), file, |stage| {
        let main = stage.spawn("Main");
        stage.call(main, "Use", &[None::<Object>.into()])?;
        let warnings = ["Score", "Die", "Kind"].map(|name| format!("warning: cannot use `Pawn.{name}` of None"));
        assert_eq!((stage.output(), stage.game.score), (warnings.to_vec(), 0));
        let pawn = stage.spawn("Pawn");
        stage.call(main, "Use", &[pawn.into()])?;
        assert_eq!((stage.log(), stage.game.score), (vec!["0 ".to_owned(), "2 pawn".to_owned()], 7));
        Ok(())
    })
}

#[test]
fn a_property_with_no_setter_cannot_be_written() {
    let file = r#"blueprints: {"Hero": (parent: "Pawn", graph: {
        "begin": (node: "Event BeginPlay", then: "set"),
        "set":   (node: "Set Kind"),
    })}"#;
    assert_says(compile(&pawns(), file, FAST).unwrap_err(), "`Pawn.Kind`, which is a read-only property");
}
