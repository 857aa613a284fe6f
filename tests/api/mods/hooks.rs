//! A host's hooks and typed handles, as mods come and go.

use super::Session;
use crate::api::{Outcome, assert_says};
use crate::support::tiers::TIERS;

const GAME: &str = r#"(version: 1, exports: ["Monster"], blueprints: {
    "Arena": (),
    "Monster": (variables: ["Health: Int = 10"]),
})"#;

fn swarm(name: &str) -> String {
    format!(
        r#"(version: 1, mod: "{name}", blueprints: {{
            "Nest": (graph: {{"begin": (node: "Event BeginPlay", then: "spawn"), "spawn": (node: "Spawn Bat")}}),
            "Bat": (parent: "Monster", variables: ["Wings: Int = 2"]),
        }})"#
    )
}

#[test]
fn hooks_and_handles_follow_a_mod_while_another_is_unloaded() -> Outcome {
    for tier in TIERS {
        let mut session = Session::of(GAME, tier);
        let health = session.game.variable::<i32>("Monster", "Health")?;
        session.world.on_spawn("Monster", move |speaker, monster| {
            speaker.0.push(format!("+{}", monster.class()));
            monster.set(health, 7)
        })?;
        session.world.on_destroy("Monster", |speaker, monster| speaker.0.push(format!("-{}", monster.class())))?;
        session.start(&swarm("caves"));
        session.start(&swarm("attics"));
        let Session { world, speaker, .. } = &mut session;
        let (gone, kept) = (world.program().class("caves::Bat")?, world.program().class("attics::Bat")?);
        let wings = world.program().variable::<i32>(kept, "Wings")?;

        world.unload_mod(speaker, "caves")?;
        world.tick(speaker, 1.0)?;
        assert_eq!(speaker.0, ["+caves::Bat", "+attics::Bat", "-caves::Bat"]);
        let bat = world.actors(kept)?[0];
        assert_eq!((world.get(bat, health)?, world.get(bat, wings)?), (7, 2));
        assert_says(world.spawn(speaker, gone).unwrap_err(), "there is no class `caves::Bat`");
    }
    Ok(())
}
