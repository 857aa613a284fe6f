//! The smallest useful host: `cargo run --example host`.

use bpvm::{Host, Library, Ticket, Vector, World};

#[derive(Default)]
struct Game {
    sounds: Vec<String>,
    walks: Vec<(Vector, Ticket)>,
}

impl Host for Game {
    type State<'a> = Game;
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut library = Library::<Game>::new();
    library.event::<Vector>("HeardNoise", ["Place"]);
    library.pure("SoundsPlayed", [], |game: &Game| game.sounds.len() as i32);
    library.action("PlaySound", ["Name"], |game: &mut Game, name: String| game.sounds.push(name));
    library.latent("MoveTo", ["Goal"], |game: &mut Game, done: Ticket, goal: Vector| game.walks.push((goal, done)));

    let program = bpvm::compile_str("guard.ron", include_str!("guard.ron"), &library)?;
    let heard_noise = program.event::<Vector>("Guard", "HeardNoise")?;

    let (mut game, mut world) = (Game::default(), World::new(&program));
    world.on_output(|output| println!("graph: {output}"));
    let guard = world.spawn(&mut game, "Guard")?;
    world.call(&mut game, guard, heard_noise, Vector::new(3.0, 4.0, 0.0))?;
    for (goal, done) in game.walks.drain(..) {
        println!("host: the guard walks to {}, {}", goal.x, goal.y);
        world.complete(done, ())?;
    }
    Ok(world.tick(&mut game, 1.0 / 60.0)?)
}
