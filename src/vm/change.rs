//! Changing a value in place. It costs what is changed, not what the value holds.

use std::sync::Arc;

use smallvec::SmallVec;

use super::bytecode::{Edit, Hop};
use super::failure::{FailureKind, Fallible};
use super::frame::Frame;
use super::limits::{MAX_ELEMENTS, Meter, ensure};
use super::operators::{arithmetic, binary, extend_text, position};
use crate::ir::BinaryOp;
use crate::value::{Buffer, Extent, Value};

/// Counts within these bounds cannot overflow in any order, since a step makes so few.
const MAX_COUNTED_TERM: u64 = 1 << 28;
const MAX_COUNTED_TOTAL: u64 = 1 << 62;

/// Applies an edit at the end of `hops`, whose indices are operands in `frame`.
pub(super) fn change(
    target: &mut Value,
    hops: &[Hop],
    frame: &Frame,
    edit: Edit,
    operand: Value,
    meter: &mut Meter,
) -> Fallible {
    let Some((hop, rest)) = hops.split_first() else { return apply(target, edit, operand, meter) };
    let item = match *hop {
        Hop::Unwrap(_) => {
            frame.hop(target, hop, meter)?;
            return change(target, rest, frame, edit, operand, meter);
        }
        Hop::Field(field) | Hop::Item(_, field) => field as usize,
        Hop::Index(key, span) => {
            let key = frame.get(key);
            match position(target, key, meter) {
                Ok(item) => item,
                Err(_) if rest.is_empty() && edit == Edit::Assign && is_map(target) => {
                    let (Ok(entry) | Err(entry)) = target.find_key(key);
                    return splice(target, 2 * entry, 0, [key.clone(), operand], meter);
                }
                Err(fault) => return Err(fault.at(span)),
            }
        }
    };
    edit_items(target, meter, |items, meter| {
        let before = items[item].extent();
        change(&mut items[item], rest, frame, edit, operand, meter)?;
        Ok((before, items[item].extent()))
    })
}

fn is_map(value: &Value) -> bool {
    matches!(value, Value::Map(_))
}

fn apply(target: &mut Value, edit: Edit, operand: Value, meter: &mut Meter) -> Fallible {
    let end = target.items().len();
    match (edit, &mut *target, &operand) {
        (Edit::Assign, ..) => *target = operand,
        (Edit::Count { down }, Value::Int(total), &Value::Int(term)) => {
            let small =
                term.unsigned_abs() < MAX_COUNTED_TERM && total.unsigned_abs() < MAX_COUNTED_TOTAL;
            ensure(small, || FailureKind::OrderMatters)?;
            *total += if down { -term } else { term };
        }
        (Edit::Plus, Value::Int(total), &Value::Int(term)) => {
            *total = arithmetic(BinaryOp::Plus, *total, term)?;
        }
        (Edit::Plus, Value::String(text), Value::String(more)) => {
            if Arc::strong_count(text) > 1 {
                meter.make(text.len() / 16)?;
            }
            extend_text(Arc::make_mut(text), more, meter)?;
        }
        (Edit::Plus, Value::List(_), Value::List(more)) => {
            meter.collection(more.len())?;
            splice(target, end, 0, more.iter().cloned(), meter)?;
        }
        (Edit::Plus | Edit::Minus, Value::Set(_), Value::Set(few)) if few.len() <= 4 => {
            let edit = if edit == Edit::Plus { Edit::Add } else { Edit::Remove };
            few.iter().try_for_each(|element| apply(target, edit, element.clone(), meter))?;
        }
        (Edit::Plus, ..) => *target = binary(BinaryOp::Plus, target, &operand, meter)?,
        (Edit::Minus | Edit::Count { .. }, ..) => {
            *target = binary(BinaryOp::Minus, target, &operand, meter)?;
        }
        (Edit::Push, ..) => splice(target, end, 0, [operand], meter)?,
        (Edit::RemoveAt, ..) => {
            let item = position(target, &operand, meter)?;
            splice(target, item, 1, [], meter)?;
        }
        (Edit::Remove, Value::Map(_), key) => {
            meter.search(key.extent().parts, end)?;
            if let Ok(entry) = target.find_key(key) {
                splice(target, 2 * entry, 2, [], meter)?;
            }
        }
        (Edit::Add | Edit::Remove, _, element) => {
            meter.search(element.extent().parts, end)?;
            match (edit, target.items().binary_search(element)) {
                (Edit::Remove, Ok(item)) => splice(target, item, 1, [], meter)?,
                (Edit::Remove, Err(_)) => {}
                (_, Ok(_)) if matches!(target, Value::Set(_)) => {}
                (_, Ok(item) | Err(item)) => splice(target, item, 0, [operand], meter)?,
            }
        }
        (Edit::Clear, ..) => {
            if let Some(items) = target.sequence_mut() {
                *items = Default::default();
            }
        }
    }
    Ok(())
}

/// Replaces `removed` items of a collection, from `start` on.
fn splice(
    target: &mut Value,
    start: usize,
    removed: usize,
    added: impl IntoIterator<Item = Value>,
    meter: &mut Meter,
) -> Fallible {
    let added: SmallVec<[Value; 2]> = added.into_iter().collect();
    let length = target.items().len();
    let allowed = MAX_ELEMENTS << usize::from(is_map(target));
    ensure(length + added.len() - removed <= allowed, || FailureKind::TooManyElements)?;
    // Shifting is a plain copy of memory, far quicker than comparing.
    meter.scan((length - start) / 8)?;
    edit_items(target, meter, |items, _| {
        let extents = (Extent::of(&items[start..start + removed]), Extent::of(&added));
        items.drain(start..start + removed);
        for (offset, item) in added.into_iter().enumerate() {
            items.insert(start + offset, item);
        }
        Ok(extents)
    })
}

fn edit_items(
    target: &mut Value,
    meter: &mut Meter,
    edit: impl FnOnce(&mut Buffer, &mut Meter) -> Fallible<(Extent, Extent)>,
) -> Fallible {
    let Some(items) = target.sequence_mut() else { return Ok(()) };
    if items.is_shared() {
        meter.allocate(items.len())?;
    }
    items.edit(|buffer| edit(buffer, meter))?;
    meter.admit(target)
}
