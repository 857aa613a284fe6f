//! Bytecode that no compiler would make: tables that break a rule, or that a few bytes make huge.

use bpvm::{Error, Library, Object, Program};
use bpvm_vm::bytecode::*;
use bpvm_vm::pack::{CodeHeader, File, Pack};

fn load(code: &Code, library: &Library) -> Result<(), String> {
    let compiled = CodeHeader { is_optimised: true, actor: None, files: vec!["it.ron".to_owned()] }.before(code);
    let files = vec![File { name: "it.ron", text: "", imports: Vec::new() }];
    let pack = Pack { files, roots: 1, host: None, build: Code::BUILD, compiled: &compiled }.seal();
    Program::from_pack(&pack, library).map(drop).map_err(|error| error.to_string())
}

/// Code with one site, which `forge` then changes.
fn forged(forge: impl FnOnce(&mut Code)) -> Code {
    let mut code = Code::default();
    code.sites.push(site(None));
    forge(&mut code);
    code
}

#[track_caller]
fn assert_between([fits, refused]: [usize; 2], cause: &str, forge: impl Fn(&mut Code, usize)) {
    let loaded = |size| load(&forged(|code| forge(code, size)), &Library::new());
    assert_eq!(loaded(fits), Ok(()));
    let refusal = loaded(refused).unwrap_err();
    assert!(refusal.contains(cause), "{refusal}");
}

fn site(placed_at: Option<SiteId>) -> Site {
    let (graph, node) = ("G".into(), "n".into());
    Site {
        file: FileId(0),
        line: 1,
        column: 1,
        graph,
        is_standard: false,
        node,
        placed_at,
        called_from: None,
        origins: Vec::new(),
    }
}

fn class(code: &mut Code, parent: ClassId, is_interface: bool, interfaces: Vec<ClassId>) -> ClassId {
    code.classes.push(Class { parent: Some(parent), is_interface, interfaces, ..Class::default() })
}

fn structure(code: &mut Code, name: &str, fields: &[TypeId]) -> TypeId {
    let id = code.types.declare_struct(name);
    assert!(code.types.define_struct(id, fields.iter().map(|&ty| ("Inner".to_owned(), ty)).collect()));
    id
}

fn wide(code: &mut Code) -> TypeId {
    structure(code, "Wide", &[TypeId::INT; MAX_WIDTH])
}

fn params(ty: TypeId, count: usize, by_ref: bool) -> Signature {
    Signature { params: vec![Param { name: "P".to_owned(), ty, by_ref }; count], outputs: Vec::new() }
}

fn function(code: &mut Code, signature: Signature, mut ops: Vec<Op>) -> FunctionId {
    ops.push(Op::Return { values: ThinVec::new() });
    let (slots, sites) = (signature.param_kinds(&code.types).into(), vec![SiteId(0); ops.len()].into());
    code.functions.push(Function { signature, slots, ops: ops.into(), sites, ..Function::default() })
}

fn wanted(name: &str, class: Option<ClassId>, signature: Signature) -> Extern {
    let (name, kind) = (name.to_owned(), ExternKind::Action);
    Extern {
        name,
        kind,
        class,
        signature,
        exits: Vec::new(),
        rules: Default::default(),
        calls_back: false,
        site: SiteId(0),
    }
}

const TOO_LARGE: &str = "too large once they are flattened";

#[test]
fn a_class_implements_only_interfaces_and_those_have_no_fields_or_parents() {
    assert_between([1, 0], "implements what is no interface", |code, is_interface| {
        let listed = class(code, ClassId::OBJECT, is_interface == 1, Vec::new());
        class(code, ClassId::ACTOR, false, vec![listed]);
    });
    assert_between([0, 1], "an interface has a field", |code, is_interface| {
        let class = class(code, ClassId::OBJECT, is_interface == 1, Vec::new());
        code.fields.push(Field { class, name: "F".to_owned(), ty: TypeId::STRING, role: Role::Variable });
    });
    assert_between([0, 1], "has a parent", |code, parent| _ = class(code, ClassId::at(parent), true, Vec::new()));
    assert_between([0, 1], "is built in", |code, flag| code.classes[ClassId::ACTOR].is_interface = flag == 1);
}

#[test]
fn ancestors_interfaces_structs_and_sites_have_the_limits_of_the_compiler() {
    assert_between([256, 257], "too many ancestors", |code, ancestors| {
        (1..ancestors).fold(ClassId::ACTOR, |parent, _| class(code, parent, false, Vec::new()));
    });
    assert_between([1024, 1025], "too many interfaces", |code, count| {
        let listed = class(code, ClassId::OBJECT, true, Vec::new());
        class(code, ClassId::ACTOR, false, vec![listed; count]);
    });
    assert_between([200, 201], "cannot be read", |code, depth| {
        (0..depth).fold(TypeId::INT, |inner, _| structure(code, "S", &[inner]));
    });
    assert_between([512, 513], "too deep", |code, depth| {
        (0..depth).fold(SiteId(0), |outer, _| code.sites.push(site(Some(outer))));
    });
}

