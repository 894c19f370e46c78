//! Histories, stored as an earlier history and one more element.
//!
//! A list that is only ever pushed to has nearly as many values as there are worlds, and each is
//! another with one element added. As a link it takes a few bytes, however long it is. Whether a list
//! is a link depends on its length alone, so each still has exactly one id.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{Interner, codec};

/// A longer list is stored whole, since reading a link means following all those before it.
const LONGEST: u8 = 64;

/// After the tag come the list's length, the id of the list without its last element, and that element.
const HEAD: usize = 6;

/// If these stored bytes are a link: the id of the shorter list, and the last element.
pub fn link(stored: &[u8]) -> Option<(u32, &[u8])> {
    let (&[codec::LINK, _, a, b, c, d], element) = stored.split_first_chunk::<HEAD>()? else {
        return None;
    };
    Some((u32::from_ne_bytes([a, b, c, d]), element))
}

/// The id of a list with one more element, unless that is too long to be a link.
pub fn extend(lists: &Interner, id: u32, element: &[u8]) -> Option<u32> {
    let length = match lists.get(id) {
        [codec::LINK, length, ..] if *length < LONGEST => *length,
        stored if codec::list_elements(stored)?.0 == 0 => 0,
        _ => return None,
    };
    let mut bytes = SmallVec::<[u8; 32]>::from_slice(&[codec::LINK, length + 1]);
    bytes.extend_from_slice(&id.to_ne_bytes());
    bytes.extend_from_slice(element);
    Some(lists.intern_near(&bytes, id))
}

pub fn intern(lists: &Interner, whole: &[u8]) -> u32 {
    let linked = || {
        let (length, mut elements) =
            codec::list_elements(whole).filter(|list| list.0 <= LONGEST.into())?;
        let mut empty = Vec::new();
        codec::begin_list(0, &mut empty);
        (0..length).try_fold(lists.intern(&empty), |id, _| {
            extend(lists, id, elements.split_off(..codec::length(elements))?)
        })
    };
    linked().unwrap_or_else(|| lists.intern(whole))
}

/// The value as [`codec`] encodes it.
#[inline]
pub fn whole(lists: &Interner, id: u32) -> Cow<'_, [u8]> {
    let stored = lists.get(id);
    let Some(last) = link(stored) else { return Cow::Borrowed(stored) };
    let links: SmallVec<[_; LONGEST as usize]> =
        std::iter::successors(Some(last), |(shorter, _)| link(lists.get(*shorter))).collect();
    let mut bytes = Vec::with_capacity(8 * links.len());
    codec::begin_list(links.len() as u64, &mut bytes);
    links.iter().rev().for_each(|(_, element)| bytes.extend_from_slice(element));
    Cow::Owned(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Value;

    #[test]
    fn a_list_has_one_id_however_it_is_made() {
        let lists = Interner::default();
        let encoded = |value: Value| {
            let mut bytes = Vec::new();
            codec::encode(&value, &mut bytes);
            bytes
        };
        let list =
            |length: i64| encoded(Value::List((0..length).map(|n| Value::Int(-n)).collect()));
        for length in 0..70 {
            let id = intern(&lists, &list(length));
            assert_eq!(whole(&lists, id), list(length));
            let longer = extend(&lists, id, &encoded(Value::Int(-length)));
            assert_eq!(longer, (length < 64).then(|| intern(&lists, &list(length + 1))));
        }
    }
}
