//! Declares the data tables that nodes name, with their rows where the text holds them.

use super::constants::parse;
use super::program::Program;
use super::schema::Schema;
use crate::draft::{Expr, quoted};
use crate::report::{Notes, Origin};
use crate::t3d::{Asset, Node, Object, Value, class_name, is_blank, last_name};
use crate::types::Ty;

pub struct Table {
    pub name: String,
    pub row: Ty,
    /// Each row's name and RON, or `None` if the text does not hold them.
    pub rows: Option<Vec<(String, String)>>,
}

/// For a Get Data Table Row whose table is picked on the node: the table's path, and the struct of its rows.
pub fn picked_table<'n>(node: &'n Node) -> Option<(&'n str, &'n Ty)> {
    if node.class != "GetDataTableRow" {
        return None;
    }
    let table = &node.pins[node.input("DataTable")?];
    let (_, row) = node.outputs().next()?;
    let is_picked = !table.is_wired_or_split() && !table.value.is_empty();
    (is_picked && matches!(row.ty, Ty::Struct(_))).then_some((&*table.value, &row.ty))
}

/// The heading and text of each cell of a row.
pub fn cells(row: &Value) -> impl Iterator<Item = (&str, &str)> {
    row.get("Cells").entries().iter().map(|(heading, cell)| (&**heading, cell.text()))
}

impl Program<'_> {
    pub(super) fn declare_tables(&mut self, assets: &[Asset], notes: &mut Notes) {
        for (asset, node) in assets.iter().flat_map(|asset| asset.nodes().map(move |node| (asset, node))) {
            let Some((path, row)) = picked_table(node).filter(|(_, row)| self.schema.has_fields(row)) else { continue };
            if !self.tables.contains_key(path) {
                let name = self.claim_constant(last_name(path));
                self.tables.insert(path.to_owned(), Table { name, row: row.clone(), rows: None });
            }
            let table = &mut self.tables[path];
            if let Some(rows) = asset.data_table(path).filter(|_| table.rows.is_none()) {
                table.rows = Some(self.schema.rows(rows, &table.row, &node.object.origin, notes));
            }
        }
    }
}

impl Schema<'_> {
    /// The name and RON of each row. A column that no node reads is not in the struct, and is left out.
    fn rows(&self, table: &Object, ty: &Ty, origin: &Origin, notes: &mut Notes) -> Vec<(String, String)> {
        let mut rows = Vec::new();
        for row in table.all("Row") {
            let name = row.get("RowName").text();
            let mut fields = Vec::new();
            for (heading, text) in cells(row).filter(|(_, text)| !text.is_empty()) {
                let Some(field) = self.field(ty, heading) else { continue };
                match self.cell(&field.ty, &parse(&field.ty, text)) {
                    Some(cell) => fields.push(format!("{}: {cell}", field.name)),
                    None if is_blank(text) => {}
                    None => notes
                        .note_difference(origin, format!("`{heading}` in the row `{name}` cannot be `{text}` here")),
                }
            }
            rows.push((name.to_owned(), format!("({})", fields.join(", "))));
        }
        rows
    }

    /// A value as a table's row spells it. `None` if a table cannot hold it.
    fn cell(&self, ty: &Ty, value: &Value) -> Option<String> {
        let entries = || value.entries().iter();
        let join = |parts: Option<Vec<String>>| Some(parts?.join(", "));
        Some(match ty {
            Ty::String | Ty::Name => quoted(value.text()),
            Ty::Text => match (value, quoted(value.text())) {
                (Value::Call(name, _), source) if name == "INVTEXT" => format!("INVTEXT({source})"),
                (_, source) if value.namespace().is_empty() => source,
                (_, source) => format!("Text({source}, {})", quoted(value.namespace())),
            },
            Ty::Enum(_) => quoted(self.variant(ty, value.text())?),
            Ty::Class(_) if !is_blank(value.text()) => quoted(&self.class(class_name(value.text()))),
            Ty::Array(item) | Ty::Set(item) => {
                format!("[{}]", join(entries().map(|(_, each)| self.cell(item, each)).collect())?)
            }
            Ty::Map(key, held) => {
                let pair = |(_, pair): &(String, Value)| match pair.entries() {
                    [(_, first), (_, second)] => {
                        Some(format!("{}: {}", self.cell(key, first)?, self.cell(held, second)?))
                    }
                    _ => None,
                };
                format!("{{{}}}", join(entries().map(pair).collect())?)
            }
            Ty::Struct(name) if !Self::is_built_in(name) && self.has_fields(ty) => {
                let known = entries().filter_map(|(key, value)| Some((self.field(ty, key)?, value)));
                let fields = known
                    .filter_map(|(field, value)| Some(format!("{}: {}", field.name, self.cell(&field.ty, value)?)));
                format!("({})", fields.collect::<Vec<_>>().join(", "))
            }
            Ty::Struct(name) if &**name == "GameplayTagContainer" => {
                self.cell(&Ty::Set(Ty::structure("GameplayTag").into()), value.get("GameplayTags"))?
            }
            // What is left is made of numbers and the names of tags, which differ from RON only in their quotes.
            _ => self.value(ty, value).filter(|value| *value != Expr::none())?.spelling()?.replace('\'', "\""),
        })
    }
}
