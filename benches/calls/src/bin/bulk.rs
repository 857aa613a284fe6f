//! Times reading and writing one variable of many actors in one call, beside a plain copy of the same values.
//!
//! The copy for actors in columns is a `memcpy`. That for actors in rows is a loop over a `Vec` of structs as large as they are.

use std::hint::black_box;
use std::time::Instant;

use bpvm::{Data, Library, ObjectList, Vector, World};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ACTORS: usize = 10_000;
const ROUNDS: usize = 1000;

/// A `Bird` ticks in lanes, and so is stored in columns. A `Rock` is stored in rows.
const GRAPH: &str = r#"(version: 1, blueprints: {
    "Bird": (variables: ["At: Vector", "Speed: Float"], graph: {
        "tick": (node: "Event Tick", then: "fly"),
        "fly":  (node: "Set At", wires: {"Value": "At + Vector(Speed, 0, 0)"}),
    }),
    "Rock": (variables: ["At: Vector", "Speed: Float"]),
})"#;

fn main() -> Result<()> {
    println!(
        "{:<24}{:>10}{:>12}{:>14}{:>14}",
        "ns for each actor", "copy", "in one call", "list changed", "one by one"
    );
    compare::<f64, 0>("columns, Float", "Bird", "Speed", 1.5)?;
    compare::<Vector, 0>("columns, Vector", "Bird", "At", Vector::new(1.0, 2.0, 3.0))?;
    compare::<f64, 5>("rows, Float", "Rock", "Speed", 1.5)?;
    compare::<Vector, 3>("rows, Vector", "Rock", "At", Vector::new(1.0, 2.0, 3.0))
}

/// `OTHERS` is how many slots lie between two values in the plain copy.
fn compare<T, const OTHERS: usize>(name: &str, class: &str, variable: &str, value: T) -> Result<()>
where
    T: for<'a> Data<Lent<'a> = T> + Copy + PartialEq,
{
    let program = bpvm::compile_str("bulk.ron", GRAPH, &Library::<()>::new())?;
    let variable = program.variable::<T>(class, variable)?;
    let mut world = World::new(&program);
    let mut actors = ObjectList::default();
    for _ in 0..ACTORS {
        actors.push(world.spawn(&mut (), class)?);
    }
    let mut plain = vec![(value, [0_u64; OTHERS]); ACTORS];
    let mut values = vec![value; ACTORS];

    let writes = [
        best(|| {
            black_box(&mut plain).iter_mut().zip(&values).for_each(|(row, &value)| row.0 = value);
            Ok(())
        })?,
        best(|| world.set_many(&mut actors, variable, &values))?,
        best(|| world.set_many(changed(&mut actors), variable, &values))?,
        best(|| actors.iter().zip(&values).try_for_each(|(&actor, &value)| world.set(actor, variable, value)))?,
    ];
    let reads = [
        best(|| {
            black_box(&mut values).iter_mut().zip(&plain).for_each(|(value, row)| *value = row.0);
            Ok(())
        })?,
        best(|| world.get_many(&mut actors, variable, &mut values))?,
        best(|| world.get_many(changed(&mut actors), variable, &mut values))?,
        best(|| {
            actors
                .iter()
                .zip(&mut values)
                .try_for_each(|(&actor, value)| world.get(actor, variable).map(|got| *value = got))
        })?,
    ];
    if values != vec![value; ACTORS] {
        return Err(format!("{name}: what was read is not what was written").into());
    }
    for (verb, [copy, many, changed, each]) in [("read", reads), ("write", writes)] {
        println!("{:<24}{copy:>10.2}{many:>12.2}{changed:>14.2}{each:>14.2}", format!("{verb} {name}"));
    }
    Ok(())
}

/// Makes the list find its actors again, as any death in the world does.
fn changed(actors: &mut ObjectList) -> &mut ObjectList {
    actors.truncate(ACTORS);
    actors
}

/// The nanoseconds for each actor, in the quickest round.
fn best(mut round: impl FnMut() -> std::result::Result<(), bpvm::Error>) -> Result<f64> {
    let mut seconds = f64::INFINITY;
    for _ in 0..ROUNDS {
        let start = Instant::now();
        round()?;
        seconds = seconds.min(start.elapsed().as_secs_f64());
    }
    Ok(seconds * 1e9 / ACTORS as f64)
}
