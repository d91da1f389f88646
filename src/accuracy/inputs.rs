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
    /// Whether the function has poles at the negative integers, and its first of two arguments is an order.
    has_poles: bool,
}

impl Inputs {
    pub(super) fn new(function: &str, format: Format, arguments: usize, exhaustive: bool) -> Self {
        let are_few = format.width == 16 || format.width == 32 && exhaustive;
        let has_poles = ["lgamma", "digamma", "polygamma", "zeta"].contains(&function) && format.parts() == 1;
        Self { format, arguments, are_all: are_few && arguments * format.parts() == 1, has_poles }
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
        let mut batch: Vec<Vec<_>> = (0..arguments as u32)
            .map(|argument| (0..BATCH * format.parts()).map(|index| real(index, argument)).collect())
            .collect();
        for index in (BATCH / 2..BATCH).filter(|_| self.has_poles) {
            let [order, argument] = near_poles(&mut random).map(|value| format.bits(value));
            batch[0][index] = order;
            batch[arguments - 1][index] = argument;
        }
        batch
    }
}

/// An order and an argument for the gamma and zeta functions, where chance would seldom put them.
fn near_poles(random: &mut fastrand::Rng) -> [f64; 2] {
    let mut power_of_two = |from: f64, to: f64| (from + random.f64() * (to - from)).exp2();
    let whole = power_of_two(0.0, 10.5).floor();
    let orders = [whole, whole, power_of_two(0.0, 3.0).floor() - 1.0, 1.0 + power_of_two(-52.0, 10.0)];
    let offset = power_of_two(-55.0, 0.0) - power_of_two(-55.0, 0.0);
    let arguments = [
        // Beside a pole, or halfway between two, where the terms cancel.
        offset - power_of_two(0.0, 12.0).floor() / 2.0,
        -power_of_two(-2.0, 24.0),
        // Only here is a polygamma of a high order finite and not 0.
        whole / std::f64::consts::E * power_of_two(-1.0, 1.0).powf(power_of_two(6.0, 10.0) / whole),
        power_of_two(-160.0, 130.0),
    ];
    [orders[random.usize(..orders.len())], arguments[random.usize(..arguments.len())]]
}
