//! Turns `file:` URIs into paths, and back.

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b':');

/// The path that a URI names. Any but a file's stands for itself, and so is no absolute path.
pub fn to_path(uri: &Uri) -> String {
    let Some(rest) = uri.0.strip_prefix("file:") else { return uri.0.clone() };
    let local = ["//localhost/", "///"]
        .iter()
        .find_map(|start| Some(&rest[rest.starts_with(start).then_some(start.len() - 1)?..]));
    let path = percent_decode_str(local.unwrap_or(rest)).decode_utf8_lossy();
    let has_drive = cfg!(windows) && path.get(2..3) == Some(":");
    path.get(usize::from(has_drive)..).unwrap_or_default().to_owned()
}

pub fn from_path(path: &str) -> Uri {
    Uri(format!("file://{}{}", if path.starts_with('/') { "" } else { "/" }, utf8_percent_encode(path, ESCAPED)))
}
