//! The proof that an actor's instances are interchangeable.

mod mentions;

pub(crate) use mentions::Mentions;
