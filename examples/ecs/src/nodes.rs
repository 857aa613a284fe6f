//! The nodes through which graphs reach the ECS. A system lends them its own queries, for one call at a time.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bpvm::{Host, Library, Ticket, Vector2D};

use crate::systems::{Body, Mind, Walk, distance};

#[derive(SystemParam)]
pub struct Ecs<'w, 's> {
    bodies: Query<'w, 's, (Entity, &'static Body, &'static Mind)>,
    commands: Commands<'w, 's>,
}

impl Host for Ecs<'static, 'static> {
    type State<'a> = Ecs<'a, 'a>;
}

bpvm::data! {
    /// An entity, as graphs hold it. The default, 0, is no entity's bits.
    #[derive(Clone, Copy, Default)]
    pub struct EntityId(u64);

    enum Search { Found, NotFound }
}

impl From<Entity> for EntityId {
    fn from(entity: Entity) -> Self {
        Self(entity.to_bits())
    }
}

impl Ecs<'_, '_> {
    fn find(&self, id: EntityId) -> std::result::Result<(Entity, Vector2D), &'static str> {
        let found = Entity::try_from_bits(id.0).and_then(|entity| self.bodies.get(entity).ok());
        found.map(|(entity, body, _)| (entity, body.position)).ok_or("the entity has no body")
    }
}

pub fn library() -> Library<Ecs<'static, 'static>> {
    let mut library = Library::<Ecs>::new();
    library.class("Creature", "Actor");
    library.variable::<EntityId>("Creature.Entity");

    library.pure("PositionOf", ["Entity"], |ecs: &Ecs, id: EntityId| ecs.find(id).map(|(_, position)| position));
    library
        .action("FindNearest", ["Kind", "To"], |ecs: &Ecs, kind: &str, to: Vector2D| {
            let candidates = ecs.bodies.iter().filter(|(_, _, mind)| mind.0 == kind);
            match candidates
                .min_by(|(_, a, _), (_, b, _)| distance(a.position, to).total_cmp(&distance(b.position, to)))
            {
                Some((entity, ..)) => bpvm::Exit(Search::Found, entity.into()),
                None => bpvm::Exit(Search::NotFound, EntityId::default()),
            }
        })
        .outputs(["Entity"]);
    library.latent("WalkTo", ["Entity", "Goal"], |ecs: &mut Ecs, arrived: Ticket, id: EntityId, goal: Vector2D| {
        ecs.find(id).map(|(entity, _)| _ = ecs.commands.entity(entity).try_insert(Walk { goal, arrived }))
    });
    library.action("Despawn", ["Entity"], |ecs: &mut Ecs, id: EntityId| {
        ecs.find(id).map(|(entity, _)| ecs.commands.entity(entity).try_despawn())
    });
    library
}
