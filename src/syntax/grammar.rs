//! Runs `grammar/fey.pest` on lexemes, and gives what it matched as a flat table of nodes.

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::Pairs;

use super::lexeme::Lexeme;

#[derive(pest_derive::Parser)]
#[grammar = "grammar/fey.pest"]
struct Grammar;

/// A match of a rule. Its descendants follow it in the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Node {
    pub rule: Rule,
    /// The range of its lexemes.
    pub first: u32,
    pub end: u32,
    /// The index of the first node that is not its descendant.
    pub after: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Failure {
    /// The first lexeme that cannot follow those before it; their number, if more is needed.
    At(usize),
    /// The stack ran out at this lexeme.
    TooDeep(usize),
}

/// Lexemes spelled out, with the offset of each and then of the end.
struct Input {
    text: String,
    offsets: Vec<u32>,
}

impl Input {
    fn new<'a>(spellings: impl Iterator<Item = &'a str>) -> Self {
        let count = spellings.size_hint().0;
        let mut text = String::with_capacity(count * 5);
        let mut offsets = Vec::with_capacity(count + 1);
        for spelling in spellings {
            offsets.push(text.len() as u32);
            text.push_str(spelling);
            text.push(' ');
        }
        offsets.push(text.len() as u32);
        Self { text, offsets }
    }

    fn parse(&self, rule: Rule) -> Result<Pairs<'_, Rule>, Failure> {
        Grammar::parse(rule, &self.text).map_err(|error| {
            let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
            let index = self.offsets.partition_point(|&start| start as usize <= offset) - 1;
            match error.variant {
                ErrorVariant::ParsingError { .. } => Failure::At(index),
                ErrorVariant::CustomError { .. } => Failure::TooDeep(index),
            }
        })
    }
}

pub(super) fn check<'a>(rule: Rule, spellings: impl Iterator<Item = &'a str>) -> Option<Failure> {
    Input::new(spellings).parse(rule).err()
}

pub(super) fn parse_file(lexemes: &[Lexeme]) -> Result<Vec<Node>, Failure> {
    let input = Input::new(lexemes.iter().map(|lexeme| lexeme.spelling));
    let (mut nodes, mut open) = (Vec::with_capacity(lexemes.len() * 2), Vec::new());
    let mut index = 0;
    for token in input.parse(Rule::file)?.tokens() {
        let (pest::Token::Start { pos, .. } | pest::Token::End { pos, .. }) = &token;
        while input.offsets.get(index as usize + 1).is_some_and(|&next| next as usize <= pos.pos())
        {
            index += 1;
        }
        if let pest::Token::Start { rule, .. } = token {
            open.push(nodes.len());
            nodes.push(Node { rule, first: index, end: index, after: 0 });
        } else if let Some(node) = open.pop() {
            nodes[node] = Node { end: index, after: nodes.len() as u32, ..nodes[node] };
        }
    }
    Ok(nodes)
}
