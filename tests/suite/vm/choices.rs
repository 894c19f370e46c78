//! Outcomes come in the language's order, each from a clean world.

use super::sandbox::Sandbox;

fn outcomes(body: &str) -> Vec<String> {
    let source = format!(
        "message M(n: Int)
        var log: List<Int> = []
        actor Node[3] {{
          fn some(limit: Int): Int {{ var tens = 10 choose x in 0..limit tens += 10 return tens + x }}
          fn test() {{ {body} }}
          on M {{ }}
        }}"
    );
    Sandbox::new(&source).outcomes("test")
}

#[test]
fn choices_nest_in_order() {
    let body =
        "choose x in {2, 1} log.push(x) either { log.push(0) } or { } or { send M(x) to others }";
    let expected = ["[1, 0]", "[1]", "[1] M(1)>1 M(1)>2", "[2, 0]", "[2]", "[2] M(2)>1 M(2)>2"];
    assert_eq!(outcomes(body), expected);
}

#[test]
fn a_choice_inside_a_call_resumes_its_callers() {
    assert_eq!(
        outcomes("var mine = [0] for i in 1..=2 { mine.push(i * 100 + some(3 - i)) } log = mine"),
        ["[0, 120, 220]", "[0, 121, 220]"]
    );
}

#[test]
fn ruled_out_outcomes_are_skipped_and_errors_end_only_their_own() {
    assert_eq!(
        outcomes("choose x in [3, 0, 2, 1, 3] where x != 2 log.push(6 / x) require x != 1"),
        ["[2]", "`6 / x`: 6 / 0 divides by zero", "[2]"]
    );
    assert!(outcomes("choose x in log").is_empty());
}

#[test]
fn a_map_offers_pairs() {
    assert_eq!(outcomes("choose (k, v) in {2: 20, 1: 10} log = [k, v]"), ["[1, 10]", "[2, 20]"]);
}

#[test]
fn running_out_of_fuel_is_the_last_outcome() {
    let outcomes = outcomes("choose x in 0..5 for i in 0..400000 { } log.push(x)");
    let last = "`0..400000`: this ran past 1,000,000 loop turns, calls and choices";
    assert_eq!(outcomes, ["[0]", "[1]", last]);
}
