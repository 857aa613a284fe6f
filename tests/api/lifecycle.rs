//! Hooks on spawns and destructions, and spawning in two steps.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bpvm::{Cx, Error, Output, Settings, World};

use crate::api::{Game, Outcome, Stage, assert_says, compile, in_each_tier, library, with_settings};
use crate::support::tiers::FAST;

const CAVE: &str = r#"
    blueprints: {
        "Wing": (parent: "Component"),
        "Beast": (variables: ["Id: Int", "Size: Int = 1"], dispatchers: {"OnHurt": ["Damage: Int"]}, graph: {
            "build": (node: "Event ConstructionScript", then: "built"),
            "built": (node: "Log", wires: {"Text": "'construct ' + Id"}),
            "begin": (node: "Event BeginPlay", then: "began"),
            "began": (node: "Log", wires: {"Text": "'begin ' + Id"}),
            "tick":  (node: "Event Tick", then: "grow"),
            "grow":  (node: "Increment", wires: {"Value": "Size"}),
            "end":   (node: "Event EndPlay", then: "ended"),
            "ended": (node: "Log", wires: {"Text": "'end ' + Id"}),
        }),
        "Bat": (parent: "Beast", components: {"Left": (class: "Wing")}),
        "Nest": (graph: {
            "lay":   (node: "CustomEvent Lay", then: "spawn"),
            "spawn": (node: "Spawn Beast", values: {"Size": 5, "Id": -1}, then: "say"),
            "say":   (node: "Log", wires: {"Text": "'laid ' + spawn.Id"}, then: "kill"),
            "kill":  (node: "DestroyActor", wires: {"Target": "spawn"}),
            "cull":  (node: "CustomEvent Cull", params: ["Who: Actor"], then: "end"),
            "end":   (node: "DestroyActor", wires: {"Target": "cull.Who"}),
        }),
    },
    levels: {"Cave": (actors: {"Only": (class: "Beast", values: {"Size": 9})})}"#;

/// Numbers each `Beast` from the game's score, and logs its spawn and its death.
fn hook(world: &mut World<Game>) -> Result<(), Error> {
    world.on_spawn("Beast", |game, beast| {
        game.score += 1;
        game.log.push(format!("+{} of size {}", beast.class(), beast.get::<i32>("Size")?));
        beast.set("Id", game.score)
    })?;
    world.on_destroy("Beast", |game, beast| game.log.push(format!("-{} {:?}", beast.class(), beast.get::<i32>("Id"))))
}

#[test]
fn hooks_see_the_spawns_of_hosts_graphs_and_levels() -> Outcome {
    in_each_tier(&library(), CAVE, |stage| {
        hook(&mut stage.world)?;
        let bat = stage.world.spawn_with(&mut stage.game, "Bat", &[("Size", 2.into())])?;
        stage.world.destroy(&mut stage.game, bat)?;
        assert_eq!(stage.log(), ["+Bat of size 2", "construct 1", "begin 1", "end 1", "-Bat Ok(1)"]);

        let nest = stage.spawn("Nest");
        stage.call(nest, "Lay", &[])?;
        assert_eq!(stage.log(), ["+Beast of size 5", "construct 2", "begin 2", "laid 2", "end 2", "-Beast Ok(2)"]);

        let cave = stage.spawn("Cave");
        stage.world.destroy(&mut stage.game, cave)?;
        assert_eq!(stage.log(), ["+Beast of size 9", "construct 3", "begin 3", "end 3", "-Beast Ok(3)"]);
        Ok(())
    })
}

#[test]
fn a_hooks_write_is_seen_by_a_graph_that_has_just_set_the_variable() -> Outcome {
    let fields = r#"blueprints: {"Egg": (variables: ["Id: Int"]), "Nest": (graph: {
        "begin": (node: "Event BeginPlay", then: "spawn"),
        "spawn": (node: "Spawn Egg", values: {"Id": 1}, then: "say"),
        "say":   (node: "Log", wires: {"Text": "'' + spawn.Id"}, then: "reset"),
        "reset": (node: "Set Egg.Id", values: {"Value": 1}, wires: {"Target": "spawn"}, then: "again"),
        "again": (node: "Log", wires: {"Text": "'' + spawn.Id"}),
    })}"#;
    in_each_tier(&library(), fields, |stage| {
        stage.world.on_spawn("Egg", |_, egg| egg.set("Id", egg.get::<i32>("Id")? + 10))?;
        stage.spawn("Nest");
        assert_eq!(stage.log(), ["11", "1"]);
        Ok(())
    })
}

