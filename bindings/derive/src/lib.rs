//! The macros of bpvm. Use them through the feature `derive` of `bpvm` or `bpvm-vm`.
//!
//! They only read Rust's syntax. What they expand to is what a host could write by hand, with the VM's own macros and methods.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod data;
mod host;
mod node;
mod nodes;
mod options;
mod tokens;

use proc_macro::TokenStream;
use syn::parse_quote;

/// Defines the macros for the crate that exports them. A procedural macro has no `$crate`, so each crate needs its own.
macro_rules! macros_for {
    ($root:ident: $data:ident $derive_data:ident, $host:ident $derive_host:ident, $node:ident, $nodes:ident) => {
        /// Lets graphs hold a struct, an enum or a newtype. Doc comments become its help.
        ///
        /// | `#[data(..)]` | on | means |
        /// | --- | --- | --- |
        /// | `rename = "Name"` | a type, field or variant | what graphs call it |
        /// | `skip` | a field | graphs do not see it, and it is read as its `Default` |
        /// | `with = Proxy` | a field | it is of another crate's type, and crosses as this `Proxy` |
        /// | `handle` | a newtype | graphs can store and compare it, but not make or open it |
        /// | `transparent` | a newtype | graphs see its field's type. This is the default, except around a `u64` |
        /// | `remote = path::Type` | a type | it mirrors another crate's type, and is a `Proxy` for that |
        /// | `crate = path` | a type | where bpvm is, if the dependency is renamed |
        #[proc_macro_derive($data, attributes(data))]
        pub fn $derive_data(item: TokenStream) -> TokenStream {
            finish(syn::parse(item).and_then(|item| data::expand(&item, parse_quote!(::$root))))
        }

        /// Makes a type the state that is lent to nodes. If it has a lifetime, the host is the type with `'static`.
        #[proc_macro_derive($host, attributes(host))]
        pub fn $derive_host(item: TokenStream) -> TokenStream {
            finish(syn::parse(item).and_then(|item| host::expand(&item, parse_quote!(::$root))))
        }

        /// Makes a function a node, which `library.register::<function>()` adds. Its name, pins and help come from the Rust.
        ///
        /// | `#[node(..)]` | means |
        /// | --- | --- |
        /// | `pure`, `action`, `latent` | its kind, where the signature would suggest another |
        /// | `get`, `set` | it reads or writes a property |
        /// | `rename = "Name"` | what graphs call it |
        /// | `class = "Pawn"` | it is a member of this class, and takes the target `Object` before its pins |
        /// | `outputs(A, B)` | the names of its outputs |
        /// | `cancellable`, `restarts`, `repeats(A)`, `target_lost = "B"` | how a latent node waits, as the methods of `Added` say |
        /// | `with = Proxy` | it returns another crate's type, which crosses as this `Proxy` |
        /// | `host = Type`, `crate = path` | its `Host`, if that is not its state; where bpvm is |
        ///
        /// | on a parameter | means |
        /// | --- | --- |
        /// | `#[state]` | it is the host's state, and no pin |
        /// | `#[pin(rename = "Name", default = 1, ty = "Pawn", with = Proxy)]` | any of: its name, default, narrower type, proxy |
        #[proc_macro_attribute]
        pub fn $node(options: TokenStream, item: TokenStream) -> TokenStream {
            finish(syn::parse(item).map(|item| nodes::of_function(options.into(), item, parse_quote!(::$root))))
        }

        /// Makes each function of an `impl` block a node. `library.register::<Type>()` adds them all.
        ///
        /// `&self` and `&mut self` are the host's state. A function may have the options of `#[node(..)]`, or `#[node(skip)]`.
        ///
        /// | `#[nodes(..)]` | means |
        /// | --- | --- |
        /// | `class = "Pawn"` | the nodes are members of this class |
        /// | `parent = "Actor"` | the block declares that class too |
        /// | `group = Name` | the nodes are registered by this new name, so that a type can have several blocks |
        /// | `host = Type`, `crate = path` | their `Host`, if that is not their state; where bpvm is |
        #[proc_macro_attribute]
        pub fn $nodes(options: TokenStream, item: TokenStream) -> TokenStream {
            finish(syn::parse(item).map(|item| nodes::of_block(options.into(), item, parse_quote!(::$root))))
        }
    };
}

macros_for!(bpvm: Data derive_data, Host derive_host, node, nodes);
macros_for!(bpvm_vm: VmData derive_vm_data, VmHost derive_vm_host, vm_node, vm_nodes);

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}
