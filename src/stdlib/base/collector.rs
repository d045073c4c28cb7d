//! `collectgarbage` and `gcinfo`.

use crate::api::{CollectorRequest as Request, Lua, Parameter, Result, Returns};
use crate::dialect::{DIALECT, Lua52, Lua54, Lua55, before, since};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Count,
    Step,
    Collect,
    Stop,
    Restart,
    Set(Parameter),
    /// Reads or sets the parameter that the next argument names.
    Tune,
    IsRunning,
    Generational,
    Incremental,
}

const HAS_MODES: bool = since(Lua54) || matches!(DIALECT.version, Lua52);

/// Each option, and whether this version has it.
const ACTIONS: [(&str, Action, bool); 12] = [
    ("count", Action::Count, true),
    ("step", Action::Step, true),
    ("collect", Action::Collect, true),
    ("stop", Action::Stop, true),
    ("restart", Action::Restart, true),
    ("setpause", Action::Set(Parameter::Pause), before(Lua55)),
    ("setstepmul", Action::Set(Parameter::StepMultiplier), before(Lua55)),
    ("setmajorinc", Action::Set(Parameter::MajorThreshold), matches!(DIALECT.version, Lua52)),
    ("param", Action::Tune, since(Lua55)),
    ("isrunning", Action::IsRunning, since(Lua52)),
    ("generational", Action::Generational, HAS_MODES),
    ("incremental", Action::Incremental, HAS_MODES),
];

fn request_for(lua: Lua, action: Action) -> Result<Request> {
    let number = |argument| lua.opt_int(argument, 0);
    // Before 5.4 every option takes a number.
    if before(Lua54) {
        number(2)?;
    }
    Ok(match action {
        Action::Stop => Request::Stop,
        Action::Restart => Request::Restart,
        Action::Collect => Request::Collect,
        Action::Count => Request::Count,
        Action::Step if since(Lua55) => Request::Step(lua.opt_integer(2, 0)?.max(0) as isize),
        Action::Step => Request::step_of_kilobytes(number(2)?),
        Action::Set(parameter) => Request::Parameter(parameter, Some(number(2)?)),
        Action::Tune => Request::Parameter(
            lua.check_choice(2, None, &Parameter::NUMBERED)?,
            Some(lua.opt_int(3, -1)?).filter(|&value| value >= 0),
        ),
        Action::IsRunning => Request::IsRunning,
        Action::Generational if DIALECT.version == Lua54 => {
            Request::Generational { minor_multiplier: number(2)?, major_multiplier: number(3)? }
        }
        Action::Incremental if DIALECT.version == Lua54 => Request::Incremental {
            pause: number(2)?,
            step_multiplier: number(3)?,
            step_size: number(4)?,
        },
        Action::Generational => Request::TO_GENERATIONAL,
        Action::Incremental => Request::TO_INCREMENTAL,
    })
}

/// `collectgarbage([opt [, ...]])`
pub fn collectgarbage(lua: Lua) -> Result<Returns> {
    let known = ACTIONS
        .iter()
        .filter_map(|&(name, action, exists)| exists.then_some((name.as_bytes(), action)));
    let action = lua.check_option(1, Some(b"collect"), known)?;
    let answer = lua.collector_request(request_for(lua, action)?)?;
    match action {
        _ if answer == Request::REFUSED && action != Action::Tune => lua.give_nil(),
        Action::Count if DIALECT.version == Lua52 => {
            lua.push(lua.bytes_in_use() as f64 / 1024.0);
            lua.push(lua.bytes_in_use() as i64 % 1024);
            Ok(Returns(2))
        }
        Action::Count => lua.give(lua.bytes_in_use() as f64 / 1024.0),
        Action::Step | Action::IsRunning => lua.give(answer != 0),
        Action::Generational | Action::Incremental if since(Lua54) => {
            lua.give_bytes(if answer == Request::GENERATIONAL {
                b"generational"
            } else {
                b"incremental"
            })
        }
        _ => lua.give(i64::from(answer)),
    }
}

/// `gcinfo()`
pub fn gcinfo(lua: Lua) -> Result<Returns> {
    lua.give(i64::from(lua.collector_request(Request::Count)?))
}
