//! The values of a spec. They describe themselves, so printing one needs no type.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::ids::id;

id!(
    /// An actor, numbered in declaration order.
    ActorId
);
id!(
    /// A record, a message or an enum case. The cases of one enum are numbered as declared.
    CaseId
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instance {
    pub actor: ActorId,
    pub index: u32,
}

/// The derived order is the language's order for values of one type.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// `none`. Optionals flatten, so a present one is just its value.
    #[default]
    None,
    Bool(bool),
    Int(i64),
    Instance(Instance),
    String(Arc<String>),
    /// A record, message or enum case, with its fields.
    Case(CaseId, Items),
    Tuple(Items),
    List(Items),
    /// Strictly ascending.
    Set(Items),
    /// Ascending, with one item for each copy.
    Bag(Items),
    /// Keys and values in turn, by strictly ascending key.
    Map(Items),
}

impl Value {
    pub fn set(values: impl IntoIterator<Item = Value>) -> Value {
        let mut items: Buffer = values.into_iter().collect();
        items.sort_unstable();
        items.dedup();
        Value::Set(items.into())
    }

    pub fn bag(values: impl IntoIterator<Item = Value>) -> Value {
        let mut items: Buffer = values.into_iter().collect();
        items.sort_unstable();
        Value::Bag(items.into())
    }

    /// The last of equal keys wins.
    pub fn map(entries: impl IntoIterator<Item = (Value, Value)>) -> Value {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Value::Map(entries.into_iter().flat_map(<[Value; 2]>::from).collect())
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    /// What the value is made of: nothing, for a plain one.
    pub fn items(&self) -> &[Value] {
        match self {
            Value::Case(_, items)
            | Value::Tuple(items)
            | Value::List(items)
            | Value::Set(items)
            | Value::Bag(items)
            | Value::Map(items) => items,
            _ => &[],
        }
    }

    pub fn items_mut(&mut self) -> Option<&mut Buffer> {
        match self {
            Value::Case(_, items)
            | Value::Tuple(items)
            | Value::List(items)
            | Value::Set(items)
            | Value::Bag(items)
            | Value::Map(items) => Some(items.make_mut()),
            _ => None,
        }
    }

    /// What `for`, `choose` and inputs walk: a map gives (key, value) pairs.
    pub fn elements(&self) -> impl Iterator<Item = Value> {
        let width = if matches!(self, Value::Map(_)) { 2 } else { 1 };
        self.items().chunks_exact(width).map(|chunk| match chunk {
            [element] => element.clone(),
            pair => Value::Tuple(pair.iter().cloned().collect()),
        })
    }
}

pub type Buffer = SmallVec<[Value; 3]>;

/// A shared sequence that is copied only when changed while shared. An empty one allocates nothing.
#[derive(Clone, Debug, Default)]
pub struct Items(Option<Arc<Buffer>>);

impl Items {
    pub fn make_mut(&mut self) -> &mut Buffer {
        Arc::make_mut(self.0.get_or_insert_default())
    }
}

impl Deref for Items {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        self.0.as_ref().map_or(&[], |buffer| buffer)
    }
}

impl From<Buffer> for Items {
    fn from(buffer: Buffer) -> Self {
        Items((!buffer.is_empty()).then(|| Arc::new(buffer)))
    }
}

impl FromIterator<Value> for Items {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        values.into_iter().collect::<Buffer>().into()
    }
}

impl PartialEq for Items {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(&**self, &**other) || **self == **other
    }
}

impl Eq for Items {}

impl PartialOrd for Items {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Items {
    fn cmp(&self, other: &Self) -> Ordering {
        (**self).cmp(&**other)
    }
}

impl Hash for Items {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}
