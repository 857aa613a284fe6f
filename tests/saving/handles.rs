//! The handles and tickets that a host keeps, and the host's own handles in a world.

use bpvm::{Error, Exit, Object, Ticket, Value, World};

use crate::saving::{Entity, Game, Outcome, Stage, Walk, compile, compile_with, listed, options};
use crate::support::tiers::{FAST, PLAIN, TIERS};

const GRAPH: &str = r#"(version: 1, structs: {"Link": ["To: Entity"]}, blueprints: {"Main": (
    variables: ["Seen: Set<Actor>", "Last: Actor", "Body: Entity", "Links: Array<Link>", "Names: Map<Entity, String>"],
    graph: {
        "begin":  (node: "Event BeginPlay", then: "ask"),
        "ask":    (node: "Ask", then: "told"),
        "told":   (node: "PrintString", wires: {"InString": "Self + ' heard ' + ask"}),
        "go":     (node: "CustomEvent Go", then: "walk"),
        "walk":   (node: "Walk", exec: {"Arrived": "there", "Blocked": "stuck"}),
        "there":  (node: "PrintString", wires: {"InString": "'arrived at ' + walk"}),
        "stuck":  (node: "PrintString", wires: {"InString": "'blocked by ' + walk"}),
        "meet":   (node: "CustomEvent Meet", then: "spawn"),
        "spawn":  (node: "Spawn Actor", then: "last"),
        "last":   (node: "Set Last", wires: {"Value": "spawn"}, then: "add"),
        "add":    (node: "SetAdd", wires: {"Set": "Seen", "Item": "Last"}, then: "end"),
        "end":    (node: "DestroyActor", wires: {"Target": "Last"}),
        "forget": (node: "CustomEvent Forget", then: "remove"),
        "remove": (node: "SetRemove", wires: {"Set": "Seen", "Item": "Last"}, then: "left"),
        "left":   (node: "PrintString", wires: {"InString": "remove + ' ' + Seen"}),
        "link":   (node: "CustomEvent Tie", then: "links"),
        "links":  (node: "Set Links", wires: {"Value": "[Link(Body), Link(EntityOf(2)), Link()]"}, then: "names"),
        "names":  (node: "Set Names", wires: {"Value": "MakeMap(Body, 'own', EntityOf(2), 'other')"}),
        "show":   (node: "CustomEvent Show", then: "say"),
        "say":    (node: "PrintString", wires: {"InString": "Links + ' ' + Names + ' ' + Names[Body]"}),
    },
)})"#;

#[test]
fn handles_and_tickets_are_valid_whether_kept_or_stored() -> Outcome {
    for (tier, is_stored) in TIERS.into_iter().flat_map(|tier| [(tier, false), (tier, true)]) {
        let mut first = Stage::new(&compile(GRAPH, tier));
        let [waiting, answered, dead] = [(); 3].map(|()| first.spawn("Main"));
        first.world.complete(first.game.questions[1], "early".to_owned())?;
        first.world.destroy(&mut first.game, dead)?;
        let mut kept: (Vec<Object>, Vec<Ticket<String>>) =
            (vec![waiting, answered, dead], first.game.questions.clone());
        if is_stored {
            kept = postcard::from_bytes(&postcard::to_allocvec(&kept)?)?;
        }
        let (mut stage, (objects, tickets)) = (first.restored(), kept);
        drop(first);

        let newcomer = stage.spawn("Main");
        assert_eq!(objects.iter().map(|&object| stage.world.is_alive(object)).collect::<Vec<_>>(), [true, true, false]);
        assert_eq!(stage.world.actors("Main")?, [objects[0], objects[1], newcomer]);
        assert_eq!(stage.world.complete(tickets[1], String::new()), Err(Error::StaleTicket));
        assert_eq!(stage.world.complete(tickets[2], String::new()), Err(Error::StaleTicket));
        stage.world.complete(stage.game.questions[3], "anew".to_owned())?;
        stage.world.complete(tickets[0], "late".to_owned())?;
        assert_eq!(stage.run(1), ["Main_0 heard late", "Main_1 heard early", "Main_3 heard anew"]);
    }
    Ok(())
}

