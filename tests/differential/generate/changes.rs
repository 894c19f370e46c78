//! Statements that change a variable.

use super::scope::{Term, Variable, term};
use super::types::{Kind, Ty};
use super::{Generator, braced};

impl Generator {
    pub fn change(&mut self) -> Option<String> {
        let at = self.below(self.scope.places.len().max(1));
        let Variable { term: root, is_ghost } = self.scope.places.get(at)?.clone();
        self.nested(|this| {
            if is_ghost {
                this.scope.has_effects = false;
                this.scope.terms.push(root.clone());
            }
            this.change_within(root, is_ghost)
        })
    }

    /// A ghost cannot be tested, so a change to one that needs a guard is not written.
    fn guarded(&mut self, guard: String, change: String, is_ghost: bool) -> Option<String> {
        (!is_ghost).then(|| braced(&format!("if {guard}"), &[change]))
    }

    fn change_within(&mut self, place: Term, is_ghost: bool) -> Option<String> {
        let Term { text, ty, is_table } = &place;
        let is_whole = if *is_table { self.percent(8) } else { self.percent(50) };
        let (inner, guard) = match ty {
            _ if is_whole => return self.change_whole(&place, is_ghost),
            Ty::Entry(_) | Ty::Pair(..) => (self.pick(&self.members(&place)), None),
            Ty::Maybe(item) if !item.parts().is_empty() => {
                (term(format!("{text}!"), (**item).clone()), Some(format!("{text} != none")))
            }
            Ty::Many(Kind::List, _) | Ty::Map(..) => {
                let (key, value) = self.key(ty)?;
                let guard = match ty {
                    Ty::Map(..) if self.can_make(&value) && self.percent(50) => {
                        return Some(format!("{text}[{key}] = {}", self.stored(&value, 1)));
                    }
                    Ty::Map(..) => format!("{key} in {text}"),
                    _ => format!("{key} < {text}.size()"),
                };
                (term(format!("{text}[{key}]"), value), (!is_table).then_some(guard))
            }
            _ => return self.change_whole(&place, is_ghost),
        };
        let change = self.change_within(inner, is_ghost)?;
        match guard {
            Some(guard) if !self.dares() => self.guarded(guard, change, is_ghost),
            _ => Some(change),
        }
    }

    fn change_whole(&mut self, place: &Term, is_ghost: bool) -> Option<String> {
        let Term { text, ty, is_table } = place;
        let range = self.range;
        if *is_table && self.risk == 0 {
            return Some(match ty {
                Ty::Map(_, value) => {
                    format!("{text} = {text}.mapValues({})", self.lambda(value, value, 0))
                }
                _ => format!("{text} = {text}.reversed()"),
            });
        }
        let (change, guard) = match (ty, self.below(10)) {
            (Ty::Bool, 0..5) => (format!("{text} = not {text}"), None),
            (Ty::Int, 0..3) => (format!("{text} = ({text} + 1) % {range}"), None),
            (Ty::Int, 3) => (format!("{text} += {}", self.small(1)), Some(format!("{text} < 1"))),
            (Ty::Int, 4) => (format!("{text} -= 1"), Some(format!("{text} > 0"))),
            (Ty::Many(kind, element), 0..6) if self.can_make(element) => {
                let method = if *kind == Kind::List { "push" } else { "add" };
                let guard = (*kind != Kind::Set).then(|| format!("{text}.size() < 2"));
                (format!("{text}.{method}({})", self.stored(element, 1)), guard)
            }
            (Ty::Many(Kind::List, _), 6 | 7) => {
                let (at, dares) = (self.small(0), self.dares());
                let change = format!("{text}.removeAt({at})");
                return if dares {
                    Some(change)
                } else {
                    self.guarded(format!("{at} < {text}.size()"), change, is_ghost)
                };
            }
            (Ty::Many(_, key), 6) | (Ty::Map(key, _), 0..6) if self.can_make(key) => {
                (format!("{text}.remove({})", self.expr(key, 0)), None)
            }
            (Ty::Many(Kind::Set, _), 7) => {
                (format!("{text} {} {}", self.pick(&["+=", "-="]), self.expr(ty, 1)), None)
            }
            (Ty::Many(..) | Ty::Map(..), 8) => (format!("{text}.clear()"), None),
            _ if self.can_make(ty) => {
                let depth = self.pick(&[0, 1, 1, 2]);
                (format!("{text} = {}", self.stored(ty, depth)), None)
            }
            _ => return None,
        };
        match guard {
            Some(guard) if !self.scope.is_limited => self.guarded(guard, change, is_ghost),
            _ => Some(change),
        }
    }

    pub fn local_variable(&mut self, ty: &Ty) -> String {
        let ty = if self.can_make(ty) { ty } else { &Ty::Int };
        let (name, value) = (self.fresh("x"), self.stored(ty, 1));
        self.bind(&name, ty.clone());
        self.scope.places.push(Variable { term: term(&name, ty.clone()), is_ghost: false });
        format!("var {name}: {} = {value}", self.name_of(ty))
    }
}
