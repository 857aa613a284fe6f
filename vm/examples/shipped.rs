//! A game that carries no compiler. It depends on `bpvm-vm` alone, and runs the pack that its argument names.

use bpvm_vm::{Host, Library, Program, World};

#[derive(Default)]
struct Game {
    sounds: Vec<String>,
}

impl Host for Game {
    type State<'a> = Game;
}

fn play() -> Result<(), Box<dyn std::error::Error>> {
    let mut library = Library::<Game>::new();
    library.action("PlaySound", ["Name"], |game: &mut Game, name: String| game.sounds.push(name));

    let pack = std::fs::read(std::env::args_os().nth(1).ok_or("name a pack of bell.ron")?)?;
    let program = Program::from_pack(&pack, &library)?;

    let (mut game, mut world) = (Game::default(), World::new(&program));
    world.on_output(|output| println!("graph: {output}"));
    world.spawn(&mut game, "Bell")?;
    for _ in 0..120 {
        world.tick(&mut game, 1.0 / 60.0)?;
    }
    println!("host: played {}", game.sounds.join(", "));
    Ok(())
}

fn main() {
    if let Err(error) = play() {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}
