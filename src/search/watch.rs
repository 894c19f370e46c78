//! Time, memory and interrupts. A thread watches them, and the search looks at one flag.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

use super::{Options, Progress, Setback, Stop};

const TICK: Duration = Duration::from_millis(10);
const TICKS_PER_PROGRESS: u32 = 10;

/// Smaller allocations are left for the next tick to notice.
const LARGE_ALLOCATION: usize = 1 << 20;

/// A process that held more than this before the search, such as an editor's server, is not
/// charged for the excess.
const OWN_BASELINE: u64 = 16 << 20;

pub struct Brake {
    pulled: AtomicBool,
    state: Mutex<State>,
    started: Instant,
    pub states: AtomicU64,
    pub expanded: AtomicU64,
    pub depth: AtomicU64,
    /// Memory that will be needed once the worlds are explored, in bytes.
    pub reserved: AtomicU64,
    /// In bytes; `u64::MAX` until it is known.
    pub memory_limit: AtomicU64,
}

struct State {
    reason: Option<Stop>,
    phase: Phase,
    meter: Option<Meter>,
}

#[derive(Clone, Copy)]
enum Phase {
    Searching,
    /// A limit was met, and what was explored is judged until this moment.
    WindingUp(Instant, Stop),
    Released,
}

impl Brake {
    /// Runs `work` under the limits of `options`.
    pub fn watch<R>(options: &Options, work: impl FnOnce(&Brake) -> R) -> R {
        let meter = options.memory_limit.map(|_| Meter::new());
        let brake = Brake {
            pulled: AtomicBool::new(false),
            state: Mutex::new(State { reason: None, phase: Phase::Searching, meter }),
            started: Instant::now(),
            states: AtomicU64::new(0),
            expanded: AtomicU64::new(0),
            depth: AtomicU64::new(0),
            reserved: AtomicU64::new(0),
            memory_limit: AtomicU64::new(options.memory_limit.unwrap_or(u64::MAX)),
        };
        if options.interrupt.load(Relaxed) {
            brake.pull(&mut brake.state(), Stop::Interrupt);
        }
        std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel::<()>();
            let brake = &brake;
            scope.spawn(move || {
                let ticking = |_: &u32| ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout);
                (1..).take_while(ticking).for_each(|tick| brake.tick(options, tick));
            });
            work(brake)
        })
    }

    #[inline]
    pub fn check(&self) -> Result<(), Setback> {
        if self.pulled.load(Relaxed) { self.setback() } else { Ok(()) }
    }

    /// The limit that was met, if one was.
    #[inline]
    pub fn stop(&self) -> Option<Stop> {
        self.pulled.load(Relaxed).then(|| self.state().reason).flatten()
    }

    /// Stops the search, unless it may take this much more memory.
    pub fn afford(&self, bytes: usize) -> Result<(), Setback> {
        if bytes >= LARGE_ALLOCATION {
            let mut state = self.state();
            let wanted = self.measure(&mut state) + self.reserved.load(Relaxed) + bytes as u64;
            if wanted > self.memory_limit.load(Relaxed) && !matches!(state.phase, Phase::Released) {
                self.pull(&mut state, Stop::Memory(self.memory_limit.load(Relaxed)));
            }
        }
        self.check()
    }

    /// The system's refusal to give memory is a limit like any other.
    pub fn allocated<T>(&self, result: io::Result<T>) -> Result<T, Setback> {
        result.map_err(|_| self.out_of_memory())
    }

    pub fn out_of_memory(&self) -> Setback {
        Setback::Stopped(Stop::Memory(self.measure(&mut self.state())))
    }

    /// After the search. If a limit was met, gives a short while to judge what was explored.
    pub fn wind_up(&self) {
        self.reserved.store(0, Relaxed);
        let mut state = self.state();
        if let Some(reason) = state.reason.take() {
            let grace = (self.started.elapsed() / 4).max(Duration::from_millis(500));
            state.phase = Phase::WindingUp(Instant::now() + grace, reason);
            self.pulled.store(false, Relaxed);
        }
    }

    /// Ends all limits, for work that must be finished once begun, or restores them.
    pub fn without_limits<R>(&self, work: impl FnOnce() -> R) -> R {
        let former = std::mem::replace(&mut self.state().phase, Phase::Released);
        let pulled = self.pulled.swap(false, Relaxed);
        let result = work();
        self.pulled.store(pulled, Relaxed);
        self.state().phase = former;
        result
    }

    fn tick(&self, options: &Options, tick: u32) {
        let mut state = self.state();
        let (memory, limit) = (self.measure(&mut state), self.memory_limit.load(Relaxed));
        let elapsed = self.started.elapsed();
        let reason = match state.phase {
            Phase::Searching if options.interrupt.load(Relaxed) => Some(Stop::Interrupt),
            Phase::Searching if options.time_limit.is_some_and(|l| elapsed >= l) => {
                Some(Stop::Time)
            }
            Phase::Searching if memory + self.reserved.load(Relaxed) > limit => {
                Some(Stop::Memory(limit))
            }
            Phase::WindingUp(end, reason) => (Instant::now() > end
                || memory > limit.saturating_add(limit / 25))
            .then_some(reason),
            _ => None,
        };
        reason.inspect(|reason| self.pull(&mut state, *reason));
        drop(state);
        if let Some(report) =
            options.progress.as_ref().filter(|_| tick.is_multiple_of(TICKS_PER_PROGRESS))
        {
            let (states, depth) = (self.states.load(Relaxed), self.depth.load(Relaxed));
            let queue = states.saturating_sub(self.expanded.load(Relaxed));
            report(Progress { states, depth, queue, memory, elapsed });
        }
    }

    fn measure(&self, state: &mut State) -> u64 {
        let meter = state.meter.get_or_insert_with(|| {
            let mut meter = Meter::new();
            self.memory_limit.store(meter.available() / 4 * 3, Relaxed);
            meter
        });
        meter.resident().saturating_sub(meter.uncharged)
    }

    fn pull(&self, state: &mut State, reason: Stop) {
        state.reason.get_or_insert(reason);
        self.pulled.store(true, Relaxed);
    }

    #[cold]
    fn setback(&self) -> Result<(), Setback> {
        self.state().reason.map_or(Ok(()), |reason| Err(Setback::Stopped(reason)))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Meter {
    system: Option<System>,
    uncharged: u64,
}

impl Meter {
    fn new() -> Meter {
        let mut meter = Meter { system: System::new().ok(), uncharged: 0 };
        meter.uncharged = meter.resident().saturating_sub(OWN_BASELINE);
        meter
    }

    fn process(&mut self) -> Option<&Process> {
        let own = sysinfo::get_current_pid().ok()?;
        let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        let system = self.system.as_mut()?;
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, memory);
        system.process(own)
    }

    fn resident(&mut self) -> u64 {
        self.process().map_or(0, Process::memory)
    }

    /// What the system, and any control group, has left to give.
    fn available(&mut self) -> u64 {
        self.system.iter_mut().for_each(System::refresh_memory);
        let system = self.system.as_ref().map(System::available_memory).filter(|bytes| *bytes > 0);
        let group = self.process().and_then(Process::cgroup_limits);
        let group = group.map(|limits| limits.total_memory.saturating_sub(limits.rss));
        system.into_iter().chain(group).min().unwrap_or(u64::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_must_be_finished_is_refused_no_memory() {
        let options = Options { memory_limit: Some(1 << 30), ..Options::default() };
        Brake::watch(&options, |brake| {
            assert!(brake.without_limits(|| brake.afford(1 << 31)).is_ok());
            assert!(brake.afford(1 << 31).is_err());
        });
    }
}
