//! Walking collections: for `for`, and for the built-in methods, whose lambdas are compiled inline.

use super::Compiler;
use super::paths::is_plain;
use crate::ir::{BinaryOp, Builtin, Expr, ExprKind, Pattern, Type};
use crate::source::Span;
use crate::value::{Items, Value};
use crate::vm::bytecode::{
    Address, Edit, Hop, Number, Op, Operand, Orderings, Path, Register, Source, register,
};

/// A collection that has been evaluated as far as walking it needs.
pub(super) enum Walked {
    /// With the number of items to an element.
    Items(Operand, u8),
    Range {
        low: Operand,
        high: Operand,
        inclusive: bool,
        span: Span,
    },
}

/// The receiver and the lambda of a built-in method.
struct Method<'e> {
    receiver: &'e Expr,
    parameters: &'e [Pattern],
    body: &'e Expr,
}

impl<'e> Method<'e> {
    fn new(arguments: &'e [Expr]) -> Self {
        let (receiver, last) = (&arguments[0], &arguments[arguments.len() - 1]);
        match &last.kind {
            ExprKind::Lambda(parameters, body) => Method { receiver, parameters, body },
            _ => Method { receiver, parameters: &[], body: last },
        }
    }

    fn element(&self) -> &'e Pattern {
        self.parameters.last().unwrap_or(&Pattern::Any)
    }
}

