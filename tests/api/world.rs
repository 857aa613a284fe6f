//! What a host can do to a world.

use std::sync::mpsc;

use bpvm::{Error, Library, Object, Output, Program, Settings, Value, World};

use crate::api::{Game, Outcome, assert_says, compile, in_each_tier, library, main_with, with_settings};
use crate::support::tiers::FAST;

const BANK: &str = r#"blueprints: {
    "Note": (parent: "Object", variables: ["Text: String", "Next: Note"]),
    "Bank": (
        variables: ["Gold: Int = 1"],
        dispatchers: {"OnPaid": ["Who: String", "Sum: Int"]},
        functions: {"Pay": (inputs: ["Who: String", "Sums: Array<Int>"], outputs: ["Left: Int", "Receipt: String"], graph: {
            "entry": (node: "Entry", then: "each"),
            "each":  (node: "ForEachLoop", wires: {"Array": "Sums"}, exec: {"LoopBody": "take", "Completed": "spoil"}),
            "take":  (node: "Decrement", wires: {"Value": "Gold", "Amount": "each.ArrayElement"}, then: "tell"),
            "tell":  (node: "Call OnPaid", wires: {"Who": "Who", "Sum": "each.ArrayElement"}),
            "spoil": (node: "ArrayAdd", wires: {"Array": "Sums", "Item": "0"}, then: "done"),
            "done":  (node: "Return", wires: {"Left": "Gold", "Receipt": "Who + Sums"}),
        })},
        graph: {
            "begin":   (node: "Event BeginPlay", then: "opened"),
            "opened":  (node: "Log", wires: {"Text": "'opens with ' + Gold"}),
            "end":     (node: "Event EndPlay", then: "closed"),
            "closed":  (node: "Call OnPaid", wires: {"Who": "'owner'", "Sum": "Gold"}),
            "watch":   (node: "CustomEvent Watch", then: "bind"),
            "bind":    (node: "Bind OnPaid", wires: {"Event": "paid.Delegate"}),
            "paid":    (node: "CustomEvent Paid", params: ["Who: String", "Sum: Int"], then: "log"),
            "log":     (node: "Log", values: {"Text": "graph"}),
            "forget":  (node: "CustomEvent Forget", then: "unbind"),
            "unbind":  (node: "UnbindAll OnPaid"),
            "sweep":   (node: "CustomEvent Sweep", then: "collect"),
            "collect": (node: "CollectGarbage"),
        },
    ),
}"#;

#[test]
fn a_host_spawns_calls_reads_writes_and_destroys() -> Outcome {
    in_each_tier(&library(), BANK, |stage| {
        let pay = stage.world.program().function::<(&str, Vec<i32>), (i32, String)>("Bank", "Pay")?;
        let gold = stage.world.program().variable::<i32>("Bank", "Gold")?;
        let bank = stage.world.spawn_with(&mut stage.game, "Bank", &[("Gold", 10.into())])?;
        assert_eq!(stage.log(), ["opens with 10"]);
        assert_eq!(stage.world.call(&mut stage.game, bank, pay, ("Ann", vec![1, 2]))?, (7, "Ann[1, 2, 0]".to_owned()));
        stage.world.set(bank, gold, 50)?;
        assert_eq!(stage.call(bank, "pay", &["Bo".into(), vec![5].into()])?, [45.into(), "Bo[5, 0]".into()]);
        assert_eq!((stage.world.get(bank, gold)?, stage.world.class_of(bank)?), (45, "Bank"));
        stage.world.destroy(&mut stage.game, bank)?;
        assert_eq!((stage.world.is_alive(bank), stage.world.actors("Actor")?), (false, Vec::new()));
        Ok(())
    })
}

#[test]
fn a_hosts_binding_takes_its_turn_among_those_of_graphs() -> Outcome {
    in_each_tier(&library(), BANK, |stage| {
        let bank = stage.spawn("Bank");
        let pay = |stage: &mut crate::api::Stage| {
            stage.log();
            stage.call(bank, "Pay", &["Ann".into(), vec![2].into()]).map(|_| stage.log())
        };
        let listener = |game: &mut Game, (who, sum): (String, i32)| game.log.push(format!("{who} {sum}"));
        let first = stage.world.bind(bank, "OnPaid", listener)?;
        stage.call(bank, "Watch", &[])?;
        stage.world.bind(bank, "OnPaid", |game, _: (Value, Value)| game.log.push("last".to_owned()))?;
        assert_eq!(pay(stage)?, ["Ann 2", "graph", "last"]);
        stage.world.unbind(first)?;
        stage.world.unbind(first)?;
        assert_eq!(pay(stage)?, ["graph", "last"]);
        stage.call(bank, "Forget", &[])?;
        assert!(pay(stage)?.is_empty());

        stage.world.bind(bank, "OnPaid", listener)?;
        stage.world.destroy(&mut stage.game, bank)?;
        assert_eq!(stage.log(), ["owner -5"]);
        assert_eq!(stage.world.unbind(first), Err(Error::Gone));
        Ok(())
    })
}

#[test]
fn closures_that_a_graph_has_unbound_do_not_pile_up() -> Outcome {
    in_each_tier(&library(), BANK, |stage| {
        let (bank, shared) = (stage.spawn("Bank"), std::sync::Arc::new(()));
        for _ in 0..1000 {
            let held = shared.clone();
            stage.world.bind(bank, "OnPaid", move |_, _: (String, i32)| drop(held.clone()))?;
            stage.call(bank, "Forget", &[])?;
        }
        assert!(std::sync::Arc::strong_count(&shared) < 10);
        stage.world.destroy(&mut stage.game, bank)?;
        assert_eq!(std::sync::Arc::strong_count(&shared), 1);
        Ok(())
    })
}

