//! Well-behaved mods in a running world.

use bpvm::{Error, Library, Mod, Options, Program, Restore, Value, World};

use super::{BATS, GAME, Session, evil, library};
use crate::support::tiers::FAST;

#[test]
fn a_mod_inherits_overrides_calls_and_waits() {
    for mut session in Session::in_each_tier() {
        session.tick(2);
        session.start(BATS);
        session.fight();
        session.tick(4);
        // The override has no `Parent` call, so the bat keeps its health, but the game's state machine has seen the event.
        assert_eq!(session.output(), ["bats 60 3 7", "eek-grr-42 4 Hit 3", "fought", "woke after round 3"]);

        let bat = session.world.actors("bats::Bat").unwrap()[0];
        assert_eq!(session.world.actors("Monster").unwrap(), [bat]);
        session.world.bind(bat, "OnCry", |speaker, (): ()| speaker.0.push("cried".to_owned())).unwrap();
        session.world.call_by_name(&mut session.speaker, bat, "Hurt", &[1.into()]).unwrap();
        assert_eq!(session.speaker.0, ["cried"]);
        let said = session.world.call_by_name(&mut session.speaker, bat, "Use", &[]).unwrap();
        assert_eq!(said, [Value::from("flap at 5.0")]);
    }
}

#[test]
fn two_mods_may_use_one_name() {
    for mut session in Session::in_each_tier() {
        session.start(BATS);
        session.start(&BATS.replace("\"bats\"", "\"more-bats\"").replace("eek", "ook"));
        session.output();
        session.fight();
        assert_eq!(session.output(), ["eek-grr-42 4 Hit 3", "ook-grr-42 4 Hit 6", "fought"]);
        let bats = session.compile(BATS);
        let again = session.world.load_mod(&mut session.speaker, bats);
        assert!(again.unwrap_err().to_string().ends_with("a mod of that name is loaded already"));
    }
}

#[test]
fn unloading_takes_all_of_one_mod_and_nothing_else() {
    for mut session in Session::in_each_tier() {
        let first = session.start(BATS);
        let second = session.start(&BATS.replace("\"bats\"", "\"owls\"").replace("eek", "hoot"));
        session.fight();
        session.output();
        session.world.unload_mod(&mut session.speaker, "bats").unwrap();
        assert!(!session.world.is_alive(first) && session.world.is_alive(second));
        assert_eq!(session.world.actors("Monster").unwrap(), session.world.actors("owls::Bat").unwrap());
        session.tick(4);
        assert_eq!(session.output(), ["bats leave", "woke after round 1"]);
        assert_eq!(session.world.mods().len(), 1);
        let again = session.world.unload_mod(&mut session.speaker, "bats");
        assert_eq!(again, Err(Error::Unknown("there is no mod `bats`".to_owned())));
    }
}

#[test]
fn a_save_needs_its_mods() {
    for mut session in Session::in_each_tier() {
        let bats = session.compile(BATS);
        session.load(bats.clone());
        session.fight();
        session.tick(1);
        session.output();
        let save = session.world.save();

        let Err(Error::WouldLose(losses)) = World::restore(&session.game, &save) else { panic!("it was restored") };
        assert!(losses.iter().any(|loss| loss.to_string() == "`bats`: the mod is not loaded, so all of it is dropped"));
        let mut options = Restore::default();
        options.allow_loss = true;
        let (bare, _) = World::restore_with(&session.game, &save, options).unwrap();
        assert_eq!(bare.get::<i32>(session.arena, "Score"), Ok(3));
        assert_eq!(bare.actors("Monster"), Ok(vec![]));

        let before = session.world.mods();
        session.world = World::restore(&session.game.with_mods([bats]).unwrap(), &save).unwrap();
        assert_eq!(session.world.save(), save);
        assert_eq!(session.world.mods()[0].objects, before[0].objects);
        session.tick(3);
        assert_eq!(session.output(), ["woke after round 1"]);
    }
}

