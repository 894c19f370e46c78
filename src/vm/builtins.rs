//! The built-in functions and methods that take no lambda.

use super::failure::{FailureKind, Fallible};
use super::limits::{MAX_ELEMENTS, MAX_PARTS, Meter, ensure};
use super::operators::{arrange, order, range, sift, sort, start};
use super::slots::copy;
use crate::ir::Builtin;
use crate::value::{Buffer, Instance, Items, Value};

#[inline(always)]
pub(super) fn apply(
    builtin: Builtin,
    receiver: &Value,
    argument: &Value,
    counts: &[u32],
    meter: &mut Meter,
) -> Fallible<Value> {
    let items = receiver.items();
    let whole = || receiver.sequence().cloned().unwrap_or_default();
    let optional = |found: Option<&Value>| found.cloned().unwrap_or_default();
    let clamped = || start(receiver, argument).len();
    Ok(match (builtin, receiver) {
        (Builtin::Lesser | Builtin::Greater, _) => {
            let first = order(receiver, argument, meter)?.is_le() == (builtin == Builtin::Lesser);
            if first { receiver } else { argument }.clone()
        }
        (Builtin::Abs, Value::Int(number)) => {
            let overflow = || FailureKind::Overflow(format!("abs({number})"));
            Value::Int(number.checked_abs().ok_or_else(overflow)?)
        }
        (Builtin::Index, Value::Instance(instance)) => Value::Int(instance.index.into()),
        (Builtin::Next | Builtin::Prev, &Value::Instance(Instance { actor, index })) => {
            let count = counts[actor.index()];
            let ahead = if builtin == Builtin::Next { 1 } else { count - 1 };
            Value::Instance(Instance { actor, index: (index + ahead) % count })
        }
        (Builtin::Min | Builtin::Max, Value::List(_)) => {
            meter.scan(receiver.extent().parts)?;
            optional(if builtin == Builtin::Min { items.iter().min() } else { items.iter().max() })
        }
        (Builtin::First | Builtin::Min, _) => optional(items.first()),
        (Builtin::Last | Builtin::Max, _) => optional(items.last()),
        (Builtin::Get, _) => {
            meter.search(argument.extent().parts, items.len())?;
            optional(receiver.get(argument))
        }
        (Builtin::ToList, _) => Value::List(whole()),
        (Builtin::ToSet, _) => {
            meter.make(items.len())?;
            arranged(Value::Set(whole()), meter)?
        }
        (Builtin::ToBag, _) => arranged(Value::Bag(whole()), meter)?,
        (Builtin::Sorted, _) => {
            let mut sorted = whole();
            sort(&mut sorted, meter)?;
            Value::List(sorted)
        }
        (Builtin::Take, _) if clamped() == items.len() => receiver.clone(),
        (Builtin::Take, _) => Value::List(copied(items[..clamped()].iter(), meter)?),
        (Builtin::Drop, _) => Value::List(copied(items[clamped()..].iter(), meter)?),
        (Builtin::Reversed, _) => Value::List(copied(items.iter().rev(), meter)?),
        (Builtin::Indices, _) => range(0, items.len(), meter)?,
        (Builtin::Intersect, _) => sift(receiver, argument, true, meter)?,
        (Builtin::SubsetOf, _) => {
            meter.search(receiver.extent().parts, argument.size())?;
            Value::Bool(items.iter().all(|item| argument.items().binary_search(item).is_ok()))
        }
        (Builtin::Subsets, _) => subsets(receiver, meter)?,
        (Builtin::Keys, _) => Value::Set(copied(items.iter().step_by(2), meter)?),
        (Builtin::Values, _) => {
            let values = copied(items.iter().skip(1).step_by(2), meter)?;
            arranged(Value::Bag(values), meter)?
        }
        (Builtin::Entries, _) => {
            meter.make(2 * items.len())?;
            let entries = Value::Set(receiver.elements().collect());
            meter.admit(&entries)?;
            entries
        }
        // The compiler writes the others out as loops and jumps.
        _ => Value::None,
    })
}

fn copied<'a>(
    mut items: impl ExactSizeIterator<Item = &'a Value>,
    meter: &mut Meter,
) -> Fallible<Items> {
    meter.allocate(items.len())?;
    Ok(Items::filled(items.len(), |_, item| copy!(item, items.next().unwrap_or(&Value::None))))
}

fn arranged(mut collection: Value, meter: &mut Meter) -> Fallible<Value> {
    arrange(&mut collection, meter)?;
    Ok(collection)
}

fn subsets(set: &Value, meter: &mut Meter) -> Fallible<Value> {
    let items = set.items();
    ensure(items.len() <= MAX_ELEMENTS.ilog2() as usize, || FailureKind::TooManyElements)?;
    let count = 1 << items.len();
    // Each element is in half of the subsets.
    ensure(count / 2 * set.extent().parts <= MAX_PARTS, || FailureKind::ValueTooLarge)?;
    meter.make(count + count / 2 * items.len())?;
    // Depth first, which is ascending order.
    let mut all = Buffer::with_capacity(count);
    let mut picked: Vec<usize> = Vec::new();
    while all.len() < count {
        all.push(Value::Set(picked.iter().map(|&position| items[position].clone()).collect()));
        let next = picked.last().map_or(0, |last| last + 1);
        if next < items.len() {
            picked.push(next);
        } else {
            picked.pop();
            picked.last_mut().into_iter().for_each(|last| *last += 1);
        }
    }
    let all = Value::Set(all.into());
    meter.admit(&all)?;
    Ok(all)
}
