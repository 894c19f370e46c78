//! What a condition can see of a world, worked out from its code.
//!
//! A condition's value is a function of its *looks*. The smaller each look, the more worlds share a
//! verdict, so a look is, where possible, the largest sub-expression that concerns one instance or
//! one shared variable alone: `t.at == Critical` tells only two kinds of thread apart.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::ir::{
    ActorId, Builtin, CaseId, Expr, ExprKind, Function, FunctionId, LocalId, TimerId, Type, VarId,
};
use crate::model::{CellId, Model};
use crate::value::{Instance, Value};
use crate::vm::State;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Look {
    pub cells: Vec<CellId>,
    /// Without one, the look is at the cells themselves.
    pub probe: Option<Probe>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Probe {
    pub function: FunctionId,
    pub this: Option<Instance>,
    pub arguments: Vec<Value>,
    /// The results for the pieces of the cell, each taken alone, tell as much as one for the whole.
    pub piecewise: bool,
    /// If the cell is a list: the result for a longer list follows from this one's and the new element.
    pub folds: bool,
}

/// Whose state an expression reads.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Local(LocalId),
    This,
    Known(Instance),
    Global(State),
    /// An instance that only running the code would tell.
    Anyone,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Member {
    Var(VarId),
    Timer(TimerId),
    Up,
}

#[derive(Clone, Default)]
struct Reads {
    subject: Option<Subject>,
    members: BTreeSet<(ActorId, Member)>,
}

enum Scope {
    State(Reads),
    /// The mailboxes that may hold a message; or all of them.
    Mail(Option<CaseId>),
}

/// A look, before the function's arguments are known.
struct Sight {
    scope: Scope,
    /// With the locals that it takes.
    probe: Option<(FunctionId, Vec<LocalId>)>,
    folds: bool,
    /// How many of the first locals are the condition's own parameters.
    parameters: usize,
}

pub struct Optician<'m> {
    /// The probes are added to it.
    pub model: &'m mut Model,
    sights: HashMap<FunctionId, Rc<[Sight]>>,
    /// `None` for a function that has more than one subject, or is still being read.
    summaries: HashMap<FunctionId, Option<Reads>>,
}

impl<'m> Optician<'m> {
    pub fn new(model: &'m mut Model) -> Self {
        Optician { model, sights: HashMap::default(), summaries: HashMap::default() }
    }

    pub fn looks(&mut self, condition: FunctionId, arguments: &[Value]) -> Vec<Look> {
        let sights = self.sights_of(condition);
        sights.iter().flat_map(|sight| self.focus(sight, arguments)).collect()
    }

    fn sights_of(&mut self, condition: FunctionId) -> Rc<[Sight]> {
        if let Some(sights) = self.sights.get(&condition) {
            return sights.clone();
        }
        let (mut sights, mut seen) = (Vec::new(), HashSet::default());
        let mut agenda = vec![condition];
        while let Some(id) = agenda.pop() {
            let function = self.model.spec().functions[id].clone();
            let parameters = if id == condition { function.parameters } else { 0 };
            let mut called = Vec::new();
            function.walk_statements(&mut |stmt| {
                stmt.for_each_expr(|expr| {
                    self.examine(&function, parameters, expr, &mut sights, &mut called);
                });
            });
            agenda.extend(called.into_iter().filter(|callee| seen.insert(*callee)));
        }
        self.sights.entry(condition).or_insert(sights.into()).clone()
    }