impl Compiler<'_> {
    pub(super) fn walked(&mut self, collection: &Expr) -> Walked {
        match &collection.kind {
            ExprKind::Binary(op @ (BinaryOp::Range | BinaryOp::RangeInclusive), low, high) => {
                let (low, high) = (self.operand(low), self.operand(high));
                let inclusive = *op == BinaryOp::RangeInclusive;
                Walked::Range { low, high, inclusive, span: collection.span }
            }
            _ => {
                let stride = if matches!(collection.ty, Type::Map(..)) { 2 } else { 1 };
                Walked::Items(self.operand(collection).kept(), stride)
            }
        }
    }

    /// Compiles a loop that binds the pattern to each element, or to each key of a map. The body
    /// gets the element, the value beside it in a map, and the label of the next turn.
    pub(super) fn each(
        &mut self,
        walked: Walked,
        pattern: &Pattern,
        burns: bool,
        span: Span,
        body: impl FnOnce(&mut Self, Path, Path, Address),
    ) {
        let (top, next, cursor) = (self.label(), self.label(), self.temporaries(2));
        let own = match pattern {
            Pattern::Bind(local) if is_plain(&self.function.locals[*local].ty) => {
                Some(register(*local))
            }
            _ => None,
        };
        let (advance, element, beside) = match walked {
            Walked::Items(over, stride) => {
                self.emit(Op::Enter { stride, cursor, target: next }, span);
                let item = |offset| Path::from(over).then(Hop::Item(cursor, offset));
                let element = own.map_or_else(|| item(0), |own| Operand::Register(own).into());
                (
                    Op::Next { stride, burns, cursor, over, element: own, target: top },
                    element,
                    item(1),
                )
            }
            Walked::Range { low, high, inclusive, span } => {
                self.emit(Op::EnterRange { inclusive, cursor, low, high, target: next }, span);
                let element = own.unwrap_or_else(|| self.temporary());
                let path = Path::from(Operand::Register(element));
                (Op::NextInt { burns, cursor, element, target: top }, path.clone(), path)
            }
        };
        self.place(top);
        self.scoped(|this| {
            this.bind(pattern, element.clone(), true, span);
            body(this, element, beside, next);
        });
        self.place(next);
        self.emit(advance, span);
    }

    fn each_of(
        &mut self,
        method: &Method,
        span: Span,
        body: impl FnOnce(&mut Self, Path, Address),
    ) {
        let walked = self.walked(method.receiver);
        self.each(walked, method.element(), false, span, |this, element, _, next| {
            body(this, element, next);
        });
    }

    /// `all` or `any`: jumps to `decided` if the lambda gives `decider` for some element.
    pub(super) fn quantifier(
        &mut self,
        arguments: &[Expr],
        decider: bool,
        decided: Address,
        span: Span,
    ) {
        let method = Method::new(arguments);
        if !(self.is_unordered(&method.receiver.ty) && method.body.may_fail()) {
            return self
                .each_of(&method, span, |this, _, _| this.branch(method.body, decider, decided));
        }
        // In another order any element might come first, so each one is tried.
        let found = self.temporary();
        self.set(found, Value::Bool(false), span);
        self.each_of(&method, span, |this, _, next| {
            let start = this.here();
            this.branch(method.body, !decider, next);
            this.code.unordered.push(start..this.here());
            this.set(found, Value::Bool(true), span);
        });
        let test = Source::from(Operand::Register(found));
        self.emit(Op::JumpIf { when: true, test, target: decided }, span);
    }

    /// Any other method with a lambda, but for the instruction that writes `to`.
    pub(super) fn higher_order(
        &mut self,
        builtin: Builtin,
        arguments: &[Expr],
        to: Register,
        whole: &Expr,
    ) -> Op {
        let (method, span) = (Method::new(arguments), whole.span);
        let body = method.body;
        let result = self.temporaries(2);

        match builtin {
            Builtin::Count => {
                self.set(result, Value::Int(0), span);
                self.each_of(&method, span, |this, _, next| {
                    this.branch(body, false, next);
                    let right = Number::Known(1);
                    this.emit(
                        Op::Arithmetic {
                            op: BinaryOp::Plus,
                            to: result,
                            left: Source::from(Operand::Register(result)),
                            right,
                        },
                        span,
                    );
                });
            }
            Builtin::Sum => {
                self.set(result, Value::Int(0), span);
                self.set(result + 1, Value::Int(0), span);
                self.each_of(&method, span, |this, _, _| {
                    let term = this.source_of(body);
                    this.emit(Op::Sum { total: result, term }, span);
                });
                return Op::EndSum { to, total: result };
            }
            Builtin::Fold => {
                let walked = self.walked(method.receiver);
                self.evaluate(&arguments[1], result);
                self.each(walked, method.element(), false, span, |this, _, _, _| {
                    this.bind(&method.parameters[0], Operand::Register(result).into(), true, span);
                    this.fold_step(&method, result);
                });
            }
            Builtin::Find => {
                let found = self.label();
                self.set(result, Value::None, span);
                self.each_of(&method, span, |this, element, next| {
                    this.branch(body, false, next);
                    let from = this.source(element);
                    this.emit(Op::Move { to: result, from }, span);
                    this.jump(found, span);
                });
                self.place(found);
            }
            Builtin::MinBy | Builtin::MaxBy => {
                let worse = if builtin == Builtin::MinBy {
                    Orderings::AT_LEAST
                } else {
                    Orderings::AT_MOST
                };
                self.best(&method, worse, result, span);
            }
            _ => {
                self.gather(builtin, &method, result, span);
                return Op::Arrange { to, from: result };
            }
        }
        Op::Take { to, from: result }
    }

    /// One turn of `fold`. Adding to what there is so far copies nothing.
    fn fold_step(&mut self, method: &Method, so_far: Register) {
        if let ExprKind::Binary(BinaryOp::Plus, left, right) = &method.body.kind
            && let (ExprKind::Local(read), Pattern::Bind(bound)) =
                (&left.kind, &method.parameters[0])
            && read == bound
            && !is_plain(&left.ty)
        {
            let more = self.operand(right);
            return self.change(
                Operand::Register(so_far).into(),
                Edit::Plus,
                more,
                method.body.span,
            );
        }
        self.evaluate(method.body, so_far);
    }

    /// Keeps the best element in `result`, and its key in the register after.
    fn best(&mut self, method: &Method, worse: Orderings, result: Register, span: Span) {
        let (first, better) = (self.temporary(), self.label());
        self.set(result, Value::None, span);
        self.set(first, Value::Bool(true), span);
        self.each_of(method, span, |this, element, next| {
            let key = this.operand(method.body);
            let test = Source::from(Operand::Register(first));
            this.emit(Op::JumpIf { when: true, test, target: better }, span);
            let (left, right) = (Source::from(key), Operand::Register(result + 1));
            this.emit(Op::JumpOrdered { when: worse, left, right, target: next }, span);
            this.place(better);
            this.set(first, Value::Bool(false), span);
            this.copy(result + 1, key, span);
            let from = this.source(element);
            this.emit(Op::Move { to: result, from }, span);
        });
    }

    /// The methods that give a collection, gathered in `into`.
    fn gather(&mut self, builtin: Builtin, method: &Method, into: Register, span: Span) {
        let keyed = matches!(builtin, Builtin::ToMap | Builtin::MapValues);
        let kind = match method.receiver.ty {
            _ if keyed => Value::Map,
            Type::Set(_) => Value::Set,
            Type::Bag(_) => Value::Bag,
            _ => Value::List,
        };
        self.set(into, kind(Items::default()), span);
        let walked = self.walked(method.receiver);
        let pattern = if builtin == Builtin::MapValues { &Pattern::Any } else { method.element() };
        self.each(walked, pattern, false, span, |this, element, beside, next| {
            let flatten = builtin == Builtin::FlatMap;
            match builtin {
                Builtin::Filter => this.branch(method.body, false, next),
                Builtin::MapValues => this.bind(method.element(), beside, true, span),
                _ => {}
            }
            if keyed || builtin == Builtin::Filter {
                let from = this.load(element, span);
                this.emit(Op::Gather { flatten, into, from }, span);
            }
            if builtin != Builtin::Filter {
                let from = this.operand(method.body);
                this.emit(Op::Gather { flatten, into, from }, span);
            }
        });
    }
}
