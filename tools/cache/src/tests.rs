//! Tests of each wrapper alone, and of entries that have a valid checksum but wrong contents.

use std::sync::{Arc, Mutex};

use bpvm_compiler::driver::Job;
use bpvm_compiler::{Compiled, Options};
use bpvm_vm::catalog::Catalog;

use crate::backend::{Backend, Notice, Store, lock};
use crate::cache::Cache;
use crate::memory::Memory;
use crate::wrappers::{Background, Checksum, Hierarchy, ShortKeys, Verifying};

fn memory(bytes: u64) -> Arc<Memory> {
    Arc::new(Memory::new(None, bytes, Notice::default()))
}

#[test]
fn memory_drops_what_has_been_unused_for_longest() {
    let memory = memory(25);
    memory.put("a", vec![1; 10]);
    memory.put("b", vec![2; 10]);
    memory.get("a");
    memory.put("c", vec![3; 10]);
    memory.put("too large", vec![4; 26]);
    assert!(memory.entries().iter().map(|entry| &entry.key).eq(["c", "a"]));
}

#[test]
fn a_hit_fills_only_the_faster_levels() {
    let levels = [(); 3].map(|()| memory(100));
    levels[1].put("key", vec![7]);
    assert_eq!(Hierarchy(levels.iter().map(|level| level.clone() as _).collect()).get("key"), Some(vec![7]));
    assert_eq!(levels.map(|level| level.get("key")), [Some(vec![7]), Some(vec![7]), None]);
}

#[test]
fn a_short_key_that_collides_is_a_miss() {
    let inner = memory(100);
    let keys = ShortKeys { inner: inner.clone() };
    keys.put("one", vec![1]);
    inner.put(&ShortKeys::shorten(b"other"), inner.get(&ShortKeys::shorten(b"one")).unwrap());
    assert_eq!((keys.get("one"), keys.get("other")), (Some(vec![1]), None));
}

#[test]
fn any_flipped_bit_drops_the_entry() {
    let inner = memory(100);
    let checked = Checksum { inner: inner.clone() };
    for bit in 0..11 * 8 {
        checked.put("key", vec![1, 2, 3]);
        let mut stored = inner.get("key").unwrap();
        stored[bit / 8] ^= 1 << (bit % 8);
        inner.put("key", stored);
        assert_eq!((checked.get("key"), inner.get("key")), (None, None));
    }
}

/// Writes wait while the gate is locked.
struct Slow {
    gate: Mutex<()>,
    inner: Arc<Memory>,
}

impl Backend for Slow {
    fn get(&self, key: &str) -> Option<Vec<u8>> {
        self.inner.get(key)
    }

    fn put(&self, key: &str, value: Vec<u8>) {
        drop(lock(&self.gate));
        self.inner.put(key, value);
    }

    fn remove(&self, key: &str) {
        self.inner.remove(key);
    }

    fn flush(&self) {}
}

#[test]
fn a_write_in_the_background_is_seen_at_once_and_flushed() {
    let slow = Arc::new(Slow { gate: Mutex::new(()), inner: memory(100) });
    let background = Background::new(slow.clone());
    for round in 0..3 {
        let gate = lock(&slow.gate);
        background.put("key", vec![round, 0]);
        background.put("key", vec![round, 1]);
        assert_eq!((background.get("key"), slow.get("key")), (Some(vec![round, 1]), None));
        drop(gate);
        background.flush();
        assert_eq!(slow.get("key"), Some(vec![round, 1]));
        background.remove("key");
    }
}

#[test]
fn verifying_misses_and_replaces_what_differs() {
    let inner = memory(100);
    let notice = Notice::default();
    let verifying = Verifying { inner: inner.clone(), notice: notice.clone() };
    inner.put("key", vec![1]);
    verifying.put("key", vec![1]);
    assert_eq!((verifying.get("key"), notice.take()), (None, None));
    verifying.put("key", vec![2]);
    assert!(notice.take().unwrap().contains("differs") && inner.get("key") == Some(vec![2]));
}

fn compile(cache: &Cache) -> Compiled {
    let files = [("a.ron", r#"(version: 1, blueprints: {"Cat": (graph: {"begin": (node: "Event BeginPlay")})})"#)];
    let job = Job { path: "a.ron", catalog: &Catalog::standard(), options: &Options::default() };
    cache.compile(job, &mut files.as_slice()).unwrap()
}

#[test]
fn an_entry_with_a_right_checksum_and_no_program_is_dropped_and_rebuilt() {
    let cache = Cache::memory();
    compile(&cache);
    let checked = Checksum { inner: cache.0.stores[0].store.clone() };
    let mut whole = checked.get(&cache.0.stores[0].store.entries()[0].key).unwrap();
    let key = String::from_utf8(ShortKeys::pop_key(&mut whole).unwrap()).unwrap();
    for (length, dropped) in [0, 1, whole.len() / 2, whole.len() - 1].into_iter().zip(1..) {
        cache.0.top.put(&key, whole[..length].to_vec());
        assert!(!compile(&cache).was_ready && compile(&cache).was_ready);
        assert_eq!(cache.stats()[0].dropped, dropped);
    }
}
