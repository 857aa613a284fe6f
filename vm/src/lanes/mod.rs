//! Runs `Tick` events.

use crate::exec::Machine;
use crate::layout::Layout;
use crate::verify::Verified;
use crate::world::Ticker;

pub struct Lanes;

impl Lanes {
    pub fn plan(_: &Verified, _: &mut Layout) -> Self {
        Self
    }
}

#[derive(Default)]
pub struct Crowd;

impl Crowd {
    pub fn tick(&mut self, machine: &mut Machine<'_>, tickers: &[Ticker], _changed: Option<usize>) {
        tickers.iter().for_each(|&ticker| machine.tick(ticker));
    }
}
