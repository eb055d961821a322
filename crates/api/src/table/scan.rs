//! Searches along a column that run on vectors, and still end early.

/// So many items are judged together, without a branch.
pub const STRIDE: usize = 32;

/// For how many of the first items a condition holds.
#[inline]
pub fn leading<T: Copy>(items: &[T], holds: impl Fn(T) -> bool) -> usize {
    if !items.first().is_some_and(|&first| holds(first)) {
        return 0;
    }
    let strides = items.as_chunks::<STRIDE>().0.iter();
    let whole = strides.take_while(|stride| stride.iter().fold(true, |all, &item| all & holds(item)));
    let passed = STRIDE * whole.count();
    passed + items[passed..].iter().take_while(|&&item| holds(item)).count()
}
