//! Systems of `bevy_ecs` that drive graph actors: the ECS owns the bodies and moves them, and graphs decide where to.

mod nodes;
mod systems;

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use bevy_platform::cell::SyncCell;
use bpvm::Vector2D;

use self::systems::{Body, Mind, Scripts, Story};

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
    let mut ecs = World::new();
    ecs.insert_resource(Scripts { world: SyncCell::new(bpvm::World::new(&program)), actors: Default::default() });
    ecs.init_resource::<Story>();
    let mut schedule = Schedule::new(Update);
    schedule.add_systems((systems::attach, systems::think, systems::walk, systems::detach).chain());
    ecs.add_schedule(schedule);
    for (class, x, y, speed) in [("Wolf", 0.0, 0.0, 5.0), ("Sheep", 6.0, 8.0, 1.0), ("Sheep", -20.0, 0.0, 1.0)] {
        ecs.spawn((Mind(class), Body { position: Vector2D::new(x, y), speed }));
    }
    Ok(ecs)
}

fn run(ecs: &mut World, seconds: u32) {
    for _ in 0..seconds * systems::FRAMES_PER_SECOND {
        ecs.run_schedule(Update);
        ecs.clear_trackers();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
    fn despawning_an_entity_in_mid_walk_ends_its_actor() -> Result {
        let mut ecs = meadow()?;
        run(&mut ecs, 1);
        let (wolf, _) = ecs.query::<(Entity, &Mind)>().iter(&ecs).find(|(_, mind)| mind.0 == "Wolf").unwrap();
        ecs.despawn(wolf);
        run(&mut ecs, 10);
        assert_eq!(ecs.resource::<Story>().0, ["Wolf_0 is gone"]);
        assert_eq!(actors(&mut ecs), 2);
        Ok(())
    }
}
