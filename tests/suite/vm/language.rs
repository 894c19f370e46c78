//! Expressions and statements give what the language says, folded or not.

use feynman::value::Value;

use super::sandbox::{Sandbox, run};

const DECLARATIONS: &str = r#"
enum Op { Get, Put(value: Int) }
record Entry(term: Int, tags: List<Int>)
actor Node[3] { }
actor Head { }
fn twice<T>(x: T, f: fn(T): T): T = f(f(x))
fn pick(a: Int, b: Int): Int = a * 10 + b
fn fibonacci(n: Int): Int = if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
"#;

/// Each expression with its value, where `one` is 1.
const EXPRESSIONS: &[(&str, &str)] = &[
    ("(-7 / (2 * one), 7 / (-2 * one), -one % 3, one % -3, 6 / (-3 * one))", "(-4, -4, 2, -2, -2)"),
    ("(-9223372036854775807 - one) % -1", "0"),
    (
        "(one < 2, 2 <= one, one >= 1, 1 > one, 0 < [one][0], 2 <= [one][0])",
        "(true, false, true, false, true, false)",
    ),
    (
        "(one == 1 implies one == 2, one == 2 implies one / 0 == 1, not one != 1)",
        "(false, true, true)",
    ),
    ("(one == 2 and one / 0 == 1, one == 1 or one / 0 == 1)", "(false, true)"),
    ("([one].drop(1).first() ?? 7, [one].last() ?? one / 0)", "(7, 1)"),
    (
        "(one..4, one..=1, 3..one, one in 0..2, one not in [5, 1, 3])",
        "([1, 2, 3], [1], [], true, false)",
    ),
    ("({3, one} + {2, 3}, {3, one, 2} - {2, 9}, [one] + [0])", "({1, 2, 3}, {1, 3}, [1, 0])"),
    (
        "({one, 2}.intersect({2, 3}), {one}.subsetOf({1, 2}), {one, 3}.subsetOf({1}))",
        "({2}, true, false)",
    ),
    ("{one, 2, 3}.subsets()", "{{}, {1}, {1, 2}, {1, 2, 3}, {1, 3}, {2}, {2, 3}, {3}}"),
    ("({one} - {1}).subsets()", "{{}}"),
    ("{2: 0, one: 5, 1: 6}", "{1: 6, 2: 0}"),
    (
        "({one: 5, 2: 4}.keys(), {one: 5, 2: 4}.values(), {one: 5}.entries())",
        "({1, 2}, {4, 5}, {(1, 5)})",
    ),
    (
        "({one: 5}.get(1), {one: 5}.get(5), 5 in {one: 5}, {one: 5, 2: 6}.size())",
        "(5, none, false, 2)",
    ),
    ("{one: [5], 2: [6, 7]}.mapValues(xs => xs.size())", "{1: 1, 2: 2}"),
    ("[3, one, 3].toMap(x => [x])", "{1: [1], 3: [3]}"),
    (
        "([3, one, 3].toSet(), [3, one, 3].toBag(), [3, one, 2].sorted(), [3, one].reversed())",
        "({1, 3}, {1, 3, 3}, [1, 2, 3], [1, 3])",
    ),
    (
        "([one, 2].take(-1), [one, 2].take(1), [one, 2].drop(9), [one, 2].indices())",
        "([], [1], [], [0, 1])",
    ),
    (
        "([3, one, 2].min(), [3, one, 2].max(), {3, one}.max(), (0..one - 1).min())",
        "(1, 3, 3, none)",
    ),
    (
        "([(2, 0), (one, 7), (1, 3)].minBy((a, _) => a), [(2, 0), (one, 7), (2, 3)].maxBy(p => p.0))",
        "((1, 7), (2, 0))",
    ),
    (
        "((one..5).find(x => x % 2 == 0), (one..5).count(x => x > 1), (one..5).sum(x => x))",
        "(2, 3, 10)",
    ),
    (
        "([one, 0].any(x => 1 / x == 1), [one, 0].all(x => 1 / x == 0), [one, 0].find(x => 1 / x == 1))",
        "(true, false, 1)",
    ),
    (
        "({one, 2}.flatMap(x => {x, 2}), [one, 2].toBag().flatMap(x => [x, 2].toBag()))",
        "({1, 2}, {1, 2, 2, 2})",
    ),
    (
        "([[one], [2, 3]].filter(xs => xs.size() > 1), {one, 2, 3}.map(x => -x % 2))",
        "([[2, 3]], {0, 1})",
    ),
    ("(one..4).fold([0], (soFar, x) => soFar + [soFar.size() * x])", "[0, 1, 4, 9]"),
    ("(one..4).fold((0, 1), ((a, b), x) => (b + x, a))", "(5, 2)"),
    ("[9223372036854775807, one, -2].sum(x => x)", "9223372036854775806"),
    (
        "(min(one, 2), max([one], [0, 5]), abs(-one), max([one].drop(1).first(), 0))",
        "(1, [1], 1, 0)",
    ),
    ("match Put(one) { Get => 0, Put(0) => -1, Put(v) => v + 1 }", "2"),
    (
        "if let (Put(v), 2) = (Put(one), 3) { v } else if let w = [one].first() { -w } else { 0 }",
        "-1",
    ),
    (
        "(Put(one) is Put, Put(one) is Put(2), [Get].take(one - 1).first() is Get)",
        "(true, false, false)",
    ),
    ("Entry(tags: [one], term: 2).with(tags: [], term: one)", "Entry(1, [])"),
    ("(pick(b: one, a: 2), fibonacci(10 * one))", "(21, 55)"),
    ("twice(one, x => twice(x, y => y * 3 + x + one))", "225"),
    ("[[one], [2]].map(xs => twice([0], ys => xs + ys))", "[[1, 1, 0], [2, 2, 0]]"),
    (
        "(Node[one].next(), Node[one - 1].prev(), Node[one].index(), Head)",
        "(Node[2], Node[2], 1, Head)",
    ),
];

