//! Directed graphs over dense node numbers, and their dominator trees.

use crate::grammar::tables::NONE;

/// For each node, a list of numbers. They are usually other nodes.
#[derive(Clone, Debug)]
pub struct Graph {
    starts: Vec<u32>,
    targets: Vec<u32>,
}

impl Default for Graph {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl Graph {
    /// Each node's edges keep the order that they have in `edges`.
    pub fn new(node_count: usize, edges: &[(u32, u32)]) -> Self {
        Self::from_edges(node_count, edges.iter().copied())
    }

    /// [`Graph::new`] with no list of the edges in memory. It goes through them twice.
    fn from_edges(node_count: usize, edges: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        // Until the end, a node's cursor stands where the next node's start will.
        let mut starts = vec![0; node_count + 1];
        edges.clone().for_each(|(from, _)| starts[from as usize + 1] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += std::mem::replace(start, total);
        }
        let mut targets = vec![0; total as usize];
        edges.for_each(|(from, to)| {
            targets[starts[from as usize + 1] as usize] = to;
            starts[from as usize + 1] += 1;
        });
        Self { starts, targets }
    }

    /// No nodes yet, and room for so many, with two edges each.
    pub fn with_capacity(node_count: usize) -> Self {
        let mut starts = Vec::with_capacity(node_count + 1);
        starts.push(0);
        Self { starts, targets: Vec::with_capacity(2 * node_count) }
    }

    /// Adds the next node.
    #[inline]
    pub fn push(&mut self, edges: impl Iterator<Item = u32>) {
        edges.for_each(|to| self.targets.push(to));
        self.starts.push(self.targets.len() as u32);
    }

    pub fn node_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Nothing for a number that is no node.
    #[inline]
    pub fn edges(&self, node: u32) -> &[u32] {
        match self.starts.get(node as usize..node as usize + 2) {
            Some(&[start, end]) => &self.targets[start as usize..end as usize],
            _ => &[],
        }
    }

    /// The nodes that the roots reach, each after those that it leads to. `closes_cycle` sees each edge that
    /// makes that impossible.
    pub fn postorder(
        &self,
        roots: impl IntoIterator<Item = u32>,
        mut closes_cycle: impl FnMut(u32, u32),
    ) -> Vec<u32> {
        let (mut order, mut stack) = (Vec::new(), Vec::new());
        // `None` until a node is met.
        let mut is_open = vec![None; self.node_count()];
        for root in roots {
            let mut next = Some(root);
            loop {
                if let Some(node) = next.filter(|&node| is_open[node as usize].is_none()) {
                    is_open[node as usize] = Some(true);
                    stack.push((node, self.edges(node).iter()));
                }
                let Some((from, edges)) = stack.last_mut() else { break };
                next = edges.next().copied();
                match next {
                    Some(to) if is_open[to as usize] == Some(true) => closes_cycle(*from, to),
                    Some(_) => {}
                    None => {
                        is_open[*from as usize] = Some(false);
                        order.push(*from);
                        stack.pop();
                    }
                }
            }
        }
        order
    }

    pub fn reversed(&self) -> Self {
        let edges =
            (0..self.node_count() as u32).flat_map(|from| self.edges(from).iter().map(move |&to| (to, from)));
        Self::from_edges(self.node_count(), edges)
    }
}

/// Which nodes dominate which, answered in constant time.
#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: Vec<TreeNode>,
}

/// A node dominates those whose `entry` is in its `entry..exit`.
#[derive(Clone, Copy, Debug)]
struct TreeNode {
    parent: u32,
    entry: u32,
    exit: u32,
}

/// A reached node during Lengauer and Tarjan's algorithm. All links are depth-first numbers.
#[derive(Clone, Copy)]
struct Visit {
    node: u32,
    parent: u32,
    ancestor: u32,
    best: u32,
    semi: u32,
    /// Until that is known, the next visit in the bucket that this one waits in.
    dominator: u32,
    bucket: u32,
}

impl Visit {
    fn new(node: u32, number: u32, parent: u32) -> Self {
        let (ancestor, best, semi) = (parent, number, number);
        Self { node, parent, ancestor, best, semi, dominator: 0, bucket: NONE }
    }
}

