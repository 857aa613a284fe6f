//! Whack-a-mole in a terminal: type a hole's number, and Enter.

use std::{env, io, sync::mpsc, thread, time::Duration};

use bpvm::{Library, World};

const FRAME: Duration = Duration::from_millis(20);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut library = Library::<()>::new();
    library.action("DrawHoles", ["Full"], |full: i32| {
        println!("{}", [1, 2, 3].map(|hole| if hole == full { "(oo)" } else { "(__)" }).join(" "));
    });

    let path = env::args().nth(1).ok_or("name arcade.ron, or a pack of it")?;
    let program = bpvm::compile_file(path, &library)?;
    let whack = program.event::<i32>("Arcade", "Whack")?;

    let (sender, typed) = mpsc::channel();
    thread::spawn(move || io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));

    let mut world = World::new(&program);
    world.on_output(|output| println!("{output}"));
    let arcade = world.spawn(&mut (), "Arcade")?;
    while !world.quit_requested() {
        // Waiting for a line also sets the pace.
        if let Ok(line) = typed.recv_timeout(FRAME) {
            world.call(&mut (), arcade, whack, line.trim().parse().unwrap_or(0))?;
        }
        world.tick(&mut (), FRAME.as_secs_f64())?;
    }
    Ok(())
}
