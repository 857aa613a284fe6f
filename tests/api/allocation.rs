//! Calls between a host and its graphs allocate nothing.

use bpvm::{Object, Vector};

use crate::api::{Game, Outcome, in_each_tier, library};

#[test]
fn a_call_in_either_direction_allocates_nothing() -> Outcome {
    let mut library = library();
    library.action("Weigh", ["Label", "At", "Who"], |game: &mut Game, label: &str, at: Vector, _: Object| {
        game.score += label.len() as i32;
        at.x + at.z
    });
    let file = r#"blueprints: {"Main": (
        variables: ["Total: Float"],
        dispatchers: {"OnWeighed": ["Weight: Float"]},
        functions: {"Visit": (inputs: ["At: Vector", "Extra: Int"], outputs: ["Total: Float"], graph: {
            "entry": (node: "Entry", then: "weigh"),
            "weigh": (node: "Weigh", wires: {"Label": "'abc'", "At": "At", "Who": "Self"}, then: "tell"),
            "tell":  (node: "Call OnWeighed", wires: {"Weight": "weigh"}, then: "done"),
            "done":  (node: "Return", wires: {"Total": "Total + weigh + Extra"}),
        })},
    )}"#;
    in_each_tier(&library, file, |stage| {
        let main = stage.spawn("Main");
        let crate::api::Stage { world, game } = stage;
        let visit = world.program().function::<(Vector, i32), f64>("Main", "Visit")?;
        let total = world.program().variable::<f64>("Main", "Total")?;
        world.bind(main, "OnWeighed", |game, weight: f64| game.score += weight as i32)?;
        if world.program().compiled_natively().is_some() {
            // Compiling allocates, so it must be over.
            (0..100).try_for_each(|_| world.call(game, main, visit, Default::default()).map(drop))?;
            game.score = 0;
        }
        let counted = allocation_counter::measure(|| {
            for _ in 0..100 {
                let sum = world.call(game, main, visit, (Vector::new(1.0, 2.0, 3.0), 1)).unwrap();
                world.set(main, total, sum).unwrap();
            }
            assert_eq!(world.get(main, total), Ok(500.0));
        });
        assert_eq!((counted.count_total, game.score), (0, 700));
        assert_eq!(allocation_counter::measure(|| drop(std::hint::black_box(Box::new(1)))).count_total, 1);
        Ok(())
    })
}
