//! What running a piece of code may do besides giving a value.

use super::{BinaryOp, Builtin, Expr, ExprKind, Function, Root, Spec, Stmt, StmtKind, Type};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Effect {
    /// It depends on the world.
    reads: bool,
    /// It changes the world, chooses, or rules an outcome out.
    acts: bool,
    says: bool,
}

impl Effect {
    fn with(self, other: Effect) -> Effect {
        Effect {
            reads: self.reads || other.reads,
            acts: self.acts || other.acts,
            says: self.says || other.says,
        }
    }
}

/// The effect of each function, with that of everything it calls.
#[derive(Clone, Debug, Default)]
pub(crate) struct Effects(Vec<Effect>);

impl Effects {
    pub fn new(spec: &Spec) -> Self {
        let mut effects = Effects(vec![Effect::default(); spec.functions.len()]);
        let mut callers = vec![Vec::new(); spec.functions.len()];
        for (caller, function) in spec.functions.iter().enumerate() {
            effects.0[caller] = effects.of_function(function);
            function.walk_expressions(&mut |expr| {
                if let ExprKind::Call(call) = &expr.kind {
                    callers[call.function.index()].push(caller);
                }
            });
        }
        let mut changed: Vec<usize> = (0..callers.len()).collect();
        while let Some(callee) = changed.pop() {
            for &caller in &callers[callee] {
                let effect = effects.0[caller].with(effects.0[callee]);
                if std::mem::replace(&mut effects.0[caller], effect) != effect {
                    changed.push(caller);
                }
            }
        }
        effects
    }

    /// Takes note of the spec's next function.
    pub fn push(&mut self, function: &Function) {
        self.0.push(self.of_function(function));
    }

    /// Whether evaluating it may change the world, choose, or rule an outcome out.
    pub fn acts(&self, expr: &Expr) -> bool {
        expr.any(&|inner| self.of_node(inner).acts)
    }

    /// Whether its value depends on nothing but locals and constants, and it does nothing else.
    pub fn is_pure(&self, expr: &Expr) -> bool {
        !expr.any(&|inner| {
            self.of_node(inner) != Effect::default()
                || matches!(inner.kind, ExprKind::This | ExprKind::Others)
        })
    }

    fn of_node(&self, expr: &Expr) -> Effect {
        use ExprKind::*;
        match &expr.kind {
            Call(call) => self.0[call.function.index()],
            Shared(_)
            | Budget(_)
            | Var(..)
            | Timer(..)
            | Quiet
            | InFlight(_)
            | Old(_)
            | Builtin(self::Builtin::IsUp, _) => Effect { reads: true, ..Effect::default() },
            _ => Effect::default(),
        }
    }

    fn of_function(&self, function: &Function) -> Effect {
        let mut effect = Effect::default();
        function.walk_expressions(&mut |expr| effect = effect.with(self.of_node(expr)));
        function.walk_statements(&mut |stmt| {
            effect.acts |= stmt.acts_itself();
            effect.says |= matches!(stmt.kind, StmtKind::Say(_));
        });
        effect
    }
}

impl Stmt {
    fn acts_itself(&self) -> bool {
        use StmtKind::*;
        match &self.kind {
            Change(place, _) => !matches!(place.root, Root::Local(_)),
            Send { .. }
            | Start(_)
            | Cancel(_)
            | Choose { .. }
            | Either(_)
            | Require(_)
            | Play(..) => true,
            _ => false,
        }
    }
}

impl Expr {
    /// Whether evaluating it may be an error of the language. Any call may, by the limit on calls.
    pub(crate) fn may_fail(&self) -> bool {
        self.any(&|inner| inner.may_fail_itself() || matches!(inner.kind, ExprKind::Call(_)))
    }

    /// As `may_fail`, leaving out its operands and the function that it calls by name.
    pub(crate) fn may_fail_itself(&self) -> bool {
        use BinaryOp::*;
        match &self.kind {
            ExprKind::Binary(Minus, ..) => !matches!(self.ty, Type::Set(_)),
            ExprKind::Binary(op, ..) => {
                matches!(op, Range | RangeInclusive | Plus | Times | Divide | Remainder)
            }
            ExprKind::Builtin(builtin, _) => {
                matches!(builtin, Builtin::Abs | Builtin::Sum | Builtin::FlatMap | Builtin::Subsets)
            }
            ExprKind::InstanceAt(..)
            | ExprKind::Index(..)
            | ExprKind::Unwrap(_)
            | ExprKind::Negate(_)
            | ExprKind::Text(_)
            | ExprKind::Apply(..) => true,
            _ => false,
        }
    }
}
