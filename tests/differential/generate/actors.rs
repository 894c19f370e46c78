//! The design: constants, variables, messages, actors and their steps.

use super::scope::{Sight, Term, Variable, term};
use super::types::{Kind, Ty};
use super::{Generator, braced};

#[derive(Default)]
pub struct Actor {
    pub name: &'static str,
    pub count: Option<usize>,
    /// The first is `phase`, which every actor has.
    pub variables: Vec<Variable>,
    pub timer: Option<Term>,
    pub head: String,
    pub members: Vec<String>,
}

#[derive(Clone)]
pub struct Message {
    pub fields: Vec<Ty>,
    pub senders: Vec<usize>,
    pub receivers: Vec<usize>,
    pub is_duplicating: bool,
}

/// How many instances each actor has. Zero is an actor with no `[n]`.
const CASTS: &[&[usize]] = &[
    &[0],
    &[0],
    &[2],
    &[2],
    &[2],
    &[2],
    &[3],
    &[3],
    &[0, 0],
    &[0, 0],
    &[0, 2],
    &[2, 0],
    &[2, 0],
    &[1, 0],
    &[0, 0, 0],
];
const METERED_CASTS: &[&[usize]] =
    &[&[2], &[3], &[3], &[4], &[2, 0], &[0, 3], &[2, 2], &[2, 2], &[3, 2], &[2, 0, 2]];

impl Generator {
    pub fn design(&mut self) {
        self.constants();
        let cast = self.pick(if self.is_metered { METERED_CASTS } else { CASTS });
        for (name, &count) in ["A", "B", "C"].into_iter().zip(cast) {
            let head =
                if count == 0 { format!("actor {name}") } else { format!("actor {name}[{count}]") };
            self.actors.push(Actor {
                name,
                count: (count > 0).then_some(count),
                head,
                ..Actor::default()
            });
        }
        self.declare_messages();
        // What is left of a lean spec's allowance of variables.
        let instances: usize = cast.iter().map(|count| count.max(&1)).sum();
        let most = if self.is_metered { 3 } else { 4 - instances.min(3) };
        for _ in 0..self.below(most + 1).min(2) {
            self.variable(None);
        }
        for at in 0..cast.len() {
            let phase = Variable { term: term("phase", Ty::Int), is_ghost: false };
            let durable = self.pick(&["", "", "durable "]);
            self.actors[at].variables.push(phase);
            self.actors[at].members.push(format!("{durable}var phase = 0"));
            for _ in 0..self.below(most + 1).min(2) {
                self.variable(Some(at));
            }
            self.actors[at].timer = self.percent(25).then(|| term("tick", Ty::Bool));
        }
        if !self.shared.is_empty() && self.percent(15) {
            let init = self.init(None);
            self.lines.push(init);
        }
        (0..cast.len()).for_each(|at| self.steps(at));
        while !self.messages.is_empty() && self.percent(18) {
            self.link();
        }
    }

    fn constants(&mut self) {
        if self.percent(15) {
            self.lines.push("variants first, second".into());
            let variant = self.pick(&["first", "second"]);
            self.constants.push(term(format!("(variant == {variant})"), Ty::Bool));
        }
        if self.percent(15) {
            let value = self.number();
            self.lines.push(format!("const double = given * 2 % 3\nparam given = {value}"));
            let name = self.pick(&["given", "double"]);
            self.constants.push(term(name, Ty::Int));
        }
        for (name, is_wanted, amounts) in
            [("fuel", self.is_metered, [2, 2, 3]), ("faults", self.percent(40), [1, 1, 2])]
        {
            if is_wanted {
                let amount = self.pick(&amounts);
                self.lines.push(format!("budget {name} = {amount}"));
                self.budgets.push(name.into());
            }
        }
    }

    fn some_actors(&mut self) -> Vec<usize> {
        let (all, one) = (self.actors.len(), self.below(self.actors.len()));
        if self.percent(25) { (0..all).collect() } else { vec![one] }
    }

    fn declare_messages(&mut self) {
        let deliveries = ["unordered", "unordered", "ordered", "ordered", "duplicating"];
        let usual = self.pick(&deliveries);
        self.lines.push(format!("network {usual}"));
        for at in 0..self.pick(&[0, 0, 1, 1, 1, 2, 2]) {
            let own = self.percent(25).then(|| self.pick(&deliveries));
            let fields = Vec::from_iter(
                (0..self.pick(&[0, 0, 1, 1, 1, 2]))
                    .map(|_| if self.percent(20) { self.any_type(1) } else { self.plain_type() }),
            );
            let list =
                fields.iter().enumerate().map(|(at, ty)| format!("f{at}: {}", self.name_of(ty)));
            let list = Vec::from_iter(list).join(", ");
            let list = if fields.is_empty() { list } else { format!("({list})") };
            self.lines.push(format!("{} message M{at}{list}", own.unwrap_or("")));
            let (mut senders, mut receivers) = (self.some_actors(), self.some_actors());
            if let Some(request) = self.messages.first().filter(|_| self.rng.bool()) {
                (senders, receivers) = (request.receivers.clone(), request.senders.clone());
            }
            let is_duplicating = own.unwrap_or(usual) == "duplicating";
            self.messages.push(Message { fields, senders, receivers, is_duplicating });
        }
    }

