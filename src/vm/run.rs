//! The interpreter's loop. Calls use the machine's own stack, never Rust's.

use super::builtins;
use super::bytecode::{Address, Code, Op, Operand, Operands, Register, THIS};
use super::failure::{FailureKind, Fallible};
use super::frame::{Frame, clear, instance, store};
use super::host::Host;
use super::limits::{MAX_CALL_DEPTH, MAX_REGISTERS, Meter, ensure};
use super::machine::{Aside, Caller, Machine, Position};
use super::operators::{self, arithmetic, contains, equal, int, order};
use super::program::Program;
use crate::ir::BinaryOp;
use crate::value::{Buffer, Instance, Value};

/// What a send costs, in operations, besides its message: the host has to keep it.
const SEND_WORK: usize = 16;

impl Machine {
    /// Runs until the first function returns, or gives none if the outcome is ruled out.
    pub(super) fn run(
        &mut self,
        program: &Program,
        host: &mut impl Host,
    ) -> Fallible<Option<Value>> {
        let code = &program.code;
        loop {
            let mut frame =
                Frame { registers: &mut self.registers[self.position.base as usize..], code };
            let meter = &mut self.meter;
            match *run_in_frame(&mut frame, &mut self.position.next, program, host, meter)? {
                Op::Return { ref from } => {
                    let value = frame.fetch(from, host, meter)?;
                    let Some(Caller { position, result }) = self.callers.pop() else {
                        return Ok(Some(value));
                    };
                    clear(&mut self.registers[position.top as usize..self.position.top as usize]);
                    store(&mut self.registers[(position.base + result) as usize], value);
                    self.position = position;
                }
                Op::Call { to, function, arguments } => {
                    let entry = code.entries[function.index()];
                    let Position { top: base, depth, .. } = self.position;
                    let top = base + entry.registers;
                    meter.burn()?;
                    meter.scan(entry.registers as usize)?;
                    let fits = (depth as usize) < MAX_CALL_DEPTH && top as usize <= MAX_REGISTERS;
                    ensure(fits, FailureKind::CallsTooDeep)?;
                    self.reserve((top + arguments.end - arguments.start) as usize);
                    let callee = Position { next: entry.address, base, top, depth: depth + 1 };
                    self.transfer(code, arguments, base, to, callee);
                }
                Op::Lambda { to, target, .. } => {
                    let Position { next, base, .. } = self.position;
                    frame.set(to, Value::Int(i64::from(next) << 32 | i64::from(base)));
                    self.position.next = target;
                }
                Op::Apply { to, closure, arguments } => {
                    meter.work(1)?;
                    let closure = frame.int(closure);
                    let (next, base) = ((closure >> 32) as Address, closure as u32);
                    if let Op::Lambda { parameters, .. } = code.ops[next as usize - 1] {
                        let callee = Position { next, base, ..self.position };
                        self.transfer(code, arguments, base + parameters, to, callee);
                    }
                }
                Op::Choose { cursor, over } => match frame.get(over).size() {
                    0 => return Ok(None),
                    count => self.choose(Some(cursor), count as u32, host)?,
                },
                Op::Either { branches } => self.choose(None, branches, host)?,
                Op::BeginOld => self.looks.push(host.look_back(true)),
                Op::EndOld => _ = host.look_back(self.looks.pop().unwrap_or_default()),
                Op::BeginAside { text, target } => {
                    frame.set(text, Value::None);
                    let position = Position { next: target, ..self.position };
                    if host.listening() && self.aside.is_none() {
                        let after = Caller { position, result: text };
                        let (callers, looks) = (self.callers.len(), self.looks.len());
                        self.aside = Some(Aside { after, callers, looks });
                        std::mem::swap(&mut self.meter, &mut self.aside_meter);
                    } else {
                        self.position = position;
                    }
                }
                Op::EndAside => self.end_aside(),
                _ => return Ok(None),
            }
        }
    }

    /// Puts the arguments in the registers from `first` on, and goes to the callee.
    #[inline(always)]
    fn transfer(
        &mut self,
        code: &Code,
        arguments: Operands,
        first: u32,
        result: Register,
        callee: Position,
    ) {
        for (slot, &argument) in (first as usize..).zip(code.operands(arguments)) {
            let registers = &mut self.registers[self.position.base as usize..];
            let value = Frame { registers, code }.take(argument);
            store(&mut self.registers[slot], value);
        }
        self.callers.push(Caller { position: self.position, result });
        self.position = callee;
    }
}

