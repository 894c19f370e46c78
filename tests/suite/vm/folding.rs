//! Folding drops what is known, and changes no result.

use feynman::ir::{Expr, ExprKind, StmtKind};
use feynman::value::Value;

use super::generator::{Generator, Grammar};
use super::sandbox::{Sandbox, program};

/// The source of each expression that folding leaves in a function's statements.
fn left_of(body: &str) -> Vec<String> {
    let source = format!(
        "variants buggy, fixed var n = 0 var xs = [0]
        fn square(x: Int): Int = x * x
        fn test() {{ {body} }}"
    );
    let program = program(&source);
    let function = program.spec.functions.iter().find(|function| function.name == "test").unwrap();
    let mut left = Vec::new();
    function.walk_statements(&mut |stmt| {
        stmt.for_each_expr(|expr| {
            left.push(match expr.as_value() {
                Some(value) => format!("={}", program.spec.show(value)),
                None => source[expr.span.range()].to_owned(),
            });
        });
    });
    left
}

#[test]
fn closed_expressions_become_values() {
    assert_eq!(left_of("n = (1..=3).map(square).sum(x => x)"), ["=14"]);
    assert_eq!(left_of("let k = 2 n = square(k)"), ["=2", "=4"]);
    assert_eq!(left_of("var k = 2 k += 1 n = square(k)"), ["=2", "=1", "square(k)"]);
    assert_eq!(left_of("n = 1 / 0"), ["1 / 0"]);
}

#[test]
fn branches_that_are_ruled_out_are_dropped() {
    assert_eq!(left_of("if variant == fixed { n = 1 } else if n > 0 { n = 2 }"), ["n > 0", "=2"]);
    assert_eq!(left_of("if variant == buggy or n > 0 { n = 1 } else { n = 2 }"), ["=1"]);
    assert_eq!(left_of("if n > 0 and variant == fixed { n = 1 }"), [""; 0]);
    assert_eq!(left_of("if variant == buggy { return } n = 1"), [""; 0]);
    assert_eq!(left_of("match variant { fixed => { n = 1 } buggy => { n = 2 } }"), ["=2"]);
}

#[test]
fn a_test_that_may_fail_stays() {
    assert_eq!(
        left_of("if xs[n] > 0 and variant == fixed { n = 1 }"),
        ["xs[n] > 0 and variant == fixed"]
    );
}

#[test]
fn a_false_guard_stays_as_a_function() {
    let program =
        program("param enabled = false actor A { var n = 0 action go when enabled and n > 0 { } }");
    let guard = &program.spec.functions[program.spec.actors[0].steps[0].guards[0]];
    let StmtKind::Return(Some(Expr { kind: ExprKind::Value(value), .. })) = &guard.body[0].kind
    else {
        panic!("{guard:?}");
    };
    assert_eq!(*value, Value::Bool(false));
}

/// Code over `k`, which is a constant in one copy and a parameter in the other, and `n`.
const GRAMMAR: Grammar = &[
    (
        'I',
        &["k", "k", "n", "0", "2", "total"],
        &[
            "($I + $I)",
            "($I / $I)",
            "[$I, $I][$I]",
            "bump()",
            "(if $B { $I } else if $B { $I } else { $I })",
            "([$I].drop($I).first() ?? $I)",
            "(match $I { 0 => $I, # => # + $I })",
            "(if let # = {1: $I}.get($I) { # } else { $I })",
            "(0..$I).sum(# => # * k)",
        ],
    ),
    (
        'B',
        &["k == 1", "k == 0", "n > 0", "true", "false"],
        &[
            "($B and $B)",
            "($B or $B)",
            "($B implies $B)",
            "(not $B)",
            "($I < $I)",
            "($I in [k, 2])",
        ],
    ),
    (
        'S',
        &["total += k", "total = total + 1", "log = log + [k]"],
        &[
            "$S $S",
            "if $B { $S } else if $B { $S } else { $S }",
            "if $B { return $I }",
            "let # = $I total = total * 3 + #",
            "for # in 0..$I { $S if $B { break } }",
            "total = total + $I",
            "log += [$I]",
            "assert $B",
            "match (k, $I) { (0, _) => { $S } (_, #) => { total += # } }",
        ],
    ),
];

#[test]
fn random_code_does_the_same_folded_and_not() {
    let mut generator = Generator::new(GRAMMAR);
    let bodies: Vec<String> = (0..300).map(|_| generator.make('S', 6)).collect();
    let mut source = "const k = 1 var total = 0 var log: List<Int> = []
        fn bump(): Int { total += 1 return total }\n"
        .to_owned();
    for (at, body) in bodies.iter().enumerate() {
        source += &format!("fn folded{at}(n: Int): Int {{ {body} return 0 }}\n");
        source += &format!("fn open{at}(n: Int, k: Int): Int {{ {body} return 0 }}\n");
    }
    let mut sandbox = Sandbox::new(&source);
    let start = sandbox.host.now.clone();
    let mut run = |name: String, arguments: &[Value]| {
        sandbox.host.now = start.clone();
        (sandbox.show(&name, arguments), sandbox.host.now.state.clone())
    };
    for (at, body) in bodies.iter().enumerate() {
        for n in [0, 1].map(Value::Int) {
            let folded = run(format!("folded{at}"), std::slice::from_ref(&n));
            assert_eq!(folded, run(format!("open{at}"), &[n, Value::Int(1)]), "{body}");
        }
    }
}
