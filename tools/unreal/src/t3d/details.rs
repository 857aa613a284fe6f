//! Reads what the editor's Details panel says of a variable or function.

use super::objects::Object;
use super::value::Value;

/// Unreal's `CPF_BlueprintReadOnly` flag of a variable.
const READ_ONLY: u64 = 0x10;

/// Unreal's `FUNC_Private` flag of a function.
const PRIVATE: u64 = 0x4_0000;

#[derive(Clone, Default)]
pub struct Details {
    pub is_private: bool,
    pub is_read_only: bool,
    pub category: String,
    pub help: String,
}

impl Details {
    /// `record` is an entry of a blueprint's `NewVariables`.
    pub fn of_variable(record: &Value) -> Self {
        let metadata = |key: &str| {
            let mut entries = record.get("MetaDataArray").entries().iter().map(|(_, entry)| entry);
            entries
                .find(|entry| entry.get("DataKey").text().eq_ignore_ascii_case(key))
                .map(|entry| entry.get("DataValue"))
        };
        Details {
            is_private: metadata("BlueprintPrivate").is_some_and(Value::is_true),
            is_read_only: has_flag(record.get("PropertyFlags"), READ_ONLY),
            category: category(record.get("Category")),
            help: metadata("ToolTip").map_or("", Value::text).to_owned(),
        }
    }

    /// `entry` is a function's entry node.
    pub fn of_function(entry: &Object) -> Self {
        Details {
            is_private: has_flag(entry.get("ExtraFlags"), PRIVATE),
            is_read_only: false,
            category: category(entry.get("MetaData").get("Category")),
            help: entry.get("MetaData").get("ToolTip").text().to_owned(),
        }
    }
}

fn has_flag(flags: &Value, flag: u64) -> bool {
    flags.text().parse::<u64>().is_ok_and(|flags| flags & flag != 0)
}

/// The editor files a member that has no category under `Default`.
fn category(value: &Value) -> String {
    let levels = value.text().split('|').map(str::trim).filter(|level| !level.is_empty());
    if value.text() == "Default" { String::new() } else { levels.collect::<Vec<_>>().join("|") }
}
