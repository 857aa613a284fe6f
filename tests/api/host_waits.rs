//! Stale tickets, and latent nodes that can be cancelled, restart, fire more than once or lose their targets.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bpvm::{Added, Cx, Error, Exit, HostWait, Library, Object, Program, Settings, Ticket, World};

use crate::api::{Game, Outcome, Stage, assert_says, compile, in_each_tier, library, main_with, with_settings};
use crate::support::tiers::{FAST, TIERS};

bpvm::data! { enum Walk { Progress, Arrived } }

type Walking = Ticket<Exit<Walk, String>>;

/// Has the latent method `Pawn.Walk`, declared by `rules`. Its closure logs `start`.
fn walking(rules: impl FnOnce(Added<'_>) -> Added<'_>) -> Library<Game> {
    let mut library = library();
    library.class("Pawn", "Actor");
    let start = |game: &mut Game, _: Walking, _: Object| game.log.push("start".to_owned());
    rules(library.latent("Pawn.Walk", [], start).outputs(["Place"]));
    library
}

fn all_rules(node: Added<'_>) -> Added<'_> {
    node.cancellable().restarts().repeats(["Progress"]).target_lost("Died")
}

/// `Boss` orders a `Unit` to walk, and logs each exit. `Leash` has the node inside a macro.
const ORDERS: &str = r#"
    macros: {"Leash": (inputs: ["Go: Exec", "Stop: Exec", "Who: Unit"], outputs: ["Step: Exec", "Done: Exec", "Lost: Exec", "Place: String"], graph: {
        "in":   (node: "Inputs", exec: {"Go": "walk", "Stop": "walk.Cancel"}),
        "walk": (node: "Pawn.Walk", wires: {"Target": "in.Who"}, exec: {"Progress": "out.Step", "Arrived": "out.Done", "Died": "out.Lost"}),
        "out":  (node: "Outputs", wires: {"Place": "walk.Place"}),
    })},
    blueprints: {"Unit": (parent: "Pawn"), "Boss": (graph: {
        "stop":  (node: "CustomEvent Stop", then: "leash.Stop"),
        "order": (node: "CustomEvent Order", params: ["Who: Unit"], then: "leash.Go"),
        "leash": (node: "Leash", wires: {"Who": "order.Who"}, exec: {"Step": "step", "Done": "done", "Lost": "lost"}),
        "step":  (node: "Log", wires: {"Text": "'passed ' + leash.Place"}),
        "done":  (node: "Log", wires: {"Text": "'arrived at ' + leash.Place"}),
        "lost":  (node: "Log", wires: {"Text": "'lost after ' + leash.Place"}),
    })}"#;

/// Has no use for any rule, so it compiles with each declaration of `Pawn.Walk`.
const PLAIN_ORDERS: &str = r#"blueprints: {"Unit": (parent: "Pawn"), "Boss": (graph: {
    "order": (node: "CustomEvent Order", params: ["Who: Unit"], then: "walk"),
    "walk":  (node: "Pawn.Walk", wires: {"Target": "order.Who"}, exec: {"Progress": "log", "Arrived": "log"}),
    "log":   (node: "Log", wires: {"Text": "walk.Place"}),
})}"#;

impl Stage {
    fn log_stale_tickets(&mut self) {
        self.world.on_stale(|game, wait, why| game.log.push(format!("{} is stale: {why:?}", wait.node)));
    }

    /// Spawns a `Boss` and a `Unit`, and starts a walk.
    fn start_walk(&mut self) -> (Object, Object, Walking) {
        let [boss, unit] = ["Boss", "Unit"].map(|class| self.spawn(class));
        self.call(boss, "Order", &[unit.into()]).unwrap();
        assert_eq!(self.log(), ["start"]);
        (boss, unit, self.newest())
    }

    fn newest<T>(&self) -> Ticket<T> {
        self.world.host_waits().last().expect("a ticket is live").ticket()
    }

