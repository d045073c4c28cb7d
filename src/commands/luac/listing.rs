//! The outline of a listing: headings, constants, locals and upvalues.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;

use super::{FORMAT, Fatal, legacy_rows, rows, to_bytes};
use crate::door::chunks::ChunkFormat::{Lua51, Lua54};
use crate::door::chunks::{Chunk, Constant, Function, SIGNATURE, StringId, StringPool, Text};
use crate::door::{Address, File, Message, until_zero};

/// One instruction, as a listing shows it.
#[derive(Default)]
pub struct Row {
    pub name: &'static str,
    pub operands: String,
    /// The words after the semicolon, which say what the operands refer to.
    pub comments: Vec<Vec<u8>>,
    /// The next word is data, and has no row of its own.
    pub is_extended: bool,
}

impl Row {
    pub fn new(name: &'static str, operands: &[i64]) -> Self {
        let operands: Vec<_> = operands.iter().map(i64::to_string).collect();
        Self { name, operands: operands.join(" "), ..Self::default() }
    }

    pub fn comment(mut self, word: impl Message) -> Self {
        self.comments.push(to_bytes(word));
        self
    }
}

/// A function, and the strings that it refers to.
#[derive(Clone, Copy)]
pub struct Listed<'a, 'm> {
    pub function: &'a Function<'m>,
    strings: &'a StringPool<'m>,
}

/// Lists the code of every function, and if `is_full` its constants, locals and upvalues too. The
/// chunk comes from `read_as_stored`.
pub fn print(chunk: &Chunk, is_full: bool) -> Result<(), Fatal> {
    let mut text = Vec::new();
    let main = Listed { function: &chunk.main, strings: &chunk.strings };
    main.list(None, is_full, &mut |piece| text.extend_from_slice(piece));
    File::standard_output().write(&text).map_err(|errno| Fatal::cannot("write", c"stdout", errno))
}

type Out<'a> = &'a mut dyn FnMut(&[u8]);

fn counted(count: usize, noun: &str) -> impl Message {
    (count, " ", noun, (count != 1).then_some("s"))
}

fn address(function: &Function) -> Vec<u8> {
    to_bytes(Address(core::ptr::from_ref(function).cast()))
}

fn quoted(text: &[u8]) -> Vec<u8> {
    let mut result = vec![b'"'];
    for &byte in text {
        match byte {
            b'"' | b'\\' => result.extend([b'\\', byte]),
            0x07..=0x0d => result.extend([b'\\', b"abtnvfr"[usize::from(byte - 0x07)]]),
            b' '..=b'~' => result.push(byte),
            _ => result.extend(format!("\\{byte:03}").bytes()),
        }
    }
    result.push(b'"');
    result
}