    fn variable(&mut self, actor: Option<usize>) {
        let (name, is_table) =
            (self.fresh("v"), self.percent(if actor.is_none() { 35 } else { 15 }));
        let (ty, value) = self.within(Sight::Constants, actor, |this| {
            let ty = this.handy_type(if is_table { 1 } else { 2 });
            let value = match Self::empty_literal(&ty) {
                Some(empty) if this.percent(75) => empty.into(),
                _ if actor.is_some() && this.percent(15) => this.stored(&ty, 1),
                _ => this.construct(&ty, 0),
            };
            let (keys, range) = (this.seen(|ty| matches!(ty, Ty::Many(..))), this.range);
            match keys.filter(|keys| keys.text != "others" && this.percent(60)) {
                _ if !is_table => (ty, value),
                Some(keys) => {
                    let table = Ty::Map(keys.ty.element().unwrap().into(), ty.into());
                    (table, format!("{}.toMap(_ => {value})", keys.text))
                }
                None if this.percent(30) => (
                    Ty::Map(Ty::Int.into(), ty.into()),
                    format!("(0..{range}).toMap(_ => {value})"),
                ),
                None => (ty.many(Kind::List), format!("(0..{range}).map(_ => {value})")),
            }
        });
        let kind =
            self.pick(&["", "", "", "", "ghost", if actor.is_some() { "durable" } else { "" }]);
        let declaration = format!("{kind} var {name}: {} = {value}", self.name_of(&ty));
        let variable =
            Variable { term: Term { text: name, ty, is_table }, is_ghost: kind == "ghost" };
        let (lines, variables) = match actor.map(|at| &mut self.actors[at]) {
            Some(actor) => (&mut actor.members, &mut actor.variables),
            None => (&mut self.lines, &mut self.shared),
        };
        lines.push(declaration);
        variables.push(variable);
    }

    fn init(&mut self, actor: Option<usize>) -> String {
        self.within(Sight::Local, actor, |this| {
            this.allow_effects(true);
            let timer = actor.and_then(|at| this.actors[at].timer.clone());
            let mut body = Vec::from_iter(timer.map(|timer| format!("start {}", timer.text)));
            if body.is_empty() || this.percent(25) {
                if actor.is_some() && !this.percent(this.favouritism) {
                    this.scope.places.drain(..this.shared.len());
                }
                body.extend(this.statements(2, 1));
            }
            braced("init", &body)
        })
    }

    fn steps(&mut self, at: usize) {
        let has_timer = self.actors[at].timer.is_some();
        if self.percent(if has_timer { 70 } else { 15 }) {
            let init = self.init(Some(at));
            self.actors[at].members.push(init);
        }
        let messages = self.messages.clone();
        let mut phase = 0;
        let sent = (0..messages.len()).filter(|m| messages[*m].senders.contains(&at)).map(Some);
        let more = self.pick(if self.actors.len() == 1 { &[1, 2, 2, 3] } else { &[0, 1, 1, 2] });
        for sends in sent.chain(vec![None; more]) {
            let (keyword, name) = (
                self.pick(&["step", "step", "step", "action", "action", "fault"]),
                self.fresh("s"),
            );
            let from = self.percent(60).then_some(phase % self.range);
            phase += u32::from(from.is_some());
            self.step(
                at,
                Head { text: format!("{keyword} {name}"), from, sends, ..Head::default() },
            );
        }
        if has_timer {
            self.step(at, Head::of("timer tick"));
        }
        let received =
            Vec::from_iter((0..messages.len()).filter(|m| messages[*m].receivers.contains(&at)));
        for &message in &received {
            let (on, fault) = (Some(message), self.fresh("s"));
            let heads = [
                (100, "on".into()),
                (15, "on".into()),
                (6, format!("fault {fault} on")),
                (15, "lose".into()),
                (10, "duplicate".into()),
            ];
            for (chance, keyword) in heads {
                if self.percent(chance) {
                    self.step(at, Head { on, ..Head::of(&format!("{keyword} M{message}")) });
                }
            }
        }
        if received.len() == 2 && self.percent(15) {
            let keyword = self.pick(&["lose", "duplicate"]);
            self.step(at, Head::of(&format!("{keyword} M0, M1")));
        }
        let drops = received
            .first()
            .filter(|_| self.rng.bool())
            .map_or(String::new(), |m| format!(" drops M{m}"));
        match self.below(16) {
            0 | 1 => self.step(at, Head::of(&format!("crash{drops}"))),
            2 | 3 => {
                self.step(at, Head::of(&format!("stop{drops}")));
                if self.percent(70) {
                    self.step(at, Head::of("restart"));
                }
            }
            _ => {}
        }
    }

