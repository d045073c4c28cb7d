//! Marking: finding what is reachable. Its work is counted at the prices of the dialect.

use core::cell::Cell;

use super::pacing::PRICES;
use super::{Heap, Phase};
use crate::dialect::{DIALECT, Lua53};
use crate::object::{
    Color, Gc, GrayLink, LuaClosure, NativeClosure, Node, Object, Prototype, SPARE_SLOTS, Table,
    Tag, Thread, Upvalue, Userdata, Value,
};

/// A stack of objects, linked through their own fields.
pub struct GrayList(Cell<Option<Object>>);

/// The link of an object of any type but string and upvalue, which are never listed.
#[inline(always)]
fn link(object: &Object) -> &GrayLink {
    const OFFSET: usize = core::mem::offset_of!(Table, gray_link);
    const {
        use core::mem::offset_of;
        assert!(
            offset_of!(LuaClosure, gray_link) == OFFSET
                && offset_of!(NativeClosure, gray_link) == OFFSET
        );
        assert!(
            offset_of!(Userdata, gray_link) == OFFSET && offset_of!(Thread, gray_link) == OFFSET
        );
        assert!(offset_of!(Prototype, gray_link) == OFFSET);
    }
    debug_assert!(!object.tag.is_string() && object.tag != Tag::Upvalue);
    // SAFETY: all the types that are listed have their link there.
    unsafe { object.as_raw().byte_add(OFFSET).cast().as_ref() }
}

impl GrayList {
    pub const fn new() -> Self {
        Self(Cell::new(None))
    }

    /// Adds an object that is in no list, and makes it grey.
    #[inline(always)]
    pub fn push(&self, object: Object) {
        object.set_color(Color::Gray);
        self.link_in(object);
    }

    /// Adds an object that is in no list, and leaves its colour as it is.
    #[inline(always)]
    pub fn link_in(&self, object: Object) {
        link(&object).set(self.0.replace(Some(object)));
    }

    pub fn first(&self) -> Option<Object> {
        self.0.get()
    }