    fn examine(
        &mut self,
        function: &Function,
        parameters: usize,
        expr: &Expr,
        sights: &mut Vec<Sight>,
        called: &mut Vec<FunctionId>,
    ) {
        let mut reads = Reads::default();
        let scope = match self.mail_scope(expr) {
            Some(scope) => Some(scope),
            None if matches!(expr.kind, ExprKind::Lambda(..)) => None,
            None if self.scan(expr, &mut reads).is_none() => None,
            None if reads.is_empty() => return,
            None => Some(Scope::State(reads.clone())),
        };
        if let Some(scope) = scope {
            let locals = expr.free_locals();
            let is_known = |local: &LocalId| {
                local.index() < parameters || reads.subject == Some(Subject::Local(*local))
            };
            // A subject that the expression itself binds stands for many instances.
            let is_bound = matches!(reads.subject, Some(Subject::Local(l)) if !locals.contains(&l));
            let folds = self.folds(expr);
            if locals.iter().all(is_known) && !is_bound && (folds || !self.only_folds(expr)) {
                let probe = self.model.program.add(function.extract(expr, &locals));
                return sights.push(Sight {
                    scope,
                    probe: Some((probe, locals)),
                    folds,
                    parameters,
                });
            }
        }
        if let Some((target, members)) = members_read(expr) {
            let reads = Reads { subject: Some(subject_of(target)), members };
            sights.push(Sight {
                scope: Scope::State(reads),
                probe: None,
                folds: false,
                parameters,
            });
        }
        if let ExprKind::Call(call) = &expr.kind {
            called.push(call.function);
        }
        expr.for_each_child(|child| self.examine(function, parameters, child, sights, called));
    }

    /// Recognises the expressions about messages in flight that can be put to each mailbox alone.
    fn mail_scope(&mut self, expr: &Expr) -> Option<Scope> {
        use Builtin::*;
        match &expr.kind {
            ExprKind::Quiet => Some(Scope::Mail(None)),
            ExprKind::InFlight(message) => Some(Scope::Mail(Some(*message))),
            ExprKind::Builtin(
                All | Any | Count | Sum | Size | IsEmpty | Filter | Map,
                operands,
            ) => {
                let scope = self.mail_scope(&operands[0])?;
                let mut reads = Reads::default();
                operands[1..].iter().try_for_each(|lambda| self.scan(lambda, &mut reads))?;
                reads.subject.is_none().then_some(scope)
            }
            _ => None,
        }
    }

    /// Whether it sums up a shared list in one pass, with a result that is all the pass has to carry.
    fn folds(&mut self, expr: &Expr) -> bool {
        use Builtin::*;
        let ExprKind::Builtin(All | Any | Count | Size | IsEmpty | Last, operands) = &expr.kind
        else {
            return false;
        };
        let mut reads = Reads::default();
        matches!((&operands[0].kind, &operands[0].ty), (ExprKind::Shared(_), Type::List(_)))
            && operands[1..].iter().all(|lambda| self.scan(lambda, &mut reads).is_some())
            && reads.subject.is_none()
    }

    /// Whether it reads shared state, and only through such sums. They then make cheaper looks.
    fn only_folds(&mut self, expr: &Expr) -> bool {
        let (mut folds, mut others) = (0, 0);
        expr.walk(&mut |inner| {
            folds += usize::from(self.folds(inner));
            others += usize::from(matches!(inner.kind, ExprKind::Shared(_) | ExprKind::Call(_)));
        });
        folds > 0 && folds == others
    }

    /// Adds what an expression reads. Gives `None` if that has more than one subject.
    fn scan(&mut self, expr: &Expr, reads: &mut Reads) -> Option<()> {
        if let Some((target, members)) = members_read(expr) {
            return reads.add(subject_of(target), members);
        }
        match &expr.kind {
            ExprKind::Old(_) | ExprKind::Quiet | ExprKind::InFlight(_) | ExprKind::Apply(..) => {
                return None;
            }
            ExprKind::Shared(shared) => reads.add(Subject::Global(State::Shared(*shared)), [])?,
            ExprKind::Budget(budget) => reads.add(Subject::Global(State::Budget(*budget)), [])?,
            ExprKind::This | ExprKind::Others => reads.add(Subject::This, [])?,
            ExprKind::Call(call) => {
                let Reads { subject, members } = self.summary(call.function)?;
                match (subject, &call.on) {
                    (None, _) => {}
                    (Some(Subject::This), _) if members.is_empty() => {}
                    (Some(Subject::This), Some(on)) => reads.add(subject_of(on), members)?,
                    (Some(fixed @ (Subject::Known(_) | Subject::Global(_))), _) => {
                        reads.add(fixed, members)?;
                    }
                    _ => return None,
                }
            }
            _ => {}
        }
        let mut single = Some(());
        expr.for_each_child(|child| single = single.and_then(|()| self.scan(child, reads)));
        single
    }

