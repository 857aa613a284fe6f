//! The limits of Unreal's text.

use bpvm::import;

fn refusal(files: &[&str]) -> Option<String> {
    let files: Vec<_> = files.iter().map(|text| ("it.t3d", text)).collect();
    import(&files).err().map(|mistakes| mistakes.iter().next().unwrap().message.clone())
}

#[track_caller]
fn assert_limit(limit: usize, text: impl Fn(usize) -> String, message: &str) {
    assert_eq!(refusal(&[&text(limit)]), None);
    assert_eq!(refusal(&[&text(limit + 1)]).as_deref(), Some(message));
}

fn node(class: &str, name: &str, lines: &str) -> String {
    format!("Begin Object Class=/Script/BlueprintGraph.K2Node_{class} Name=\"{name}\"\n{lines}\nEnd Object\n")
}

fn pin(id: impl std::fmt::Display, fields: &str) -> String {
    format!("CustomProperties Pin (PinId={id},PinName=\"P{id}\",PinType.PinCategory=\"string\",{fields})\n")
}

#[test]
fn objects_nest_64_deep() {
    let text = |depth| (0..depth).fold(String::new(), |inner, _| node("Knot", "N", &inner));
    assert_limit(64, text, "objects nest more than 64 deep");
}

#[test]
fn a_node_has_at_most_4096_pins() {
    let text = |count| node("Unheard", "N", &(0..count).map(|id| pin(id, "")).collect::<String>());
    assert_limit(4096, text, "`N` has more than 4096 pins and properties");
}

#[test]
fn a_name_has_at_most_4096_bytes() {
    assert_limit(4096, |length| node("Knot", &"n".repeat(length), ""), "a name here is longer than 4096 bytes");
}

#[test]
fn a_line_has_at_most_100000_values() {
    let text = |count: usize| node("Knot", "N", &pin(0, &",".repeat(count - 3)));
    assert_limit(100_000, text, "this pin is cut or damaged");
}

#[test]
fn the_files_have_at_most_eight_million_values() {
    // A node's first line has three values, and its list counts as one more.
    let list = |values: usize| node("Knot", "N", &format!("List=({})", ",".repeat(values - 4)));
    let full = list(100_000);
    let refused = |values: usize| {
        let (middle, last) = (list(50_000), list(values - 7_950_000));
        refusal(&[[full.as_str(); 79].as_slice(), &[&middle, &last]].concat())
    };
    assert_eq!(refused(8_000_000), None);
    assert_eq!(refused(8_000_001).as_deref(), Some("the text holds more than 8000000 values"));
}

#[test]
fn the_files_have_at_most_64_mib_together() {
    let half = node("Knot", "N", "") + &" ".repeat(32 << 20);
    let refused = refusal(&[&half, &half]);
    assert_eq!(refused.as_deref(), Some("cannot read `it.t3d`: with it, the files are larger than 64 MiB"));
}

#[test]
fn a_long_value_may_not_reach_any_number_of_readers() {
    let text = |readers| {
        let value = format!("DefaultValue=\"{}\"", "x".repeat(1 << 20));
        let knot = node("Knot", "K", &(pin(0, &value) + &pin(1, "Direction=\"EGPD_Output\"")));
        let reader = |number| node("Unheard", &format!("R{number}"), &pin(0, "LinkedTo=(K 1,)"));
        knot + &(0..readers).map(reader).collect::<String>()
    };
    assert_eq!(refusal(&[&text(2)]), None);
    let refused = refusal(&[&text(65)]);
    assert_eq!(refused.as_deref(), Some("the imported graph or its report would be larger than 64 MiB"));
}
