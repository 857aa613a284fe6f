//! A small program for the examples in this crate's documentation, which has no compiler to call.

use crate::Program;
use crate::bytecode::{Class, ClassId, Code, Field, Role, Type, TypeId};
use crate::catalog::Catalog;

/// Has the actor `Guard`, with the variable `Health: Float` and the dispatcher `OnHurt(Damage: Float)`.
pub fn program() -> Program {
    let mut code = Code::default();
    let class = code.classes.push(Class { name: "Guard".to_owned(), parent: Some(ClassId::ACTOR), ..Class::default() });
    let delegate = code.types.intern(Type::Delegate(vec![TypeId::FLOAT]));
    let ty = code.types.dispatcher(delegate);
    code.fields.push(Field { class, name: "Health".to_owned(), ty: TypeId::FLOAT, role: Role::Variable });
    code.fields.push(Field { class, name: "OnHurt".to_owned(), ty, role: Role::Dispatcher });
    Program::link(code, &Catalog::default()).expect("this code is sound")
}