    fn pass(&mut self, ticket: Walking, place: &str) -> Result<(), Error> {
        self.world.fire_exit(ticket, Exit(Walk::Progress, place.to_owned()))
    }

    fn arrive(&mut self, ticket: Walking, place: &str) -> Result<(), Error> {
        self.world.complete(ticket, Exit(Walk::Arrived, place.to_owned()))
    }

    fn restore(&mut self) -> Outcome {
        let save = self.world.save();
        self.world = World::restore(self.world.program(), &save)?;
        assert!(self.world.save() == save);
        Ok(())
    }

    fn tick_and_log(&mut self) -> Vec<String> {
        self.tick();
        self.log()
    }
}

#[test]
fn firings_arrive_in_order_each_with_its_own_outputs() -> Outcome {
    in_each_tier(&walking(all_rules), ORDERS, |stage| {
        let (_, _, ticket) = stage.start_walk();
        stage.pass(ticket, "gate")?;
        assert_eq!(stage.tick_and_log(), ["passed gate"]);
        assert!(stage.world.is_live(ticket) && !stage.world.is_idle());
        stage.pass(ticket, "well")?;
        stage.pass(ticket, "mill")?;
        assert_says(
            stage.world.fire_exit(ticket, Exit(Walk::Arrived, "inn".to_owned())).unwrap_err(),
            "`Arrived` of `Pawn.Walk`",
        );
        stage.arrive(ticket, "home")?;
        assert_eq!(stage.pass(ticket, "beyond"), Err(Error::StaleTicket));
        assert_eq!(stage.tick_and_log(), ["passed well", "passed mill", "arrived at home"]);
        assert!(stage.world.is_idle());
        Ok(())
    })
}

#[test]
fn a_node_with_no_exits_may_repeat_completed_and_a_firing_waits_for_the_next_frame() -> Outcome {
    let mut library = library();
    library.latent("Beat", [], |cx: &mut Cx<Game>, beat: Ticket<i32>| cx.fire_exit(beat, 0)).repeats(["Completed"]);
    library.action("Next", ["Last"], |cx: &mut Cx<Game>, last: i32| {
        let beat: Ticket<i32> = cx.host_waits()[0].ticket();
        assert!(cx.is_live(beat));
        if last < 2 { cx.fire_exit(beat, last + 1) } else { cx.cancel(beat) }
    });
    let graph = r#"
        "begin": (node: "Event BeginPlay", then: "beat"),
        "beat":  (node: "Beat", then: "log"),
        "log":   (node: "Log", wires: {"Text": "beat + ' in ' + GetFrameCount()"}, then: "next"),
        "next":  (node: "Next", wires: {"Last": "beat"}),"#;
    in_each_tier(&library, &main_with(graph), |stage| {
        stage.spawn("Main");
        (0..5).for_each(|_| stage.tick());
        assert_eq!(stage.log(), ["0 in 1", "1 in 2", "2 in 3"]);
        assert!(stage.world.is_idle());
        Ok(())
    })
}

#[test]
fn firings_count_against_the_limit_on_waits() -> Outcome {
    let mut settings = Settings::default();
    settings.max_waits = 3;
    with_settings(settings, &walking(all_rules), ORDERS, |stage| {
        let (_, _, ticket) = stage.start_walk();
        for _ in 0..2 {
            stage.pass(ticket, "a")?;
            stage.pass(ticket, "b")?;
            assert_eq!(stage.pass(ticket, "c"), Err(Error::OutOfMemory));
            assert_eq!(stage.tick_and_log(), ["passed a", "passed b"]);
        }
        stage.pass(ticket, "a")?;
        stage.pass(ticket, "b")?;
        stage.arrive(ticket, "the limit")?;
        stage.tick();
        assert_eq!(stage.world.stats().waits.live, 0);
        Ok(())
    })
}

