//! Compiling for a host: where files come from, mistakes in a library, and graphs whose externs differ from the host's.

use std::io;

use bpvm::{Cx, Exit, Library, Loader, Object, Options, Severity, Ticket, Value, World};

use crate::api::{Game, Outcome, assert_says, compile, library, main_with};
use crate::support::tiers::FAST;

#[test]
fn a_host_may_have_its_own_loader() -> Outcome {
    struct Pack(Vec<String>);
    impl Loader for Pack {
        fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
            self.0.push(path.to_owned());
            match path {
                "pack:main" => Ok(r#"(version: 1, imports: ["cat"])"#.into()),
                "pack:cat" => Ok(r#"(version: 1, imports: ["main"], blueprints: {"Cat": ()})"#.into()),
                _ => Err(io::Error::other("not in the pack")),
            }
        }

        fn resolve(&mut self, _from: &str, import: &str) -> String {
            format!("pack:{import}")
        }
    }
    let (mut pack, library) = (Pack(Vec::new()), Library::<()>::new());
    let compiled = bpvm::compile("pack:main", &mut pack, &library, &Options::default())?;
    World::new(&compiled.program).spawn(&mut (), "Cat")?;
    assert_eq!(pack.0, ["pack:main", "pack:cat"]);
    assert_says(bpvm::compile("pack:dog", &mut pack, &library, &Options::default()).unwrap_err(), "not in the pack");
    assert_says(bpvm::compile_file("no/such.ron", &library).unwrap_err(), "no/such.ron");
    Ok(())
}

#[test]
fn every_mistake_is_data() {
    let graph = r#"
        "a": (node: "Lag"),
        "b": (node: "Log", wires: {"Test": "1"}),"#;
    let mistakes = compile(&library(), &main_with(graph), FAST).unwrap_err();
    let places: Vec<_> = mistakes.iter().map(|mistake| (mistake.severity, mistake.locations[0].line)).collect();
    assert_eq!(places, [(Severity::Error, 2), (Severity::Error, 3)]);
    assert_says(mistakes, "`Text`");
}

#[test]
fn a_mistake_in_the_library_is_reported_by_name() {
    bpvm::data! { enum Way { Up } }
    type Mistake = fn(&mut Library);
    let mistakes: [(Mistake, &str); 14] = [
        (|l| _ = l.pure("Odd", ["A"], i32::max), "2 inputs, but 1 names"),
        (|l| _ = l.pure("Odd", [], || (1, 2)), "2 outputs, but 0 names"),
        (|l| _ = l.pure("Odd", [], || Exit(Way::Up, ())), "a pure node has no exec outputs"),
        (|l| _ = l.action("Odd", [], || Exit(1, ())), "`Exit` needs an enum"),
        (|l| _ = l.action("Odd", ["A"], |_: Value| ()), "a `Value` or `Ticket` cannot be a pin"),
        (|l| _ = l.action("Odd", ["A"], |_: Ticket| ()), "a `Value` or `Ticket` cannot be a pin"),
        (|l| _ = l.latent("Odd", [], || ()), "takes a `Ticket`"),
        (|l| _ = l.action("Pawn.Odd", [], || ()), "takes its target `Object`"),
        (|l| _ = l.action("Prawn.Odd", [], |_: Object| ()), "no such class"),
        (|l| l.setter("Pawn.Odd", |_: Object, _: i32| ()), "no property"),
        (|l| l.variable::<i32>("Prawn.Odd"), "none of its classes"),
        (|l| l.class("Prawn", "Odd"), "no class"),
        (|l| _ = l.action("Odd", ["A = 'text'"], |_: i32| ()), "`Int`"),
        (|l| (0..2).for_each(|_| _ = l.action("Odd", [], || ())), "twice"),
    ];
    for (mistake, message) in mistakes {
        let mut library = Library::new();
        library.class("Pawn", "Actor");
        mistake(&mut library);
        let refusal = compile(&library, "", FAST).unwrap_err();
        assert_says(&refusal, "Odd");
        assert_says(&refusal, message);
    }
}

#[test]
fn a_pin_may_be_narrowed_but_not_given_another_type() {
    let mut library = library();
    library.action("Greet", ["Who: Actor", "Tag: Name"], |_: Object, _: &str| ());
    library.action("Count", ["N: String"], |_: i32| ());
    let calling =
        |node| main_with(&format!(r#""begin": (node: "Event BeginPlay", then: "it"), "it": (node: "{node}")"#));
    let refusal = compile(&library, &calling("Count"), FAST).unwrap_err();
    assert_says(refusal, "Count(N: Int)");
}

/// Compiles a graph that was written for `old`, and imports its externs, for the host `new`.
fn relink(old: &Library<Game>, new: &Library<Game>) -> Result<(), bpvm::Diagnostics> {
    let graph = r#""begin": (node: "Event BeginPlay", then: "jump"), "jump": (node: "Jump")"#;
    let main = format!(r#"(version: 1, imports: ["host.ron"], {})"#, main_with(graph));
    let files = [("main.ron", main), ("host.ron", old.externs())];
    bpvm::compile("main.ron", &mut files.as_slice(), new, &Options::default()).map(drop)
}

#[test]
fn linking_names_the_node_and_both_signatures() -> Outcome {
    let [mut old, mut changed, mut calling_back, lacking] = [(); 4].map(|()| library());
    old.action("Jump", ["Height"], |_: f64| true);
    changed.action("Jump", ["Height"], |_: i32| true);
    calling_back.action("Jump", ["Height"], |_: &mut Cx<Game>, _: f64| true);
    relink(&old, &old)?;
    for (new, message) in [
        (changed, "`Jump(Height: Int) -> ReturnValue: Bool`"),
        (calling_back, "`calls_back Jump(Height: Float)"),
        (lacking, "the host has no `Jump`"),
    ] {
        let refusal = relink(&old, &new).unwrap_err();
        for part in [message, "`Jump(Height: Float) -> ReturnValue: Bool`", "main.ron:1:", "`jump`"] {
            assert_says(&refusal, part);
        }
    }
    Ok(())
}
