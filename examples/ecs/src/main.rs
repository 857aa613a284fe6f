//! Systems of `bevy_ecs` that drive graph actors: the ECS owns the bodies and moves them, and graphs decide where to.

mod nodes;
mod systems;

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use bevy_platform::cell::SyncCell;

use self::systems::{Scripts, Story};

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct Update;

fn main() -> Result {
    let mut ecs = meadow()?;
    run(&mut ecs, 30);
    ecs.resource::<Story>().0.iter().for_each(|line| println!("{line}"));
    Ok(())
}

fn meadow() -> Result<World> {
    let program = bpvm::compile_str("meadow.ron", include_str!("../graphs/meadow.ron"), &nodes::library())?;
    let mut scripts = bpvm::World::new(&program);
    scripts.on_spawn("Creature", nodes::attach)?;
    scripts.on_destroy("Creature", nodes::detach)?;
    let mut ecs = World::new();
    ecs.insert_resource(Scripts { world: SyncCell::new(scripts), position: program.variable("Creature", "Position")? });
    ecs.init_resource::<Story>();
    ecs.run_system_cached(systems::open_level)?;
    let mut schedule = Schedule::new(Update);
    schedule.add_systems((systems::think, systems::walk).chain());
    ecs.add_schedule(schedule);
    Ok(ecs)
}

fn run(ecs: &mut World, seconds: u32) {
    for _ in 0..seconds * systems::FRAMES_PER_SECOND {
        ecs.run_schedule(Update);
    }
}

#[cfg(test)]
mod tests {
    use bpvm::Vector2D;

    use super::*;
    use crate::{nodes::Ecs, systems::Body};

    fn actors(ecs: &mut World) -> usize {
        ecs.resource_mut::<Scripts>().world.get().actors("Creature").unwrap().len()
    }

    #[test]
    fn the_wolf_eats_both_sheep_and_goes_home() -> Result {
        let mut ecs = meadow()?;
        run(&mut ecs, 30);
        assert_eq!(ecs.resource::<Story>().0, ["Sheep_0 is gone", "Sheep_1 is gone", "Wolf_0 is home, after 2 meals"]);
        assert_eq!(ecs.query::<&Body>().single(&ecs)?.position, Vector2D::default());
        assert_eq!(actors(&mut ecs), 1);
        Ok(())
    }

    #[test]
    fn destroying_an_actor_in_mid_walk_despawns_its_entity() -> Result {
        let mut ecs = meadow()?;
        run(&mut ecs, 3);
        ecs.run_system_cached(|mut scripts: ResMut<Scripts>, ecs: Ecs| {
            let wolf = scripts.world.get().actors("Wolf").unwrap()[0];
            scripts.world.get().destroy(&mut { ecs }, wolf).unwrap();
        })?;
        run(&mut ecs, 10);
        assert_eq!(ecs.resource::<Story>().0, ["Wolf_0 is gone"]);
        assert_eq!((actors(&mut ecs), ecs.query::<&Body>().iter(&ecs).count()), (2, 2));
        Ok(())
    }
}
