#![allow(unused)]

use bpvm_vm::{Exit, Host, Object, Ticket};

#[derive(Host)]
struct Game;

#[bpvm_vm::nodes]
impl Game {
    async fn fetch(&self) {}

    fn show(&self, text: impl ToString) {}

    fn late(&mut self, seconds: f64, done: Ticket) {}

    #[node(latent)]
    fn wait(&mut self) {}

    #[node(pure)]
    fn choose() -> Exit<bool> {
        Exit(true, ())
    }

    #[node(class = "Pawn")]
    fn jump(&mut self, height: f64) {}

    #[node(get)]
    fn speed(&self, pawn: Object) -> f64 {
        0.0
    }

    #[node(cancellable)]
    fn stop(&mut self) {}

    fn add((a, b): (i32, i32)) {}
}

fn main() {}
