//! What the symmetry proof accepts, and what it blames.

use feynman::ir::symmetry::prove;
use feynman::ir::{ActorId, Settings};
use feynman::value::Value;
use feynman::vm::{FailureKind, Program};

use super::sandbox::{Sandbox, describe, program, spec};

/// The code that is blamed for each actor, or "" where there is a proof.
fn blamed(source: &str) -> Vec<&str> {
    let program = program(source);
    let proofs = prove(&program.spec, &program.counts, &program.budgets);
    proofs
        .iter()
        .map(|proof| proof.obstacle.as_ref().map_or("", |it| &source[it.span.range()]))
        .collect()
}

/// A spec with `members` inside `Node`, and `rest` after it.
fn nodes(members: &str, rest: &str) -> String {
    format!(
        "variants plain, fancy
        budget spare = 0
        record Vote(by: Node, n: Int)
        message Ping(n: Int)
        ordered message Queued(from: Node)
        var shared = 0
        actor Hub {{ on Ping {{ }} on Queued {{ }} }}
        actor Node[3] {{
          var peer = self var n = 0 var flag = false var text = \"\"
          var set: Set<Node> = {{}} var list: List<Node> = [] var votes: Set<Vote> = {{}}
          var table: Map<Node, Int> = {{:}} var slots: Map<Int, Node> = {{:}}
          var links: Set<(Node, Node)> = {{}}
          on Queued {{ }}
          {members}
        }}
        fn biggest<T>(xs: Set<T>): T? = xs.max()
        fn passOn<T>(xs: Set<T>): T? = biggest(xs)
        fn howMany<T>(xs: Set<T>, keep: fn(T): Bool): Int = xs.count(keep)
        {rest}"
    )
}

/// Checks specs in which the code to blame, if any, is marked «like this».
#[track_caller]
fn check(cases: &[&str], wrap: impl Fn(&str) -> String) {
    for case in cases {
        let expected = case.split(['«', '»']).nth(1).unwrap_or("");
        assert_eq!(blamed(&wrap(&case.replace(['«', '»'], ""))), [expected], "{case}");
    }
}

#[track_caller]
fn bodies(cases: &[&str]) {
    check(cases, |body| nodes(&format!("action act {{ {body} }}"), ""));
}

#[test]
fn operations_that_keep_symmetry() {
    bodies(&[
        "flag = peer == self or peer in set and set.all(x => x != self) and set.any(x => x in table)",
        "n = set.count(x => x == peer) + table.values().sum(v => v) + set.subsets().size()",
        "table = others.filter(x => x != peer).toMap(x => n) set = votes.map(v => v.by) + list.toSet()",
        "choose x in Node where x != self peer = x send Queued(x) to others",
        "n = votes.map(v => v.n).max() ?? 0 text = \"{n}\"",
        "list.push(self) peer = list.find(x => x != self) ?? list.minBy(x => table[x]) ?? list[0]",
        "for (slot, x) in slots { list.push(x) }",
        "n = (passOn({n, 1}) ?? 0) + howMany(set, x => x == peer)",
        "set = {Node[2], Node[0], Node[1]} table = Node.toMap(x => 0)",
    ]);
}

#[test]
fn operations_that_tell_instances_apart() {
    bodies(&[
        "flag = «peer < self»",
        "flag = «Vote(peer, 1) >= Vote(self, 1)»",
        "peer = «max(peer, self)»",
        "peer = «set.min()» ?? self",
        "list = «list.sorted()»",
        "peer = «list.maxBy(x => (n, x))» ?? self",
        "peer = «Node[0]»",
        "peer = «Node[n]»",
        "set = «{Node[0], Node[1]}»",
        "n = «self.index()»",
        "peer = «peer.next()»",
        "text = «\"{votes}\"»",
        "list = «set.toList()»",
        "list = «Node.toList()»",
        "peer = «set.find(x => x != self)» ?? self",
        "n = «votes.fold(0, (soFar, v) => soFar * 2 + v.n)»",
        "n = «votes.minBy(v => v.n)»!.n",
        "n = howMany(set, x => «x > self»)",
    ]);
}

