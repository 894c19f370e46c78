//! One thread's share of the search: it expands worlds, judges them, and notes what it sees.

use super::Setback;
use super::agenda::Sheet;
use super::expand::{BATCH, Batch, Expander, Flags, Loss, Lost};
use super::judge::{Answer, Judge};
use super::masking::Evidence;
use super::notes::{Event, Notes, Rank, Sighting};
use super::store::Recent;
use super::walker::{Setting, Walker, spent_in};
use crate::model::Limits;

#[repr(align(128))]
pub struct Scout<'s> {
    pub walker: Walker<'s>,
    pub log: Log<'s>,
    /// In the current round.
    pub transitions: u64,
    pub world: Examiner<'s>,
    rest: Examiner<'s>,
    step: Examiner<'s>,
    finals: Judge<'s>,
    /// Expands as if every `atMost` and `spend` were deleted.
    lifted: Expander<'s>,
    lifted_batch: Batch,
    evidence: Evidence,
    recent: Recent,
    /// The worlds that may be stuck: their numbers, keys and rows, and what `final` says of them.
    halted: (Vec<(u32, Answer)>, Vec<u64>, Vec<u32>),

    words: [Vec<u64>; 2],
}

/// Takes notes at the current depth.
pub struct Log<'s> {
    setting: Setting<'s>,
    pub notes: Notes,
    pub depth: usize,
}

/// A judge, with what its answers mean.
pub struct Examiner<'s> {
    pub judge: Judge<'s>,
    sheet: &'s Sheet,
    /// By verdict: whether it can add nothing more to the notes.
    stale: Vec<bool>,
}

impl<'s> Scout<'s> {
    pub fn new(setting: Setting<'s>) -> Self {
        let agenda = setting.agenda;
        let examiner = |sheet: &'s Sheet| Examiner {
            judge: setting.judge(&sheet.questions),
            sheet,
            stale: Vec::new(),
        };
        Scout {
            walker: Walker::new(setting),
            log: Log { setting, notes: Notes::default(), depth: 0 },
            transitions: 0,
            world: examiner(&agenda.world),
            rest: examiner(&agenda.rest),
            step: examiner(&agenda.step),
            finals: setting.judge(&agenda.finals.questions),
            lifted: Expander::new(setting.space, Limits::Lifted),
            lifted_batch: Batch::default(),
            evidence: Evidence::new(setting.space.model),
            recent: Recent::default(),
            halted: Default::default(),

            words: Default::default(),
        }
    }

    pub fn begin_round(&mut self, depth: usize, allowance: usize) {
        self.walker.refresh(allowance);
        self.lifted.allowance = self.walker.expander.allowance / 2;
        self.log.depth = depth;
        self.transitions = 0;
    }

    /// For when a round is done again. The keys that it passed on were not stored after all, and it
    /// may now be given earlier worlds than those that it has seen.
    pub fn forget_round(&mut self) {
        self.recent = Recent::default();
        for examiner in [&mut self.world, &mut self.rest, &mut self.step] {
            examiner.stale.clear();
        }
    }

    /// Judges and expands the worlds from number `first`, and appends the keys that may be new.
    pub fn explore(
        &mut self,
        keys: &[u64],
        first: usize,
        found: &mut Vec<u64>,
    ) -> Result<(), Setback> {
        let (setting, words) = (self.walker.setting, self.walker.packer.words());
        let size = setting.batch_size();
        for (keys, first) in keys.chunks(size * words).zip((first..).step_by(size)) {
            self.walker.expand(keys)?;
            self.judge_worlds(first)?;
            self.note_losses(first);
            if !self.rest.judge.is_idle() {
                self.judge_rest(first)?;
            }
            if setting.options.stuck {
                self.find_stuck(keys, first)?;
            }
            if !self.step.judge.is_idle() {
                self.judge_steps(first)?;
            }
            self.transitions += self.walker.batch.len() as u64;
            self.walker.represent()?;
            let mut length = self.walker.batch.keys().len();
            if !setting.options.engine.no_caches {
                length = self.recent.filter(self.walker.batch.keys_mut(), words);
            }
            found.extend_from_slice(&self.walker.batch.keys()[..length]);
        }
        Ok(())
    }

    /// Judges worlds that will never be expanded.
    pub fn judge_only(&mut self, keys: &[u64], first: usize) -> Result<(), Setback> {
        self.walker.setting.space.brake.check()?;
        self.walker.packer.format.unpack(keys, &mut self.walker.rows);
        self.judge_worlds(first)
    }

    fn judge_worlds(&mut self, first: usize) -> Result<(), Setback> {
        let (rows, words) = (&self.walker.rows, &mut self.words[0]);
        if !self.world.judge.is_idle() {
            self.world.judge.pack(rows, words)?;
            for (at, (word, row)) in
                words.iter().zip(rows.chunks_exact(self.walker.slots())).enumerate()
            {
                self.world.examine(*word, &mut self.log, first + at, row)?;
            }
        }
        Ok(())
    }

    fn judge_rest(&mut self, first: usize) -> Result<(), Setback> {
        for (at, _) in
            self.walker.batch.flags().iter().enumerate().filter(|(_, f)| !f.has(Flags::FAIR))
        {
            let row = self.walker.row(at);
            self.rest.judge.pack(row, &mut self.words[0])?;
            self.rest.examine(self.words[0][0], &mut self.log, first + at, row)?;
            self.log.note(Event::Rests, first + at, 0, row, 0);
        }
        Ok(())
    }

    fn judge_steps(&mut self, first: usize) -> Result<(), Setback> {
        let (walker, [before, after]) = (&self.walker, &mut self.words);
        self.step.judge.pack(&walker.rows, before)?;
        self.step.judge.pack_keys(&walker.packer.format, walker.batch.keys(), after)?;
        for (successor, (after, tag)) in after.iter().zip(walker.batch.tags()).enumerate() {
            let (at, row) = (tag.parent(), || walker.row_of(walker.batch.key(successor)));
            let verdict =
                self.step.judge.of_step((*after, before[at]), || (row(), walker.row(at)))?;
            if self.step.is_news(verdict) {
                self.step.take_notes(verdict, &mut self.log, first + at, 1, &row());
            }
        }
        Ok(())
    }

    fn note_losses(&mut self, first: usize) {
        let space = self.walker.setting.space;
        for &Lost { world, label, loss } in &self.walker.batch.lost {
            let event = match loss {
                Loss::Fails => Event::StepFails,
                Loss::BoundFails => Event::BoundFails,
                Loss::LeavesBound => Event::LeavesBound,
            };
            if self.log.wants(event, first + world, 1) {
                let spends =
                    label.taken(space).declared(space.model.spec()).map(|s| s.spends.len());
                self.log.note(event, first + world, 1, self.walker.row(world), spends.unwrap_or(0));
            }
        }
    }

    fn find_stuck(&mut self, keys: &[u64], first: usize) -> Result<(), Setback> {
        let (walker, (worlds, halted_keys, rows)) = (&mut self.walker, &mut self.halted);
        let words = walker.packer.words();
        worlds.clear();
        halted_keys.clear();
        rows.clear();
        for (at, _) in
            walker.batch.flags().iter().enumerate().filter(|(_, f)| !f.has(Flags::PROGRESS))
        {
            self.finals.pack(walker.row(at), &mut self.words[0])?;
            let verdict = self.finals.of_world(self.words[0][0], || walker.row(at))? as usize;
            let decisive = self.finals.verdicts[verdict].iter().find(|a| **a != Answer::False);
            if decisive != Some(&Answer::True) {
                worlds.push(((first + at) as u32, decisive.copied().unwrap_or(Answer::False)));
                halted_keys.extend_from_slice(&keys[at * words..][..words]);
                rows.extend_from_slice(walker.row(at));
            }
        }
        if worlds.is_empty() {
            return Ok(());
        }
        self.lifted.expand(halted_keys, rows, &mut walker.packer, &mut self.lifted_batch, false)?;
        let lifted = self.lifted_batch.flags().iter().zip(rows.chunks_exact(walker.slots()));
        for (&(world, answer), (flags, row)) in worlds.iter().zip(lifted) {
            let event = match (flags.has(Flags::PROGRESS), answer) {
                (false, Answer::Fails) => Some(Event::FinalFails),
                (false, _) => Some(Event::Stuck),
                (true, Answer::False) if self.log.wants(Event::Masked, world as usize, 0) => {
                    self.evidence.of_fault(walker.setting.space, row)
                }
                (true, _) => None,
            };
            event.inspect(|event| self.log.note(*event, world as usize, 0, row, 0));
        }
        Ok(())
    }
}