#[test]
fn expressions_give_the_same_values_folded_and_not() {
    let functions = EXPRESSIONS.iter().enumerate().map(|(n, (expression, _))| {
        let body = format!("{{ let value = {expression} return \"{{value}}\" }}");
        format!("fn open{n}(one: Int): String {body}\nfn folded{n}(): String {body}\n")
    });
    let mut sandbox =
        Sandbox::new(&format!("{DECLARATIONS}const one = 1\n{}", functions.collect::<String>()));
    for (n, (expression, value)) in EXPRESSIONS.iter().enumerate() {
        assert_eq!(sandbox.show(&format!("open{n}"), &[Value::Int(1)]), *value, "{expression}");
        assert_eq!(sandbox.show(&format!("folded{n}"), &[]), *value, "{expression}, folded");
    }
}

#[test]
fn changes_in_place_leave_copies_alone() {
    let body = r#"
        var table = {one: [Entry(1, [2])]}
        let copy = table
        table[1][0].tags.push(3)
        table[1][0].term -= 5
        table[0] = table[1] + table[1]
        table[0].removeAt(1)
        table[1].clear()
        table.remove(7)
        assert table == {0: [Entry(-4, [2, 3])], 1: []} and copy == {1: [Entry(1, [2])]}

        var xs = [one]
        xs += xs
        xs = xs + [xs.size()]
        for x in xs { xs.push(x) }
        assert xs == [1, 1, 2, 1, 1, 2]

        var pile = xs.toBag()
        pile.add(2)
        pile.remove(1)
        assert pile.toList() == [1, 1, 1, 2, 2, 2]

        var set = {one}
        set += {3, 1}
        set -= {1}
        set += (5..12).toSet()
        set -= (0..11).toSet()
        assert set == {11}

        var text = "a"
        let before = text
        text += "{one}"
        assert text == "a1" and before == "a"

        var pair: (Int, Int)? = (one, 2)
        pair!.1 += 1
        pair = (pair!.1, pair!.0)
        assert pair == (3, 1)

        var entry = Entry(one, [5])
        entry = entry.with(term: entry.tags[0], tags: [entry.term])
        assert entry == Entry(5, [1])
    "#;
    assert_eq!(run(DECLARATIONS, body), "ok");
}

#[test]
fn loops_break_continue_and_walk_maps() {
    let body = r#"
        var seen: List<Int> = []
        for i in one..10 {
          if i % 2 == 0 { continue }
          for j in 0..i { if j == 2 { break } seen.push(j) }
          if i == 5 { break }
        }
        for (key, values) in {one: [7], 2: [8]} { seen += [key] + values }
        for entry in {one: 9} { seen.push(entry.1) }
        var n = 0
        while n < 9 { n += one if n < 8 { continue } seen.push(-n) }
        for i in 9223372036854775806 + one..=9223372036854775807 { seen.push(i % 10) }
        return "{seen}"
    "#;
    assert_eq!(
        run("", &format!("if one == 1 {{ {body} }}")),
        "[0, 0, 1, 0, 1, 1, 7, 2, 8, 9, -8, -9, 7]"
    );
}

#[test]
fn operands_are_evaluated_left_to_right() {
    let declarations = "var n = 0 var xs = [10, 20, 30]
        fn bump(): Int { n += 1 xs[1] += 1 return n }";
    let body = "assert n + bump() == 1 and bump() + n == 4
        n = 0 assert xs[bump()] == 22 and n < bump()
        n = 0 n = n + bump() assert n == 1
        n = 0 n += bump() assert n == 2
        n = 0 xs[n] = bump() assert xs[0] == 1";
    assert_eq!(run(declarations, body), "ok");
}

#[test]
fn the_host_is_told_when_only_one_entry_matters() {
    let mut sandbox = Sandbox::new(
        "var xs = [[1], [2]] var m = {5: 6}
        fn keyed(one: Int): Bool { xs[one].push(0) m[7] = 0 return xs[0][0] == m.get(5) or 4 in m }
        fn whole(one: Int): Bool { xs.push([]) return [one] in xs and m.size() > 0 }",
    );
    sandbox.call("keyed", &[Value::Int(1)]).unwrap();
    assert_eq!(sandbox.host.keys, [1, 7, 5, 0, 4].map(|key| Some(Value::Int(key))));
    sandbox.host.keys.clear();
    sandbox.call("whole", &[Value::Int(1)]).unwrap();
    assert_eq!(sandbox.host.keys, [None, None, None]);
}

#[test]
fn source_text_gives_the_value_back() {
    let declarations = "enum A { Same, Only(n: Int) } enum B { Same } actor Node[2] { }
        type All = (A, A, String, Bag<Int>, Map<Int, Node>, Map<Int, Int>, Int?, Int)";
    let value_of = |text: &str| {
        let mut sandbox = Sandbox::new(&format!("{declarations} fn value(): All = {text}"));
        let value = sandbox.call("value", &[]).unwrap();
        (sandbox.program.spec.show_source(&value), value)
    };
    let (text, value) = value_of(
        r#"(A.Same, Only(-1), "é\"\{\}\\\n", [2, 1, 2].toBag(), {1: Node[1]}, {:}, none, -9223372036854775807 - 1)"#,
    );
    assert_eq!(value_of(&text).1, value);
}
