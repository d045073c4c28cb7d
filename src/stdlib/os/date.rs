//! `os.date`, `os.time` and `os.difftime`.

#![forbid(unsafe_code)]

use crate::api::{Buffer, Lua, Result, Returns, Value};
use crate::dialect::{Lua52, Lua53, Lua54, before, since};
use crate::sys::CONVENTIONS;
use crate::sys::time::{self, Date, Moment};
use crate::text::until_zero;

/// Before 5.3 a field may hold anything, and a date that cannot be represented gives nil.
const IS_CHECKED: bool = since(Lua53);

/// 5.1 hands any conversion to `strftime`.
const CHECKS_CONVERSIONS: bool = since(Lua52);

/// Since 5.4 fields are read and written from the year down, and before that from the second up.
const STARTS_WITH_YEAR: bool = since(Lua54);

/// A numeric field of a date table.
struct Field {
    name: &'static str,
    place: fn(&mut Date) -> &mut i32,
    /// How much greater Lua's number is than C's.
    bias: i64,
    default: Option<i32>,
}

/// `os.time` reads all but the last two.
const FIELDS: [Field; 8] = [
    Field { name: "year", place: |date| &mut date.year, bias: 1900, default: None },
    Field { name: "month", place: |date| &mut date.month, bias: 1, default: None },
    Field { name: "day", place: |date| &mut date.day, bias: 0, default: None },
    Field { name: "hour", place: |date| &mut date.hour, bias: 0, default: Some(12) },
    Field { name: "min", place: |date| &mut date.minute, bias: 0, default: Some(0) },
    Field { name: "sec", place: |date| &mut date.second, bias: 0, default: Some(0) },
    Field { name: "yday", place: |date| &mut date.year_day, bias: 1, default: None },
    Field { name: "wday", place: |date| &mut date.week_day, bias: 1, default: None },
];

impl Field {
    fn read(&self, lua: Lua, table: Value) -> Result<i32> {
        let complain = |problem| lua.error(("field '", self.name, "' ", problem));
        let value = lua.push_field(table, self.name)?;
        let Some(integer) = value.to_integer() else {
            if IS_CHECKED && !value.is_nil() {
                return Err(complain("is not an integer"));
            }
            return self.default.ok_or_else(|| complain("missing in date table"));
        };
        let unbiased = integer.saturating_sub(self.bias);
        // A field may fill a C `int` since 5.4, and half of one in 5.3.
        let fits = if since(Lua54) {
            i32::try_from(unbiased).is_ok()
        } else {
            !IS_CHECKED || integer.unsigned_abs() <= i32::MAX as u64 / 2
        };
        if fits { Ok(unbiased as i32) } else { Err(complain("is out-of-bound")) }
    }
}

fn write_fields(lua: Lua, table: Value, mut date: Date) -> Result<()> {
    let order = if STARTS_WITH_YEAR { [0, 1, 2, 3, 4, 5, 6, 7] } else { [5, 4, 3, 2, 1, 0, 7, 6] };
    for field in order.map(|index| &FIELDS[index]) {
        lua.set_field(table, field.name, i64::from(*(field.place)(&mut date)) + field.bias)?;
    }
    date.is_summer_time.map_or(Ok(()), |is_summer| lua.set_field(table, "isdst", is_summer))
}

fn unrepresentable(lua: Lua, what: &str) -> Result<Returns> {
    if IS_CHECKED {
        Err(lua.error((what, " result cannot be represented in this installation")))
    } else {
        lua.give_nil()
    }
}

/// `os.time([table])`
pub fn time(lua: Lua) -> Result<Returns> {
    if lua.get(1).is_nil() {
        return lua.give(time::now());
    }
    let table = lua.check_table(1)?.into();
    let mut date = Date::default();
    let mut fields = FIELDS[..6].iter();
    let read =
        |field: &Field| field.read(lua, table).map(|value| *(field.place)(&mut date) = value);
    if STARTS_WITH_YEAR {
        fields.try_for_each(read)?;
    } else {
        fields.rev().try_for_each(read)?;
    }
    date.is_summer_time = lua.push_field(table, "isdst")?.present().map(Value::is_truthy);
    let time = date.normalize();
    // Since 5.3 the table gets the normalized date.
    if since(Lua53) {
        write_fields(lua, table, date)?;
    }
    time.map_or_else(|| unrepresentable(lua, "time"), |time| lua.give(time))
}

/// `os.difftime(t2, t1)`
pub fn difftime(lua: Lua) -> Result<Returns> {
    let later = lua.check_integer(1)?;
    // Before 5.3 the second time is optional.
    let earlier = if since(Lua53) { lua.check_integer(2)? } else { lua.opt_integer(2, 0)? };
    let distance = later.abs_diff(earlier) as f64;
    lua.give(if later < earlier { -distance } else { distance })
}

/// `os.date([format [, time]])`
pub fn date(lua: Lua) -> Result<Returns> {
    let format = lua.opt_bytes(1, b"%c")?;
    // Before 5.3 a zero byte ends the format.
    let format = if before(Lua53) { until_zero(format) } else { format };
    let time = lua.opt_integer(2, time::now())?;
    let in_utc = format.strip_prefix(b"!");
    let mut format = in_utc.unwrap_or(format);
    // 5.1 notices a change of `TZ`.
    if before(Lua52) && in_utc.is_none() {
        time::tzset();
    }
    let Some(moment) = Moment::at(time, in_utc.is_some()) else {
        return unrepresentable(lua, if since(Lua54) { "date" } else { "time" });
    };
    if until_zero(format) == b"*t" {
        let table = lua.push_table(0, FIELDS.len() + 1)?;
        write_fields(lua, table.into(), moment.date())?;
        return Ok(Returns(1));
    }
    let (mut out, mut room) = (Buffer::new(lua), [0; 256]);
    while let Some(escape) = format.iter().position(|&byte| byte == b'%')
        && (CHECKS_CONVERSIONS || escape + 1 < format.len())
    {
        out.extend(&format[..escape])?;
        format = &format[escape + 1..];
        let Some(conversion) =
            conversion_length(format).and_then(|length| format.split_off(..length))
        else {
            let complaint = ("invalid conversion specifier '%", until_zero(format), "'");
            return Err(lua.argument_error(1, complaint));
        };
        out.extend(moment.format(conversion, &mut room))?;
        lua.check_interrupt()?;
    }
    out.extend(format)?;
    out.finish()?;
    Ok(Returns(1))
}

/// The length of the conversion at the start of `format`, after its `%`.
fn conversion_length(format: &[u8]) -> Option<usize> {
    if !CHECKS_CONVERSIONS {
        return Some(1);
    }
    CONVENTIONS.date_conversions.iter().find_map(|(modifier, letters)| {
        let letter = format.strip_prefix(modifier.as_bytes())?.first()?;
        letters.as_bytes().contains(letter).then_some(modifier.len() + 1)
    })
}
