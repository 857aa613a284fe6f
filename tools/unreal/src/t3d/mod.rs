//! Reads T3D into blueprints as Unreal holds them. Knows nothing of bpvm's nodes.
//!
//! `value` parses one line, and `objects` the tree of objects. `pins` and `wiring` make linked nodes of those, and
//! `assets` groups the nodes into the graphs and blueprints of `model`.

mod assets;
mod class_values;
mod details;
mod engine_classes;
mod links;
mod model;
mod objects;
mod pass_through;
mod paste;
mod paths;
mod pins;
mod value;
mod wildcards;
mod wiring;

pub use self::assets::{COPY_NODES, NO_NODES, assets};
pub use self::class_values::Properties;
pub use self::details::Details;
pub use self::engine_classes::{COMPONENT, engine_classes};
pub use self::model::{Asset, AssetKind, Graph, GraphKind, Member, Node, VariableDecl};
pub use self::objects::Object;
pub use self::paths::{bare_path, class_name, last_name};
pub use self::pins::{Pin, PinRef, is_blank};
pub use self::value::Value;
