//! Lets the types of other crates cross to graphs, which the orphan rule keeps from implementing [`Data`](crate::Data).

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

/// A type of the host's that crosses to graphs in place of `Remote`, a type of another crate.
///
/// `#[derive(Data)]` implements it for a mirror that has `#[data(remote = ..)]`. Implement it by hand if the remote type's
/// fields are private, or to let it cross as a built-in struct. Then name the proxy in `with = ..` on a field, pin or node.
///
/// ```
/// use bpvm_vm::Proxy;
/// use std::time::Duration;
///
/// bpvm_vm::data! { struct Wait { seconds: u64 } }
///
/// impl Proxy<Duration> for Wait {
///     fn from_remote(remote: &Duration) -> Self { Self { seconds: remote.as_secs() } }
///     fn into_remote(self) -> Duration { Duration::from_secs(self.seconds) }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no proxy for `{Remote}`",
    note = "derive `Data` for it with `#[data(remote = ..)]`, or implement `Proxy`",
    note = "a container needs one around the proxy too, as in `with = Vec<Mirror>`"
)]
pub trait Proxy<Remote> {
    /// Copies a value that is on its way to a graph.
    fn from_remote(remote: &Remote) -> Self;
    /// Converts a value that has come from a graph.
    fn into_remote(self) -> Remote;
}

impl<R, P: Proxy<R>> Proxy<Option<R>> for Option<P> {
    fn from_remote(remote: &Option<R>) -> Self {
        remote.as_ref().map(P::from_remote)
    }

    fn into_remote(self) -> Option<R> {
        self.map(P::into_remote)
    }
}

impl<R, P: Proxy<R>> Proxy<Vec<R>> for Vec<P> {
    fn from_remote(remote: &Vec<R>) -> Self {
        remote.iter().map(P::from_remote).collect()
    }

    fn into_remote(self) -> Vec<R> {
        self.into_iter().map(P::into_remote).collect()
    }
}

impl<R, P: Proxy<R>, const N: usize> Proxy<[R; N]> for [P; N] {
    fn from_remote(remote: &[R; N]) -> Self {
        remote.each_ref().map(P::from_remote)
    }

    fn into_remote(self) -> [R; N] {
        self.map(P::into_remote)
    }
}

macro_rules! maps {
    ($([$($generics:tt)*] $map:ident $(, $hasher:ident)?;)*) => {$(
        impl<R, P: Proxy<R>, $($generics)*> Proxy<$map<K, R $(, $hasher)?>> for $map<K, P $(, $hasher)?> {
            fn from_remote(remote: &$map<K, R $(, $hasher)?>) -> Self {
                remote.iter().map(|(key, value)| (key.clone(), P::from_remote(value))).collect()
            }

            fn into_remote(self) -> $map<K, R $(, $hasher)?> {
                self.into_iter().map(|(key, value)| (key, value.into_remote())).collect()
            }
        }
    )*};
}

maps! {
    [K: Clone + Ord] BTreeMap;
    [K: Clone + Eq + Hash, S: BuildHasher + Default] HashMap, S;
}