#[test]
fn firings_that_a_frame_has_no_steps_for_are_kept_also_by_a_rollback() -> Outcome {
    let mut settings = Settings::default();
    settings.max_frame_steps = 20;
    with_settings(settings, &walking(all_rules), ORDERS, |stage| {
        let (_, _, ticket) = stage.start_walk();
        (0..3000).try_for_each(|place| stage.pass(ticket, &place.to_string()))?;
        stage.tick();
        assert!((1..3000).contains(&stage.game.log.len()));
        stage.pass(ticket, "3000")?;
        let hash = stage.world.state_hash();
        stage.world.rollback(&stage.world.snapshot())?;
        assert_eq!(stage.world.state_hash(), hash);
        (0..3000).for_each(|_| stage.tick());
        assert!(stage.log().into_iter().eq((0..=3000).map(|place| format!("passed {place}"))));
        assert!(stage.output().iter().all(|line| line.contains("runaway frame")));
        Ok(())
    })
}

#[test]
fn the_cancel_pin_drops_the_wait_and_its_firings_and_tells_the_host() -> Outcome {
    in_each_tier(&walking(all_rules), ORDERS, |stage| {
        stage.log_stale_tickets();
        let (boss, unit, ticket) = stage.start_walk();
        stage.pass(ticket, "gate")?;
        stage.call(boss, "Stop", &[])?;
        stage.call(boss, "Stop", &[])?;
        assert_eq!(stage.log(), ["Pawn.Walk is stale: Cancelled"]);
        assert!(!stage.world.is_live(ticket) && stage.world.is_idle());

        // The host has finished with a completed ticket, so it hears no more of that.
        stage.call(boss, "Order", &[unit.into()])?;
        stage.arrive(stage.newest(), "home")?;
        stage.call(boss, "Stop", &[])?;
        assert_eq!(stage.tick_and_log(), ["start"]);
        Ok(())
    })
}

#[test]
fn the_host_hears_of_the_old_ticket_before_a_restart_gives_it_the_new() -> Outcome {
    in_each_tier(&walking(all_rules), ORDERS, |stage| {
        stage.log_stale_tickets();
        let (boss, unit, old) = stage.start_walk();
        stage.pass(old, "gate")?;
        stage.call(boss, "Order", &[unit.into()])?;
        assert_eq!(stage.log(), ["Pawn.Walk is stale: Restarted", "start"]);
        assert_eq!(stage.arrive(old, "the old goal"), Err(Error::StaleTicket));
        stage.arrive(stage.newest(), "the new goal")?;
        assert_eq!(stage.tick_and_log(), ["arrived at the new goal"]);
        Ok(())
    })
}

#[test]
fn the_host_may_cancel_a_ticket_once_and_only_in_its_world() -> Outcome {
    in_each_tier(&walking(|node| node.repeats(["Progress"])), PLAIN_ORDERS, |stage| {
        stage.log_stale_tickets();
        let (boss, unit, ticket) = stage.start_walk();
        let mut other = World::new(stage.world.program());
        assert!(!other.is_live(ticket));
        assert_eq!(other.cancel(ticket), Err(Error::Foreign));
        stage.pass(ticket, "gate")?;
        stage.world.cancel(ticket)?;
        assert_eq!(stage.world.cancel(ticket), Err(Error::StaleTicket));
        assert!(stage.world.is_idle() && stage.tick_and_log().is_empty());
        stage.call(boss, "Order", &[unit.into()])?;
        assert_eq!(stage.log(), ["start"]);
        Ok(())
    })
}

