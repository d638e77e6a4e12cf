//! A dense simplex solver for the one linear program that finds transient steps. Its result is only a suggestion,
//! which the caller checks in integers. Its limit is a count of operations, so every run gives the same result.

/// Entries of smaller magnitude count as zero.
const TOLERANCE: f64 = 1e-9;
/// The most entries in a tableau.
const MAX_ENTRIES: usize = 1 << 22;

/// Nonnegative weights for `variable_count` variables under which none of the sparse `rows` is positive, and as many
/// as possible are at most -1. Each operation is subtracted from `budget`. Once that is spent, fewer rows may be
/// negative; `None` if it does not even cover the tableau.
pub fn maximize_negative_rows(rows: &[Vec<(usize, f64)>], variable_count: usize, budget: &mut u64) -> Option<Vec<f64>> {
    // Maximize the sum of z, where rows * weights + z <= 0 and z <= 1. The origin is feasible.
    let column_count = variable_count + rows.len();
    let entry_count = (2 * rows.len() + 1).checked_mul(column_count + 1).filter(|&count| count <= MAX_ENTRIES)?;
    *budget = budget.checked_sub(entry_count as u64)?;
    let mut tableau = Tableau::new(2 * rows.len(), column_count);
    for (index, row) in rows.iter().enumerate() {
        let z_column = variable_count + index;
        row.iter().for_each(|&(column, coefficient)| tableau.rows[index][column] += coefficient);
        tableau.rows[index][z_column] = 1.0;
        tableau.rows[rows.len() + index][z_column] = 1.0;
        tableau.rows[rows.len() + index][column_count] = 1.0;
        tableau.rows[2 * rows.len()][z_column] = -1.0;
    }
    while *budget > 0
        && let Some((row, column)) = tableau.choose_pivot()
    {
        *budget = budget.saturating_sub(tableau.pivot(row, column));
    }
    let mut weights = vec![0.0; variable_count];
    for (&variable, row) in tableau.basic.iter().zip(&tableau.rows).filter(|&(&variable, _)| variable < variable_count)
    {
        weights[variable] = row[column_count];
    }
    Some(weights)
}

struct Tableau {
    /// The constraints, then the negated objective. The last entry of a row is its right-hand side.
    rows: Vec<Vec<f64>>,
    /// The variable of each constraint. Slack variables are numbered after the others.
    basic: Vec<usize>,
    /// The variable of each column.
    nonbasic: Vec<usize>,
}

impl Tableau {
    fn new(constraint_count: usize, column_count: usize) -> Self {
        Self {
            rows: vec![vec![0.0; column_count + 1]; constraint_count + 1],
            basic: (column_count..column_count + constraint_count).collect(),
            nonbasic: (0..column_count).collect(),
        }
    }

    /// The row and the column of the next pivot, by Bland's rule, which cannot cycle.
    fn choose_pivot(&self) -> Option<(usize, usize)> {
        let (objective, constraints) = self.rows.split_last()?;
        let improving = (0..self.nonbasic.len()).filter(|&column| objective[column] < -TOLERANCE);
        let column = improving.min_by_key(|&column| self.nonbasic[column])?;
        let get_ratio = |row: usize| constraints[row][self.nonbasic.len()].max(0.0) / constraints[row][column];
        let limiting = (0..constraints.len()).filter(|&row| constraints[row][column] > TOLERANCE);
        let row = limiting.min_by(|&left, &right| {
            get_ratio(left).total_cmp(&get_ratio(right)).then(self.basic[left].cmp(&self.basic[right]))
        })?;
        Some((row, column))
    }

    /// Exchanges the variables of `row` and `column`. Returns the number of operations.
    fn pivot(&mut self, row: usize, column: usize) -> u64 {
        let pivot = std::mem::replace(&mut self.rows[row][column], 1.0);
        self.rows[row].iter_mut().for_each(|entry| *entry /= pivot);
        let pivot_entries: Vec<_> =
            self.rows[row].iter().copied().enumerate().filter(|&(_, entry)| entry != 0.0).collect();
        let mut operation_count = 2 * (self.rows.len() + self.nonbasic.len());
        for (_, other) in
            self.rows.iter_mut().enumerate().filter(|(index, other)| *index != row && other[column] != 0.0)
        {
            let factor = std::mem::take(&mut other[column]);
            for &(index, entry) in &pivot_entries {
                let difference = other[index] - factor * entry;
                other[index] = if difference.abs() < TOLERANCE { 0.0 } else { difference };
            }
            operation_count += pivot_entries.len();
        }
        std::mem::swap(&mut self.basic[row], &mut self.nonbasic[column]);
        operation_count as u64
    }
}
