//! Enters the machine to run a function for the host.
#![allow(unsafe_code)]

use super::access::WorldMut;
use super::free_functions::FreeFunction;
use super::members::{Method, check};
use super::named_pins::{read_named, write_named};
use crate::bytecode::{ClassId, FunctionId, MethodId, Signature};
use crate::engine::{FlatCallee, HostState, Linked, Machine};
use crate::error::Error;
use crate::marshal::{Delegate, Packer, Pins, Value, locate, no_such_variant, read_defaults};
use crate::world::{Object, Reader, State, Writer};

impl WorldMut<'_> {
    /// Takes a fast path if all the pins are flat. Anything unusual, every error included, goes through `invoke`.
    #[inline]
    pub fn call<P: Pins, O: for<'a> Pins<Lent<'a> = O>>(
        self,
        object: Object,
        method: Method<P, O>,
        args: P::Lent<'_>,
    ) -> Result<O, Error> {
        let method = method.resolve(self.program)?;
        if let Some((params, outputs)) = P::FLAT.0.zip(O::FLAT.0)
            && self.state.id.admits(object.world)
            && self.state.stack.can_nest()
            && let Some(instance) = self.state.objects.get(object.handle)
            && let Some(callee) = match method.callee {
                Some(cached) if cached.class == instance.class => Some(cached),
                _ => FlatCallee::find(self.program, instance.class, method.id, params, outputs),
            }
        {
            let this = instance.vars.as_ptr();
            let write = |slots: &mut [u64]| args.pack(&mut Packer(slots.iter_mut()));
            // SAFETY: a `WorldMut` pairs a world with the program that it was made for.
            let machine = unsafe { Machine::new_unchecked(self.program, self.state, self.host) };
            // SAFETY: the callee was found for this instance's class, and for the widths of `P` and `O`. A cached one was found
            // in this program, for a handle of these types.
            let outcome = unsafe {
                machine.call_flat(callee, this, params, outputs, write, |slots| O::unpack(&mut slots.iter()))
            };
            return self.finish(outcome).map_err(Error::Fault)?.ok_or_else(no_such_variant);
        }
        if P::FLAT.and(O::FLAT).0.is_some() {
            return self.invoke_seldom(object, method.id, args);
        }
        self.invoke_typed(object, method.id, args)
    }

    pub fn call_delegate<P: Pins>(self, delegate: Delegate<P>, args: P::Lent<'_>) -> Result<(), Error> {
        let program = self.program;
        let (object, method) = delegate.target.ok_or(Error::Gone)?;
        let method = program.method_id(method, self.world_ref().class_of(object)?)?;
        let declared = &program.code.methods[method];
        // A delegate may have been stored, or kept across a reload, so its type proves nothing.
        check(program, &declared.name, "takes", P::describe(), &declared.signature.param_types())?;
        self.invoke(object, method, |row| write_named(&args, row, || &declared.signature.params), |_| Ok(()))
    }

    pub fn call_by_name(self, object: Object, name: &str, args: &[Value]) -> Result<Vec<Value>, Error> {
        let method = self.program.method_named(self.world_ref().class_of(object)?, name)?;
        let signature = &self.program.code.methods[method].signature;
        check_argument_count(name, signature, args)?;
        let write = |row: &mut Writer<'_>| write_arguments(signature, args, row);
        self.invoke(object, method, write, |row| read_outputs(signature, row))
    }

    pub fn call_free<P: Pins, O: for<'a> Pins<Lent<'a> = O>>(
        self,
        function: FreeFunction<P, O>,
        args: P::Lent<'_>,
    ) -> Result<O, Error> {
        let function = function.resolve(self.program)?;
        let signature = &self.program.code.functions[function].signature;
        let write = move |row: &mut Writer<'_>| write_named(&args, row, || &signature.params);
        self.invoke_free(function, write, |row| read_named::<O>(row, || &signature.outputs))
    }

    pub fn call_free_by_name(self, name: &str, args: &[Value]) -> Result<Vec<Value>, Error> {
        let function = self.program.free_function_named(name)?;
        let signature = &self.program.code.functions[function].signature;
        check_argument_count(name, signature, args)?;
        self.invoke_free(function, |row| write_arguments(signature, args, row), |row| read_outputs(signature, row))
    }

    pub(super) fn invoke_free<T>(
        self,
        function: FunctionId,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
        read: impl FnOnce(&mut Reader<'_, '_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        assert!(self.program.code.functions[function].class.is_none(), "a free function has no class");
        // SAFETY: the function takes no Self, as just checked.
        unsafe { self.enter(function, std::ptr::null_mut(), write, read) }
    }

    /// Calls a function that has no Self and no parameters. Returns `false`, and runs nothing, if it is no such function.
    #[cfg(feature = "testing")]
    pub fn call_without_self(self, id: FunctionId) -> bool {
        let function = self.program.code.functions.get(id);
        if !function.is_some_and(|function| function.class.is_none() && function.signature.params.is_empty()) {
            return false;
        }
        let mut machine = Machine::new(self.program, self.state, self.host);
        // SAFETY: the function takes no Self and no arguments, as just checked.
        let _ = unsafe { machine.enter(id, std::ptr::null_mut(), &[], |_, _| ()) };
        self.finish(true)
    }

    #[inline(always)]
    fn invoke<T>(
        self,
        object: Object,
        method: MethodId,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
        read: impl FnOnce(&mut Reader<'_, '_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (class, vars) = locate(self.state, object)?;
        let Some(function) = self.program.layout.classes[class].function(method) else {
            return self.default_outputs(class, method, read);
        };
        // SAFETY: the function comes from the method table of this instance's class.
        unsafe { self.enter(function, vars.as_ptr(), write, read) }
    }

    /// # Safety
    /// `this` must be an instance of the function's class, if it has one.
    #[inline(always)]
    unsafe fn enter<T>(
        self,
        function: FunctionId,
        this: *mut u64,
        write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
        read: impl FnOnce(&mut Reader<'_, '_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        // The outputs are left here, so that nothing wide is passed back through the machine.
        let mut outputs = None;
        let keep = |row: &mut Reader<'_, '_>| read(row).map(|value| outputs = Some(value));
        // SAFETY: a `WorldMut` pairs a world with the program that it was made for, and the caller vouches for `this`.
        let outcome = unsafe { run(self.program, self.state, self.host, function, this, write, keep) };
        self.finish(outcome).map_err(|error| *error)?;
        Ok(outputs.expect("a call that succeeds has read its outputs"))
    }

    /// Keeps the general path out of the code of a flat call, which takes it only when something is unusual.
    #[cold]
    #[inline(never)]
    fn invoke_seldom<P: Pins, O: for<'a> Pins<Lent<'a> = O>>(
        self,
        object: Object,
        method: MethodId,
        args: P,
    ) -> Result<O, Error> {
        self.invoke_typed(object, method, args)
    }

    #[inline(always)]
    fn invoke_typed<P: Pins, O: for<'a> Pins<Lent<'a> = O>>(
        self,
        object: Object,
        method: MethodId,
        args: P,
    ) -> Result<O, Error> {
        let program = self.program;
        let signature = move || &program.code.methods[method].signature;
        let args = &args;
        let write = move |row: &mut Writer<'_>| write_named(args, row, || &signature().params);
        self.invoke(object, method, write, move |row| read_named::<O>(row, || &signature().outputs))
    }

    /// What a method returns when the class has no body for it.
    #[cold]
    fn default_outputs<T>(
        &self,
        class: ClassId,
        method: MethodId,
        read: impl FnOnce(&mut Reader<'_, '_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let method = &self.program.code.methods[method];
        self.program.require(class, method.owner)?;
        read_defaults(self.program, self.state, &method.signature.output_types(), read)
    }
}

/// The out-of-line part of a call. It takes the parts of a [`WorldMut`] one by one, so that they stay in registers.
///
/// # Safety
/// The world must have been made for the program. `this` must be an instance of the function's class, if it has one.
#[inline(never)]
unsafe fn run(
    program: &Linked,
    state: &mut State,
    host: HostState<'_>,
    function: FunctionId,
    this: *mut u64,
    write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
    read: impl FnOnce(&mut Reader<'_, '_>) -> Result<(), Error>,
) -> Result<(), Box<Error>> {
    // SAFETY: the caller makes the same promises.
    unsafe { Machine::new_unchecked(program, state, host).call_from_host(function, this, write, read) }
}

pub(super) fn check_argument_count(name: &str, signature: &Signature, args: &[Value]) -> Result<(), Error> {
    let wanted = signature.params.len();
    if args.len() != wanted {
        return Err(Error::Mismatch(format!("`{name}` takes {wanted} arguments, not {}", args.len())));
    }
    Ok(())
}

fn read_outputs(signature: &Signature, row: &mut Reader<'_, '_>) -> Result<Vec<Value>, Error> {
    signature.outputs.iter().map(|_| <Value as Pins>::read(row)).collect()
}

pub(super) fn write_arguments(signature: &Signature, args: &[Value], row: &mut Writer<'_>) -> Result<(), Error> {
    for (arg, param) in args.iter().zip(&signature.params) {
        Pins::write(arg, row).map_err(|error| error.about(&param.name))?;
    }
    Ok(())
}
