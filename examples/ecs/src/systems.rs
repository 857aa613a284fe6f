//! The components, and the systems that run the graphs and move their bodies.

use bevy_ecs::prelude::*;
use bevy_platform::cell::SyncCell;
use bpvm::{Class, Object, Output, Ticket, Variable, Vector2D};

use crate::nodes::{Ecs, Game};

pub const FRAMES_PER_SECOND: u32 = 60;
const FRAME: f64 = 1.0 / FRAMES_PER_SECOND as f64;

#[derive(Resource)]
pub struct Scripts {
    /// A world of graphs is `Send`, and the cell makes it the `Sync` that a resource must be.
    pub world: SyncCell<bpvm::World<Game>>,
    pub position: Variable<Vector2D>,
}

/// What the graphs have printed.
#[derive(Resource, Default)]
pub struct Story(pub Vec<String>);

#[derive(Component)]
pub struct Body {
    pub actor: Object,
    pub class: Class,
    pub position: Vector2D,
    pub speed: f64,
}

#[derive(Component)]
pub struct Walk {
    pub goal: Vector2D,
    pub arrived: Ticket,
}

pub fn open_level(mut scripts: ResMut<Scripts>, ecs: Ecs) {
    scripts.world.get().spawn(&mut { ecs }, "Meadow").expect("the graphs have this level");
}

pub fn think(mut scripts: ResMut<Scripts>, mut story: ResMut<Story>, ecs: Ecs) -> Result {
    let scripts = scripts.world.get();
    scripts.tick(&mut { ecs }, FRAME)?;
    for output in scripts.take_output() {
        match output {
            Output::Fault(report) => return Err(report.into()),
            other => story.0.push(other.to_string()),
        }
    }
    Ok(())
}

pub fn walk(
    mut scripts: ResMut<Scripts>,
    mut walkers: Query<(Entity, &mut Body, &Walk)>,
    mut commands: Commands,
) -> Result {
    let Scripts { world, position } = &mut *scripts;
    for (entity, mut body, &Walk { goal, arrived }) in &mut walkers {
        let (Vector2D { x, y }, share) = (body.position, body.speed * FRAME / distance(body.position, goal));
        if share < 1.0 {
            body.position = Vector2D::new(x + (goal.x - x) * share, y + (goal.y - y) * share);
        } else {
            body.position = goal;
            commands.entity(entity).remove::<Walk>();
            world.get().complete(arrived, ())?;
        }
    }
    let (actors, positions): (Vec<_>, Vec<_>) = walkers.iter().map(|(_, body, _)| (body.actor, body.position)).unzip();
    Ok(world.get().set_many(&mut actors.into(), *position, &positions)?)
}

pub fn distance(a: Vector2D, b: Vector2D) -> f64 {
    (a.x - b.x).hypot(a.y - b.y)
}
