//! How each shape of a host's type crosses to a graph. Both `data!` and `#[derive(Data)]` expand to this.

/// Implements [`Data`](crate::Data) and `Into<Value>` for a type, given its shape and its [`Declared`](super::Declared).
///
/// A field is written `member = "Name" => Type`, or `member = "Name" => Proxy as Type` if it crosses as a
/// [`Proxy`](crate::Proxy).
#[doc(hidden)]
#[macro_export]
macro_rules! implement_data {
    (handle $name:ident: $declared:expr) => {
        $crate::implement_data!(@one_slot $name as this,
            describe: $crate::internal::Description::Handle(const { &$declared }),
            value: $crate::Value::Handle(::core::convert::From::from(this.0)),
            from: |bits| ::core::convert::TryFrom::try_from(bits).ok().map(Self),
            bits: ::core::convert::From::from(this.0)
        );
    };
    (enum $name:ident: $declared:expr, { $($variant:ident = $known:expr),+ }) => {
        $crate::implement_data!(@one_slot $name as this,
            describe: $crate::internal::Description::Enum(const { &$declared }, &[$($known),+]),
            value: $crate::Value::Variant(match this { $($name::$variant {} => $known),+ }.to_owned()),
            from: |bits| [$(Self::$variant {}),+].into_iter().nth(bits as usize),
            bits: [$(matches!(this, Self::$variant {})),+].iter().take_while(|is| !**is).count() as u64
        );
    };
    (transparent $name:ident: $ty:ty $(as $remote:ty)?) => {
        $crate::implement_data!(@implement $name as this,
            describe: <$ty as $crate::Data>::describe(),
            value: $crate::implement_data!(@out this.0, $ty $(as $remote)?).into(),
            read: |source| Ok(Self($crate::implement_data!(@in <$ty as $crate::Data>::read(source)?, $ty $(as $remote)?))),
            write: |sink| <$ty as $crate::Data>::write(&$crate::implement_data!(@out this.0, $ty $(as $remote)?), sink),
            flat: <$ty as $crate::Data>::FLAT,
            unpack: |slots| Some(Self($crate::implement_data!(@in <$ty as $crate::Data>::unpack(slots)?, $ty $(as $remote)?))),
            pack: <$ty as $crate::Data>::pack(&$crate::implement_data!(@out this.0, $ty $(as $remote)?), slots)
        );
    };
    // An enum with data is a struct of its `Kind` and the fields of every variant. `$before` counts those of earlier variants.
    (
        tagged $name:ident: $declared:expr, $kind:expr, { $(
            $variant:ident = $known:expr, $index:literal, $before:literal,
            { $($field:tt $binding:ident = $field_name:expr => $ty:ty $(as $remote:ty)?),* } skip { $($skipped:tt)* }
        ),+ }
    ) => {
        $crate::implement_data!(@implement $name as this,
            describe: $crate::internal::Description::Struct(const { &$declared }, &[
                ("Kind", || $crate::internal::Description::Enum(const { &$kind }, &[$($known),+])),
                $($(($field_name, <$ty as $crate::Data>::describe),)*)+
            ]),
            value: $crate::Value::Struct(match this {$(
                $name::$variant { $($field: $binding,)* .. } => vec![
                    ("Kind".to_owned(), $crate::Value::Variant($known.to_owned())),
                    $(($field_name.to_owned(), $crate::implement_data!(@out $binding, $ty $(as $remote)?).into())),*
                ],
            )+}),
            read: |source| {
                let mut fields = source.fields();
                let kind = fields.take_next()?;
                match kind.plain() {
                    $($index => {
                        fields.skip($before);
                        Ok(Self::$variant {
                            $($field: $crate::implement_data!(
                                @in <$ty as $crate::Data>::read(fields.take_next()?)?, $ty $(as $remote)?
                            ),)*
                            $($skipped: ::core::default::Default::default(),)*
                        })
                    })+
                    _ => kind.decode(|_| None),
                }
            },
            write: |sink| {
                let mut fields = sink.fields();
                match this {$(
                    Self::$variant { $($field: $binding,)* .. } => {
                        fields.take_next()?.plain($index)?;
                        fields.write_defaults($before)?;
                        $(<$ty as $crate::Data>::write(
                            &$crate::implement_data!(@out *$binding, $ty $(as $remote)?),
                            fields.take_next()?,
                        )?;)*
                    }
                )+}
                fields.write_defaults(usize::MAX)
            },
            flat: $crate::internal::Flat::NO,
            unpack: |_slots| None,
            pack: _ = this
        );
    };
    (
        $kind:ident $name:ident: $declared:expr,
        { $($field:tt = $known:expr => $ty:ty $(as $remote:ty)?),* } skip { $($skipped:tt)* }
    ) => {
        $crate::implement_data!(@implement $name as this,
            describe: $crate::internal::Description::$kind(
                const { &$declared },
                &[$(($known, <$ty as $crate::Data>::describe)),*],
            ),
            value: $crate::Value::Struct(vec![$((
                $crate::internal::capitalised($known),
                $crate::implement_data!(@out this.$field, $ty $(as $remote)?).into(),
            )),*]),
            read: |source| {
                let mut fields = source.fields();
                Ok(Self {
                    $($field: $crate::implement_data!(
                        @in <$ty as $crate::Data>::read(fields.take_next()?)?, $ty $(as $remote)?
                    ),)*
                    $($skipped: ::core::default::Default::default(),)*
                })
            },
            write: |sink| {
                let mut fields = sink.fields();
                $(<$ty as $crate::Data>::write(
                    &$crate::implement_data!(@out this.$field, $ty $(as $remote)?),
                    fields.take_next()?,
                )?;)*
                Ok(())
            },
            flat: $crate::internal::Flat::EMPTY$(.and(<$ty as $crate::Data>::FLAT))*,
            unpack: |slots| Some(Self {
                $($field: $crate::implement_data!(@in <$ty as $crate::Data>::unpack(slots)?, $ty $(as $remote)?),)*
                $($skipped: ::core::default::Default::default(),)*
            }),
            pack: {
                $(<$ty as $crate::Data>::pack(&$crate::implement_data!(@out this.$field, $ty $(as $remote)?), slots);)*
            }
        );
    };

    // A field on its way out to a graph, and on its way in from one.
    (@out $field:expr, $ty:ty) => { $field };
    (@out $field:expr, $proxy:ty as $remote:ty) => { <$proxy as $crate::Proxy<$remote>>::from_remote(&$field) };
    (@in $value:expr, $ty:ty) => { $value };
    (@in $value:expr, $proxy:ty as $remote:ty) => { <$proxy as $crate::Proxy<$remote>>::into_remote($value) };

    (
        @one_slot $name:ident as $this:ident, describe: $description:expr, value: $value:expr,
        from: |$from:ident| $made:expr, bits: $bits:expr
    ) => {
        $crate::implement_data!(@implement $name as $this,
            describe: $description,
            value: $value,
            read: |source| source.decode(|$from| $made),
            write: |sink| sink.plain($bits),
            flat: $crate::internal::Flat::ONE,
            unpack: |slots| slots.next().and_then(|&$from| $made),
            pack: slots.put($bits)
        );
    };
    (
        @implement $name:ident as $this:ident, describe: $description:expr, value: $value:expr,
        read: |$source:ident| $read:expr, write: |$sink:ident| $write:expr,
        flat: $flat:expr, unpack: |$slots:ident| $unpack:expr, pack: $pack:expr
    ) => {
        #[automatically_derived]
        impl ::core::convert::From<$name> for $crate::Value {
            fn from($this: $name) -> Self {
                $value
            }
        }

        #[automatically_derived]
        #[allow(clippy::init_numbered_fields, clippy::needless_question_mark)]
        #[diagnostic::do_not_recommend]
        impl $crate::Data for $name {
            type Lent<'a> = Self;

            fn describe() -> $crate::internal::Description {
                $description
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
