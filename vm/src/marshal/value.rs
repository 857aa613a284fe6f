//! Values of any type, for hosts that learn names and types only as they run.

use serde::{Deserialize, Serialize};

use super::data::{Data, implement, write_entries};
use super::describe::Description;
use super::references::write_delegate;
use super::sink::ValueSink;
use super::source::ValueSource;
use crate::bytecode::{Bits, Member, MethodId, Type};
use crate::error::Error;
use crate::spelling::loosely_equal;
use crate::world::Object;

/// A value of any graph type, for a host that learns types only at run time.
///
/// Numbers widen as they do on wires: an `Int` can be written to an `Int64` pin or variable, and either to a `Float`.
///
/// ```
/// use bpvm_vm::Value;
///
/// assert_eq!(Value::from(vec![1, 2]), Value::Array(vec![Value::Int(1), Value::Int(2)]));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Value {
    /// A `Bool`.
    Bool(bool),
    /// An `Int` or a `Byte`.
    Int(i32),
    /// An `Int64`.
    Int64(i64),
    /// A `Float`.
    Float(f64),
    /// A `String` or `Name`.
    String(String),
    /// The name of an enum's variant.
    Variant(String),
    /// A struct's fields, by name. Any that are left out take their defaults.
    Struct(Vec<(String, Value)>),
    /// The elements of an `Array`, or of a `Set`.
    Array(Vec<Value>),
    /// The keys and values of a `Map`.
    Map(Vec<(Value, Value)>),
    /// An object that is alive, or `None`.
    Object(Option<Object>),
    /// The name of a class, or `None`.
    Class(Option<String>),
    /// An object and the name of its event or function, or `None`.
    Delegate(Option<(Object, String)>),
    /// One of the host's opaque handles.
    Handle(u64),
}

