//! Binary operators.

use super::Checker;
use super::expressions::adapt;
use crate::analysis::problem::Problem;
use crate::analysis::types::{self, UNKNOWN};
use crate::ir::{BinaryOp, Expr, ExprKind, Type};
use crate::source::Span;
use crate::syntax::ast;

impl Checker<'_> {
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        at: Span,
        left: &ast::Expr,
        right: &ast::Expr,
        span: Span,
    ) -> Expr {
        let operands = match op {
            BinaryOp::Implies | BinaryOp::Or | BinaryOp::And => Some(&Type::Bool),
            BinaryOp::Range
            | BinaryOp::RangeInclusive
            | BinaryOp::Times
            | BinaryOp::Divide
            | BinaryOp::Remainder => Some(&Type::Int),
            _ => None,
        };
        let mut left = self.expression(left, operands);
        let mut right = self.expression(right, operands);
        if !matches!(op, BinaryOp::In | BinaryOp::NotIn) {
            adapt(&mut left, &right.ty);
            adapt(&mut right, &left.ty);
        }
        let ty = match op {
            BinaryOp::Implies | BinaryOp::Or | BinaryOp::And => Type::Bool,
            BinaryOp::Times | BinaryOp::Divide | BinaryOp::Remainder => Type::Int,
            BinaryOp::Range | BinaryOp::RangeInclusive => Type::List(Type::Int.into()),
            BinaryOp::Plus | BinaryOp::Minus => self.sum(op == BinaryOp::Plus, at, &left, &right),
            BinaryOp::OrElse => {
                let present = types::present(&left.ty);
                types::join(present, &right.ty).unwrap_or_else(|| self.mismatch(&right, present).ty)
            }
            BinaryOp::In | BinaryOp::NotIn => self.membership(at, &left, &right),
            BinaryOp::Equal | BinaryOp::NotEqual => self.comparison(false, at, &left, &right),
            _ => self.comparison(true, at, &left, &right),
        };
        Expr { kind: ExprKind::Binary(op, left.into(), right.into()), ty, span }
    }

    fn incomparable(&mut self, at: Span, left: &Expr, right: &Expr, advice: &'static str) {
        let (left, right) = ((left.span, self.show(&left.ty)), (right.span, self.show(&right.ty)));
        self.report(at, Problem::Operands { op: self.source(at).to_owned(), left, right, advice });
    }

    fn comparison(&mut self, orders: bool, at: Span, left: &Expr, right: &Expr) -> Type {
        match types::join(&left.ty, &right.ty).as_ref().map(types::present) {
            None => {
                let advice = match (&left.ty, &right.ty) {
                    (Type::Map(..), Type::Set(_)) => "the empty map is `{:}`",
                    (Type::Instance(_), Type::Int) => "`.index()` gives an instance's number",
                    (Type::Instance(_), Type::Set(_)) => "`in` tests whether it is one of them",
                    _ => "only values of one type can be compared",
                };
                self.incomparable(at, left, right, advice);
            }
            Some(ty @ (Type::Set(_) | Type::Bag(_) | Type::Map(..))) if orders => {
                let (op, is_set) = (self.source(at).to_owned(), matches!(ty, Type::Set(_)));
                self.report(at, Problem::Unordered { op, ty: self.show(ty), is_set });
            }
            Some(_) => {}
        }
        Type::Bool
    }

    fn membership(&mut self, at: Span, left: &Expr, right: &Expr) -> Type {
        let member = |ty: &Type| match ty {
            Type::Map(key, _) => Some((**key).clone()),
            _ => types::element(ty),
        };
        match member(&right.ty) {
            Some(member) if types::join(&left.ty, &member).is_some() => {}
            Some(_) => self.incomparable(
                at,
                left,
                right,
                "the left side must be like an element, or a map's key",
            ),
            None if member(types::present(&right.ty)).is_some() => {
                drop(self.needs_unwrapping(right))
            }
            None => {
                self.incomparable(at, left, right, "the right side must be a list, set, bag or map")
            }
        }
        Type::Bool
    }

    /// The type of `left + right` or `left - right`.
    pub(super) fn sum(&mut self, plus: bool, at: Span, left: &Expr, right: &Expr) -> Type {
        let takes = |ty: &Type| match ty {
            Type::Int | Type::Set(_) => true,
            Type::String | Type::List(_) => plus,
            _ => types::is_vacant(ty),
        };
        match types::join(&left.ty, &right.ty) {
            Some(Type::Set(_)) if !plus => return left.ty.clone(),
            Some(joined) if takes(&joined) => return joined,
            Some(joined) if takes(types::present(&joined)) => {
                self.needs_unwrapping(if matches!(left.ty, Type::Optional(_)) {
                    left
                } else {
                    right
                });
            }
            _ => {
                let advice = match (&left.ty, plus) {
                    (Type::List(_), true) => "`+` joins two lists, as in `xs + [x]`",
                    (Type::Set(_), _) => "both sides must be sets of one type, as in `s + {x}`",
                    (Type::String, true) => "a string can show any value, as in `\"token {t}\"`",
                    (Type::Instance(_), _) => {
                        "`.next()` and `.prev()` go round the ring, and `.index()` is a number"
                    }
                    (_, true) => "`+` adds Ints, joins lists and strings, and unites sets",
                    (_, false) => "`-` subtracts Ints, and takes a set from a set",
                };
                self.incomparable(at, left, right, advice);
            }
        }
        UNKNOWN
    }
}
