//! Requests that a world refuses. Each gives an error and changes nothing.

use bpvm::{Error, Object, Value, World};

use crate::api::{Game, Outcome, compile, in_each_tier, library};
use crate::support::tiers::FAST;

const ZOO: &str = r#"interfaces: {"Tame": {}}, blueprints: {
    "Rock": (),
    "Note": (parent: "Object"),
    "Cat": (variables: ["Lives: Int = 9", "Friend: Cat"], dispatchers: {"OnFed": ["Grams: Int"]}, graph: {
        "greet": (node: "CustomEvent Greet", params: ["Word: String", "Other: Cat"], then: "log"),
        "log":   (node: "Log", wires: {"Text": "greet.Word + greet.Other"}),
    }),
}"#;

fn unknown<T>(message: &str) -> Result<T, Error> {
    Err(Error::Unknown(message.to_owned()))
}

fn mismatch<T>(message: &str) -> Result<T, Error> {
    Err(Error::Mismatch(message.to_owned()))
}

#[test]
fn wrong_names() -> Outcome {
    in_each_tier(&library(), ZOO, |stage| {
        let (cat, program) = (stage.spawn("Cat"), stage.world.program().clone());
        assert_eq!(stage.world.spawn(&mut stage.game, "Dog"), unknown("there is no class `Dog`"));
        assert_eq!(stage.world.actors("Dog"), unknown("there is no class `Dog`"));
        assert_eq!(program.event::<()>("Rock", "Greet"), unknown("`Rock` has no event or function `Greet`"));
        assert_eq!(stage.call(cat, "Bark", &[]), unknown("`Cat` has no event or function `Bark`"));
        assert_eq!(program.variable::<i32>("Cat", "Legs"), unknown("`Cat` has no variable `Legs`"));
        assert_eq!(stage.world.get::<Value>(cat, "OnFed"), unknown("`Cat` has no variable `OnFed`"));
        assert_eq!(stage.world.bind(cat, "Lives", |_, ()| ()), unknown("`Cat` has no dispatcher `Lives`"));
        let refused = stage.world.spawn_with(&mut stage.game, "Cat", &[("Lives", 1.into()), ("Legs", 4.into())]);
        assert_eq!(refused, unknown("`Cat` has no variable `Legs`"));
        assert_eq!(stage.world.actors("Cat")?, [cat]);
        Ok(())
    })
}

#[test]
fn wrong_types() -> Outcome {
    in_each_tier(&library(), ZOO, |stage| {
        let (cat, program) = (stage.spawn("Cat"), stage.world.program().clone());
        assert_eq!(
            program.event::<&str>("Cat", "Greet"),
            mismatch("`Greet` takes `(String, Cat)`, not the host's `String`")
        );
        assert_eq!(
            program.function::<(&str, Object), i32>("Cat", "Greet"),
            mismatch("`Greet` gives `()`, not the host's `Int`")
        );
        assert_eq!(stage.world.set(cat, "Lives", 1.5), mismatch("`Lives` is `Int`, not the host's `Float`"));
        assert_eq!(
            stage.world.bind(cat, "OnFed", |_, _: bool| ()),
            mismatch("`OnFed` takes `Int`, not the host's `Bool`")
        );
        assert_eq!(stage.call(cat, "Greet", &[]), mismatch("`Greet` takes 2 arguments, not 0"));
        assert_eq!(
            stage.call(cat, "Greet", &["hi".into(), 1.into()]),
            mismatch("`Other`: the value is not of type `Cat`")
        );
        assert_eq!(stage.world.get(cat, "Lives"), Ok(9));
        Ok(())
    })
}

#[test]
fn wrong_classes() -> Outcome {
    in_each_tier(&library(), ZOO, |stage| {
        let (cat, rock) = (stage.spawn("Cat"), stage.spawn("Rock"));
        let (crate::api::Stage { world, game }, no_cat) = (stage, "the object's class is `Rock`, which is no `Cat`");
        let greet = world.program().event::<(&str, Object)>("Cat", "Greet")?;
        assert_eq!(world.call(game, rock, greet, ("hi", cat)), mismatch(no_cat));
        assert_eq!(world.call(game, cat, greet, ("hi", rock)), mismatch(&format!("`Other`: {no_cat}")));
        assert_eq!(world.get(rock, world.program().variable::<i32>("Cat", "Lives")?), mismatch(no_cat));
        assert_eq!(
            world.set(cat, "Friend", rock),
            mismatch("`Friend`: the object's class is `Rock`, which is no `Cat`")
        );
        assert_eq!(world.spawn(game, "Note"), mismatch("cannot spawn `Note`: that takes an actor"));
        assert_eq!(world.spawn(game, "Tame"), mismatch("cannot spawn `Tame`: that takes an actor"));
        assert_eq!(
            world.construct("Cat", &[]),
            mismatch("cannot construct `Cat`: that takes a class that is no actor")
        );
        assert!(game.log.is_empty());
        Ok(())
    })
}

#[test]
fn stale_and_foreign_objects() -> Outcome {
    in_each_tier(&library(), ZOO, |stage| {
        let foreign = World::new(stage.world.program()).spawn(&mut Game::default(), "Cat")?;
        let stale = stage.spawn("Cat");
        stage.world.destroy(&mut stage.game, stale)?;
        let cat = stage.spawn("Cat");
        let crate::api::Stage { world, game } = stage;
        let greet = world.program().event::<(&str, Object)>("Cat", "Greet")?;
        for (object, error) in [(stale, Error::Gone), (foreign, Error::Foreign)] {
            let refusals = [
                world.call(game, object, greet, ("hi", cat)).err(),
                world.call_by_name(game, object, "Greet", &[]).err(),
                world.get::<i32>(object, "Lives").err(),
                world.set(object, "Lives", 1).err(),
                world.bind(object, "OnFed", |_, _: i32| ()).err(),
                world.root(object).err(),
                world.class_of(object).err(),
                world.destroy(game, object).err(),
            ];
            assert_eq!(refusals.to_vec(), vec![Some(error); 8]);
            assert!(!world.is_alive(object));
        }
        assert_eq!(world.call(game, cat, greet, ("hi ", foreign)), Err(Error::Foreign));
        world.call(game, cat, greet, ("hi ", stale))?;
        assert_eq!(game.log, ["hi None"]);
        Ok(())
    })
}

#[test]
fn handles_of_another_program_go_by_their_names() -> Outcome {
    let other = compile(&library(), ZOO, FAST)?;
    let (tick, lives) = (other.event::<f64>("Cat", "Tick")?, other.variable::<i32>("Cat", "Lives")?);
    in_each_tier(&library(), ZOO, |stage| {
        let cat = stage.spawn("Cat");
        assert_eq!(stage.world.call(&mut stage.game, cat, tick, 0.1), Ok(()));
        stage.world.set(cat, lives, 4)?;
        assert_eq!(stage.world.get(cat, "Lives"), Ok(4));
        Ok(())
    })
}

#[test]
fn frames_of_no_real_length() -> Outcome {
    in_each_tier(&library(), ZOO, |crate::api::Stage { world, game }| {
        world.tick(game, 0.0)?;
        world.tick(game, f64::MAX)?;
        for seconds in [-1e-9, f64::NAN, f64::INFINITY, f64::MAX] {
            assert!(matches!(world.tick(game, seconds), Err(Error::FrameLength(_))), "{seconds}");
        }
        assert_eq!((world.frame(), world.time()), (2, f64::MAX));
        Ok(())
    })
}
