//! Splits a block from below. Where each look at a long silent chain frees only its lowest state, this takes the
//! place of looking at all of it again and again.
//!
//! A *bottom* state has no inert edge. Whatever is equivalent to one has all its inert successors in that one's
//! layer, and adds nothing to its signature. So the layers can be split off without a look at what lies above.

use super::Refiner;
use super::partition::Block;
use super::signature::Context;
use crate::analysis::equivalence::lists::{Lists, is_subset};
use crate::engine::Stop;

/// The layers of one step.
#[derive(Default)]
struct Layers {
    signatures: Lists<u64>,
    signature: Vec<u64>,
    /// Each state, after the number of its layer.
    members: Vec<(u32, u32)>,
}

impl Refiner<'_> {
    /// Splits layers off `block` for as long as they are its smaller half. If any is, what remains is all dirty.
    pub(super) fn peel(&mut self, block: u32) -> Result<(), Stop> {
        let _memory = self.search_context.reserve_memory(self.graph.states() * size_of::<u32>())?;
        let mut notes = std::mem::take(&mut self.notes);
        notes.resize(self.graph.states(), 0);
        let (Block { start, end, .. }, mut bottom) = (self.partition.blocks[block as usize], Vec::new());
        for state in self.partition.members(start..end) {
            notes[state as usize] = self.context().inert_successors(state, block).count() as u32;
            bottom.extend((notes[state as usize] == 0).then_some(state));
        }
        let (mut layers, mut sizes) = (Layers::default(), Vec::new());
        while layers.grow(self.context(), block, &mut bottom, &mut notes) {
            self.search_context.check_limits()?;
            let (first_new, mut next) = (self.partition.blocks.len(), self.partition.blocks[block as usize].start);
            layers.members.sort_unstable();
            layers.members.iter().for_each(|&(_, state)| self.partition.gather(state, &mut next));
            sizes.clear();
            sizes.extend(layers.members.chunk_by(|one, next| one.0 == next.0).map(|layer| layer.len() as u32));
            let moved = self.partition.split(block, &sizes);
            self.partition.blocks[block as usize].dirty_end = end;
            self.schedule.count_moves(moved);
            self.mark_predecessors(first_new);
        }
        self.notes = notes;
        Ok(())
    }
}

impl Layers {
    /// Finds the layers above `bottom`, and leaves there the bottom states of the rest. False if they are half of the
    /// block or more. A state's note is the number of its inert edges to states in no layer, and later its layer.
    fn grow(&mut self, context: Context, block: u32, bottom: &mut Vec<u32>, notes: &mut [u32]) -> bool {
        let Some(predecessors) = context.predecessors else { return false };
        self.signatures.clear();
        self.members.clear();
        for state in bottom.drain(..) {
            context.sign(state, block, &mut self.signature);
            notes[state as usize] = self.signatures.number(&self.signature);
            self.members.push((notes[state as usize], state));
        }
        let mut next = 0;
        while 2 * self.members.len() < context.partition.blocks[block as usize].size() {
            let Some(&(layer, state)) = self.members.get(next) else { return true };
            next += 1;
            for source in predecessors.inert(state, &context.partition.block_of) {
                notes[source as usize] -= 1;
                if notes[source as usize] > 0 {
                    continue;
                }
                context.sign(source, block, &mut self.signature);
                if context.inert_successors(source, block).all(|below| notes[below as usize] == layer)
                    && is_subset(&self.signature, self.signatures.get(layer))
                {
                    notes[source as usize] = layer;
                    self.members.push((layer, source));
                } else {
                    bottom.push(source);
                }
            }
        }
        false
    }
}
