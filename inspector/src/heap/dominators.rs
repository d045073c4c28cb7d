//! Which node each one can be reached only through, by the algorithm of Lengauer and Tarjan.
//!
//! The simpler one in graph crates takes quadratic time on a long list whose items share a metatable.

const NONE: u32 = u32::MAX;

/// The edges from each node, in one array.
struct Adjacency {
    starts: Vec<u32>,
    targets: Vec<u32>,
}

impl Adjacency {
    fn new(nodes: usize, edges: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0; nodes + 1];
        edges.clone().for_each(|(from, _)| starts[from as usize] += 1);
        (1..=nodes).for_each(|node| starts[node] += starts[node - 1]);
        let mut targets = vec![0; starts[nodes] as usize];
        for (from, to) in edges {
            starts[from as usize] -= 1;
            targets[starts[from as usize] as usize] = to;
        }
        Self { starts, targets }
    }

    fn from(&self, node: u32) -> &[u32] {
        &self.targets[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }
}

/// The nodes in the order in which a depth-first search from node 0 finds them, and for each the place in
/// that order of the one that it was found from.
fn search(successors: &Adjacency, nodes: usize) -> (Vec<u32>, Vec<u32>) {
    let (mut order, mut parents, mut is_found) = (Vec::new(), Vec::new(), vec![false; nodes]);
    let mut waiting = vec![(0, 0)];
    while let Some((node, parent)) = waiting.pop() {
        if !std::mem::replace(&mut is_found[node as usize], true) {
            let next = successors.from(node).iter().filter(|&&it| !is_found[it as usize]);
            waiting.extend(next.map(|&it| (it, order.len() as u32)));
            order.push(node);
            parents.push(parent);
        }
    }
    (order, parents)
}

/// The part of the search tree that has been dealt with. Nodes are numbered in the order of the search.
struct Forest {
    ancestors: Vec<u32>,
    /// The node with the least semidominator on the way to the ancestor.
    best: Vec<u32>,
    semidominators: Vec<u32>,
    path: Vec<u32>,
}

impl Forest {
    fn semidominator(&self, node: u32) -> u32 {
        self.semidominators[node as usize]
    }

    /// The node with the least semidominator between `node` and its root. The way there is shortened.
    fn evaluate(&mut self, node: u32) -> u32 {
        let mut upper = node as usize;
        while self.ancestors.get(self.ancestors[upper] as usize).is_some_and(|&it| it != NONE) {
            self.path.push(upper as u32);
            upper = self.ancestors[upper] as usize;
        }
        while let Some(lower) = self.path.pop().map(|it| it as usize) {
            if self.semidominator(self.best[upper]) < self.semidominator(self.best[lower]) {
                self.best[lower] = self.best[upper];
            }
            self.ancestors[lower] = self.ancestors[upper];
            upper = lower;
        }
        self.best[node as usize]
    }
}

/// Each node but the first with its immediate dominator. A node comes after all that it dominates.
pub fn dominators(nodes: usize, edges: &[(u32, u32)]) -> Vec<(u32, u32)> {
    let (order, parents) = search(&Adjacency::new(nodes, edges.iter().copied()), nodes);
    let (count, mut numbers) = (order.len(), vec![NONE; nodes]);
    order.iter().zip(0..).for_each(|(&node, number)| numbers[node as usize] = number);
    let reversed = edges.iter().map(|&(from, to)| (numbers[to as usize], numbers[from as usize]));
    let predecessors = Adjacency::new(count, reversed.filter(|&(_, from)| from != NONE));

    let all = || (0..count as u32).collect();
    let mut forest = Forest {
        ancestors: vec![NONE; count],
        best: all(),
        semidominators: all(),
        path: Vec::new(),
    };
    // The nodes that wait for each semidominator are a list through `next_waiting`.
    let (mut first_waiting, mut next_waiting, mut dominators) =
        (vec![NONE; count], vec![NONE; count], vec![0; count]);
    for node in (1..count).rev() {
        for &predecessor in predecessors.from(node as u32) {
            let best = forest.evaluate(predecessor);
            forest.semidominators[node] =
                forest.semidominators[node].min(forest.semidominator(best));
        }
        let (semidominator, parent) = (forest.semidominators[node] as usize, parents[node]);
        next_waiting[node] = std::mem::replace(&mut first_waiting[semidominator], node as u32);
        forest.ancestors[node] = parent;
        let mut waiting = std::mem::replace(&mut first_waiting[parent as usize], NONE);
        while waiting != NONE {
            let best = forest.evaluate(waiting);
            dominators[waiting as usize] =
                if forest.semidominator(best) < forest.semidominator(waiting) {
                    best
                } else {
                    parent
                };
            waiting = next_waiting[waiting as usize];
        }
    }
    for node in 1..count {
        if dominators[node] != forest.semidominators[node] {
            dominators[node] = dominators[dominators[node] as usize];
        }
    }
    (1..count).rev().map(|node| (order[node], order[dominators[node] as usize])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The nodes that can be reached without passing `avoided`.
    fn reached(nodes: usize, edges: &[(u32, u32)], avoided: u32) -> Vec<bool> {
        let mut is_reached = vec![false; nodes];
        is_reached[0] = avoided != 0;
        for _ in 0..nodes {
            for &(from, to) in edges.iter().filter(|edge| edge.1 != avoided) {
                is_reached[to as usize] |= is_reached[from as usize];
            }
        }
        is_reached
    }

    #[test]
    fn a_node_dominates_just_what_is_cut_off_without_it() {
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let nodes = random.u32(2..14);
            let mut edges: Vec<_> =
                (1..nodes).map(|node| (random.u32(node.saturating_sub(3)..node), node)).collect();
            edges.extend(
                (0..random.u32(0..nodes)).map(|_| (random.u32(0..nodes), random.u32(0..nodes))),
            );
            let mut above = vec![0; nodes as usize];
            dominators(nodes as usize, &edges)
                .into_iter()
                .for_each(|(node, it)| above[node as usize] = it);
            for avoided in 1..nodes {
                let is_below = |node| {
                    std::iter::successors(Some(node), |&it: &u32| {
                        (it != 0).then(|| above[it as usize])
                    })
                    .any(|it| it == avoided)
                };
                let expected: Vec<bool> = (0..nodes).map(|node| !is_below(node)).collect();
                assert_eq!(reached(nodes as usize, &edges, avoided), expected, "seed {seed}");
            }
        }
    }
}
