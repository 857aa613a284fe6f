//! Interns the names in a host's typed handles, and caches what each means in a program.
//!
//! A handle holds a name and no id, so it is as good in the program of a reload as in the one that it came from. Interning
//! gives the name a position, at which each program keeps its answer. So using a handle hashes nothing and takes no lock.
#![forbid(unsafe_code)]

use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

/// The entries in a cache's first chunk. Each further chunk is twice as long as the one before.
const FIRST_CHUNK: usize = 64;
const CHUNKS: usize = 32;

/// An interned name. Like Unreal's `FName`, it lasts as long as the process.
#[derive(Clone, Copy)]
pub struct Symbol {
    name: &'static Name,
    chunk: u32,
    offset: u32,
}

/// The name of a class, which has no `member`; of a member; or of a free function, which has no `class`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    pub class: Box<str>,
    pub member: Box<str>,
}

impl Symbol {
    /// `tag` tells apart the uses of one name that must not share an answer, such as those that expect different types.
    pub fn intern(class: &str, member: &str, tag: usize) -> Self {
        type Interned = HashMap<&'static Name, Vec<(usize, Symbol)>>;
        static INTERNED: LazyLock<Mutex<(Interned, usize)>> = LazyLock::new(Mutex::default);

        let (interned, count) = &mut *INTERNED.lock().unwrap_or_else(PoisonError::into_inner);
        let name = Name { class: class.into(), member: member.into() };
        let name = interned.get_key_value(&name).map_or_else(|| &*Box::leak(Box::new(name)), |(&known, _)| known);
        let uses = interned.entry(name).or_default();
        if let Some(&(_, symbol)) = uses.iter().find(|&&(known, _)| known == tag) {
            return symbol;
        }
        let chunk = (*count / FIRST_CHUNK + 1).ilog2();
        let offset = *count + FIRST_CHUNK - (FIRST_CHUNK << chunk);
        let symbol = Self { name, chunk, offset: offset as u32 };
        *count += 1;
        uses.push((tag, symbol));
        symbol
    }

    #[inline]
    pub fn name(self) -> &'static Name {
        self.name
    }
}

impl PartialEq for Symbol {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.name, other.name)
    }
}

impl Eq for Symbol {}

impl std::hash::Hash for Symbol {
    fn hash<S: std::hash::Hasher>(&self, state: &mut S) {
        self.name.hash(state);
    }
}

impl std::fmt::Debug for Symbol {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Name { class, member } = self.name;
        let dot = if class.is_empty() || member.is_empty() { "" } else { "." };
        write!(f, "{class}{dot}{member}")
    }
}

/// What symbols mean in one program. It grows by chunks, so an entry never moves while another thread reads it.
pub struct SymbolCache<T> {
    chunks: [OnceLock<Box<[OnceLock<T>]>>; CHUNKS],
}

impl<T> SymbolCache<T> {
    /// The symbol's entry, which `resolve` gives the first time. A failure is not kept.
    #[inline(always)]
    pub fn get_or_resolve<E>(&self, symbol: Symbol, resolve: impl FnOnce(&Name) -> Result<T, E>) -> Result<&T, E> {
        let chunk = self.chunks[symbol.chunk as usize % CHUNKS].get();
        match chunk.and_then(|chunk| chunk.get(symbol.offset as usize)?.get()) {
            Some(entry) => Ok(entry),
            None => self.fill(symbol, resolve),
        }
    }

    #[cold]
    #[inline(never)]
    fn fill<E>(&self, symbol: Symbol, resolve: impl FnOnce(&Name) -> Result<T, E>) -> Result<&T, E> {
        let entry = resolve(symbol.name)?;
        let empty = || (0..FIRST_CHUNK << symbol.chunk).map(|_| OnceLock::new()).collect();
        let chunk = self.chunks[symbol.chunk as usize].get_or_init(empty);
        Ok(chunk[symbol.offset as usize].get_or_init(|| entry))
    }
}

impl<T> Default for SymbolCache<T> {
    fn default() -> Self {
        Self { chunks: [const { OnceLock::new() }; CHUNKS] }
    }
}
