//! The small encodings that functions are built from.

use std::format;
use std::vec::Vec;

use super::{Lines, StringId, StringPool, TableSize, line_of};
use crate::memory::{Memory, Vector};

#[test]
fn every_line_is_found_again() {
    let memory = Memory::system();
    let line_at = |pc: u32| 1000 + pc / 3 + if pc % 400 == 7 { pc * 127 % 900 } else { 0 };
    let lines: Vec<u32> = (0..5000).map(line_at).collect();
    let table = Lines::encode(&memory, 10, lines.iter().copied(), [0, 7, 9]).unwrap();
    assert!(table.fits(lines.len()));
    assert!(table.iter(10).eq(lines.iter().copied()));
    for (pc, &line) in lines.iter().enumerate() {
        assert_eq!(line_of(10, &table.deltas, &table.anchors, pc), Some(line));
    }
    assert_eq!(line_of(10, &[], &[], 0), None);
}

#[test]
fn a_pool_keeps_each_string_once() {
    let memory = Memory::system();
    let mut pool = StringPool::new(&memory);
    let text = |index: u32| format!("{0}{index}{0}", "-".repeat(index as usize % 30));
    for index in (0..5000).chain(0..5000) {
        let id = pool.intern(text(index).as_bytes()).unwrap();
        assert_eq!((id.0, pool.get(id)), (index, text(index).as_bytes()));
    }
}

#[test]
fn table_sizes_round_up_to_four_bits() {
    for size in 0..100_000 {
        let byte = TableSize::compress(size);
        assert!(TableSize::expand(byte) >= size);
        assert!(size == 0 || TableSize::expand(byte - 1) < size);
    }
}

#[test]
fn lines_from_a_chunk_get_the_table_that_the_compiler_would_make() {
    let memory = Memory::system();
    for (count, leap_at) in
        [(0, 0), (1, 9), (128, 999), (129, 999), (400, 999), (400, 128), (400, 300)]
    {
        let lines: Vec<u32> =
            (0..count).map(|pc| 20 + pc % 7 + if pc < leap_at { 0 } else { 128 }).collect();
        let words: Vec<_> = lines.iter().map(|line| line.to_ne_bytes()).collect();
        let table = Lines::encode_words(&memory, 10, &words).unwrap();
        let expected = Lines::encode(&memory, 10, lines.iter().copied(), []).unwrap();
        assert_eq!((&*table.deltas, &*table.anchors), (&*expected.deltas, &*expected.anchors));
    }
}

#[test]
fn appended_strings_share_an_id_only_if_they_are_equal() {
    let memory = Memory::system();
    let mut pool = StringPool::new(&memory);
    let bytes = b"a_same_ending b_same_ending b_same_ending x xx x";
    let ids = [0..13, 14..27, 28..41, 42..43, 44..46, 47..48, 42..42]
        .map(|place| pool.append(&bytes[..place.start], &bytes[place]).unwrap().0);
    assert_eq!(ids[..5], [0, 1, 1, 2, 3]);
    pool.adopt(Vector::from_slice(&memory, bytes).unwrap());
    let texts: [&[u8]; 3] = [b"xx", b"x", b""];
    assert_eq!([4, 5, 6].map(|index| pool.get(StringId(ids[index]))), texts);
}
