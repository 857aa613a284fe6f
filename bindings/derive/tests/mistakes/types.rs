use bpvm_vm::Library;

struct Sword;

#[bpvm_vm::node]
fn wield(_hand: i32, _sword: Sword) {}

#[bpvm_vm::node]
fn forge() -> Sword {
    Sword
}

fn main() {
    let mut library = Library::<()>::new();
    library.action("Drop", ["Sword"], |_: Sword| ());
    library.event::<Sword>("Found", ["Sword"]);
    library.register::<Sword>();
}