#[test]
fn a_component_is_hooked_with_its_owner() -> Outcome {
    in_each_tier(&library(), CAVE, |stage| {
        let bat = stage.world.spawn_deferred("Bat")?;
        let log = move |sign| move |owner| format!("{sign}wing {}", owner == Some(bat));
        stage.world.on_spawn("Wing", move |game, wing| game.log.push(log('+')(wing.owner())))?;
        stage.world.on_destroy("Component", move |game, wing| game.log.push(log('-')(wing.owner())))?;
        stage.world.finish_spawn(&mut stage.game, bat)?;
        stage.world.add_component(&mut stage.game, bat, "Wing", &[])?;
        stage.world.destroy(&mut stage.game, bat)?;
        let expected = ["+wing true", "construct 0", "begin 0", "+wing true", "end 0", "-wing true", "-wing true"];
        assert_eq!(stage.log(), expected);
        Ok(())
    })
}

#[test]
fn destroy_hooks_run_once_when_end_play_runs_away() -> Outcome {
    let fields = r#"blueprints: {"Wing": (parent: "Component"), "Ghost": (
        variables: ["Loot: Array<Int> = [1, 2]"], components: {"Left": (class: "Wing")}, graph: {
            "end":  (node: "Event EndPlay", then: "loop"),
            "loop": (node: "WhileLoop", values: {"Condition": true}),
            "die":  (node: "CustomEvent Die", then: "kill"),
            "kill": (node: "DestroyActor"),
    })}"#;
    let mut settings = Settings::default();
    settings.max_steps = 1000;
    with_settings(settings, &library(), fields, |stage| {
        stage.world.on_destroy("Ghost", |game, ghost| game.log.push(format!("{:?}", ghost.get::<Vec<i32>>("Loot"))))?;
        stage.world.on_destroy("Wing", |game, _| game.log.push("wing".to_owned()))?;
        let [first, second] = [stage.spawn("Ghost"), stage.spawn("Ghost")];
        stage.world.destroy(&mut stage.game, first)?;
        assert_says(stage.call(second, "Die", &[]).unwrap_err(), "runaway loop");
        assert_eq!(stage.log(), ["wing", "Ok([1, 2])", "wing", "Ok([1, 2])"]);
        assert_eq!(stage.output().len(), 2);
        Ok(())
    })
}

#[test]
fn a_hook_that_fails_or_panics_stops_nothing() -> Outcome {
    in_each_tier(&library(), CAVE, |stage| {
        stage.world.on_spawn("Beast", |_, beast| beast.set("Age", 1))?;
        stage.spawn("Beast");
        let [Output::Fault(report)] = &stage.world.take_output()[..] else { panic!("there is one fault") };
        assert_eq!(report.message, "a hook on `Beast` failed: `Beast` has no variable `Age`");
        assert!(report.host_error().is_some_and(|error| error.is::<Error>()));

        stage.world.on_spawn::<()>("Beast", |_, _| panic!("no room"))?;
        assert!(catch_unwind(AssertUnwindSafe(|| stage.spawn("Beast"))).is_err());
        assert_eq!(stage.output().len(), 1, "the second hook has replaced the first");
        assert_eq!(stage.log(), ["construct 0", "begin 0", "construct 0", "begin 0"]);

        assert_says(stage.world.on_spawn("Object", |_, _| ()).unwrap_err(), "cannot hook `Object`");
        assert_says(stage.world.on_destroy("Wolf", |_, _| ()).unwrap_err(), "there is no class `Wolf`");
        Ok(())
    })
}

#[test]
fn a_spawn_hook_binds_to_a_dispatcher() -> Outcome {
    in_each_tier(&library(), CAVE, |Stage { world, game }| {
        world.on_spawn("Beast", |_, beast| beast.bind("OnHurt", |game, damage: i32| game.score += damage).map(drop))?;
        let beast = world.spawn(game, "Beast")?;
        world.fire(game, beast, "OnHurt", 7)?;
        assert_eq!(game.score, 7);
        Ok(())
    })
}

