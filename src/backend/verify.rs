//! The checks of the feature `jit-check`: of a graph as it was built, and of its schedule.

use super::graph::{BlockId, Graph};
use super::node::{Class, Kind, Node, NodeId, Relation, UnaryOperator, Width};
use super::schedule::{Schedule, target_of};

/// The class that `node` needs for its input number `index`.
fn class_of_input(node: &Node, index: usize) -> Class {
    use Relation::{FloatEqual, FloatLess, FloatLessEqual};
    match node.kind {
        Kind::Store { width: Width::F64, .. } if index == 2 => Class::Float,
        Kind::Unary(UnaryOperator::ToFloat | UnaryOperator::FloatOfBits) => Class::Word,
        Kind::Float(_)
        | Kind::Unary(_)
        | Kind::Guard(FloatEqual | FloatLess | FloatLessEqual, _)
        | Kind::Branch(FloatEqual | FloatLess | FloatLessEqual, _) => Class::Float,
        _ => Class::Word,
    }
}

fn uses<'a>(graph: &'a Graph, id: NodeId) -> impl Iterator<Item = NodeId> + 'a {
    let node = graph.node(id);
    node.inputs.iter().chain(graph.listed(node.list)).filter_map(|it| it.present())
}

fn verify_node(graph: &Graph, block: BlockId, id: NodeId) {
    let node = graph.node(id);
    for value in uses(graph, id) {
        assert!(value.0 < id.0, "a value is used before it is defined");
        assert!(graph.dominates(graph.block_of(value), block), "a value does not dominate its use");
        assert!(graph.class_of(value) != Class::Nothing, "a node with no value is used");
    }
    for (index, input) in node.inputs.iter().enumerate().filter(|it| *it.1 != NodeId::NONE) {
        assert!(
            graph.class_of(*input) == class_of_input(node, index),
            "an input has the wrong class"
        );
    }
    match node.kind {
        Kind::Jump => {
            let target = graph.block(target_of(node));
            let classes = |id| graph.class_of(id);
            let arguments = graph.listed(node.list).iter().copied().map(classes);
            assert!(target.is_entered, "a jump leads nowhere");
            assert!(
                arguments.eq(target.parameters().map(classes)),
                "a jump has the wrong arguments"
            );
        }
        Kind::Branch(..) => {
            let targets = &graph.blocks[target_of(node).index()..][..2];
            assert!(targets.iter().all(|it| it.is_entered), "a branch leads nowhere");
        }
        Kind::MoveBase => {
            let block = graph.block(block);
            assert!(block.is_root && block.first == id, "the base moves after the start of a root");
        }
        _ => {}
    }
}

pub fn verify(graph: &Graph, schedule: &Schedule) {
    for block in graph.layout() {
        graph.nodes_of(block).for_each(|id| verify_node(graph, block, id));
        let mut ends = graph.nodes_of(block).skip_while(|&id| !graph.node(id).ends_block());
        assert!(ends.next().is_some() && ends.next().is_none(), "a block has not exactly one end");
    }
    for (position, &id) in (0u16..).zip(schedule.order.iter()) {
        let node = graph.node(id);
        if node.kind == Kind::Jump {
            let (head, block) = (target_of(node), graph.block_of(id));
            let is_back = schedule.loop_at(head).is_some_and(|it| it.start <= position);
            assert!(!is_back || graph.dominates(head, block), "a loop has a second entry");
        } else {
            for value in uses(graph, id).filter(|&it| !schedule.is_absorbed(it)) {
                assert!(schedule.is_needed(value), "a value that is used has been dropped");
                assert!(
                    position == 0 || schedule.outlives(value, position - 1),
                    "a value dies too soon"
                );
            }
        }
    }
}
