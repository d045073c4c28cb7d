//! Ops that test and jump.

use core::cmp::Ordering;

use super::machine::{Exit, Machine, Then};
use super::metamethods::{MetamethodCall, handler_of};
use crate::dialect::DIALECT;
use crate::object::{Event, Slot, Tag, Value};
use crate::vm::{Comparison, routines};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Equal,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

impl Relation {
    const ALL: [Self; 5] =
        [Self::Equal, Self::Less, Self::LessEqual, Self::Greater, Self::GreaterEqual];

    /// The relation that holds with the operands the other way round.
    pub fn flipped(self) -> Self {
        match self {
            Self::Equal => Self::Equal,
            Self::Less => Self::Greater,
            Self::LessEqual => Self::GreaterEqual,
            Self::Greater => Self::Less,
            Self::GreaterEqual => Self::LessEqual,
        }
    }

    #[inline(always)]
    fn holds<N: PartialOrd>(self, left: N, right: N) -> bool {
        match self {
            Self::Equal => left == right,
            Self::Less => left < right,
            Self::LessEqual => left <= right,
            Self::Greater => left > right,
            Self::GreaterEqual => left >= right,
        }
    }
}

/// Jumps by `distance` or falls through. The two must stay two branches: choosing the next op with a
/// conditional move would stall every load that follows, and defeat branch prediction.
#[inline(always)]
fn branch(machine: Machine<impl Then>, is_taken: bool, distance: impl FnOnce() -> isize) -> Exit {
    if is_taken {
        crate::object::optimization_barrier();
        machine.moved(distance()).dispatch()
    } else {
        machine.skip()
    }
}

#[inline(always)]
fn branch_wide(machine: Machine<impl Then>, is_taken: bool) -> Exit {
    branch(machine, is_taken, || machine.wide() as isize)
}

#[inline(always)]
fn branch_narrow(machine: Machine<impl Then>, is_taken: bool) -> Exit {
    branch(machine, is_taken, || machine.narrow_distance())
}

#[inline(always)]
pub fn truth(machine: Machine<impl Then>, expected: bool) -> Exit {
    branch_wide(machine, machine.a().get().is_truthy() == expected)
}

#[inline(always)]
pub fn truth_and_keep(machine: Machine<impl Then>, expected: bool) -> Exit {
    let value = machine.b().get();
    branch(machine, value.is_truthy() == expected, || {
        machine.a().set(value);
        machine.wide() as isize
    })
}

#[inline(always)]
pub fn equal(machine: Machine<impl Then>, expected: bool) -> Exit {
    let (left, right) = (machine.a().get(), machine.b().get());
    let is_number = |value: Value| value.as_number().is_some();
    if left.tag() != right.tag() {
        return if is_number(left) && is_number(right) {
            registers_by_routine(machine, Relation::Equal, expected)
        } else {
            branch_wide(machine, !expected)
        };
    }
    if let (Some(left), Some(right)) = (left.as_float(), right.as_float()) {
        return branch_wide(machine, (left == right) == expected);
    }
    if left.payload() == right.payload() || left.is_nil() {
        return branch_wide(machine, expected);
    }
    let has_no_metatable = |value: Value| value.as_table().is_some_and(|it| !it.has_metatable());
    match left.tag() {
        Tag::LongString => registers_by_routine(machine, Relation::Equal, expected),
        Tag::Table | Tag::Userdata if !(has_no_metatable(left) && has_no_metatable(right)) => {
            machine.divert_with(expected, equal_by_metamethod)
        }
        _ => branch_wide(machine, !expected),
    }
}

#[inline(always)]
fn equal_by_metamethod(machine: Machine, expected: bool) -> Exit {
    let lacks_handler = |slot: Slot| {
        let mut lua = machine.lua;
        lua.metatable(slot.get()).is_none_or(|metatable| metatable.is_known_to_lack(Event::Equal))
    };
    if lacks_handler(machine.a()) && lacks_handler(machine.b()) {
        return branch_wide(machine, !expected);
    }
    machine.divert_with((Relation::Equal, expected), by_shared_metatable)
}

/// Compares two tables or two userdata. Versions disagree on the metamethod unless they have the same
/// metatable.
#[inline(always)]
fn by_shared_metatable(machine: Machine, (relation, expected): (Relation, bool)) -> Exit {
    let (mut lua, left, right) = (machine.lua, machine.a().get(), machine.b().get());
    let event = match relation {
        Relation::Equal => Event::Equal,
        Relation::Less => Event::Less,
        _ => Event::LessEqual,
    };
    let object = lua.inspect(left);
    let metatables = object.metatable().zip(object.beside(right).metatable());
    if metatables.is_some_and(|(first, second)| first.is_same_as(second))
        && let Some(handler) = handler_of(machine, left, event).present()
    {
        return MetamethodCall::new(machine, handler, left).with(right).for_test(expected);
    }
    registers_by_routine(machine, relation, expected)
}

