//! The compiler's messages, limits and choices of instruction. In these builds it also verifies
//! all that it writes.

use std::format;
use std::string::String;
use std::vec::Vec;

use rstest::rstest;

use super::{SYNTAX, compile};
use crate::bytecode::{
    Chunk, Constant, Failure, IS_LEGACY, Input, Instruction, Opcode, ReadFailure, Source,
};
use crate::dialect::{DIALECT, Lua52, Lua53, before};
use crate::memory::{Boxed, Memory};

/// Gives its bytes one at a time.
struct Trickle<'a>(&'a [u8]);

impl Source for Trickle<'_> {
    fn next_piece(&mut self, _limit: usize) -> Result<&[u8], ReadFailure> {
        self.0.next_piece(1)
    }
}

fn compile_from<'m>(memory: &'m Memory, source: &mut dyn Source) -> Result<Chunk<'m>, String> {
    compile(memory, Input::new(memory, source), b"=test", 0).map(Boxed::into_inner).map_err(
        |failure| match failure {
            Failure::Syntax(text) | Failure::Limit(text) => String::from_utf8_lossy(&text).into(),
            Failure::TooDeep => "too deep".into(),
            Failure::OutOfMemory | Failure::Reader => panic!("neither can fail here"),
        },
    )
}

fn compiled<'m>(memory: &'m Memory, source: &str) -> Chunk<'m> {
    compile_from(memory, &mut source.as_bytes()).unwrap()
}

/// The error in `source`, which must not depend on how that is cut into pieces.
fn error_in(source: &str) -> Option<String> {
    let memory = Memory::system();
    let error = compile_from(&memory, &mut source.as_bytes()).err();
    assert_eq!(compile_from(&memory, &mut Trickle(source.as_bytes())).err(), error);
    assert_eq!(memory.in_use(), 0);
    error
}

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[rstest]
#[case("x = = 1", "1: unexpected symbol near '='")]
#[case("x = 1\r\n\n\ry = )", "3: unexpected symbol near ')'")]
#[case("x = 3..2", "1: malformed number near '3..2'")]
#[case("x = 'a\\tb\ny'", "1: unfinished string near ''a\tb'")]
#[case("x = [=a", "1: invalid long string delimiter near '[='")]
#[case("for i 'a\\65' do end", "1: '=' or 'in' expected near ''aA''")]
#[case("for i [==[\nx]]]==] do end", "2: '=' or 'in' expected near '[==[x]]]==]'")]
#[case("if x then\n\nuntil", "3: 'end' expected (to close 'if' at line 1) near 'until'")]
#[case("f = {a b}", "1: '}' expected near 'b'")]
#[case("(a) = 1", "1: syntax error near '='")]
#[case("function f() return ... end", "1: cannot use '...' outside a vararg function near '...'")]
#[case("function f(a, 1) end", "1: <name> or '...' expected near '1'")]
fn errors_are_worded_alike_in_every_dialect(#[case] source: &str, #[case] message: &str) {
    assert_eq!(error_in(source), Some(format!("test:{message}")));
}

#[rstest]
#[case("local", "<name> expected near <eof>", None, "'<name>' expected near '<eof>'")]
#[case(
    "x = \x01",
    "unexpected symbol near '<\\1>'",
    Some("unexpected symbol near char(1)"),
    "unexpected symbol near 'char(1)'"
)]
#[case(
    "x = '\\400'",
    "decimal escape too large near ''\\400''",
    Some("decimal escape too large near '\\400'"),
    "escape sequence too large near '''"
)]
#[case("x y", "syntax error near 'y'", None, "'=' expected near 'y'")]
#[case("goto a", "no visible label 'a' for <goto> at line 1", None, "'=' expected near 'a'")]
#[case("::a:: ::a::", "label 'a' already defined on line 1", None, "unexpected symbol near ':'")]
#[case(
    "--[[",
    "unfinished long comment (starting at line 1) near <eof>",
    Some("unfinished long comment near <eof>"),
    "unfinished long comment near '<eof>'"
)]
fn errors_are_worded_by_dialect(
    #[case] source: &str,
    #[case] usual: &str,
    #[case] in_5_2: Option<&str>,
    #[case] in_5_1: &str,
) {
    let message =
        if before(Lua52) { in_5_1 } else { in_5_2.filter(|_| before(Lua53)).unwrap_or(usual) };
    assert_eq!(error_in(source), Some(format!("test:1: {message}")));
}

