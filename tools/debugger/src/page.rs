//! Puts the page together from the files in `page/src`, the pictures and a recording. Users' text enters it only as JSON.

use std::collections::BTreeMap;

use bpvm_picture::Pictures;

use crate::json::json;

macro_rules! source {
    ($($part:literal),+) => {
        include_str!(concat!("../page/src/", $($part),+))
    };
}

macro_rules! modules {
    ($($name:literal)+) => {
        [$((concat!("#", $name), source!($name, ".js"))),+]
    };
}

/// Each module of the script, by the name that the others import it by.
const MODULES: &[(&str, &str)] = &modules!(
    "camera" "data" "dom" "history" "inspector" "keys" "main" "marks" "moves" "output" "search" "session" "sheet" "sidebar"
    "stage" "tape" "transport"
);

pub fn assemble(pictures: &Pictures, recording: &str) -> String {
    let graphs: Vec<(&str, String)> = pictures.names().filter_map(|name| Some((name, pictures.svg(name)?))).collect();
    let imports: BTreeMap<&str, String> = MODULES.iter().map(|&(name, text)| (name, data_url(text))).collect();
    format!(
        source!("page.html"),
        style = concat!(source!("page.css"), source!("stage.css")),
        imports = json(&BTreeMap::from([("imports", imports)])),
        graphs = json(&graphs),
        recording = recording,
    )
}

/// Escapes just what a URL would drop or misread, so that the script stays legible.
fn data_url(script: &str) -> String {
    format!(
        "data:text/javascript;charset=utf-8,{}",
        script.replace('%', "%25").replace('#', "%23").replace('\n', "%0A")
    )
}