#[test]
fn a_ticket_that_is_read_back_as_another_type_is_refused_and_stays_open() -> Outcome {
    let (mut stage, main) = Stage::with_main(GRAPH, FAST);
    stage.call(main, "Go");
    let (ask, walk) = (postcard::to_allocvec(&stage.game.questions[0])?, postcard::to_allocvec(&stage.game.walks[0])?);
    let mismatch = |message: &str| Err(Error::Mismatch(message.to_owned()));

    let empty: Ticket = postcard::from_bytes(&ask)?;
    assert_eq!(stage.world.complete(empty, ()), mismatch("`Ask` gives `String`, not the host's `()`"));
    let numbered: Ticket<(f64, String)> = postcard::from_bytes(&walk)?;
    assert_eq!(
        stage.world.complete(numbered, (1.5, String::new())),
        mismatch("`Walk` has the exits `(Arrived, Blocked)`, not the host's `()`")
    );

    stage.world.complete(stage.game.questions[0], "at last".to_owned())?;
    stage.world.complete(stage.game.walks[0], Exit(Walk::Arrived, "home".to_owned()))?;
    assert_eq!(stage.run(1), ["Main_0 heard at last", "arrived at home"]);
    Ok(())
}

#[test]
fn a_world_still_refuses_the_handles_of_another_after_a_reload_and_a_rollback() -> Outcome {
    let (mut stage, _) = Stage::with_main(GRAPH, FAST);
    let (other, stranger) = Stage::with_main(GRAPH, FAST);
    stage.world.reload(&compile(GRAPH, PLAIN))?;
    stage.world.rollback(&stage.world.snapshot())?;
    assert_eq!(stage.world.class_of(stranger), Err(Error::Foreign));
    assert_eq!(stage.world.complete(other.game.questions[0], String::new()), Err(Error::Foreign));
    Ok(())
}

#[test]
fn dead_handles_stay_distinct_keys() {
    for tier in TIERS {
        let (mut stage, main) = Stage::with_main(GRAPH, tier);
        (0..2).for_each(|_| _ = stage.call(main, "Meet"));
        let mut stage = stage.restored();
        assert_eq!(stage.call(main, "Forget"), ["true [None]"]);
        assert_eq!(stage.call(main, "Forget"), ["false [None]"]);
        stage.call(main, "Meet");
        assert_eq!(stage.restored().call(main, "Forget"), ["true [None]"]);
    }
}

#[test]
fn a_host_maps_its_own_handles_wherever_they_are() -> Outcome {
    for tier in TIERS {
        let (mut stage, main) = Stage::with_main(GRAPH, tier);
        stage.world.set(main, "Body", Entity(1))?;
        stage.call(main, "Tie");
        let map = |ty: &str, bits: u64| if ty == "Entity" && bits != 0 { bits + 100 } else { bits };
        let mut options = options(false);
        options.map_handle = Some(&map);
        let (mut stage, changes) = Stage::open(stage.world.program(), &stage.world.save(), options)?;
        assert!(changes.is_empty());
        assert_eq!(stage.world.get::<Value>(main, "Body")?, Value::Handle(101));
        assert_eq!(
            stage.call(main, "Show"),
            ["[(To=Entity#101), (To=Entity#102), (To=Entity#0)] {Entity#101: own, Entity#102: other} own"]
        );
    }
    Ok(())
}

#[test]
fn keys_that_the_host_maps_to_one_are_a_loss() -> Outcome {
    let (mut stage, main) = Stage::with_main(GRAPH, FAST);
    stage.world.set(main, "Body", Entity(1))?;
    stage.call(main, "Tie");
    let mut options = options(false);
    options.map_handle = Some(&|_, _| 7);
    let refusal = World::restore_with(stage.world.program(), &stage.world.save(), options).unwrap_err();
    assert!(matches!(&refusal, Error::WouldLose(changes) if listed(changes).len() == 1), "{refusal}");
    Ok(())
}

#[test]
fn a_completed_ticket_keeps_its_exit_when_the_host_reorders_them() -> Outcome {
    bpvm::data! { enum Reordered { Blocked, Lost, Arrived } }
    let mut library = bpvm::Library::<Game>::new();
    library.pure("EntityOf", ["Number"], |number: i32| Entity(number as u64));
    library.latent("Ask", [], |_: Ticket<String>| ());
    library.latent("Walk", [], |_: Ticket<Exit<Reordered, String>>| ());
    for tier in TIERS {
        let (mut stage, main) = Stage::with_main(GRAPH, tier);
        stage.call(main, "Go");
        stage.world.complete(stage.game.walks[0], Exit(Walk::Blocked, "a wall".to_owned()))?;
        assert_eq!(stage.restored_in(&compile_with(&library, GRAPH, tier)).run(1), ["blocked by a wall"]);
    }
    Ok(())
}