#[rstest]
#[case(r"'\a\b\f\n\r\t\v\\\''", b"\x07\x08\x0c\n\r\t\x0b\\'")]
#[case(r"'\0\65\0659'", b"\0AA9")]
#[case("'a\\\r\nb'", b"a\nb")]
#[case("[[\r\na\n\rb\r]]", b"a\nb\n")]
#[case("[==[]]=]]===]==]", b"]]=]]===")]
fn strings_are_decoded(#[case] literal: &str, #[case] value: &[u8]) {
    let (memory, source) = (Memory::system(), format!("return {literal}"));
    let chunk = compile_from(&memory, &mut Trickle(source.as_bytes())).unwrap();
    let [Constant::String(id)] = *chunk.main.constants else { panic!("not one string") };
    assert_eq!(chunk.strings.get(id), value);
}

#[rstest]
#[case("2 * 3 + 4 ^ 0.5", true)]
#[case("-(1 / 4)", true)]
#[case("1 / 0", false)]
#[case("1 % 0", false)]
#[case("-0.0", before(Lua53))]
#[case("'1' + 1", false)]
fn only_safe_arithmetic_is_folded(#[case] expression: &str, #[case] is_folded: bool) {
    let memory = Memory::system();
    let chunk = compiled(&memory, &format!("return {expression}"));
    let mut opcodes = chunk.main.code.iter().map(|instruction| instruction.opcode());
    assert_eq!(!opcodes.any(|it| it.is_arithmetic() || it == Opcode::Negate), is_folded);
}

#[test]
fn integers_and_floats_are_different_constants() {
    let memory = Memory::system();
    let chunk = compiled(&memory, "return 1000000, 1000000.0, 1000000, 1e6");
    assert_eq!(chunk.main.constants.len(), 1 + usize::from(DIALECT.has_integers));
}

#[test]
fn an_upvalue_is_threaded_through_the_functions_between() {
    let memory = Memory::system();
    let chunk =
        compiled(&memory, "local a, b; return function() return function() return b end end");
    let (outer, inner) = (&chunk.main.children[0], &chunk.main.children[0].children[0]);
    let origins: Vec<_> = outer
        .upvalues
        .iter()
        .chain(inner.upvalues.iter())
        .map(|it| (it.in_stack, it.index))
        .collect();
    assert_eq!(origins, [(true, 1), (false, 0)]);
}

#[test]
fn locals_stop_at_two_hundred() {
    let locals = |count| numbered(count, |index| format!("local v{index} "));
    assert_eq!(error_in(&locals(200)), None);
    assert!(error_in(&locals(201)).unwrap().contains("local variables"));
}

#[test]
fn upvalues_stop_at_the_dialects_limit() {
    let capturing = |count: usize| {
        let declare = |range: core::ops::Range<_>| -> String {
            range.map(|index| format!("local v{index} ")).collect()
        };
        let (outer, inner) = (declare(0..count / 2), declare(count / 2..count));
        let uses = numbered(count, |index| format!("v{index} = nil "));
        format!("{outer} return function() {inner} return function() {uses} end end")
    };
    assert_eq!(error_in(&capturing(SYNTAX.max_upvalues)), None);
    assert!(error_in(&capturing(SYNTAX.max_upvalues + 1)).unwrap().contains("upvalues"));
}

#[rstest]
#[case("return ", "(", "1", ")")]
#[case("return ", "{a = ", "1", "}")]
#[case("return ", "f(", "", ")")]
#[case("", "for k in k do local function f() ", "", "end end ")]
#[case("", "if x then ", "", "end ")]
#[case("", "function f() ", "", "end ")]
fn nesting_is_limited_within_a_small_stack(
    #[case] start: &'static str,
    #[case] open: &'static str,
    #[case] middle: &'static str,
    #[case] close: &'static str,
) {
    let nested =
        move |depth| format!("{start}{}{middle}{}", open.repeat(depth), close.repeat(depth));
    let check = move || {
        assert_eq!(error_in(&nested(90)), None);
        let error = error_in(&nested(10_000)).unwrap();
        assert!(error.contains("levels") || error == "too deep", "{error}");
    };
    std::thread::Builder::new().stack_size(192 << 10).spawn(check).unwrap().join().unwrap();
}

const MANY: usize = 100_000;

/// How many items of fewer than ten instructions one jump can pass.
const PASSED: usize = if IS_LEGACY { Instruction::MAX_BX as usize / 20 } else { MANY };

