//! Tables and the details of declarations, as a host meets them.

use bpvm::{Error, Library, Options, Program, World};

use super::Outcome;

const SHOP: &str = r#"(
    version: 1,
    structs: {"Item": ["Price: Int", "Note: String", "Tags: Array<Name>"]},
    tables: {"Items": (row: "Item", file: "data/items.csv")},
    functions: {"Count": (pure: true, inputs: ["Tags: Array<Name>"], outputs: ["Count: Int"], graph: {
        "entry": (node: "Entry", then: "done"),
        "done":  (node: "Return", wires: {"Count": "Length(Tags)"}),
    })},
    blueprints: {"Shop": (graph: {
        "tick": (node: "Event Tick", then: "say"),
        "say":  (node: "PrintString", wires: {"InString": "Items['Sword'].Price * Count(Items['Sword'].Tags)"}),
    })},
)"#;

fn shop(rows: &str) -> Program {
    let table = format!("Name,Price,Note,Tags\n{rows}");
    let files = [("shop.ron", SHOP), ("data/items.csv", &table)];
    bpvm::compile("shop.ron", &mut files.as_slice(), &Library::<()>::new(), &Options::default()).unwrap().program
}

fn price(world: &mut World) -> String {
    world.tick(&mut (), 1.0).unwrap();
    world.take_output()[0].to_string()
}

#[test]
fn a_large_table_is_neither_saved_nor_copied_by_a_read() -> Outcome {
    let others: String = (0..10_000).map(|row| format!("Item{row},{row},note {row},tag\n")).collect();
    let mut worlds = ["", &others].map(|others| World::new(&shop(&format!("{others}Sword,120,,sharp"))));
    for world in &mut worlds {
        world.spawn(&mut (), "Shop")?;
        assert_eq!(price(world), "120");
    }
    let [small, large] = worlds;
    assert_eq!(small.save(), large.save());
    assert!(large.memory_used() > small.memory_used() + 500_000);

    let mut settings = bpvm::Settings::default();
    settings.max_memory = large.memory_used() + 100_000;
    let mut tight = World::with_settings(large.program(), settings);
    tight.spawn(&mut (), "Shop")?;
    assert_eq!(price(&mut tight), "120");
    Ok(())
}

#[test]
fn a_reload_and_a_restore_read_the_new_rows() -> Outcome {
    let mut world = World::new(&shop("Sword,120,,sharp"));
    world.spawn(&mut (), "Shop")?;
    let save = world.save();
    let edited = shop("Axe,1\nSword,99,,sharp");
    assert_eq!(world.reload(&edited)?, []);
    assert_eq!(price(&mut world), "99");
    assert_eq!(price(&mut World::restore(&edited, &save)?), "99");
    Ok(())
}

const FOES: &str = r#"(
    version: 1,
    structs: {"Item": ["Price: Int"]},
    details: {"Item.Price": (min: 0)},
    blueprints: {
        "Foe": (abstract: true, help: "Fights.", variables: ["Health: Float = 5", "Rage: Int"], details: {
            "Health": (read_only: true, private: true, category: "Combat | Stats", help: "At the start.", min: 1, max: 9.5),
        }),
        "Ogre": (parent: "Foe"),
    },
)"#;

#[test]
fn a_pack_keeps_the_details_for_an_editor() -> Outcome {
    let library = Library::<()>::new();
    let pack = bpvm::pack("foes.ron", &mut [("foes.ron", FOES)].as_slice(), &library, &Options::default())?;
    let program = Program::from_pack(&pack, &library)?;
    assert!(program.all_details().iter().map(|details| &details.name).eq(["Foe", "Foe.Health", "Item.Price"]));
    let health = program.details("Ogre.Health").unwrap();
    assert_eq!(health.category, ["Combat", "Stats"]);
    assert_eq!((&*health.help, health.min, health.max), ("At the start.", Some(1.0), Some(9.5)));
    assert!(health.is_private && health.is_read_only && !health.is_abstract);
    assert!(program.details("Foe").unwrap().is_abstract);
    assert_eq!((program.details("Ogre"), program.details("Foe.Rage")), (None, None));
    Ok(())
}

#[test]
fn a_host_sets_any_variable_but_spawns_no_abstract_class() -> Outcome {
    let mut world = World::new(&bpvm::compile_str("foes.ron", FOES, &Library::<()>::new())?);
    let refusal = Error::Mismatch("`Foe` is abstract, so it has no instances of its own".to_owned());
    assert_eq!(world.spawn(&mut (), "Foe"), Err(refusal));
    let ogre = world.spawn_with(&mut (), "Ogre", &[("Health", 7.0.into())])?;
    assert_eq!(world.get::<f64>(ogre, "Health")?, 7.0);
    Ok(())
}
