//! Makes a spec that shows a fault smaller, by deleting lines.

/// Deletes lines, blocks and the braces around blocks, for as long as `is_faulty` stays true.
pub fn shrink(text: &str, is_faulty: impl Fn(&str) -> bool) -> String {
    let mut lines = Vec::from_iter(text.lines());
    loop {
        let before = lines.len();
        for first in (0..before).rev() {
            let last = end_of_block(&lines, first);
            let (above, below) = (&lines[..first], &lines[last + 1..]);
            let inside = lines.get(first + 1..last).filter(|inside| !inside.is_empty());
            let tries = [Some(&[][..]), inside].into_iter().flatten();
            let tries = Vec::from_iter(tries.map(|kept| [above, kept, below].concat()));
            if let Some(smaller) = tries.into_iter().find(|lines| is_faulty(&lines.join("\n"))) {
                lines = smaller;
            }
        }
        if lines.len() == before {
            return lines.join("\n");
        }
    }
}

fn end_of_block(lines: &[&str], first: usize) -> usize {
    let mut depth = 0;
    let closes = |line: &&str| {
        depth += line.matches('{').count() as isize - line.matches('}').count() as isize;
        depth <= 0
    };
    first + lines[first..].iter().position(closes).unwrap_or(0)
}
