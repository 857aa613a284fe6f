//! Values that name parts of a program: classes and delegates. In a slot they are ids, and in the host names.

use std::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::data::{Data, implement};
use super::describe::Description;
use super::pins::Pins;
use super::sink::ValueSink;
use super::source::ValueSource;
use super::value::Value;
use crate::bytecode::{ClassId, MethodId, Type};
use crate::error::Error;
use crate::schema::{Class, Schema, Symbol};
use crate::world::{Object, plain_handle};

/// An object and one of its events or functions, which takes `P`: what a graph's `CreateEvent` gives. Pass it to
/// [`World::call_delegate`](crate::World::call_delegate).
///
/// It is plain data, and keeps nothing alive. It stays good across a reload, and `serde` can store it beside a save.
///
/// ```
/// use bpvm_vm::{Delegate, Host, Library};
///
/// struct Game { on_key: Vec<Delegate<i32>> }
/// impl Host for Game { type State<'a> = Game; }
///
/// Library::<Game>::new().action("OnKey", ["Event"], |game: &mut Game, event: Delegate<i32>| game.on_key.push(event));
/// ```
pub struct Delegate<P = ()> {
    /// It is `None` for a graph's `None`.
    pub(crate) target: Option<(Object, Symbol)>,
    params: PhantomData<fn(P)>,
}

plain_handle!(Delegate<P>: target);

impl<P> Delegate<P> {
    fn new(target: Option<(Object, Symbol)>) -> Self {
        Self { target, params: PhantomData }
    }

    /// The object that it calls, unless it is a graph's `None`.
    pub fn object(self) -> Option<Object> {
        self.target.map(|(object, _)| object)
    }

    /// The name of the event or function that it calls, unless it is a graph's `None`.
    pub fn name(self) -> Option<&'static str> {
        self.target.map(|(_, method)| &*method.name().member)
    }
}

impl<P> Default for Delegate<P> {
    /// A graph's `None`.
    fn default() -> Self {
        Self::new(None)
    }
}

impl<P> Serialize for Delegate<P> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = self.target.map(|(object, method)| (object, &*method.name().class, &*method.name().member));
        stored.serialize(serializer)
    }
}

impl<'de, P> Deserialize<'de> for Delegate<P> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Option::<(Object, String, String)>::deserialize(deserializer)?;
        Ok(Self::new(stored.map(|(object, class, name)| (object, Symbol::intern(&class, &name, 0)))))
    }
}

impl From<Class> for Value {
    fn from(class: Class) -> Self {
        Self::Class(Some(class.name().to_owned()))
    }
}

impl<P> From<Delegate<P>> for Value {
    fn from(delegate: Delegate<P>) -> Self {
        Self::Delegate(delegate.object().zip(delegate.name().map(str::to_owned)))
    }
}

implement! {
    for Class as Self: Description::Class,
        |source| read_class(source).ok_or_else(|| Error::Mismatch("the class is None".to_owned())),
        |class, sink| write_class(*class, sink),
        none: Value::Class(None), |source| read_class(source).is_none();
    [P: Pins] for Delegate<P> as Self: Description::Delegate(P::describe),
        |source| Ok(read_delegate(source)),
        |delegate, sink| match delegate.target {
            Some((object, method)) => write_delegate(object, sink, |program, class| program.method_id(method, class)),
            None => Ok(()),
        },
        none: Value::Delegate(None), |source| read_delegate::<P>(source).target.is_none();
}

fn read_class(source: ValueSource<'_, '_>) -> Option<Class> {
    source.program.code.class_of_value(source.plain()).map(|class| source.program.class_handle(class))
}

fn write_class(class: Class, sink: ValueSink<'_>) -> Result<(), Error> {
    let program = sink.program();
    let Type::Class(base) = program.code.types[sink.ty()] else { return sink.expect(false) };
    let class = program.class_id(class)?;
    sink.expect(program.layout.is_a(class, base))?;
    sink.plain(class.value())
}

fn read_delegate<P>(source: ValueSource<'_, '_>) -> Delegate<P> {
    let program = source.program;
    let method = source.view.slots().get(1).and_then(|&method| MethodId::of_value(method));
    let method = method.filter(|&method| program.code.methods.get(method).is_some());
    Delegate::new(source.live_object().zip(method.map(|method| program.method_symbol(method))))
}

/// `find` picks the method, given the object's class. A dead object makes the delegate `None`.
pub(super) fn write_delegate(
    object: Object,
    sink: ValueSink<'_>,
    find: impl FnOnce(&Schema, ClassId) -> Result<MethodId, Error>,
) -> Result<(), Error> {
    let program = sink.program();
    let Type::Delegate(params) = &program.code.types[sink.ty()] else { return sink.expect(false) };
    let Some(class) = sink.class_of(object)? else { return Ok(()) };
    let method = program.adapted(find(program, class)?);
    let signature = &program.code.methods[method].signature;
    let given = signature.params.iter().map(|param| (param.ty, param.by_ref));
    sink.expect(signature.outputs.is_empty() && given.eq(params.iter().map(|&ty| (ty, false))))?;
    sink.delegate([object.handle, method.value()])
}
