//! Seeded random code from a small grammar.

/// Each kind of code has a letter, forms that end there, and forms that go deeper. In a form, `$`
/// and a letter stand for code of that kind, and `#` for a name of the form's own.
pub type Grammar = &'static [(char, &'static [&'static str], &'static [&'static str])];

pub struct Generator {
    grammar: Grammar,
    random: fastrand::Rng,
    names: u32,
}

impl Generator {
    pub fn new(grammar: Grammar) -> Self {
        Generator { grammar, random: fastrand::Rng::with_seed(1), names: 0 }
    }

    pub fn make(&mut self, kind: char, depth: u32) -> String {
        let (_, leaves, forms) = self.grammar.iter().find(|rule| rule.0 == kind).unwrap();
        let form = self.random.choice(if depth == 0 { *leaves } else { *forms }).unwrap();
        self.names += 1;
        let form = form.replace('#', &format!("v{}", self.names));
        let mut pieces = form.split('$');
        let mut code = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let depth = self.random.u32(0..depth.max(1));
            code += &(self.make(piece.chars().next().unwrap(), depth) + &piece[1..]);
        }
        code
    }
}
