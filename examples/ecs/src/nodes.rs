//! The nodes and hooks through which graphs reach the ECS. A system lends them its own queries, for one call at a time.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bpvm::{Class, Error, Exit, Host, Library, Subject, Ticket, Vector2D};

use crate::systems::{Body, Walk, distance};

#[derive(SystemParam)]
pub struct Ecs<'w, 's> {
    bodies: Query<'w, 's, &'static Body>,
    commands: Commands<'w, 's>,
}

pub type Game = Ecs<'static, 'static>;

impl Host for Game {
    type State<'a> = Ecs<'a, 'a>;
}

bpvm::data! {
    /// An entity, as graphs hold it. The default, 0, is no entity's bits.
    pub struct EntityId(u64);
}

impl Ecs<'_, '_> {
    fn entity(&mut self, id: EntityId) -> Result<EntityCommands<'_>, Error> {
        Ok(self.commands.entity(Entity::try_from_bits(id.0).ok_or(Error::Gone)?))
    }
}

pub fn library() -> Library<Game> {
    let mut library = Library::<Game>::new();
    library.class("Creature", "Actor");
    library.variable::<EntityId>("Creature.Entity");
    library.variable::<Vector2D>("Creature.Position");
    library.variable::<f64>("Creature.Speed = 1");
    library
        .action("FindNearest", ["Kind: Class<Creature>", "To"], |ecs: &Ecs, kind: Class, to: Vector2D| {
            let candidates = ecs.bodies.iter().filter(|body| body.class == kind);
            let nearest = candidates.min_by(|a, b| distance(a.position, to).total_cmp(&distance(b.position, to)));
            Exit(nearest.is_some(), nearest.map(|body| body.actor))
        })
        .outputs(["Found: Creature"]);
    library.latent("WalkTo", ["Entity", "Goal"], |ecs: &mut Ecs, arrived: Ticket, id: EntityId, goal: Vector2D| {
        ecs.entity(id).map(|mut entity| _ = entity.try_insert(Walk { goal, arrived }))
    });
    library
}

/// Gives each new creature an entity, whoever spawns it.
pub fn attach(ecs: &mut Ecs, creature: &mut Subject<Game>) -> Result<(), Error> {
    let (position, speed) = (creature.get("Position")?, creature.get("Speed")?);
    let entity = ecs.commands.spawn(Body { actor: creature.object(), class: creature.class(), position, speed });
    creature.set("Entity", EntityId(entity.id().to_bits()))
}

pub fn detach(ecs: &mut Ecs, creature: &Subject<Game>) -> Result<(), Error> {
    ecs.entity(creature.get("Entity")?).map(|mut entity| entity.try_despawn())
}
