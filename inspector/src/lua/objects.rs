//! Values, strings and tables.

use super::State;
use crate::description::{ABSENT, SLOT_SIZE, tag};
use crate::target::{Reading, Unreadable};
use crate::text::printable;

/// No name is read further than this.
const LONGEST_NAME: u64 = 240;

/// No value is shown further than this.
const LONGEST_VALUE: u64 = 60;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    pub payload: u64,
    pub tag: u8,
}

impl Value {
    pub const NIL: Self = Self { payload: 0, tag: tag::NIL };

    pub fn table(payload: u64) -> Self {
        Self { payload, tag: tag::TABLE }
    }

    pub fn is_object(self) -> bool {
        self.tag >= tag::SHORT_STRING
    }

    pub fn is_string(self) -> bool {
        matches!(self.tag, tag::SHORT_STRING | tag::LONG_STRING)
    }

    pub fn is_native_function(self) -> bool {
        matches!(self.tag, tag::C_FUNCTION | tag::BUILTIN | tag::NATIVE_CLOSURE)
    }

    pub fn type_name(self) -> &'static str {
        match self.tag {
            tag::NIL => "nil",
            tag::FALSE | tag::TRUE => "boolean",
            tag::INTEGER | tag::FLOAT => "number",
            tag::SHORT_STRING | tag::LONG_STRING => "string",
            tag::TABLE => "table",
            tag::LIGHT_USERDATA | tag::USERDATA => "userdata",
            tag::C_FUNCTION | tag::BUILTIN | tag::LUA_CLOSURE | tag::NATIVE_CLOSURE => "function",
            tag::THREAD => "thread",
            tag::PROTOTYPE => "code",
            tag::UPVALUE => "upvalue",
            _ => "damaged",
        }
    }
}

fn word_at(bytes: &[u8], offset: u64) -> Reading<u64> {
    let word = bytes.get(offset as usize..).and_then(<[u8]>::first_chunk).ok_or(Unreadable)?;
    Ok(u64::from_le_bytes(*word))
}

/// How many places a table has for values.
pub struct Capacity {
    pub elements: u64,
    pub nodes: u64,
}

