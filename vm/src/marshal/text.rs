//! A graph's `Text` as a Rust type.

use serde::{Deserialize, Serialize};

use crate::text::encoding::{self, Message};

data! {
    /// What a player reads. It is in no language until [`World::show`](crate::World::show) puts it into the current one, so
    /// a host that keeps it can show it anew after the language changes.
    ///
    /// ```
    /// use bpvm_vm::Text;
    ///
    /// let greeting = Text::new("Hello, {Name}").with_argument("Name", &Text::verbatim("Ada"));
    /// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
    /// assert_eq!(bpvm_vm::World::new(&program).show(&greeting), "Hello, Ada");
    /// ```
    #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Text {
        pub(crate) encoded: String,
    }
}

impl Text {
    /// A text that is shown as the translation of `source`, if there is one.
    pub fn new(source: &str) -> Self {
        Self::in_context("", source)
    }

    /// Like [`Text::new`], for a source that needs a context to tell it from an equal one.
    pub fn in_context(context: &str, source: &str) -> Self {
        Self { encoded: Message { context, source, plural: "" }.encode() }
    }

    /// A text that is shown as it is in every language, and in which braces mean nothing.
    pub fn verbatim(text: &str) -> Self {
        Self { encoded: encoding::verbatim(text).into_owned() }
    }

    /// A copy in which `{name}` shows `value`.
    #[must_use]
    pub fn with_argument(&self, name: &str, value: &Self) -> Self {
        let mut encoded = String::new();
        encoding::with_argument(&self.encoded, name, &value.encoded, &mut encoded);
        Self { encoded }
    }
}
