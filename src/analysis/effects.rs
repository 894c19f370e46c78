//! Infers what each function may do, and refuses what its place does not allow.
//!
//! This is what keeps a step local: it reads only its own instance and the shared variables, and
//! no ghost steers it. A function is judged where it is called, with the cause as a second label.

use super::problem::{Problem, Problems};
use crate::ir::{Builtin, Call, Expr, ExprKind, FunctionId, Node, Root, Spec, StmtKind};
use crate::source::{Sources, Span};
use crate::value::ActorId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Changes,
    Chooses,
    ReadsOther,
    ReadsNetwork,
    /// Outside the statements that may.
    ReadsGhost,
    ReadsOwn,
    /// A shared variable, a budget or `isUp()`.
    ReadsShared,
    UsesSelf,
}

use Effect::{
    Changes, Chooses, ReadsGhost, ReadsNetwork, ReadsOther, ReadsOwn, ReadsShared, UsesSelf,
};

const EFFECTS: [Effect; 8] =
    [Changes, Chooses, ReadsOther, ReadsNetwork, ReadsGhost, ReadsOwn, ReadsShared, UsesSelf];

/// What a piece of code is for. Each text names it in a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// A declared function, which may do anything that its callers may.
    Function,
    Constant(&'static str),
    /// The first value of an actor's variable.
    Initial,
    /// A guard or an input.
    Condition(&'static str),
    Step(&'static str),
    Link,
    /// It sees everything and changes nothing.
    Observer(&'static str),
}

impl Role {
    fn forbids(self, effect: Effect) -> bool {
        let acts = matches!(effect, Changes | Chooses);
        let peeks = matches!(effect, ReadsOther | ReadsNetwork | ReadsGhost);
        match self {
            Role::Function => false,
            Role::Constant(_) => true,
            Role::Initial => effect != UsesSelf,
            Role::Condition(_) | Role::Link => acts || peeks,
            Role::Step(_) => peeks,
            Role::Observer(_) => acts,
        }
    }
}

/// Where each effect of a function comes from, by `Effect as usize`.
type Causes = [Option<Span>; EFFECTS.len()];

/// Which functions may change something or choose, so that a call is worth making for itself.
pub(super) struct Acting(Vec<Causes>);

impl Acting {
    pub(super) fn includes(&self, function: FunctionId) -> bool {
        [Changes, Chooses].iter().any(|effect| self.0[function.index()][*effect as usize].is_some())
    }
}

pub(super) fn judge(
    spec: &Spec,
    roles: &[Role],
    sources: &Sources,
    problems: &mut Problems,
) -> Acting {
    let causes = infer(spec);
    for (function, &role) in spec.functions.iter().zip(roles) {
        let code = Code { spec, actor: function.actor };
        let mut judge = Judge { code, causes: &causes, role, sources, problems };
        for stmt in &function.body {
            judge.node(Node::Stmt(stmt), None, false);
        }
    }
    Acting(causes)
}

fn infer(spec: &Spec) -> Vec<Causes> {
    let mut callers = vec![Vec::new(); spec.functions.len()];
    let mut found = Vec::new();
    for (id, function) in spec.functions.iter().enumerate() {
        let code = Code { spec, actor: function.actor };
        let mut visit = |node, shielded| {
            found.extend(code.effects(node, shielded).map(|effect| (id, effect, node.span())));
            if let Some(call) = as_call(node) {
                callers[call.function.index()].push((id, is_foreign(call), shielded));
            }
        };
        function.body.iter().for_each(|stmt| code.walk(Node::Stmt(stmt), false, &mut visit));
    }
    let mut causes = vec![Causes::default(); spec.functions.len()];
    let mut queue = std::collections::VecDeque::from(found);
    while let Some((function, effect, cause)) = queue.pop_front() {
        if causes[function][effect as usize].is_none() {
            causes[function][effect as usize] = Some(cause);
            queue.extend(callers[function].iter().filter_map(|&(caller, foreign, shielded)| {
                Some((caller, seen_by_caller(effect, foreign, shielded)?, cause))
            }));
        }
    }
    causes
}

fn seen_by_caller(effect: Effect, foreign: bool, shielded: bool) -> Option<Effect> {
    match effect {
        ReadsOwn if foreign => Some(ReadsOther),
        UsesSelf if foreign => None,
        ReadsGhost if shielded => None,
        _ => Some(effect),
    }
}

fn as_call<'a>(node: Node<'a>) -> Option<&'a Call> {
    match node {
        Node::Expr(Expr { kind: ExprKind::Call(call), .. }) => Some(call),
        _ => None,
    }
}

fn is_foreign(call: &Call) -> bool {
    call.on.as_ref().is_some_and(|on| !matches!(on.kind, ExprKind::This))
}

/// The code of one function. A node is *shielded* inside a statement that may read ghosts.
#[derive(Clone, Copy)]
struct Code<'a> {
    spec: &'a Spec,
    actor: Option<ActorId>,
}

