//! Types. An expression has exactly the type that it was asked for, unless it is being stored.

use super::Generator;

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Bool,
    Int,
    Text,
    Op,
    Actor(usize),
    /// The union of all actors.
    Peer,
    Message(usize),
    /// An element of `inFlight`. It has no name.
    Envelope(usize),
    Slot(Box<Ty>),
    Entry(Box<Ty>),
    Pair(Box<Ty>, Box<Ty>),
    Maybe(Box<Ty>),
    Many(Kind, Box<Ty>),
    Map(Box<Ty>, Box<Ty>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    List,
    Set,
    Bag,
}

impl Ty {
    pub fn many(self, kind: Kind) -> Ty {
        Ty::Many(kind, self.into())
    }

    pub fn maybe(self) -> Ty {
        if let Ty::Maybe(_) = self { self } else { Ty::Maybe(self.into()) }
    }

    pub fn parts(&self) -> Vec<&Ty> {
        match self {
            Ty::Slot(one) | Ty::Entry(one) | Ty::Maybe(one) | Ty::Many(_, one) => vec![one],
            Ty::Pair(first, second) | Ty::Map(first, second) => vec![first, second],
            _ => Vec::new(),
        }
    }

    pub fn any(&self, test: &impl Fn(&Ty) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.any(test))
    }

    pub fn has_name(&self) -> bool {
        !self.any(&|ty| matches!(ty, Ty::Envelope(_)))
    }

    pub fn has_order(&self) -> bool {
        !self.any(&|ty| matches!(ty, Ty::Many(Kind::Set | Kind::Bag, _) | Ty::Map(..)))
    }

    /// What `for` walks.
    pub fn element(&self) -> Option<Ty> {
        match self {
            Ty::Many(_, element) => Some((**element).clone()),
            Ty::Map(key, value) => Some(Ty::Pair(key.clone(), value.clone())),
            _ => None,
        }
    }
}

impl Generator {
    pub fn name_of(&mut self, ty: &Ty) -> String {
        let parts =
            Vec::from_iter(ty.parts().into_iter().map(|part| self.name_of(part))).join(", ");
        match ty {
            Ty::Bool | Ty::Int => format!("{ty:?}"),
            Ty::Text => "String".into(),
            Ty::Op => self.using("Op").into(),
            Ty::Actor(actor) => self.actors[*actor].name.into(),
            Ty::Peer => self.using("Peer").into(),
            Ty::Message(message) => format!("M{message}"),
            Ty::Envelope(_) => panic!("an envelope's type has no name"),
            Ty::Slot(_) => format!("{}<{parts}>", self.using("Slot")),
            Ty::Entry(_) => format!("{}<{parts}>", self.using("Entry")),
            Ty::Pair(..) => format!("({parts})"),
            Ty::Maybe(_) => format!("{parts}?"),
            Ty::Many(kind, _) => format!("{kind:?}<{parts}>"),
            Ty::Map(..) => format!("Map<{parts}>"),
        }
    }

    pub fn plain_type(&mut self) -> Ty {
        match self.below(16) {
            0..5 => Ty::Int,
            5..8 => Ty::Bool,
            8 => self.pick(&[Ty::Op, Ty::Op, Ty::Text]),
            9 if self.actors.len() > 1 => Ty::Peer,
            _ => Ty::Actor(self.below(self.actors.len())),
        }
    }

    pub fn any_type(&mut self, depth: u32) -> Ty {
        if depth == 0 || self.percent(35) {
            return self.plain_type();
        }
        let inner = if self.percent(25) { self.any_type(depth - 1) } else { self.plain_type() };
        match self.below(14) {
            0..3 => inner.maybe(),
            3..6 => inner.many(Kind::Set),
            6..9 => inner.many(Kind::List),
            9 => inner.many(Kind::Bag),
            10 => Ty::Map(self.plain_type().into(), inner.into()),
            11 => Ty::Pair(self.plain_type().into(), inner.into()),
            12 => Ty::Slot(inner.into()),
            _ => Ty::Entry(inner.into()),
        }
    }

    /// A type that the scope can give a value of.
    pub fn handy_type(&mut self, depth: u32) -> Ty {
        loop {
            let ty = self.any_type(depth);
            if self.can_make(&ty) {
                return ty;
            }
        }
    }

    /// Whether a value can be written without singling an instance out.
    pub fn can_make(&self, ty: &Ty) -> bool {
        self.scope.terms.iter().any(|term| term.ty == *ty)
            || match ty {
                Ty::Actor(actor) => self.actors[*actor].count.is_none(),
                Ty::Peer => (0..self.actors.len()).any(|actor| self.can_make(&Ty::Actor(actor))),
                Ty::Message(message) => {
                    self.messages[*message].fields.iter().all(|ty| self.can_make(ty))
                }
                Ty::Entry(_) | Ty::Pair(..) => ty.parts().iter().all(|part| self.can_make(part)),
                _ => ty.has_name(),
            }
    }

    /// Whether to write something that depends on the order of these values.
    pub fn may_order(&mut self, ty: &Ty) -> bool {
        let holds_instance = ty.any(&|ty| match ty {
            Ty::Actor(actor) => self.actors[*actor].count.is_some(),
            ty => matches!(ty, Ty::Peer | Ty::Message(_) | Ty::Envelope(_)),
        });
        !holds_instance || self.percent(self.favouritism)
    }
}
