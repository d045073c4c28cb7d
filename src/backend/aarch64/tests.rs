//! The assembler against a disassembler that shares nothing with it.

use std::collections::BTreeSet;
use std::string::{String, ToString};
use std::vec::Vec;
use std::{format, vec};

use rstest::rstest;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::InstDecoder;

use super::assembler::Hard::{Float, Word};
use super::assembler::*;
use crate::backend::Temperature::{Cold, Hot};
use crate::backend::generator::Label;
use crate::backend::node::Width;
use crate::memory::Memory;
use crate::number::tests::Random;

const END: [u8; 4] = 0xD420_0000_u32.to_le_bytes();

/// What `write` assembles as text, up to the `brk` that follows it, and the last word of the pool.
fn assemble(write: impl FnOnce(&mut Assembler)) -> (Vec<String>, i64) {
    let memory = Memory::system();
    let mut assembler = Assembler::new(&memory, 0, 64).unwrap();
    write(&mut assembler);
    assembler.raw(&END);
    let code = assembler.finish().unwrap().code;
    let words = code.as_chunks().0.iter().take_while(|&&word| word != END);
    let texts = words
        .map(|word| InstDecoder::default().decode(&mut U8Reader::new(word)).unwrap().to_string());
    (texts.filter(|text| text != "nop").collect(), i64::from_le_bytes(*code.last_chunk().unwrap()))
}

fn listing(write: impl FnOnce(&mut Assembler)) -> Vec<String> {
    assemble(write).0
}

/// The number after each `#`.
fn numbers_in(text: &str) -> Vec<i64> {
    let number = |text: &str| {
        let text = text.split([',', ']']).next().unwrap();
        let digits = text.trim_start_matches('-');
        let size = digits
            .strip_prefix("0x")
            .map_or_else(|| digits.parse(), |it| u64::from_str_radix(it, 16));
        size.unwrap().cast_signed().wrapping_mul(if digits == text { 1 } else { -1 })
    };
    text.split('#').skip(1).map(number).collect()
}

#[rstest]
#[case(ADD, "add", 'x')]
#[case(SUB, "sub", 'x')]
#[case(SUBS, "subs", 'x')]
#[case(AND, "and", 'x')]
#[case(ANDS, "ands", 'x')]
#[case(ORR, "orr", 'x')]
#[case(EOR, "eor", 'x')]
#[case(MUL, "mul", 'x')]
#[case(UMULH, "umulh", 'x')]
#[case(UDIV, "udiv", 'x')]
#[case(LSL, "lsl", 'x')]
#[case(LSR, "lsr", 'x')]
#[case(ASR, "asr", 'x')]
#[case(FADD, "fadd", 'd')]
#[case(FSUB, "fsub", 'd')]
#[case(FMUL, "fmul", 'd')]
#[case(FDIV, "fdiv", 'd')]
fn each_register_has_its_field(
    #[case] opcode: Opcode,
    #[case] mnemonic: &str,
    #[case] class: char,
) {
    for first in 0..31 {
        let numbers @ [a, b, c] = [first, (first + 7) % 31, (first + 20) % 31];
        let [to, left, right] = numbers.map(if class == 'x' { Word } else { Float });
        let expected = format!("{mnemonic} {class}{a}, {class}{b}, {class}{c}");
        assert_eq!(listing(|code| code.binary(opcode, to, left, right)), [expected]);
    }
}

#[test]
fn the_other_instructions_are_as_named() {
    let texts = listing(|code| {
        [FABS, FNEG, FSQRT, FRINTM, FRINTP]
            .into_iter()
            .for_each(|it| code.unary(it, Float(1), Float(21)));
        code.unary(SCVTF, Float(2), Word(9));
        code.unary(FCVTZS, Word(9), Float(2));
        for (to, from) in
            [(Word(1), Word(2)), (Float(1), Float(2)), (Float(1), Word(2)), (Word(1), Float(2))]
        {
            code.copy(to, from);
        }
        code.compare_floats(Float(3), Float(31));
        code.select(Flags::NEGATIVE, Float(1), Float(2), Float(3));
        for flags in [
            Flags::EQUAL,
            Flags::NOT_EQUAL,
            Flags::BELOW,
            Flags::NOT_ABOVE,
            Flags::LESS,
            Flags::GREATER,
        ] {
            code.select(flags, Word(1), Word(2), Word(3));
        }
        [LSL, LSR, ASR].into_iter().for_each(|it| code.binary_with(it, Word(1), Word(2), 5));
        [4095, -4095, 4096, 4097]
            .into_iter()
            .for_each(|it| code.binary_with(ADD, Word(1), Word(2), it));
        [7, -7].into_iter().for_each(|it| code.binary_with(SUBS, ZERO, Word(2), it));
        code.binary_with(ANDS, ZERO, Word(2), 64);
        code.call(Word(16));
        code.jump_to(Word(17));
    });
    let expected = "fabs d1, d21; fneg d1, d21; fsqrt d1, d21; frintm d1, d21; frintp d1, d21; scvtf d2, x9; \
        fcvtzs x9, d2; mov x1, x2; fmov d1, d2; fmov d1, x2; fmov x1, d2; fcmp d3, d31; fcsel d1, d2, d3, mi; \
        csel x1, x2, x3, eq; csel x1, x2, x3, ne; csel x1, x2, x3, lo; csel x1, x2, x3, ls; csel x1, x2, x3, lt; \
        csel x1, x2, x3, gt; lsl x1, x2, #0x5; lsr x1, x2, #0x5; asr x1, x2, #0x5; add x1, x2, #0xfff; \
        sub x1, x2, #0xfff; add x1, x2, #0x1, lsl #12; mov x17, #0x1001; add x1, x2, x17; cmp x2, #0x7; \
        cmn x2, #0x7; tst x2, #0x40; blr x16; br x17";
    assert_eq!(texts, Vec::from_iter(expected.split("; ")));
}

