//! Turns Unreal's text for times and gameplay tags into constant expressions.

use bpvm_vm::internal::tag_query::PUNCTUATION;
use bpvm_vm::internal::{parse_date_time, parse_timespan};

use super::schema::Schema;
use crate::draft::Expr;
use crate::t3d::{Value, is_blank};

/// The groups of a tag query, by Unreal's number for each less one, and whether each holds groups instead of tags.
const QUERY_GROUPS: [(&str, bool); 8] = [
    ("ANY", false),
    ("ALL", false),
    ("NONE", false),
    ("ANY", true),
    ("ALL", true),
    ("NONE", true),
    ("ANY_EXACT", false),
    ("ALL_EXACT", false),
];

/// How deep the groups of a query may nest here.
const MAX_QUERY_DEPTH: usize = 32;

/// A constant of the struct `name`, which counts ticks.
pub(super) fn time(name: &str, value: &Value) -> Option<Expr> {
    let ticks = match value.text() {
        "" if !value.entries().is_empty() => value.get("Ticks").text().parse().ok()?,
        text if is_blank(text) => 0,
        text if name == "Timespan" => parse_timespan(text)?,
        text => parse_date_time(text)?,
    };
    Some(Expr::Atom(format!("{name}({ticks})")))
}

impl Schema<'_> {
    /// Has the graph file declare a gameplay tag. `None` if it cannot.
    pub fn declare_tag<'n>(&self, name: &'n str) -> Option<&'n str> {
        let is_valid =
            !name.contains(PUNCTUATION) && name.split('.').all(|part| !part.is_empty() && part.trim() == part);
        if !is_valid || name.eq_ignore_ascii_case("None") {
            return None;
        }
        self.gameplay_tags.borrow_mut().insert(name.to_owned());
        Some(name)
    }

    pub(super) fn tag(&self, value: &Value) -> Option<Expr> {
        match tag_name(value) {
            "" | "None" | "()" => made_of_text("GameplayTag", "None"),
            name => made_of_text("GameplayTag", self.declare_tag(name)?),
        }
    }

    pub(super) fn tag_container(&self, value: &Value) -> Option<Expr> {
        let tags = value.get("GameplayTags").entries().iter().map(|(_, tag)| self.tag(tag)?.spelling());
        let tags = tags.collect::<Option<Vec<_>>>()?;
        Some(if tags.is_empty() { Expr::Unset } else { Expr::Atom(format!("MakeSet({})", tags.join(", "))) })
    }

    /// Unreal stores a query as bytes: a version, whether there is a root group, and then that group.
    pub(super) fn tag_query(&self, value: &Value) -> Option<Expr> {
        let bytes = value.get("QueryTokenStream").entries().iter().map(|(_, byte)| byte.text().parse().ok());
        let query = match &bytes.collect::<Option<Vec<u8>>>()?[..] {
            [] | [_, 0, ..] => String::new(),
            [_, _, root @ ..] => self.query_group(&mut root.iter(), value.get("TagDictionary"), 1)?,
            [_] => return None,
        };
        made_of_text("GameplayTagQuery", &query)
    }

    /// A group is its kind and its count, and then that many groups, or indices into `tags`.
    fn query_group(&self, bytes: &mut std::slice::Iter<u8>, tags: &Value, depth: usize) -> Option<String> {
        let kind = usize::from(*bytes.next()?).checked_sub(1)?;
        let &(word, holds_groups) = QUERY_GROUPS.get(kind).filter(|_| depth <= MAX_QUERY_DEPTH)?;
        let mut terms = Vec::new();
        for _ in 0..*bytes.next()? {
            terms.push(if holds_groups {
                self.query_group(bytes, tags, depth + 1)?
            } else {
                let (_, tag) = tags.entries().get(usize::from(*bytes.next()?))?;
                self.declare_tag(tag_name(tag))?.to_owned()
            });
        }
        Some(format!("{word}({})", terms.join(", ")))
    }
}

/// Unreal writes a tag as `(TagName="A.B")`, or as its name alone.
fn tag_name(value: &Value) -> &str {
    if value.entries().is_empty() { value.text() } else { value.get("TagName").text() }
}

fn made_of_text(name: &str, text: &str) -> Option<Expr> {
    Some(Expr::Atom(format!("{name}({})", Expr::Text(text.to_owned()).spelling()?)))
}
