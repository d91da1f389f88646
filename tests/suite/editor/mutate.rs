//! Seeded changes to sample texts, for property tests.

use fastrand::Rng;
use regex::Regex;
use std::{env, panic, sync::LazyLock};

const NUMBERS: [&str; 10] = [
    "0",
    "1",
    "2",
    "3",
    "-1",
    "64",
    "0.5",
    "1e39",
    "9223372036854775807",
    "-170141183460469231731687303715884105728",
];
const ODDITIES: [&str; 12] = ["\"", "\\", "/*", "//", "é", "\u{1f980}", "\0", "\r", "\n", "\t", "...", "?"];

/// Runs the property on `count` seeds, or on `DOWNHAUL_FUZZ_SEEDS=FIRST..END` for a longer search. It gets a
/// changed sample, and returns whether that was still valid. Some must be, and some must not.
pub fn for_each_mutant(samples: &[String], count: u64, property: impl Fn(&str, &mut Rng) -> bool) {
    let seeds = env::var("DOWNHAUL_FUZZ_SEEDS").map_or(0..count, |range| {
        let (first, end) = range.split_once("..").expect("a range such as 0..1000");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let samples: Vec<_> = samples.iter().map(|sample| pieces(sample)).collect();
    let (mut outcomes, mut failures) = ([0, 0], Vec::new());
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let text = mutant(&samples, &mut rng);
        match panic::catch_unwind(panic::AssertUnwindSafe(|| property(&text, &mut rng))) {
            Ok(is_valid) => outcomes[usize::from(is_valid)] += 1,
            Err(_) => {
                eprintln!("with seed {seed}, on this text:\n{text}");
                failures.push(seed);
            }
        }
    }
    assert_eq!(failures, [0; 0], "these seeds fail");
    println!("{} invalid, {} valid", outcomes[0], outcomes[1]);
    assert!(!outcomes.contains(&0), "the changes are all harmless or all fatal: {outcomes:?}");
}

/// Words, numbers, strings, comments, runs of white space and single characters.
pub fn pieces(text: &str) -> Vec<&str> {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"//.*|"[^"\n]*"|\.\.\.|[=-]>|\d+|[$%@^#]?[a-zA-Z_0-9]+(\.\w+)*|\s+|."#).unwrap()
    });
    PIECE.find_iter(text).map(|found| found.as_str()).collect()
}

fn mutant(samples: &[Vec<&str>], rng: &mut Rng) -> String {
    let mut text = rng.choice(samples).unwrap().clone();
    for _ in 0..rng.usize(1..=2) {
        let donor = if rng.bool() { text.clone() } else { rng.choice(samples).unwrap().clone() };
        let Some(at) = any_of(&text, rng, |piece| !piece.trim().is_empty() && !piece.starts_with("//"))
        else {
            break;
        };
        let (old, whole) = (text[at], group(&text, at));
        let alike =
            any_of(&donor, rng, |piece| class(piece) == class(old)).map(|from| &donor[group(&donor, from)]);
        let anything = &donor[group(&donor, rng.usize(..donor.len()))];
        let (place, new) = match rng.u8(..16) {
            0 => (whole, Vec::new()),
            1 => (at..at + 1, Vec::new()),
            2 => (at..text.len(), Vec::new()),
            3 => (at..at, vec![rng.choice(ODDITIES).unwrap()]),
            4 => (at..at, anything.to_vec()),
            5 => (at..at, [&text[whole], &[", "]].concat()),
            6 | 7 => (whole, anything.to_vec()),
            8 => (whole, vec![rng.choice(NUMBERS).unwrap()]),
            9 => {
                // Every use changes, so that a type or name stays consistent.
                let new = alike.map_or(old, |pieces| pieces[0]);
                text.iter_mut().filter(|piece| **piece == old).for_each(|piece| *piece = new);
                continue;
            }
            _ => (whole, alike.unwrap_or_default().to_vec()),
        };
        text.splice(place, new);
    }
    text.concat()
}

fn any_of(pieces: &[&str], rng: &mut Rng, suits: impl Fn(&str) -> bool) -> Option<usize> {
    rng.choice((0..pieces.len()).filter(|&at| suits(pieces[at])).collect::<Vec<_>>())
}

/// Pieces of one class can often take each other's place.
fn class(piece: &str) -> (char, bool) {
    let first = match piece.chars().next().unwrap_or(' ') {
        'a'..='z' => 'a',
        'A'..='Z' => 'A',
        '0'..='9' => '0',
        other => other,
    };
    (first, piece.contains('.'))
}

/// The piece, and if it opens a bracket all up to the one that closes it.
fn group(pieces: &[&str], start: usize) -> std::ops::Range<usize> {
    let mut depth = 0;
    let last = pieces[start..].iter().position(|&piece| {
        depth += i32::from(matches!(piece, "(" | "[" | "{")) - i32::from(matches!(piece, ")" | "]" | "}"));
        depth <= 0
    });
    start..start + last.unwrap_or(0) + 1
}
