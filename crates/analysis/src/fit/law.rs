/// y = f(x, parameters), on whole columns. A value that does not exist is NaN.
pub trait Law {
    /// The values, and a column of derivatives for each of the parameters `by`.
    fn by_parameters(&self, x: &[Vec<f64>], parameters: &[f64], by: &[usize]) -> (Vec<f64>, Vec<Vec<f64>>);

    /// The values, and a column of derivatives for each of the variables `by`.
    fn by_variables(&self, x: &[Vec<f64>], parameters: &[f64], by: &[usize]) -> (Vec<f64>, Vec<Vec<f64>>);

    /// Parameters in all of which together the law is linear. Their values need no search.
    fn linear_parameters(&self) -> &[usize];

    /// What changes sign where the law may have a corner or a jump, such as a − b for max(a, b).
    fn corners(&self) -> Vec<&dyn Law>;
}
