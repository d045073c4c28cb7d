//! The references of any object, for the walks that are too rare to have a scan of their own.

use core::cell::Cell;
use core::ops::ControlFlow;

use crate::object::{LuaClosure, NativeClosure, Object, Table, Thread, Upvalue, Userdata, Value};

/// Visits the values that `object` refers to, weakly or not. A prototype is left out, since it never
/// changes and leads only to its own kind and to strings.
pub fn try_for_each_reference(
    object: Object,
    visit: &mut dyn FnMut(Value) -> ControlFlow<()>,
) -> ControlFlow<()> {
    if let Some(table) = object.downcast::<Table>() {
        visit(table.metatable().into())?;
        table.array().elements(0..table.array_size()).try_for_each(|it| visit(it.get()))?;
        for node in table.nodes().as_slice() {
            visit(node.value())?;
            visit(node.value().present().map_or(Value::NIL, |_| node.key().value()))?;
        }
    } else if let Some(closure) = object.downcast::<LuaClosure>() {
        visit(closure.prototype.erase().into())?;
        visit(closure.environment.get().into())?;
        closure
            .upvalues()
            .iter()
            .filter_map(Cell::get)
            .try_for_each(|it| visit(it.erase().into()))?;
    } else if let Some(closure) = object.downcast::<NativeClosure>() {
        visit(closure.environment.get().into())?;
        closure.upvalues().iter().try_for_each(|value| visit(value.get()))?;
    } else if let Some(userdata) = object.downcast::<Userdata>() {
        visit(userdata.metatable.get().into())?;
        userdata.user_values().iter().try_for_each(|value| visit(value.get()))?;
    } else if let Some(upvalue) = object.downcast::<Upvalue>() {
        visit(upvalue.slot().get())?;
    } else if let Some(thread) = object.downcast::<Thread>() {
        visit(thread.environment.get().into())?;
        visit(thread.resumer.get().into())?;
        visit(thread.host_call.error.get())?;
        thread.stack().until(thread.top.get()).try_for_each(|slot| visit(slot.get()))?;
    }
    ControlFlow::Continue(())
}
