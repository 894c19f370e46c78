//! The formatter: its look, and that it loses nothing.

use feynman::source::FileId;
use feynman::syntax::{MAX_CHAIN, MAX_NESTING, Token, tokenize};

use crate::syntax::{on_large_stack, parse, project_specs};

const FIXTURES: [&str; 2] =
    [include_str!("../format/layout.fey.txt"), include_str!("../format/comments.fey.txt")];

fn format(text: &str) -> String {
    feynman::format::format(FileId(0), text)
        .unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"))
}

/// The project's specs that parse, and the fixtures.
fn samples() -> Vec<String> {
    let specs = project_specs().into_iter().map(|(_, text)| text);
    let sound = specs.filter(|text| parse(text).diagnostics.is_empty());
    FIXTURES.map(str::to_owned).into_iter().chain(sound).collect()
}

fn assert_same(actual: &str, expected: &str) {
    assert!(
        actual == expected,
        "{}",
        similar::TextDiff::from_lines(expected, actual).unified_diff()
    );
}

/// The tree, with no places.
fn tree(text: &str) -> String {
    let shown = format!("{:?}", parse(text).tree);
    shown.split("Span {").map(|part| part.split_once('}').map_or(part, |(_, rest)| rest)).collect()
}

fn comments(text: &str) -> Vec<String> {
    let comments = tokenize(text).into_iter().filter(|token| token.is_comment());
    comments.map(|token| token.text(text).split_whitespace().collect()).collect()
}

/// The text, with `gap` deciding what is between each token and the one before.
fn respace(text: &str, mut gap: impl FnMut(&str, Option<Token>) -> String) -> String {
    let (mut result, mut last) = (String::new(), None::<Token>);
    for token in tokenize(text) {
        let start = last.map_or(0, |last| last.end as usize);
        result += &gap(&text[start..token.start as usize], last);
        result += token.text(text);
        last = Some(token);
    }
    result
}

#[test]
fn layout() {
    insta::assert_snapshot!(format(FIXTURES[0]));
}

#[test]
fn comments_stay_where_they_were_meant() {
    insta::assert_snapshot!(format(FIXTURES[1]));
}

#[test]
fn every_spec_of_the_project_is_formatted() {
    let mut specs = project_specs();
    specs.retain(|(_, text)| parse(text).diagnostics.is_empty() && format(text) != *text);
    let paths: Vec<_> = specs.into_iter().map(|(path, _)| path).collect();
    assert!(paths.is_empty(), "run `feynman fmt` on {paths:#?}");
}

#[test]
fn white_space_makes_no_difference() {
    let mut random = fastrand::Rng::with_seed(1);
    for text in samples() {
        let text = format(&text);
        let has_inner_comments = text
            .lines()
            .any(|line| !line.trim_start().starts_with("//") && !comments(line).is_empty());
        let scattered = respace(&text, |gap, last| match last {
            Some(_) if !gap.contains('\n') && !has_inner_comments => {
                ["  ", "\t", "\n", " \n\t"][random.usize(..4)].to_owned()
            }
            _ => gap.replace(' ', " \t"),
        });
        assert_same(&format(&scattered), &text);
    }
}

#[test]
fn comments_anywhere_are_kept_and_come_to_rest() {
    let mut random = fastrand::Rng::with_seed(2);
    let extras = [
        "\n",
        "\n\n\n",
        " /* a */ ",
        " /* b */\n",
        "\n/* c */ ",
        " // d\n",
        "\n// e\n",
        "\n\n// f\n\n",
        " /* g\n h */ ",
        "\n/// i\n",
        " /* j */ /* k */ // l\n",
    ];
    let samples = samples();
    for round in 0..300 {
        let sample = &samples[if round % 4 == 0 { 0 } else { random.usize(..samples.len()) }];
        let rarity = [2, 10, 50][round % 3];
        let text = respace(sample, |gap, _| match random.usize(..rarity) {
            0 => format!("{gap}{}", extras[random.usize(..extras.len())]),
            _ => gap.to_owned(),
        });
        let formatted = format(&text);
        assert!(tree(&formatted) == tree(&text), "{text}");
        assert_eq!(comments(&formatted), comments(&text), "{text}");
        assert_same(&format(&formatted), &formatted);
        assert!(!formatted.contains(" \n") && !formatted.contains("\n\n\n"), "{formatted}");
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_are_kept() {
    for text in FIXTURES {
        let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(format(&windows(text)), windows(&format(text)));
    }
    assert_eq!(format("zone Z"), "zone Z\n");
    assert_eq!(format("zone  Y\r\r// z\rzone Z"), "zone Y\r\r// z\rzone Z\r");
    assert_eq!(format(" \n\n"), "");
}

#[test]
fn width_is_in_columns_not_bytes() {
    let line = format!("const x = f(\"{}\")\n", "é".repeat(85));
    assert_eq!(format(&line), line);
    assert_eq!(format(&line.replace("f(", "ff(")).lines().count(), 3);
}

#[test]
fn a_syntax_error_is_given_back() {
    let errors = feynman::format::format(FileId(0), "const x =").unwrap_err();
    assert_eq!(errors[0].message, "expected an expression after `=`");
}

#[test]
fn the_check_sees_a_changed_tree_or_comment() {
    let text = "init { f(a); (b).g() } // c";
    assert!(parse(text).is_same_as(text, "init {\n  f(a,);\n  (b).g();\n} // c\n"));
    for other in
        ["init { f(a) (b).g() } // c", "init { f(x); (b).g() } // c", "init { f(a); (b).g() }"]
    {
        assert!(!parse(text).is_same_as(text, other), "{other}");
    }
}

#[test]
fn the_deepest_and_longest_code_is_formatted() {
    on_large_stack(|| {
        for text in [
            format!("final {}x{}", "f(".repeat(MAX_NESTING), ")".repeat(MAX_NESTING)),
            format!("final x{}", " implies x".repeat(MAX_CHAIN)),
            format!("final x{}", ".f(1)".repeat(MAX_CHAIN / 2)),
            format!("final {}x", "not ".repeat(MAX_CHAIN)),
        ] {
            assert_eq!(tree(&format(&text)), tree(&text));
        }
    });
}