    fn step(&mut self, at: usize, head: Head) {
        let Head { mut text, from, on, sends } = head;
        let keyword = text.split(' ').next().unwrap().to_owned();
        let is = |keywords: &str| keywords.split(' ').any(|one| one == keyword);
        let step = self.within(Sight::Local, Some(at), |this| {
            if is("on timer step action restart") {
                text.insert_str(
                    0,
                    this.pick(&[
                        "",
                        "",
                        "",
                        "",
                        "fair ",
                        "strongly fair ",
                        "strongly fair ",
                        "unfair ",
                    ]),
                );
            }
            if let Some(message) = on {
                text += &this.receive(message, is("on fault"));
            } else if is("step action fault") && this.percent(25) {
                text += &this.inputs();
            }
            let mut clauses = Vec::from_iter(from.map(|phase| format!("when phase == {phase}")));
            if this.percent(if from.is_some() || on.is_some() { 15 } else { 35 }) {
                clauses.push(format!("when {}", this.condition(1)));
            }
            let needs_limit =
                is("duplicate") || sends.is_some_and(|m| !this.messages[m].is_duplicating);
            let limits = this.limits(
                needs_limit,
                on.is_none() && is("step action fault timer"),
                is("lose crash stop fault"),
            );
            let is_limited = !limits.is_empty();
            clauses.extend(limits);
            let head = format!("{text} {}", clauses.join(" "));
            if is("lose duplicate stop") || is("crash restart") && this.rng.bool() {
                return head;
            }
            this.allow_effects(is_limited);
            this.scope.may_return = true;
            this.scope.may_forward =
                on.is_some_and(|message| !this.messages[message].is_duplicating);
            braced(&head, &this.body(from, sends))
        });
        self.actors[at].members.push(step);
    }

    fn body(&mut self, from: Option<u32>, sends: Option<usize>) -> Vec<String> {
        let mut body = Vec::new();
        if let Some(phase) = from {
            let next = if self.percent(85) { (phase + 1) % self.range } else { 0 };
            body.push(format!("phase = {next}"));
        }
        let is_limited = self.scope.is_limited;
        self.scope.is_limited |= sends.is_some();
        let forwarded =
            (self.scope.may_forward && self.percent(45)).then(|| self.below(self.messages.len()));
        body.extend(sends.or(forwarded).and_then(|message| self.send(message)));
        self.scope.is_limited = is_limited;
        if body.is_empty() || self.percent(70) {
            body.extend(self.statements(2, 2));
        }
        body
    }

    /// Binds `msg` and the sender, and gives any `from` clause.
    fn receive(&mut self, message: usize, may_narrow: bool) -> String {
        let senders = self.messages[message].senders.clone();
        self.bind("msg", Ty::Message(message));
        if may_narrow && self.percent(if senders.len() > 1 { 40 } else { 10 }) {
            let sender = self.pick(&senders);
            return format!(
                " from {}: {}",
                self.pattern(&Ty::Actor(sender)),
                self.actors[sender].name
            );
        }
        self.bind("sender", if let [only] = senders[..] { Ty::Actor(only) } else { Ty::Peer });
        String::new()
    }

    fn inputs(&mut self) -> String {
        let inputs = (0..self.pick(&[1, 1, 1, 2])).map(|_| {
            let ((from, element), name) = (self.collection(), self.fresh("x"));
            self.bind(&name, element);
            format!("{name} in {from}")
        });
        format!("({})", Vec::from_iter(inputs).join(", "))
    }

    fn limits(&mut self, is_needed: bool, is_own: bool, is_fault: bool) -> Vec<String> {
        let mut limits = Vec::from_iter((self.is_metered && is_own).then(|| "spend fuel".into()));
        while is_needed && limits.is_empty()
            || self.percent(if is_fault && limits.is_empty() { 70 } else { 10 })
        {
            if !self.budgets.is_empty() && self.percent(65) {
                limits.push(format!("spend {}", self.pick(&self.budgets.clone())));
            } else {
                limits.push(format!("atMost {}", self.pick(&[1, 1, 1, 1, 1, 1, 1, 2, 2, 0])));
                break;
            }
        }
        limits
    }

    fn link(&mut self) {
        let message = self.pick(&self.messages.clone());
        let link = self.within(Sight::Local, None, |this| {
            let ends = [message.senders, message.receivers].map(|actors| {
                let ty = if actors.len() > 1 && this.rng.bool() {
                    Ty::Peer
                } else {
                    Ty::Actor(this.pick(&actors))
                };
                format!("{}: {}", this.pattern(&ty), this.name_of(&ty))
            });
            let shared = this.shared.iter().filter(|variable| !variable.is_ghost);
            this.scope.terms.extend(shared.map(|variable| variable.term.clone()));
            format!("link({}) when {}", ends.join(", "), this.condition(1))
        });
        self.lines.push(link);
    }
}

#[derive(Default)]
struct Head {
    text: String,
    /// The phase that it needs, and moves on from.
    from: Option<u32>,
    /// The message that it is on.
    on: Option<usize>,
    /// A message that it is sure to send.
    sends: Option<usize>,
}

impl Head {
    fn of(text: &str) -> Head {
        Head { text: text.into(), ..Head::default() }
    }
}
