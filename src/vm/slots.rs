//! Writing registers.
//!
//! Rust moves a `Value` as one 16-byte block, but makes one field by field, and a processor stalls
//! on a wide load of recent narrow stores. That took over half the interpreter's time, so values
//! go into registers field by field.

use crate::value::Value;

/// `*slot = value`.
#[inline(always)]
pub(super) fn store(slot: &mut Value, value: Value) {
    match value {
        Value::Int(number) => store_int(slot, number),
        Value::None => store_new(slot, || Value::None),
        Value::Bool(truth) => store_new(slot, || Value::Bool(truth)),
        Value::Instance(instance) => store_new(slot, || Value::Instance(instance)),
        Value::String(text) => store_new(slot, || Value::String(text)),
        Value::Case(case, items) => store_new(slot, || Value::Case(case, items)),
        Value::Tuple(items) => store_new(slot, || Value::Tuple(items)),
        Value::List(items) => store_new(slot, || Value::List(items)),
        Value::Set(items) => store_new(slot, || Value::Set(items)),
        Value::Bag(items) => store_new(slot, || Value::Bag(items)),
        Value::Map(items) => store_new(slot, || Value::Map(items)),
    }
}

/// `*slot = value.clone()`, where `slot` is named only after `value` has been read.
macro_rules! copy {
    ($slot:expr, $value:expr) => {{
        use $crate::vm::slots::{store, store_int, store_new};
        match $value {
            &Value::Int(number) => store_int($slot, number),
            &Value::Instance(instance) => store_new($slot, || Value::Instance(instance)),
            &Value::Bool(truth) => store_new($slot, || Value::Bool(truth)),
            &Value::Case(case, ref items) => {
                let items = items.clone();
                store_new($slot, || Value::Case(case, items));
            }
            other => {
                let value = other.clone();
                store($slot, value);
            }
        }
    }};
}

pub(super) use copy;

#[inline(always)]
pub(super) fn store_int(slot: &mut Value, number: i64) {
    match slot {
        Value::Int(old) => *old = number,
        _ => store_new(slot, || Value::Int(number)),
    }
}

/// Makes the value only once the slot is ready, so that it is made in place.
#[inline(always)]
pub(super) fn store_new(slot: &mut Value, make: impl FnOnce() -> Value) {
    if !owns_nothing(slot) {
        release(slot);
    }
    std::mem::forget(std::mem::replace(slot, make()));
}

/// `std::mem::take`, except that a Bool or an Int stays.
#[inline(always)]
pub(super) fn take(slot: &mut Value) -> Value {
    match *slot {
        Value::Bool(truth) => Value::Bool(truth),
        Value::Int(number) => Value::Int(number),
        _ => std::mem::take(slot),
    }
}

/// `*to = take(from)`.
#[inline(always)]
pub(super) fn transfer(from: &mut Value, to: &mut Value) {
    match from {
        Value::Int(number) => store_int(to, *number),
        Value::Case(case, items) => store_new(to, || Value::Case(*case, std::mem::take(items))),
        _ => store(to, take(from)),
    }
}

/// Lets go of what these registers hold, so that nothing looks shared that is not.
#[inline(always)]
pub(super) fn clear(registers: &mut [Value]) {
    for slot in registers {
        if !owns_nothing(slot) {
            release(slot);
        }
    }
}

#[inline(always)]
fn owns_nothing(value: &Value) -> bool {
    matches!(value, Value::None | Value::Bool(_) | Value::Int(_) | Value::Instance(_))
}

#[inline(never)]
fn release(slot: &mut Value) {
    *slot = Value::None;
}