#[inline(always)]
pub fn order(machine: Machine<impl Then>, relation: Relation, expected: bool) -> Exit {
    let (left, right) = (machine.a(), machine.b());
    if let Some(left) = left.integer()
        && let Some(right) = right.integer()
    {
        return branch_wide(machine, relation.holds(left, right) == expected);
    }
    if let Some(left) = left.float()
        && let Some(right) = right.float()
    {
        return branch_wide(machine, relation.holds(left, right) == expected);
    }
    machine.divert_with((relation, expected), mixed_order)
}

/// A float, or an integer that a float holds exactly.
#[inline(always)]
fn exact_float(slot: Slot) -> Option<f64> {
    const LIMIT: i64 = 1 << f64::MANTISSA_DIGITS;
    slot.float().or_else(|| Some(slot.integer().filter(|n| (-LIMIT..LIMIT).contains(n))? as f64))
}

#[inline(always)]
fn mixed_order(machine: Machine, (relation, expected): (Relation, bool)) -> Exit {
    match (exact_float(machine.a()), exact_float(machine.b())) {
        (Some(left), Some(right)) => branch_wide(machine, relation.holds(left, right) == expected),
        _ if machine.a().tag() == machine.b().tag()
            && matches!(machine.a().tag(), Tag::Table | Tag::Userdata) =>
        {
            machine.divert_with((relation, expected), by_shared_metatable)
        }
        _ => machine.divert_with((relation, expected), order_of_strings),
    }
}

#[inline(always)]
fn order_of_strings(machine: Machine, (relation, expected): (Relation, bool)) -> Exit {
    let Some((left, right)) = machine.a().get().as_string().zip(machine.b().get().as_string())
    else {
        return registers_by_routine(machine, relation, expected);
    };
    let holds = relation.holds(left.collate(right), Ordering::Equal);
    branch_wide(machine.refreshed(), holds == expected)
}

#[inline(always)]
pub fn has_tag(machine: Machine<impl Then>, expected: bool) -> Exit {
    branch_narrow(machine, (machine.a().tag() as u8 == machine.wide() as u8) == expected)
}

#[inline(always)]
pub fn is_string(machine: Machine<impl Then>, expected: bool) -> Exit {
    branch_narrow(machine, (machine.a().get().as_short_string() == Some(machine.key())) == expected)
}

#[inline(always)]
pub fn number(machine: Machine<impl Then>, relation: Relation, expected: bool) -> Exit {
    let (left, right) = (machine.a(), machine.wide());
    if let Some(left) = left.integer() {
        return branch_narrow(machine, relation.holds(left, right as i64) == expected);
    }
    if let Some(left) = left.float() {
        let right = if DIALECT.has_integers { right as i64 as f64 } else { f64::from_bits(right) };
        return branch_narrow(machine, relation.holds(left, right) == expected);
    }
    if relation == Relation::Equal {
        return branch_narrow(machine, !expected);
    }
    machine.divert_rarely(move |machine| {
        let wide = machine.wide();
        let right =
            if DIALECT.has_integers { (wide as i64).into() } else { f64::from_bits(wide).into() };
        by_routine(machine, relation, expected, machine.a().get(), right)
    })
}

/// Orders `a` and the float `wide`.
#[inline(always)]
pub fn float(machine: Machine<impl Then>, relation: Relation, expected: bool) -> Exit {
    let right = |machine: Machine| f64::from_bits(machine.wide());
    match exact_float(machine.a()) {
        Some(left) => {
            branch_narrow(machine, relation.holds(left, right(machine.alone())) == expected)
        }
        None => machine.divert_rarely(move |machine| {
            by_routine(machine, relation, expected, machine.a().get(), right(machine).into())
        }),
    }
}

/// Tests two locations. `a` is the relation, and `b` says whether it is expected to hold.
#[inline(always)]
pub fn any(machine: Machine<impl Then>) -> Exit {
    let (relation, expected) = (Relation::ALL[usize::from(machine.op().a)], machine.b_count() != 0);
    let (left, right) = machine.halves();
    by_routine(machine, relation, expected, machine.value_at(left), machine.value_at(right))
}

#[inline(always)]
fn registers_by_routine(machine: Machine<impl Then>, relation: Relation, expected: bool) -> Exit {
    machine.divert_rarely(move |machine| {
        by_routine(machine, relation, expected, machine.a().get(), machine.b().get())
    })
}

/// Tests by any means, and goes on at the jump that follows if that is taken, or else after it.
#[inline(always)]
fn by_routine(
    machine: Machine<impl Then>,
    relation: Relation,
    expected: bool,
    left: Value,
    right: Value,
) -> Exit {
    let (comparison, left, right) = match relation {
        Relation::Equal => (Comparison::Equal, left, right),
        Relation::Less => (Comparison::Less, left, right),
        Relation::LessEqual => (Comparison::LessEqual, left, right),
        Relation::Greater => (Comparison::Less, right, left),
        Relation::GreaterEqual => (Comparison::LessEqual, right, left),
    };
    machine.run_and_branch(
        |machine| routines::test(machine.lua, left, right, comparison, expected),
        |machine, is_taken| machine.after(if is_taken { 1 } else { 2 }),
    )
}
