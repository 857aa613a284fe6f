//! The trees of expressions and declarations keep every byte, recover from mistakes, and know where they are in the file.

use bpvm_syntax::{Kind, MistakeKind, Node, Tree};

/// The tree with a bracket round each node, and no white space.
fn shape(node: Node) -> String {
    let parts: Vec<_> = node.children().filter(|child| child.kind() != Kind::Space).map(shape).collect();
    match node.kind() {
        Kind::File => parts.join(" "),
        kind if kind.is_token() => node.text().to_owned(),
        kind => format!("{kind:?}{{{}}}", parts.join(" ")),
    }
}

fn random_text(random: &mut fastrand::Rng) -> String {
    let parts = [
        "(", ")", "[", "]", ",", ":", "?", ".", "'", "\\", "\"", "-", "!", "+", "*", "<", ">", ">=", "=", "&&", "|",
        " ", "\n", "é", "“", "a", "ref ", "None", "1", "2.5", "e",
    ];
    let repeats = if random.u8(..100) == 0 { 120 } else { 1 };
    (0..random.usize(..16)).map(|_| parts[random.usize(..parts.len())]).collect::<String>().repeat(repeats)
}

#[test]
fn any_text_survives_the_tree() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text = random_text(&mut random);
        for tree in [Tree::expression(&text), Tree::declaration(&text), Tree::type_name(&text)] {
            assert_eq!(tree.root().tokens().map(|token| token.text()).collect::<String>(), text);
            for node in tree.root().descendants().skip(1).filter(|node| !node.kind().is_token()) {
                assert_eq!(node.children().map(|child| child.text()).collect::<String>(), node.text(), "{text}");
                assert!(node.children().all(|child| child.parent() == Some(node)), "{text}");
                let ends = [node.tokens().next(), node.tokens().next_back()];
                assert!(ends.iter().all(|end| end.unwrap().kind() != Kind::Space), "{text}");
            }
            assert!(tree.mistakes().iter().all(|mistake| text.get(mistake.range.clone()).is_some()), "{text}");
        }
    }
}

#[test]
fn each_token_is_found_in_the_file_however_its_string_is_written() {
    let mut random = fastrand::Rng::with_seed(2);
    let value = |literal: &str| Tree::parse(literal).value().unwrap().string().unwrap().value().into_owned();
    for _ in 0..5_000 {
        let text = random_text(&mut random);
        let mut escaped = String::new();
        for each in text.chars() {
            match random.u8(..8) {
                0 => escaped.extend(each.escape_unicode()),
                1 => escaped.extend(each.to_string().bytes().map(|byte| format!("\\x{byte:02x}"))),
                2 => escaped += &format!("\\\n  {}", each.escape_unicode()),
                _ => escaped.extend(each.escape_debug()),
            }
        }
        for (open, inside, close) in [("\"", &escaped, "\""), ("r##\"", &text, "\"##")] {
            let file = Tree::parse(format!(" {open}{inside}{close}"));
            let wire = file.value().unwrap().string().unwrap().expression();
            assert_eq!(wire.tree().text(), text);
            for token in wire.tree().root().tokens() {
                let range = wire.locate(token.range());
                let written = &file.text()[range.clone()];
                assert_eq!(value(&format!("{open}{written}{close}")), token.text(), "{inside}");
                assert!(open != "\"" || !(written.starts_with("\\\n") || written.ends_with("\\\n  ")), "{inside}");
                assert_eq!(wire.token_at(range.start), token, "{inside}");
            }
        }
    }
}

#[test]
fn operators_bind_by_their_precedence() {
    for (text, expected) in [
        ("a + b * c - -1", "Chain{a + Chain{b * c} - -1}"),
        ("!a.b[0] ? (c) : [d]", "Select{Unary{! Index{Member{a . b} [ 0 ]}} ? Parenthesised{( c )} : Array{[ d ]}}"),
        (" F(a).G('x', - 1) ", "Call{Call{F Arguments{( a )}} . G Arguments{( 'x' , Unary{- 1} )}}"),
    ] {
        let tree = Tree::expression(text);
        assert_eq!((&*shape(tree.root()), tree.mistakes()), (expected, &[][..]));
    }
    assert_eq!(
        shape(Tree::declaration("ref A: Map<K, V>=1").root()),
        "Declaration{ref A : Type{Map < Type{K} , Type{V} >} = 1}"
    );
}

#[test]
fn a_half_typed_expression_has_one_mistake_and_keeps_its_parts() {
    for (text, expected, kind) in [
        ("foe. + 1", "Chain{Member{foe .} + 1}", MistakeKind::Expected("the name of a pin, field or variable")),
        ("Max(a, b.c", "Call{Max Arguments{( a , Member{b . c}}}", MistakeKind::Expected("`,` or `)`")),
        ("Max(, b)", "Call{Max Arguments{( , b )}}", MistakeKind::Expected("a value")),
        ("F('a + b)", "Call{F Arguments{( 'a + b)}}", MistakeKind::UnclosedString),
        ("a and b.c", "a Skipped{and Member{b . c}}", MistakeKind::Expected("an operator or the end")),
    ] {
        let tree = Tree::expression(text);
        assert_eq!(shape(tree.root()), expected);
        assert_eq!(tree.mistakes().iter().map(|mistake| mistake.kind).collect::<Vec<_>>(), [kind], "{text}");
    }
}

#[test]
fn deep_nesting_is_one_mistake() {
    for open in ["(", "[", "F(", "-", "a ? ", "a."] {
        let tree = Tree::expression(open.repeat(100_000));
        assert_eq!(tree.mistakes().iter().map(|mistake| mistake.kind).collect::<Vec<_>>(), [MistakeKind::TooDeep]);
    }
}
