//! Makes a load read only the part of a struct that is wanted.

use bpvm_vm::bytecode::{Kind, Op, Slot, Step, Type, Types};

use super::cells::{direct, root_after};

/// Narrows a load to the smallest field that has all of its wanted results. `is_present` says that its place is never missing.
pub fn narrow_load(op: &mut Op, is_present: bool, types: &Types, is_wanted: impl Fn(Slot) -> bool) {
    let Op::Load { dst, place, found } = op else { return };
    *found = found.filter(|&found| is_wanted(found));
    if dst.len() < 2 || direct(place).is_some() {
        return;
    }
    let wanted = dst.iter().position(|&slot| is_wanted(slot)).zip(dst.iter().rposition(|&slot| is_wanted(slot)));
    // A load that stays only for its warning reads a plain slot, if there is one.
    let any = types.kinds(place.ty).iter().position(|&kind| kind == Kind::Plain).unwrap_or(0);
    let (first, last) = wanted.unwrap_or((any, any));

    let mut ty = place.ty;
    let mut start = 0;
    while let Type::Struct { members, .. } = &types[ty]
        && let Some(member) =
            members.iter().rfind(|member| start + member.offset as usize <= first && types.width(member.ty) > 0)
        && last < start + member.offset as usize + types.width(member.ty)
    {
        start += member.offset as usize;
        ty = member.ty;
    }
    // A missing place gives the default of the type that is read, which must not change.
    let has_default = types.default_function(place.ty).or(types.default_function(ty)).is_some();
    if has_default && !is_present && wanted.is_some() {
        return;
    }
    dst.truncate(start + types.width(ty));
    dst.drain(..start);
    place.ty = ty;
    match place.steps.last_mut() {
        Some(Step::Index { offset, .. } | Step::Key { offset, .. }) => *offset += start as u32,
        None => place.root = root_after(place.root, start as u32),
    }
}
