//! The assembler against a disassembler that shares nothing with it.

use std::format;
use std::string::String;
use std::vec::Vec;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, MemorySizeOptions};
use rstest::rstest;

use super::assembler::{Assembler, Flags, Opcode, Operand, Size};
use super::instructions::*;
use crate::backend::Temperature::{Cold, Hot};
use crate::backend::generator::{Label, Register};
use crate::memory::Memory;

/// What `write` assembles, as text. It starts at address zero, and ends at the first `int3`.
fn listing(write: impl FnOnce(&mut Assembler)) -> Vec<String> {
    let memory = Memory::system();
    let mut assembler = Assembler::new(&memory, 0, 64).unwrap();
    write(&mut assembler);
    assembler.raw(&[0xCC]);
    let code = assembler.finish().unwrap().code;

    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_number_base(iced_x86::NumberBase::Decimal);
    options.set_memory_size_options(MemorySizeOptions::Always);
    options.set_signed_immediate_operands(true);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_always_show_scale(true);
    let texts = Decoder::new(64, &code, DecoderOptions::NONE).into_iter().map(|instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        text
    });
    texts
        .take_while(|text| text != "int3")
        .filter(|text| !text.contains("nop") && text != "xchg ax,ax")
        .collect()
}

/// The name of the register `number` for operands of `bits`. 128 stands for a float.
fn name(number: u8, bits: u8) -> String {
    let old = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"].get(usize::from(number));
    match (bits, old) {
        (128, _) => format!("xmm{number}"),
        (64, Some(old)) => format!("r{old}"),
        (32, Some(old)) => format!("e{old}"),
        (16, Some(old)) => String::from(*old),
        (_, Some(old)) => format!("{}l", old.trim_end_matches('x')),
        (64, None) => format!("r{number}"),
        (32, None) => format!("r{number}d"),
        (16, None) => format!("r{number}w"),
        (_, None) => format!("r{number}b"),
    }
}

fn register(number: u8, bits: u8) -> Register {
    Register(if bits == 128 { XMM0.0 + number } else { number })
}

/// Every base, with no index and with each, at offsets of each length.
fn addresses() -> impl Iterator<Item = (Operand, String)> {
    let indices = || (0..16).filter(|&it| it != RSP.0).map(|it| Some((it, it % 4))).chain([None]);
    let places = (0..16).flat_map(move |base| indices().map(move |index| (base, index)));
    places.flat_map(|(base, index)| {
        [0, 127, 128, -128, -129].map(|offset| {
            let scaled = index.map(|(index, shift)| format!("+{}*{}", name(index, 64), 1 << shift));
            let added = (offset != 0).then(|| format!("{offset:+}"));
            let text = format!(
                "[{}{}{}]",
                name(base, 64),
                scaled.unwrap_or_default(),
                added.unwrap_or_default()
            );
            let index = index.map(|(index, shift)| (Register(index), shift));
            (Operand::Memory { base: Register(base), index, offset }, text)
        })
    })
}

/// In `form`, `R` is the register and `M` the address.
#[rstest]
#[case(MOV_LOAD, 64, "mov R,qword ptr M")]
#[case(MOV_LOAD_32, 32, "mov R,dword ptr M")]
#[case(MOVSXD, 64, "movsxd R,dword ptr M")]
#[case(MOVZX_8, 32, "movzx R,byte ptr M")]
#[case(MOVZX_16, 32, "movzx R,word ptr M")]
#[case(MOV_STORE, 64, "mov qword ptr M,R")]
#[case(MOV_STORE_32, 32, "mov dword ptr M,R")]
#[case(MOV_STORE_16, 16, "mov word ptr M,R")]
#[case(MOV_STORE_8, 8, "mov byte ptr M,R")]
#[case(LEA, 64, "lea R,M")]
#[case(CMP_STORED, 64, "cmp qword ptr M,R")]
#[case(TEST, 64, "test qword ptr M,R")]
#[case(MOVSD_LOAD, 128, "movsd R,qword ptr M")]
#[case(MOVSD_STORE, 128, "movsd qword ptr M,R")]
#[case(CVTSI2SD, 128, "cvtsi2sd R,qword ptr M")]
fn every_address_is_encoded(#[case] opcode: Opcode, #[case] bits: u8, #[case] form: &str) {
    for (number, (address, text)) in (0..16).cycle().zip(addresses()) {
        let expected = form.replace('R', &name(number, bits)).replace('M', &text);
        assert_eq!(listing(|code| code.op(opcode, register(number, bits), address)), [expected]);
    }
}

