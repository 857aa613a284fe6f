//! The `bpvm` command. `arguments` parses the command line, and each subcommand has a module of its own.
#![forbid(unsafe_code)]

mod arguments;
mod caching;
mod check;
mod compile;
mod completions;
mod console;
mod diff;
mod disasm;
mod disk;
mod examples;
mod exports;
mod find;
mod fmt;
mod git;
mod import;
mod inspect;
mod languages;
mod limits;
mod lsp;
mod maintenance;
mod merge;
mod nodes;
mod numbers;
mod output;
mod pack;
mod project;
mod record_limit;
mod refusal;
mod rename;
mod revisions;
mod run;
mod search;
mod stopping;
mod test;
mod trace;
mod translate;
mod versions;
mod view;

pub use self::arguments::main;