impl<'a> Code<'a> {
    fn walk(self, node: Node<'a>, shielded: bool, visit: &mut dyn FnMut(Node<'a>, bool)) {
        visit(node, shielded);
        let shielded = shielded || self.shields(node);
        node.children(&mut |child| self.walk(child, shielded, visit));
    }

    fn shields(self, node: Node) -> bool {
        let Node::Stmt(stmt) = node else { return false };
        match &stmt.kind {
            StmtKind::Assert(..) | StmtKind::Say(_) => true,
            StmtKind::Change(place, _) => match (place.root, self.actor) {
                (Root::Shared(shared), _) => self.spec.shared[shared].ghost,
                (Root::Var(var), Some(actor)) => self.spec.actors[actor].variables[var].ghost,
                _ => false,
            },
            _ => false,
        }
    }

    /// What the node does by itself, apart from its children and whatever it calls.
    fn effects(self, node: Node, shielded: bool) -> impl Iterator<Item = Effect> + use<> {
        let of =
            |owner: &Expr| if matches!(owner.kind, ExprKind::This) { ReadsOwn } else { ReadsOther };
        let mut ghost = false;
        let effect = match node {
            Node::Stmt(stmt) => match &stmt.kind {
                StmtKind::Change(place, _) if matches!(place.root, Root::Local(_)) => None,
                StmtKind::Change(..)
                | StmtKind::Send { .. }
                | StmtKind::Start(_)
                | StmtKind::Cancel(_) => Some(Changes),
                StmtKind::Choose { .. } | StmtKind::Either(_) | StmtKind::Require(_) => {
                    Some(Chooses)
                }
                _ => None,
            },
            Node::Expr(expr) => match &expr.kind {
                ExprKind::Shared(shared) => {
                    ghost = self.spec.shared[*shared].ghost;
                    Some(ReadsShared)
                }
                ExprKind::Var(owner, variables) => {
                    let actors = &self.spec.actors;
                    ghost =
                        variables.iter().any(|&(actor, var)| actors[actor].variables[var].ghost);
                    Some(of(owner))
                }
                ExprKind::Timer(owner, ..) => Some(of(owner)),
                ExprKind::Budget(_) | ExprKind::Builtin(Builtin::IsUp, _) => Some(ReadsShared),
                ExprKind::Quiet | ExprKind::InFlight(_) => Some(ReadsNetwork),
                ExprKind::This | ExprKind::Others => Some(UsesSelf),
                _ => None,
            },
        };
        effect.into_iter().chain((ghost && !shielded).then_some(ReadsGhost))
    }
}

struct Judge<'a> {
    code: Code<'a>,
    causes: &'a [Causes],
    role: Role,
    sources: &'a Sources,
    problems: &'a mut Problems,
}

impl<'a> Judge<'a> {
    /// Each effect, with its cause if that is inside a function that the node calls.
    fn effects(
        &self,
        node: Node<'a>,
        shielded: bool,
    ) -> impl Iterator<Item = (Effect, Option<Span>)> + use<'a> {
        let causes = self.causes;
        let called = as_call(node).into_iter().flat_map(move |call| {
            EFFECTS.into_iter().filter_map(move |effect| {
                let cause = causes[call.function.index()][effect as usize]?;
                Some((seen_by_caller(effect, is_foreign(call), shielded)?, Some(cause)))
            })
        });
        self.code.effects(node, shielded).map(|effect| (effect, None)).chain(called)
    }

    /// `inner` is a stricter role that holds for just this part of the function.
    fn node(&mut self, node: Node<'a>, mut inner: Option<Role>, shielded: bool) {
        let foreign = as_call(node).is_some_and(is_foreign);
        for (effect, cause) in self.effects(node, shielded) {
            let role =
                [Some(self.role), inner].into_iter().flatten().find(|role| role.forbids(effect));
            let problem = match role {
                Some(role) => {
                    let source = self.sources.text(cause.unwrap_or(node.span())).to_owned();
                    Problem::Forbidden { role, effect, source, cause }
                }
                None if foreign && effect == Changes => Problem::ChangesOther { cause },
                None => continue,
            };
            return self.problems.push((node.span(), problem));
        }

        let shields = self.code.shields(node);
        let mut text = None;
        match node {
            Node::Expr(Expr { kind: ExprKind::Lambda(..), .. }) => {
                inner = Some(Role::Observer("a function that is passed as an argument"));
            }
            Node::Stmt(stmt) if shields => {
                if let StmtKind::Say(said) | StmtKind::Assert(_, Some(said)) = &stmt.kind {
                    text = Some(said.span);
                }
                if self.reads_ghost(node) {
                    inner = Some(Role::Observer("a statement that reads a ghost"));
                }
            }
            _ => {}
        }
        node.children(&mut |child| {
            let is_text = text == Some(child.span());
            let inner = if is_text { Some(Role::Observer("a text for traces")) } else { inner };
            self.node(child, inner, shielded || shields);
        });
    }

    fn reads_ghost(&self, statement: Node<'a>) -> bool {
        let mut found = false;
        statement.walk(&mut |node| {
            found |= self.effects(node, false).any(|(effect, _)| effect == ReadsGhost);
        });
        found
    }
}