impl State<'_> {
    pub fn value_at(&self, slot: u64) -> Reading<Value> {
        let bytes: [u8; SLOT_SIZE as usize] = self.memory.array(slot)?;
        Ok(Value { payload: word_at(&bytes, 0)?, tag: bytes[8] })
    }

    /// The object at `address`, which says itself what it is.
    pub fn object_at(&self, address: u64) -> Reading<Value> {
        Ok(Value { payload: address, tag: self.memory.byte(address)? })
    }

    /// The address of `value`, if an object with its tag is there.
    pub fn open(&self, value: Value) -> Reading<u64> {
        (value.is_object() && self.object_at(value.payload)? == value)
            .then_some(value.payload)
            .ok_or(Unreadable)
    }

    /// The address and the length of the bytes of a string.
    pub fn text_of(&self, string: u64) -> Reading<(u64, u64)> {
        let (layout, memory) = (&self.layout.string, self.memory);
        Ok(match memory.byte(string)? {
            tag::SHORT_STRING => {
                (string + layout.size, memory.byte(string + layout.short_length)?.into())
            }
            tag::LONG_STRING if layout.long_contents == ABSENT => {
                (string + layout.size, memory.word(string + layout.long_length)?)
            }
            tag::LONG_STRING => (
                memory.word(string + layout.long_contents)?,
                memory.word(string + layout.long_length)?,
            ),
            _ => return Err(Unreadable),
        })
    }

    fn excerpt(&self, string: u64, longest: u64) -> Reading<String> {
        let (address, length) = self.text_of(string)?;
        let text = printable(&self.memory.bytes(address, length.min(longest))?);
        Ok(if length > longest { text + "..." } else { text })
    }

    pub fn name(&self, string: u64) -> Reading<String> {
        self.excerpt(string, LONGEST_NAME)
    }

    /// A value as a script might write it, or else its type and address.
    pub fn show(&self, value: Value) -> String {
        match value.tag {
            tag::NIL => "nil".into(),
            tag::FALSE => "false".into(),
            tag::TRUE => "true".into(),
            tag::INTEGER => value.payload.cast_signed().to_string(),
            tag::FLOAT if self.layout.minor_version < 3 => {
                format!("{:?}", f64::from_bits(value.payload)).trim_end_matches(".0").into()
            }
            tag::FLOAT => format!("{:?}", f64::from_bits(value.payload)),
            _ => match value.is_string().then(|| self.excerpt(value.payload, LONGEST_VALUE)) {
                Some(Ok(text)) => format!("\"{}\"", text.replace('"', "\\\"")),
                _ => format!("{}: {:#x}", value.type_name(), value.payload),
            },
        }
    }

    pub fn capacity(&self, table: u64) -> Reading<Capacity> {
        let layout = &self.layout.table;
        let elements = self.memory.half(table + layout.array_size)?;
        Ok(Capacity { elements, nodes: self.memory.half(table + layout.node_mask)? + 1 })
    }

    /// The value for `key`, if the array part has a place for it.
    pub fn element(&self, table: u64, key: i64) -> Reading<Value> {
        let (size, index) = (self.capacity(table)?.elements, (key - 1).cast_unsigned());
        let array = self.memory.word(table + self.layout.table.array)?;
        if index >= size {
            return Ok(Value::NIL);
        }
        let tag = self.memory.byte(array.wrapping_add(8 * size + index))?;
        Ok(Value { payload: self.memory.word(array.wrapping_add(8 * index))?, tag })
    }

    /// Visits each key and value of the array part.
    pub fn each_element(&self, table: u64, mut visit: impl FnMut(Value, Value)) -> Reading<()> {
        let size = self.capacity(table)?.elements;
        let array =
            self.memory.bytes(self.memory.word(table + self.layout.table.array)?, 9 * size)?;
        let (payloads, tags) = array.split_at(8 * size as usize);
        for ((payload, &tag), key) in payloads.as_chunks().0.iter().zip(tags).zip(1..) {
            if tag != tag::NIL {
                visit(
                    Value { payload: key, tag: tag::INTEGER },
                    Value { payload: u64::from_le_bytes(*payload), tag },
                );
            }
        }
        Ok(())
    }

    /// Visits each key and value of the hash part.
    pub fn each_field(&self, table: u64, mut visit: impl FnMut(Value, Value)) -> Reading<()> {
        let layout = &self.layout.table;
        let nodes = self.memory.bytes(
            self.memory.word(table + layout.nodes)?,
            self.capacity(table)?.nodes * layout.node_size,
        )?;
        for node in nodes.chunks_exact(layout.node_size as usize) {
            let tag_at = |offset: u64| node.get(offset as usize).copied().ok_or(Unreadable);
            let value = Value { payload: word_at(node, 0)?, tag: tag_at(8)? };
            if value.tag != tag::NIL {
                visit(
                    Value {
                        payload: word_at(node, layout.node_key)?,
                        tag: tag_at(layout.node_key_tag)?,
                    },
                    value,
                );
            }
        }
        Ok(())
    }

    /// The value for a key that is a short string.
    pub fn field(&self, table: u64, name: &str) -> Reading<Value> {
        let mut found = Value::NIL;
        self.each_field(table, |key, value| {
            if key.tag == tag::SHORT_STRING && self.name(key.payload).is_ok_and(|it| it == name) {
                found = value;
            }
        })?;
        Ok(found)
    }

    /// The light C function or the builtin that a native function runs.
    pub fn code_of(&self, function: Value) -> Reading<Value> {
        if function.tag != tag::NATIVE_CLOSURE {
            return Ok(function);
        }
        let (closure, layout) = (self.open(function)?, &self.layout.closure);
        Ok(Value {
            payload: self.memory.word(closure + layout.function)?,
            tag: self.memory.byte(closure + layout.function_tag)?,
        })
    }
}
