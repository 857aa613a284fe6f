//! The spans of the feature `tracing`. They have a process to themselves, since `tracing` caches globally who wants each span.

use std::fmt::Write;
use std::sync::{Arc, Mutex};

use bpvm::{Library, World};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

/// Writes each span with its fields, and brackets around what happens in it.
struct Log(Arc<Mutex<String>>);

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target() == "bpvm"
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut log = self.0.lock().unwrap();
        log.push_str(span.metadata().name());
        span.record(&mut |field: &Field, value: &dyn std::fmt::Debug| write!(log, " {field}={value:?}").unwrap());
        Id::from_u64(1)
    }

    fn enter(&self, _: &Id) {
        self.0.lock().unwrap().push('[');
    }

    fn exit(&self, _: &Id) {
        self.0.lock().unwrap().push(']');
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
}

#[test]
fn a_frame_holds_its_events_and_they_hold_the_hosts_nodes() -> Result<(), Box<dyn std::error::Error>> {
    let mut library = Library::<()>::new();
    library.action("Ring", [], || ());
    let graph = r#"(version: 1, blueprints: {
        "Bell": (graph: {"tick": (node: "Event Tick", then: "ring"), "ring": (node: "Ring")}),
        "Mote": (variables: ["Age: Int"], graph: {
            "tick": (node: "Event Tick", then: "age"),
            "age":  (node: "Increment", wires: {"Value": "Age"}),
        }),
    })"#;
    let mut world = World::new(&bpvm::compile_str("bell.ron", graph, &library)?);
    for class in ["Bell"].into_iter().chain(["Mote"; 200]) {
        world.spawn(&mut (), class)?;
    }
    let log = Arc::new(Mutex::new(String::new()));
    tracing::subscriber::with_default(Log(log.clone()), || world.tick(&mut (), 0.25))?;
    assert_eq!(*log.lock().unwrap(), r#"frame number=1[event name="Bell.Tick"[host node="Ring"[]]lanes actors=200[]]"#);
    Ok(())
}
