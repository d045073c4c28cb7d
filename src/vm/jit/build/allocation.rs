//! Making objects: a table in a block from the free list, word by word, and anything else by a helper.

use super::lookups::Note;
use super::state::{Region, Term};
use super::virtuals::Virtual;
use super::{Builder, Step};
use crate::backend::{
    Abort, Address, Class, Effect, IntegerOperator, NodeId, Relation, Temperature, Width,
};
use crate::gc::Heap;
use crate::memory::{Memory, PartHeader};
use crate::object::offsets::{header, node, table};
use crate::object::{Blueprint, Color, Image, Node, Table, Tag};
use crate::vm::jit::action::Source;
use crate::vm::jit::helpers;
use crate::vm::jit::snapshot::{Reason, Recipe, Top};

/// Where the contents of a part start that lies in its table's block.
const EMBEDDED: i32 = (size_of::<Table>() + size_of::<PartHeader>()) as i32;

impl Builder<'_> {
    /// Makes an object whose parts have been made.
    pub(super) fn make(&mut self, object: &Virtual) -> Step<NodeId> {
        match object.recipe {
            Recipe::Table { blueprint, items: 0, .. } => self.make_record(blueprint, object),
            Recipe::Table { .. } => self.make_list(object),
            Recipe::Closure { prototype, base } => {
                let arguments = [
                    NodeId::THREAD,
                    self.object_constant(prototype.erase())?,
                    object.maker().payload,
                    self.pointer_to(base.into())?,
                ];
                self.allocate_by(helpers::new_closure as *const (), &arguments)
            }
        }
    }

    /// Calls a helper that gives an object, or null if the collector needs a safe point.
    pub(super) fn allocate_by(&mut self, helper: *const (), arguments: &[NodeId]) -> Step<NodeId> {
        let object = self.call_helper(helper, Effect::Foreign, arguments, Class::Word)?;
        let has_failed = self.graph.compare(Relation::Equal, object, 0)?;
        self.guard(!has_failed, Reason::Collector)?;
        // A step of the collector may move the stacks of other threads.
        self.clobber([Region::UpvaluePlaces]);
        Ok(object)
    }

    pub(super) fn make_by_helper(
        &mut self,
        Blueprint { template, array, entries, .. }: Blueprint,
    ) -> Step<Term> {
        let template = template.map_or(0, |template| template.into_word() as i64);
        let arguments = [
            NodeId::THREAD,
            self.graph.word(template)?,
            self.graph.word(array)?,
            self.graph.word(entries)?,
        ];
        let table = self.allocate_by(helpers::new_table as *const (), &arguments)?;
        self.term_with(Tag::Table, table)
    }

    /// A block of `size` bytes for a table.
    fn allocate(&mut self, size: usize) -> Step<NodeId> {
        let (memory, (list, charge)) =
            (self.shared_field(|shared| &shared.heap.memory)?, Memory::lent_list(size));
        let (credit_at, list_at) = (memory.plus(Memory::CREDIT as i32), memory.plus(list as i32));
        let (slowly, done) = (
            self.graph.new_block(Temperature::Cold)?,
            self.graph.new_block(self.graph.temperature())?,
        );
        self.graph.add_parameters(done, &[Class::Word])?;
        let credit = self.fetch(Width::U64, credit_at)?;
        let is_overdue = self.graph.compare(Relation::Less, credit, 0)?;
        self.jump_if(is_overdue, slowly)?;
        let block = self.fetch(Width::U64, list_at)?;
        let is_empty = self.graph.compare(Relation::Equal, block, 0)?;
        self.jump_if(is_empty, slowly)?;
        let rest = self.graph.add(credit, -(charge as i64))?;
        self.put(Width::U64, credit_at, rest)?;
        let next = self.fetch(Width::U64, block.at(Memory::NEXT_FREE_BLOCK))?;
        self.put(Width::U64, list_at, next)?;
        self.graph.jump(done, &[block])?;

        self.graph.enter(slowly)?;
        let size = self.graph.word(size as i64)?;
        let block =
            self.allocate_by(helpers::allocate_table as *const (), &[NodeId::THREAD, size])?;
        self.graph.jump(done, &[block])?;
        self.graph.enter(done)?;
        Ok(self.graph.parameter(done, 0))
    }

    /// Writes a field of a new object, and lets later loads from `region` have it.
    fn initialize(
        &mut self,
        width: Width,
        address: Address,
        value: NodeId,
        region: Region,
    ) -> Step {
        Ok(self.graph.store(width, address, value, self.version(region))?)
    }

    /// A table with `words` of room for one part, and with the fixed fields that every table has.
    fn make_fixed_fields(
        &mut self,
        words: usize,
        metatable: Term,
        [array_size, node_mask]: [u32; 2],
    ) -> Step<NodeId> {
        const _: () = assert!(table::NODE_MASK == table::ARRAY_SIZE + 4 && table::BORDER_HINT == 4);
        let block = self.allocate(size_of::<Table>() + 8 * words)?;
        let heap = self.shared_field(|shared| &shared.heap)?;
        let white = self.fetch(Width::U8, heap.plus(Heap::WHITE as i32))?;
        self.put_number(
            Width::U64,
            block.at(0),
            Tag::Table as i64 | (words as i64) << (8 * table::FLAGS),
        )?;
        self.put(Width::U8, block.at(header::COLOR), white)?;
        self.put_number(Width::U64, block.at(core::mem::offset_of!(Table, gray_link)), 0)?;
        self.initialize(
            Width::U64,
            block.at(table::METATABLE),
            metatable.payload,
            Region::Metatables,
        )?;
        for (offset, number) in [(table::ARRAY_SIZE, array_size), (table::NODE_MASK, node_mask)] {
            let number = self.graph.word(number)?;
            self.initialize(Width::U32, block.at(offset), number, Region::Structure)?;
        }
        let flags = self.graph.word(words as i64)?;
        self.graph.assume_stored(
            Width::U8,
            block.at(table::FLAGS),
            flags,
            self.version(Region::Structure),
        )?;
        Ok(block)
    }

    fn point_to_parts(&mut self, block: NodeId, has_array: bool, has_nodes: bool) -> Step {
        let (own, no_array) =
            (self.graph.add(block, EMBEDDED.into())?, self.graph.word(align_of::<u64>() as i64)?);
        let no_nodes = self.address_constant(Node::address_of_vacant())?;
        self.initialize(
            Width::U64,
            block.at(table::ARRAY),
            if has_array { own } else { no_array },
            Region::Structure,
        )?;
        self.initialize(
            Width::U64,
            block.at(table::NODES),
            if has_nodes { own } else { no_nodes },
            Region::Structure,
        )
    }

    fn make_record(&mut self, blueprint: Blueprint, object: &Virtual) -> Step<NodeId> {
        let names = object.contents().iter().step_by(2).filter_map(|&key| self.name_in(key));
        let image = Image::new(self.registry.memory, blueprint, names)?.ok_or(Abort::TooLarge)?;
        let words = if image.count == 0 { 0 } else { 1 + image.count * size_of::<Node>() / 8 };
        let block = self.make_fixed_fields(
            words,
            object.metatable(),
            [0, image.count.saturating_sub(1) as u32],
        )?;
        self.point_to_parts(block, false, image.count > 0)?;
        if image.count > 0 {
            self.put_number(Width::U64, block.at(size_of::<Table>()), image.header as i64)?;
        }
        let nodes = self.graph.add(block, EMBEDDED.into())?;
        for (position, &[index, middle, key]) in (0..).zip(&image.nodes[..image.count]) {
            let (place, key) = (
                self.graph.add(nodes, position * i64::from(node::SIZE))?,
                self.graph.word(key as i64)?,
            );
            let field = (middle as u8 != Tag::Nil as u8)
                .then(|| &object.contents()[2 * index as usize..][..2]);
            let (others, state) = (middle as i64 & !0xffff, middle as u16);
            self.put(Width::U64, place.at(node::KEY), key)?;
            if let Some(&[key, value]) = field {
                let (middle, region) = (
                    self.graph.integer_with(IntegerOperator::Or, value.tag, others)?,
                    self.region_of_key(key)?,
                );
                self.put(Width::U64, place.at(node::STATE), middle)?;
                self.initialize(
                    self.width_of(value.payload),
                    place.at(node::VALUE),
                    value.payload,
                    region,
                )?;
                value.types.single().map_or(Ok(()), |tag| self.assume_state(place, tag as u16))?;
            } else {
                self.put_number(Width::U64, place.at(node::STATE), middle as i64)?;
                self.put_number(Width::U64, place.at(node::VALUE), 0)?;
                self.assume_state(place, state)?;
            }
            if field.is_some() || state == Node::RESERVED {
                self.note(Note::Holder, [block, key], Region::Structure, place)?;
            }
        }
        Ok(block)
    }

    fn make_list(&mut self, object: &Virtual) -> Step<NodeId> {
        let items = object.contents();
        let block =
            self.make_fixed_fields(2 + items.len(), object.metatable(), [items.len() as u32, 0])?;
        self.point_to_parts(block, true, false)?;
        self.put_number(
            Width::U64,
            block.at(size_of::<Table>()),
            PartHeader::embedded(0).to_word() as i64,
        )?;
        let tags = block.at(EMBEDDED + 8 * items.len() as i32);
        let known = items
            .iter()
            .rev()
            .fold(0, |bits, item| bits << 8 | item.types.single().map_or(0, |tag| tag as i64));
        self.put_number(Width::U64, tags, known)?;
        for (position, item) in (0..).zip(items) {
            self.initialize(
                self.width_of(item.payload),
                block.at(EMBEDDED + 8 * position),
                item.payload,
                Region::Elements,
            )?;
            if item.types.count() > 1 {
                self.put(Width::U8, tags.plus(position), item.tag)?;
            }
        }
        Ok(block)
    }

    pub(super) fn set_list(&mut self, register: u8, count: Option<u8>, offset: u32) -> Step {
        let slot = self.slot_of(register);
        let Some(count) =
            count.map_or_else(|| self.count_to_top(slot + 1), |count| Ok(Some(count.into())))?
        else {
            return self.generally();
        };
        if offset == 0 && self.set_items_of_unmade(slot, count)? {
            return self.go_on();
        }
        if self.state.ledger.top != Top::Closed || count > Table::LONGEST_SHORT_LIST {
            return self.generally();
        }
        self.make_objects_among(slot..slot + 1 + count)?;
        self.seen.types[0] = Tag::Table.into();
        let owner = self.typed(Source::Register(register), 0, Tag::Table.into())?.1.payload;
        let (array, color) =
            (self.array_of(owner)?, self.fetch(Width::U8, owner.at(header::COLOR))?);
        // The table may have been scanned while its items were computed.
        self.is_erratic = true;
        let is_black = self.graph.compare(Relation::Equal, color, Color::Black as i64)?;
        self.check(!is_black)?;
        let is_short =
            self.graph.compare(Relation::Below, array.size, i64::from(offset) + count as i64)?;
        self.check(!is_short)?;
        for index in 0..count {
            let (item, position) = (
                self.term_in(slot + 1 + index)?,
                self.graph.word(i64::from(offset) + index as i64)?,
            );
            self.put(self.width_of(item.payload), array.payload_at(position), item.payload)?;
            self.put(Width::U8, array.tag_at(position), item.tag)?;
        }
        self.clobber([Region::Elements, Region::ElementTags, Region::AnyField]);
        self.go_on()
    }
}
