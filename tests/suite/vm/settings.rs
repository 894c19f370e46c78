//! Variants, parameters and constants.

use feynman::ir::{ActorId, Settings, StepId};
use feynman::vm::Program;

use super::sandbox::{describe, program, spec};

const SOURCE: &str = "
variants buggy, fixed
enum Mode { Fast, Safe }
const quorum = Node.size() / 2 + 1
param nodes = 3
param strict = false
param mode = Fast
param tries = 1
budget faults = nodes - 2
actor Node[nodes] { action go atMost tries { } }
const summary = \"{variant} {quorum} {strict} {mode}\"
";

fn prepare(
    source: &str,
    variant: Option<&str>,
    values: &[(&str, &str)],
) -> Result<Program, Vec<String>> {
    let values = values.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    let settings = Settings { variant: variant.map(str::to_owned), values };
    Program::new(&spec(source), &settings)
        .map_err(|mistakes| mistakes.iter().map(|mistake| describe(source, mistake)).collect())
}

fn constant(program: &Program, name: &str) -> String {
    let id = program.spec.constants.iter().position(|constant| constant.name == name).unwrap();
    program.spec.show(&program.constants[id])
}

#[test]
fn settings_reach_everything_that_depends_on_them() {
    assert_eq!(constant(&program(SOURCE), "summary"), "buggy 2 false Fast");
    let values =
        [("nodes", "4"), ("nodes", "5"), ("strict", "true"), ("mode", "Safe"), ("tries", "7")];
    let program = prepare(SOURCE, Some("fixed"), &values).unwrap();
    assert_eq!(constant(&program, "summary"), "fixed 3 true Safe");
    assert_eq!((&program.counts[..], &program.budgets[..]), (&[5][..], &[3][..]));
    assert_eq!(program.at_most(ActorId(0), StepId(0)), Some(7));
}

#[test]
fn each_wrong_setting_gets_a_hint() {
    let values = [
        ("nodez", "1"),
        ("size", "1"),
        ("quorum", "1"),
        ("nodes", "many"),
        ("strict", "1"),
        ("mode", "safe"),
        ("faults", "-1"),
    ];
    assert_eq!(
        prepare(SOURCE, Some("fixd"), &values).unwrap_err(),
        [
            "there is no variant `fixd` | did you mean `fixed`?",
            "there is no parameter or budget `nodez` | did you mean `nodes`?",
            "there is no parameter or budget `size` | the parameters and budgets are `nodes`, `strict`, `mode`, `tries`, `faults`",
            "there is no parameter or budget `quorum` | `quorum` is a `const`; declare it with `param` to set it",
            "`nodes` must be set to an Int, not `many`",
            "`strict` must be set to `true` or `false`, not `1`",
            "`mode` must be set to a case of `Mode`, not `safe` | did you mean `Safe`?",
            "`faults` must be set to an Int of 0 or more, not `-1`",
        ]
    );
}

#[test]
fn counts_and_limits_must_be_in_range() {
    assert_eq!(
        prepare(SOURCE, None, &[("nodes", "-1"), ("tries", "-2")]).unwrap_err(),
        [
            "the budget `faults` cannot be negative | `nodes - 2` this is -3",
            "the number of instances of `Node` cannot be negative | `nodes` this is -1",
            "`atMost` cannot be negative | `tries` this is -2",
        ]
    );
    assert!(prepare(SOURCE, None, &[("nodes", "1000")]).is_ok());
    assert_eq!(
        prepare(SOURCE, None, &[("nodes", "1001")]).unwrap_err(),
        ["a spec can have at most 1,000 instances | `nodes` `Node` takes it to 1001"]
    );
}

#[test]
fn an_error_in_a_constant_is_reported_once() {
    let source = "fn half(n: Int): Int = 2 / n
        const follows = first + 1
        const first = half(0)
        actor Node[follows] { }
        const third = Node[0]
        const second = [1][2]";
    assert_eq!(
        prepare(source, None, &[]).unwrap_err(),
        [
            "2 / 0 divides by zero | `2 / n` in working out a constant | `half(0)` from this call of `half`",
            "index 2 is outside a list of 1 | `[1][2]` in working out a constant",
        ]
    );
}

#[test]
fn constants_share_one_allowance_of_work() {
    let many = (0..500).map(|n| format!("const c{n} = xs == xs\n")).collect::<String>();
    let mistakes = prepare(&format!("const xs = 0..1000000\n{many}"), None, &[]).unwrap_err();
    assert!(
        matches!(&mistakes[..], [only] if only.ends_with("the limit is for all constants together"))
    );
}

#[test]
fn a_long_chain_of_constants_needs_no_stack() {
    let chain =
        (0..2000).map(|n| format!("const c{n}: Int = c{} + 1\n", n + 1)).collect::<String>();
    assert_eq!(constant(&program(&format!("{chain}const c2000 = 0")), "c0"), "2000");
}
