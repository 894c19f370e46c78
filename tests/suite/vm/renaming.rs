//! The symmetry proof against brute force: a random loop that it accepts does the same, up to
//! renaming, however the instances are numbered.

use std::collections::BTreeSet;

use feynman::ir::ActorId;
use feynman::ir::symmetry::prove;
use feynman::value::{Instance, Value};
use feynman::vm::FailureKind;

use super::generator::{Generator, Grammar};
use super::sandbox::{Sandbox, World};

const NODE: ActorId = ActorId(0);
const LOOPS: usize = 500;

/// Statements for the body of a loop over instances `x`.
const GRAMMAR: Grammar = &[
    (
        'X',
        &["x", "x", "x", "peer", "next[x]"],
        &["x", "x", "(if $B { $X } else { $X })", "($C.find(# => $B) ?? x)"],
    ),
    (
        'C',
        &["set", "Node", "table.keys()"],
        &["set", "{$X, $X}", "$C.filter(# => # != $X)", "$C.map(# => next[#])"],
    ),
    (
        'I',
        &["n", "0", "1", "weight[x]", "weight[x]", "huge[x]"],
        &[
            "table[$X]",
            "(table.get($X) ?? 0)",
            "$C.size()",
            "$C.sum(# => weight[#])",
            "(6 / $I)",
            "rows[$X].size()",
        ],
    ),
    (
        'B',
        &["flag", "x == peer", "weight[x] > 0"],
        &[
            "$X in $C",
            "$X in table",
            "$I > $I",
            "($X, $X) in pairs",
            "$C.any(# => 2 / weight[#] > $I)",
            "$X < $X",
        ],
    ),
    (
        'S',
        &[
            "n += $I",
            "n -= $I",
            "n = max(n, $I)",
            "n = min($I, n)",
            "n = $I",
            "flag = true",
            "flag = $B",
            "set.add($X)",
            "set.remove($X)",
            "set += $C",
            "set -= {$X}",
            "table[$X] = $I",
            "table[$X] += $I",
            "table.remove($X)",
            "table.clear()",
            "rows[$X].add($X)",
            "rows[$X] = {}",
            "pairs.add(($X, $X))",
            "pairs.remove(($X, $X))",
            "send Loose($I) to $X",
            "send Queued($I) to $X",
            "send Queued($I) to $C",
            "note($X, $I)",
            "require $B",
            "assert $B",
            "peer = $X",
        ],
        &[
            "$S $S",
            "$S $S",
            "if $B { $S }",
            "if $B { $S } else { $S }",
            "if $B { continue } $S",
            "if $B { break } $S",
            "either { $S } or { $S }",
            "choose # in $C rows[x].add(#)",
            "for # in $C { $S pairs.add((#, x)) }",
            "var # = $I # += $I table[x] = #",
        ],
    ),
];

const DECLARATIONS: &str = "
actor Node[3] { on Loose { } on Queued { } }
message Loose(n: Int)
ordered message Queued(n: Int)
var n = 1
var flag = false
var peer: Node? = none
var set: Set<Node> = {}
var table: Map<Node, Int> = {:}
var weight: Map<Node, Int> = {:}
var huge: Map<Node, Int> = {:}
var next: Map<Node, Node> = {:}
var rows: Map<Node, Set<Node>> = {:}
var pairs: Set<(Node, Node)> = {}
fn setUp() {
  let (a, b, c) = (Node[0], Node[1], Node[2])
  peer = b
  set = {a, c}
  table = {a: 1, b: 2}
  weight = {a: 2, b: 0, c: 1}
  huge = {a: -5, b: 9223372036854775807, c: 1}
  next = {a: b, b: a, c: a}
  rows = {a: {b}, b: {}, c: {a, c}}
  pairs = {(a, b), (c, c)}
}";

fn renamed(world: &World, order: [u32; 3]) -> World {
    let rename =
        |instance: Instance| Instance { index: order[instance.index as usize], ..instance };
    let state = world.state.iter().map(|(state, value)| (*state, value.renamed(&rename)));
    let sent = world.sent.iter().map(|(to, message)| (rename(*to), message.clone()));
    World { state: state.collect(), sent: sent.collect(), said: Vec::new() }
}

#[test]
fn proved_loops_do_the_same_under_every_renaming() {
    let mut generator = Generator::new(GRAMMAR);
    let bodies: Vec<_> =
        (0..LOOPS).map(|at| generator.make('S', at as u32 % 4).replace("peer", "peer!")).collect();
    let functions: String = bodies
        .iter()
        .enumerate()
        .map(|(at, body)| format!("fn run{at}() {{ for x in Node {{ {body} }} }}\n"))
        .collect();
    let mut sandbox = Sandbox::new(&format!(
        "{DECLARATIONS}\nactor Hub {{ action go {{ }}
        fn note(y: Node, k: Int) {{ table[y] = k send Queued(k) to y }}\n{functions} }}"
    ));
    sandbox.call("setUp", &[]).unwrap();
    let (start, plain) = (sandbox.host.now.clone(), sandbox.program.clone());
    let queued = plain.spec.cases.iter().position(|case| case.name == "Queued").unwrap();
    let is_loose =
        |message: &Value| !matches!(message, Value::Case(case, _) if case.index() == queued);
    let (mut spec, mut careful) = (plain.spec.clone(), plain.clone());
    careful.check_order(&[NODE]);
    let mut checked = Sandbox::new(DECLARATIONS);
    checked.program = careful;
    let mut compared = 0;
    for (at, body) in bodies.iter().enumerate() {
        let name = format!("run{at}");
        spec.actors[1].steps[0].body = Some(sandbox.find(&name).0);
        if !prove(&spec, &plain.counts, &plain.budgets)[0].is_proved() {
            continue;
        }
        // Renames the start, runs the loop, and renames what comes of it.
        let outcomes = |sandbox: &mut Sandbox, before: [u32; 3], after: [u32; 3]| {
            sandbox.host.now = renamed(&start, before);
            let tidy = |world: World| {
                let mut world = renamed(&world, after);
                // Only the order within each queue is part of a world.
                world
                    .sent
                    .sort_by_key(|(to, message)| (*to, is_loose(message).then(|| message.clone())));
                world
            };
            let worlds = sandbox.worlds(&name).into_iter();
            worlds
                .map(|world| world.map(tidy).map_err(|it| it.kind == FailureKind::OrderMatters))
                .collect::<BTreeSet<_>>()
        };
        let same = [0, 1, 2];
        for order in [[0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
            let expected = outcomes(&mut checked, same, order);
            if !expected.contains(&Err(true)) {
                assert_eq!(outcomes(&mut sandbox, order, same), expected, "{body}");
                compared += 1;
            }
        }
    }
    assert!(compared > LOOPS, "only {compared} runs were compared");
}
