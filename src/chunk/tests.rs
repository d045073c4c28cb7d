//! Round trips of generated programs, and chunks that are cut short or damaged.

use core::ops::ControlFlow;
use std::collections::{BTreeMap, BTreeSet};
use std::format;
use std::string::String;
use std::vec::Vec;

use super::{FORMAT, HEADER, Lua51, Unlinked, read, write};
use crate::bytecode::{Chunk, Failure, Function, Input, Instruction, StringPool};
use crate::compiler::compile;
use crate::dialect::DIALECT;
use crate::memory::{Boxed, Memory};

/// Templates in which `E` is an expression, `V` a variable and `B` a block.
#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "local V, V = E", "local V", "V = E", "V, V.x, V[E] = E, E", "V(E, E)", "V:m(E)",
    "local function V(V, ...) B end", "function V.f(...) B return E, ... end", "do B return V(E) end",
    "if E then B elseif E then B else B end", "while E do B if E then break end B end",
    "repeat B until E", "for i = E, E do V = i B end", "for k, V in E do B V = k do break end end",
];
const GOTOS: &[&str] =
    &["do ::top:: B if E then goto top end end", "do do B goto out end ::out:: end"];
const DECLARATIONS: &[&str] = &[
    "do global *; global h, j = E, E B end",
    "do global *; global function h(...) B end end",
    "local function V(...t) B return t[E], t.n end",
    "local function V(...t) B t.n = E return ... end",
];
const ATTRIBUTES: &[&str] = &["local c <const>, d <close> = E, E", "local e <const> = 7; V = e"];
#[rustfmt::skip]
const EXPRESSIONS: &[&str] = &[
    "E + E", "E - E", "E * E", "E / E", "E % E", "E ^ E", "E .. E", "E < E", "E >= E", "E == E",
    "E and E", "E or E", "not E", "- E", "#E", "(E)", "V[E]", "V.x", "V(E)", "{E, x = E, [E] = E, ...}",
    "function(...) B end",
];
const BIT_OPERATIONS: &[&str] = &["E & E", "E | E", "E ~ E", "E << E", "E >> E", "E // E", "~E"];
const VARIABLES: &[&str] = &["a", "b", "g", "a_name_that_is_too_long_to_be_a_short_string"];
const ATOMS: &[&str] = &["V", "V", "V", "nil", "true", "1", "200", "2.0", "0.5", "1e9", "'s'"];

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    /// One of the templates of those lists that apply.
    fn pick(&mut self, lists: &[(bool, &[&'static str])]) -> &'static str {
        let all: Vec<_> = lists.iter().filter(|list| list.0).flat_map(|list| list.1).collect();
        all[self.below(all.len())]
    }

    fn expand(&mut self, template: &str, depth: usize) -> String {
        let has_goto = DIALECT.syntax.has_goto;
        let mut text = String::new();
        for symbol in template.chars() {
            let is_leaf = self.below(6) < depth;
            let inner = match symbol {
                'V' => self.pick(&[(true, VARIABLES)]),
                'E' if is_leaf => self.pick(&[(true, ATOMS)]),
                'E' => self.pick(&[(true, EXPRESSIONS), (DIALECT.has_integers, BIT_OPERATIONS)]),
                'B' if is_leaf => "",
                'B' => "S\nS\n",
                'S' => {
                    let has_attributes = DIALECT.syntax.has_attributes;
                    self.pick(&[
                        (true, STATEMENTS),
                        (has_goto, GOTOS),
                        (has_attributes, ATTRIBUTES),
                        (DIALECT.syntax.has_global_declarations, DECLARATIONS),
                    ])
                }
                _ => {
                    text.push(symbol);
                    continue;
                }
            };
            let inner = inner.replace("top", &format!("top{depth}"));
            text += &self.expand(&inner, depth + usize::from(symbol != 'S'));
        }
        text
    }
}

/// A valid program. Every other one has more constants than an operand can name.
fn program(seed: u64) -> String {
    let filler: String = (0..300 * (seed % 2)).map(|index| format!("'k{index}',")).collect();
    format!("local a = {{{filler}}}\n{}", Random(seed).expand("B B B", 0))
}

fn compiled<'m>(memory: &'m Memory, source: &str) -> Chunk<'m> {
    let chunk = compile(memory, Input::new(memory, &mut source.as_bytes()), b"=test", 0);
    chunk.unwrap_or_else(|failure| panic!("{}\n{source}", message(failure))).into_inner()
}

fn message(failure: Failure) -> String {
    let Failure::Syntax(text) = failure else { panic!("not a syntax error") };
    String::from_utf8_lossy(&text).into()
}

fn dump(chunk: &Chunk, strip: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut append = |piece: &[u8]| {
        bytes.extend_from_slice(piece);
        ControlFlow::Continue(())
    };
    let mut numbers = BTreeMap::new();
    let mut numbering =
        |text, unused| ControlFlow::Continue(*numbers.entry(text).or_insert(unused));
    assert!(write(&Unlinked::main_of(chunk), strip, &mut numbering, &mut append).is_continue());
    bytes
}

fn load<'m>(memory: &'m Memory, mut bytes: &[u8]) -> Result<Chunk<'m>, String> {
    read(memory, Input::new(memory, &mut bytes), b"=test").map(Boxed::into_inner).map_err(message)
}

