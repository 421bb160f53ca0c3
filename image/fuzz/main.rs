//! `ferry-image-fuzz SEED ROUNDS FILE...` damages each file, and each image in it, in that many
//! ways. No parser may panic or allocate out of proportion, and each must notice a truncation.
//!
//! An input that fails is left in the current folder, as `failed-input`.

use std::alloc::System;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use ferry_image::{Carrier, Code, Contents, kernel_origin, table_entries};
use object::{Object, ObjectSection, SectionKind};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// What all the parsers together may allocate, freed or not, for each byte of an input.
const MOST_BYTES_PER_BYTE: usize = 128;

/// serde takes this much on the word of an array's header, for each level.
const FIXED_BYTES: usize = 4 << 20;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [seed, rounds, paths @ ..] = &arguments[..] else {
        bail!("usage: ferry-image-fuzz SEED ROUNDS FILE...");
    };
    let (mut random, rounds) = (Rng::with_seed(seed.parse()?), rounds.parse()?);
    for path in paths {
        let file = std::fs::read(path).with_context(|| format!("cannot read {path}"))?;
        let images = Carrier::parse(&file).map(|carrier| carrier.images).unwrap_or_default();
        let named = images.into_iter().map(|image| (Code::identify(image).to_string(), image));
        for (name, whole) in [(path.clone(), &file[..])].into_iter().chain(named) {
            let Tally { refused, longest } =
                attack(whole, rounds, &mut random).with_context(|| name.clone())?;
            let bytes = whole.len();
            println!(
                "{name}: refused {refused} of {rounds}; {bytes} bytes took at most {longest:.1?}"
            );
        }
    }
    Ok(())
}

#[derive(Default)]
struct Tally {
    refused: u32,
    longest: Duration,
}

fn attack(whole: &[u8], rounds: u32, random: &mut Rng) -> Result<Tally> {
    let (parts, mut tally) = (parts(whole), Tally::default());
    // Text has no length to compare with. The driver finds where it breaks off.
    let knows_its_length = !matches!(Code::identify(whole), Code::Ptx(_) | Code::Damaged(_));
    for _ in 0..rounds {
        let mut input = whole.to_vec();
        let is_cut = random.u8(..8) == 0;
        if is_cut {
            let lost = 1 + up_to(whole.len(), random);
            input.truncate(whole.len() - lost);
        } else {
            (0..1 + up_to(8, random)).for_each(|_| damage(&mut input, &parts, random));
        }
        let start = Instant::now();
        let outcome = try_parsers(&input).and_then(|is_refused| {
            ensure!(is_refused || !is_cut || !knows_its_length, "a truncation went unnoticed");
            Ok(is_refused)
        });
        tally.longest = tally.longest.max(start.elapsed());
        tally.refused +=
            u32::from(outcome.inspect_err(|_| _ = std::fs::write("failed-input", &input))?);
    }
    Ok(tally)
}

/// Where to do harm. Each is as likely as the others, so that code does not drown the tables.
fn parts(file: &[u8]) -> Vec<Range<usize>> {
    let length = file.len();
    let mut parts = vec![0..length.min(64), 0..length, length - length.min(2048)..length];
    for section in object::File::parse(file).iter().flat_map(|it| it.sections()) {
        let range = section.file_range().filter(|_| section.kind() != SectionKind::Text);
        parts.extend(range.map(|(start, size)| start as usize..(start + size) as usize));
    }
    parts.retain(|part| !part.is_empty());
    parts
}

/// Below `limit`, and each order of magnitude as often as another.
fn up_to(limit: usize, random: &mut Rng) -> usize {
    let bits = random.u32(..=limit.ilog2() + 1);
    random.usize(..limit.min(1 << bits))
}

fn damage(input: &mut [u8], parts: &[Range<usize>], random: &mut Rng) {
    let (part, total) = (parts[random.usize(..parts.len())].clone(), input.len());
    let offset = if random.bool() { up_to(part.len(), random) } else { random.usize(..part.len()) };
    let start = part.start + offset;
    let span = start..start + 1 + up_to(part.end - start, random);
    match random.u8(..8) {
        0 | 1 => input[start] ^= 1 << random.u8(..8),
        2 => random.fill(&mut input[span]),
        3 => input[span].fill([0, 0xff, b'1', b'\n'][random.usize(..4)]),
        4 => {
            let from = random.usize(..=total - span.len());
            input.copy_within(from..from + span.len(), start);
        }
        _ => {
            let width = 1 << random.u8(..4);
            let edge = [0, 1 << (8 * width - 1), total as u64, up_to(total, random) as u64];
            let value = edge[random.usize(..4)].wrapping_add_signed(random.i64(-2..=2));
            let field = input[start / width * width..].iter_mut().take(width);
            field.zip(value.to_le_bytes()).for_each(|(byte, new)| *byte = new);
        }
    }
}

/// Gives whether the input was refused.
fn try_parsers(input: &[u8]) -> Result<bool> {
    let region = Region::new(ALLOCATOR);
    let Ok(is_refused) = std::panic::catch_unwind(|| parse(input)) else { bail!("a panic") };
    let (allocated, length) = (region.change().bytes_allocated, input.len());
    ensure!(
        allocated <= FIXED_BYTES + MOST_BYTES_PER_BYTE * length,
        "{allocated} bytes were allocated for an input of {length}"
    );
    Ok(is_refused)
}

fn parse(input: &[u8]) -> bool {
    let code = Code::identify(input);
    if let Ok(carrier) = Carrier::parse(input) {
        carrier.symbols.iter().for_each(|(name, _)| _ = kernel_origin(name));
    }
    table_entries(&input[..input.len().min(4096)]).for_each(drop);
    match code {
        Code::Ptx(_) => drop(Contents::of_ptx(input)),
        _ => drop(Contents::of_elf(input)),
    }
    matches!(code, Code::Damaged(_))
}
