//! How the function of a native node ends.

use crate::bytecode::Bits;
use crate::fault::Stop;
use crate::native::Call;

/// What a native returns. Its outputs are set on the [`Call`].
pub(super) type Outcome = Result<(), Stop>;

/// Ends a native whose one output is a number, `Bool` or handle.
#[inline]
pub(super) fn give(call: &Call<'_>, value: impl Bits) -> Outcome {
    call.set(0, value);
    Ok(())
}