#[test]
fn a_reload_of_the_game_or_the_mod_keeps_the_other() {
    for mut session in Session::in_each_tier() {
        session.start(BATS);
        session.tick(1);
        let edited = GAME.replace("\"grr\"", "\"roar\"").replace("\"Boss\": (", "\"Aardvark\": (), \"Boss\": (");
        let edited = session.tier.compile_str(&edited, &library()).unwrap();
        assert_eq!(session.world.reload(&edited), Ok(vec![]));
        assert_eq!(
            session.world.reload_mod(session.compile(&BATS.replace("woke", "rose").replace("\"rose\"", "\"woke\""))),
            Ok(vec![])
        );
        session.fight();
        session.tick(3);
        assert_eq!(session.output(), ["bats 60 3 7", "eek-roar-42 4 Hit 3", "fought", "rose after round 1"]);

        let unfit = session.tier.compile_str(&GAME.replace("\"Double\", ", ""), &library()).unwrap();
        let refusal = session.world.reload(&unfit).unwrap_err().to_string();
        assert!(
            refusal.starts_with("the mod `bats` cannot be loaded: the game does not export `Double`, at node `say`"),
            "{refusal}"
        );
    }
}

#[test]
fn a_packed_mod_loads_into_a_packed_game_with_no_compiler() {
    let options = Options::default();
    let game = bpvm::pack("game.ron", &mut [("game.ron", GAME)].as_slice(), &library(), &options).unwrap();
    let game = Program::from_pack(&game, &library()).unwrap();
    let bats = BATS.replace("mod: \"bats\",", "mod: \"bats\", imports: [\"game.ron\"],");
    let files = [("bats.ron", &*bats), ("game.ron", game.exports().unwrap())];
    let pack = bpvm::pack("bats.ron", &mut files.as_slice(), &Library::<()>::new(), &options).unwrap();

    let mut session = Session::of(GAME, FAST);
    session.world = World::new(&game);
    session.arena = session.world.spawn(&mut session.speaker, "Arena").unwrap();
    session.load(Mod::from_pack(&pack).unwrap());
    session.fight();
    assert_eq!(session.output(), ["bats 60 3 7", "eek-grr-42 4 Hit 3", "fought"]);
    assert!(matches!(Program::from_pack(&pack, &library()), Err(Error::BadMod(_))));
}

#[test]
fn timers_and_later_calls_may_name_the_games_events() {
    let text = evil(
        "Event BeginPlay",
        r#""go":    (node: "Spawn Monster", then: "later"),
           "later": (node: "CallLater Monster.Hurt", values: {"Damage": 4, "Delay": 0.5}, wires: {"Target": "go"}, then: "timer"),
           "trade": (node: "CreateEvent Arena.Trade", wires: {"Target": "arena"}),
           "timer": (node: "SetTimerByEvent", values: {"Time": 1.0, "Looping": true}, wires: {"Event": "trade"}),"#,
    );
    for mut session in Session::in_each_tier() {
        session.start(&text);
        session.world = World::restore(session.world.program(), &session.world.save()).unwrap();
        session.tick(3);
        let monster = session.world.actors("Monster").unwrap()[0];
        let swords = session.get("Swords");
        assert!(swords >= 2);
        session.world.unload_mod(&mut session.speaker, "evil").unwrap();
        session.tick(3);
        assert_eq!((session.world.get::<i32>(monster, "Health"), session.get("Swords")), (Ok(6), swords));
        assert_eq!(session.output(), [""; 0]);
    }
}

#[test]
fn a_mod_may_be_a_level() {
    let text =
        r#"(version: 1, mod: "den", levels: {"Den": (actors: {"Rat": (class: "Monster", values: {"Health": 2})})})"#;
    for mut session in Session::in_each_tier() {
        session.start(text);
        let rat = session.world.actors("Monster").unwrap()[0];
        assert_eq!(session.world.get::<i32>(rat, "Health"), Ok(2));
        session.world.unload_mod(&mut session.speaker, "den").unwrap();
        assert!(!session.world.is_alive(rat));
        assert_eq!(session.output(), [""; 0]);
    }
}