#[test]
fn a_lost_target_takes_its_exit_after_the_firings_and_keeps_the_outputs() -> Outcome {
    in_each_tier(&walking(all_rules), ORDERS, |stage| {
        stage.log_stale_tickets();
        let (boss, unit, ticket) = stage.start_walk();
        stage.pass(ticket, "gate")?;
        stage.world.destroy(&mut stage.game, unit)?;
        assert_eq!(stage.log(), ["Pawn.Walk is stale: TargetDestroyed"]);
        assert_eq!(stage.arrive(ticket, "home"), Err(Error::StaleTicket));
        stage.restore()?;
        let shown = bpvm_vm::internal::inspect(&stage.world.save())?;
        assert_says(&shown, r#"firings: [(deadline: 0.0, outputs: {"@Exit": Enum("Exit", "Progress"), "Place": "#);
        assert_says(&shown, "})], deadline: 0.0, target_lost: true)");
        assert_eq!(stage.tick_and_log(), ["passed gate", "lost after gate"]);

        // With no target to begin with, there is no warning, and the host is not called.
        stage.call(boss, "Order", &[None::<Object>.into()])?;
        assert_eq!(stage.tick_and_log(), ["lost after gate"]);
        assert!(stage.world.is_idle());
        Ok(())
    })
}

#[test]
fn the_host_hears_who_died_and_how() -> Outcome {
    let mut library = library();
    library.class("Door", "Object");
    library.latent("Door.Open", [], |_: Ticket, _: Object| ());
    let fields = r#"blueprints: {
        "Gate": (parent: "Door"),
        "Job": (parent: "Object", graph: {"run": (node: "CustomEvent Run", then: "ask"), "ask": (node: "Ask")}),
        "Main": (graph: {
            "enter": (node: "CustomEvent Enter", params: ["Door: Door"], then: "open"),
            "open":  (node: "Door.Open", wires: {"Target": "enter.Door"}),
            "run":   (node: "CustomEvent Run", then: "ask"),
            "ask":   (node: "Ask"),
            "quit":  (node: "CustomEvent Quit", then: "die"),
            "die":   (node: "DestroyActor", then: "late"),
            "late":  (node: "Ask"),
        }),
    }"#;
    in_each_tier(&library, fields, |stage| {
        stage.log_stale_tickets();
        let main = stage.spawn("Main");
        let job = stage.world.construct("Job", &[])?;
        let gate = stage.world.construct("Gate", &[])?;
        stage.call(job, "Run", &[])?;
        stage.call(main, "Enter", &[gate.into()])?;
        stage.call(main, "Run", &[])?;
        stage.world.tick(&mut stage.game, 61.0)?;
        assert_eq!(stage.log(), ["Ask is stale: WaiterCollected", "Door.Open is stale: TargetCollected"]);

        // The second is the ticket that the dead actor's chain has handed out.
        stage.call(main, "Quit", &[])?;
        assert_eq!(stage.log(), ["Ask is stale: WaiterDestroyed"; 2]);
        Ok(())
    })
}

#[test]
fn leaving_a_state_tells_the_host() -> Outcome {
    let fields = r#"blueprints: {"Main": (graph: {"leave": (node: "CustomEvent Leave")}, machines: {"Brain": (states: {
        "Asking": (transitions: [(to: "Gone", on: "Leave")], graph: {
            "enter": (node: "Event Enter", then: "ask"),
            "ask":   (node: "Ask"),
        }),
        "Gone": (graph: {"enter": (node: "Event Enter", then: "log"), "log": (node: "Log", values: {"Text": "gone"})}),
    })})}"#;
    in_each_tier(&library(), fields, |stage| {
        stage.log_stale_tickets();
        let main = stage.spawn("Main");
        assert!(stage.world.is_live(stage.game.tickets[0]));
        stage.call(main, "Leave", &[])?;
        assert_eq!(stage.log(), ["Ask is stale: StateLeft", "gone"]);
        Ok(())
    })
}

#[test]
fn a_node_that_fails_tells_the_host_and_a_hook_that_panics_spoils_nothing() -> Outcome {
    let mut library = library();
    library.latent("Refuse", [], |_: Ticket| Err::<(), _>("not now"));
    let graph = r#""begin": (node: "Event BeginPlay", then: "refuse"), "refuse": (node: "Refuse")"#;
    in_each_tier(&library, &main_with(graph), |stage| {
        stage.log_stale_tickets();
        stage.spawn("Main");
        assert_eq!(stage.log(), ["Refuse is stale: Failed"]);
        stage.world.on_stale(|_, _, _| panic!("in the hook"));
        assert!(catch_unwind(AssertUnwindSafe(|| stage.spawn("Main"))).is_err());
        assert_eq!(stage.output(), ["error: not now"; 2]);
        assert!(stage.world.is_idle());
        Ok(())
    })
}

