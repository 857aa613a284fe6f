//! Runs verified code.

pub struct Call<'a>(pub &'a ());
pub struct Stop;
