//! Tables as the prompt shows them on a terminal: with their contents, as far as that stays readable.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::door::{Event, Lua, Result, Status, Value};

const DEEPEST: usize = 4;
const MOST_ENTRIES: usize = 200;
const MOST_ENTRIES_IN_ALL: usize = 1000;
const LONGEST_STRING: usize = 200;
const LINE_WIDTH: usize = 80;

const KEYWORDS: &str = "and break do else elseif end false for function goto if in local nil not or repeat \
                        return then true until while";

pub fn is_name(text: &[u8]) -> bool {
    text.first().is_some_and(|first| !first.is_ascii_digit())
        && text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !KEYWORDS.split(' ').any(|word| word.as_bytes() == text)
}

/// `bytes` with Lua's escapes for all that is not printable, and for each of `special`.
fn escaped(bytes: &[u8], special: &str) -> String {
    let by_number =
        |bytes: &[u8]| bytes.iter().map(|byte| format!("\\{byte:03}")).collect::<String>();
    let mut text = String::new();
    for chunk in bytes[..bytes.len().min(LONGEST_STRING)].utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\n' | '\t' | '\r' => text.extend(character.escape_default()),
                _ if special.contains(character) => text.extend(['\\', character]),
                ' '..='~' => text.push(character),
                _ if character.escape_debug().len() == 1 => text.push(character),
                _ => text += &by_number(character.to_string().as_bytes()),
            }
        }
        text += &by_number(chunk.invalid());
    }
    if bytes.len() > LONGEST_STRING { text + "..." } else { text }
}

struct Display {
    lua: Lua,
    /// The tables that are being shown, each of which is on the stack.
    around: Vec<Value>,
    entries_left: usize,
}

fn is_plain_table(lua: Lua, value: Value) -> bool {
    value.as_table().is_some() && !lua.has_metamethod(value, Event::ToString)
}

impl Display {
    /// The text for a `value` that is on the stack.
    fn value(&mut self, value: Value) -> Result<String> {
        let lua = self.lua;
        lua.check_stack(8, "showing a table")?;
        if let Some(bytes) = value.as_bytes() {
            return Ok(format!("\"{}\"", escaped(bytes, "\\\"")));
        }
        if is_plain_table(lua, value)
            && self.around.len() < DEEPEST
            && !self.around.iter().any(|it| it.raw_equals(value))
        {
            return self.table(value);
        }
        let status = lua.try_run(|| lua.push_display(value).map(drop));
        let text =
            lua.get(-1).as_bytes().filter(|_| status == Status::Ok).map(|it| escaped(it, ""));
        lua.discard(1);
        Ok(text.unwrap_or_else(|| value.type_of().name().to_string_lossy().into()))
    }

    fn key(&mut self, key: Value) -> Result<String> {
        match key.as_bytes().filter(|&it| is_name(it)) {
            Some(name) => Ok(escaped(name, "")),
            None => Ok(format!("[{}]", self.value(key)?)),
        }
    }

    /// Pushes the entries that are to be shown, since a `__tostring` may change the table. The first are
    /// those of its sequence. Gives how many those are, and how many entries it leaves out.
    fn push_entries(&mut self, table: Value) -> Result<(usize, usize)> {
        let (mut lua, most) = (self.lua, self.entries_left.min(MOST_ENTRIES));
        let table = table.as_table().expect("only tables have entries");
        lua.check_stack(2 * most, "showing a table")?;
        let element = |index: usize| {
            lua.inspect(table).get_integer(index as i64).present().map(|it| it.push())
        };
        let in_sequence = (1..=most).map_while(element).count();
        let (mut shown, mut left_out) = (in_sequence, 0);
        for (key, value) in lua.inspect(table).entries() {
            if key
                .as_number()
                .and(key.to_integer())
                .is_some_and(|it| (1..=in_sequence as i64).contains(&it))
            {
                continue;
            } else if shown < most {
                shown += 1;
                key.push();
                value.push();
            } else {
                left_out += 1;
            }
        }
        self.entries_left -= shown;
        Ok((in_sequence, left_out))
    }

    fn table(&mut self, table: Value) -> Result<String> {
        let (lua, base) = (self.lua, self.lua.top());
        let (in_sequence, left_out) = self.push_entries(table)?;
        let first_key = base + 1 + in_sequence as i32;
        self.around.push(table);
        let mut items = (base + 1..first_key)
            .map(|index| self.value(lua.get(index)))
            .collect::<Result<Vec<_>>>()?;
        for index in (first_key..=lua.top()).step_by(2) {
            items.push(format!(
                "{} = {}",
                self.key(lua.get(index))?,
                self.value(lua.get(index + 1))?
            ));
        }
        self.around.pop();
        lua.truncate(base);
        items[in_sequence..].sort();
        items.extend((left_out > 0).then(|| format!("... {left_out} more")));
        Ok(braced(&items, 2 * self.around.len()))
    }
}

/// The items on one line if they fit, and else on as many as they need, `indent` columns in.
fn braced(items: &[String], indent: usize) -> String {
    let line = items.join(", ");
    if items.is_empty() {
        return "{}".into();
    } else if indent + line.len() + 4 <= LINE_WIDTH && !line.contains('\n') {
        return format!("{{ {line} }}");
    }
    let margin = " ".repeat(indent);
    let mut rows: Vec<String> = Vec::new();
    for item in items {
        // Plain values share their rows.
        let shares = |row: &&mut String| {
            ![row.as_str(), item].iter().any(|it| it.contains(['=', '{']))
                && indent + row.len() + item.len() + 4 <= LINE_WIDTH
        };
        match rows.last_mut().filter(shares) {
            Some(row) => *row += &format!(" {item},"),
            None => rows.push(format!("{item},")),
        }
    }
    format!(
        "{{\n{}{margin}}}",
        rows.iter().map(|row| format!("{margin}  {row}\n")).collect::<String>()
    )
}

/// Replaces each table above `base` by its text, unless it has a `__tostring`.
pub fn expand_tables(lua: Lua, base: i32) -> Result<()> {
    for index in (base + 1..=lua.top()).filter(|&index| is_plain_table(lua, lua.get(index))) {
        let text = Display { lua, around: Vec::new(), entries_left: MOST_ENTRIES_IN_ALL }
            .value(lua.get(index))?;
        lua.push_bytes(text.as_bytes())?;
        lua.replace(index);
    }
    Ok(())
}
