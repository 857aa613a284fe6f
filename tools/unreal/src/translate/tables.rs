//! The nodes that read a data table. One whose table is not picked on the node is left to the host.

use super::translator::{GraphTranslator, Translated};
use crate::draft::{Expr, Typed};
use crate::types::Ty;

impl GraphTranslator<'_, '_> {
    pub(super) fn data_table_row(&mut self) -> Translated {
        let node = self.node();
        let (result, _) = node.outputs().next()?;
        let table = self.table("DataTable")?;
        let name = self.read("RowName", &Ty::Name)?;
        let item = self.add(self.standard_item("GetDataTableRow", vec![table.expr, name]));
        self.map_first_exec_input(item);
        self.map_exec_output(item, "RowFound", node.output("then")?);
        self.map_exec_output(item, "RowNotFound", node.output("RowNotFound")?);
        self.set_output(result, Expr::output(item, "OutRow").typed(table.ty));
        Some(())
    }

    /// Translates a call of `DataTableFunctionLibrary`.
    pub(super) fn data_table_call(&mut self, name: &str) -> Translated {
        match name {
            "GetDataTableRowNames" if !self.node().is_pure() => {
                let table = self.table("Table")?;
                let item = self.add_step(self.standard_item(name, vec![table.expr]));
                self.set_first_output(Expr::output(item, "OutRowNames").typed(Ty::Array(Ty::Name.into())))
            }
            "DoesDataTableRowExist" => {
                let (result, _) = self.node().outputs().next()?;
                let table = self.table("Table")?;
                let row = self.read("RowName", &Ty::Name)?;
                let exists = self.call("Contains", [table.expr, row]).typed(Ty::Bool);
                if self.node().is_pure() {
                    self.set_output(result, exists);
                } else {
                    self.store(vec![(result, exists)], name);
                }
                Some(())
            }
            _ => None,
        }
    }

    /// The table that is picked on an input, with the type of its rows.
    fn table(&mut self, input: &str) -> Option<Typed> {
        let pin = self.node().input(input).filter(|&pin| !self.pin(pin).is_wired_or_split())?;
        let table = self.program.tables.get(&self.pin(pin).value)?;
        let value = Expr::atom(&table.name).typed(table.row.clone());
        if table.rows.is_none() {
            self.note_unknown(format!("the text does not hold the rows of `{}`, so it has none", table.name));
        }
        self.ignore(pin);
        Some(value)
    }
}
