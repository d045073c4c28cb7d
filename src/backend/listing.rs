//! A graph as text, for the log.

use super::graph::{Graph, Temperature};
use super::node::{Class, Kind, NodeId, Relation};
use crate::text::{Hexadecimal, Message};

fn name_of_relation(relation: Relation) -> &'static str {
    ["==", "<", "<u", "&", "==f", "<f", "<=f"][relation as usize]
}

impl Graph<'_> {
    fn write_value(&self, id: NodeId, out: &mut dyn FnMut(&[u8])) {
        match (id, self.bits_of(id)) {
            (NodeId::THREAD, _) => " thread".write(out),
            (NodeId::BASE, _) => " base".write(out),
            (_, Some(small @ -0xffff..=0xffff)) => (" ", small).write(out),
            (_, Some(bits)) => (" 0x", Hexadecimal(bits as u64)).write(out),
            _ => (" v", id.index()).write(out),
        }
    }

    fn write_node(&self, id: NodeId, out: &mut dyn FnMut(&[u8])) {
        const WIDTHS: [&str; 6] = ["u8", "u16", "u32", "i32", "u64", "f64"];
        const INTEGER: [&str; 13] = [
            "add", "sub", "mul", "mulhi", "div", "and", "or", "xor", "shl", "shr", "sar", "min",
            "max",
        ];
        const FLOAT: [&str; 6] = ["fadd", "fsub", "fmul", "fdiv", "fmin", "fmax"];
        const UNARY: [&str; 9] =
            ["neg", "abs", "sqrt", "floor", "ceil", "to-float", "truncate", "bits", "of-bits"];
        let node = self.node(id);
        let test = |relation, holds: bool| ((!holds).then_some("not "), name_of_relation(relation));
        ("  ", (node.class != Class::Nothing).then_some(("v", id.index(), " = "))).write(out);
        match node.kind {
            Kind::Pinned | Kind::Constant | Kind::Parameter => {}
            Kind::Load { width, .. } => {
                ("load.", WIDTHS[width as usize], " @", node.number).write(out)
            }
            Kind::Store { width, .. } => {
                ("store.", WIDTHS[width as usize], " @", node.number).write(out)
            }
            Kind::Address { shift } => ("address *", 1 << shift, " @", node.number).write(out),
            Kind::Integer(operator) => INTEGER[operator as usize].write(out),
            Kind::Float(operator) => FLOAT[operator as usize].write(out),
            Kind::Unary(operator) => UNARY[operator as usize].write(out),
            Kind::Call(_) => ("call 0x", Hexadecimal(node.number as u64)).write(out),
            Kind::SecondResult => "second-result".write(out),
            Kind::MoveBase => ("move-base ", node.number).write(out),
            Kind::Guard(relation, holds) => {
                ("guard #", node.number, " ", test(relation, holds)).write(out)
            }
            Kind::Exit => ("exit #", node.number).write(out),
            Kind::Jump => ("jump b", node.number).write(out),
            Kind::Branch(relation, holds) => {
                ("branch b", node.number, " b", node.number + 1, " ", test(relation, holds))
                    .write(out);
            }
            Kind::Delegate => ("delegate 0x", Hexadecimal(node.number as u64)).write(out),
            Kind::Transfer => "transfer".write(out),
        }
        node.inputs.iter().filter_map(|it| it.present()).for_each(|it| self.write_value(it, out));
        (node.list.length > 0).then_some(" |").write(out);
        self.listed(node.list).iter().for_each(|&it| self.write_value(it, out));
        "\n".write(out);
    }
}

impl Message for Graph<'_> {
    fn write(&self, out: &mut dyn FnMut(&[u8])) {
        for id in self.layout() {
            let block = self.block(id);
            let is_cold = block.temperature == Temperature::Cold;
            ("b", id.index(), block.is_root.then_some(" root"), is_cold.then_some(" cold"), ":")
                .write(out);
            block.parameters().for_each(|it| self.write_value(it, out));
            "\n".write(out);
            self.nodes_of(id).for_each(|it| self.write_node(it, out));
        }
    }
}
