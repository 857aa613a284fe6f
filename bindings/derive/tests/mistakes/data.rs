use bpvm_vm::Data;

#[derive(Data)]
struct Generic<T>(T);

#[derive(Data)]
struct Id(u64);

#[derive(Data)]
#[data(handle)]
struct Pair(u32, u32);

#[derive(Data)]
struct Misspelt {
    #[data(skipped)]
    cache: i32,
}

#[derive(Data)]
enum Never {}

fn main() {}