#[test]
fn exactly_the_repeated_runs_are_immediate_masks() {
    let mut masks = BTreeSet::new();
    for period in [2, 4, 8, 16, 32, 64] {
        for ones in 1..period {
            let pattern =
                (0..64).step_by(period).fold(0u64, |all, at| all | ((1 << ones) - 1) << at);
            masks.extend((0..64).map(|places| pattern.rotate_left(places).cast_signed()));
        }
    }
    let near = masks.iter().flat_map(|mask| [mask ^ 1 << 40, mask.wrapping_add(5), mask >> 9]);
    for mask in masks.iter().copied().chain(near).chain([0, -1]) {
        let texts = listing(|code| code.binary_with(EOR, Word(1), Word(2), mask));
        let expected = if masks.contains(&mask) { vec![mask] } else { vec![] };
        assert_eq!(numbers_in(texts.last().unwrap()), expected, "{mask:x} {texts:?}");
    }
}

#[test]
fn constants_keep_their_value() {
    let mut random = Random::new(1);
    for _ in 0..5000 {
        let quarters =
            [0; 4].map(|_| [0, 0xFFFF, random.bits() & 0xFFFF][random.bits() as usize % 3]);
        let bits = quarters.into_iter().fold(0, |bits, quarter| bits << 16 | quarter).cast_signed();
        let (texts, pooled) = assemble(|code| code.load_constant(Word(3), bits));
        let value = texts.iter().fold(0, |value, text| {
            let numbers = numbers_in(text);
            let shift = numbers.get(1).copied().unwrap_or(0);
            match text.split_once(" x3, ").unwrap().0 {
                "ldr" => pooled,
                "mov" | "movz" => numbers[0] << shift,
                "movn" => !(numbers[0] << shift),
                "movk" => value & !(0xFFFF << shift) | numbers[0] << shift,
                _ => panic!("{text}"),
            }
        });
        assert!(value == bits && texts.len() <= 2, "{bits:x} {texts:?}");
    }
}

#[rstest]
#[case(Width::U8, Word(1), None, 4095, "ldrb w1, [x2, #0xfff]", "strb")]
#[case(Width::U16, Word(1), None, 8190, "ldrh w1, [x2, #0x1ffe]", "strh")]
#[case(Width::U32, Word(1), None, -4, "ldur w1, [x2, #-0x4]", "stur w1")]
#[case(Width::I32, Word(1), None, 12, "ldrsw x1, [x2, #0xc]", "str w1")]
#[case(Width::U64, Word(1), None, 9, "ldur x1, [x2, #0x9]", "stur x1")]
#[case(Width::F64, Float(1), None, 32760, "ldr d1, [x2, #0x7ff8]", "str d1")]
#[case(Width::U64, Word(1), None, -264, "sub x17, x2, #0x108; ldr x1, [x17]", "str x1")]
#[case(
    Width::U64,
    Word(1),
    None,
    40000,
    "mov x17, #0x9c40; add x17, x2, x17; ldr x1, [x17]",
    "str x1"
)]
#[case(Width::F64, Float(1), Some(3), 0, "ldr d1, [x2, x3, lsl #3]", "str d1")]
#[case(Width::U8, Word(1), Some(0), 0, "ldrb w1, [x2, x3]", "strb")]
#[case(Width::U8, Word(1), Some(3), 0, "add x17, x2, x3, lsl #3; ldrb w1, [x17]", "strb")]
#[case(Width::U64, Word(1), Some(3), -8, "add x17, x2, x3, lsl #3; ldur x1, [x17, #-0x8]", "stur x1")]
#[case(Width::U32, Word(1), Some(1), -300, "sub x17, x2, #0x12c; add x17, x17, x3, lsl #1; ldr w1, [x17]", "str w1")]
fn each_address_has_a_form(
    #[case] width: Width,
    #[case] register: Hard,
    #[case] shift: Option<u8>,
    #[case] offset: i32,
    #[case] load: &str,
    #[case] store: &str,
) {
    let address = Address { base: Word(2), index: shift.map(|shift| (Word(3), shift)), offset };
    assert_eq!(listing(|code| code.load(width, register, address)).join("; "), load);
    let text = listing(|code| code.store(width, register, address)).pop().unwrap();
    assert!(text.starts_with(store) && text.ends_with(&load[load.find('[').unwrap()..]), "{text}");
}

#[test]
fn jumps_reach_the_other_section_and_the_pool() {
    let [start, next, cold] = [0, 1, 2].map(Label);
    let texts = listing(|code| {
        code.bind(start, Hot, 1);
        code.branch(Test::Zero { register: Word(5), is_zero: true }, next);
        code.jump(cold);
        code.bind(next, Hot, 1);
        code.load_constant(Float(4), 7);
        code.branch(Test::Flags(Flags::LESS), start);
        code.jump(next);
        code.bind(cold, Cold, 1);
        code.jump_to(Word(1));
    });
    assert_eq!(texts, ["cbnz x5, $+0x10", "ldr d4, $+0x14", "b.lt $-0x8", "b $-0x8", "br x1"]);
}
