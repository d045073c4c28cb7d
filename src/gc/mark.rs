//! Marking: finding what is reachable. Its work is counted at the prices of the dialect.

use core::cell::Cell;
use core::ops::Range;

use super::pacing::PRICES;
use super::strides::{STRIDE, is_large};
use super::{Heap, Phase};
use crate::object::{
    Color, Gc, GrayLink, LuaClosure, NativeClosure, Node, Object, Prototype, Table, Tag, Thread,
    Upvalue, Userdata, Value,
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

    /// Moves the objects of `other` here. That takes time only for those that were here already.
    pub fn absorb(&self, other: &Self) {
        let own = Self(self.0.replace(other.0.take()).into());
        core::iter::from_fn(|| own.pop()).for_each(|object| self.link_in(object));
    }

    pub fn pop_table(&self) -> Option<Gc<Table>> {
        self.pop()?.downcast()
    }

    pub fn tables(&self) -> impl Iterator<Item = Gc<Table>> {
        core::iter::successors(self.0.get(), |&object| link(&object).get())
            .filter_map(Object::downcast)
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
    pub(super) fn take_leaf_work(&self) -> usize {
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
        self.mark_due_objects(0);
        self.mark_held_by_observer();
    }

    /// Marks until `budget` is spent or nothing is left to do, and gives what remains of it. Even with
    /// no budget it gets somewhere.
    pub(super) fn propagate(&self, mut budget: isize) -> isize {
        loop {
            if !self.gray.is_empty() {
                budget = self.scan_gray_objects(budget);
            } else if let Some(work) = self.do_deferred_work() {
                budget -= work as isize;
            } else {
                return budget;
            }
            if budget <= 0 {
                return budget;
            }
        }
    }

    pub(super) fn propagate_all(&self) {
        self.propagate(isize::MAX);
    }

    #[inline(never)]
    fn scan_gray_objects(&self, budget: isize) -> isize {
        let mut rest = budget;
        while let Some(object) = self.gray.pop() {
            rest -= (self.scan(object) + self.take_leaf_work()) as isize;
            if rest <= 0 {
                break;
            }
        }
        self.record_marking(budget.abs_diff(rest));
        rest
    }

    /// Does a piece of what waits for the grey objects, if anything does, and gives its work. The later
    /// kinds ask what is still unreached, so they gain from coming last.
    pub(super) fn do_deferred_work(&self) -> Option<usize> {
        let work = self.take_stride(STRIDE).or_else(|| self.scan_waiting_weak_table());
        let work = work.map(|work| self.record_marking(work + self.take_leaf_work()));
        work.or_else(|| self.sort_threads_with_upvalues()).or_else(|| self.continue_resurrection())
    }

    pub(super) fn is_marking_drained(&self) -> bool {
        self.gray.is_empty()
            && !self.strides.has_work()
            && self.weak.waiting.is_empty()
            && self.threads.are_sorted()
            && !self.is_resurrecting()
    }

    /// Adds `work` to the accounts, and gives it back.
    pub(super) fn record_marking(&self, work: usize) -> usize {
        self.accounts.marking_work.update(|total| total.saturating_add(work));
        work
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
        if self.weakness(table).is_some() {
            self.weak.waiting.push(table.erase());
            return PRICES.table;
        }
        if is_large(table) {
            self.strides.waiting.push(table.erase());
            return PRICES.table;
        }
        self.mark_array(table, 0..array_size);
        if table.nodes().is_none() {
            return PRICES.table + PRICES.slot * array_size + PRICES.no_nodes;
        }
        self.mark_nodes(nodes);
        PRICES.table + PRICES.slot * array_size + PRICES.node * nodes.len()
    }

    #[inline(always)]
    pub(super) fn mark_array(&self, table: Gc<Table>, range: Range<usize>) {
        table.array().elements(range).for_each(|element| self.mark_value(element.get()));
    }

    #[inline(always)]
    pub(super) fn mark_nodes(&self, nodes: &[Node]) {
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
        self.mark(prototype.name.get());
        prototype.captures().iter().for_each(|capture| self.mark(capture.name));
        let items = items_of_prototype(prototype);
        let work = PRICES.prototype
            + PRICES.slot * prototype.captures().len()
            + PRICES.instruction * prototype.code().len();
        if items > STRIDE {
            self.strides.waiting.push(prototype.erase());
            return work;
        }
        self.mark_items_of_prototype(prototype, 0..items);
        work + PRICES.slot * items
    }

    /// Marks the constants, the children and the locals that lie at `positions` in their own lists.
    #[inline(always)]
    pub(super) fn mark_items_of_prototype(
        &self,
        prototype: Gc<Prototype>,
        positions: Range<usize>,
    ) {
        fn at<T>(items: &[T], Range { start, end }: Range<usize>) -> &[T] {
            &items[start.min(items.len())..end.min(items.len())]
        }
        at(prototype.constants(), positions.clone()).iter().for_each(|&it| self.mark_value(it));
        for child in at(prototype.children(), positions.clone()) {
            self.mark_value(child.erase().into());
        }
        at(prototype.locals(), positions).iter().for_each(|it| self.mark_value(it.name.into()));
    }
}

pub fn items_of_prototype(prototype: Gc<Prototype>) -> usize {
    prototype.constants().len() + prototype.children().len() + prototype.locals().len()
}

/// Lets the key of a removed entry die.
#[inline(always)]
pub fn forget_key(node: &Node) {
    if node.key().value().as_object().is_some_and(|key| key.color().is_white()) {
        node.kill_key();
    }
}