/// Runs up to an instruction that needs more of the machine than one frame, and gives that one.
#[inline(always)]
fn run_in_frame<'p>(
    frame: &mut Frame,
    position: &mut Address,
    program: &'p Program,
    host: &mut impl Host,
    meter: &mut Meter,
) -> Fallible<&'p Op> {
    let ops = &program.code.ops[..];
    let mut next = *position;
    loop {
        let op = &ops[next as usize];
        next += 1;
        *position = next;
        let mut jump = |taken: bool, target: Address| {
            if taken {
                next = target;
            } else {
                // Without this the jump becomes a conditional move, which stalls the next dispatch.
                std::hint::black_box(());
            }
        };
        match *op {
            Op::Move { to, ref from } => {
                let value = frame.fetch(from, host, meter)?;
                frame.set(to, value);
            }
            Op::Binary { op, to, ref left, right } => {
                match (frame.look(left, host, meter)?, frame.get(right)) {
                    (&Value::Int(left), &Value::Int(right))
                        if !matches!(op, BinaryOp::Range | BinaryOp::RangeInclusive) =>
                    {
                        frame.set(to, Value::Int(arithmetic(op, left, right)?));
                    }
                    (left, right) => {
                        let value = operators::binary(op, left, right, meter)?;
                        frame.set(to, value);
                    }
                }
            }
            Op::Size { to, ref from } => {
                let size = frame.look(from, host, meter)?.size();
                frame.set(to, Value::Int(size as i64));
            }
            Op::Builtin { builtin, to, ref receiver, argument } => {
                let (receiver, argument) =
                    (frame.look(receiver, host, meter)?, frame.get(argument));
                let value = builtins::apply(builtin, receiver, argument, &program.counts, meter)?;
                frame.set(to, value);
            }
            Op::Jump { target } => next = target,
            Op::JumpIf { when, ref test, target } => {
                jump(frame.look(test, host, meter)?.is_true() == when, target);
            }
            Op::JumpEqual { when, ref left, right, target } => {
                let left = frame.look(left, host, meter)?;
                jump(equal(left, frame.get(right), meter)? == when, target);
            }
            Op::JumpOrdered { when, ref left, right, target } => {
                let left = frame.look(left, host, meter)?;
                jump(when.has(order(left, frame.get(right), meter)?), target);
            }
            Op::JumpIn { when, ref collection, element, target } => {
                let collection = frame.look(collection, host, meter)?;
                jump(contains(collection, frame.get(element), meter)? == when, target);
            }
            Op::JumpCase { when, ref subject, case, target } => {
                let subject = frame.look(subject, host, meter)?;
                jump(matches!(subject, Value::Case(found, _) if *found == case) == when, target);
            }
            Op::Enter { stride, cursor, target } => {
                frame.set(cursor, Value::Int(-i64::from(stride)));
                next = target;
            }
            Op::Next { stride, burns, cursor, over, element, target } => {
                let item = frame.int(cursor) + i64::from(stride);
                if let Some(value) = frame.get(over).items().get(item as usize) {
                    if let Some(element) = element {
                        let value = value.clone();
                        frame.set(element, value);
                    }
                    frame.set(cursor, Value::Int(item));
                    if burns { meter.burn() } else { meter.work(1) }?;
                    next = target;
                }
            }
            Op::NextInt { burns, cursor, element, target } => {
                let (number, left) = (frame.int(cursor), frame.int(cursor + 1));
                if left > 0 {
                    frame.set(cursor, Value::Int(number.wrapping_add(1)));
                    frame.set(cursor + 1, Value::Int(left - 1));
                    frame.set(element, Value::Int(number));
                    if burns { meter.burn() } else { meter.work(1) }?;
                    next = target;
                }
            }
            Op::EnterRange { inclusive, cursor, low, high, target } => {
                let low = int(frame.get(low));
                let size = operators::range_size(low, int(frame.get(high)), inclusive)?;
                frame.set(cursor, Value::Int(low));
                frame.set(cursor + 1, Value::Int(size as i64));
                next = target;
            }
            Op::Burn => meter.burn()?,
            Op::Sum { total, ref term } => {
                let term = int(frame.look(term, host, meter)?);
                let (sum, wrapped) = frame.int(total).overflowing_add(term);
                frame.set(total, Value::Int(sum));
                if wrapped {
                    frame.set(total + 1, Value::Int(frame.int(total + 1) + term.signum()));
                }
            }
            Op::Change { edit, path, operand } => {
                let operand = frame.take(operand);
                frame.change(&program.code.paths[path as usize], edit, operand, host, meter)?;
            }
            Op::Return { .. }
            | Op::Call { .. }
            | Op::Lambda { .. }
            | Op::Apply { .. }
            | Op::Choose { .. }
            | Op::Either { .. }
            | Op::RuleOut
            | Op::BeginOld
            | Op::EndOld
            | Op::BeginAside { .. }
            | Op::EndAside => return Ok(op),
            _ => run_at_length(op, frame, program, host, meter)?,
        }
    }
}

