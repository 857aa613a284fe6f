//! A mistake in a host's library is reported at its line of Rust, and never at a graph.

use bpvm::{Data, Library, Object};

use crate::api::{assert_says, compile};
use crate::support::tiers::FAST;

/// Uses `Jump`, so that there is a node to blame.
const JUMPER: &str = r#"blueprints: {"Main": (graph: {
    "begin": (node: "Event BeginPlay", then: "jump"),
    "jump":  (node: "Jump"),
})}"#;

/// Checks that compiling `file` blames only the line that is `lines_up` above the caller's.
#[track_caller]
fn assert_blamed(library: &Library<()>, file: &str, lines_up: u32, message: &str) {
    let mistakes = compile(library, file, FAST).expect_err("the library has a mistake");
    assert_says(&mistakes, message);
    assert_says(&mistakes, &format!("{}:{}:", file!(), std::panic::Location::caller().line() - lines_up));
    let mut places = mistakes.iter().flat_map(|mistake| &mistake.locations);
    assert!(places.all(|place| place.file == "the host's externs"), "{mistakes}");
}

fn library(declare: impl FnOnce(&mut Library<()>)) -> Library<()> {
    let mut library = Library::new();
    declare(&mut library);
    library
}

#[test]
fn a_wrong_declaration_is_blamed_even_if_no_graph_uses_it() {
    let wrong = library(|library| _ = library.action("Jump", [], |_: f64| ()));
    assert_blamed(&wrong, "", 1, "it has 1 inputs, but 0 names");
    let wrong = library(|library| _ = library.action("Jump", ["Who: Pwan"], |_: Object| ()));
    assert_blamed(&wrong, "", 1, "Pwan");
    let wrong = library(|library| library.variable::<i32>("Pawn.Lives = 3"));
    assert_blamed(&wrong, "", 1, "belongs to none of its classes");
    let wrong = library(|library| library.class("Pawn", "Actress"));
    assert_blamed(&wrong, "", 1, "Actress");
    let wrong = library(|library| _ = library.event::<(i32, i32)>("Hurt", ["By", "By"]));
    assert_blamed(&wrong, "", 1, "`By` is declared twice");

    let mut wrong = library(|library| library.class("Pawn", "Actor"));
    wrong.variable::<i32>("Pawn.Lives = 'three'");
    assert_blamed(&wrong, "", 1, "not in a graph");
}

#[test]
fn a_graph_is_not_blamed_for_using_a_wrong_node() {
    let wrong = library(|library| _ = library.action("Jump", ["Height = 'high'"], |_: f64| ()));
    assert_blamed(&wrong, JUMPER, 1, "not in a graph");
    let wrong = library(|library| _ = library.action("Jump", ["Height: Int"], |_: f64| ()));
    assert_blamed(&wrong, JUMPER, 1, "its Rust is `Jump(Height: Float)`, which does not fit `Jump(Height: Int)`");

    let mut wrong = library(|library| _ = library.action("Jump", ["Height"], |_: f64| ()));
    wrong.action("Jump", ["Height"], |_: i32| ());
    assert_blamed(&wrong, JUMPER, 1, "the host declares `Jump` twice");
}

#[test]
fn the_line_of_a_node_in_a_block_is_that_of_its_function() {
    struct Moves;
    #[bpvm::nodes]
    impl Moves {
        fn land() {}
        fn jump(#[pin(ty = "Pwan")] _who: Object) {}
    }
    assert_blamed(Library::new().register::<Moves>(), JUMPER, 2, "Pwan");
}

#[test]
fn a_type_is_blamed_where_it_is_declared() {
    #[derive(Data)]
    #[data(rename = "Not a name!")]
    struct Odd(i32, i32);
    assert_blamed(&library(Library::data::<Odd>), "", 1, "not in a graph");

    bpvm::data! { struct Item { price: i32 } }
    #[derive(Data)]
    #[data(rename = "Item")]
    struct Other(Item, i32);
    assert_blamed(&library(Library::data::<Other>), "", 1, "two different types called `Item`");
}
