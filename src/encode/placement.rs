//! Fits blocks of bits into words. A block is given by its number of bits.

/// A word and a shift for each block, in as few words as first fit finds.
pub(super) fn pack_first_fit(blocks: &[u32], capacity: u32) -> Vec<(u32, u32)> {
    // Trying only the last words keeps the time linear.
    const MAX_CANDIDATE_WORDS: usize = 64;
    let mut used_bits = vec![0];
    let assign_position = |&bits: &u32| {
        let candidate_words = used_bits.len().saturating_sub(MAX_CANDIDATE_WORDS)..used_bits.len();
        let word = candidate_words.into_iter().find(|&word| used_bits[word] + bits <= capacity).unwrap_or_else(|| {
            used_bits.push(0);
            used_bits.len() - 1
        });
        used_bits[word] += bits;
        if bits == 0 { (0, 0) } else { (word as u32, used_bits[word] - bits) }
    };
    blocks.iter().map(assign_position).collect()
}

/// Like [`pack_first_fit`], but in order and with equally full words, so that a tree over the words is balanced.
pub(super) fn pack_evenly(blocks: &[u32], capacity: u32, min_word_count: u64) -> Vec<(u32, u32)> {
    let total_bits: u64 = blocks.iter().map(|&bits| u64::from(bits)).sum();
    let try_word_count = |word_count: u64| {
        let mut used_bits = vec![0; word_count as usize];
        let mut preceding_bits = 0;
        let assign_position = |&bits: &u32| {
            if bits == 0 {
                return Some((0, 0));
            }
            let word = ((preceding_bits + u64::from(bits) / 2) * word_count / total_bits) as usize;
            preceding_bits += u64::from(bits);
            used_bits[word] += bits;
            (used_bits[word] <= capacity).then(|| (word as u32, used_bits[word] - bits))
        };
        blocks.iter().map(assign_position).collect::<Option<Vec<_>>>()
    };
    let least_word_count = total_bits.div_ceil(capacity.into()).max(min_word_count);
    let word_counts = std::iter::successors(Some(least_word_count.next_multiple_of(2)), |word_count| {
        Some(word_count + 2 * (1 + word_count / 16))
    });
    let positions = word_counts
        .take_while(|&word_count| least_word_count > 1 && word_count <= 2 * least_word_count)
        .find_map(try_word_count);
    positions.unwrap_or_else(|| pack_first_fit(blocks, capacity))
}