#[test]
fn a_restored_world_lists_its_live_waits_and_keeps_their_firings() -> Outcome {
    in_each_tier(&walking(all_rules), ORDERS, |stage| {
        let (boss, unit, live) = stage.start_walk();
        let (_, _, completed) = stage.start_walk();
        stage.pass(live, "gate")?;
        stage.pass(completed, "well")?;
        stage.arrive(completed, "inn")?;
        stage.restore()?;
        let waits = stage.world.host_waits();
        let [HostWait { node, waiter, target, .. }] = &waits[..] else { panic!("{waits:?}") };
        assert_eq!((node.as_str(), *waiter, *target), ("Pawn.Walk", boss, Some(unit)));
        assert_eq!(waits[0].ticket(), live);
        assert!(matches!(stage.world.complete(waits[0].ticket::<bool>(), true), Err(Error::Mismatch(_))));
        stage.arrive(waits[0].ticket(), "home")?;
        assert_eq!(stage.tick_and_log(), ["passed gate", "arrived at home", "passed well", "arrived at inn"]);
        Ok(())
    })
}

#[test]
fn a_reload_or_a_rollback_tells_of_the_tickets_that_it_ends() -> Outcome {
    let library = walking(all_rules);
    in_each_tier(&library, ORDERS, |stage| {
        stage.log_stale_tickets();
        let (_, _, older) = stage.start_walk();
        let snapshot = stage.world.snapshot();
        let (_, _, newer) = stage.start_walk();
        stage.world.rollback(&snapshot)?;
        assert!(stage.world.is_live(older) && !stage.world.is_live(newer));
        assert_eq!(stage.tick_and_log(), ["Pawn.Walk is stale: RolledBack"]);

        stage.world.reload(&compile(&library, ORDERS, FAST)?)?;
        assert!(stage.tick_and_log().is_empty());
        stage.world.reload(&compile(&library, &ORDERS.replace("leash", "rope"), FAST)?)?;
        assert_eq!(stage.tick_and_log(), ["Pawn.Walk is stale: Reloaded"]);
        Ok(())
    })
}

#[test]
fn a_target_that_a_reload_removes_is_lost() -> Outcome {
    let library = walking(all_rules);
    in_each_tier(&library, ORDERS, |stage| {
        stage.log_stale_tickets();
        stage.start_walk();
        stage.world.reload(&compile(&library, &ORDERS.replace("Unit", "Troop"), FAST)?)?;
        assert_eq!(stage.tick_and_log(), ["lost after ", "Pawn.Walk is stale: Reloaded"]);
        Ok(())
    })
}

#[test]
fn a_wait_follows_the_hosts_new_declaration() -> Outcome {
    let [plain, ruled] =
        [walking(|node| node), walking(all_rules)].map(|library| compile(&library, PLAIN_ORDERS, FAST).unwrap());
    let losses = |stage: &mut Stage, program| -> Vec<String> {
        let changes = stage.world.reload(program).unwrap();
        changes.into_iter().filter(|change| change.is_loss).map(|change| change.message).collect()
    };
    let stage = &mut Stage { world: World::new(&plain), game: Game::default() };
    let (_, _, completed) = stage.start_walk();
    let (_, _, live) = stage.start_walk();
    stage.arrive(completed, "inn")?;
    assert!(losses(stage, &ruled).is_empty());
    stage.pass(live, "gate")?;
    assert_eq!(stage.tick_and_log(), ["inn", "gate"]);

    stage.pass(live, "well")?;
    stage.arrive(live, "home")?;
    let (_, unit, _) = stage.start_walk();
    stage.world.destroy(&mut stage.game, unit)?;
    let dropped =
        ["a firing is dropped, because its exit no longer repeats", "a wait is dropped, because its target is gone"];
    assert_eq!(losses(stage, &plain), dropped);
    assert_eq!(stage.tick_and_log(), ["home"]);
    assert!(stage.world.is_idle());
    Ok(())
}

