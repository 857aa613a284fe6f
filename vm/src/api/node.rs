//! Which Rust closures can be host nodes.

use super::cx::Cx;
use super::host::Host;
use super::parameter::{Changes, MayLead, Parameter};
use crate::fault::HostError;
use crate::marshal::{Data, Description, Pins};

/// A closure or function that can be a host node. `Shape` is always inferred, and the trait is sealed.
///
/// Its parameters are its input pins. Each must be annotated with a [`Data`] type, or with a `&mut` of one for a `ref` pin,
/// which changes the place that it is wired to. It returns a [`Reply`]. Before the pins it may take one of these, and it must
/// if the first pin is a `ref` and the host is not `()`:
///
/// | first parameter | it may |
/// | --- | --- |
/// | `&State` | read the host's state |
/// | `&mut State` | change it |
/// | `&mut Cx<H>` | also reach the world and call back into graphs, which limits how the calling graph is optimised |
///
/// ```
/// use bpvm_vm::{Cx, Host, Library, Object};
///
/// struct Game { score: i32 }
/// impl Host for Game { type State<'a> = Game; }
///
/// let mut library = Library::<Game>::new();
/// library.pure("Hypot", ["A", "B"], f64::hypot);
/// library.pure("Score", [], |game: &Game| game.score);
/// library.action("AddScore", ["Points"], |game: &mut Game, points: i32| game.score += points);
/// library.action("Halve", ["Value"], |_: &Game, value: &mut f64| *value /= 2.0);
/// library.action("Banish", ["Who"], |cx: &mut Cx<Game>, who: Object| cx.destroy(who));
/// ```
#[diagnostic::on_unimplemented(
    message = "this function cannot be a node of the host `{H}`",
    label = "a parameter or the return type does not suit a node",
    note = "the first parameter may be `&State`, `&mut State` or `&mut Cx<{H}>`; up to twelve others are pins",
    note = "each pin needs its type written out, and that type must implement `Data`",
    note = "a node returns `()`, such a type, a tuple of them, an `Exit`, or a `Result` of any of these",
    note = "with `#[bpvm::node]` on a function, the error names the type that is wrong"
)]
pub trait NodeFn<H: Host, Shape>: Send + Sync + 'static {
    #[doc(hidden)]
    const CALLS_BACK: CallsBack;
    #[doc(hidden)]
    type Inputs: Pins;
    #[doc(hidden)]
    type Reply: Reply;
    #[doc(hidden)]
    type Changes: Changes + Default;
    #[doc(hidden)]
    fn describe_inputs() -> Vec<Description>;
    #[doc(hidden)]
    fn run(
        &self,
        cx: &mut Cx<'_, '_, H>,
        inputs: <Self::Inputs as Pins>::Lent<'_>,
        changes: &mut Self::Changes,
    ) -> Self::Reply;
}

/// No other crate can name this type, which seals [`NodeFn`].
pub struct CallsBack(pub bool);

// Markers for what a closure takes before its pins: nothing, `&State`, `&mut State` or `&mut Cx`. They are part of `Shape`,
// which keeps the four implementations from overlapping.
pub struct Alone;
pub struct Reading;
pub struct Changing;
pub struct CallingBack;