/// The instructions that are rare, or slow anyway. Kept apart, they leave the loop its registers.
#[inline(never)]
fn run_at_length(
    op: &Op,
    frame: &mut Frame,
    program: &Program,
    host: &mut impl Host,
    meter: &mut Meter,
) -> Fallible {
    let mut take_all = |list| -> Buffer {
        program.code.operands(list).iter().map(|&operand| frame.take(operand)).collect()
    };
    let (to, value) = match *op {
        Op::Build { to, shape, parts } => {
            (to, operators::build(shape, take_all(parts), &program.spec, meter)?)
        }
        Op::Play { directive, operands } => {
            return Ok(host.play(directive, &take_all(operands)).or(Err(FailureKind::Halted))?);
        }
        Op::Negate { to, from } => {
            let number = int(frame.get(from));
            let overflow = || FailureKind::Overflow(format!("-({number})"));
            (to, Value::Int(number.checked_neg().ok_or_else(overflow)?))
        }
        Op::Others { to } => (to, program.others(instance(frame.at(THIS))).clone()),
        Op::InstanceAt { to, actor, index } => {
            let (index, count) = (int(frame.get(index)), program.counts[actor.index()]);
            let exists = (0..count.into()).contains(&index);
            ensure(exists, FailureKind::BadInstance { actor, index, count })?;
            (to, Value::Instance(Instance { actor, index: index as u32 }))
        }
        Op::Quiet { to } => (to, Value::Bool(host.quiet())),
        Op::InFlight { to, message } => {
            let envelopes = host.in_flight(message);
            meter.make(envelopes.size())?;
            (to, envelopes)
        }
        Op::Gather { flatten, into, ref from } => {
            let more = frame.fetch(from, host, meter)?;
            return operators::gather(&mut frame.registers[into as usize], more, flatten, meter);
        }
        Op::Arrange { to, from } => {
            let mut collection = frame.take(Operand::Temporary(from));
            operators::arrange(&mut collection, meter)?;
            (to, collection)
        }
        Op::EndSum { to, total } => match (frame.int(total), frame.int(total + 1)) {
            (sum, 0) => (to, Value::Int(sum)),
            (sum, wraps) => {
                let sum = i128::from(sum) + (i128::from(wraps) << 64);
                return Err(FailureKind::Overflow(format!("the sum {sum}")).into());
            }
        },
        Op::Send { message, receivers } => {
            let (from, message) = (instance(frame.at(THIS)), frame.get(message));
            let receivers = match frame.get(receivers) {
                one @ Value::Instance(_) => std::slice::from_ref(one),
                several => several.items(),
            };
            meter.work(receivers.len() * (SEND_WORK + message.extent().parts))?;
            receivers.iter().for_each(|to| host.send(from, instance(to), message.clone()));
            return Ok(());
        }
        Op::Say { text } => {
            shown(frame.at(text), program).into_iter().for_each(|text| host.say(text));
            return Ok(());
        }
        Op::FailAssert { text } => {
            return Err(FailureKind::Assert(shown(frame.at(text), program)).into());
        }
        _ => return Err(FailureKind::Unknown.into()),
    };
    frame.set(to, value);
    Ok(())
}

/// A text for readers, unless it was skipped.
fn shown(text: &Value, program: &Program) -> Option<String> {
    (*text != Value::None).then(|| program.spec.show(text))
}
