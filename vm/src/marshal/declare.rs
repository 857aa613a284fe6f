//! The macro through which a host declares its own types.

/// Declares Rust types that graphs can hold, implements [`Data`](crate::Data) for them, and lets them convert into a
/// [`Value`](crate::Value).
///
/// - A struct with named fields is a graph struct. Graphs see `hit_points` as `HitPoints`.
/// - An enum with no fields is a graph enum.
/// - A struct of one `u64` is an opaque handle, such as an entity of an ECS. Graphs can store, compare and print one, but
///   not make or open one. Its default is 0.
///
/// A type that a [`Library`](crate::Library)'s signatures name is declared to graphs. One that a graph file declares can be
/// mirrored: the fields or variants must be the same, in the same order.
///
/// ```
/// bpvm_vm::data! {
///     #[derive(Clone, Copy, Debug)]
///     pub enum Element { Fire, Ice }
///
///     pub struct Hit { pub damage: f64, pub element: Element, pub by: Entity }
///
///     pub struct Entity(pub u64);
/// }
///
/// let mut library = bpvm_vm::Library::<()>::new();
/// library.pure("IsLethal", ["Hit"], |hit: Hit| hit.damage > 100.0);
/// assert!(library.externs().contains(r#""Hit": ["Damage: Float", "Element: Element", "By: Entity"]"#));
/// ```
#[macro_export]
macro_rules! data {
    () => {};
    (
        $(#[$meta:meta])* $vis:vis struct $name:ident {
            $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $ty:ty),* $(,)?
        }
        $($rest:tt)*
    ) => {
        $(#[$meta])*
        $vis struct $name { $($(#[$field_meta])* $field_vis $field: $ty),* }

        $crate::data!(@fields $name as Struct(stringify!($name)) { $($field: $ty),* });
        $crate::data!($($rest)*);
    };
    (@fields $name:ident as $kind:ident($known:expr) { $($field:ident: $ty:ty),* }) => {
        $crate::data!(@implement $name as this,
            describe: $kind($known, &[$((stringify!($field), <$ty as $crate::Data>::describe)),*]),
            value: Struct(vec![$(($crate::internal::capitalised(stringify!($field)), this.$field.into())),*]),
            read: |source| {
                let mut fields = source.fields();
                Ok(Self { $($field: <$ty as $crate::Data>::read(fields.take_next()?)?),* })
            },
            write: |sink| {
                let mut fields = sink.fields();
                $($crate::Data::write(&this.$field, fields.take_next()?)?;)*
                Ok(())
            },
            flat: $crate::internal::Flat::EMPTY$(.and(<$ty as $crate::Data>::FLAT))*,
            unpack: |slots| Some(Self { $($field: <$ty as $crate::Data>::unpack(slots)?),* }),
            pack: { $($crate::Data::pack(&this.$field, slots);)* }
        );
    };
    ($(#[$meta:meta])* $vis:vis struct $name:ident($(#[$bits_meta:meta])* $bits_vis:vis u64); $($rest:tt)*) => {
        $(#[$meta])*
        $vis struct $name($(#[$bits_meta])* $bits_vis u64);

        $crate::data!(@one_slot $name as this,
            describe: Handle(stringify!($name)),
            value: Handle(this.0),
            from: |bits| Some(Self(bits)),
            bits: this.0
        );
        $crate::data!($($rest)*);
    };
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident),+ $(,)? } $($rest:tt)*) => {
        $(#[$meta])*
        $vis enum $name { $($(#[$variant_meta])* $variant),+ }

        $crate::data!(@one_slot $name as this,
            describe: Enum(stringify!($name), &[$(stringify!($variant)),+]),
            value: Variant(match this { $($name::$variant => stringify!($variant)),+ }.to_owned()),
            from: |bits| [$(Self::$variant),+].into_iter().nth(bits as usize),
            bits: [$(matches!(this, Self::$variant)),+].iter().take_while(|is| !**is).count() as u64
        );
        $crate::data!($($rest)*);
    };
    (
        @one_slot $name:ident as $this:ident, describe: $kind:ident $parts:tt, value: $form:ident $value:tt,
        from: |$from:ident| $made:expr, bits: $bits:expr
    ) => {
        $crate::data!(@implement $name as $this,
            describe: $kind $parts,
            value: $form $value,
            read: |source| source.decode(|$from| $made),
            write: |sink| sink.plain($bits),
            flat: $crate::internal::Flat::ONE,
            unpack: |slots| slots.next().and_then(|&$from| $made),
            pack: slots.put($bits)
        );
    };
    (
        @implement $name:ident as $this:ident, describe: $kind:ident $parts:tt, value: $form:ident $value:tt,
        read: |$source:ident| $read:expr, write: |$sink:ident| $write:expr,
        flat: $flat:expr, unpack: |$slots:ident| $unpack:expr, pack: $pack:expr
    ) => {
        impl ::core::convert::From<$name> for $crate::Value {
            fn from($this: $name) -> Self {
                Self::$form $value
            }
        }

        impl $crate::Data for $name {
            type Lent<'a> = Self;

            fn describe() -> $crate::internal::Description {
                $crate::internal::Description::$kind $parts
            }

            #[inline]
            fn read($source: $crate::internal::ValueSource<'_, '_>) -> ::core::result::Result<Self, $crate::Error> {
                $read
            }

            #[inline]
            fn write(&self, $sink: $crate::internal::ValueSink<'_>) -> ::core::result::Result<(), $crate::Error> {
                let $this = self;
                $write
            }

            const FLAT: $crate::internal::Flat = $flat;

            #[inline]
            fn unpack<'a>($slots: &mut $crate::internal::Unpacker<'_>) -> ::core::option::Option<Self::Lent<'a>> {
                $unpack
            }

            #[inline]
            fn pack(&self, $slots: &mut $crate::internal::Packer<'_>) {
                let $this = self;
                $pack
            }
        }
    };
}
