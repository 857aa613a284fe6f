//! Nodes that print, read the clock and ask about objects.

use super::outcome::{Outcome, give};
use super::signature::NativeBody::{ChangesWorld, Computes, ReadsClock, ReadsWorld};
use crate::bytecode::ClassId;
use crate::fault::assertion_failed;
use crate::native::Call;

nodes! { "World":
    /// Writes a line of output.
    "!PrintString(InString: String = 'Hello')" as PrintString => ChangesWorld(print);
    /// Faults with `Message` unless `Condition` holds.
    "!Assert(Condition: Bool, Message: String)" as Assert => ChangesWorld(assert);
    /// Asks the host to stop at the end of this frame.
    "!QuitGame()" => ChangesWorld(quit);
    /// Asks for unreachable objects to be collected at the end of this frame.
    "!CollectGarbage()" => ChangesWorld(collect_garbage);

    /// The seconds of game time since the world began: dilated, and stopped by a pause. It is fixed within a frame.
    "GetGameTime() -> Float" as GetGameTime => ReadsClock(|call| give(call, call.clock().time));
    /// The length of this frame in seconds, after the world's dilation.
    "GetDeltaSeconds() -> Float" => ReadsClock(|call| give(call, call.clock().delta));
    /// The number of this frame: 0 before the first tick.
    "GetFrameCount() -> Int" => ReadsClock(|call| give(call, call.clock().frame as i32));

    /// A name such as `Door_0`, which is never used again; `None` for an invalid object.
    "GetDisplayName(Object: Object) -> String" => ReadsWorld(|call| call.set_text(0, &call.display_name(call.get(0))));
    /// The class that an object was made from; `None` for an invalid object.
    "GetClass(Object: Object) -> Class<Object>" =>
        ReadsWorld(|call| give(call, call.class_of(call.get(0)).map_or(0, |class| call.code().written_class(class).value())));
    /// Whether `Class` is `Parent`, inherits from it or implements it. False if either is `None`.
    "IsChildOf(Class: Class<Object>, Parent: Class<Object>) -> Bool" =>
        Computes(|call| give(call, is_a(call, call.code().class_of_value(call.get(0)), call.get(1))));
    /// The objects of an array that are alive and of a class or its children, in their order.
    "FilterByClass(Objects: Array<Object>, Class: Class<T>) -> Array<T>" => ReadsWorld(filter_by_class);
    /// The first object of an array that is alive and of a class or its children, or `None`.
    "FindByClass(Objects: Array<Object>, Class: Class<T>) -> T" => ReadsWorld(find_by_class);
    /// The live actors of a class and its children, in spawn order.
    "!GetAllActorsOfClass(ActorClass: Class<T>) -> OutActors: Array<T>" => ReadsWorld(actors_of_class);
}

fn print(call: &mut Call<'_>) -> Outcome {
    call.print(call.text(0))
}

fn assert(call: &mut Call<'_>) -> Outcome {
    if call.get(0) { Ok(()) } else { Err(call.fault(assertion_failed(call.text(1)))) }
}

fn quit(call: &mut Call<'_>) -> Outcome {
    call.quit();
    Ok(())
}

fn collect_garbage(call: &mut Call<'_>) -> Outcome {
    call.ask_for_collection();
    Ok(())
}

/// Whether `class` is, inherits from or implements `base`, which is the value of a `Class` pin.
fn is_a(call: &Call<'_>, class: Option<ClassId>, base: u64) -> bool {
    class.zip(call.code().class_of_value(base)).is_some_and(|(class, base)| call.is_a(class, base))
}

fn filter_by_class(call: &mut Call<'_>) -> Outcome {
    let objects = call.input(0).array();
    call.work(objects.len() * 12)?;
    for object in objects.iter().map(|object| object.get::<u64>()) {
        if is_a(call, call.class_of(object), call.get(1)) {
            call.output_array(0).extend_plain(&[object])?;
        }
    }
    Ok(())
}

fn find_by_class(call: &mut Call<'_>) -> Outcome {
    let objects = call.input(0).array().slots();
    let position = objects.iter().position(|&object| is_a(call, call.class_of(object), call.get(1)));
    call.work(position.unwrap_or(objects.len()) * 12)?;
    give(call, position.map_or(0, |position| objects[position]))
}

fn actors_of_class(call: &mut Call<'_>) -> Outcome {
    call.code().class_of_value(call.get(0)).map_or(Ok(()), |base| call.set_actors(0, base))
}
