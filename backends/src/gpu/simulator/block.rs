//! The threads of a block. Each runs alone until it must wait for others, so a missing barrier shows as a wrong result.

use super::instructions::Instruction;
use crate::ffi::{Access, Hardware, Object, Program, Thread};
use std::rc::Rc;

/// No GPU asks for more alignment than its widest access has.
const MOST_ALIGNMENT: u64 = 16;

pub(super) struct Buffer {
    pub argument: usize,
    pub start: u64,
    pub length: u64,
}

/// What all threads of a launch share.
pub(super) struct Launch {
    pub buffers: Vec<Buffer>,
    pub instructions: Rc<[Instruction]>,
    pub warp: u32,
    pub block: [u32; 3],
}

/// Why a thread cannot go on by itself.
enum Pause {
    Barrier,
    /// It offers a value, and wants that of this thread of the block.
    Shuffle {
        offered: u32,
        source: u32,
    },
    Fault(String),
}

/// The hardware, as one thread sees it.
struct Core {
    launch: Rc<Launch>,
    block: [u32; 3],
    /// Its number in the block, over all three dimensions.
    thread: u32,
}

fn position(number: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [number % width, number / width % height, number / width / height]
}

impl Hardware for Core {
    type Pause = Pause;

    fn instruction(&self, number: usize, operands: [u64; 4]) -> Result<u128, Pause> {
        let ([a, b, c, _], lane) = (operands.map(|operand| operand as u32), self.thread % self.launch.warp);
        let shuffle = |offered, source_lane| Pause::Shuffle {
            offered,
            source: self.thread - lane + source_lane % self.launch.warp,
        };
        Ok(match self.launch.instructions[number] {
            Instruction::Arithmetic(function) => function(operands),
            Instruction::ThreadId(axis) => position(self.thread, self.launch.block)[axis].into(),
            Instruction::BlockId(axis) => self.block[axis].into(),
            Instruction::LanesBelow { first } => {
                let below = ((1_u64 << lane) - 1) >> first;
                (below as u32 & a).count_ones().wrapping_add(b).into()
            }
            Instruction::Butterfly => return Err(shuffle(b, lane ^ c)),
            Instruction::Permute => return Err(shuffle(b, a / 4)),
            Instruction::Barrier => return Err(Pause::Barrier),
            Instruction::Trap => return Err(Pause::Fault("an assertion fails".to_owned())),
        })
    }

    fn check(&self, access: &Access) -> Result<(), Pause> {
        let fits = |start: u64, length: u64| {
            access
                .address
                .checked_sub(start)
                .is_some_and(|offset| offset <= length && access.bytes <= length - offset)
        };
        let mut buffers = self.launch.buffers.iter();
        let (start, length, argument) = match access.object {
            Object::Array { start, length } => (start, length, None),
            Object::Pointer(pointer) => match buffers.clone().find(|buffer| buffer.start == pointer) {
                Some(buffer) => (buffer.start, buffer.length, Some(buffer.argument)),
                None if buffers.any(|buffer| fits(buffer.start, buffer.length)) => {
                    (access.address, access.bytes, None)
                }
                None => return Err(fault("out-of-bounds", access, "outside all of its buffers")),
            },
        };
        let problem = match () {
            () if !fits(start, length) => "out-of-bounds",
            () if !access.address.is_multiple_of(access.alignment.min(MOST_ALIGNMENT)) => "misaligned",
            () => return Ok(()),
        };
        let object = argument
            .map_or("a shared, local or constant array".to_owned(), |number| format!("argument {number}"));
        let offset = access.address.wrapping_sub(start) as i64;
        Err(fault(problem, access, &format!("at offset {offset} of {object}, which has {length} bytes")))
    }
}

fn fault(problem: &str, access: &Access, place: &str) -> Pause {
    let kind = if access.writes { "write" } else { "read" };
    Pause::Fault(format!("{problem} {kind} of {} bytes {place}", access.bytes))
}

/// An error names the block and thread, and says what went wrong.
pub(super) fn run_grid(
    program: &Program,
    kernel: usize,
    arguments: &[u64],
    launch: &Rc<Launch>,
    grid: [u32; 3],
) -> Result<(), String> {
    let arguments = Rc::<[u64]>::from(arguments);
    let [width, height, depth] = grid;
    for block in (0..depth).flat_map(|z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z]))) {
        let start =
            |thread| program.start(kernel, arguments.clone(), Core { launch: launch.clone(), block, thread });
        run_block(launch, start).map_err(|(thread, fault)| {
            format!("block {block:?}, thread {:?}: {fault}", position(thread, launch.block))
        })?;
    }
    Ok(())
}

/// A thread that has not ended, and what it waits for.
type Waiting<'p> = Option<(Thread<'p, Pause>, Pause)>;

fn advance(mut thread: Thread<Pause>, number: u32, answer: u32) -> Result<Waiting, (u32, String)> {
    match thread.resume(answer.into()) {
        Some(Pause::Fault(fault)) => Err((number, fault)),
        pause => Ok(pause.map(|pause| (thread, pause))),
    }
}

fn run_block<'p>(
    launch: &Launch,
    start: impl Fn(u32) -> Result<Thread<'p, Pause>, String>,
) -> Result<(), (u32, String)> {
    let begin = |number| advance(start(number).map_err(|problem| (number, problem))?, number, 0);
    let mut threads: Vec<Waiting> =
        (0..launch.block.iter().product()).map(begin).collect::<Result<_, _>>()?;
    while threads.iter().any(Option::is_some) {
        let offer = |waiting: &Waiting| {
            if let Some((_, Pause::Shuffle { offered, .. })) = *waiting { Some(offered) } else { None }
        };
        let offers: Vec<_> = threads.iter().map(offer).collect();
        // With no shuffle left to serve, every thread that has not ended is at the barrier.
        let opens_barrier = offers.iter().all(Option::is_none);
        for (number, slot) in (0..).zip(&mut threads) {
            *slot = match slot.take() {
                Some((thread, Pause::Shuffle { source, .. })) => {
                    let absent =
                        || (number, format!("it shuffles with thread {source}, which does not take part"));
                    advance(
                        thread,
                        number,
                        offers.get(source as usize).copied().flatten().ok_or_else(absent)?,
                    )?
                }
                Some((thread, _)) if opens_barrier => advance(thread, number, 0)?,
                other => other,
            };
        }
    }
    Ok(())
}
