//! Each limit is exact, and is met before time, memory or the stack runs out.

use super::sandbox::run;

const DECLARATIONS: &str = "
enum Tree { Leaf, Fork(left: Tree, right: Tree), Many(all: List<Tree>) }
fn dive(n: Int): Int = if n == 1 { 1 } else { dive(n - 1) + 1 }
fn doubled(n: Int, f: fn(Int): Int): Int = if n == 0 { f(0) } else { doubled(n - 1, x => f(f(x))) }
";

#[track_caller]
fn fails(body: &str, words: &str) {
    let result = run(DECLARATIONS, body);
    assert!(result.ends_with(words), "{body} gave {result}");
}

#[track_caller]
fn passes(body: &str) {
    assert_eq!(run(DECLARATIONS, body), "ok");
}

#[test]
fn fuel_counts_loop_turns_and_calls_but_not_lambdas() {
    passes("for i in 0..999999 * one { } assert dive(one) == 1");
    fails(
        "for i in 0..1000000 * one { } assert dive(one) == 1",
        "1,000,000 loop turns, calls and choices",
    );
    fails("while one == 1 { }", "1,000,000 loop turns, calls and choices");
    passes("assert (0..1100 * one).all(a => (0..1000).all(b => a + b >= 0))");
}

#[test]
fn calls_nest_a_thousand_deep() {
    passes("assert dive(1000 * one) == 1000");
    fails("assert dive(1001 * one) == 1001", "past 1,000 nested calls");
}

#[test]
fn collections_are_refused_before_they_are_made() {
    passes("assert (0..1000000 * one).size() == 1000000");
    for body in [
        "let xs = 0..4000000000000",
        "let xs = -9223372036854775807..=9223372036854775807",
        "for i in 0..=1000000 { break }",
        "let all = (0..60).toSet().subsets()",
        "var xs = [one] while true { xs = xs + xs }",
        "var xs = [one] while true { xs = [0] + xs + xs }",
        "var xs = 0..1000000 xs.push(1)",
        "let xs = 0..2000 * one let ys = xs.flatMap(x => xs)",
    ] {
        fails(body, "over 1,000,000 elements");
    }
}

#[test]
fn strings_are_bounded() {
    fails("var s = \"ab\" while true { s += s }", "over 1,000,000 bytes long");
    fails("var s = \"ab\" while true { s = \"{s}{s}\" }", "over 1,000,000 bytes long");
}

#[test]
fn sharing_does_not_hide_a_huge_value() {
    fails("var t = Leaf while true { t = Fork(t, t) }", "over 10,000,000 parts in all");
    fails(
        "let xs = 0..10000 * one var all = [xs] while true { all.push(xs) }",
        "over 10,000,000 parts in all",
    );
    passes(
        "let xs = 0..10000 * one var all = [xs] for i in 0..5000 { all.push(xs) all.removeAt(0) }",
    );
}

#[test]
fn values_nest_a_thousand_deep() {
    passes(
        "var t = Leaf for i in 1..1000 { t = Fork(Leaf, t) } assert t > Leaf and \"{t}\" != \"\"",
    );
    fails("var t = Leaf for i in 0..1000 { t = Fork(Leaf, t) }", "nested over 1,000 deep");
    passes("var all = [Leaf] for i in 0..2000 { all = [Many(all)] all[0] = Leaf }");
}

#[test]
fn work_on_elements_is_bounded() {
    let words = "past 100,000,000 operations on elements";
    fails(
        "let xs = 0..100000 * one let n = xs.count(x => xs.take(x).isEmpty() or xs == xs)",
        words,
    );
    fails(
        "let xs = [0..1000000 * one] let n = doubled(60, x => if xs == xs { x } else { 0 })",
        words,
    );
}

#[test]
fn growing_a_collection_in_place_is_not_quadratic() {
    passes(
        "var xs: List<Int> = [] var set: Set<Int> = {} var m: Map<Int, List<Int>> = {0: []}
        for i in 0..30000 { xs = xs + [xs.size()] set += {i} m[0].push(m[0].size()) m[i + 1] = [] }
        assert xs.fold([0], (soFar, x) => soFar + [x]).size() == 30001",
    );
}
