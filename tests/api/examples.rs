//! Runs the small host, and holds the README to it. The other examples are packages with tests of their own.

use crate::support::example;

#[test]
fn the_readme_shows_the_small_host_and_what_it_prints() {
    let ran = example("host").output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    for (language, text) in [
        ("rust", include_str!("../../examples/host.rs")),
        ("ron", include_str!("../../examples/guard.ron")),
        ("text", str::from_utf8(&ran.stdout).unwrap()),
    ] {
        let block = format!("```{language}\n{text}```\n");
        assert!(include_str!("../../README.md").contains(&block), "README.md lacks\n{block}");
    }
}
