//! Takes apart Unreal's object paths, such as `Class'/Script/Engine.Actor'`.

/// An object path without the class and quotes that its four spellings put around it.
pub fn bare_path(path: &str) -> &str {
    let path = path.trim_matches('"');
    let inside = path.strip_suffix('\'').and_then(|path| path.split_once('\''));
    let path = inside.map_or(path, |(_, inside)| inside).trim_matches('"');
    if path == "None" { "" } else { path }
}

/// The last component of an object path.
pub fn last_name(path: &str) -> &str {
    let name = bare_path(path).rsplit(['.', ':']).next().unwrap_or_default();
    // A graph's name may hold a slash, but only a package's starts with one.
    if name.starts_with('/') { name.rsplit('/').next().unwrap_or_default() } else { name }
}

/// The name that a user knows a class by, without the prefixes and suffix of a blueprint's generated classes.
pub fn class_name(path: &str) -> &str {
    let name = last_name(path);
    let name = name.strip_prefix("Default__").unwrap_or(name);
    let name = name.strip_prefix("SKEL_").unwrap_or(name);
    name.strip_suffix("_C").unwrap_or(name)
}
