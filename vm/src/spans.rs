//! Spans for the crate `tracing`, which cost nothing without the feature of that name.

/// Enters a span until the end of the enclosing block. Its fields are evaluated only if a subscriber wants it.
macro_rules! span {
    ($level:ident, $($name_and_fields:tt)*) => {
        #[cfg(feature = "tracing")]
        let _span = tracing::span!(target: "bpvm", tracing::Level::$level, $($name_and_fields)*).entered();
    };
}
pub(crate) use span;
