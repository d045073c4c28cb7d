//! Constants: those of the program, and objects and fields that are watched.

use super::state::Term;
use super::{Builder, Step};
use crate::backend::{Class, NodeId};
use crate::object::{Gc, LuaString, Object, Table, Tag, Value};
use crate::vm::jit::known::{Aspect, Handle};
use crate::vm::jit::observer::table_of;
use crate::vm::jit::registry::MOST_REPORTS;
use crate::vm::jit::types::Types;

/// Whether code may take `value` for a constant. A userdata can leave a weak table while it lives.
pub fn can_be_constant(value: Value) -> bool {
    !matches!(value.tag(), Tag::Userdata | Tag::Thread)
}

impl Builder<'_> {
    pub(super) fn depend(&mut self, object: Object, aspect: Aspect) -> Step {
        Ok(self.registry.depend(self.id, object, aspect)?)
    }

    pub(super) fn address_constant(&mut self, address: usize) -> Step<NodeId> {
        Ok(self.graph.word(address as i64)?)
    }

    /// The address of `object`. The code is dropped when that dies.
    pub(super) fn object_constant(&mut self, object: Object) -> Step<NodeId> {
        self.constant(object.into()).map(|term| term.payload)
    }

    /// A value that lives as long as a prototype on which the code depends.
    pub(super) fn literal(&mut self, value: Value) -> Step<Term> {
        let bits = if value.is_nil() { 0 } else { value.payload() as i64 };
        let payload = self
            .graph
            .constant(if value.tag() == Tag::Float { Class::Float } else { Class::Word }, bits)?;
        if value.tag() >= Tag::LightUserdata && self.constant_at(payload, value.tag()).is_none() {
            self.constants.push((payload, value))?;
        }
        let types =
            Types::ANY.tags().find(|&tag| tag == value.tag()).map_or(Types::NONE, Types::from);
        Ok(Term {
            types,
            tag: self.graph.word(value.tag() as u8)?,
            payload,
            object: None,
            magnitude: 0,
        })
    }

    /// Any value that is reachable.
    pub(super) fn constant(&mut self, value: Value) -> Step<Term> {
        value.as_object().map_or(Ok(()), |object| self.depend(object, Aspect::Life))?;
        self.literal(value)
    }

    pub(super) fn nil(&mut self) -> Step<Term> {
        self.literal(Value::NIL)
    }

    pub(super) fn is_constant(&self, term: Term) -> bool {
        term.object.is_none()
            && self.graph.is_constant(term.tag)
            && self.graph.is_constant(term.payload)
    }

    /// The value with `tag` whose payload `node` is. Only a listed one counts: on a path that never runs, a
    /// number may pass for an address.
    pub(super) fn constant_at(&self, node: NodeId, tag: Tag) -> Option<Value> {
        self.graph.bits_of(node)?;
        self.constants.iter().find(|it| it.0 == node && it.1.tag() == tag).map(|it| it.1)
    }

    /// The object with `tag` that `node` has been found to equal. It has no other tag if it is not null.
    pub(super) fn object_equal_to(&self, node: NodeId, tag: Tag) -> Option<Value> {
        let bits = self.graph.known_bits(node)? as u64;
        self.constants.iter().map(|it| it.1).find(|it| it.payload() == bits && it.tag() == tag)
    }

    pub(super) fn value_of(&self, term: Term) -> Option<Value> {
        let (tag, bits) = (
            term.types.single().filter(|_| term.object.is_none())?,
            self.graph.bits_of(term.payload)?,
        );
        match tag {
            Tag::Nil => Some(Value::NIL),
            Tag::False | Tag::True => Some((tag == Tag::True).into()),
            Tag::Integer => Some(Value::exact_integer(bits)),
            Tag::Float => Some(f64::from_bits(bits as u64).into()),
            _ => self.constant_at(term.payload, tag),
        }
    }

    pub(super) fn table_in(&self, term: Term) -> Option<Gc<Table>> {
        table_of(self.value_of(term)?)
    }

    pub(super) fn name_in(&self, term: Term) -> Option<Gc<LuaString>> {
        self.value_of(term)?.as_short_string()
    }

    /// The object that feedback means by `handle`, or some other one.
    pub(super) fn recorded(&self, handle: Handle) -> Option<Value> {
        self.registry.known.object(handle).map(Value::from)
    }

    fn is_restless(&mut self, table: Gc<Table>) -> bool {
        let known = &mut self.registry.known;
        known.find(table.erase()).is_some_and(|handle| known.entry(handle).reports >= MOST_REPORTS)
    }

    /// The raw value of `name` in `table`, if the code can rely on it. Unless it `seems_fixed`, only a
    /// function is worth the risk.
    pub(super) fn watched_field(
        &mut self,
        table: Gc<Table>,
        name: Gc<LuaString>,
        seems_fixed: bool,
    ) -> Step<Option<Value>> {
        // The hash of a key must not change once code has it.
        name.short_key_hash();
        let node = table.nodes().find_short_string(name).filter(|node| !node.value().is_nil());
        let value = node.map_or(Value::NIL, |node| node.value());
        let is_worthwhile = value.is_function() || seems_fixed && !self.is_restless(table);
        if !is_worthwhile
            || !can_be_constant(value)
            || self.registry.has_changed(table.erase(), Aspect::key(name))
        {
            return Ok(None);
        }
        self.depend(table.erase(), Aspect::key(name))?;
        node.map_or_else(|| table.set_watched(true), |node| node.watch());
        Ok(Some(value))
    }

    /// The metatable of `table` or zero, if the code can rely on it.
    pub(super) fn watched_metatable(&mut self, table: Gc<Table>) -> Step<Option<NodeId>> {
        if self.is_restless(table) || self.registry.has_changed(table.erase(), Aspect::Contents) {
            return Ok(None);
        }
        self.depend(table.erase(), Aspect::Contents)?;
        table.set_watched(true);
        Ok(Some(self.constant(table.metatable().into())?.payload))
    }
}
