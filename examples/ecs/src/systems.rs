//! The components, and the systems that keep one actor for each entity with a mind.

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_platform::cell::SyncCell;
use bpvm::{Object, Output, Ticket, Vector2D};

use crate::nodes::{Ecs, EntityId};

pub const FRAMES_PER_SECOND: u32 = 60;
const FRAME: f64 = 1.0 / FRAMES_PER_SECOND as f64;

#[derive(Resource)]
pub struct Scripts {
    /// A world of graphs is `Send`, and the cell makes it the `Sync` that a resource must be.
    pub world: SyncCell<bpvm::World<Ecs<'static, 'static>>>,
    pub actors: EntityHashMap<Object>,
}

/// What the graphs have printed.
#[derive(Resource, Default)]
pub struct Story(pub Vec<String>);

#[derive(Component)]
pub struct Body {
    pub position: Vector2D,
    pub speed: f64,
}

/// The blueprint that drives an entity.
#[derive(Component)]
pub struct Mind(pub &'static str);

#[derive(Component)]
pub struct Walk {
    pub goal: Vector2D,
    pub arrived: Ticket,
}

pub fn attach(mut scripts: ResMut<Scripts>, new: Query<(Entity, &Mind), Added<Mind>>, ecs: Ecs) -> Result {
    let (Scripts { world, actors }, mut ecs) = (&mut *scripts, ecs);
    for (entity, mind) in new {
        let actor = world.get().spawn_with(&mut ecs, mind.0, &[("Entity", EntityId::from(entity).into())])?;
        actors.insert(entity, actor);
    }
    Ok(())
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
    walkers: Query<(Entity, &mut Body, &Walk)>,
    mut commands: Commands,
) -> Result {
    for (entity, mut body, &Walk { goal, arrived }) in walkers {
        let (Vector2D { x, y }, share) = (body.position, body.speed * FRAME / distance(body.position, goal));
        if share < 1.0 {
            body.position = Vector2D::new(x + (goal.x - x) * share, y + (goal.y - y) * share);
        } else {
            body.position = goal;
            commands.entity(entity).remove::<Walk>();
            scripts.world.get().complete(arrived, ())?;
        }
    }
    Ok(())
}

pub fn detach(mut scripts: ResMut<Scripts>, mut gone: RemovedComponents<Mind>, ecs: Ecs) -> Result {
    let (Scripts { world, actors }, mut ecs) = (&mut *scripts, ecs);
    for actor in gone.read().filter_map(|entity| actors.remove(&entity)) {
        world.get().destroy(&mut ecs, actor)?;
    }
    Ok(())
}

pub fn distance(a: Vector2D, b: Vector2D) -> f64 {
    (a.x - b.x).hypot(a.y - b.y)
}
