//! Shorthand for random choices.

pub trait Dice {
    fn one_in(&mut self, count: u32) -> bool;

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T;
}

impl Dice for fastrand::Rng {
    fn one_in(&mut self, count: u32) -> bool {
        self.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.usize(..choices.len())].clone()
    }
}
