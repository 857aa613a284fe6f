//! Mods whose bytecode no compiler wrote. They can do no more than a graph could.

use bpvm::{Library, Mod, Options};
use bpvm_vm::bytecode::{Code, Op, Operand, Symbol};
use bpvm_vm::pack::Pack;

use super::{BATS, GAME, Session, evil};
use crate::support::tiers::FAST;

fn code_of(session: &Session, text: &str) -> Code {
    let text = text.replacen("version: 1,", "version: 1, imports: [\"game.ron\"],", 1);
    let files = [("mod.ron", &*text), ("game.ron", session.game.exports().unwrap())];
    let pack = bpvm::pack("mod.ron", &mut files.as_slice(), &Library::<()>::new(), &Options::default()).unwrap();
    Pack::open(&pack).unwrap().code().unwrap().1
}

#[test]
fn a_forged_delegate_cannot_name_a_hidden_function() {
    let nodes = r#""trade": (node: "CreateEvent Arena.Trade", wires: {"Target": "arena"}),
                   "go":    (node: "SetTimerByEvent", values: {"Time": 0.5}, wires: {"Event": "trade"}),"#;
    let mut session = Session::of(GAME, FAST);
    let (cheat, _) = session.game.code().methods.iter().find(|(_, method)| method.name == "Cheat").unwrap();
    let mut code = code_of(&session, &evil("Event BeginPlay", nodes));
    for op in code.functions.items_mut().iter_mut().flat_map(|function| function.ops.items_mut()) {
        if let Op::Symbol { dst, symbol: Symbol::Method(_) } = *op {
            *op = Op::Move { dst: dst.into(), src: Operand::Constant(cheat.value()) };
        }
    }
    session.load(Mod::from_code(code).unwrap());
    session.tick(2);
    assert_eq!(session.output(), ["[evil] a mod may use only the delegates that it has made"]);
    assert_eq!(session.get("Gold"), 100);
}

#[test]
fn damaged_bytecode_is_refused_or_harmless() {
    let original = Session::of(GAME, FAST);
    let code = code_of(&original, BATS);
    let bytes = code.to_bytes();
    let mut random = fastrand::Rng::with_seed(1);
    let mut loaded = 0;
    for _ in 0..600 {
        let mut damaged = bytes.clone();
        let at = random.usize(..bytes.len());
        damaged[at] = if random.bool() { random.u8(..40) } else { damaged[at] ^ 1 };
        let read = Code::from_bytes(&damaged, code.files.items().to_vec());
        let Some(forged) = read.and_then(|code| Mod::from_code(code).ok()) else { continue };
        let mut session = Session {
            world: bpvm::World::new(&original.game),
            game: original.game.clone(),
            speaker: Default::default(),
            ..original
        };
        session.arena = session.world.spawn(&mut session.speaker, "Arena").unwrap();
        if session.world.load_mod(&mut session.speaker, forged).is_ok() {
            loaded += 1;
            session.fight();
            session.tick(3);
            assert_eq!(session.get("Gold") + session.get("Swords"), 100);
        }
    }
    assert!(loaded > 20);
}