#[test]
fn hooks_last_through_reloads_and_hear_of_what_those_drop() -> Outcome {
    let edited = CAVE.replace(r#""Bat": (parent: "Beast", components: {"Left": (class: "Wing")}),"#, "");
    let edited = edited.replace(r#""Wing": ("#, r#""Moth": (), "Wing": ("#);
    in_each_tier(&library(), CAVE, |stage| {
        hook(&mut stage.world)?;
        stage.spawn("Bat");
        let snapshot = stage.world.snapshot();
        stage.spawn("Beast");
        stage.log();
        stage.world.rollback(&snapshot)?;
        stage.world.reload(&compile(&library(), &edited, FAST)?)?;
        assert!(stage.log().is_empty());
        stage.tick();
        stage.tick();
        assert_eq!(stage.log(), ["-Bat Err(Gone)"]);
        stage.spawn("Moth");
        stage.spawn("Beast");
        assert_eq!(stage.log(), ["+Beast of size 1", "construct 3", "begin 3"]);

        let mut restored = World::restore(stage.world.program(), &stage.world.save())?;
        restored.spawn(&mut stage.game, "Beast")?;
        assert_eq!(stage.log(), ["construct 0", "begin 0"]);
        Ok(())
    })
}

#[test]
fn a_deferred_actor_runs_nothing_until_it_is_finished_even_after_a_save() -> Outcome {
    in_each_tier(&library(), CAVE, |stage| {
        let bat = stage.world.spawn_deferred("Bat")?;
        stage.world.set(bat, "Id", 7)?;
        stage.world.request_collection();
        stage.tick();
        let save = stage.world.save();
        stage.world = World::restore(stage.world.program(), &save)?;
        assert_eq!(stage.world.save(), save);
        stage.tick();
        assert!(stage.world.is_deferred(bat) && stage.world.is_idle() && stage.log().is_empty());
        assert_eq!((stage.world.get::<i32>(bat, "Size")?, stage.world.components(bat)?), (1, vec![]));
        assert_says(stage.world.add_component(&mut stage.game, bat, "Wing", &[]).unwrap_err(), "spawn is finished");

        stage.world.finish_spawn(&mut stage.game, bat)?;
        stage.tick();
        assert_eq!(stage.log(), ["construct 7", "begin 7"]);
        assert_eq!((stage.world.get::<i32>(bat, "Size")?, stage.world.components(bat)?.len()), (2, 1));
        assert_says(stage.world.finish_spawn(&mut stage.game, bat).unwrap_err(), "this `Bat` has no deferred spawn");
        Ok(())
    })
}

#[test]
fn a_deferred_actor_keeps_its_tick_setting_and_what_it_holds() -> Outcome {
    let fields = r#"blueprints: {"Note": (parent: "Object"), "Clerk": (variables: ["Note: Note", "Ticks: Int"], graph: {
        "tick":  (node: "Event Tick", then: "count"),
        "count": (node: "Increment", wires: {"Value": "Ticks"}),
    })}"#;
    in_each_tier(&library(), fields, |Stage { world, game }| {
        let (clerk, note) = (world.spawn_deferred("Clerk")?, world.construct("Note", &[])?);
        world.set(clerk, "Note", note)?;
        world.set_tick_enabled(clerk, false)?;
        world.request_collection();
        world.tick(game, 1.0)?;
        world.finish_spawn(game, clerk)?;
        world.tick(game, 1.0)?;
        assert!(world.is_alive(note) && world.is_idle());
        world.set_tick_enabled(clerk, true)?;
        world.tick(game, 1.0)?;
        assert_eq!(world.get::<i32>(clerk, "Ticks")?, 1);
        Ok(())
    })
}

#[test]
fn a_deferred_actor_dies_without_end_play() -> Outcome {
    in_each_tier(&library(), CAVE, |stage| {
        hook(&mut stage.world)?;
        let [first, second] = [stage.world.spawn_deferred("Beast")?, stage.world.spawn_deferred("Bat")?];
        stage.world.destroy(&mut stage.game, first)?;
        let nest = stage.spawn("Nest");
        stage.call(nest, "Cull", &[second.into()])?;
        assert_eq!(stage.log(), ["-Beast Ok(0)", "-Bat Ok(0)"]);
        assert_eq!(stage.world.finish_spawn(&mut stage.game, second), Err(Error::Gone));
        assert!(stage.world.is_idle());
        Ok(())
    })
}

#[test]
fn a_node_spawns_in_two_steps() -> Outcome {
    let mut library = library();
    library.action("Hatch", [], |cx: &mut Cx<Game>| {
        let beast = cx.spawn_deferred("Beast")?;
        cx.set(beast, "Id", 4)?;
        cx.finish_spawn(beast)
    });
    let hen = r#""Hen": (graph: {"tick": (node: "Event Tick", then: "hatch"), "hatch": (node: "Hatch")}), "Nest": ("#;
    in_each_tier(&library, &CAVE.replace(r#""Nest": ("#, hen), |stage| {
        stage.spawn("Hen");
        stage.tick();
        assert_eq!(stage.log(), ["construct 4", "begin 4"]);
        Ok(())
    })
}
