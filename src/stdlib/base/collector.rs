//! `collectgarbage` and `gcinfo`.

use crate::api::{CollectorRequest as Request, Lua, Result, Returns};
use crate::dialect::{Lua52, Lua54, since};

#[derive(Clone, Copy)]
enum Action {
    Count,
    Step,
    Collect,
    Stop,
    Restart,
    SetPause,
    SetStepMultiplier,
    IsRunning,
    Generational,
    Incremental,
}

/// In the order of [`Action`], where the options that later versions added come last.
const ACTIONS: [(&str, Action); 10] = [
    ("count", Action::Count),
    ("step", Action::Step),
    ("collect", Action::Collect),
    ("stop", Action::Stop),
    ("restart", Action::Restart),
    ("setpause", Action::SetPause),
    ("setstepmul", Action::SetStepMultiplier),
    ("isrunning", Action::IsRunning),
    ("generational", Action::Generational),
    ("incremental", Action::Incremental),
];

/// `collectgarbage([opt [, ...]])`
pub fn collectgarbage(lua: Lua) -> Result<Returns> {
    let known = if since(Lua54) {
        &ACTIONS[..]
    } else if since(Lua52) {
        &ACTIONS[..=Action::IsRunning as usize]
    } else {
        &ACTIONS[..Action::IsRunning as usize]
    };
    let action = lua.check_choice(1, Some("collect"), known)?;
    let parameter = |argument| lua.opt_int(argument, 0);
    let answer = lua.collector_request(match action {
        Action::Stop => Request::Stop,
        Action::Restart => Request::Restart,
        Action::Collect => Request::Collect,
        Action::Count => Request::Count,
        Action::Step => Request::Step(parameter(2)?),
        Action::SetPause => Request::SetPause(parameter(2)?),
        Action::SetStepMultiplier => Request::SetStepMultiplier(parameter(2)?),
        Action::IsRunning => Request::IsRunning,
        Action::Generational => Request::Generational {
            minor_multiplier: parameter(2)?,
            major_multiplier: parameter(3)?,
        },
        Action::Incremental => Request::Incremental {
            pause: parameter(2)?,
            step_multiplier: parameter(3)?,
            step_size: parameter(4)?,
        },
    })?;
    match action {
        _ if answer == Request::REFUSED => lua.give_nil(),
        Action::Count => lua.give(lua.bytes_in_use() as f64 / 1024.0),
        Action::Step | Action::IsRunning => lua.give(answer != 0),
        Action::Generational | Action::Incremental => {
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
