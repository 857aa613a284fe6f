//! Nodes that print, read the clock and ask about objects.

use super::signature::Native::{ChangesWorld, ReadsClock, ReadsWorld};
use super::{Outcome, give};
use crate::code::ClassId;
use crate::exec::Call;

nodes! { "World":
    /// Writes a line of output.
    "!PrintString(InString: String = 'Hello')" => ChangesWorld(print);
    /// Faults with `Message` unless `Condition` holds.
    "!Assert(Condition: Bool, Message: String)" => ChangesWorld(assert);
    /// Asks the host to stop at the end of this frame.
    "!QuitGame()" => ChangesWorld(quit);
    /// Asks for unreachable objects to be collected at the end of this frame.
    "!CollectGarbage()" => ChangesWorld(collect_garbage);

    /// The seconds since the world began. It is fixed within a frame.
    "GetGameTime() -> Float" => ReadsClock(|call| give(call, call.clock().time));
    /// The length of this frame, in seconds.
    "GetDeltaSeconds() -> Float" => ReadsClock(|call| give(call, call.clock().delta));
    /// The number of this frame: 0 before the first tick.
    "GetFrameCount() -> Int" => ReadsClock(|call| give(call, call.clock().frame as i32));

    /// A name such as `Door_0`, which is never used again; `None` for an invalid object.
    "GetDisplayName(Object: Object) -> String" => ReadsWorld(|call| call.set_text(0, &call.display_name(call.get(0))));
    /// The class that an object was made from; `None` for an invalid object.
    "GetClass(Object: Object) -> Class<Object>" =>
        ReadsWorld(|call| give(call, call.class_of(call.get(0)).map_or(0, ClassId::value)));
    /// The live actors of a class and its children, in spawn order.
    "!GetAllActorsOfClass(ActorClass: Class<T>) -> OutActors: Array<T>" => ReadsWorld(actors_of_class);
}

fn print(call: &mut Call<'_>) -> Outcome {
    call.print(call.text(0));
    Ok(())
}

fn assert(call: &mut Call<'_>) -> Outcome {
    match (call.get(0), call.text(1)) {
        (true, _) => Ok(()),
        (false, "") => Err(call.fault("assertion failed")),
        (false, message) => Err(call.fault(format!("assertion failed: {message}"))),
    }
}

fn quit(call: &mut Call<'_>) -> Outcome {
    call.quit();
    Ok(())
}

fn collect_garbage(call: &mut Call<'_>) -> Outcome {
    call.ask_for_collection();
    Ok(())
}

fn actors_of_class(call: &mut Call<'_>) -> Outcome {
    let actors = call.actors_of(call.get(0));
    call.work(actors.len())?;
    let mut output = call.output_array(0);
    output.set_capacity(actors.len())?;
    Ok(actors.into_iter().try_for_each(|actor| output.push_plain(actor))?)
}