#[rstest]
#[case::constants("return {", |index| format!("{index}.5, 's{index}', "), "}", MANY)]
#[case::functions("", |_| "f = function() end ".into(), "", MANY)]
#[case::branches("if x then ", |index| format!("elseif x == {index} then "), "end", PASSED)]
#[case::alternatives("return x", |_| " or x and y < z".into(), "", PASSED)]
#[case::loop_body("local a for i = 1, 2 do for k in k do ", |_| "a = k ".into(), "end end", MANY)]
fn long_source_compiles(
    #[case] start: &str,
    #[case] item: fn(usize) -> String,
    #[case] end: &str,
    #[case] count: usize,
) {
    let memory = Memory::system();
    let chunk = compiled(&memory, &format!("{start}{}{end}", numbered(count, item)));
    assert!(chunk.main.code.len() >= count);
}

#[rstest]
#[case::sum("return x", " + x", MANY)]
#[case::fields("return x", ".y", MANY)]
#[case::keys("return x", "[x]", MANY)]
#[case::calls("x", "()", MANY)]
#[case::methods("x", ":y(x)", MANY)]
#[case::comparisons("return x", " == x", MANY)]
#[case::conjunction("return x", " and x", PASSED)]
#[case::disjunction("return x", " or not x", PASSED)]
fn a_long_chain_takes_no_native_stack(
    #[case] start: &str,
    #[case] link: &str,
    #[case] count: usize,
) {
    let source = format!("{start}{}", link.repeat(count));
    let check = move || assert!(compiled(&Memory::system(), &source).main.code.len() >= count);
    std::thread::Builder::new().stack_size(192 << 10).spawn(check).unwrap().join().unwrap();
}

#[rstest]
#[case::into_another_register("c = a or b", 1, 0)]
#[case::into_its_own_register("a = a or b", 0, 1)]
#[case::left_for_another_operand("c = a and b or c", 1, 1)]
#[case::negated("c = not (a or b)", 0, 1)]
#[case::as_a_condition("if a or b then end", 0, 2)]
#[case::known_to_go_on("c = true and nil or b", 0, 0)]
fn a_test_copies_its_operand_only_if_that_is_the_result(
    #[case] statement: &str,
    #[case] copying: usize,
    #[case] plain: usize,
) {
    let memory = Memory::system();
    let chunk = compiled(&memory, &format!("local a, b, c = ... {statement}"));
    let count = |opcode| chunk.main.code.iter().filter(|it| it.is(opcode)).count();
    assert_eq!((count(Opcode::TestSet), count(Opcode::Test)), (copying, plain));
}

#[rstest]
#[case::at_the_next_instruction("if a then # # end x, y = a + a, 1", ",")]
#[case::between_arms("if a then elseif a then # # else end", "else")]
#[case::through_another_jump("if a then if a then # end else # end x(y)", "(")]
#[case::after_a_whole_condition("if a and a or a then # # end x(y)", "(")]
#[case::backwards("while a do # # end", "end")]
fn an_overlong_jump_is_reported_where_luac_finds_it(#[case] outline: &str, #[case] near: &str) {
    let source = format!("local a, b {}", outline.replace('#', &"a = b ".repeat(70_000)));
    let message = format!("test:1: control structure too long near '{near}'");
    assert_eq!(error_in(&source), IS_LEGACY.then_some(message));
}

#[test]
fn a_jump_that_cannot_reach_is_an_error() {
    let source = format!("local a for i = 1, 2 do {} end", "a = i ".repeat(140_000));
    assert!(error_in(&source).unwrap().contains("control structure too long"));
}

/// The positions are those of `luac` 5.4.8. Each `#` is 130 empty lines.
#[rstest]
#[case::call("a(b + b#)", &[5, 6])]
#[case::unary("a = -(b + b#)", &[4, 5])]
#[case::arithmetic("a = a + (b + b#)", &[4, 5, 6])]
#[case::generic_loop("for k in a do#a = b end", &[5, 6, 7, 8])]
fn an_instruction_that_goes_back_to_an_earlier_line_keeps_its_anchor(
    #[case] statement: &str,
    #[case] anchored: &[u32],
) {
    let memory = Memory::system();
    let source = format!("local a, b = ... {} a = b", statement.replace('#', &"\n".repeat(130)));
    let chunk = compiled(&memory, &source);
    let found: Vec<u32> = chunk.main.lines.anchors.iter().map(|anchor| anchor.pc).collect();
    // Only Lua 5.4's chunks have anchors. Elsewhere there are no more than the lines need.
    assert!(if IS_LEGACY { found.len() <= anchored.len() } else { found == anchored }, "{found:?}");
}
