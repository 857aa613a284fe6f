//! Latent host nodes and their tickets.

use bpvm::{Cx, Error, Exit, Object, Ticket, World};

use crate::api::{Game, Outcome, in_each_tier, library, main_with};

const ASKING: &str = r#"
    "begin": (node: "Event BeginPlay", then: "ask"),
    "again": (node: "CustomEvent Again", then: "ask"),
    "ask":   (node: "Ask", exec: {"Completed": "log"}),
    "log":   (node: "Log", wires: {"Text": "Self + ' heard ' + ask + ' in frame ' + GetFrameCount()"}),"#;

#[test]
fn graphs_go_on_in_the_frame_after_their_tickets_are_completed() -> Outcome {
    in_each_tier(&library(), &main_with(ASKING), |stage| {
        let first = stage.spawn("Main");
        stage.spawn("Main");
        stage.call(first, "Again", &[])?;
        assert_eq!(stage.game.tickets.len(), 2, "entering a node that waits does nothing");
        stage.tick();
        assert!(!stage.world.is_idle());
        stage.world.complete(stage.game.tickets[1], "no".to_owned())?;
        assert!(stage.log().is_empty());
        stage.tick();
        stage.world.complete(stage.game.tickets[0], "yes".to_owned())?;
        stage.tick();
        assert_eq!(stage.log(), ["Main_1 heard no in frame 2", "Main_0 heard yes in frame 3"]);
        assert!(stage.world.is_idle());
        Ok(())
    })
}

#[test]
fn a_ticket_is_good_once_and_only_in_its_world_while_its_actor_lives() -> Outcome {
    in_each_tier(&library(), &main_with(ASKING), |stage| {
        let [main, doomed, late, _still_waiting] = [(); 4].map(|()| stage.spawn("Main"));
        let tickets = stage.game.tickets.clone();
        let mut other = World::new(stage.world.program());
        other.spawn(&mut Game::default(), "Main")?;
        assert_eq!(other.complete(tickets[0], String::new()), Err(Error::Foreign));

        stage.world.complete(tickets[0], "once".to_owned())?;
        assert_eq!(stage.world.complete(tickets[0], "twice".to_owned()), Err(Error::StaleTicket));
        stage.world.destroy(&mut stage.game, doomed)?;
        assert_eq!(stage.world.complete(tickets[1], String::new()), Err(Error::StaleTicket));
        stage.world.complete(tickets[2], "unheard".to_owned())?;
        stage.world.destroy(&mut stage.game, late)?;
        stage.tick();
        assert_eq!(stage.log(), ["Main_0 heard once in frame 1"]);

        stage.call(main, "Again", &[])?;
        assert_eq!(stage.world.complete(tickets[0], String::new()), Err(Error::StaleTicket));
        stage.world.complete(stage.game.tickets[4], "never taken".to_owned())?;
        Ok(())
    })
}

#[test]
fn a_node_may_complete_its_own_ticket_and_choose_an_exec_output() -> Outcome {
    bpvm::data! { enum Walk { Arrived, Blocked } }
    let mut library = library();
    library
        .latent("Walk", ["Far"], |cx: &mut Cx<Game>, done: Ticket<Exit<Walk, (i32, String)>>, far: i32| {
            cx.complete(done, Exit(if far < 3 { Walk::Arrived } else { Walk::Blocked }, (far + 1, "wall".to_owned())))
        })
        .outputs(["Next", "By"]);
    let graph = r#"
        "begin": (node: "Event BeginPlay", then: "walk"),
        "walk":  (node: "Walk", wires: {"Far": "walk.Next"}, exec: {"Arrived": "walk", "Blocked": "log"}),
        "log":   (node: "Log", wires: {"Text": "walk.By + ' in frame ' + GetFrameCount()"}),"#;
    in_each_tier(&library, &main_with(graph), |stage| {
        stage.spawn("Main");
        (0..6).for_each(|_| stage.tick());
        assert_eq!(stage.log(), ["wall in frame 4"]);
        Ok(())
    })
}

#[test]
fn a_latent_node_that_fails_does_not_wait() -> Outcome {
    let mut library = library();
    library.latent("Refuse", [], |game: &mut Game, ticket: Ticket<String>| {
        game.tickets.push(ticket);
        Err::<(), _>("not now")
    });
    let graph = r#""begin": (node: "Event BeginPlay", then: "refuse"), "refuse": (node: "Refuse")"#;
    in_each_tier(&library, &main_with(graph), |stage| {
        stage.spawn("Main");
        assert_eq!(stage.output(), ["error: not now"]);
        assert!(stage.world.is_idle());
        assert_eq!(stage.world.complete(stage.game.tickets[0], String::new()), Err(Error::StaleTicket));
        Ok(())
    })
}

#[test]
fn a_latent_method_ends_when_its_target_dies_even_after_a_restore() -> Outcome {
    let mut library = library();
    library.class("Pawn", "Actor");
    library.latent("Pawn.Walk", [], |game: &mut Game, done: Ticket<String>, _: Object| game.tickets.push(done));
    let fields = r#"blueprints: {"Unit": (parent: "Pawn"), "Boss": (graph: {
        "order": (node: "CustomEvent Order", params: ["Who: Unit"], then: "walk"),
        "walk":  (node: "Pawn.Walk", wires: {"Target": "order.Who"}, then: "log"),
        "log":   (node: "Log", wires: {"Text": "walk"}),
    })}"#;
    in_each_tier(&library, fields, |stage| {
        let [boss, other_boss, first, second] = ["Boss", "Boss", "Unit", "Unit"].map(|class| stage.spawn(class));
        stage.call(boss, "Order", &[first.into()])?;
        stage.call(other_boss, "Order", &[first.into()])?;
        stage.world = World::restore(stage.world.program(), &stage.world.save())?;
        stage.world.destroy(&mut stage.game, first)?;
        assert!(stage.world.is_idle());
        assert_eq!(stage.world.complete(stage.game.tickets[0], String::new()), Err(Error::StaleTicket));

        // The node can be entered again. A ticket that was completed in time goes on, though the target dies next.
        stage.call(boss, "Order", &[second.into()])?;
        stage.world.complete(stage.game.tickets[2], "arrived".to_owned())?;
        stage.world.destroy(&mut stage.game, second)?;
        stage.tick();
        assert_eq!(stage.log(), ["arrived"]);
        Ok(())
    })
}

#[test]
fn a_ticket_that_a_tick_completes_goes_on_in_the_next_frame() -> Outcome {
    let mut library = library();
    library.latent("Now", [], |cx: &mut Cx<Game>, done: Ticket| cx.complete(done, ()));
    let graph = r#"
        "tick": (node: "Event Tick", then: "now"),
        "now":  (node: "Now", then: "log"),
        "log":  (node: "Log", wires: {"Text": "GetFrameCount()"}),"#;
    in_each_tier(&library, &main_with(graph), |stage| {
        stage.spawn("Main");
        (0..2).for_each(|_| stage.tick());
        assert_eq!(stage.log(), ["2"]);
        Ok(())
    })
}