/// Implements [`NodeFn`] for closures of these pins, and for those of each shorter list. A pin is its type and its way of passing.
///
/// The first bound on each closure infers the pins' types, and the second lets it borrow them for one call.
macro_rules! node_fn {
    () => {
        node_fn!(@each [],);
    };
    ($first:ident $leading:ident $($pin:ident $passing:ident)*) => {
        node_fn!(@each [$leading: MayLead<H>], $first $leading $($pin $passing)*);
        node_fn!($($pin $passing)*);
    };
    (@each $alone:tt, $($pins:ident)*) => {
        node_fn!(@one Alone false $alone, |cx| (): (), $($pins)*);
        node_fn!(@one Reading false [], |cx| (&*cx.host): (&H::State<'_>), $($pins)*);
        node_fn!(@one Changing false [], |cx| (&mut *cx.host): (&mut H::State<'_>), $($pins)*);
        node_fn!(@one CallingBack true [], |cx| (cx): (&mut Cx<'_, '_, H>), $($pins)*);
    };
    (
        @one $shape:ident $calls_back:literal [$($bound:tt)*], |$cx:ident| ($($first:expr)?): ($($first_ty:ty)?),
        $($pin:ident $passing:ident)*
    ) => {
        #[allow(non_snake_case, unused_variables)]
        #[diagnostic::do_not_recommend]
        impl<H: Host, F, R: Reply, $($pin: Parameter<$passing>, $passing),*> NodeFn<H, ($shape, R, $(($pin, $passing),)*)> for F
        where
            F: Fn($($first_ty,)? $($pin),*) -> R + Fn($($first_ty,)? $($pin::Lent<'_, '_>),*) -> R + Send + Sync + 'static,
            $($bound)*
        {
            const CALLS_BACK: CallsBack = CallsBack($calls_back);
            type Inputs = ($($pin::Pin,)*);
            type Reply = R;
            type Changes = ($($pin::Kept,)*);

            fn describe_inputs() -> Vec<Description> {
                vec![$($pin::describe()),*]
            }

            #[inline(always)]
            fn run(
                &self,
                $cx: &mut Cx<'_, '_, H>,
                ($($pin,)*): ($(<$pin::Pin as Data>::Lent<'_>,)*),
                ($($passing,)*): &mut Self::Changes,
            ) -> R {
                $(let $pin = $pin::lend($pin, $passing);)*
                node_fn!(@call self, $($pin)* $(; $first)?)
            }
        }
    };
    // Going through a generic function picks the bound that suits the arguments.
    (@call $function:expr, $($pin:ident)*; $first:expr) => {{
        let first = $first;
        node_fn!(@call $function, first $($pin)*)
    }};
    (@call $function:expr, $($arg:ident)*) => {{
        #[inline(always)]
        #[allow(clippy::too_many_arguments, non_camel_case_types)]
        fn call<R, $($arg),*>(function: &impl Fn($($arg),*) -> R, $($arg: $arg),*) -> R {
            function($($arg),*)
        }
        call($function, $($arg),*)
    }};
}
node_fn!(A1 P1 A2 P2 A3 P3 A4 P4 A5 P5 A6 P6 A7 P7 A8 P8 A9 P9 A10 P10 A11 P11 A12 P12);

/// What a host node returns: its outputs as [`Pins`], or a `Result` of them. The trait is sealed.
///
/// An `Err` is a fault at the node. The host gets the error back through [`Report::host_error`](crate::Report::host_error).
///
/// ```
/// bpvm_vm::Library::<()>::new().pure("ParseInt", ["Text"], |text: &str| text.parse::<i32>());
/// ```
#[diagnostic::on_unimplemented(
    message = "a node cannot return `{Self}`",
    note = "a node returns `()`, a type that implements `Data`, a tuple of those, an `Exit`, or a `Result` of any of these",
    note = "the error of a `Result` must convert into `Box<dyn Error + Send + Sync>`"
)]
pub trait Reply {
    #[doc(hidden)]
    type Outputs: Pins;
    #[doc(hidden)]
    fn into_outputs(self) -> Result<Self::Outputs, HostError>;
}

#[diagnostic::do_not_recommend]
impl<T: Pins> Reply for T {
    type Outputs = T;

    #[inline]
    fn into_outputs(self) -> Result<T, HostError> {
        Ok(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Pins, E: Into<Box<dyn std::error::Error + Send + Sync>>> Reply for Result<T, E> {
    type Outputs = T;

    #[inline]
    fn into_outputs(self) -> Result<T, HostError> {
        self.map_err(HostError::new)
    }
}
