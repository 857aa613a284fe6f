//! Compiles on a thread of its own, so that no frame waits for Cranelift. The interpreter carries on meanwhile.
//!
//! The thread exists only while there are requests. It holds its program only for one function at a time, so nothing ever
//! waits for it: if the host drops the program, the thread frees it after that function, and ends.
#![forbid(unsafe_code)]

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, Weak};

use crate::bytecode::{FunctionId, Label};
use crate::engine::linked::Linked;

/// An OSR entry that is to be compiled.
#[derive(Clone, Copy)]
pub struct Request {
    pub function: FunctionId,
    pub label: Label,
}

/// How soon a request is served. Among equals, the oldest goes first.
#[derive(Clone, Copy)]
pub enum Priority {
    /// Its code may never be needed, once its callers have theirs.
    Low = 1,
    Normal,
    /// Native code takes side exits for want of it.
    High,
}

pub struct Background {
    program: Weak<Linked>,
    queue: Mutex<Queue>,
    /// Signalled when the thread ends.
    drained: Condvar,
}

#[derive(Default)]
struct Queue {
    requests: Vec<Request>,
    has_thread: bool,
}

impl Background {
    pub fn new(program: Weak<Linked>) -> Self {
        Self { program, queue: Mutex::default(), drained: Condvar::new() }
    }

    /// Queues a request. If the system has no thread to give, this one serves it.
    #[cold]
    pub fn submit(&self, request: Request) {
        let mut queue = self.lock();
        queue.requests.push(request);
        if std::mem::replace(&mut queue.has_thread, true) {
            return;
        }
        drop(queue);
        let program = self.program.clone();
        if std::thread::Builder::new().name("bpvm-jit".to_owned()).spawn(move || serve(&program)).is_err() {
            serve(&self.program);
        }
    }

    /// Takes the most urgent request. If there is none, the caller's thread must stop serving.
    pub fn next(&self, priority: impl Fn(FunctionId) -> u8) -> Option<Request> {
        let mut queue = self.lock();
        let requests = &queue.requests;
        let Some(index) = (0..requests.len()).rev().max_by_key(|&index| priority(requests[index].function)) else {
            queue.has_thread = false;
            self.drained.notify_all();
            return None;
        };
        Some(queue.requests.remove(index))
    }

    /// Waits until every request has been served.
    #[cfg(feature = "testing")]
    pub fn drain(&self) {
        drop(self.drained.wait_while(self.lock(), |queue| queue.has_thread));
    }

    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn serve(program: &Weak<Linked>) {
    while program.upgrade().is_some_and(|program| program.jit.get().is_some_and(|jit| jit.serve_request(&program))) {}
}
