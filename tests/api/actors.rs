//! A host's part in components, transforms and levels.

use std::collections::BTreeMap;

use bpvm::{Error, Object, Transform, Vector, World};

use crate::api::{Game, Outcome, compile, library};
use crate::support::tiers::TIERS;

const SHIP: &str = r#"blueprints: {
    "Ship": (components: {"Hull": (class: "Lamp", defaults: {"Asset": "'hull'"})}, graph: {
        "begin": (node: "Event BeginPlay", then: "log"),
        "log":   (node: "Log", values: {"Text": "ship"}),
        "gone":  (node: "Event Destroyed", then: "last"),
        "last":  (node: "Log", values: {"Text": "sunk"}),
    }),
    "Lamp": (parent: "Mesh", graph: {
        "begin": (node: "Event BeginPlay", then: "on"),
        "on":    (node: "Log", wires: {"Text": "Asset + ' on ' + GetOwner()"}),
        "end":   (node: "Event EndPlay", then: "off"),
        "off":   (node: "Log", wires: {"Text": "Asset + ' off'"}),
    }),
},
levels: {"Port": (actors: {
    "Ferry": (class: "Ship"),
    "Flag":  (class: "Actor", wires: {"Location": "Vector(0, 0, 9)"}, attach_to: "Ferry"),
})}"#;

fn worlds() -> impl Iterator<Item = World<Game>> {
    let mut library = library();
    library.class("Mesh", "Component");
    library.variable::<String>("Mesh.Asset");
    library.standard("Actor.SetActorTransform");
    library.standard("Actor.OnDestroyed");
    TIERS.iter().map(move |&tier| World::new(&compile(&library, SHIP, tier).unwrap()))
}

#[test]
fn a_host_spawns_and_destroys_as_a_graph_does() -> Outcome {
    for mut world in worlds() {
        let game = &mut Game::default();
        let ship = world.spawn(game, "Ship")?;
        let mast = world.add_component(game, ship, "Lamp", &[("Asset", "mast".into())])?;
        let bow = world.add_component(game, ship, "Lamp", &[("Asset", "bow".into())])?;
        let hull: Object = world.get(ship, "Hull")?;
        assert_eq!(world.components(ship)?, [hull, mast, bow]);
        assert_eq!(world.class_of(hull)?, "Lamp");
        world.bind(ship, "Actor.OnDestroyed", |game: &mut Game, _: Object| game.log.push("heard".to_owned()))?;
        world.destroy(game, mast)?;
        world.destroy(game, ship)?;
        let expected = [
            "hull on Ship_0",
            "ship",
            "mast on Ship_0",
            "bow on Ship_0",
            "mast off",
            "hull off",
            "bow off",
            "sunk",
            "heard",
        ];
        assert_eq!(game.log, expected);
        assert!(!world.is_alive(hull) && !world.is_alive(bow));
    }
    Ok(())
}

#[test]
fn a_component_needs_a_live_owner() -> Outcome {
    let mut world = worlds().next().unwrap();
    let game = &mut Game::default();
    let ship = world.spawn(game, "Ship")?;
    let hull = world.get(ship, "Hull")?;
    let refusals = [
        world.spawn(game, "Lamp"),
        world.construct("Lamp", &[]),
        world.add_component(game, ship, "Ship", &[]),
        world.add_component(game, hull, "Lamp", &[]),
    ];
    assert!(refusals.iter().all(|refusal| matches!(refusal, Err(Error::Mismatch(_)))), "{refusals:?}");
    world.destroy(game, ship)?;
    assert!(matches!(world.add_component(game, ship, "Lamp", &[]), Err(Error::Gone)));
    Ok(())
}

#[test]
fn a_host_opens_a_level_and_moves_its_actors() -> Outcome {
    for mut world in worlds() {
        let game = &mut Game::default();
        let port = world.spawn(game, "Port")?;
        let placed: BTreeMap<String, Object> = world.get(port, "PlacedActors")?;
        let place = world.program().function::<Transform, ()>("Actor", "Actor.SetActorTransform")?;
        world.call(
            game,
            placed["Ferry"],
            place,
            Transform { location: Vector::new(4.0, 0.0, 0.0), ..Transform::default() },
        )?;
        assert_eq!(world.get::<Vector>(placed["Flag"], "Actor.Location")?, Vector::new(4.0, 0.0, 9.0));
        world.destroy(game, port)?;
        assert_eq!(world.actors("Object")?, []);
    }
    Ok(())
}
