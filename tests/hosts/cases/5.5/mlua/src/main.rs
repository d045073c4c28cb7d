use std::cell::Cell;
use std::future::poll_fn;
use std::panic::{self, AssertUnwindSafe};
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use mlua::prelude::*;

/// Holds a share of a counter, so that the host can see how many are alive.
struct Account(i64, Rc<()>);

impl LuaUserData for Account {
    fn add_fields<F: LuaUserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("balance", |_, this| Ok(this.0));
    }

    fn add_methods<M: LuaUserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("withdraw", |_, this, amount: i64| {
            if amount > this.0 {
                return Err(LuaError::runtime(format!("{} short", amount - this.0)));
            }
            this.0 -= amount;
            Ok(this.0)
        });
        methods.add_meta_method("__add", |_, this, other: LuaUserDataRef<Self>| {
            Ok(Account(this.0 + other.0, this.1.clone()))
        });
        methods.add_meta_method("__close", |_, this, _: LuaMultiValue| {
            println!("closed with {}", this.0);
            Ok(())
        });
    }
}

fn run(lua: &Lua, source: &str) {
    if let Err(error) = lua.load(source).set_name("=script").exec() {
        println!("{error}");
    }
}

fn userdata(lua: &Lua) -> LuaResult<()> {
    let alive = Rc::new(());
    let share = alive.clone();
    let open = lua.create_function(move |_, balance| Ok(Account(balance, share.clone())))?;
    lua.globals().set("open", open)?;
    run(
        lua,
        "global open, print
         local total = open(0)
         for i = 1, 5000 do total = total + open(i) end
         local account <close> = open(10)
         print(total.balance, account:withdraw(3))
         account:withdraw(100)",
    );
    run(lua, "open(1):withdraw({})");
    run(lua, "global none; print(1)");
    run(lua, "for i = 1, 2 do i = 3 end");
    lua.gc_collect()?;
    lua.gc_collect()?;
    println!("{} accounts left", Rc::strong_count(&alive) - 2);
    Ok(())
}

fn panics(lua: &Lua) -> LuaResult<()> {
    let explode =
        lua.create_function(|_, ()| -> LuaResult<()> { panic::resume_unwind(Box::new(7)) })?;
    lua.globals().set("explode", explode)?;
    let caught =
        panic::catch_unwind(AssertUnwindSafe(|| run(lua, "table.sort({3, 2, 1}, explode)")));
    println!("panic: {:?}", caught.map_err(|payload| payload.downcast::<i32>().ok()));
    Ok(())
}

fn futures(lua: &Lua) -> LuaResult<()> {
    let double = lua.create_async_function(|_, n: i64| async move {
        let mut ready = false;
        poll_fn(
            |_| if std::mem::replace(&mut ready, true) { Poll::Ready(()) } else { Poll::Pending },
        )
        .await;
        Ok(n * 2)
    })?;
    let source = "local double, sum = ..., 0
                  for i = 1, 300 do sum = sum + select(2, pcall(double, i)) end
                  return sum";
    let mut future = pin!(lua.load(source).call_async::<i64>(double));
    for polls in 1.. {
        if let Poll::Ready(sum) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            println!("{} after {polls} polls", sum?);
            break;
        }
    }
    Ok(())
}

fn strings_and_chunks(lua: &Lua) -> LuaResult<()> {
    let text = lua.create_external_string("external ".repeat(1000).into_bytes())?;
    let source =
        "return function(...args) return #args[1], args[1]:sub(-9), args.n, 1 / 3 .. '' end";
    let function: LuaFunction = lua.load(source).eval()?;
    let copy = lua.load(function.dump(true)).into_function()?;
    println!("{:?}", copy.call::<(usize, String, i64, String)>((text, LuaNil))?);
    Ok(())
}

fn limits(lua: &Lua) -> LuaResult<()> {
    let ticks = Cell::new(0);
    lua.set_hook(LuaHookTriggers::new().every_nth_instruction(1000), move |_, _| {
        ticks.set(ticks.get() + 1);
        if ticks.get() < 100 {
            Ok(LuaVmState::Continue)
        } else {
            Err(LuaError::runtime("too long"))
        }
    })?;
    run(lua, "while true do end");
    lua.remove_hook();
    lua.set_memory_limit(lua.used_memory() + (1 << 20))?;
    run(lua, "local t = {} for i = 1, 1e7 do t[i] = {i} end");
    lua.gc_collect()
}

fn main() -> LuaResult<()> {
    let lua = Lua::new();
    userdata(&lua)?;
    panics(&lua)?;
    futures(&lua)?;
    strings_and_chunks(&lua)?;
    limits(&lua)?;
    run(&lua, "print(_VERSION, 'workload complete')");
    Ok(())
}
