//! One variable of many objects, read and written in one call.

use bpvm::{Error, Object, ObjectList, Vector, World};

use crate::api::{Game, Outcome, Stage, assert_says, compile, in_each_tier, library};
use crate::support::tiers::FAST;

/// A `Bird` has a `Tick` that runs in lanes, so an optimised program stores it in columns. A `Rock` is stored in rows.
const FLOCK: &str = r#"blueprints: {
    "Bird": (variables: ["Tag: String", "At: Vector", "Speed: Float = 1"], graph: {
        "tick": (node: "Event Tick", then: "fly"),
        "fly":  (node: "Set At", wires: {"Value": "At + Vector(Speed, 0, 0)"}),
    }),
    "Crow": (parent: "Bird", variables: ["Caws: Int"]),
    "Rock": (variables: ["Tag: String", "At: Vector", "Speed: Float = 1"]),
    "Flint": (parent: "Rock", variables: ["Sparks: Int"]),
}"#;

/// Several blocks' worth, with a few of the subclass in between, and some lanes that have been used again.
fn crowd(stage: &mut Stage, [class, subclass]: [&str; 2]) -> Result<Vec<Object>, Error> {
    let mut all: Vec<_> = (0..400).map(|index| stage.spawn(if index % 150 < 3 { subclass } else { class })).collect();
    for index in [200, 100, 7] {
        stage.world.destroy(&mut stage.game, all.remove(index))?;
    }
    all.extend([stage.spawn(class), stage.spawn(class)]);
    Ok(all)
}

#[test]
fn many_agree_with_one_by_one_in_rows_and_in_columns() -> Outcome {
    let optimised = compile(&library(), FLOCK, FAST)?;
    assert!(optimised.explain_lanes().all(|(_, lanes)| lanes.is_ok()) && optimised.explain_lanes().count() == 2);
    for classes @ [class, _] in [["Bird", "Crow"], ["Rock", "Flint"]] {
        in_each_tier(&library(), FLOCK, |stage| {
            let mut list = ObjectList::from(crowd(stage, classes)?);
            let at = stage.world.program().variable::<Vector>(class, "At")?;
            let tag = stage.world.program().variable::<String>(class, "Tag")?;
            let places: Vec<_> = (0..399).map(f64::from).map(|x| Vector::new(x, -x, x * 2.0)).collect();
            let tags: Vec<_> = (0..399).map(|index| format!("#{index}")).collect();
            stage.world.set_many(&mut list, at, &places)?;
            stage.world.set_many(&mut list, tag, &tags)?;
            assert!(list.iter().map(|&one| stage.world.get(one, at).unwrap()).eq(places));
            assert!(list.iter().all(|&one| stage.world.get(one, "Speed") == Ok(1.0)));

            stage.tick();
            let (mut read_places, mut read_tags) = (vec![Vector::default()], Vec::new());
            stage.world.get_many(&mut list, at, &mut read_places)?;
            stage.world.get_many(&mut list, tag, &mut read_tags)?;
            assert_eq!(read_places[1].x, if class == "Bird" { 2.0 } else { 1.0 });
            assert!(list.iter().map(|&one| stage.world.get(one, at).unwrap()).eq(read_places));
            assert_eq!(read_tags, tags);
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn a_list_notices_deaths_edits_rollbacks_and_other_worlds() -> Outcome {
    in_each_tier(&library(), FLOCK, |Stage { world, game }| {
        let speed = world.program().variable::<f64>("Bird", "Speed")?;
        let mut list: ObjectList = (0..3).map(|_| world.spawn(game, "Bird").unwrap()).collect();
        let mut speeds = Vec::new();
        world.set_many(&mut list, speed, &[2.0, 3.0, 4.0])?;
        let snapshot = world.snapshot();

        world.destroy(game, list[1])?;
        world.spawn(game, "Bird")?;
        assert_eq!(world.set_many(&mut list, speed, &[0.0; 3]), Err(Error::Gone));
        assert_eq!(world.get(list[0], speed)?, 2.0);

        world.rollback(&snapshot)?;
        world.get_many(&mut list, speed, &mut speeds)?;
        assert_eq!(speeds, [2.0, 3.0, 4.0]);
        assert_eq!(
            World::<Game>::new(world.program()).get_many(&mut list.clone(), speed, &mut speeds),
            Err(Error::Foreign)
        );
        assert!(speeds.is_empty());

        // What the host has set keeps its value when the default changes.
        world.reload(&compile(&library(), &FLOCK.replace("= 1\"", "= 9\", \"Age: Int\""), FAST)?)?;
        world.get_many(&mut list, speed, &mut speeds)?;
        assert_eq!(speeds, [2.0, 3.0, 4.0]);
        list.swap_remove(0);
        world.get_many(&mut list, speed, &mut speeds)?;
        assert_eq!(speeds, [4.0, 3.0]);

        assert_says(world.set_many(&mut list, speed, &[1.0]).unwrap_err(), "there are 1 values for 2 objects");
        list.push(world.spawn(game, "Rock")?);
        assert_says(world.get_many(&mut list, speed, &mut speeds).unwrap_err(), "`Rock`, which is no `Bird`");
        Ok(())
    })
}
