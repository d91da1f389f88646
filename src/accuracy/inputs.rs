//! The inputs on which a function is measured, a batch at a time.

use super::format::Format;

/// The elements in a batch: all that 16 bits can hold.
pub(super) const BATCH: usize = 1 << 16;
const SAMPLED_BATCHES: u64 = 4;
const SPECIAL: [f64; 9] = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

#[derive(Clone, Copy)]
pub(super) struct Inputs {
    pub format: Format,
    pub arguments: usize,
    /// Whether they are all that there are.
    pub are_all: bool,
}

impl Inputs {
    pub(super) fn new(format: Format, arguments: usize, exhaustive: bool) -> Self {
        let are_few = format.width == 16 || format.width == 32 && exhaustive;
        Self { format, arguments, are_all: are_few && arguments * format.parts() == 1 }
    }

    pub(super) fn batches(self) -> u64 {
        if self.are_all { (1 << self.format.width) / BATCH as u64 } else { SAMPLED_BATCHES }
    }

    /// The bits of each real number of each argument.
    pub(super) fn batch(self, number: u64) -> Vec<Vec<u64>> {
        let Self { format, arguments, .. } = self;
        if self.are_all {
            return vec![(number * BATCH as u64..).take(BATCH).collect()];
        }
        let mut random = fastrand::Rng::with_seed(number);
        let mut real = |index: usize, argument: u32| {
            let sign = if random.bool() { 1.0 } else { -1.0 };
            match index / format.parts() % 4 {
                _ if format.parts() == 1 && index < SPECIAL.len().pow(2) => {
                    format.bits(SPECIAL[index / SPECIAL.len().pow(argument) % SPECIAL.len()])
                }
                0 => random.u64(..) >> (64 - format.width),
                // Most functions change their method, overflow or have zeros among the moderate numbers, and near 1.
                1 => format.bits(sign * (random.f64() * 20.0 - 10.0).exp2()),
                2 => format.bits(sign * random.f64() * 4.0),
                _ => format.bits(sign * (1.0 + (random.f64() - 0.5) * (random.f64() * -20.0).exp2())),
            }
        };
        (0..arguments as u32)
            .map(|argument| (0..BATCH * format.parts()).map(|index| real(index, argument)).collect())
            .collect()
    }
}