impl<'a> Listed<'a, '_> {
    fn name(self, id: Option<StringId>) -> &'a [u8] {
        id.map_or(b"-", |id| until_zero(self.strings.get(id)))
    }

    pub fn upvalue(self, index: impl Into<u32>) -> &'a [u8] {
        self.name(self.function.upvalues.get(index.into() as usize).and_then(|it| it.name))
    }

    pub fn child(self, index: u32) -> Vec<u8> {
        self.function.children.get(index as usize).map(address).unwrap_or_default()
    }

    pub fn global(self, index: u32) -> &'a [u8] {
        self.name(match self.function.constants.get(index as usize) {
            Some(&Constant::String(id)) => Some(id),
            _ => None,
        })
    }

    pub fn constant(self, index: impl Into<u32>) -> Vec<u8> {
        match self.function.constants.get(index.into() as usize) {
            None => b"?".to_vec(),
            Some(Constant::Nil) => b"nil".to_vec(),
            Some(Constant::Boolean(value)) => value.to_string().into_bytes(),
            Some(&Constant::Integer(value)) => to_bytes(value),
            Some(&Constant::Float(value)) => Text::rounded(value).as_bytes().to_vec(),
            Some(&Constant::String(id)) => quoted(self.strings.get(id)),
        }
    }

    fn list(self, inherited: Option<StringId>, is_full: bool, out: Out) {
        let source = self.function.source.or(inherited);
        self.heading(source, out);
        self.code(out);
        if is_full {
            self.tables(out);
        }
        for function in self.function.children.iter() {
            Listed { function, ..self }.list(source, is_full, out);
        }
    }

    fn heading(self, source: Option<StringId>, out: Out) {
        let function = self.function;
        let source: &[u8] = match source.map_or(&b"=?"[..], |id| self.name(Some(id))) {
            [b'@' | b'=', name @ ..] => name,
            [first, ..] if *first == SIGNATURE[0] => b"(bstring)",
            _ => b"(string)",
        };
        let kind = if function.first_line == 0 { "\nmain <" } else { "\nfunction <" };
        (kind, source, ":", function.first_line, ",", function.last_line, "> (").write(out);
        let length = function.code.len();
        let bytes = (FORMAT == Lua51).then_some((", ", length * 4, " bytes"));
        (counted(length, "instruction"), bytes, " at ", &*address(function), ")\n").write(out);
        let (parameters, more) =
            (usize::from(function.parameters), function.varargs.are_taken().then_some("+"));
        (parameters, more, " param", (parameters != 1).then_some("s")).write(out);
        for (count, noun) in [
            (function.frame_size.into(), "slot"),
            (function.upvalues.len(), "upvalue"),
            (function.locals.len(), "local"),
            (function.constants.len(), "constant"),
            (function.children.len(), "function"),
        ] {
            (", ", counted(count, noun)).write(out);
        }
        out(b"\n");
    }

    fn code(self, out: Out) {
        let lines: Vec<_> = self.function.lines.iter(self.function.first_line).collect();
        let mut pc = 0;
        while pc < self.function.code.len() {
            let row =
                if FORMAT >= Lua54 { rows::row(self, pc) } else { legacy_rows::row(self, pc) };
            let line = lines.get(pc).filter(|&&line| line > 0).map_or("-".into(), u32::to_string);
            format!("\t{}\t[{line}]\t{:9}\t{}", pc + 1, row.name, row.operands).write(out);
            if !row.comments.is_empty() {
                ("\t; ", &*row.comments.join(&b' ')).write(out);
            }
            out(b"\n");
            pc += 1 + usize::from(row.is_extended);
        }
    }

    fn tables(self, out: Out) {
        let Function { constants, locals, upvalues, .. } = self.function;
        let address = address(self.function);
        let title = |what, count: usize| (what, " (", count, ") for ", &*address, ":\n");

        title("constants", constants.len()).write(out);
        for (index, constant) in constants.iter().enumerate() {
            let kind = match constant {
                _ if FORMAT < Lua54 => "",
                Constant::Nil => "N\t",
                Constant::Boolean(_) => "B\t",
                Constant::Integer(_) => "I\t",
                Constant::Float(_) => "F\t",
                Constant::String(_) => "S\t",
            };
            let number = index + usize::from(FORMAT < Lua54);
            ("\t", number, "\t", kind, &*self.constant(index as u32), "\n").write(out);
        }

        title("locals", locals.len()).write(out);
        for (index, local) in locals.iter().enumerate() {
            let name = self.name(Some(local.name));
            ("\t", index, "\t", name, "\t", local.start_pc + 1, "\t", local.end_pc + 1, "\n")
                .write(out);
        }

        let shown: Vec<_> =
            upvalues.iter().filter(|it| FORMAT != Lua51 || it.name.is_some()).collect();
        title("upvalues", shown.len()).write(out);
        for (index, upvalue) in shown.into_iter().enumerate() {
            let origin = ("\t", u32::from(upvalue.in_stack), "\t", u32::from(upvalue.index));
            let origin = (FORMAT != Lua51).then_some(origin);
            ("\t", index, "\t", self.name(upvalue.name), origin, "\n").write(out);
        }
    }
}