/// What the debug interface can see of a function and its descendants.
fn outline(function: &Function, strings: &StringPool) -> String {
    let lines: BTreeSet<_> = function.lines.iter(function.first_line).collect();
    let locals: Vec<_> = function.locals.iter().map(|local| strings.get(local.name)).collect();
    let upvalues = function.upvalues.iter();
    let upvalues: Vec<_> =
        upvalues.map(|it| (it.name.map(|id| strings.get(id)), it.in_stack, it.index)).collect();
    let children: String = function.children.iter().map(|child| outline(child, strings)).collect();
    let shape = (function.first_line, function.last_line, function.parameters, function.varargs);
    format!("{shape:?} {lines:?} {locals:?} {upvalues:?} [{children}]\n")
}

#[test]
fn programs_survive_a_round_trip() {
    let memory = Memory::system();
    for seed in 0..400 {
        let chunk = compiled(&memory, &program(seed));
        let bytes = dump(&chunk, false);
        let again = load(&memory, &bytes).unwrap_or_else(|error| panic!("{seed}: {error}"));
        assert_eq!(outline(&again.main, &again.strings), outline(&chunk.main, &chunk.strings));
        assert!(dump(&again, false) == bytes, "seed {seed}");

        let stripped = load(&memory, &dump(&again, true)).unwrap();
        assert!(stripped.main.lines.deltas.is_empty() && stripped.main.locals.is_empty());
        assert!(dump(&stripped, true) == dump(&chunk, true), "seed {seed}");
        load(&memory, &dump(&stripped, false)).unwrap();
    }
    assert_eq!(memory.in_use(), 0);
}

#[test]
fn long_loops_and_lists_survive_a_round_trip() {
    let memory = Memory::system();
    // An addition takes two instructions since 5.4.
    let turns = 120_000 / (1 + Instruction::ARITHMETIC_WIDTH);
    let (body, items) = ("g = i + k ".repeat(turns), "1,".repeat(30_000));
    let source = format!("for i = 1, 2 do for k in k do {body} end end return {{{items}}}");
    let chunk = compiled(&memory, &source);
    let again = load(&memory, &dump(&chunk, false)).unwrap();
    assert!(again.main.code.len() > 90_000 && *again.main.code == *chunk.main.code);
}

#[test]
fn every_prefix_is_truncated() {
    let memory = Memory::system();
    let bytes = dump(&compiled(&memory, &program(2)), false);
    let complaint = if FORMAT == Lua51 { "unexpected end" } else { "truncated" };
    for length in 1..bytes.len() {
        assert!(load(&memory, &bytes[..length]).err().unwrap().contains(complaint));
    }
}

#[test]
fn each_field_of_the_header_is_checked() {
    let memory = Memory::system();
    let bytes = dump(&compiled(&memory, ""), false);
    let mut end = 0;
    for (field, complaint) in HEADER {
        end += field.len();
        let mut damaged = bytes.clone();
        damaged[end - 1] ^= 1;
        assert!(load(&memory, &damaged).err().unwrap().contains(complaint));
    }
}

#[test]
fn a_writer_that_breaks_off_is_not_called_again() {
    let (memory, mut calls) = (Memory::system(), 0);
    let mut refuse = |_: &[u8]| {
        calls += 1;
        ControlFlow::Break(())
    };
    let chunk = compiled(&memory, &program(1));
    let mut numbering = |_, unused| ControlFlow::Continue(unused);
    assert!(write(&Unlinked::main_of(&chunk), false, &mut numbering, &mut refuse).is_break());
    assert_eq!(calls, 1);
}

#[test]
fn damage_is_refused_or_can_be_written_again() {
    let (memory, mut random) = (Memory::system(), Random(7));
    let mut refused = 0;
    for seed in 0..40 {
        let bytes = dump(&compiled(&memory, &program(seed * 2)), seed % 2 == 0);
        for _ in 0..200 {
            let mut damaged = bytes.clone();
            damaged[random.below(bytes.len())] = random.below(256) as u8;
            match load(&memory, &damaged) {
                Ok(chunk) => assert!(load(&memory, &dump(&chunk, false)).is_ok()),
                Err(_) => refused += 1,
            }
        }
    }
    assert!((1000..8000).contains(&refused), "{refused}");
    assert_eq!(memory.in_use(), 0);
}
