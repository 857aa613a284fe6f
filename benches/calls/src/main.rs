//! Times a call from a script to its host, and one from the host to a script, in bpvm and in Lua 5.4 through mlua.
//!
//! Each call adds two integers. The loop around it is timed too.

use std::hint::black_box;
use std::time::Instant;

use bpvm::{Library, World};
use mlua::{Function, Lua};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Rounds are short and many, so that the best of them ran undisturbed.
const CALLS: i32 = 20_000;
const ROUNDS: usize = 200;

fn main() -> Result<()> {
    let mut library = Library::<()>::new();
    library.action("HostAdd", ["A", "B"], i32::wrapping_add);
    let program = bpvm::compile_str("calls.ron", include_str!("../calls.ron"), &library)?;
    let call_host = program.function::<i32, i32>("Caller", "CallHost")?;
    let script_add = program.function::<(i32, i32), i32>("Caller", "ScriptAdd")?;
    let mut world = World::new(&program);
    let caller = world.spawn(&mut (), "Caller")?;

    let lua = Lua::new();
    let host_add = lua.create_function(|_, (a, b): (i64, i64)| Ok(a.wrapping_add(b)))?;
    let (lua_call_host, lua_script_add): (Function, Function) =
        lua.load(include_str!("../calls.lua")).call(host_add)?;

    println!("{:<16}{:>10}{:>10}{:>16}", "one call", "bpvm", "mlua", "bpvm is faster");
    compare(
        "graph to host",
        || Ok(world.call(&mut (), caller, call_host, CALLS)?.into()),
        || Ok(lua_call_host.call(CALLS)?),
    )?;
    compare(
        "host to graph",
        || {
            Ok((0..CALLS)
                .try_fold(0, |sum, _| world.call(&mut (), *black_box(&caller), *black_box(&script_add), (sum, 1)))?
                .into())
        },
        || Ok((0..CALLS).try_fold(0, |sum: i64, _| black_box(&lua_script_add).call((sum, 1)))?),
    )
}

/// The two take turns.
fn compare(name: &str, mut ours: impl FnMut() -> Result<i64>, mut theirs: impl FnMut() -> Result<i64>) -> Result<()> {
    let (mut bpvm, mut mlua) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..ROUNDS {
        bpvm = bpvm.min(nanoseconds_per_call(&mut ours)?);
        mlua = mlua.min(nanoseconds_per_call(&mut theirs)?);
    }
    println!("{name:<16}{bpvm:>7.1} ns{mlua:>7.1} ns{:>15.1}x", mlua / bpvm);
    Ok(())
}

fn nanoseconds_per_call(round: &mut impl FnMut() -> Result<i64>) -> Result<f64> {
    let start = Instant::now();
    let sum = round()?;
    let elapsed = start.elapsed();
    if sum != i64::from(CALLS) {
        return Err(format!("{CALLS} calls added up to {sum}").into());
    }
    Ok(elapsed.as_secs_f64() * 1e9 / f64::from(CALLS))
}
