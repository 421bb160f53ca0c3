use xxhash_rust::xxh3::xxh3_64;

use crate::file::HEAD_BYTES;
use crate::{Data, Description, Flaw, Recording, Symbol};

fn sample() -> Recording<'static> {
    let symbol = |name: &str, bytes| Symbol { name: name.into(), host_address: 0x5000, bytes };
    let data = vec![
        Data { name: "u[0:n]".into(), address: 0x7000, bytes: 4, has_changed: true, global: None },
        Data {
            name: "scale".into(),
            address: 0x9000,
            bytes: 2,
            has_changed: false,
            global: Some(symbol("scale", 2)),
        },
    ];
    let description = Description {
        place: "solver.c:88".into(),
        kernel: "main_l88".into(),
        arguments_version: 3,
        arguments: vec![0x7000, 4],
        teams: [2, 1, 1],
        threads: [64, 1, 1],
        heap_bytes: Some(1 << 20),
        image_bytes: 5,
        data,
        indirect_entries: vec![symbol("step", 8)],
        ..Description::default()
    };
    Recording { description, image: b"image", contents: vec![[b"abcd", b"ABCD"], [b"ef", b"ef"]] }
}

fn file() -> Vec<u8> {
    let mut bytes = Vec::new();
    sample().write(&mut bytes).unwrap();
    bytes
}

#[test]
fn version_1_is_as_it_was() {
    assert_eq!(Recording::read(&file()), Ok(sample()));
    assert_eq!(xxh3_64(&file()), 0xf6a1_5521_f215_f58b);
}

#[test]
fn each_cut_and_each_changed_byte_is_refused() {
    let whole = file();
    for at in 0..whole.len() {
        assert_eq!(Recording::read(&whole[..at]), Err(Flaw::CutShort));
        let mut changed = whole.clone();
        changed[at] ^= 2;
        let flaw = Recording::read(&changed).unwrap_err();
        match at {
            0..8 => assert_eq!(flaw, Flaw::Foreign),
            8..12 => assert!(matches!(flaw, Flaw::Version(_))),
            12..HEAD_BYTES => assert!(matches!(flaw, Flaw::CutShort | Flaw::Damaged)),
            _ => assert_eq!(flaw, Flaw::Damaged),
        }
    }
}

#[test]
fn damage_behind_a_right_sum_gives_a_refusal_or_a_sound_recording() {
    let (whole, mut random, mut accepted) = (file(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..50_000 {
        let mut bytes = whole[..whole.len() - 8].to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(HEAD_BYTES..bytes.len());
            match random.u8(..3) {
                0 => bytes[at] = random.u8(..),
                1 => _ = bytes.remove(at),
                _ => drop(bytes.splice(at..at, vec![0xff; random.usize(1..10)])),
            }
        }
        let length = bytes.len() as u64 + 8;
        bytes[12..HEAD_BYTES].copy_from_slice(&length.to_le_bytes());
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        let Ok(Recording { description, contents, .. }) = Recording::read(&bytes) else { continue };
        accepted += 1;
        let mut end = 0;
        for (data, contents) in description.data.iter().zip(contents) {
            assert_eq!(contents.map(|it| it.len() as u64), [data.bytes; 2]);
            assert!(std::mem::replace(&mut end, data.end()) <= data.address);
        }
    }
    assert!(accepted > 100);
}
