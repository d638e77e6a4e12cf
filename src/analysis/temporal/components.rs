//! Strongly connected components, after Tarjan (1972), with no recursion and no stored edges.

const UNVISITED: u32 = u32::MAX;

/// The components of a graph.
pub struct Components {
    component_of: Vec<u32>,
    /// The nodes, component by component.
    members: Vec<u32>,
}

impl Components {
    /// Finds them among the nodes `0..node_count`.
    pub fn new<Targets: Iterator<Item = usize>>(node_count: usize, successors: impl Fn(usize) -> Targets) -> Self {
        let mut components =
            Self { component_of: vec![UNVISITED; node_count], members: Vec::with_capacity(node_count) };
        // For each node on `stack`, the lowest position there that it is known to reach.
        let mut low_links = vec![UNVISITED; node_count];
        let mut stack = Vec::new();
        let mut path = Vec::new();
        for root in 0..node_count {
            let mut entering = (low_links[root] == UNVISITED).then_some(root);
            loop {
                if let Some(node) = entering.take() {
                    low_links[node] = stack.len() as u32;
                    path.push((stack.len(), successors(node)));
                    stack.push(node as u32);
                }
                let Some((position, targets)) = path.last_mut() else { break };
                let (position, node) = (*position, stack[*position] as usize);
                let (from, to) = match targets.next() {
                    Some(target) if low_links[target] == UNVISITED => {
                        entering = Some(target);
                        continue;
                    }
                    Some(target) => (node, target),
                    None => {
                        path.pop();
                        if low_links[node] as usize == position {
                            components.add_component(stack.drain(position..));
                        }
                        (path.last().map_or(node, |(parent, _)| stack[*parent] as usize), node)
                    }
                };
                if components.component_of[to] == UNVISITED {
                    low_links[from] = low_links[from].min(low_links[to]);
                }
            }
        }
        components
    }

    /// Whether two nodes are in one component.
    pub fn are_connected(&self, first: usize, second: usize) -> bool {
        self.component_of[first] == self.component_of[second]
    }

    /// The nodes of each component. A component comes after all that it leads to.
    pub fn iter(&self) -> impl Iterator<Item = impl Iterator<Item = usize> + Clone> {
        let components = self.members.chunk_by(|&first, &second| self.are_connected(first as usize, second as usize));
        components.map(|members| members.iter().map(|&node| node as usize))
    }

    fn add_component(&mut self, members: impl Iterator<Item = u32>) {
        let component = self.members.len() as u32;
        for node in members {
            self.component_of[node as usize] = component;
            self.members.push(node);
        }
    }
}