#[rstest]
#[case(IMUL, [64, 64], "imul")]
#[case(CMOVL, [64, 64], "cmovl")]
#[case(CMOVG, [64, 64], "cmovg")]
#[case(MOVAPS, [128, 128], "movaps")]
#[case(MOVQ_TO_FLOAT, [128, 64], "movq")]
#[case(ADDSD, [128, 128], "addsd")]
#[case(SUBSD, [128, 128], "subsd")]
#[case(MULSD, [128, 128], "mulsd")]
#[case(DIVSD, [128, 128], "divsd")]
#[case(MINSD, [128, 128], "minsd")]
#[case(MAXSD, [128, 128], "maxsd")]
#[case(SQRTSD, [128, 128], "sqrtsd")]
#[case(ANDPS, [128, 128], "andps")]
#[case(XORPS, [128, 128], "xorps")]
#[case(UCOMISD, [128, 128], "ucomisd")]
#[case(CVTTSD2SI, [64, 128], "cvttsd2si")]
fn every_pair_of_registers_is_encoded(
    #[case] opcode: Opcode,
    #[case] bits: [u8; 2],
    #[case] mnemonic: &str,
) {
    for (first, second) in (0..=255).map(|both| (both / 16, both % 16)) {
        let source = Operand::Register(register(second, bits[1]));
        let expected = format!("{mnemonic} {},{}", name(first, bits[0]), name(second, bits[1]));
        assert_eq!(listing(|code| code.op(opcode, register(first, bits[0]), source)), [expected]);
    }
}

#[test]
fn immediates_keep_their_value_at_each_length() {
    let (r9, at_rsi) =
        (Operand::Register(R9), Operand::Memory { base: RSI, index: None, offset: 0 });
    let texts = listing(|code| {
        [5, u32::MAX.into(), -1, 1 << 32].into_iter().for_each(|bits| code.load_constant(R9, bits));
        code.load_constant(RCX, 7);
        code.arithmetic_with(Arithmetic::Add, Size::Wide, r9, -128);
        code.arithmetic_with(Arithmetic::And, Size::Wide, r9, 128);
        code.arithmetic_with(Arithmetic::Compare, Size::Byte, at_rsi, 11);
        code.arithmetic_with(Arithmetic::Compare, Size::Narrow, at_rsi, 70000);
        code.test_with(Size::Byte, at_rsi, 64);
        code.shift(Shift::RightSigned, R9, Some(63));
        code.shift(Shift::Left, RDX, None);
        code.widening(Widening::Divide, r9);
        code.emit(ROUNDSD, XMM15, Operand::Register(XMM1), &[9]);
    });
    let expected = [
        "mov r9d,5",
        "mov r9d,-1",
        "mov r9,-1",
        "mov r9,4294967296",
        "mov ecx,7",
        "add r9,-128",
        "and r9,128",
        "cmp byte ptr [rsi],11",
        "cmp dword ptr [rsi],70000",
        "test byte ptr [rsi],64",
        "sar r9,63",
        "shl rdx,cl",
        "div r9",
        "roundsd xmm15,xmm1,9",
    ];
    assert_eq!(texts, expected);
}

#[test]
fn jumps_are_shortened_and_reach_the_other_section_and_the_pool() {
    let [start, relay, next, cold] = [0, 1, 2, 3].map(Label);
    let texts = listing(|code| {
        code.bind(start, Hot, 1);
        // A branch over a jump becomes the opposite branch, and a jump to a jump goes straight on.
        code.branch(Flags::LESS, next);
        code.jump(relay);
        code.bind(relay, Hot, 1);
        code.jump(cold);
        code.bind(next, Hot, 1);
        code.op(ADDSD, XMM0, Operand::Pooled(7));
        code.jump(start);
        code.bind(cold, Cold, 1);
        code.jump_to(Operand::Pooled(7));
    });
    assert_eq!(texts, ["jge 24", "addsd xmm0,qword ptr [32]", "jmp 0", "jmp qword ptr [32]"]);
}
