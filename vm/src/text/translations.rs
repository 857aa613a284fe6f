//! The translations that a host gives a world, as data.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use foldhash::HashMap;

use super::encoding::Message;

/// The most bytes in the name of a language.
const MAX_TAG: usize = 64;

/// The languages that a world can show its texts in. Copies share them, and two are equal if they share all.
///
/// ```
/// let mut french = bpvm_vm::Language::new("fr", |count| usize::from(count > 1));
/// french.add("", "Hello", vec!["Bonjour".to_owned()]);
/// let mut settings = bpvm_vm::Settings::default();
/// settings.translations.add(french);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Translations(Vec<Arc<Language>>);

/// The translations into one language.
pub struct Language {
    tag: String,
    plural_form: Box<dyn Fn(u64) -> usize + Send + Sync>,
    /// The forms of each translation, by context and then by source.
    messages: HashMap<String, HashMap<String, Vec<String>>>,
}

impl Translations {
    /// Adds a language, in place of any with the same tag.
    pub fn add(&mut self, language: Language) {
        self.0.retain(|other| !is_same_tag(&other.tag, &language.tag));
        self.0.push(Arc::new(language));
    }

    /// The tags of the languages, in the order in which they were added.
    pub fn languages(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|language| language.tag.as_str())
    }

    /// Whether it has this language, or a more general one: `pt` serves `pt-BR`.
    pub fn serves(&self, tag: &str) -> bool {
        self.serving(tag).next().is_some()
    }

    pub(super) fn find(&self, tag: &str, message: Message<'_>, count: u64) -> Option<&str> {
        self.serving(tag).find_map(|language| language.find(message, count))
    }

    /// The languages that serve a tag, the most specific first.
    fn serving<'t>(&'t self, tag: &str) -> impl Iterator<Item = &'t Language> {
        let tags = std::iter::successors(Some(tag), |tag| Some(tag.rsplit_once(['-', '_', '@'])?.0));
        tags.filter_map(|tag| {
            self.0.iter().map(|language| &**language).find(|language| is_same_tag(&language.tag, tag))
        })
    }
}

impl Language {
    /// A language with no translations yet. `tag` is its name, such as `fr` or `pt-BR`. `plural_form` gives the index of the
    /// form for a count; if it panics or there is no such form, the text counts as not translated.
    pub fn new(tag: &str, plural_form: impl Fn(u64) -> usize + Send + Sync + 'static) -> Self {
        Self { tag: tag.to_owned(), plural_form: Box::new(plural_form), messages: HashMap::default() }
    }

    /// Adds or replaces a translation: one form, or one for each plural form of the language. `context` may be empty.
    pub fn add(&mut self, context: &str, source: &str, forms: Vec<String>) {
        self.messages.entry(context.to_owned()).or_default().insert(source.to_owned(), forms);
    }

    fn find(&self, message: Message<'_>, count: u64) -> Option<&str> {
        let form = match &self.messages.get(message.context)?.get(message.source)?[..] {
            [only] if message.plural.is_empty() => only,
            // This may run under machine code, through which no panic can unwind.
            forms => forms.get(catch_unwind(AssertUnwindSafe(|| (self.plural_form)(count))).ok()?)?,
        };
        (!form.is_empty()).then_some(form)
    }
}

/// Whether a world can have this language. The empty tag stands for the texts' sources.
pub fn is_language_tag(tag: &str) -> bool {
    tag.len() <= MAX_TAG && tag.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_@".contains(&byte))
}

/// Tags ignore case, and gettext writes `_` for `-`.
fn is_same_tag(a: &str, b: &str) -> bool {
    let fold = |byte: u8| if byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
    a.bytes().map(fold).eq(b.bytes().map(fold))
}

impl PartialEq for Translations {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().map(Arc::as_ptr).eq(other.0.iter().map(Arc::as_ptr))
    }
}

impl Eq for Translations {}

impl fmt::Debug for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Language").field("tag", &self.tag).finish_non_exhaustive()
    }
}