macro_rules! conversions {
    ($($ty:ty => $variant:ident),*) => {$(
        impl From<$ty> for Value {
            fn from(value: $ty) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions! {
    bool => Bool, u8 => Int, i32 => Int, i64 => Int64, f32 => Float, f64 => Float, String => String, &str => String,
    Object => Object
}

implement! {
    for Value as Self: Description::Any, |source| read(source), |value, sink| write(value, sink);
}

/// This recurses once for each level of the value, so it and its helpers use plain loops, which keep stack frames small.
fn read(source: ValueSource<'_, '_>) -> Result<Value, Error> {
    source.charge_copy(size_of::<Value>())?;
    match &source.program.code.types[source.view.ty()] {
        Type::Struct { members, .. } => read_struct(source, members),
        Type::Array(_) => read_items(&mut source.items()?),
        Type::Set(_) => read_items(&mut source.entries()?.map(|(item, _)| item)),
        Type::Map(..) => read_map(source),
        _ => read_leaf(source),
    }
}

fn read_struct(source: ValueSource<'_, '_>, members: &[Member]) -> Result<Value, Error> {
    let mut fields = source.any_fields()?;
    let mut values = Vec::new();
    for member in members {
        source.charge_copy(member.name.len())?;
        values.push((member.name.clone(), read(fields.take_next()?)?));
    }
    Ok(Value::Struct(values))
}

fn read_items(items: &mut dyn Iterator<Item = ValueSource<'_, '_>>) -> Result<Value, Error> {
    let mut values = Vec::new();
    for item in items {
        values.push(read(item)?);
    }
    Ok(Value::Array(values))
}

fn read_map(source: ValueSource<'_, '_>) -> Result<Value, Error> {
    let mut entries = Vec::new();
    for (key, value) in source.entries()? {
        entries.push((read(key)?, read(value)?));
    }
    Ok(Value::Map(entries))
}

fn read_leaf(source: ValueSource<'_, '_>) -> Result<Value, Error> {
    let code = &source.program.code;
    let copied = |name: &str| source.charge_copy(name.len()).map(|()| name.to_owned());
    Ok(match &code.types[source.view.ty()] {
        Type::Bool => Value::Bool(source.view.get()),
        Type::Byte | Type::Int => Value::Int(source.view.get()),
        Type::Int64 => Value::Int64(source.view.get()),
        Type::Float => Value::Float(source.view.get()),
        Type::Handle { .. } => Value::Handle(source.plain()),
        Type::String | Type::Name => Value::String(source.copied_text()?),
        Type::Enum { variants, .. } => {
            Value::Variant(copied(variants.get(source.plain() as usize).map_or("", |name| name))?)
        }
        Type::Struct { .. } | Type::Array(_) | Type::Set(_) | Type::Map(..) => unreachable!("these have parts"),
        Type::Object(_) => Value::Object(source.live_object()),
        Type::Class(_) => Value::Class(
            code.class_of_value(source.plain()).map(|class| copied(&code.classes[class].name)).transpose()?,
        ),
        Type::Delegate(_) => {
            let method = MethodId::of_value(source.view.slots()[1]).and_then(|method| code.methods.get(method));
            Value::Delegate(source.live_object().zip(method.map(|method| copied(&method.name)).transpose()?))
        }
    })
}

fn write(value: &Value, sink: ValueSink<'_>) -> Result<(), Error> {
    let program = sink.program();
    let ty = sink.ty();
    let unknown =
        |what: &str, name: &str| Error::Unknown(format!("`{}` has no {what} `{name}`", program.code.spell(ty)));
    match (value, &program.code.types[ty]) {
        (Value::Bool(value), Type::Bool) => value.write(sink),
        (&Value::Int(value), Type::Byte) if let Ok(byte) = u8::try_from(value) => byte.write(sink),
        (Value::Int(value), Type::Int | Type::Int64) => value.write(sink),
        (Value::Int64(value), Type::Int64) => value.write(sink),
        (Value::Int(value), Type::Float) => f64::from(*value).write(sink),
        (Value::Int64(value), Type::Float) => (*value as f64).write(sink),
        (Value::Float(value), Type::Float) => value.write(sink),
        (Value::Handle(bits), Type::Handle { .. }) => sink.plain(*bits),
        (Value::Variant(name) | Value::String(name), Type::Enum { variants, .. }) => {
            let exact = variants.iter().position(|variant| variant == name);
            let index = exact.or_else(|| variants.iter().position(|variant| loosely_equal(variant, name)));
            let index = index.ok_or_else(|| unknown("variant", name))?;
            sink.plain((index as i64).to_slot())
        }
        (Value::String(text), _) => sink.text(text),
        (Value::Struct(fields), Type::Struct { members, .. }) => {
            match fields.iter().find(|(name, _)| !members.iter().any(|member| loosely_equal(&member.name, name))) {
                Some((name, _)) => Err(unknown("field", name)),
                None => write_struct(fields, members, sink),
            }
        }
        (Value::Array(items), Type::Array(_) | Type::Set(_)) => items.write(sink),
        (Value::Map(entries), Type::Map(..)) => {
            write_entries(sink, entries.iter().map(|(key, value)| (key, Some(value))))
        }
        (Value::Object(object), _) => sink.object(*object),
        (Value::Class(None), Type::Class(_)) | (Value::Delegate(None), Type::Delegate(_)) => Ok(()),
        (Value::Delegate(Some((object, name))), _) => {
            write_delegate(*object, sink, |program, class| program.method_named(class, name))
        }
        (Value::Class(Some(name)), &Type::Class(base)) => {
            let class = program.class_named(name)?;
            sink.expect(program.layout.is_a(class, base))?;
            sink.plain(class.value())
        }
        _ => sink.expect(false),
    }
}

fn write_struct(given: &[(String, Value)], members: &[Member], sink: ValueSink<'_>) -> Result<(), Error> {
    let mut fields = sink.fields();
    for member in members {
        let exact = given.iter().find(|(name, _)| *name == member.name);
        match exact.or_else(|| given.iter().find(|(name, _)| loosely_equal(name, &member.name))) {
            Some((_, value)) => write(value, fields.take_next()?)?,
            None => fields.default_next()?,
        }
    }
    Ok(())
}
