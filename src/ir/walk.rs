//! Walks over code, for passes that care about only a few kinds of node.

use super::{Access, Change, Condition, Expr, ExprKind, Stmt, StmtKind};
use crate::source::Span;

#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    Stmt(&'a Stmt),
    Expr(&'a Expr),
}

impl<'a> Node<'a> {
    pub fn span(self) -> Span {
        match self {
            Node::Stmt(stmt) => stmt.span,
            Node::Expr(expr) => expr.span,
        }
    }

    /// Visits the nodes directly inside this one, in the order written.
    pub fn children(self, visit: &mut dyn FnMut(Node<'a>)) {
        match self {
            Node::Stmt(stmt) => stmt.children(visit),
            Node::Expr(expr) => expr.children(&mut |child| visit(Node::Expr(child))),
        }
    }

    /// Visits this node, then all that it contains.
    pub fn walk(self, visit: &mut dyn FnMut(Node<'a>)) {
        visit(self);
        self.children(&mut |child| child.walk(visit));
    }
}

impl Condition {
    pub fn expr(&self) -> &Expr {
        let (Condition::Expr(expr) | Condition::Let(_, expr)) = self;
        expr
    }
}

impl Change {
    pub fn operand(&self) -> Option<&Expr> {
        match self {
            Change::Assign(operand)
            | Change::Plus(operand)
            | Change::Minus(operand)
            | Change::Push(operand)
            | Change::RemoveAt(operand)
            | Change::Add(operand)
            | Change::Remove(operand) => Some(operand),
            Change::Clear => None,
        }
    }
}

impl Stmt {
    /// Visits the nodes directly inside this statement, in the order written.
    pub fn children<'a>(&'a self, visit: &mut dyn FnMut(Node<'a>)) {
        let block = |block: &'a Vec<Stmt>| block.iter().map(Node::Stmt);
        match &self.kind {
            StmtKind::Break | StmtKind::Continue | StmtKind::Start(_) | StmtKind::Cancel(_) => {}
            StmtKind::Let(_, expr)
            | StmtKind::Expr(expr)
            | StmtKind::Require(expr)
            | StmtKind::Say(expr) => visit(Node::Expr(expr)),
            StmtKind::Change(place, change) => {
                for access in &place.path {
                    if let Access::Index(index) = access {
                        visit(Node::Expr(index));
                    }
                }
                change.operand().map(Node::Expr).into_iter().for_each(visit);
            }
            StmtKind::If(branches, otherwise) => {
                for (condition, body) in branches {
                    visit(Node::Expr(condition.expr()));
                    block(body).for_each(&mut *visit);
                }
                block(otherwise).for_each(visit);
            }
            StmtKind::Match(subject, arms) => {
                visit(Node::Expr(subject));
                arms.iter().flat_map(|(_, body)| block(body)).for_each(visit);
            }
            StmtKind::For(_, head, body) | StmtKind::While(head, body) => {
                visit(Node::Expr(head));
                block(body).for_each(visit);
            }
            StmtKind::Return(value) => value.iter().map(Node::Expr).for_each(visit),
            StmtKind::Send { message, to } => {
                [message, to].into_iter().map(Node::Expr).for_each(visit);
            }
            StmtKind::Choose { from: first, filter: second, .. }
            | StmtKind::Assert(first, second) => {
                [first].into_iter().chain(second).map(Node::Expr).for_each(visit);
            }
            StmtKind::Either(branches) => branches.iter().flat_map(block).for_each(visit),
            StmtKind::Play(_, operands) => operands.iter().map(Node::Expr).for_each(visit),
        }
    }
}

impl Expr {
    /// Visits the expressions directly inside this one, in the order written.
    pub fn children<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        match &self.kind {
            ExprKind::Value(_)
            | ExprKind::Local(_)
            | ExprKind::Const(_)
            | ExprKind::Shared(_)
            | ExprKind::Budget(_)
            | ExprKind::This
            | ExprKind::Others
            | ExprKind::Instances(_)
            | ExprKind::Quiet
            | ExprKind::InFlight(_) => {}
            ExprKind::InstanceAt(_, inner)
            | ExprKind::Var(inner, _)
            | ExprKind::Timer(inner, ..)
            | ExprKind::Old(inner)
            | ExprKind::Field(inner, _)
            | ExprKind::Unwrap(inner)
            | ExprKind::Not(inner)
            | ExprKind::Negate(inner)
            | ExprKind::Is(inner, _)
            | ExprKind::Lambda(_, inner) => visit(inner),
            ExprKind::Text(items)
            | ExprKind::Tuple(items)
            | ExprKind::List(items)
            | ExprKind::Set(items)
            | ExprKind::Apply(_, items)
            | ExprKind::Builtin(_, items) => items.iter().for_each(visit),
            ExprKind::Map(entries) => entries.iter().flat_map(|(k, v)| [k, v]).for_each(visit),
            ExprKind::Construct(_, fields) => fields.iter().for_each(|(_, field)| visit(field)),
            ExprKind::With(base, fields) => {
                visit(base);
                fields.iter().for_each(|(_, field)| visit(field));
            }
            ExprKind::Index(left, right) | ExprKind::Binary(_, left, right) => {
                visit(left);
                visit(right);
            }
            ExprKind::If(branches, otherwise) => {
                for (condition, value) in branches {
                    visit(condition.expr());
                    visit(value);
                }
                visit(otherwise);
            }
            ExprKind::Match(subject, arms) => {
                visit(subject);
                arms.iter().for_each(|(_, value)| visit(value));
            }
            ExprKind::Call(call) => {
                call.on.iter().for_each(|on| visit(on));
                call.arguments.iter().for_each(|(_, argument)| visit(argument));
            }
        }
    }
}