#[test]
fn a_generic_function_is_judged_by_what_it_is_called_with() {
    assert_eq!(blamed(&nodes("action act { peer = passOn(set) ?? self }", "")), ["xs.max()"]);
}

#[test]
fn a_ring_is_not_symmetric_though_rotating_keeps_it() {
    let source =
        nodes("action act { peer = after[self] }", "const after = Node.toMap(x => x.next())");
    assert_eq!(blamed(&source), ["after"]);
}

#[test]
fn loops_whose_turns_commute() {
    bodies(&[
        "for x in others { send Queued(self) to x send Ping(n) to Hub }",
        "for x in set { table[x] = (table.get(x) ?? 0) + n }",
        "for (x, v) in table { if v > 1 { table.remove(x) continue } table[x] += 1 }",
        "for v in votes { set.add(v.by) n += v.n shared = shared - 1 }",
        "var best = 0 for v in votes { best = max(best, v.n) flag = true } n = best",
        "for x in Node { if x in set { set.remove(x) } else { set += {x} } }",
        "for x in set { for y in set { if (x, y) not in links { links.add((x, y)) } } }",
        "for x in set { var k = 0 while true { k += 1 if k > n { break } } table[x] = k }",
        "for x in others { either { send Queued(self) to x } or { } }",
        "for x in others { choose v in {0, 1} table[x] = v }",
        "for x in set { require x != peer say \"{list} {n}\" }",
    ]);
}

#[test]
fn loops_whose_turns_may_not_commute() {
    bodies(&[
        "for x in set { «peer = x» }",
        "for x in set { «list.push(x)» }",
        "for x in set { table[x] = 1 «break» }",
        "for x in set { table[x] = 1 if flag { «return» } }",
        "for x in set { «send Queued(x) to Hub» }",
        "for group in set.subsets() { «send Queued(self) to group» }",
        "for x in set { table[x] = «n» n += 1 }",
        "for x in set { table[x] = «table».size() }",
        "for x in set { table[x] = «table[peer]» + 1 }",
        "for v in votes { «table[v.by] = v.n» }",
        "for v in votes { if v.n > 0 { «flag = true» } else { flag = false } }",
        "for v in votes { if v.n > 0 { «set.add(v.by)» } else { set.remove(v.by) } }",
        "for v in votes { «n = max(n, v.n)» n += 1 }",
        "for x in set { for y in set { if «(y, x) not in links» { links.add((x, y)) } } }",
        "for x in set { if others.any(y => «y in table») { table[x] = 1 } }",
        "for x in set { «require x != peer» assert x != self }",
    ]);
}

#[test]
fn helpers_count_as_part_of_a_turn() {
    let helpers = "fn note(x: Node) { table[x] = n send Queued(self) to x }";
    let with = |members: &str| nodes(&format!("{helpers} {members}"), "");
    check(
        &[
            "action act { for x in set { note(x) } }",
            "fn keep(x: Node) { «peer = x» } action act { for x in set { keep(x) } }",
            "fn each(f: fn(Int): Int) { for x in set { table[x] = «f(0)» } }
             action act { each(k => table.size()) }",
        ],
        with,
    );
    assert_eq!(
        blamed(&with("action act { for x in set { note(x) note(peer) } }")),
        ["table[x] = n"]
    );
}

#[test]
fn code_that_the_search_cannot_run_is_not_blamed() {
    check(
        &[
            "action act { flag = variant == plain or peer < self }",
            "action act { if table[self] > 0 and variant == fancy { n = self.index() } }",
            "action act { if variant == plain { return } n = self.index() }",
            "action act { let at = self.index() say \"{self} {at}\" assert flag, \"{peer}\" }",
            "action act when variant == fancy { n = self.index() }",
            "fn unused(): Int = self.index()",
            "fault slip spend spare { n = self.index() }",
            "timer never { n = self.index() }",
            "on Ping { n = self.index() }",
            "display { status: \"{peer}\" }",
            // Stuck worlds are judged with the limits of all but faults lifted.
            "action act spend spare { n = «self.index()» }",
            "init { start soon } timer soon { n = «self.index()» }",
            "action act { send Ping(0) to self } on Ping { n = «self.index()» }",
        ],
        |members| nodes(members, ""),
    );
}