#[test]
fn a_wide_struct_may_not_be_named_any_number_of_times() {
    assert_between([100, 100_000], TOO_LARGE, |code, count| {
        let (name, signature) = ("M".to_owned(), params(wide(code), count, false));
        code.methods.push(Method { name, owner: ClassId::ACTOR, signature, kind: MethodKind::Declared });
    });
    assert_between([100, 100_000], TOO_LARGE, |code, count| {
        let signature = params(wide(code), count, true);
        function(code, signature, Vec::new());
    });
    assert_between([100, 100_000], TOO_LARGE, |code, count| {
        let value = wide(code);
        for name in 0..count {
            let key = code.types.intern(Type::Handle { name: name.to_string() });
            code.types.intern(Type::Map(key, value));
        }
    });
}

#[test]
fn a_long_signature_with_no_slots_may_not_be_called_any_number_of_times() {
    assert_between([10, 100_000], TOO_LARGE, |code, count| {
        let signature = params(structure(code, "Empty", &[]), 100_000, false);
        let callee = Callee::Function(function(code, signature, Vec::new()));
        let call = Op::Call { results: ThinVec::new(), callee, receiver: Receiver::This, args: ThinVec::new() };
        function(code, Signature::default(), vec![call; count]);
    });
}

#[test]
fn many_methods_may_not_be_inherited_by_any_number_of_classes() {
    assert_between([10, 100_000], TOO_LARGE, |code, count| {
        let body = function(code, Signature::default(), Vec::new());
        code.classes[ClassId::ACTOR].methods = vec![(MethodId::BEGIN_PLAY, body); 10_000];
        (0..count).for_each(|_| _ = class(code, ClassId::ACTOR, false, Vec::new()));
    });
}

#[test]
fn an_extern_has_a_target_exactly_if_the_hosts_node_is_a_member() {
    let mut library = Library::<()>::new();
    library.class("Pawn", "Actor");
    library.action("Pawn.Jump", [], |_: Object| {});
    library.action("Jump", [], || {});
    for (name, has_target) in [("Pawn.Jump", true), ("Pawn.Jump", false), ("Jump", true), ("Jump", false)] {
        let signature = params(TypeId::ACTOR, has_target.into(), false);
        let code = forged(|code| _ = code.externs.push(wanted(name, has_target.then_some(ClassId::ACTOR), signature)));
        assert_eq!(load(&code, &library).is_ok(), name.contains('.') == has_target, "{name}, {has_target}");
    }
}

bpvm::data! {
    struct Tree { inner: Vec<Tree> }
}

#[test]
fn a_hosts_struct_that_holds_itself_is_not_compared_with_an_endless_chain() {
    let mut library = Library::<()>::new();
    library.action("Plant", ["P"], |tree: Tree| drop(tree.inner));
    let loaded = |length| {
        let code = forged(|code| {
            let chain: Vec<TypeId> = (0..length).map(|_| code.types.declare_struct("Tree")).collect();
            for (index, &id) in chain.iter().enumerate() {
                let next = code.types.intern(Type::Array(chain[(index + 1) % length]));
                assert!(code.types.define_struct(id, vec![("Inner".to_owned(), next)]));
            }
            code.externs.push(wanted("Plant", None, params(chain[0], 1, false)));
        });
        load(&code, &library)
    };
    assert_eq!(loaded(256), Ok(()));
    assert!(loaded(50_000).unwrap_err().contains("the host has `Plant"));
}

#[test]
fn an_event_with_very_many_parameters_can_be_packed() {
    let params: Vec<String> = (0..600).map(|index| format!("P{index}: Int")).collect();
    let text =
        format!(r#"(version: 1, blueprints: {{"A": (graph: {{"e": (node: "CustomEvent E", params: {params:?})}})}})"#);
    let library = Library::<()>::new();
    let pack = bpvm::pack("a.ron", &mut [("a.ron", text)].as_slice(), &library, &Default::default()).unwrap();
    Program::from_pack(&pack, &library).unwrap();
}

#[test]
fn a_pack_has_at_most_128_mib() {
    let refusal = |size| Program::from_pack(&vec![0; size], &Library::<()>::new()).unwrap_err();
    assert_eq!(refusal(128 << 20), Error::BadPack("this is not a pack of bpvm".to_owned()));
    assert_eq!(refusal((128 << 20) + 1), Error::BadPack("the pack is larger than 128 MiB".to_owned()));
}