impl Log<'_> {
    /// Whether seeing the event in this world or a later one, after this many more steps, could
    /// improve the notes. A scout meets batches in ascending order, but not the worlds within one.
    fn wants(&self, event: Event, world: usize, steps: usize) -> bool {
        let rank = Rank::new(self.depth + steps, 0, self.setting.options.fewest_faults);
        let best = Sighting { rank, world: world.saturating_sub(BATCH) as u32 };
        self.notes.get(event).is_none_or(|seen| event.has_trace() && best < seen)
    }

    /// `row` tells what has been spent, but for `spends` more.
    fn note(&mut self, event: Event, world: usize, steps: usize, row: &[u32], spends: usize) {
        if self.wants(event, world, steps) {
            let spent = spent_in(self.setting.space, row) + spends as u64;
            let rank = Rank::new(self.depth + steps, spent, self.setting.options.fewest_faults);
            self.notes.add(event, Sighting { rank, world: world as u32 });
        }
    }
}

impl Examiner<'_> {
    #[inline]
    fn is_news(&self, verdict: u32) -> bool {
        self.stale.get(verdict as usize) != Some(&true)
    }

    /// Judges a world, given its packed views.
    #[inline(always)]
    fn examine(
        &mut self,
        word: u64,
        log: &mut Log,
        world: usize,
        row: &[u32],
    ) -> Result<(), Setback> {
        let verdict = self.judge.of_world(word, || row)?;
        if self.is_news(verdict) {
            self.take_notes(verdict, log, world, 0, row);
        }
        Ok(())
    }

    #[inline(never)]
    fn take_notes(&mut self, verdict: u32, log: &mut Log, world: usize, steps: usize, row: &[u32]) {
        let verdict = verdict as usize;
        let mut wanted = false;
        for event in self.sheet.events(&self.judge.verdicts[verdict]) {
            log.note(event, world, steps, row, 0);
            wanted |= log.wants(event, world, steps);
        }
        self.stale.resize(self.judge.verdicts.len(), false);
        self.stale[verdict] = !wanted;
    }
}