#[test]
fn declarations_count_as_behaviour() {
    check(
        &[
            "var rank = «self.index()»",
            "init { n = shared send Queued(self) to Hub }",
            "fn join() { «shared += 1» } init { join() }",
            "action act(x in «others.toList()») { peer = x }",
            "action act when «peer > self» { }",
        ],
        |members| nodes(members, ""),
    );
    check(
        &[
            "property p for x in Node: always x.peer == x implies inFlight(Queued).all(m => m.to != x)",
            "scenario \"s\" { assert Node[0].peer < Node[1] }",
            "const first = Node[0]",
            "const first = Node[0] final «first».flag",
            "property p: always «Node[1]».flag",
            "property p for x in «{Node[0]}»: always x.flag",
            "bound Node.all(x => «x.peer <= x»)",
            "link(a: Node, b: Node) when «a < b»",
            "var leader = «Node[0]»",
            "init { for x in Node { shared += «x.index()» } }",
        ],
        |rest| nodes("", rest),
    );
}

#[test]
fn each_actor_is_judged_apart() {
    let source = "actor A[2] { var n = self.index() } actor B[2] { var a = A[0] } actor Alone { }
        actor C[2] { } actor D[2] { } var one: C | Alone = Alone final one < one";
    assert_eq!(blamed(source), ["self.index()", "", "one < one", ""]);
}

#[test]
fn an_unproved_claim_is_a_warning() {
    let source = include_str!("../../../examples/election.fey");
    let warnings = |variant: &str| -> Vec<String> {
        let settings = Settings { variant: Some(variant.into()), values: Vec::new() };
        let program = Program::new(&spec(source), &settings).unwrap();
        let proofs = prove(&program.spec, &program.counts, &program.budgets);
        proofs
            .iter()
            .filter_map(|proof| Some(describe(source, &proof.warning(&program.spec)?)))
            .collect()
    };
    assert!(warnings("buggy").is_empty());
    assert_eq!(
        warnings("fixed"),
        ["`Node` is claimed to be symmetric, but that is not proved \
          | `msg.id > leader` this orders instances of Node | `symmetric` claimed here \
          | the check goes on without this symmetry, so it is exact but may be slower"]
    );
}

#[test]
fn the_examples_and_benchmarks_are_proved() {
    assert_eq!(blamed(include_str!("../../../examples/lease-lock.fey")), [""]);
    assert_eq!(blamed(include_str!("../../../bench/raft.fey")), [""]);
    assert_eq!(blamed(include_str!("../../../bench/two-phase.fey")), [""]);
    assert_eq!(blamed(include_str!("../../../bench/paxos.fey")), ["", "self.index()"]);
}

#[test]
fn a_failure_that_order_could_hide_or_cause_is_caught() {
    let mut sandbox = Sandbox::new(
        "actor Node[2] { var n = 1 - self.index() }
        fn hidden(k: Int): Bool = Node.any(x => k / x.n == 1)
        fn harmless(k: Int): Bool = Node.any(x => k + x.n == 2) and not Node.all(x => k + x.n == 1)
        fn inOrder(k: Int): Bool = [1, 0].any(x => k / x == 1)
        fn counted(k: Int): Int {
          var total = k
          for x in Node { total += if x.n == 1 { -1 } else { 9223372036854775807 } }
          return total
        }
        fn endless(k: Int): Bool { while k > 0 { } return true }",
    );
    let kinds = |sandbox: &mut Sandbox| {
        ["hidden", "harmless", "inOrder", "counted", "endless"]
            .map(|name| sandbox.call(name, &[Value::Int(1)]).map_err(|failure| failure.kind))
    };
    let (yes, caught) = (|| Ok(Value::Bool(true)), || Err(FailureKind::OrderMatters));
    let plain = [yes(), yes(), yes(), Ok(Value::Int(i64::MAX)), Err(FailureKind::OutOfFuel)];
    assert_eq!(kinds(&mut sandbox), plain);
    sandbox.program.check_order(&[ActorId(0)]);
    assert_eq!(kinds(&mut sandbox), [caught(), yes(), yes(), caught(), caught()]);
}
