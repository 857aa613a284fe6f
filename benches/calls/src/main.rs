//! Times calls from a script to its host, and from the host to a script, in bpvm and in Lua 5.4 through mlua.
//!
//! The calls pass integers, objects and strings, and do next to nothing with them. The loop around each is timed too. An
//! argument picks the rows whose names hold it.

use std::hint::black_box;
use std::time::Instant;

use bpvm::{Library, Object, World};
use mlua::{BorrowedStr, Function, Lua, Table, UserData, UserDataMethods};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Rounds are short and many, so that the best of them ran undisturbed.
const CALLS: i32 = 20_000;
const ROUNDS: usize = 200;

/// Short enough for Lua to intern, so Lua allocates nothing for it.
const TITLE: &str = "guard captain";

fn main() -> Result<()> {
    let program = bpvm::compile_str("calls.ron", include_str!("../calls.ron"), &library())?;
    let mut world = World::new(&program);
    let caller = world.spawn(&mut (), "Caller")?;
    let lua = Lua::new();
    let script = script(&lua)?;

    println!("{:<34}{:>10}{:>10}{:>16}", "one call", "bpvm", "mlua", "bpvm is faster");
    for (name, ours, theirs) in [
        ("graph to host: two integers", "CallAdd", "call_add"),
        ("graph to host: object in and out", "CallSame", "call_same"),
        ("graph to host: object's method", "CallNext", "call_next"),
        ("graph to host: string in", "CallTally", "call_tally"),
        ("graph to host: string out", "CallTitle", "call_title"),
    ] {
        let ours = program.function::<i32, i32>("Caller", ours)?;
        let theirs: Function = script.get(theirs)?;
        compare(name, || Ok(world.call(&mut (), caller, ours, CALLS)?), || Ok(theirs.call(CALLS)?))?;
    }

    let ours = program.function::<(i32, i32), i32>("Caller", "Sum")?;
    let theirs: Function = script.get("add")?;
    compare(
        "host to graph: two integers",
        || repeat(|sum| world.call(&mut (), *black_box(&caller), *black_box(&ours), (sum, 1))),
        || repeat(|sum| black_box(&theirs).call((sum, 1))),
    )?;

    let ours = program.function::<Object, Object>("Caller", "Same")?;
    let theirs: Function = script.get("same")?;
    let table: Table = script.get("caller")?;
    compare(
        "host to graph: object in and out",
        || count(|| world.call(&mut (), *black_box(&caller), *black_box(&ours), caller).map(|who| who == caller)),
        || count(|| black_box(&theirs).call::<Table>(&table).map(|who| who == table)),
    )?;

    let ours = program.function::<&str, i32>("Caller", "Measure")?;
    let theirs: Function = script.get("length")?;
    let is_right = |length: i32| length as usize == TITLE.len();
    compare(
        "host to graph: string in",
        || count(|| world.call(&mut (), *black_box(&caller), *black_box(&ours), black_box(TITLE)).map(is_right)),
        || count(|| black_box(&theirs).call(black_box(TITLE)).map(is_right)),
    )?;

    let ours = program.function::<(), String>("Caller", "Title")?;
    let theirs: Function = script.get("title")?;
    compare(
        "host to graph: string out",
        || count(|| world.call(&mut (), *black_box(&caller), *black_box(&ours), ()).map(|title| title == TITLE)),
        || count(|| black_box(&theirs).call::<String>(()).map(|title| title == TITLE)),
    )
}

fn library() -> Library {
    let mut library = Library::new();
    library.action("HostAdd", ["A", "B"], i32::wrapping_add);
    library.action("HostSame", ["Who: Actor"], |who: Object| who).outputs(["Same: Actor"]);
    library.action("HostTally", ["Sum", "Text"], |sum: i32, text: &str| sum + i32::from(text == TITLE));
    library.action("HostTitle", [], || black_box(TITLE));
    library.class("Counter", "Actor");
    library.action("Counter.Next", ["Sum"], |_: Object, sum: i32| sum + 1);
    library
}

struct Counter;

impl UserData for Counter {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("next", |_, _, sum: i64| Ok(sum + 1));
    }
}

/// Runs calls.lua with the twins of the library's nodes, and returns its functions.
fn script(lua: &Lua) -> mlua::Result<Table> {
    let host = lua.create_table_from([
        ("add", lua.create_function(|_, (a, b): (i64, i64)| Ok(a.wrapping_add(b)))?),
        ("same", lua.create_function(|_, who: Table| Ok(who))?),
        ("tally", lua.create_function(|_, (sum, text): (i64, BorrowedStr)| Ok(sum + i64::from(&*text == TITLE)))?),
        ("title", lua.create_function(|_, ()| Ok(black_box(TITLE)))?),
    ])?;
    lua.load(include_str!("../calls.lua")).call((host, Counter))
}

/// One round of calls, each of which takes the result of the last.
fn repeat<E: std::error::Error + 'static>(mut call: impl FnMut(i32) -> std::result::Result<i32, E>) -> Result<i32> {
    Ok((0..CALLS).try_fold(0, |sum, _| call(sum))?)
}

/// One round of calls, each of which says whether its result was right. Returns how many were.
fn count<E: std::error::Error + 'static>(mut call: impl FnMut() -> std::result::Result<bool, E>) -> Result<i32> {
    repeat(|sum| call().map(|is_right| sum + i32::from(is_right)))
}

/// The two take turns.
fn compare(name: &str, mut ours: impl FnMut() -> Result<i32>, mut theirs: impl FnMut() -> Result<i32>) -> Result<()> {
    if std::env::args().nth(1).is_some_and(|wanted| !name.contains(&wanted)) {
        return Ok(());
    }
    let (mut bpvm, mut mlua) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..ROUNDS {
        bpvm = bpvm.min(nanoseconds_per_call(&mut ours)?);
        mlua = mlua.min(nanoseconds_per_call(&mut theirs)?);
    }
    println!("{name:<34}{bpvm:>7.1} ns{mlua:>7.1} ns{:>15.1}x", mlua / bpvm);
    Ok(())
}

fn nanoseconds_per_call(round: &mut impl FnMut() -> Result<i32>) -> Result<f64> {
    let start = Instant::now();
    let sum = round()?;
    let elapsed = start.elapsed();
    if sum != CALLS {
        return Err(format!("{CALLS} calls added up to {sum}").into());
    }
    Ok(elapsed.as_secs_f64() * 1e9 / f64::from(CALLS))
}