#[test]
fn roots_are_counted_and_keep_what_they_reach() -> Outcome {
    in_each_tier(&library(), BANK, |stage| {
        let bank = stage.spawn("Bank");
        let loose = stage.world.construct("Note", &[])?;
        let held = stage.world.construct("Note", &[("Text", "held".into())])?;
        let rooted = stage.world.construct("Note", &[("Next", held.into())])?;
        stage.world.root(rooted)?;
        stage.world.root(rooted)?;
        for alive in [[false, true, true], [false, true, true], [false; 3]] {
            stage.call(bank, "Sweep", &[])?;
            stage.tick();
            assert_eq!([loose, held, rooted].map(|note| stage.world.is_alive(note)), alive);
            assert_eq!(stage.world.unroot(rooted).is_ok(), alive[2]);
        }
        Ok(())
    })
}

const NOISY: &str = r#"
    "tick": (node: "Event Tick", then: "say"),
    "say":  (node: "PrintString", wires: {"InString": "1 / (GetFrameCount() - 2)"}, then: "last"),
    "last": (node: "Branch", wires: {"Condition": "GetFrameCount() == 2"}, exec: {"True": "quit"}),
    "quit": (node: "QuitGame", then: "fail"),
    "fail": (node: "Assert", values: {"Condition": false, "Message": "the end"}),"#;

#[test]
fn output_is_data_that_is_taken_or_sent_to_a_sink() -> Outcome {
    in_each_tier(&library(), &main_with(NOISY), |stage| {
        stage.spawn("Main");
        stage.tick();
        assert!(!stage.world.quit_requested());
        let (sender, receiver) = mpsc::channel();
        stage.world.on_output(move |output| sender.send(output).unwrap());
        stage.tick();
        let output: Vec<Output> = receiver.try_iter().collect();
        let [
            Output::Line { frame: 1, text },
            Output::Warning(warning),
            Output::Line { frame: 2, .. },
            Output::Fault(fault),
        ] = &output[..]
        else {
            panic!("{output:?}")
        };
        assert_eq!(
            (&**text, warning.frame, &*fault.stack[0].node, &*fault.stack[0].file),
            ("-1", 2, "fail", "test.ron")
        );
        assert_eq!((stage.world.frame(), stage.world.time(), stage.world.quit_requested()), (2, 0.5, true));
        Ok(())
    })
}

#[test]
fn each_limit_is_the_hosts_to_set() -> Outcome {
    let file = r#"blueprints: {"Main": (variables: ["Text: String = 'x'"], graph: {
        "spin":  (node: "CustomEvent Spin", then: "loop"),
        "loop":  (node: "WhileLoop", values: {"Condition": true}),
        "dive":  (node: "CustomEvent Dive", then: "again"),
        "again": (node: "Dive", then: "log"),
        "log":   (node: "Log"),
        "grow":  (node: "CustomEvent Grow", then: "twice"),
        "twice": (node: "Set Text", wires: {"Value": "Text + Text"}, then: "twice"),
        "warn":  (node: "CustomEvent Warn", then: "zero"),
        "zero":  (node: "Log", wires: {"Text": "1 / GetFrameCount()"}),
        "flood": (node: "CustomEvent Flood", then: "print"),
        "print": (node: "PrintString", wires: {"InString": "Text"}, then: "print"),
    })}"#;
    let mut settings = Settings::default();
    (settings.max_steps, settings.max_depth, settings.max_memory, settings.strict) = (5000, 20, 100_000, true);
    with_settings(settings, &library(), file, |stage| {
        let main = stage.spawn("Main");
        for (event, fault) in
            [("Spin", "5000 steps"), ("Dive", "20 nested"), ("Grow", "100000 bytes"), ("Warn", "by zero")]
        {
            assert_says(stage.call(main, event, &[]).unwrap_err(), fault);
            assert_eq!(stage.output().len(), 1);
        }
        assert_eq!(stage.world.set(main, "Text", "x".repeat(100_000)), Err(Error::OutOfMemory));
        stage.world.set(main, "Text", "x".repeat(10_000))?;
        assert!((10_000..100_000).contains(&stage.world.memory_used()));

        assert_says(stage.call(main, "Flood", &[]).unwrap_err(), "5000 steps");
        let kept = stage.output();
        assert!(kept.concat().len() < 2 << 20);
        assert_says(&kept[kept.len() - 2], "the rest is dropped");
        assert_says(&kept[kept.len() - 1], "5000 steps");
        Ok(())
    })
}

#[test]
fn worlds_on_other_threads_share_a_program_and_follow_their_seeds() -> Outcome {
    fn is_shared<T: Send + Sync + Clone>() {}
    struct NotSend(#[expect(dead_code)] std::rc::Rc<()>);
    impl bpvm::Host for NotSend {
        type State<'a> = NotSend;
    }
    is_shared::<Program<NotSend>>();
    is_shared::<(Object, bpvm::Ticket, bpvm::Method, bpvm::Variable<i32>, Error)>();

    let graph = r#""begin": (node: "Event BeginPlay", then: "say"), "say": (node: "PrintString", wires: {"InString": "RandomFloat()"})"#;
    let program = compile(&Library::<()>::new(), &main_with(graph), FAST)?;
    let threads = [1, 1, 2].map(|seed| {
        let mut settings = Settings::default();
        settings.seed = seed;
        let mut world = World::with_settings(&program, settings);
        std::thread::spawn(move || world.spawn(&mut (), "Main").map(|_| world.take_output()).unwrap())
    });
    let [first, same, other] = threads.map(|thread| thread.join().unwrap());
    assert!(first == same && first != other);
    Ok(())
}