    #[inline(always)]
    pub fn pop(&self) -> Option<Object> {
        self.0.get().inspect(|&object| self.0.set(link(&object).get()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.get().is_none()
    }

    pub fn take(&self) -> Self {
        Self(self.0.take().into())
    }

    pub fn tables(&self) -> impl Iterator<Item = Gc<Table>> {
        core::iter::successors(self.0.get(), |&object| link(&object).get())
            .filter_map(Object::downcast)
    }
}

/// How many entries of a large table are scanned at a time.
const SCAN_STRIDE: usize = 1024;

pub fn is_large(table: Gc<Table>) -> bool {
    table.array_size() + table.nodes().as_slice().len() > SCAN_STRIDE
}

/// A large table that is black although only its entries before `position` have been marked. Any
/// move of its entries must be reported to the heap.
#[derive(Clone, Copy)]
pub struct PartialScan {
    pub table: Gc<Table>,
    position: usize,
    /// What the position refers to: the size of the array part and the address of the hash part.
    shape: (usize, *const Node),
}

impl PartialScan {
    fn new(table: Gc<Table>) -> Self {
        Self { table, position: 0, shape: (table.array_size(), table.nodes().as_slice().as_ptr()) }
    }
}

impl Heap {
    #[inline(always)]
    pub(super) fn mark_value(&self, value: Value) {
        match value.as_object() {
            Some(object) if !object.color().is_white() => {}
            Some(string) if value.tag().is_string() => {
                string.set_color(Color::Black);
                self.charge_for_leaf(value.as_string().map(|string| string.len()));
            }
            Some(object) => {
                self.gray.push(object);
                self.charge_for_leaf(value.as_userdata().map(|userdata| userdata.size()));
            }
            None => {}
        }
    }

    #[inline(always)]
    fn charge_for_leaf(&self, bytes: Option<usize>) {
        if let (Some(price), Some(bytes)) = (PRICES.leaf, bytes) {
            self.accounts.leaf_work.set(self.accounts.leaf_work.get() + price + bytes);
        }
    }

    #[inline(always)]
    fn take_leaf_work(&self) -> usize {
        if PRICES.leaf.is_some() { self.accounts.leaf_work.take() } else { 0 }
    }

    #[inline(always)]
    pub(super) fn mark(&self, object: Option<impl Into<Value>>) {
        if let Some(object) = object {
            self.mark_value(object.into());
        }
    }

    #[inline(always)]
    pub fn mark_upvalue(&self, upvalue: Gc<Upvalue>) {
        if upvalue.color().is_white() {
            upvalue.set_color(Color::Black);
            self.mark_value(upvalue.slot().get());
        }
    }

    /// Follows the store of an upvalue into a closure that may be black.
    pub fn upvalue_barrier(&self, closure: Gc<LuaClosure>, upvalue: Gc<Upvalue>) {
        if closure.color() == Color::Black && self.phase.get() != Phase::Sweep {
            self.mark_upvalue(upvalue);
        }
    }

    pub(super) fn mark_roots(&self) {
        let roots = &self.roots;
        self.mark(roots.main_thread.get());
        self.mark(roots.collecting_thread.get());
        self.mark_value(roots.registry.get());
        self.mark(roots.out_of_memory.get());
        roots.metatables.iter().for_each(|metatable| self.mark(metatable.get()));
        roots
            .event_names
            .all()
            .iter()
            .chain(&roots.type_names)
            .for_each(|name| self.mark(name.get()));
        self.mark_due_objects();
    }

    /// Marks every thread that is in a call. An emergency collection does not know which thread is
    /// allocating, and a host need not have anchored that one.
    pub(super) fn mark_threads_in_calls(&self) {
        self.memory.for_each_object(|block| {
            // SAFETY: the memory gives objects.
            let thread = unsafe { super::sweep::object_at(block) }.downcast::<Thread>();
            self.mark(thread.filter(|thread| thread.is_in_call()));
        });
    }

    /// Scans grey objects until `budget` is spent, and at least one. Gives what is left of it.
    #[inline(never)]
    pub(super) fn propagate(&self, budget: isize) -> isize {
        let mut rest = budget;
        loop {
            let work = match self.gray.pop() {
                Some(object) => self.scan(object),
                None if self.partial_scan.get().is_some() => self.continue_scan(SCAN_STRIDE),
                None => break,
            };
            rest -= (work + self.take_leaf_work()) as isize;
            if rest <= 0 {
                break;
            }
        }
        self.record_marking(budget.abs_diff(rest));
        rest
    }

    pub(super) fn propagate_all(&self) {
        self.propagate(isize::MAX);
    }

    pub(super) fn is_marking_drained(&self) -> bool {
        self.gray.is_empty() && self.partial_scan.get().is_none()
    }

    /// Marks the rest of a large table that is being scanned in strides. Gives the work that it took.
    pub(super) fn finish_partial_scan(&self) -> usize {
        let work = self.continue_scan(usize::MAX) + self.take_leaf_work();
        self.record_marking(work);
        work
    }

    fn record_marking(&self, work: usize) {
        self.accounts.marking_work.set(self.accounts.marking_work.get().saturating_add(work));
    }

    #[inline(always)]
    pub(super) fn scan(&self, object: Object) -> usize {
        object.set_color(Color::Black);
        if let Some(table) = object.downcast() {
            self.scan_table(table)
        } else if let Some(closure) = object.downcast() {
            self.scan_lua_closure(closure)
        } else {
            self.scan_rarer(object)
        }
    }

    #[inline(never)]
    fn scan_rarer(&self, object: Object) -> usize {
        if let Some(userdata) = object.downcast::<Userdata>() {
            self.mark(userdata.metatable.get());
            let values = userdata.user_values().iter().map(|value| self.mark_value(value.get()));
            PRICES.userdata + PRICES.user_value * values.count()
        } else if let Some(closure) = object.downcast::<NativeClosure>() {
            self.mark(closure.environment.get());
            let values = closure.upvalues().iter().map(|value| self.mark_value(value.get()));
            PRICES.closure + PRICES.slot * values.count()
        } else if let Some(prototype) = object.downcast() {
            self.scan_prototype(prototype)
        } else {
            object.downcast().map_or(0, |thread| self.scan_thread(thread))
        }
    }

    #[inline(always)]
    fn scan_table(&self, table: Gc<Table>) -> usize {
        self.mark(table.metatable());
        let (array_size, nodes) = (table.array_size(), table.nodes().as_slice());
        if let Some(weakness) = self.weakness(table) {
            self.scan_weak(table, weakness);
        } else if is_large(table) && self.partial_scan.get().is_none() {
            self.partial_scan.set(Some(PartialScan::new(table)));
            return PRICES.table;
        } else {
            self.mark_array(table, 0..array_size);
            if table.nodes().is_none() {
                return PRICES.table + PRICES.slot * array_size;
            }
            self.mark_nodes(nodes);
        }
        PRICES.table + PRICES.slot * array_size + PRICES.node * nodes.len()
    }

    #[inline(always)]
    pub(super) fn mark_array(&self, table: Gc<Table>, range: core::ops::Range<usize>) {
        table.array().elements(range).for_each(|element| self.mark_value(element.get()));
    }

    #[inline(always)]
    fn mark_nodes(&self, nodes: &[Node]) {
        for node in nodes {
            if let Some(value) = node.value().present() {
                self.mark_value(node.key().value());
                self.mark_value(value);
            } else if node.is_reserved() {
                self.mark_value(node.key().value());
            } else {
                forget_key(node);
            }
        }
    }

    fn continue_scan(&self, stride: usize) -> usize {
        let Some(scan @ PartialScan { table, position, .. }) = self.partial_scan.take() else {
            return 0;
        };
        let (array_size, nodes) = (table.array_size(), table.nodes().as_slice());
        let end = position.saturating_add(stride).min(array_size + nodes.len());
        self.mark_array(table, position..end);
        let node_range = position.saturating_sub(array_size)..end.saturating_sub(array_size);
        self.mark_nodes(&nodes[node_range.clone()]);
        if end < array_size + nodes.len() {
            self.partial_scan.set(Some(PartialScan { position: end, ..scan }));
        }
        PRICES.slot * (end - position - node_range.len()) + PRICES.node * node_range.len()
    }

    /// Follows an insertion into `table`, which may have been resized or moved one entry.
    pub(super) fn update_scan_after_insertion(&self, table: Gc<Table>) {
        let Some(scan) = self.partial_scan.get().filter(|scan| scan.table == table) else { return };
        let restarted = PartialScan::new(table);
        if restarted.shape == scan.shape {
            self.mark_nodes(core::slice::from_ref(table.nodes().last_taken()));
        } else {
            self.partial_scan.set(Some(restarted));
        }
    }

    /// Precedes any other move of the entries of `table`.
    #[inline(always)]
    pub fn prepare_to_rearrange(&self, table: Gc<Table>) {
        if self.partial_scan.get().is_some_and(|scan| scan.table == table) {
            self.finish_partial_scan();
        }
    }

    #[inline(always)]
    fn scan_lua_closure(&self, closure: Gc<LuaClosure>) -> usize {
        if closure.prototype.color().is_white() {
            self.gray.push(closure.prototype.erase());
        }
        self.mark(closure.environment.get());
        closure
            .upvalues()
            .iter()
            .filter_map(Cell::get)
            .for_each(|upvalue| self.mark_upvalue(upvalue));
        PRICES.closure + PRICES.upvalue * closure.upvalues().len()
    }

    fn scan_prototype(&self, prototype: Gc<Prototype>) -> usize {
        self.mark(prototype.source);
        let slots = prototype.constants().iter().map(|&constant| self.mark_value(constant)).count()
            + prototype
                .children()
                .iter()
                .map(|child| self.mark_value(child.erase().into()))
                .count()
            + prototype.captures().iter().map(|capture| self.mark(capture.name)).count()
            + prototype.locals().iter().map(|local| self.mark_value(local.name.into())).count();
        PRICES.prototype + PRICES.slot * slots + PRICES.instruction * prototype.code().len()
    }

    fn scan_thread(&self, thread: Gc<Thread>) -> usize {
        if self.phase.get() == Phase::Atomic && !self.is_emergency.get() {
            thread.shrink(&self.memory);
        }
        let mut end = thread.top.get();
        if self.is_emergency.get() && thread.frame().is_lua() {
            end = end.max(thread.frame().limit());
        }
        thread.stack().until(end).for_each(|slot| self.mark_value(slot.get()));
        thread.each_open_upvalue().for_each(|upvalue| self.mark_upvalue(upvalue));
        self.mark(thread.environment.get());
        self.mark(thread.resumer.get());
        self.mark_value(thread.host_call.error.get());
        if self.phase.get() == Phase::Atomic {
            end.clear_until(thread.stack_end().above(SPARE_SLOTS));
        }
        // After the atomic step this is where a young collection finds the old threads.
        self.gray_again.push(thread.erase());
        PRICES.thread + PRICES.slot * thread.stack_size()
    }

    /// Marks the variables that live closures share with threads that are themselves unreached.
    /// They may have changed since their upvalues were marked. Once is enough, as they cannot change
    /// again in the atomic step.
    pub(super) fn mark_orphaned_variables(&self) {
        let threads = core::iter::successors(self.threads_with_upvalues.get(), |thread| {
            thread.next_listed.get()
        });
        for thread in threads.filter(|thread| thread.color().is_white()) {
            // In 5.3 all its captured variables survive the first collection that finds it unreached.
            let is_spared = DIALECT.version == Lua53 && !thread.was_spared.replace(true);
            for upvalue in thread.each_open_upvalue() {
                if is_spared || !upvalue.color().is_white() {
                    self.mark_value(upvalue.slot().get());
                }
            }
        }
    }

    /// Closes the upvalues of dead threads, and unlists the threads that have none open.
    pub(super) fn close_orphaned_upvalues(&self) {
        let mut next = self.threads_with_upvalues.take();
        while let Some(thread) = next {
            next = thread.next_listed.get();
            thread.is_listed.set(false);
            if thread.color().is_white() {
                while let Some(upvalue) = thread.open_upvalues.get() {
                    thread.open_upvalues.set(upvalue.next_open());
                    upvalue.close();
                }
            } else if thread.open_upvalues.get().is_some() {
                self.track_open_upvalues(thread);
            }
        }
    }
}

/// Lets the key of a removed entry die.
#[inline(always)]
pub fn forget_key(node: &Node) {
    if node.key().value().as_object().is_some_and(|key| key.color().is_white()) {
        node.kill_key();
    }
}