#[test]
fn a_pack_keeps_the_rules_and_refuses_a_host_that_has_others() -> Outcome {
    let text = format!("(version: 1, {ORDERS})");
    let pack = bpvm::pack("a.ron", &mut [("a.ron", text)].as_slice(), &walking(all_rules), &Default::default())?;
    let refusal = Program::from_pack(&pack, &walking(|node| node.cancellable())).unwrap_err();
    assert_says(&refusal, "Place: String (cancellable)`; the graph needs");
    assert_says(&refusal, "(cancellable, restarts, repeats Progress, target_lost Died)");

    let world = World::new(&Program::from_pack(&pack, &walking(all_rules))?);
    let mut stage = Stage { world, game: Game::default() };
    let (_, unit, ticket) = stage.start_walk();
    stage.pass(ticket, "gate")?;
    stage.world.destroy(&mut stage.game, unit)?;
    assert_eq!(stage.tick_and_log(), ["passed gate", "lost after gate"]);
    Ok(())
}

#[test]
fn the_attribute_for_nodes_declares_the_same_rules() {
    #[bpvm::node(class = "Pawn", outputs(Place), cancellable, restarts, repeats(Progress), target_lost = "Died")]
    fn walk(#[state] _game: &mut Game, _walk: Ticket<Exit<Walk, String>>, _pawn: Object) {}

    let mut library = library();
    library.class("Pawn", "Actor");
    library.register::<walk>();
    assert_eq!(library.externs(), walking(all_rules).externs());
}

#[test]
fn rules_that_make_no_sense_are_mistakes_in_the_library() {
    let mistake = |library: Library<Game>| compile(&library, "", FAST).unwrap_err();
    assert_says(
        mistake(walking(|node| node.repeats(["Step"]))),
        "`Pawn.Walk` is declared wrongly: `repeats` names `Step`",
    );
    assert_says(mistake(walking(|node| node.target_lost("Arrived"))), "`Arrived`, which it has already");
    let mut free = library();
    free.latent("Sleep", [], |_: Ticket| ()).target_lost("Died");
    assert_says(mistake(free), "only a method has a target");
    let mut instant = library();
    instant.action("Blink", [], || ()).cancellable();
    assert_says(mistake(instant), "only a latent node may");
}

#[test]
fn a_tests_wait_is_pending_until_it_ends_however_often_it_fires() -> Outcome {
    let text = r#"(version: 1, blueprints: {"Unit": (parent: "Pawn", graph: {
        "test":  (node: "CustomEvent Test", then: "walk"),
        "stop":  (node: "CustomEvent Stop", then: "walk.Cancel"),
        "walk":  (node: "Walk", exec: {"Arrived": "check"}),
        "check": (node: "Assert", wires: {"Condition": "walk.Place == 'home'"}),
    })})"#;
    for tier in TIERS {
        let mut options = bpvm::Options::default();
        (options.optimise, options.audited) = (tier.optimise, true);
        let program = bpvm::compile("a.ron", &mut [("a.ron", text)].as_slice(), &walking(all_rules), &options)?.program;
        let mut stage = Stage { world: World::new(&program), game: Game::default() };
        stage.world.start_audit();
        let unit = stage.spawn("Unit");
        stage.world.as_test(Some(unit), |world| world.call_by_name(&mut stage.game, unit, "Test", &[]))?;
        stage.pass(stage.newest(), "gate")?;
        stage.tick();
        assert_eq!(stage.world.missed_asserts().len(), 1);
        stage.call(unit, "Stop", &[])?;
        assert!(stage.world.missed_asserts().is_empty());
    }
    Ok(())
}