impl Dominators {
    /// `predecessors` is `successors` reversed. A node that several roots reach may have no dominator.
    pub fn new(successors: &Graph, predecessors: &Graph, roots: impl IntoIterator<Item = u32>) -> Self {
        let count = successors.node_count();
        let mut nodes = vec![TreeNode { parent: NONE, entry: NONE, exit: 0 }; count];
        // Visit 0 stands above all roots. For now, a node's `entry` is its depth-first number.
        let mut visits = Vec::with_capacity(count + 1);
        visits.push(Visit::new(NONE, 0, 0));
        let mut stack: Vec<(u32, u32)> = roots.into_iter().map(|root| (root, 0)).collect();
        for &(root, _) in &stack {
            nodes[root as usize].parent = root;
        }
        while let Some((node, parent)) = stack.pop() {
            if nodes[node as usize].entry == NONE {
                let number = visits.len() as u32;
                nodes[node as usize].entry = number;
                visits.push(Visit::new(node, number, parent));
                stack.extend(successors.edges(node).iter().rev().map(|&next| (next, number)));
            }
        }
        drop(stack);
        find_dominators(&mut visits, &nodes, predecessors);

        // From here `semi` is how many nodes a node dominates, and `best` the next entry number that it has free.
        visits.iter_mut().for_each(|visit| visit.semi = 1);
        for at in (1..visits.len()).rev() {
            let Visit { dominator, semi: size, .. } = visits[at];
            visits[dominator as usize].semi += size;
        }
        visits[0].best = 0;
        for at in 1..visits.len() {
            let Visit { node, dominator, semi: size, .. } = visits[at];
            let above = &mut visits[dominator as usize];
            let entry = above.best;
            above.best += size;
            nodes[node as usize] = TreeNode { parent: above.node, entry, exit: entry + size };
            visits[at].best = entry + 1;
        }
        Self { nodes }
    }

    #[inline]
    pub fn is_reachable(&self, node: u32) -> bool {
        self.nodes[node as usize].entry != NONE
    }

    /// A reachable node dominates itself. An unreachable one neither dominates nor is dominated.
    #[inline]
    pub fn dominates(&self, above: u32, below: u32) -> bool {
        let (above, below) = (self.nodes[above as usize], self.nodes[below as usize]);
        above.entry <= below.entry && below.entry < above.exit
    }

    #[inline]
    pub fn immediate(&self, node: u32) -> Option<u32> {
        Some(self.nodes[node as usize].parent).filter(|&parent| parent != NONE && parent != node)
    }

    /// A node's place in [`Dominators::order`].
    #[inline]
    pub fn rank(&self, node: u32) -> u32 {
        self.nodes[node as usize].entry
    }

    /// The reachable nodes, each right before all that it dominates.
    pub fn order(&self) -> Vec<u32> {
        let mut order = vec![NONE; self.nodes.iter().filter(|node| node.entry != NONE).count()];
        for (node, TreeNode { entry, .. }) in (0..).zip(&self.nodes).filter(|it| it.1.entry != NONE) {
            order[*entry as usize] = node;
        }
        order
    }
}

fn find_dominators(visits: &mut [Visit], nodes: &[TreeNode], predecessors: &Graph) {
    let mut path = Vec::new();
    for at in (1..visits.len()).rev() {
        let Visit { node, parent, .. } = visits[at];
        let is_root = nodes[node as usize].parent == node;
        let mut semi = if is_root { 0 } else { parent };
        for &before in predecessors.edges(node) {
            let before = nodes[before as usize].entry;
            if before != NONE {
                let best = least_above(visits, before, at as u32 + 1, &mut path);
                semi = semi.min(visits[best as usize].semi);
            }
        }
        visits[at].semi = semi;
        visits[at].dominator = std::mem::replace(&mut visits[semi as usize].bucket, at as u32);
        let mut waiting = std::mem::replace(&mut visits[parent as usize].bucket, NONE);
        while waiting != NONE {
            let best = least_above(visits, waiting, at as u32, &mut path);
            let is_lower = visits[best as usize].semi < visits[waiting as usize].semi;
            let dominator = if is_lower { best } else { parent };
            waiting = std::mem::replace(&mut visits[waiting as usize].dominator, dominator);
        }
    }
    for at in 1..visits.len() {
        let Visit { dominator, semi, .. } = visits[at];
        if dominator != semi {
            visits[at].dominator = visits[dominator as usize].dominator;
        }
    }
}

/// The visit with the least semidominator on the way up from `start` through visits from `linked` on.
#[inline]
fn least_above(visits: &mut [Visit], start: u32, linked: u32, path: &mut Vec<u32>) -> u32 {
    let mut at = start;
    while at >= linked && visits[at as usize].ancestor >= linked {
        path.push(at);
        at = visits[at as usize].ancestor;
    }
    while let Some(at) = path.pop() {
        let above = visits[visits[at as usize].ancestor as usize];
        if visits[above.best as usize].semi < visits[visits[at as usize].best as usize].semi {
            visits[at as usize].best = above.best;
        }
        visits[at as usize].ancestor = above.ancestor;
    }
    visits[start as usize].best
}
