//! Orders items so that those which rules use together are adjacent, by FORCE (Aloul, Markov and Sakallah, 2003).
//!
//! A tree over a state's words is small when its halves vary independently, and fast when a step changes few words.

const ITERATION_COUNT: usize = 40;

/// The rank of each of `item_count` items in a better order, given the sets of them that rules use.
/// The declared order is often meaningful, so it stays unless another has a span that is a quarter smaller.
pub(super) fn compute_force_order(item_count: usize, sets: &[Vec<usize>]) -> Vec<usize> {
    let get_total_span = |ranks: &[usize]| -> usize {
        let get_rank_bounds = |set: &Vec<usize>| {
            set.iter().fold((usize::MAX, 0), |(low, high), &index| (low.min(ranks[index]), high.max(ranks[index])))
        };
        sets.iter().map(get_rank_bounds).map(|(low, high)| high.saturating_sub(low)).sum()
    };
    let mut ranks: Vec<_> = (0..item_count).collect();
    let mut best_ranks = ranks.clone();
    let mut min_span = get_total_span(&ranks) * 3 / 4;
    for _ in 0..ITERATION_COUNT {
        let mut weighted_centres = vec![(0.0, 0.0); item_count];
        for set in sets {
            // A large set says little about where each of its members belongs.
            let weight = 1.0 / set.len() as f64;
            let centre = set.iter().map(|&index| ranks[index] as f64).sum::<f64>() * weight;
            set.iter().for_each(|&index| {
                weighted_centres[index] =
                    (weighted_centres[index].0 + centre * weight, weighted_centres[index].1 + weight)
            });
        }
        let get_target = |index: usize| {
            if weighted_centres[index].1 > 0.0 {
                weighted_centres[index].0 / weighted_centres[index].1
            } else {
                ranks[index] as f64
            }
        };
        let mut order: Vec<_> = (0..item_count).collect();
        order.sort_by(|&a, &b| get_target(a).total_cmp(&get_target(b)));
        order.into_iter().enumerate().for_each(|(rank, index)| ranks[index] = rank);
        if get_total_span(&ranks) < min_span {
            (best_ranks, min_span) = (ranks.clone(), get_total_span(&ranks));
        }
    }
    best_ranks
}