    fn summary(&mut self, id: FunctionId) -> Option<Reads> {
        if let Some(summary) = self.summaries.get(&id) {
            return summary.clone();
        }
        self.summaries.insert(id, None);
        let function = self.model.spec().functions[id].clone();
        let (mut reads, mut single) = (Reads::default(), Some(()));
        function.walk_statements(&mut |stmt| {
            stmt.for_each_expr(|expr| single = single.and_then(|()| self.scan(expr, &mut reads)));
        });
        self.summaries.insert(id, single.map(|()| reads));
        self.summaries[&id].clone()
    }

    fn focus(&self, sight: &Sight, arguments: &[Value]) -> Vec<Look> {
        let (model, shape) = (&*self.model, &self.model.shape);
        let argument = |local: LocalId| arguments[..sight.parameters].get(local.index());
        let probe = |subject: Option<Instance>| {
            let (function, locals) = sight.probe.as_ref()?;
            let own = subject.map_or(Value::None, Value::Instance);
            Some(Probe {
                function: *function,
                this: subject,
                arguments: locals.iter().map(|l| argument(*l).unwrap_or(&own).clone()).collect(),
                piecewise: matches!(sight.scope, Scope::Mail(_)),
                folds: sight.folds,
            })
        };
        let reads = match &sight.scope {
            Scope::State(reads) => reads,
            Scope::Mail(message) => {
                let receivers: Vec<_> = match message {
                    Some(message) => model.receivers(*message).collect(),
                    None => model.instances().collect(),
                };
                let mailboxes = receivers.into_iter().flat_map(|to| shape.mailboxes(to));
                return mailboxes
                    .map(|cell| Look { cells: vec![cell], probe: probe(None) })
                    .collect();
            }
        };
        let only = match reads.subject {
            Some(Subject::Global(state)) => {
                return vec![Look { cells: vec![shape.cell(state)], probe: probe(None) }];
            }
            Some(Subject::Known(instance)) => Some(Value::Instance(instance)),
            Some(Subject::Local(local)) => argument(local).cloned(),
            _ => None,
        };
        let subjects = match only {
            Some(Value::Instance(instance)) => vec![instance],
            Some(_) => Vec::new(),
            None => model.instances().collect(),
        };
        let looks = subjects.into_iter().map(|instance| {
            let own = reads.members.iter().filter(|(actor, _)| *actor == instance.actor);
            let cells = own.map(|(_, member)| shape.cell(member.of(instance))).collect();
            Look { cells, probe: probe(Some(instance)) }
        });
        looks.filter(|look| !look.cells.is_empty()).collect()
    }
}

impl Reads {
    fn add(
        &mut self,
        subject: Subject,
        members: impl IntoIterator<Item = (ActorId, Member)>,
    ) -> Option<()> {
        self.members.extend(members);
        (subject != Subject::Anyone && *self.subject.get_or_insert(subject) == subject)
            .then_some(())
    }

    fn is_empty(&self) -> bool {
        self.members.is_empty() && !matches!(self.subject, Some(Subject::Global(_)))
    }
}

impl Member {
    fn of(self, instance: Instance) -> State {
        match self {
            Member::Var(var) => State::Var(instance, var),
            Member::Timer(timer) => State::Timer(instance, timer),
            Member::Up => State::Up(instance),
        }
    }
}

fn subject_of(target: &Expr) -> Subject {
    match target.kind {
        ExprKind::Local(local) => Subject::Local(local),
        ExprKind::This => Subject::This,
        ExprKind::Value(Value::Instance(instance)) => Subject::Known(instance),
        _ => Subject::Anyone,
    }
}

/// The instance whose state this very node reads, and which state.
fn members_read(expr: &Expr) -> Option<(&Expr, BTreeSet<(ActorId, Member)>)> {
    Some(match &expr.kind {
        ExprKind::Var(target, vars) => {
            (target, vars.iter().map(|(actor, var)| (*actor, Member::Var(*var))).collect())
        }
        ExprKind::Timer(target, actor, timer) => (target, [(*actor, Member::Timer(*timer))].into()),
        ExprKind::Builtin(Builtin::IsUp, operands) => {
            let actors = match &operands[0].ty {
                Type::Instance(actors) => &actors[..],
                _ => &[],
            };
            (&operands[0], actors.iter().map(|actor| (*actor, Member::Up)).collect())
        }
        _ => return None,
    })
}
