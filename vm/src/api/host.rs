//! The trait that names a host's state.

/// Names the state that a host lends to its nodes, for one call at a time. Use `()` for a host that has none.
///
/// The state may borrow, so a system of an ECS can lend its queries:
///
/// ```
/// use bpvm_vm::{Host, Library};
///
/// struct Game<'a> { log: &'a mut Vec<String> }
///
/// impl Host for Game<'static> {
///     type State<'a> = Game<'a>;
/// }
///
/// Library::<Game>::new().action("Log", ["Text"], |game: &mut Game, text: String| game.log.push(text));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a host",
    note = "add `#[derive(bpvm::Host)]` to the state that nodes take, or use `()` for a host that has none"
)]
pub trait Host: 'static {
    /// The state that nodes receive. It is usually `Self`, with `'a` as the lifetime of anything that it borrows.
    type State<'a>;
}

impl Host for () {
    type State<'a> = ();
}
