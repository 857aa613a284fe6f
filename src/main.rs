//! The `bpvm` command.
#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    bpvm_cli::main()
}
